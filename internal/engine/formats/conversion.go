package formats

import (
	"fmt"
	"math"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// conversion is the result of parsing a column's levels in one format, such as
// numbers with a decimal comma. Type inference tries several and applies the best.
type conversion struct {
	to                     table.Type
	values                 []float64 // for each level; NaN if it is missing or does not parse
	validRows, invalidRows int
	steps                  []string // what was converted, for a notice
	expected               string   // what an invalid cell should have been, for an error
	ambiguity              error    // set where another format parses as many rows to other values
}

// convert applies parse to each level that is not missing.
func (t *columnTyper) convert(to table.Type, parse func(level int) (float64, bool)) conversion {
	c := conversion{to: to, values: make([]float64, len(t.counts))}
	for i, count := range t.counts {
		c.values[i] = math.NaN()
		if count == 0 {
			continue
		}
		if v, ok := parse(i); ok {
			c.values[i] = v
			c.validRows += count
		} else if !isMissingMarker(t.Levels()[i]) {
			c.invalidRows += count
		}
	}
	return c
}

// firstInvalid returns the first level that does not parse, or -1.
func (t *columnTyper) firstInvalid(c conversion) int {
	for i, level := range t.Levels() {
		if t.counts[i] > 0 && math.IsNaN(c.values[i]) && !isMissingMarker(level) {
			return i
		}
	}
	return -1
}

// firstDifference returns a level that two conversions both parse and disagree on, or -1.
func firstDifference(a, b conversion) int {
	for i := range a.values {
		// Both comparisons are false for a NaN.
		if a.values[i] < b.values[i] || a.values[i] > b.values[i] {
			return i
		}
	}
	return -1
}

// describeCell names a level and its first row, for an error.
func (t *columnTyper) describeCell(level int) string {
	return fmt.Sprintf("row %d, column %s: %s", t.rowOf(level), quote(t.Name), quote(t.Levels()[level]))
}

// apply replaces the column's text with its converted values, unless a cell is invalid or ambiguous.
func (t *columnTyper) apply(c conversion) error {
	if c.invalidRows > 0 {
		return t.invalidCellError(c)
	}
	if c.ambiguity != nil {
		return c.ambiguity
	}
	for i, level := range t.Levels() {
		if math.IsNaN(c.values[i]) {
			t.missingMarkers = append(t.missingMarkers, level)
		}
	}
	values := make([]float64, t.Len())
	for row, code := range t.Codes() {
		if code < 0 {
			values[row] = math.NaN()
		} else {
			values[row] = c.values[code]
		}
	}
	if len(c.steps) > 0 {
		t.note("converted", "Read as %ss: %s.", c.to, strings.Join(c.steps, "; "))
	}
	if c.to == table.Date {
		t.Column = table.NewDates(t.Name, values)
		return nil
	}
	t.Column = table.NewNumbers(t.Name, values)
	t.blankDeclaredMissing()
	return nil
}

func (t *columnTyper) invalidCellError(c conversion) error {
	level := t.firstInvalid(c)
	row := t.rowOf(level)
	advice := "correct the cell, list it in `missing`, or give the column the type text in `types`"
	if row == t.file.firstRow && row > 1 {
		advice += fmt.Sprintf(" (if this row holds the names, set `header_row` to %d)", row)
	}
	return usererr.InvalidCell.Errorf("", "%s is not %s; %s", t.describeCell(level), c.expected, advice)
}
