package features

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestScreensDropWithReasonsAndSpareForcedVariables(t *testing.T) {
	const n = 6000
	random := seeded(1)
	x, y := risky(random, n, 0.7)
	columns := []*table.Column{
		numbers("echo", generate(n, func(i int) float64 { return -x[i] + 0.4*random.NormFloat64() })...), // r = -1/sqrt(1.16)
		numbers("x", x...),
		numbers("noise", generate(n, func(int) float64 { return random.Float64() })...),
		numbers("sparse", append(repeat(blank, n-60), x[:60]...)...),
	}
	wantDropped(t, fit(t, "features: {screen: {max_missing: 1}}", y, columns...))

	const screen = "features: {screen: {max_missing: 0.9, min_iv: 0.05, max_correlation: 0.9}"
	f := fit(t, screen+"}", y, columns...)
	wantDropped(t, f, "echo:correlated", "noise:low_iv", "sparse:missing")
	if reason := f.Dropped[0].Reason; !strings.Contains(reason, "with x is -0.9") {
		t.Errorf("reason = %q", reason)
	}
	wantDropped(t, fit(t, screen+", rules: {echo: {force: true}, noise: {force: true}, sparse: {force: true}}}", y, columns...), "x:correlated")
}

func TestCorrelationsAreWeighted(t *testing.T) {
	a, b := []float64{0, 1, 2}, []float64{0, 2, 1}
	e := encoder(t, "", alternating(3), []float64{2, 1, 1}, numbers("a", a...))
	r := e.Correlations([]func(int32) float64{func(i int32) float64 { return a[i] }, func(i int32) float64 { return b[i] }}, table.Sequence(3))
	near(t, "r", r.At(0, 1), 7.0/11, 1e-12) // of 0, 0, 1, 2 with 0, 0, 2, 1: 1.75/2.75
}

// gonum is the reference. The rows span blocks, and drift from one to the next.
func TestCorrelationsSurviveAnOffsetAndAConstant(t *testing.T) {
	const n = 1000
	a := generate(n, func(i int) float64 { return float64(i + i*i%300) })
	b := generate(n, func(i int) float64 { return float64(i%97 - i/10) })
	w := generate(n, func(i int) float64 { return float64(1 + i%3) })
	r := encoder(t, "", alternating(n), w, numbers("a", a...)).Correlations([]func(int32) float64{
		func(row int32) float64 { return 1e9 + a[row] }, func(row int32) float64 { return b[row] }, func(int32) float64 { return 0.1 },
	}, table.Sequence(n))
	if got, want := r.At(0, 1), stat.Correlation(a, b, w); math.Abs(got-want) > 1e-9 || r.At(0, 2) != 0 {
		t.Errorf("the correlations are %v and %v, want %v and 0", got, r.At(0, 2), want)
	}
}

func TestLeaksAreKeptOutUntilNamed(t *testing.T) {
	const n = 20000
	random := seeded(1)
	x, y := risky(random, n, 0.7)
	column := func(name string, f func(bad float64) float64) *table.Column {
		return numbers(name, generate(n, func(i int) float64 { return f(y[i]) })...)
	}
	columns := []*table.Column{
		numbers("x", x...),
		table.NewStrings("status", generate(n, func(i int) string { return fmt.Sprint(y[i]) })),
		table.NewStrings("id", generate(n, func(i int) string { return fmt.Sprint(i) })),
		column("recovered", func(bad float64) float64 { return bad * flag(random.Float64() < 0.6) * random.Float64() }),
		column("closed", func(bad float64) float64 { return []float64{blank, random.Float64()}[int(bad)] }),
		column("middle", func(bad float64) float64 { return random.NormFloat64() * (1 - 0.999*bad) }),
		column("bureau", func(bad float64) float64 { return 1.6*bad + random.NormFloat64() }), // AUC 0.87
		column("settled", func(bad float64) float64 { return bad * flag(random.Float64() < 0.04) }),
	}
	notices := func(e *Encoder) []string {
		return generate(len(e.Notices), func(i int) string { return e.Notices[i].Column + ":" + e.Notices[i].Code })
	}
	want := []string{"status:leak", "recovered:leak", "closed:leak", "middle:leak", "bureau:leak", "settled:leak"}
	e := encoder(t, `features: {include: ["*", "rec*"]}`, y, nil, columns...)
	if !slices.Equal(notices(e), want) || !strings.Contains(e.Notices[2].Message, "blank") {
		t.Fatalf("notices = %v, want %v", e.Notices, want)
	}
	wantTerms(t, e.Fit(table.Sequence(n)), "x", "bureau")

	e = encoder(t, `features: {include: ["*", recovered]}`, y, nil, columns...)
	wantTerms(t, e.Fit(table.Sequence(n)), "x", "recovered", "bureau")
	if !slices.Equal(notices(e), want) {
		t.Fatalf("a named leak lost its notice: %v", e.Notices)
	}
}

func TestALeakOfANumericOutcome(t *testing.T) {
	const n = 5000
	random := seeded(1)
	x, _ := risky(random, n, 0)
	y := generate(n, func(i int) float64 { return math.Exp(2 * (x[i] + random.NormFloat64())) })
	share := generate(n, func(i int) float64 { return y[i] * (0.5 + random.Float64()/2) })
	wantDropped(t, fit(t, "", y, numbers("x", x...), numbers("share", share...)), "share:leak")
}

func TestChanceAndSmallTablesAreNoLeak(t *testing.T) {
	wantTerms(t, fit(t, "", []float64{0, 0, 1, 1}, numbers("x", 1, 2, 3, 4)), "x")
	for seed := range uint64(200) {
		x, y := risky(seeded(seed), 150+int(seed), 0.5)
		if e := encoder(t, "", y, nil, numbers("x", x...)); len(e.Notices) > 0 {
			t.Fatalf("seed %d: %v", seed, e.Notices)
		}
	}
}
