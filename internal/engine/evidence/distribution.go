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

// deciles freezes the bins of a number from some of its rows.
func deciles(name string, x, w []float64, rows []int32) record.Distribution {
	cuts := slices.DeleteFunc(metrics.Deciles(x, w, rows), func(cut float64) bool { return math.IsInf(cut, 0) })
	return record.Distribution{Variable: name, Cuts: cuts}
}

// hasOwnBins reports whether a variable's drift is measured on the model's bins, within which a
// move changes no score. A linear number has none, and those of trees are too fine for a month's rows.
func hasOwnBins(v *features.Variable) bool {
	return v.Type == table.Text || v.Classed()
}

// ownBins freezes the bins that a model gives a variable.
func ownBins(v *features.Variable) record.Distribution {
	d := record.Distribution{Variable: v.Name, Text: v.Type == table.Text}
	lookup := v.Lookup()
	if d.Text {
		for _, bin := range v.Bins {
			d.Levels = append(d.Levels, bin.Levels...)
		}
		slices.Sort(d.Levels)
		for _, level := range d.Levels {
			d.Groups = append(d.Groups, lookup.Level(level).Bin)
		}
		d.Groups = append(d.Groups, v.Unseen, v.Missing())
		return d
	}
	cuts := slices.Clone(v.Cuts)
	for _, x := range v.Special { // a range that holds this value alone
		cuts = append(cuts, x, math.Nextafter(x, math.MaxFloat64))
	}
	slices.Sort(cuts)
	d.Cuts = slices.Compact(cuts)
	for _, lowest := range append([]float64{math.Inf(-1)}, d.Cuts...) {
		d.Groups = append(d.Groups, lookup.Number(lowest).Bin)
	}
	d.Groups = append(d.Groups, v.Missing())
	return d
}

// counterOf counts a column in a distribution's bins.
func counterOf(d record.Distribution, c *table.Column, w []float64) counter {
	if d.Text {
		c = c.AsText()
		return func(from, to int) metrics.Histogram {
			return d.Grouped(d.Levels.Count(c.Codes()[from:to], c.Levels(), w[from:to]))
		}
	}
	if c.Type != table.Number { // a model accepts only a blank column of another type
		c = table.Blank(c.Name, table.Number, c.Len())
	}
	x := c.Floats()
	return func(from, to int) metrics.Histogram { return d.Grouped(d.Cuts.Count(x[from:to], w[from:to])) }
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

func (r weighedRows) deciles(c *table.Column) record.Distribution {
	x, w := r.values(c)
	return deciles(c.Name, x, w, table.Sequence(len(x)))
}

func (r weighedRows) count(d record.Distribution, c *table.Column) metrics.Histogram {
	h := d.Grouped(d.Cuts.Count(r.values(c)))
	h.Rows = r.effective
	return h
}
