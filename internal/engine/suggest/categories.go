package suggest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// findCategories reads as text the whole numbers that are labels rather than
// amounts: by their name, or because the outcome does not follow their order.
func (d *draft) findCategories() {
	for j, c := range d.columns {
		column := d.table.Columns[j]
		if d.decided[c.Name] || c.Distinct < 3 || isSparse(column) || c.Distinct > maxCodes && !d.canBeCategory(c) {
			continue
		}
		if _, typed := d.Read.Types[c.Name]; !typed {
			if why := d.whyCategory(column, c); why != "" {
				column = column.AsText()
				d.table.Columns[j] = column
				d.categories = append(d.categories, remark{c.Name, why})
			}
		}
		// Past so many levels, some are likely to be under the share at which a run pools them.
		const fewLevels = 20
		if d.numeric && column.Type == table.Text && c.Distinct > fewLevels && d.canBeCategory(c) {
			d.levels = append(d.levels, c)
		}
	}
}

// development returns a number's values and the outcomes in the development rows. An entity's rows
// that repeat a value are left out, since they are no new evidence on it.
func (d *draft) development(column *table.Column) (x, y []float64) {
	key := d.table.ByName()[cmp.Or(d.roles["entity"].text, d.roles["id"].text)]
	var pairs []uint64
	if key != nil {
		pairs = table.HashRows([]*table.Column{key, column}, d.table.Rows())
	}
	seen := map[uint64]bool{}
	for _, place := range d.plan.Development {
		row := int(d.plan.Source[place])
		if key != nil && !key.Missing(row) {
			if seen[pairs[row]] {
				continue
			}
			seen[pairs[row]] = true
		}
		x = append(x, column.Float(row))
		y = append(y, d.plan.Y[place])
	}
	return x, y
}

// whyCategory says why a number is a category, or returns "".
func (d *draft) whyCategory(column *table.Column, c table.Summary) string {
	const widestRange = 31
	least, most, whole := wholeRange(column, c)
	narrow := most-least < widestRange
	switch {
	case !whole:
		return ""
	case code(c.Name) || grouping(c.Name) || kind(c.Name) && narrow:
		return "by its name, its numbers are labels"
	}
	x, outcomes := d.development(column)
	p := newProfile(x, outcomes)
	switch {
	case narrow && p.risesAndFalls(stat.Variance(outcomes, nil)):
		return "the outcome both rises and falls along its few values"
	case (d.numeric || !narrow) && p.jumps(): // bins already follow a short scale that moves in steps
		return "the outcome differs between its values, and pays no heed to their order"
	}
	return ""
}

// profile is the mean outcome at each value of a number, in the values' order.
type profile struct {
	rows, means []float64
	within      float64 // the outcome's variance about these means
}

func newProfile(x, y []float64) profile {
	byValue := map[float64][]float64{}
	for i, v := range x {
		if !math.IsNaN(v) {
			byValue[v] = append(byValue[v], y[i])
		}
	}
	var p profile
	var squares, freedom float64
	for _, v := range slices.Sorted(maps.Keys(byValue)) {
		mean, variance := stat.PopMeanVariance(byValue[v], nil)
		n := float64(len(byValue[v]))
		p.rows = append(p.rows, n)
		p.means = append(p.means, mean)
		squares += n * variance
		freedom += n - 1
	}
	p.within = squares / freedom
	return p
}

// z is the two-sample statistic of the rise in the mean from one value to another.
func (p profile) z(from, to int, variance float64) float64 {
	return (p.means[to] - p.means[from]) / math.Sqrt(variance*(1/p.rows[from]+1/p.rows[to]))
}

// risesAndFalls reports whether the mean outcome clearly goes up between some
// two values and clearly down between some two.
func (p profile) risesAndFalls(variance float64) bool {
	const (
		criticalZ  = 4 // high, since many pairs are compared
		fewestRows = 30
	)
	var rises, falls bool
	for b := range p.means {
		for a := range b {
			if min(p.rows[a], p.rows[b]) >= fewestRows {
				z := p.z(a, b, variance)
				rises = rises || z > criticalZ
				falls = falls || z < -criticalZ
			}
		}
	}
	return rises && falls
}

// jumps reports whether the means differ, and those of neighbouring values about as much as any
// two. Along a quantity, neighbours are alike.
func (p profile) jumps() bool {
	const (
		fewestValues = 5
		significance = 1e-6
		typicalZ     = 1.35 // twice the median that chance gives
		// Von Neumann's (1941) ratio of the mean squared successive difference to the variance is 2 in a random order.
		leastRatio = 1
	)
	k := len(p.means)
	if k < fewestValues {
		return false
	}
	var steps []float64
	var successive, weights float64
	turns := 0
	for i := 1; i < k; i++ {
		step := p.means[i] - p.means[i-1]
		weight := 1 / (1/p.rows[i] + 1/p.rows[i-1]) // so that the thin tail of a count does not decide
		successive += weight * step * step
		weights += weight
		steps = append(steps, math.Abs(p.z(i-1, i, p.within)))
		if i > 1 && step*(p.means[i-1]-p.means[i-2]) < 0 {
			turns++
		}
	}
	slices.Sort(steps)
	variance := stat.PopVariance(p.means, p.rows)
	differ := variance*floats.Sum(p.rows) > p.within*distuv.ChiSquared{K: float64(k - 1)}.Quantile(1-significance)
	return differ && turns >= 2 && steps[len(steps)/2] >= typicalZ && successive/weights >= leastRatio*variance
}
