package expression

import (
	"fmt"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/sqltext"
)

// SQL defines the program's value in a query, and returns its name there. Columns gives
// the query's name for each column that the program reads. Dates are counts of days.
func (p *Program) SQL(q *sqltext.Query, name string, columns map[string]string) string {
	root := p.portable()
	w := sqlWriter{Query: q, hint: name, columns: columns, uses: map[*node]int{}, written: map[*node]string{}}
	nodes, _ := ordered(root)
	for _, n := range nodes {
		for _, argument := range n.arguments {
			w.uses[argument]++
		}
	}
	return q.Define(name, w.inline(root))
}

// longestInline is the length past which a value gets a name. That bounds both
// the copies of an operand and the depth of CASE, which SQL Server limits to ten.
const longestInline = 200

type sqlWriter struct {
	*sqltext.Query
	hint    string
	columns map[string]string
	uses    map[*node]int
	written map[*node]string
}

// value writes a node as an operand. A condition is 1, 0 or NULL.
func (w sqlWriter) value(n *node) string {
	if sql, ok := w.written[n]; ok {
		return sql
	}
	sql := w.inline(n)
	if len(n.arguments) > 0 && (w.uses[n] > 1 || len(sql) > longestInline) {
		sql = w.Define(w.hint, sql)
	}
	w.written[n] = sql
	return sql
}

// repeatable writes an operand that is to appear more than once.
func (w sqlWriter) repeatable(n *node) string {
	if len(n.arguments) == 0 {
		return w.value(n)
	}
	return w.Define(w.hint, w.value(n))
}

var sqlOperators = map[op]string{
	addOp: "+", subtractOp: "-", multiplyOp: "*", andOp: "AND", orOp: "OR",
	equalOp: "=", unequalOp: "<>", lessOp: "<", atMostOp: "<=", greaterOp: ">", atLeastOp: ">=",
}

func (w sqlWriter) inline(n *node) string {
	a := n.arguments
	switch n.op {
	case columnOp:
		return w.columns[n.text]
	case constantOp:
		return w.constant(n)
	case addOp, subtractOp, multiplyOp:
		return fmt.Sprintf("(%s %s %s)", w.value(a[0]), sqlOperators[n.op], w.value(a[1]))
	case divideOp:
		if a[1].op == constantOp && a[1].number != 0 {
			return fmt.Sprintf("(%s / %s)", w.value(a[0]), w.value(a[1]))
		}
		return fmt.Sprintf("(%s / nullif(%s, 0))", w.value(a[0]), w.value(a[1]))
	case powerOp:
		return w.power(a[0], a[1])
	case absOp:
		return "abs(" + w.value(a[0]) + ")"
	case floorOp:
		return w.Floor(w.value(a[0]))
	case logOp:
		return w.Log(w.within(a[0], "> 0"))
	case log10Op:
		return "log10(" + w.within(a[0], "> 0") + ")"
	case sqrtOp:
		return "sqrt(" + w.within(a[0], ">= 0") + ")"
	case expOp:
		return fmt.Sprintf("CASE WHEN %[1]s < -%[2]d THEN 0 WHEN %[1]s <= %[2]d THEN exp(%[1]s) END", w.repeatable(a[0]), maxExponent)
	case minOp: // some databases' least would pass over a NULL
		return fmt.Sprintf("CASE WHEN %[1]s <= %[2]s THEN %[1]s WHEN %[1]s > %[2]s THEN %[2]s END", w.repeatable(a[0]), w.repeatable(a[1]))
	case maxOp:
		return fmt.Sprintf("CASE WHEN %[1]s >= %[2]s THEN %[1]s WHEN %[1]s < %[2]s THEN %[2]s END", w.repeatable(a[0]), w.repeatable(a[1]))
	case coalesceOp:
		return fmt.Sprintf("coalesce(%s, %s)", w.value(a[0]), w.value(a[1]))
	case ifOp:
		if a[2].isBlank() {
			return fmt.Sprintf("CASE WHEN %s THEN %s END", w.condition(a[0]), w.value(a[1]))
		}
		return either(w.condition(a[0]), w.value(a[1]), w.value(a[2]))
	case leftOp:
		return w.Left(w.value(a[0]), int(n.number))
	case lowerOp:
		return "lower(" + w.value(a[0]) + ")"
	case upperOp:
		return "upper(" + w.value(a[0]) + ")"
	}
	return either(w.predicate(n), w.Number(1), w.Number(0))
}

func either(condition, then, otherwise string) string {
	return fmt.Sprintf("CASE WHEN %[1]s THEN %s WHEN NOT %[1]s THEN %[3]s END", condition, then, otherwise)
}

func (w sqlWriter) constant(n *node) string {
	switch {
	case n.isBlank() && n.kind == textKind:
		return w.NullText()
	case n.isBlank():
		return w.NullNumber()
	case n.kind == textKind:
		return w.Exact(w.Text(n.text))
	}
	return w.Number(n.number)
}

// within gives a number only where it passes a test, since databases raise an error outside a function's domain.
func (w sqlWriter) within(n *node, test string) string {
	return fmt.Sprintf("CASE WHEN %[1]s %s THEN %[1]s END", w.repeatable(n), test)
}

func (w sqlWriter) power(base, exponent *node) string {
	x, y := w.repeatable(base), w.repeatable(exponent)
	return fmt.Sprintf("CASE WHEN %[1]s > 0 OR %[1]s = 0 AND %[2]s >= 0 OR %[1]s < 0 AND %[2]s = %[3]s THEN power(%[1]s, %[2]s) END", x, y, w.Floor(y))
}

// condition writes a node for a WHEN.
func (w sqlWriter) condition(n *node) string {
	if w.uses[n] == 1 {
		if sql := w.predicate(n); sql != "" && len(sql) <= longestInline {
			return sql
		}
	}
	return "(" + w.value(n) + " = 1)"
}

// predicate writes a node that SQL has a test for, in brackets, and returns "" for any other.
func (w sqlWriter) predicate(n *node) string {
	a := n.arguments
	var sql string
	switch n.op {
	case equalOp, unequalOp, lessOp, atMostOp, greaterOp, atLeastOp:
		sql = w.value(a[0]) + " " + sqlOperators[n.op] + " " + w.value(a[1])
	case andOp, orOp:
		sql = w.condition(a[0]) + " " + sqlOperators[n.op] + " " + w.condition(a[1])
	case notOp:
		sql = "NOT " + w.condition(a[0])
	case isBlankOp:
		sql = w.value(a[0]) + " IS NULL"
	case inOp:
		sql = w.value(a[0]) + " IN " + w.list(n)
	case containsOp:
		sql = w.Contains(w.value(a[0]), n.text)
	case startsWithOp:
		sql = w.StartsWith(w.value(a[0]), n.text)
	case endsWithOp:
		sql = w.EndsWith(w.value(a[0]), n.text)
	default:
		return ""
	}
	return "(" + sql + ")"
}

func (w sqlWriter) list(n *node) string {
	if n.texts != nil {
		return w.List(n.texts)
	}
	numbers := make([]string, len(n.numbers))
	for i, x := range n.numbers {
		numbers[i] = w.Beside(x)
	}
	return "(" + strings.Join(numbers, ", ") + ")"
}
