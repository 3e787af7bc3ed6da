package metrics

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a figure with its sampling variance.
type Estimate struct{ Value, Variance float64 }

// Interval returns the 95% normal confidence interval.
func (e Estimate) Interval() (lo, hi float64) {
	half := distuv.UnitNormal.Quantile(0.975) * math.Sqrt(e.Variance)
	return e.Value - half, e.Value + half
}

// Minus returns the difference from an estimate on other rows. It carries both
// variances: treating either as a constant doubles the false alarms.
func (e Estimate) Minus(other Estimate) Estimate {
	return Estimate{e.Value - other.Value, e.Variance + other.Variance}
}

// Test returns the z statistic and two-sided p-value against a true value of 0.
func (e Estimate) Test() (z, p float64) {
	if e.Value == 0 && e.Variance == 0 {
		return 0, 1
	}
	z = e.Value / math.Sqrt(e.Variance)
	return z, 2 * distuv.UnitNormal.CDF(-math.Abs(z))
}

// DeLong returns the AUC with DeLong's variance, which needs two rows of each
// class. Weights say what a row stands for, and their scale adds no certainty.
func DeLong(y, w, score []float64) Estimate {
	return meanPlacement(y, w, placements(y, w, score))
}

// placements gives each row the share of the other class that it is rightly
// ordered against. Either class's mean placement is the AUC.
func placements(y, w, score []float64) []float64 {
	type scored struct {
		score float64
		row   int
	}
	order := make([]scored, len(y))
	var total, below [2]float64
	for i := range y {
		order[i] = scored{score[i], i}
		total[int(y[i])] += w[i]
	}
	slices.SortFunc(order, func(p, q scored) int { return cmp.Compare(p.score, q.score) })
	v := make([]float64, len(y))
	for len(order) > 0 {
		if math.IsNaN(order[0].score) {
			total = [2]float64{math.NaN(), math.NaN()}
		}
		var tied [2]float64
		n := 0
		for ; n < len(order) && cmp.Compare(order[n].score, order[0].score) == 0; n++ {
			tied[int(y[order[n].row])] += w[order[n].row]
		}
		share := [2]float64{1 - (below[1]+tied[1]/2)/total[1], (below[0] + tied[0]/2) / total[0]}
		for _, s := range order[:n] {
			v[s.row] = share[int(y[s.row])]
		}
		below = [2]float64{below[0] + tied[0], below[1] + tied[1]}
		order = order[n:]
	}
	return v
}

func meanPlacement(y, w, v []float64) Estimate {
	var rows, total, sum, squares [2]float64
	for i := range y {
		c := int(y[i])
		rows[c], total[c], sum[c] = rows[c]+float64(count(w[i] > 0)), total[c]+w[i], sum[c]+w[i]*v[i]
	}
	for i := range y {
		c := int(y[i])
		d := w[i] * (v[i] - sum[c]/total[c]) / total[c]
		squares[c] += d * d
	}
	e := Estimate{Value: sum[1] / total[1], Variance: math.NaN()}
	if rows[0] > 1 && rows[1] > 1 {
		e.Variance = squares[0]*rows[0]/(rows[0]-1) + squares[1]*rows[1]/(rows[1]-1)
	}
	return e
}
