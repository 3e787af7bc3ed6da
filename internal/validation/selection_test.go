package validation

import (
	"math"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// entrant is a candidate with its AUC in each fold.
type entrant struct {
	variables int
	size      float64
	aucs      []float64
}

// layOut lays out the entrants' fits, and the intercept-only model's at 0.5.
func layOut(entrants ...entrant) [][]Fit {
	null := entrant{}
	for _, auc := range entrants[0].aucs {
		null.aucs = append(null.aucs, 0.5+0*auc)
	}
	fits := make([][]Fit, len(null.aucs)+1)
	for _, e := range append(entrants, null) {
		for f := range fits {
			fit := Fit{Fit: solver.Fit{Status: solver.Converged, Size: e.size}, Test: noScores()}
			fit.Variables = e.variables
			if f < len(e.aucs) {
				fit.Test.AUC = e.aucs[f]
			}
			fits[f] = append(fits[f], fit)
		}
	}
	return fits
}

func TestRules(t *testing.T) {
	fits := layOut(
		entrant{2, 1, []float64{0.68, 0.78, 0.73}}, // 0.02 behind in every fold
		entrant{5, 3, []float64{0.71, 0.78, 0.75}}, // 0.003 behind, with a paired error of 0.009
		entrant{5, 2, []float64{0.71, 0.78, 0.75}},
		entrant{9, 4, []float64{0.70, 0.80, 0.75}}, // the best; its own error is 0.029
	)
	for rules, want := range map[spec.Select]int{
		{Rule: spec.Best}:                  3,
		{Rule: spec.OneSE}:                 2,
		{Rule: spec.OneSEUnpaired}:         0,
		{Rule: spec.Best, MaxVariables: 4}: 0,
		{Rule: spec.Best, MaxVariables: 1}: 4,
	} {
		rules.Metric = "auc"
		equal(t, rules.Rule, newContest(rules, fits, nil).choose().candidate, want)
	}
	s := newContest(spec.Select{Metric: "auc"}, fits, nil).standings
	near(t, "own error", s[3].SE, 0.05/math.Sqrt(3), 1e-12)
	near(t, "paired error", s[1].GapSE, math.Sqrt(7)/300, 1e-12) // of -0.01, 0.02 and 0

	fits[1][3].Status, fits[3][1].Status = solver.IterationLimit, solver.Separated
	equal(t, "among sound fits", newContest(spec.Select{Metric: "auc", Rule: spec.Best}, fits, nil).choose().candidate, 2)
}

func TestLeadMustBeTwoStandardErrors(t *testing.T) {
	rules := spec.Select{Metric: "auc", Rule: spec.Best}
	weak := entrant{1, 1, []float64{0.52, 0.58}}  // leads by 0.05, with an error of 0.03
	sound := entrant{1, 1, []float64{0.53, 0.57}} // and of 0.02
	equal(t, "weak", newContest(rules, layOut(weak, weak), nil).choose().notice, "no_signal")
	equal(t, "sound", newContest(rules, layOut(sound, sound), nil).choose().candidate, 0)
	equal(t, "alone", newContest(rules, layOut(weak), nil).choose().candidate, 0)
}

func TestUndefinedFoldIsLeftOut(t *testing.T) {
	k := newContest(spec.Select{Metric: "auc"}, layOut(entrant{1, 1, []float64{0.8, 0.7, math.NaN()}}), nil)
	near(t, "mean", k.standings[0].Mean, 0.75, 1e-15)

	data := usualLoans()
	clear(columnOf(data, "bad").Floats()[12*300 : 13*300])
	r := run(t, data, datedSpec, "select: {metric: auc}")
	equal(t, "folds", [2]any{r.Selected.Folds, r.Folds[3].Compared}, [2]any{3, false})
	wantNotice(t, r.Notices, "undefined_folds", "3 of 4 folds")
}
