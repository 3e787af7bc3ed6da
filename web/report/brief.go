package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// answer replies to one of a validator's questions: in a line, and then with the sentences behind it.
type answer struct {
	line   string
	behind []string
}

func newAnswer(line string, behind ...string) answer {
	return answer{line, slices.DeleteFunc(behind, func(s string) bool { return s == "" })}
}

// whatChanged answers for a model that may have no champion.
func whatChanged(run Run) answer {
	var settings string
	if earlier := earlierSpecs(run); len(earlier) > 0 {
		settings = earlier[0].against(run.Spec)
	}
	c := run.Champion
	if c == nil {
		return newAnswer(changes(run), Conclusion(run.Result)[0], learnedFrom(run), settings)
	}
	line := fmt.Sprintf("Beside version %d, it %s.", c.Version, variableChanges(c))
	kept := keptText(run.Result)
	if v := run.Version; v != nil {
		if run.Recalibration != nil {
			line = fmt.Sprintf("It gives version %d new PDs. %s", v.Parent, line)
		}
		if v.Kept > 0 && v.Kept != c.Version {
			kept = fmt.Sprintf("It started from the card of version %d, which was then the champion.", v.Kept)
		}
	}
	return newAnswer(line, c.String(), kept, learnedFrom(run), settings)
}

// learnedFrom says which rows shaped the model. Those of a model built elsewhere are not known.
func learnedFrom(run Run) string {
	switch {
	case run.Version != nil && run.Version.Parent > 0:
		return run.Selected.Why
	case run.Spec.External.Given() || run.Vintages == nil || run.Final.TrainRows == 0:
		return ""
	}
	return fmt.Sprintf("It was trained on %s, up to %s.", words.Count(run.Final.TrainRows, "row"), run.Final.TrainTo)
}

func howStable(r *record.Result) answer {
	m := leadMetric(r)
	var months []record.Slice
	for _, t := range monthlyTests(r) {
		months = append(months, t.Months...)
	}
	months = slices.DeleteFunc(months, func(s record.Slice) bool { return isThin(r, s) || math.IsNaN(m.Of(s.Scores)) })
	if r.Vintages == nil {
		return newAnswer("The data has no months, so that is not known.", selectionSteadiness(r))
	}
	if len(months) < 2 {
		return newAnswer("Too few months have enough outcomes to tell.", selectionSteadiness(r))
	}
	byScore := func(a, b record.Slice) int { return cmp.Compare(m.Of(a.Scores), m.Of(b.Scores)) }
	worst, best := slices.MinFunc(months, byScore), slices.MaxFunc(months, byScore)
	line := fmt.Sprintf("Its %s runs from %s, in %s, to %s.", m.Label, score(m, m.Of(worst.Scores)), worst.Name, score(m, m.Of(best.Scores)))
	var live string
	if evidence.HasUsableBacktest(r) {
		live = "By the backtest, expect " + scoreWithInterval(m, r.Backtest.Slice) + " when live."
	}
	return newAnswer(line, live, selectionSteadiness(r))
}

// selectionSteadiness says how many of the model's variables every fold chose, and which changed sign.
func selectionSteadiness(r *record.Result) string {
	var selected, always int
	var flipped []string
	for _, v := range r.Stability.Variables {
		if !v.Selected {
			continue
		}
		selected++
		if v.Chosen == v.Folds {
			always++
		}
		if v.SignFlips > 0 {
			flipped = append(flipped, v.Variable)
		}
	}
	if selected == 0 || len(r.Folds) < 2 || r.Segments != nil {
		return ""
	}
	return fmt.Sprintf("Of its %s, %d held a place in every tuning fold, and %s changed sign between folds.",
		words.Count(selected, "variable"), always, cmp.Or(words.List(flipped), "none"))
}

func briefPlot(r *record.Result) chart.Plot {
	plot := scoreByMonth(r, leadMetric(r))
	plot.Short = true
	return plot
}

// gravest returns a run's leaks and findings. Its other notices are about the data.
func gravest(r *record.Result) (grave, others []notice.Notice) {
	first, rest := Concerns(r)
	for _, n := range slices.Concat(first, rest) {
		if isLeak(n) || slices.Contains(r.Findings, n) {
			grave = append(grave, n)
		} else {
			others = append(others, n)
		}
	}
	return grave, others
}

// faultCount never stops at the gates while something else stands against the model.
func faultCount(run Run, others int) answer {
	if others == 0 {
		return newAnswer(GateSummary(run))
	}
	return newAnswer(fmt.Sprintf("%s It has %s to look into.", GateSummary(run), words.Count(others, "other point")))
}

// approvalEffect gives the table behind its answer too, which has no rows if there is none.
func approvalEffect(run Run) (answer, sheet) {
	c := run.Champion
	switch {
	case !run.Spec.Outcome.Binary():
		return newAnswer("Its outcome is an amount, so it sets no approvals."), sheet{}
	case c != nil && c.Test != nil && len(c.Test.Cutoffs) > 0:
		return newAnswer(largestShift(c.Test.Cutoffs), middleSwap(c.Test)), fixedCutoffs(c)
	case c != nil:
		return newAnswer(fmt.Sprintf("That is not known: it has not been tested against version %d.", c.Version)), sheet{}
	case run.Holdout == nil:
		return newAnswer("There is neither a champion nor a holdout to tell by."), sheet{}
	}
	s := sheet{labels: 1, head: []string{"PD up to", "Approved", "Bad rate of those"}}
	for _, cut := range evenly(run.Holdout.Cutoffs, 5) {
		s.add(false, words.Rate(cut.PD), words.Rate(cut.Approved), words.Rate(cut.BadRate))
	}
	return newAnswer("With no champion, these are its own on the holdout."), s
}

// evenly picks up to n items, evenly spaced up to the last.
func evenly[T any](all []T, n int) (picked []T) {
	n = min(n, len(all))
	for i := 1; i <= n; i++ {
		picked = append(picked, all[i*len(all)/n-1])
	}
	return picked
}

func largestShift(cutoffs []gates.Cutoff) string {
	most := slices.MaxFunc(cutoffs, func(a, b gates.Cutoff) int {
		return cmp.Compare(math.Abs(a.Challenger-a.Champion), math.Abs(b.Challenger-b.Champion))
	})
	from, to := words.Rate(most.Champion), words.Rate(most.Challenger)
	if from == to {
		return "They stay as they are, at every cut-off."
	}
	return fmt.Sprintf("They move most at a PD of %s: from %s to %s.", words.Rate(most.PD), from, to)
}

func middleSwap(t *gates.Test) string {
	if len(t.Swaps) == 0 {
		return ""
	}
	swap := t.Swaps[len(t.Swaps)/2]
	from, to := words.Rate(swap.ChampionBadRate), words.Rate(swap.ChallengerBadRate)
	move := "goes from " + from + " to " + to
	if from == to {
		move = "stays at " + to
	}
	return fmt.Sprintf("If each approves %s, then %s of applicants swap in, and the bad rate %s.", words.Percent(swap.Accepted), words.Rate(swap.Swapped), move)
}
