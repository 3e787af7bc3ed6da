package suggest

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// findCategories reads as text the small whole numbers that are labels rather
// than amounts: by their name, or because the outcome does not follow their order.
func (d *draft) findCategories() {
	const widestRange = 31
	development := table.Gather(d.plan.Source, d.plan.Development)
	outcomes := table.Gather(d.plan.Y, d.plan.Development)
	for j, c := range d.columns {
		_, typed := d.Read.Types[c.Name]
		if typed || d.decided[c.Name] || c.Distinct < 3 || c.Distinct > maxCodes {
			continue
		}
		column := d.table.Columns[j]
		if isSparse(column) {
			continue
		}
		least, most, whole := wholeRange(column, c)
		var why string
		switch {
		case !whole:
			continue
		case code(c.Name) || kind(c.Name) && most-least < widestRange:
			why = "by its name, its numbers are labels"
		case most-least < widestRange && risesAndFalls(table.Gather(column.Floats(), development), outcomes, least, int(most-least)+1):
			why = "the outcome both rises and falls along its few values"
		default:
			continue
		}
		d.table.Columns[j] = column.AsText()
		d.categories = append(d.categories, remark{c.Name, why})
	}
}

// risesAndFalls reports whether the mean outcome clearly goes up between some
// two values of x and clearly down between some two, by two-sample z tests with
// the outcome's overall variance. y covers the first rows of x.
func risesAndFalls(x, y []float64, least float64, values int) bool {
	const (
		criticalZ  = 4 // high, since many pairs are compared
		fewestRows = 30
	)
	rows, sums := make([]float64, values), make([]float64, values)
	for i := range y {
		if !math.IsNaN(x[i]) {
			rows[int(x[i]-least)]++
			sums[int(x[i]-least)] += y[i]
		}
	}
	variance := stat.Variance(y, nil)
	var rises, falls bool
	for b := range values {
		for a := range b {
			if min(rows[a], rows[b]) >= fewestRows {
				z := (sums[b]/rows[b] - sums[a]/rows[a]) / math.Sqrt(variance*(1/rows[a]+1/rows[b]))
				rises, falls = rises || z > criticalZ, falls || z < -criticalZ
			}
		}
	}
	return rises && falls
}
