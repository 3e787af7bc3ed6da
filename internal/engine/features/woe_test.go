package features

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func binned(t *testing.T, rule string, cells ...cell[float64]) Variable {
	t.Helper()
	x, y := expand(cells...)
	f := fit(t, "features: {include: [x], encoding: woe, rules: {x: {"+rule+"}}}", y, numbers("x", x...))
	wantTerms(t, f, "x")
	near(t, "the coefficient's sign", float64(f.Terms[0].Sign), -1, 0)
	return f.Variables[0]
}

func TestASpecialValueHasItsOwnEvidence(t *testing.T) {
	v := binned(t, "special: [-999]", cell[float64]{-999, 10, 10}, cell[float64]{5, 80, 10})
	near(t, "WoE", v.Number(-999).Value, -1.504077, 1e-6) // ln((10/90) / (10/20))
	near(t, "IV", v.IV, (1.0/9-0.5)*math.Log(2.0/9)+(8.0/9-0.5)*math.Log(16.0/9), 1e-12)
}

func TestZeroAsASpecialValueIsNeitherBlankNorSmall(t *testing.T) {
	v := binned(t, "special: [0]", cell[float64]{0, 30, 10}, cell[float64]{0.05, 20, 20}, cell[float64]{blank, 10, 30})
	for x, want := range map[float64]float64{0: math.Log(3), math.Copysign(0, -1): math.Log(3), 0.05: 0, blank: -math.Log(3)} {
		near(t, fmt.Sprint("WoE of ", x), v.Number(x).Value, want, 1e-12)
	}
	near(t, "bins", float64(len(v.Bins)), 3, 0)
}

func TestABinOfOneClassIsFiniteAndKeepsItsCounts(t *testing.T) {
	v := binned(t, "", cell[float64]{1, 40, 0}, cell[float64]{2, 60, 20}, cell[float64]{blank, 0, 3})
	near(t, "WoE", v.Bins[0].WoE, math.Log((40.5/100)/(0.5/23)), 1e-12) // half a row of each is added
	near(t, "bads", v.Bins[0].Bads, 0, 0)
	near(t, "WoE of three blanks", v.Number(blank).Value, 0, 0)
}

func TestManualCutsStayUnlessTheyBreakASignRule(t *testing.T) {
	cells := []cell[float64]{{5, 90, 10}, {10, 60, 40}, {25, 80, 20}, {40, 2, 3}}
	v := binned(t, "cuts: [10, 20, 30, 50]", cells...)
	if !slices.Equal(v.Cuts, []float64{10, 20, 30, 50}) || v.Bins[3].WoE >= 0 || v.Bins[4].WoE != 0 {
		t.Fatalf("cuts %v give %v", v.Cuts, v.Bins)
	}
	if v = binned(t, "cuts: [10, 20, 30, 50], sign: positive", cells...); !slices.Equal(v.Cuts, []float64{10, 30}) {
		t.Fatalf("with a sign, cuts = %v, want 10 and 30", v.Cuts)
	}
}

func TestAValueOnACutGoesUpAndCloseCutsPrintApart(t *testing.T) {
	a, b := math.Nextafter(0.3, 1), math.Nextafter(math.Nextafter(0.3, 1), 1)
	v := binned(t, "", cell[float64]{0.3, 90, 10}, cell[float64]{a, 70, 30}, cell[float64]{b, 40, 60})
	for bin, x := range []float64{0.3, a, b} {
		near(t, fmt.Sprint("bin of ", x), float64(v.Number(x).Bin), float64(bin), 0)
	}
	if want := "[0.30000000000000004, 0.3000000000000001)"; v.Bins[1].Label != want {
		t.Fatalf("label = %s, want %s", v.Bins[1].Label, want)
	}
}

func TestCutsAreRound(t *testing.T) {
	for _, c := range [][3]float64{{0, 1, 1}, {14, 15, 15}, {29876.5, 30012.2, 30000}, {-0.52, -0.47, -0.5}, {-3, 0, 0}, {1e308, math.MaxFloat64, 1.4e308}} {
		near(t, fmt.Sprint("cut in ", c[:2]), roundestIn(c[0], c[1]), c[2], 0)
	}
}

func TestCutsMoveToRoundNumbersButSetAMassApart(t *testing.T) {
	x, y := risky(seeded(1), 20000, 1)
	x = generate(len(x), func(i int) float64 { return max(0, math.Round(20000*(x[i]+0.5))) })
	v := fit(t, "features: {encoding: woe}", y, numbers("x", x...)).Variables[0]
	if v.Number(0).Bin == v.Number(500).Bin || slices.ContainsFunc(v.Cuts[1:], func(cut float64) bool { return math.Mod(cut, 1000) != 0 }) {
		t.Fatalf("cuts = %v", v.Cuts)
	}
}

func TestASignAgainstTheDataLeavesNoBins(t *testing.T) {
	x, y := expand(cell[float64]{1, 90, 10}, cell[float64]{2, 60, 40})
	wantDropped(t, fit(t, "features: {encoding: woe, rules: {x: {sign: negative}}}", y, numbers("x", x...)), "x:low_iv")
}

func TestLevelsAreGroupedByBadRate(t *testing.T) {
	x, y := expand(cell[string]{"a", 900, 100}, cell[string]{"b", 600, 400}, cell[string]{"c", 895, 105}, cell[string]{"d", 5, 5})
	v := fit(t, "features: {encoding: woe, bins: {max: 2}}", y, table.NewStrings("x", x)).Variables[0]
	if got := generate(len(v.Bins), func(i int) string { return v.Bins[i].Label }); !slices.Equal(got, []string{"a, c", "b, d", "(unseen)", "(missing)"}) {
		t.Fatalf("bins = %q", got)
	}
	if in := v.Level("e"); in.Value != 0 || !in.Unseen {
		t.Fatalf("an unseen level gives %v, want WoE 0", in)
	}
}

func TestASmallSafeLevelIsNotPooledWithRiskyOnes(t *testing.T) {
	x, y := expand(cell[string]{"best", 120, 1}, cell[string]{"good", 9500, 500}, cell[string]{"poor", 7000, 3000}, cell[string]{"worse", 40, 50}, cell[string]{"worst", 30, 60})
	v := fit(t, "features: {encoding: woe}", y, table.NewStrings("x", x)).Variables[0]
	if got := v.Bins[v.Level("best").Bin].Label; got != "best, good" {
		t.Fatalf("its bin is %q", got)
	}
}

func TestBinsAreMonotoneLargeEnoughAndCountTheirRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, n := seeded(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(100, 3000).Draw(t, "rows")
		x, y := risky(random, n, rapid.Float64Range(-1.5, 1.5).Draw(t, "slope"))
		grain := rapid.SampledFrom([]float64{1, 10, 1e9}).Draw(t, "grain")
		x = generate(n, func(i int) float64 { return math.Round(x[i] * grain) })
		sign, most := rapid.IntRange(-1, 1).Draw(t, "sign"), rapid.IntRange(2, 12).Draw(t, "most")
		lines := fmt.Sprintf("features: {include: [x], encoding: woe, bins: {max: %d, min_share: 0.1}, rules: {x: {sign: %d}}}", most, sign)
		for _, v := range fit(t, lines, y, numbers("x", x...)).Variables {
			counts := make([]count, len(v.Bins))
			for i := range x {
				bin := v.Number(x[i]).Bin
				counts[bin] = counts[bin].plus(count{1, y[i]})
			}
			direction := float64(sign)
			if sign == 0 {
				direction = v.Bins[0].WoE - v.Bins[1].WoE
			}
			for bin, b := range v.Bins[:v.Missing()] {
				rises := bin == 0 || direction*(v.Bins[bin-1].WoE-b.WoE) >= 0
				if counts[bin] != (count{b.Rows, b.Bads}) || b.Rows < 0.1*float64(n) || !rises || bin >= most {
					t.Fatalf("bin %d of %v holds %v", bin, v.Bins, counts[bin])
				}
			}
		}
	})
}

func TestWeightsThatSumToOneBinAsOnesDo(t *testing.T) {
	x, y := risky(seeded(1), 2048, 1)
	const lines = "features: {encoding: woe}"
	want := fit(t, lines, y, numbers("x", x...)).Variables[0]
	got := encoder(t, lines, y, repeat(1.0/2048, 2048), numbers("x", x...)).Fit(table.Sequence(2048)).Variables[0]
	if !slices.Equal(got.Cuts, want.Cuts) || got.IV != want.IV {
		t.Fatalf("cuts = %v, want %v", got.Cuts, want.Cuts)
	}
}

func TestBinsThatDifferByRoundingAloneMakeNoTerm(t *testing.T) {
	x, y := expand(cell[float64]{1, 3, 1}, cell[float64]{2, 9, 3}, cell[float64]{3, 21, 7})
	e := encoder(t, "features: {rules: {x: {cuts: [2, 3]}}}", y, repeat(0.1, len(y)), numbers("x", x...))
	wantDropped(t, e.Fit(table.Sequence(len(y))), "x:low_iv")
}
