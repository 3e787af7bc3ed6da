package features

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestBlanksTakeTheMeanAndAFlagThatNoSignBounds(t *testing.T) {
	f := fit(t, "features: {rules: {x: {sign: positive, penalty: 2}}}", alternating(4), numbers("x", 1, blank, 2, 6))
	// Filled, x is 1, 3, 2, 6: mean 3 and variance (4 + 0 + 1 + 9)/4.
	want := []Term{
		{Name: "x", Variable: "x", Bin: ValueTerm, Mean: 3, SD: math.Sqrt(3.5), Penalty: 2, Sign: 1, Twin: -1},
		{Name: "x:missing", Variable: "x", Bin: 1, Mean: 0.25, SD: math.Sqrt(3.0 / 16), Penalty: 2, Twin: -1},
	}
	if !reflect.DeepEqual(f.Terms, want) {
		t.Fatalf("terms = %v, want %v", f.Terms, want)
	}
	near(t, "fill", f.Variables[0].Number(blank).Value, 3, 0)
}

func TestSpecialValuesStayOutOfALinearTerm(t *testing.T) {
	f := fit(t, "features: {rules: {x: {special: [-999, 7]}}}", alternating(5), numbers("x", 1, -999, 3, blank, -999))
	wantTerms(t, f, "x", "x=-999", "x:missing")
	near(t, "mean", f.Terms[0].Mean, 2, 0)
	near(t, "share of -999", f.Terms[1].Mean, 0.4, 0)
}

func TestConstantsAreFoundExactly(t *testing.T) {
	for _, n := range []int{10, 5000} {
		w := generate(n, func(i int) float64 { return 0.3 + float64(i%7) })
		e := encoder(t, "", alternating(n), w, numbers("tenth", repeat(0.1, n)...), numbers("empty", repeat(blank, n)...),
			table.NewStrings("word", repeat("a", n)), numbers("late", append(repeat(0.0, n-1), 1)...))
		wantDropped(t, e.Fit(table.Sequence(n-1)), "tenth:constant", "empty:constant", "word:constant", "late:constant")
		wantTerms(t, e.Fit(table.Sequence(n)), "late")
	}
}

func TestTinyAndOffsetNumbersVaryAsPlainOnesDo(t *testing.T) {
	e := encoder(t, "", alternating(3), nil, numbers("tiny", 1e-12, 2e-12, 3e-12), numbers("offset", 1e9+1, 1e9+2, 1e9+3))
	f := e.Fit(table.Sequence(3))
	wantTerms(t, f, "tiny", "offset")
	for row, terms := range standardised(e.Designs([]*Fold{f})[0], f, table.Sequence(3)) {
		for _, got := range terms {
			near(t, "standardised", got, float64(row-1)*math.Sqrt(1.5), 1e-12) // (x - 2)/sqrt(2/3)
		}
	}
}

func TestUnusableColumnsAreDroppedWithAReason(t *testing.T) {
	const n = 3000
	text := func(name string, levels int) *table.Column {
		return table.NewStrings(name, generate(n, func(i int) string { return fmt.Sprint("v", i/2%levels) }))
	}
	days := generate(n, func(i int) float64 { return float64(i) })
	f := fit(t, "", alternating(n), table.NewStrings("note", generate(n, func(i int) string { return fmt.Sprint("note ", i) })),
		text("postcode", 500), table.NewDates("opened", days), numbers("huge", generate(n, func(i int) float64 { return 1e300 * float64(i) })...))
	wantDropped(t, f, "note:many_levels", "postcode:many_levels", "opened:date", "huge:too_large")
}

func TestOneHotPoolsRareLevelsAndLeavesOutTheCommonest(t *testing.T) {
	levels := slices.Concat(repeat("car", 60), repeat("home", 130), []string{"boat", "yacht"}, repeat("", 8), repeat("(other)", 10))
	f := fit(t, "", alternating(len(levels)), table.NewStrings("purpose", levels))
	wantTerms(t, f, "purpose=(other)", "purpose=car", "purpose=(other)'", "purpose:missing")
	v := f.Variables[0]
	if pooled, unseen := v.Level("boat"), v.Level("plane"); pooled.Unseen || !unseen.Unseen || pooled.Bin != unseen.Bin {
		t.Fatalf("a rare level gives %v and an unseen one %v; want one bin", pooled, unseen)
	}
}

func TestTermsAreBoundedHoweverManyLevels(t *testing.T) {
	const n = 9000
	f := fit(t, "", alternating(n), table.NewStrings("code", generate(n, func(i int) string { return fmt.Sprint(i / 2 % 90) })))
	near(t, "terms", float64(len(f.Terms)), maxCommon, 0) // less the reference, plus the pool
}

func TestClippingHoldsTheTailsButSparesARareFlag(t *testing.T) {
	x := generate(100, func(i int) float64 { return float64(i + 1) })
	x[99] = 1e9
	f := fit(t, "features: {clip: 0.05}", alternating(100), numbers("x", x...), numbers("rare", append(repeat(0.0, 99), 1)...))
	wantTerms(t, f, "x", "rare")
	if got := *f.Variables[0].Clip; got != (Range{6, 95}) { // five values lie beyond each
		t.Fatalf("clip = %v, want 6 to 95", got)
	}
	near(t, "mean", f.Terms[0].Mean, 50.5, 1e-12) // symmetric once clipped
}

func TestTermsThatAreEqualInAFoldAreTwins(t *testing.T) {
	const n = 3000
	x := generate(n, func(i int) float64 { return float64(i % 17) })
	swapped, gaps, later, forced := slices.Clone(x), slices.Clone(x), slices.Clone(x), slices.Clone(x)
	swapped[1], swapped[2] = x[2], x[1] // the same moments
	gaps[5] = blank
	later[n-1] = 99
	forced[n-1] = -99
	isGap := generate(n, func(i int) float64 { return flag(i == 5) })
	e := encoder(t, "features: {rules: {forced: {force: true}}}", alternating(n), nil, numbers("x", x...),
		numbers("swapped", swapped...), numbers("forced", forced...), numbers("later", later...), numbers("gaps", gaps...), numbers("is_gap", isGap...))
	for rows, want := range map[int][]int{n - 1: {-1, -1, -1, 0, -1, -1, 5}, n: {-1, -1, -1, -1, -1, -1, 5}} {
		f := e.Fit(table.Sequence(rows))
		if got := generate(len(f.Terms), func(j int) int { return f.Terms[j].Twin }); !slices.Equal(got, want) {
			t.Errorf("on %d rows twins = %v, want %v", rows, got, want)
		}
	}
}
