package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Calibration regresses the outcome on the log odds eta. A calibrated model has
// slope 1 and intercept 0, and an overfitted one a slope under 1. Both are
// undefined where eta is constant, or separates the classes.
func Calibration(y, w, eta []float64) (slope, intercept float64) {
	if !overlap(y, w, eta) {
		return math.NaN(), math.NaN()
	}
	mean, sd := stat.PopMeanStdDev(eta, w)
	x := make([]float64, len(eta))
	for i := range x {
		x[i] = (eta[i] - mean) / sd
	}
	a, b := Logit(stat.Mean(y, w)), 0.0
	var da, db float64
	least := math.Inf(1)
	for range 200 {
		loss, nextA, nextB := newtonStep(y, w, x, a+da, b+db)
		if loss > least*(1+1e-12) {
			da, db = da/2, db/2
			continue
		}
		a, b, da, db, least = a+da, b+db, nextA, nextB, loss
		if math.Abs(da)+math.Abs(db) < 1e-7*(1+math.Abs(b)) {
			slope = (b + db) / sd
			return slope, a + da - slope*mean
		}
	}
	return math.NaN(), math.NaN()
}

// overlap reports whether each class has a row scored above one of the other. A fraction is of both.
func overlap(y, w, eta []float64) bool {
	lo, hi := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)}
	for i := range y {
		for c, share := range [2]float64{1 - y[i], y[i]} {
			if w[i] > 0 && share > 0 {
				lo[c], hi[c] = min(lo[c], eta[i]), max(hi[c], eta[i])
			}
		}
	}
	return lo[0] < hi[1] && lo[1] < hi[0]
}

// newtonStep returns the loss of the line a + b x, and the step from there.
func newtonStep(y, w, x []float64, a, b float64) (loss, da, db float64) {
	var g0, g1, h00, h01, h11 float64
	for i := range y {
		rowLoss, slope, curvature := kernel.LogisticAt(a+b*x[i], y[i])
		g, h := -w[i]*slope, w[i]*curvature
		loss += w[i] * rowLoss
		g0, g1 = g0+g, g1+g*x[i]
		h00, h01, h11 = h00+h, h01+h*x[i], h11+h*x[i]*x[i]
	}
	det := h00*h11 - h01*h01
	return loss, (h11*g0 - h01*g1) / det, (h00*g1 - h01*g0) / det
}

// Jeffreys returns the p-value of the test that pd is too low for a grade with
// these counts. A small value says that it is.
func Jeffreys(rows, bads, pd float64) float64 {
	if !(rows > 0 && bads >= 0 && bads <= rows) || math.IsNaN(pd) {
		return math.NaN()
	}
	return distuv.Beta{Alpha: bads + 0.5, Beta: rows - bads + 0.5}.CDF(pd)
}

// ShiftToMean returns the constant that, added to the log odds eta, gives their
// probabilities a weighted mean. It takes Newton steps on the logit of that mean,
// which is nearly linear in the constant.
func ShiftToMean(eta, w []float64, mean float64) float64 {
	shift := Logit(mean) - stat.Mean(eta, w)
	total := floats.Sum(w)
	for range 100 {
		var level, slope float64
		for i := range eta {
			p := Logistic(shift + eta[i])
			level += w[i] * p / total
			slope += w[i] * p * (1 - p) / total
		}
		step := (Logit(mean) - Logit(level)) * level * (1 - level) / slope
		if !Finite(step) {
			break
		}
		shift += max(-2, min(2, step))
		if math.Abs(step) < 1e-7 {
			break
		}
	}
	return shift
}
