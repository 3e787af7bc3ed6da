package metrics

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestOrderMatchesTheStandardStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	odd := []float64{math.NaN(), math.Inf(-1), math.Inf(1), 0, math.Copysign(0, -1), 1, -1, math.SmallestNonzeroFloat64}
	for _, n := range []int{0, 1, 100, 5000} {
		x := make([]float64, n)
		for i := range x {
			if x[i] = random.NormFloat64(); i%3 == 0 {
				x[i] = odd[random.IntN(len(odd))]
			}
		}
		want := table.Sequence(n)
		slices.SortStableFunc(want, func(i, j int32) int { return cmp.Compare(x[i], x[j]) })
		if !slices.Equal(Order(x), want) {
			t.Errorf("%d values are out of order", n)
		}
	}
}
