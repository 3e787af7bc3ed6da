package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file measures how much chance moves a sum over rows, which sets the penalties of steps.

// areCounts reports whether weights count equal rows: they are whole, and the least is 1. Others,
// such as exposures, say how much a row matters, and make it no more evidence than it is.
func areCounts(w []float64) bool {
	return len(w) > 0 && floats.Min(w) == 1 && !slices.ContainsFunc(w, func(x float64) bool { return x != math.Round(x) })
}

// deviations returns w (y - mean y) for some rows.
func (e *Encoder) deviations(rows []int32) []float64 {
	d := table.Gather(e.y, rows)
	floats.AddConst(-e.mean(rows), d)
	floats.Mul(d, table.View(e.w, rows))
	return d
}

func (e *Encoder) mean(rows []int32) float64 {
	return stat.Mean(table.View(e.y, rows), table.View(e.w, rows))
}

// variance is that of the sum of some rows' deviations, if the rows are independent.
func (e *Encoder) variance(rows []int32, deviations []float64) (sum float64) {
	if !e.counts {
		return floats.Dot(deviations, deviations)
	}
	for i, d := range deviations {
		sum += d * d / e.w[rows[i]]
	}
	return sum
}

// designEffect is how much recurring entities inflate the variance of the outcome's mean over some rows (Kish, 1965).
func (e *Encoder) designEffect(rows []int32) float64 {
	if e.Entities == nil {
		return 1
	}
	d := e.deviations(rows)
	byEntity := make([]float64, slices.Max(e.Entities)+1)
	for i, row := range rows {
		byEntity[e.Entities[row]] += d[i]
	}
	// Summed by row, so that how entities are numbered changes no digit.
	clustered := 0.0
	for i, row := range rows {
		clustered += d[i] * byEntity[e.Entities[row]]
	}
	if effect := clustered / e.variance(rows, d); effect > 1 {
		return effect
	}
	return 1
}

// GradientNoise is the standard error of the mean loss's gradient in a standardised term that
// has no effect. For independent, unweighted binary outcomes it is sqrt(p (1 - p) / n).
func (e *Encoder) GradientNoise(rows []int32) float64 {
	return math.Sqrt(e.variance(rows, e.deviations(rows))*e.designEffect(rows)) / floats.Sum(table.View(e.w, rows))
}
