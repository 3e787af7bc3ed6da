package validation_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

var (
	books     = flag.Int("books", 4, "how many books of each kind the verdicts are tested on")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first of them")
)

const byBorrower = "columns: {time: month, entity: borrower}"

// A good model exists for each of these, whose AUC or R2 trails the best possible by at most the figure given.
var fitKinds = map[string]struct {
	kind
	maxRegret float64
}{
	"plain":            {kind{loans: 16_000, months: 40, wait: 12, growth: 1.5, level: -2.2, signal: 1}, 0.02},
	"young":            {kind{loans: 60_000, months: 44, wait: 18, growth: 200, level: -1.8, signal: 1}, 0.025},
	"thin":             {kind{loans: 2200, months: 36, wait: 12, level: -1.4, signal: 1.4}, 0.04},
	"repeat borrowers": {kind{loans: 16_000, months: 40, wait: 12, level: -2, signal: 1.1, borrowers: 60_000, spec: byBorrower}, 0.05},
	"weights":          {kind{loans: 50_000, months: 40, wait: 12, level: -3.5, signal: 1, keptGoods: 0.15, spec: "columns: {time: month, weight: w}"}, 0.02},
	"copies":           {kind{loans: 12_000, months: 40, wait: 12, level: -2, signal: 1, copies: true}, 0.025},
	"panel":            {kind{loans: 4000, months: 44, wait: 12, level: -4.6, signal: 1, panel: true, spec: byBorrower}, 0.03},
	"panel of trees": {kind{loans: 3000, months: 44, wait: 12, level: -4.4, signal: 1.2, panel: true,
		spec: byBorrower + "\nvalidation: {folds: 4}\ngrid: {method: trees, depth: 5, rounds: 40}"}, 0.1},
	"numeric": {kind{loans: 8000, months: 40, wait: 6, signal: 1, numeric: true,
		spec: "outcome: {column: y, type: numeric, known_after_months: 6}\nfeatures: {include: ['x*', product]}"}, 0.01},
}

// No model of these is fit to go live.
var unfitKinds = map[string]kind{
	"noise":         {loans: 12_000, months: 40, wait: 12, level: -2},
	"rise":          {loans: 30_000, months: 40, wait: 12, level: -2.6, signal: 1, rise: 0.75},
	"flat":          {loans: 12_000, months: 40, wait: 12, level: -2, signal: 1, spec: "grid: {method: ridge, lambda: 100}"},
	"numeric noise": {loans: 8000, months: 40, wait: 6, signal: 0.2, numeric: true, spec: fitKinds["numeric"].spec},
}

// verdict is what a run said of a book, beside what is true when its model is live.
type verdict struct {
	failed        []string // gates
	regret, slope float64
	covered       bool // the holdout's interval holds the live AUC
}

func judge(t *testing.T, k kind, seed uint64) verdict {
	t.Helper()
	lines := map[string]string{}
	usual := fmt.Sprintf("name: truth\noutcome: {column: y, known_after_months: %d}\ncolumns: {time: month, id: id}\n"+
		"features: {include: ['x*', product], encoding: steps}\nselect: {rule: best}\n", k.wait)
	for line := range strings.Lines(usual + k.spec) {
		key, _, _ := strings.Cut(line, ":")
		lines[key] = strings.TrimSpace(line)
	}
	s, err := spec.Parse([]byte(strings.Join(slices.Collect(maps.Values(lines)), "\n")))
	if err != nil {
		t.Fatal(err)
	}
	e := k.generate(rand.New(rand.NewPCG(seed, 13)))
	r, err := validation.Run(t.Context(), s, e.book, validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	eta, err := r.Model.Predict(e.live, table.Sequence(e.live.Rows()))
	if err != nil {
		t.Fatal(err)
	}
	v := verdict{failed: gates.Failures(gates.Check(gates.Default(), gates.Gather(r.Result)))}
	ones := slices.Repeat([]float64{1}, len(eta))
	if k.numeric { // the noise has a variance of 1
		v.regret = metrics.MSE(e.truth, ones, eta) / (metrics.Variance(e.truth, ones) + 1)
		_, v.slope = stat.LinearRegression(eta, e.truth, nil, false)
		v.covered = true
		return v
	}
	// Each live row counts as a bad by its true probability and as a good by the rest, so the truth has no noise.
	y := slices.Concat(ones, make([]float64, len(eta)))
	w := slices.Concat(e.truth, floats.SubTo(make([]float64, len(eta)), ones, e.truth))
	auc := metrics.DeLong(y, w, slices.Repeat(eta, 2)).Value
	v.regret = metrics.DeLong(y, w, slices.Repeat(e.truth, 2)).Value - auc
	v.slope, _ = metrics.Calibration(y, w, slices.Repeat(eta, 2))
	v.covered = r.Holdout.AUCInterval.Low <= auc && auc <= r.Holdout.AUCInterval.High
	return v
}

// allowed is how many of the books may go wrong, where each does so with a given chance: the 99th percentile.
func allowed(chance float64) int {
	n := 0
	for (distuv.Binomial{N: float64(*books), P: chance}).CDF(float64(n)) < 0.99 {
		n++
	}
	return n
}

func TestFitModelsAreFoundCalibratedAndPassed(t *testing.T) {
	for name, k := range fitKinds {
		t.Run(name, func(t *testing.T) {
			var regrets, slopes []float64
			var failed [][]string
			missed := 0
			for seed := range uint64(*books) {
				v := judge(t, k.kind, *firstSeed+seed)
				regrets, slopes = append(regrets, v.regret), append(slopes, v.slope)
				if len(v.failed) > 0 {
					failed = append(failed, v.failed)
				}
				if !v.covered {
					missed++
				}
			}
			regret, slope := stat.Mean(regrets, nil), stat.Mean(slopes, nil)
			t.Logf("regret %.3f, live slope %.2f, %d intervals wrong, failed %v", regret, slope, missed, failed)
			if regret > k.maxRegret || math.Abs(slope-1) > 0.2 || missed > allowed(0.07) || len(failed) > allowed(0.1) {
				t.Fail()
			}
		})
	}
}

func TestUnfitModelsFail(t *testing.T) {
	for name, k := range unfitKinds {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(*books) {
				if v := judge(t, k, *firstSeed+seed); len(v.failed) == 0 {
					t.Errorf("book %d passes every gate: %+v", *firstSeed+seed, v)
				}
			}
		})
	}
}
