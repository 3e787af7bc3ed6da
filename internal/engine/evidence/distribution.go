package evidence

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// counter gives the histogram of a range of a column's rows.
type counter func(from, to int) metrics.Histogram

// freeze chooses bins from some rows: a number's deciles, or a category's levels.
func freeze(c *table.Column, w []float64, rows []int32) record.Distribution {
	d := record.Distribution{Variable: c.Name, Text: c.Type == table.Text}
	if !d.Text {
		d.Cuts = slices.DeleteFunc(metrics.Deciles(c.Floats(), w, rows), func(cut float64) bool { return math.IsInf(cut, 0) })
		return d
	}
	seen := make([]bool, len(c.Levels()))
	codes := c.Codes()
	for _, row := range rows {
		code := codes[row]
		if code >= 0 && !seen[code] {
			seen[code] = true
			d.Levels = append(d.Levels, c.Levels()[code])
		}
	}
	slices.Sort(d.Levels)
	return d
}

// counterOf counts a column in a distribution's bins.
func counterOf(d record.Distribution, c *table.Column, w []float64) counter {
	if d.Text {
		c = c.AsText()
		return func(from, to int) metrics.Histogram {
			return d.Levels.Count(c.Codes()[from:to], c.Levels(), w[from:to])
		}
	}
	if c.Type != table.Number { // a model accepts only a blank column of another type
		c = table.Blank(c.Name, table.Number, c.Len())
	}
	x := c.Floats()
	return func(from, to int) metrics.Histogram { return d.Cuts.Count(x[from:to], w[from:to]) }
}

// Histograms returns a function that counts a range of a scored table's rows in
// each of a reference's distributions.
func Histograms(ref record.Reference, t *table.Table, predictions, w []float64) func(from, to int) []metrics.Histogram {
	columns := t.ByName()
	counters := make([]counter, len(ref.Distributions))
	for j, d := range ref.Distributions {
		c := columns[d.Variable]
		if d.OfPrediction() {
			c = table.NewNumbers("", predictions)
		}
		counters[j] = counterOf(d, c, w)
	}
	return func(from, to int) []metrics.Histogram {
		histograms := make([]metrics.Histogram, len(counters))
		for j, count := range counters {
			histograms[j] = count(from, to)
		}
		return histograms
	}
}

// weighedRows is some rows with their weights summed once, so that a sparse
// column can be binned at the cost of its non-zeros.
type weighedRows struct {
	rows             []int32
	w                []float64
	total, effective float64
}

func weigh(rows []int32, w []float64) weighedRows {
	w = table.Gather(w, rows)
	return weighedRows{rows, w, floats.Sum(w), metrics.EffectiveRows(w)}
}

// values returns a sparse column's values in the rows, with all of its zeros as one, and their weights.
func (r weighedRows) values(c *table.Column) (x, w []float64) {
	return features.Weighed(c, r.rows, r.w, r.total)
}

func (r weighedRows) freeze(c *table.Column) record.Distribution {
	x, w := r.values(c)
	return freeze(table.NewNumbers(c.Name, x), w, table.Sequence(len(x)))
}

func (r weighedRows) count(d record.Distribution, c *table.Column) metrics.Histogram {
	h := d.Cuts.Count(r.values(c))
	h.Rows = r.effective
	return h
}
