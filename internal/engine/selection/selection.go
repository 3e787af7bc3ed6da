// Package selection chooses one candidate by its scores on the folds, and
// measures how stable its choice of variables is. docs/reference/validation.md has the rules.
package selection

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Choice is the selected candidate, and the comparison behind it.
type Choice struct {
	Selected  *train.Trial
	Why       string
	Best      *train.Trial // the best eligible mean; nil if nothing was compared
	Compared  []int        // the folds that were compared, by their place in Trials.Folds
	Standings map[*train.Trial]record.Standing
	Notices   notice.List
}

// Select chooses a candidate and polishes it. Polishing can change a fit's
// variables or status, so the choice is made again until it stands.
func Select(ctx context.Context, rules spec.Select, trials *train.Trials) (Choice, error) {
	jaccards := jaccardsFor(rules, trials)
	polished := map[*train.Trial]bool{}
	for {
		choice := compare(rules, trials, jaccards).choose()
		if polished[choice.Selected] {
			return choice, nil
		}
		polished[choice.Selected] = true
		if err := choice.Selected.Polish(ctx); err != nil {
			return Choice{}, err
		}
	}
}

func (c *comparison) choose() Choice {
	choice := Choice{Compared: c.folds, Standings: c.standings}
	if len(c.folds) > 0 {
		choice.Best = c.best
	}
	if code, reason := c.whyOnlyIntercept(); code != "" {
		choice.Selected = c.trials.Baseline
		choice.Why = "The model has only an intercept, because " + reason
		choice.Notices.Add(code, "", "%s", choice.Why)
	} else if len(c.trials.Candidates) == 1 {
		choice.Selected = c.best
		choice.Why = "It is the only candidate in the grid."
	} else {
		choice.Selected = c.simplest()
		choice.Why = c.whySelected(choice.Selected)
	}
	choice.Notices = slices.Concat(choice.Notices, c.trials.Failures(), c.notices())
	return choice
}

// whyOnlyIntercept returns the code of a notice and a reason, unless some candidate deserves to be selected.
func (c *comparison) whyOnlyIntercept() (code, reason string) {
	switch {
	case c.best == nil:
		return "no_candidate", c.whyNoneEligible()
	case len(c.trials.Candidates) == 1:
		return "", ""
	case len(c.folds) == 0:
		return "no_candidate", fmt.Sprintf("no fold has a defined %s to compare the candidates by. "+
			"Use longer test windows, fewer folds or another select.metric.", c.metric.Label)
	}
	best, baseline := c.standings[c.best], c.standings[c.trials.Baseline]
	// One fold gives no standard error, and then any lead has to do.
	if best.Variables == 0 || baseline.Gap <= 0 || baseline.Gap <= 2*baseline.GapSE {
		return "no_signal", fmt.Sprintf("no candidate beats that by two standard errors: over %s the best mean %s is %s, against %s with no variables.",
			words.Count(len(c.folds), "fold"), c.metric.Label, meanText(best), meanText(baseline))
	}
	return "", ""
}

// whyNoneEligible explains a grid with no eligible candidate by its sparsest.
func (c *comparison) whyNoneEligible() string {
	sparsest := slices.MinFunc(c.trials.Candidates, func(a, b *train.Trial) int { return a.Final.Variables - b.Final.Variables })
	return fmt.Sprintf("no candidate can be selected. Candidate %d cannot because %s. "+
		"Add lasso to the grid, or loosen the rules and limits on variables.", sparsest.ID, c.standings[sparsest].Ineligible)
}

// simplest applies the one-standard-error rule (Breiman, Friedman, Olshen and Stone 1984).
// Among the eligible candidates that it counts as good as the best, it returns the
// one with the fewest variables, and then the smallest coefficients.
func (c *comparison) simplest() *train.Trial {
	chosen := c.best
	if c.rules.Rule == spec.Best {
		return chosen
	}
	for _, t := range c.trials.Candidates {
		s := c.standings[t]
		margin := s.GapSE
		if c.rules.Rule == spec.OneSEUnpaired {
			margin = c.standings[c.best].SE
		}
		simpler := cmp.Or(cmp.Compare(t.Final.Variables, chosen.Final.Variables), cmp.Compare(t.Final.Size, chosen.Final.Size)) < 0
		if s.Ineligible == "" && s.Gap <= margin && simpler {
			chosen = t
		}
	}
	return chosen
}

func (c *comparison) whySelected(t *train.Trial) string {
	among := "the best"
	if c.rules.MaxVariables > 0 {
		among = fmt.Sprintf("the best with at most %s", words.Count(c.rules.MaxVariables, "variable"))
	}
	if c.rules.MinStability > 0 {
		among += fmt.Sprintf(" of those with a stability of at least %v", c.rules.MinStability)
	}
	folds := words.Count(len(c.folds), "fold")
	own, best := c.standings[t], c.standings[c.best]
	if t == c.best {
		why := fmt.Sprintf("Its mean %s over %s, %s, is %s", c.metric.Label, folds, meanText(best), among)
		if c.rules.Rule != spec.Best && len(c.folds) > 1 {
			why += ", and no simpler candidate comes within one standard error"
		}
		return why + "."
	}
	var rival string
	switch {
	case best.Variables != own.Variables:
		rival = words.Whole(best.Variables)
	case c.best.Final.Trees != nil:
		rival = "as many but more splits"
	default:
		rival = "as many but larger coefficients"
	}
	return fmt.Sprintf("It is the simplest candidate within one standard error of %s: a mean %s of %s over %s with %s, against %s with %s.",
		among, c.metric.Label, meanText(own), folds, words.Count(own.Variables, "variable"), meanText(best), rival)
}

func meanText(s record.Standing) string { return words.Digits(s.Mean, 4) }

// notices tells of folds that were not compared, and of a comparison on one alone.
func (c *comparison) notices() (notices notice.List) {
	if len(c.folds) < len(c.trials.Folds) {
		notices.Add("undefined_folds", "",
			"Candidates are compared on %d of %s. In the rest a fit failed or there is no %s, so they are left out for all.",
			len(c.folds), words.Count(len(c.trials.Folds), "fold"), c.metric.Label)
	}
	if len(c.folds) == 1 && len(c.trials.Candidates) > 1 {
		notices.Add("one_fold", "", "One fold gives no standard error, so the best candidate is taken as it is, and its lead may be luck.")
	}
	return notices
}

// Benchmark returns the trees to set beside the model: the selected candidate if it
// is trees, and else those with the best mean over the folds. It is nil without trees.
func (c Choice) Benchmark(rules spec.Select, trials *train.Trials) (best *train.Trial) {
	if c.Selected.Final.Trees != nil {
		return c.Selected
	}
	metric := metrics.Named(rules.Metric)
	for _, t := range trials.Candidates {
		if t.Final.Trees == nil || !t.Final.Status.Selectable() {
			continue
		}
		if best == nil || math.IsNaN(c.Standings[best].Mean) || metric.Shortfall(c.Standings[t].Mean, c.Standings[best].Mean) < 0 {
			best = t
		}
	}
	return best
}
