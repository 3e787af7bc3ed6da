// Package expression is the language of derived columns and filters.
//
// Parse checks the syntax, on expr-lang's parser. Compile then checks the types, and
// rewrites the expression in a few primitive operations (node.go). That one Program is
// evaluated by column, and written as SQL and as PMML.
//
// Blanks follow SQL: an operation on a blank gives a blank, except that false and a blank
// is false, and true or a blank is true. What has no finite value, such as 1 / 0, is blank too.
package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The limits of one expression.
const (
	MaxLength = 20_000 // characters
	MaxTerms  = 2_000  // names, values and operators
	MaxDepth  = 100    // of operations within operations
)

// Expression is a parsed expression. It never changes, so it is safe to share.
type Expression struct {
	source  string
	root    *term
	columns []string
	history []History
}

// String returns the expression as it was written.
func (e *Expression) String() string { return e.source }

// Columns lists the columns that the expression reads, in the order of their first use.
// A function of an entity's past counts as the column that History.Name gives.
func (e *Expression) Columns() []string { return slices.Clone(e.columns) }

// Evaluate computes a column from those of t. A condition gives 1, 0 or a blank.
func (e *Expression) Evaluate(name string, t *table.Table) (*table.Column, error) {
	p, err := e.Compile(TypesOf(t))
	if err != nil {
		return nil, err
	}
	return p.Evaluate(name, t.ByName(), t.Rows()), nil
}

// Test evaluates a condition on each row of t, as 1, 0, or NaN where a blank leaves it open.
func (e *Expression) Test(t *table.Table) ([]float64, error) {
	p, err := e.CompileCondition(TypesOf(t))
	if err != nil {
		return nil, err
	}
	return p.Evaluate("", t.ByName(), t.Rows()).Floats(), nil
}

// Types gives the type of each column that an expression may read.
type Types map[string]table.Type

// TypesOf returns the types of a table's columns.
func TypesOf(t *table.Table) Types {
	types := make(Types, len(t.Columns))
	for _, c := range t.Columns {
		types[c.Name] = c.Type
	}
	return types
}

// Error is a fault at a place in an expression.
type Error struct {
	Source  string
	At      int // in characters, from 0
	Message string
}

func (e *Error) Error() string {
	const shown = 24
	rest := []rune(e.Source)
	rest = rest[min(e.At, len(rest)):]
	if len(rest) == 0 {
		return "at the end: " + e.Message
	}
	excerpt := string(rest[:min(len(rest), shown)])
	if len(rest) > shown {
		excerpt += "..."
	}
	return fmt.Sprintf("at character %d (%s): %s", e.At+1, strings.Join(strings.Fields(excerpt), " "), e.Message)
}

var (
	plainName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)
	keywords  = []string{"and", "or", "not", "in", "contains", "startsWith", "endsWith", "matches", "let", "true", "false", "nil"}
)

// QuoteName writes a column's name as an expression refers to it.
func QuoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains(keywords, name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// QuoteText writes text as a literal.
func QuoteText(text string) string { return strconv.Quote(text) }

// QuoteNumber writes a finite number as a literal that reads back exactly.
func QuoteNumber(x float64) string {
	const longestInteger = 1e18 // the parser reads digits alone as an int64
	if x >= longestInteger || x <= -longestInteger {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return table.FormatNumber(x)
}
