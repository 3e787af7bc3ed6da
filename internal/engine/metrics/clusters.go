package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Clusters numbers each row's entity. The rows of one entity may share their
// luck, so a variance sums their influences before it squares them (Liang and
// Zeger 1986). Nil means that every row stands alone.
type Clusters []int32

// Count returns how many entities so many rows have.
func (c Clusters) Count(rows int) int {
	if c == nil {
		return rows
	}
	return len(slices.Compact(slices.Sorted(slices.Values(c))))
}

// variance is k / (k - 1) times the sum of the k entities' squared influences.
func (c Clusters) variance(influence []float64) float64 {
	sums := influence
	if c != nil {
		sums = nil
		places := map[int32]int{}
		for i, entity := range c {
			place, seen := places[entity]
			if !seen {
				place = len(sums)
				places[entity] = place
				sums = append(sums, 0)
			}
			sums[place] += influence[i]
		}
	}
	k := float64(len(sums))
	if k < 2 {
		return math.NaN()
	}
	return floats.Dot(sums, sums) * k / (k - 1)
}

// Mean returns a weighted mean with its variance, which needs two entities.
func (c Clusters) Mean(x, w []float64) Estimate {
	mean := stat.Mean(x, w)
	total := floats.Sum(w)
	influence := make([]float64, len(x))
	for i := range x {
		influence[i] = w[i] / total * (x[i] - mean)
	}
	return Estimate{Value: mean, Variance: c.variance(influence)}
}

// RateRows is how many independent rows of equal weight would give the rate
// of y = 1 as precisely: p (1 - p) over its variance (Korn and Graubard 1998).
func (c Clusters) RateRows(y, w []float64) float64 {
	if c == nil && floats.Min(w) == floats.Max(w) {
		return float64(len(w))
	}
	rate := c.Mean(y, w)
	rows := rate.Value * (1 - rate.Value) / rate.Variance
	if Finite(rows) && rows > 0 {
		return rows
	}
	// One class alone, or one entity, has no variance to go by.
	return min(EffectiveRows(w), float64(c.Count(len(w))))
}

// AUC is DeLong's estimate, with Obuchowski's (1997) variance for clustered rows.
func (c Clusters) AUC(y, w, score []float64) Estimate {
	return c.meanPlacement(y, w, placements(y, w, score))
}

// PairedAUC returns AUC(a) - AUC(b) on the same rows, with its variance.
func (c Clusters) PairedAUC(y, w, a, b []float64) Estimate {
	difference := placements(y, w, a)
	floats.Sub(difference, placements(y, w, b))
	return c.meanPlacement(y, w, difference)
}

// PairedMSE returns MSE(b) - MSE(a) on the same rows, with its variance. As with PairedAUC, it is positive if a is better.
func (c Clusters) PairedMSE(y, w, a, b []float64) Estimate {
	saved := make([]float64, len(y))
	for i := range y {
		saved[i] = (a[i] - b[i]) * (2*y[i] - a[i] - b[i]) // (y - b)^2 - (y - a)^2, without cancellation
	}
	return c.Mean(saved, w)
}

func (c Clusters) meanPlacement(y, w, v []float64) Estimate {
	e := meanPlacement(y, w, v)
	if c == nil || math.IsNaN(e.Variance) {
		return e
	}
	var total [2]float64
	for i := range y {
		total[int(y[i])] += w[i]
	}
	influence := make([]float64, len(y))
	for i := range y {
		influence[i] = w[i] * (v[i] - e.Value) / total[int(y[i])]
	}
	e.Variance = c.variance(influence)
	return e
}

// SlopeVariance is the sandwich variance of the slope of a calibration line that
// was fitted to these rows. With h the curvature of a row's loss and m the mean
// of eta under w h, a row's influence is w (y - fitted) (eta - m) / sum w h (eta - m)^2.
func (c Clusters) SlopeVariance(logOdds bool, y, w, eta []float64, slope, intercept float64) float64 {
	influence := make([]float64, len(y))
	curvatures := slices.Clone(w)
	for i := range y {
		fitted := intercept + slope*eta[i]
		if logOdds {
			fitted = Logistic(fitted)
			curvatures[i] *= fitted * (1 - fitted)
		}
		influence[i] = w[i] * (y[i] - fitted)
	}
	mean := stat.Mean(eta, curvatures)
	information := 0.0
	for i := range y {
		influence[i] *= eta[i] - mean
		information += curvatures[i] * square(eta[i]-mean)
	}
	floats.Scale(1/information, influence)
	return c.variance(influence)
}
