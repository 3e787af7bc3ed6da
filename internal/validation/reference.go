package validation

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Reference is what a model's later months are compared with. It holds no
// undefined number, so it can be kept as JSON.
type Reference struct {
	Fitted table.Month `json:"fitted"` // the last month that the model learned from
	Tested table.Month `json:"tested"` // the last month that it learned from or was tested on
	// Distributions are those of the training rows: the prediction first, then each variable.
	Distributions []Distribution `json:"distributions"`
	// Performance is the holdout's, or else the folds'. It is zero where neither is defined.
	Performance metrics.Estimate `json:"performance,omitzero"`
	Goods       float64          `json:"goods,omitempty"` // the weight of a good, under population_bad_rate
}

// Distribution is a column's histogram, in bins frozen from the training rows.
type Distribution struct {
	Variable string         `json:"variable"` // empty for the prediction
	Text     bool           `json:"text,omitempty"`
	Cuts     metrics.Cuts   `json:"cuts,omitempty"`
	Levels   metrics.Levels `json:"levels,omitempty"`
	metrics.Histogram
}

// freeze chooses bins from some rows: a number's deciles, or a category's levels.
func freeze(c *table.Column, w []float64, rows []int32) Distribution {
	d := Distribution{Variable: c.Name, Text: c.Type == table.Text}
	if !d.Text {
		d.Cuts = slices.DeleteFunc(metrics.Deciles(c.Floats(), w, rows), func(cut float64) bool { return math.IsInf(cut, 0) })
		return d
	}
	seen := make([]bool, len(c.Levels()))
	for _, row := range rows {
		if code := c.Codes()[row]; code >= 0 && !seen[code] {
			seen[code], d.Levels = true, append(d.Levels, c.Levels()[code])
		}
	}
	slices.Sort(d.Levels)
	return d
}

// counter counts runs of a column's rows in these bins.
func (d *Distribution) counter(c *table.Column, w []float64) func(from, to int) metrics.Histogram {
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

// completeReference adds what is known only once the model has been tested.
func (p *plan) completeReference(r *Result) {
	ref := &r.Reference
	_, ref.Fitted = p.spanOf(p.final().train)
	ref.Tested, ref.Goods = ref.Fitted, p.goods
	if r.Holdout != nil {
		ref.Tested = r.Holdout.To
	}
	if e := cmp.Or(r.Holdout, r.Tested); e != nil && e.Performance.Variance < math.Inf(1) {
		ref.Performance = e.Performance
	}
	r.Legacy = p.legacy(r)
}

// performance estimates the AUC, or the mean squared error of a numeric outcome.
func (s sample) performance() metrics.Estimate {
	if s.binary {
		return metrics.DeLong(s.y, s.w, s.eta)
	}
	squares := s.residuals()
	floats.Mul(squares, squares)
	return EstimateMean(squares, s.w)
}
