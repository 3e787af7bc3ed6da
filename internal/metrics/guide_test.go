package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAGuidedCountAgreesWithBin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, cuts := range []Cuts{{0}, {0, math.Nextafter(0, 1)}, {-1, 0, 1e-9, 2e-9, 0.5, 1}, {-math.MaxFloat64, 0, math.MaxFloat64}} {
		x := append([]float64{math.NaN(), math.Inf(-1), math.Inf(1), 1e300, -1e300}, cuts...)
		for range 2 * stretches {
			x = append(x, random.NormFloat64())
		}
		want := make([]float64, len(cuts)+2)
		for _, v := range x {
			want[cuts.Bin(v)]++
		}
		if got := cuts.Count(x, ones(len(x))).Weights; !slices.Equal(got, want) {
			t.Errorf("cuts %v: got %v, want %v", cuts, got, want)
		}
	}
}
