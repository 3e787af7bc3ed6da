package evidence

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func audited(scores, w []float64, groups []string) Input {
	return Input{
		Binary: true, Scores: scores, Y: make([]float64, len(w)), W: w,
		Card: new(model.Scorecard(spec.DefaultScorecard())), Audit: []*table.Column{table.NewStrings("g", groups)},
	}
}

// Of a weight of 400, a has 100 at score 0 and 100 at 1. b has 200 at 1. To approve half takes a third of those at 1.
func TestTiedRowsAreApprovedInPart(t *testing.T) {
	scores := slices.Concat(make([]float64, 100), slices.Repeat([]float64{1}, 200))
	w := slices.Concat(slices.Repeat([]float64{1}, 200), slices.Repeat([]float64{2}, 100))
	groups := slices.Concat(slices.Repeat([]string{"a"}, 200), slices.Repeat([]string{"b"}, 100))
	in := audited(scores, w, groups)
	worst := Fairness(in).Columns[0].Worst
	d := NewDisparities(in.Audit, w, 1)
	d.Add(0, 0, scores)
	if ratio, _, group := d.Worst(0); math.Abs(worst.Rate-1.0/3) > 1e-12 || math.Abs(worst.Ratio-0.5) > 1e-12 || math.Abs(ratio-0.5) > 1e-12 || group != "b" {
		t.Errorf("got %+v, and %v for %s on the folds", worst, ratio, group)
	}
}

// Scores are uniform on (0, 1) in a, and on (0, 2) in b, so any cut-off under 1 has a ratio of a half.
func TestTheIntervalOfARatioCoversIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const books, rows = 400, 1000
	covered := 0
	for range books {
		scores, groups := make([]float64, rows), slices.Repeat([]string{"a"}, rows)
		for i := range scores {
			scores[i] = random.Float64()
			if i < 150 {
				scores[i], groups[i] = 2*scores[i], "b"
			}
		}
		a := Fairness(audited(scores, slices.Repeat([]float64{1}, rows), groups)).Columns[0].Groups[1].Approvals[4]
		if a.Low <= 0.5 && 0.5 <= a.High {
			covered++
		}
	}
	if share := float64(covered) / books; share < 0.92 || share > 0.985 {
		t.Errorf("the 95%% interval covers %v", share)
	}
}

func TestAProxyNeedNotBeMonotoneAndManyLevelsEarnNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const rows = 4000
	x, noise, groups := make([]float64, rows), make([]string, rows), slices.Repeat([]string{"a"}, rows)
	for i := range x {
		x[i], noise[i] = random.Float64(), string(rune('0'+random.IntN(70)))
		if math.Abs(x[i]-0.5) < 0.1 {
			groups[i] = "b"
		}
	}
	found := Proxies([]*table.Column{table.NewStrings("noise", noise), table.NewNumbers("x", x)},
		[]*table.Column{table.NewStrings("g", groups)}, slices.Repeat([]float64{1}, rows))
	if found[0].Variable != "x" || found[0].AUC < 0.98 || found[1].AUC > 0.55 {
		t.Errorf("got %+v", found)
	}
}
