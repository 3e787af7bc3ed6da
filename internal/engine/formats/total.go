package formats

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// endsInTotal finds a total that has no label: a last row with no text or date,
// at least half of whose numbers are the sums of their columns.
func endsInTotal(t *table.Table) bool {
	const fewestAbove = 10 // with fewer, a row can be their sum by chance
	last := t.Rows() - 1
	if last < fewestAbove {
		return false
	}
	var filled, sums int
	for _, c := range t.Columns {
		if c.Missing(last) {
			continue
		}
		if c.Type != table.Number {
			return false
		}
		filled++
		if endsInSum(c.Floats()) {
			sums++
		}
	}
	return sums > 0 && 2*sums >= filled
}

// endsInSum allows for a total that was rounded. It must outweigh each of its parts.
func endsInSum(values []float64) bool {
	total := values[len(values)-1]
	sum := 0.0
	for _, v := range values[:len(values)-1] {
		if math.Abs(v) >= math.Abs(total) {
			return false
		}
		if !math.IsNaN(v) {
			sum += v
		}
	}
	return math.Abs(sum-total) < 1e-4*math.Abs(total)
}
