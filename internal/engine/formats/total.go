package formats

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// fewestAboveTotal is how many rows a total needs above it. With fewer, a row can be their sum by chance.
const fewestAboveTotal = 10

// endsInTotal finds a total that has no label: a last row with no text or date,
// at least half of whose numbers are the sums of their columns.
func endsInTotal(t *table.Table) bool {
	return t.Rows() > fewestAboveTotal && lastRowPasses(t, func(_ int, above []float64, last float64) bool {
		return outweighs(last, above) && new(runningSum).add(above).hasTotal(last)
	})
}

// lastRowPasses reports whether the last row has only numbers, of which at least half pass a test against their column j.
func lastRowPasses(t *table.Table, test func(j int, above []float64, last float64) bool) bool {
	last := t.Rows() - 1
	var filled, passed int
	for j, c := range t.Columns {
		if c.Missing(last) {
			continue
		}
		if c.Type != table.Number {
			return false
		}
		filled++
		if test(j, c.Floats()[:last], c.Float(last)) {
			passed++
		}
	}
	return passed > 0 && 2*passed >= filled
}

// outweighs rules out most totals at a glance.
func outweighs(total float64, parts []float64) bool {
	return !slices.ContainsFunc(parts, func(v float64) bool { return math.Abs(v) >= math.Abs(total) })
}

// runningSum adds up a column.
type runningSum struct{ sum, largest float64 }

func (s *runningSum) add(values []float64) *runningSum {
	for _, v := range values {
		if !math.IsNaN(v) {
			s.sum += v
			s.largest = max(s.largest, math.Abs(v))
		}
	}
	return s
}

// hasTotal allows for a total that was rounded. It must outweigh each of its parts.
func (s *runningSum) hasTotal(total float64) bool {
	return s.largest < math.Abs(total) && math.Abs(s.sum-total) < 1e-4*math.Abs(total)
}

func totalNotice(row int) notice.Notice {
	message := fmt.Sprintf("Skipped row %d, whose numbers are the totals of the rows above it.", row)
	return notice.Notice{Code: skipNotes[totalRow].code, Message: message}
}
