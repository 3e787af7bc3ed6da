package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Conclusion says in plain words what was chosen, what to expect of it, and why it was chosen.
// Its first sentence is the headline.
func Conclusion(r *record.Result) []string {
	if r.Segments != nil {
		return segmentedConclusion(r)
	}
	c := r.Chosen()
	headline := fmt.Sprintf("Selected: %s, with %s.", pathName(c), contents(r.Model))
	if r.Spec.External.Given() {
		headline = fmt.Sprintf("Tested: an external model, with %s.", words.Count(len(r.Selected.Variables), "variable"))
	}
	if len(r.Selected.Variables) == 0 {
		headline = "No variable was selected: the model predicts the same for every row."
	}
	sentences := []string{headline, whenLive(r), onHoldout(r), keptText(r), againstIncumbent(r), longRunText(r), strings.TrimSpace(r.Selected.Why + " " + calibrationText(r)), overFolds(r)}
	return slices.DeleteFunc(append(sentences, againstTrees(r)...), func(s string) bool { return s == "" })
}

func overFolds(r *record.Result) string {
	m := leadMetric(r)
	mean := m.Of(r.Chosen().Standing.Means)
	if math.IsNaN(mean) {
		return ""
	}
	return fmt.Sprintf("Over %s, its mean %s is %s.", words.Count(r.Selected.Folds, "tuning fold"), m.Label, score(m, mean))
}

func onHoldout(r *record.Result) string {
	h, m := r.Holdout, leadMetric(r)
	if h == nil {
		return "There is no holdout, so the model itself has not been tested on rows that it never saw."
	}
	figure := "undefined, because every row has the same outcome"
	if !math.IsNaN(m.Of(h.Scores)) {
		figure = scoreWithInterval(m, h.Slice)
	}
	text := fmt.Sprintf("On the holdout of %s, which had no part in any choice, its %s is %s. It %s.", heldOut(h), m.Label, figure, predictedAndObserved(r, h))
	if h.Entities > 0 && h.Entities < h.Rows {
		text += fmt.Sprintf(" Those rows are of %s entities, and the intervals allow for that.", words.Whole(h.Entities))
	}
	return text + holdoutOptimism(r)
}

func subtitle(r *record.Result) string {
	s := r.Spec
	text := fmt.Sprintf("Outcome “%s” · %s", s.Outcome.Definition(), words.Count(r.Rows.Read, "row"))
	if s.Dataset != "" {
		text += " of " + s.Dataset
	}
	if s.External.Given() {
		return text + " · built elsewhere"
	}
	return fmt.Sprintf("%s · %s · %s", text, words.Count(len(r.Candidates), "candidate"), strings.ReplaceAll(r.Scheme, "_", "-")+" validation")
}

// headlineFacts are the figures that a reader would quote. Undefined ones are left out.
func headlineFacts(r *record.Result) []Fact {
	var facts []Fact
	add := func(name string, v float64, decimals int, note string) {
		if !math.IsNaN(v) {
			facts = append(facts, Fact{name, words.Fixed(v, decimals), note})
		}
	}
	m := leadMetric(r)
	if evidence.HasUsableBacktest(r) {
		add("Backtest "+m.Label, m.Of(r.Backtest.Scores), 3, "expect this when live")
	}
	if h := r.Holdout; h != nil {
		add("Holdout "+m.Label, m.Of(h.Scores), 3, either(r, "Gini "+words.Fixed(metrics.Gini(h.AUC), 2)+", KS "+words.Fixed(h.KS, 2), "MAE "+words.Digits(h.MAE, 4)))
		add("Calibration", h.Slope, 2, "slope; 1 is ideal")
	}
	if r.Segments != nil {
		add("Cards", float64(len(r.Segments.Cards())), 0, "by "+r.Spec.Segments.By)
		add("Score PSI", r.Drift.Score.Holdout.Value, 3, "holdout: "+string(r.Drift.Score.Holdout.Level))
		return facts
	}
	add(m.Label+" over folds", m.Of(r.Chosen().Standing.Means), 3, "mean of "+words.Count(r.Selected.Folds, "fold"))
	used := len(r.Selected.Variables) - interactions(r.Model)
	add("Variables", float64(used), 0, "of "+words.Whole(used+len(r.Model.Dropped))+" considered")
	add("Stability", r.Stability.Jaccard, 2, "Jaccard; 1 is ideal")
	add("Score PSI", r.Drift.Score.Holdout.Value, 3, "holdout: "+string(r.Drift.Score.Holdout.Level))
	return facts
}

// GateSummary says in a sentence how many gates pass, and which fail.
func GateSummary(run Run) string {
	failed := FailedGates(run.Gates)
	passed := len(withStatus(run.Gates, gates.Passed))
	policy := ""
	if run.Version == nil {
		policy = " under the default policy"
	}
	if failed != nil {
		return fmt.Sprintf("It fails %d of %s%s: %s.", len(failed), words.Count(len(failed)+passed, "gate"), policy, words.List(failed))
	}
	return fmt.Sprintf("It passes every gate that applies%s, %d in all.", policy, passed)
}

// FailedGates lists the titles of those that fail.
func FailedGates(all []gates.Gate) (titles []string) {
	for _, g := range withStatus(all, gates.Failed) {
		titles = append(titles, g.Title)
	}
	return titles
}

func withStatus(all []gates.Gate, status string) []gates.Gate {
	return slices.DeleteFunc(slices.Clone(all), func(g gates.Gate) bool { return g.Status != status })
}
