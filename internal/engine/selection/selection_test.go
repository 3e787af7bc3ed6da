package selection

import (
	"math"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// entrant is a candidate with its AUC in each fold.
type entrant struct {
	variables int
	size      float64
	aucs      []float64
}

// layOut lays out the entrants' fits, and the intercept-only model's at 0.5.
func layOut(entrants ...entrant) *train.Trials {
	trials := &train.Trials{Data: &train.Data{Final: &train.Fold{}}}
	add := func(e entrant) *train.Trial {
		fit := train.Fit{Fit: solver.Fit{Status: solver.Converged, Size: e.size, Variables: e.variables}, Test: metrics.NoScores()}
		trial := &train.Trial{ID: len(trials.Candidates) + 1, Final: fit}
		for _, auc := range e.aucs {
			fit.Test.AUC = auc
			trial.Folds = append(trial.Folds, fit)
		}
		return trial
	}
	for _, e := range entrants {
		trials.Candidates = append(trials.Candidates, add(e))
	}
	var null entrant
	for _, auc := range entrants[0].aucs {
		null.aucs = append(null.aucs, 0.5+0*auc)
		trials.Folds = append(trials.Folds, &train.Fold{})
	}
	trials.Baseline = add(null)
	return trials
}

func TestRules(t *testing.T) {
	fits := layOut(
		entrant{2, 1, []float64{0.68, 0.78, 0.73}}, // 0.02 behind in every fold
		entrant{5, 3, []float64{0.71, 0.78, 0.75}}, // 0.003 behind, with a paired error of 0.009
		entrant{5, 2, []float64{0.71, 0.78, 0.75}},
		entrant{9, 4, []float64{0.70, 0.80, 0.75}}, // the best; its own error is 0.029
	)
	for rules, want := range map[spec.Select]int{
		{Rule: spec.Best}:                  4,
		{Rule: spec.OneSE}:                 3,
		{Rule: spec.OneSEUnpaired}:         1,
		{Rule: spec.Best, MaxVariables: 4}: 1,
		{Rule: spec.Best, MaxVariables: 1}: 5,
	} {
		rules.Metric = "auc"
		testkit.Equal(t, rules.Rule, compare(rules, fits, nil).choose().Selected.ID, want)
	}
	s := compare(spec.Select{Metric: "auc"}, fits, nil).standings
	testkit.Near(t, "own error", s[fits.Candidates[3]].SE, 0.05/math.Sqrt(3), 1e-12)
	testkit.Near(t, "paired error", s[fits.Candidates[1]].GapSE, math.Sqrt(7)/300, 1e-12) // of -0.01, 0.02 and 0

	fits.Candidates[3].Folds[1].Status, fits.Candidates[1].Final.Status = solver.IterationLimit, solver.Separated
	testkit.Equal(t, "among sound fits", compare(spec.Select{Metric: "auc", Rule: spec.Best}, fits, nil).choose().Selected.ID, 3)
}

func TestLeadMustBeTwoStandardErrors(t *testing.T) {
	rules := spec.Select{Metric: "auc", Rule: spec.Best}
	weak := entrant{1, 1, []float64{0.52, 0.58}}  // leads by 0.05, with an error of 0.03
	sound := entrant{1, 1, []float64{0.53, 0.57}} // and of 0.02
	testkit.Equal(t, "weak", compare(rules, layOut(weak, weak), nil).choose().Notices[0].Code, "no_signal")
	testkit.Equal(t, "sound", compare(rules, layOut(sound, sound), nil).choose().Selected.ID, 1)
	testkit.Equal(t, "alone", compare(rules, layOut(weak), nil).choose().Selected.ID, 1)
}

func TestUndefinedFoldIsLeftOut(t *testing.T) {
	k := compare(spec.Select{Metric: "auc"}, layOut(entrant{1, 1, []float64{0.8, 0.7, math.NaN()}}), nil)
	testkit.Near(t, "mean", k.standings[k.best].Mean, 0.75, 1e-15)
}
