// Package sqltext writes SQL for several databases. A Dialect holds the few things that
// they spell differently, and a Query arranges named values in steps. All else that the
// exports write is standard SQL, so a dialect that no test runs still shares tested logic.
package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Dialect is one database's SQL. Most of its fields are formats, in which {1} and {2} stand for values.
type Dialect struct {
	Name  string
	Title string // as its makers write it
	// LongestName is the number of bytes to which a name is cut, or 0 if it is kept whole.
	LongestName int
	IgnoresCase bool // of names, even in quotes

	quoteName, quoteText func(string) string
	castsLiterals        bool // rather than giving them an exponent, to make them doubles
	double, text         string
	greatest             string
	exact                string // makes text compare by its characters alone

	// What reads a column of any type.
	asText, trim, normalise string
	asNumber                string // of a column and its trimmed text; it fails on other text
	asWidened               string // of a column; a single-precision number keeps its binary value
	numberOrNull            string // of text
	asDays                  string // of text that starts with YYYY-MM-DD; it fails on other text
	firstOfMonth            string // adds -01 to text

	floor, log, length, left, right, position string

	// A step's fences keep the planner from copying its expressions into each use, which can grow without bound.
	fenceBefore, fenceAfter string
	withComesFirst          bool // WITH cannot be inside a subquery
}

// All lists the dialects.
func All() []*Dialect { return dialects }

// Names lists the names of the dialects.
func Names() (names []string) {
	for _, d := range dialects {
		names = append(names, d.Name)
	}
	return names
}

// ByName finds a dialect.
func ByName(name string) (*Dialect, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("%.40q is not one of %s; did you mean %q?", name, strings.Join(Names(), ", "), nearest.Name(name, Names()))
	}
	return dialects[i], nil
}

// Quote writes the name of a column.
func (d *Dialect) Quote(name string) string { return d.quoteName(name) }

// Text writes a literal. No export reads text that holds a zero byte, so such a literal matches nothing.
func (d *Dialect) Text(text string) string {
	if strings.Contains(text, "\x00") {
		return "NULL"
	}
	return d.quoteText(text)
}

// List writes literals in brackets.
func (d *Dialect) List(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = d.Text(text)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// Number writes a literal of double precision.
func (d *Dialect) Number(x float64) string {
	if d.castsLiterals {
		return table.FormatNumber(x) + "::float8"
	}
	return d.Beside(x)
}

// Beside is Number for a place where a double next to it decides its type.
func (d *Dialect) Beside(x float64) string {
	digits := table.FormatNumber(x)
	if d.castsLiterals || strings.Contains(digits, "e") {
		return digits
	}
	return digits + "e0"
}

// NullNumber is a blank of double precision.
func (d *Dialect) NullNumber() string { return "CAST(NULL AS " + d.double + ")" }

// NullText is a blank of text.
func (d *Dialect) NullText() string { return d.Exact("CAST(NULL AS " + d.text + ")") }

// Exact makes text compare by its characters, whatever the database's collation.
func (d *Dialect) Exact(text string) string { return format(d.exact, text) }

// Trimmed reads a column as text, without its padding.
func (d *Dialect) Trimmed(column string) string {
	return d.Exact(format(d.trim, format(d.asText, column)))
}

// Normalised gives accents their composed form, where the database can.
func (d *Dialect) Normalised(text string) string { return format(d.normalise, text) }

// AsNumber reads a column as a number. NaN and empty text are blanks, and other text is an error.
// A single-precision number gives the number that it shows, unless it is to be widened.
func (d *Dialect) AsNumber(column string, widen bool) string {
	if widen && d.asWidened != "" {
		return format(d.asWidened, column)
	}
	return format(d.asNumber, column, "trim("+format(d.asText, column)+")")
}

// NumberOrNull reads text as a number, or as a blank if it is none.
func (d *Dialect) NumberOrNull(text string) string { return format(d.numberOrNull, text) }

// AsDays reads YYYY-MM-DD or YYYY-MM, and any time that follows, as days since 1970-01-01. Other text is an error.
func (d *Dialect) AsDays(text string) string {
	whole := fmt.Sprintf("CASE WHEN %s = 7 THEN %s ELSE %s END", format(d.length, text), format(d.firstOfMonth, text), text)
	return format(d.asDays, whole)
}

// Floor rounds down, to a double.
func (d *Dialect) Floor(x string) string { return format(d.floor, x) }

// Log is the natural logarithm.
func (d *Dialect) Log(x string) string { return format(d.log, x) }

// Left is the start of text.
func (d *Dialect) Left(text string, characters int) string {
	return format(d.left, text, fmt.Sprint(characters))
}

// Contains tests whether text has a part.
func (d *Dialect) Contains(text, part string) string {
	return format(d.position, text, d.Text(part)) + " > 0"
}

// StartsWith tests the start of text.
func (d *Dialect) StartsWith(text, part string) string {
	return d.Left(text, utf8.RuneCountInString(part)) + " = " + d.Text(part)
}

// EndsWith tests the end of text.
func (d *Dialect) EndsWith(text, part string) string {
	return format(d.right, text, fmt.Sprint(utf8.RuneCountInString(part))) + " = " + d.Text(part)
}

// Greatest is the largest of numbers that are never blank.
func (d *Dialect) Greatest(numbers []string) string {
	return inGroups(numbers, func(group []string) string { return d.greatest + "(" + strings.Join(group, ", ") + ")" })
}

// Sum adds numbers from left to right.
func Sum(numbers []string) string {
	return inGroups(numbers, func(group []string) string { return "(" + strings.Join(group, "\n    + ") + ")" })
}

// Case writes the first of some results whose test holds, each given as "test THEN result".
func Case(whens []string, otherwise string) string {
	if len(whens) == 0 {
		return otherwise
	}
	return "CASE\n    WHEN " + strings.Join(whens, "\n    WHEN ") + "\n    ELSE " + otherwise + " END"
}

// inGroups joins a long list by parts, since databases limit a call's arguments and an expression's depth.
func inGroups(items []string, join func([]string) string) string {
	const longest = 100
	if len(items) == 1 {
		return items[0]
	}
	var parts []string
	for group := range slices.Chunk(items, longest) {
		if len(group) == 1 {
			parts = append(parts, group[0])
		} else {
			parts = append(parts, join(group))
		}
	}
	return inGroups(parts, join)
}

// format puts values in place of {1} and {2}. An empty format leaves the first as it is.
func format(text string, values ...string) string {
	if text == "" {
		return values[0]
	}
	return strings.NewReplacer("{1}", values[0], "{2}", values[len(values)-1]).Replace(text)
}
