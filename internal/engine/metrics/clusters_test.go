package metrics

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// Copying every row within its entity adds no information, so each clustered variance must stay as it was.
func TestCopiesWithinAnEntityAddNoCertainty(t *testing.T) {
	const n = 400
	random := rand.New(rand.NewPCG(1, 2))
	y, w, a, b := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range y {
		a[i], w[i] = random.NormFloat64()-1, 1+random.Float64()
		b[i] = a[i] + random.NormFloat64()
		if random.Float64() < Logistic(a[i]) {
			y[i] = 1
		}
	}
	slope, intercept := Calibration(y, w, a)
	variances := func(c Clusters, copies int) []float64 {
		y, w, a, b := slices.Repeat(y, copies), slices.Repeat(w, copies), slices.Repeat(a, copies), slices.Repeat(b, copies)
		return []float64{
			c.Mean(a, w).Variance, c.AUC(y, w, a).Variance, c.PairedAUC(y, w, a, b).Variance,
			c.SlopeVariance(true, y, w, a, slope, intercept), 1 / c.RateRows(y, w),
		}
	}
	want := variances(nil, 1)
	for i, got := range variances(slices.Repeat(table.Sequence(n), 3), 3) {
		testkit.Near(t, fmt.Sprint("ratio of variance ", i), got/want[i], 1, 0.01) // DeLong corrects for each class apart
	}
	for i, got := range variances(nil, 3) {
		testkit.Near(t, fmt.Sprint("ratio of unclustered variance ", i), got/want[i], 1./3, 0.01)
	}
}

// With one flag the slope is a log odds ratio, whose variance is the sum of the cells' reciprocals (Woolf).
func TestSlopeVarianceOfATwoByTwoTable(t *testing.T) {
	var y, eta []float64
	for cell, n := range []int{300, 100, 150, 250} {
		y = append(y, slices.Repeat([]float64{float64(cell % 2)}, n)...)
		eta = append(eta, slices.Repeat([]float64{float64(cell / 2)}, n)...)
	}
	w := slices.Repeat([]float64{1}, len(y))
	slope, intercept := Calibration(y, w, eta)
	testkit.Near(t, "variance", Clusters(nil).SlopeVariance(true, y, w, eta, slope, intercept)*799/800, 1./300+1./100+1./150+1./250, 1e-8)
}

func TestShiftToMean(t *testing.T) {
	eta, w := []float64{-9, -1, 0, 12}, []float64{1, 2, 3, 0.01}
	for _, mean := range []float64{1e-4, 0.2, 0.99} {
		shifted := slices.Clone(eta)
		floats.AddConst(ShiftToMean(eta, w, mean), shifted)
		testkit.Near(t, "mean", stat.Mean(Predictions(true, shifted), w)/mean, 1, 1e-9)
	}
}
