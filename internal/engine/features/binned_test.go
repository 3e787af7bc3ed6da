package features

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestAColumnHasTheBinsOfItsValues(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cuts := rapid.SliceOfN(rapid.Float64(), 1, 250).Draw(r, "cuts")
		slices.Sort(cuts)
		v := Variable{Type: table.Number, Encoding: Binned, Special: []float64{-1}}.WithCuts(slices.Compact(cuts))
		x := append(rapid.SliceOf(rapid.Float64()).Draw(r, "x"), blank, -1, math.MaxFloat64, -math.MaxFloat64)
		for _, cut := range v.Cuts {
			x = append(x, math.Nextafter(cut, math.Inf(-1)), cut, math.Nextafter(cut, math.Inf(1)))
		}
		for i, bin := range v.Column(numbers("x", x...), table.Sequence(len(x))).Codes {
			if want := v.Number(x[i]).Bin; int(bin) != want {
				r.Fatalf("%v is in bin %d, not %d", x[i], bin, want)
			}
		}
	})
}

func TestTreesSeeACommonValueAloneWithinTheirBins(t *testing.T) {
	const n = 20_000
	// A term of 60 has 0.5% of the rows, and each code 0.25%.
	term := generate(n, func(i int) float64 { return map[bool]float64{true: 60, false: float64(i) / 99}[i%200 == 0] })
	code := generate(n, func(i int) float64 { return float64(i / 50) })
	e, rows := encoder(t, "", alternating(n), nil, numbers("term", term...), numbers("code", code...)), table.Sequence(n)
	for _, v := range e.ForTrees(e.Fit(rows).Variables, rows, e.w, Fine) {
		if len(v.Bins) < 50 || len(v.Bins) > boost.MaxBins {
			t.Errorf("%s has %d bins", v.Name, len(v.Bins))
		}
		if bin := v.Number(60).Bin; v.Name == "term" && (v.Number(60-1.0/99).Bin == bin || v.Number(60+1.0/99).Bin == bin) {
			t.Errorf("60 shares the bin %s", v.Bins[bin].Label)
		}
	}
}

func BenchmarkColumn(b *testing.B) {
	x := generate(1<<16, func(i int) float64 { return math.Exp(2 * math.Sin(float64(i*i))) })
	v := Variable{Type: table.Number, Encoding: Binned}.WithCuts(slices.Sorted(slices.Values(x[:63])))
	c, rows := numbers("x", x...), table.Sequence(len(x))
	for b.Loop() {
		v.Column(c, rows)
	}
}
