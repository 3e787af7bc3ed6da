package validation

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// choice is a candidate and the reason for it. Falling back on the
// intercept-only model comes with the code of a notice.
type choice struct {
	candidate int
	why       string
	notice    string
}

// settle chooses a candidate and polishes it. Polishing can change a fit's
// variables or status, so the choice is made again until it stands.
func settle(ctx context.Context, rules spec.Select, g *grid) (*contest, choice, error) {
	polished, jaccards := map[int]bool{}, g.jaccards()
	for {
		k := newContest(rules, g.fits, jaccards)
		chosen := k.choose()
		if polished[chosen.candidate] {
			return k, chosen, nil
		}
		polished[chosen.candidate] = true
		if err := g.polish(ctx, chosen.candidate); err != nil {
			return nil, choice{}, err
		}
	}
}

func (k *contest) choose() choice {
	const fallback = "The model has only an intercept, because "
	label, over := k.metric.Label, words.Count(len(k.folds), "fold")
	switch {
	case k.best < 0:
		return choice{k.null, fallback + k.whyNone(), "no_candidate"}
	case k.null == 1:
		return choice{0, "It is the only candidate in the grid.", ""}
	case len(k.folds) == 0:
		return choice{k.null, fmt.Sprintf("%sno fold has a defined %s to compare the candidates by. Use longer test windows, fewer folds or another select.metric.", fallback, label), "no_candidate"}
	}
	best, null := k.standings[k.best], k.standings[k.null]
	// One fold gives no standard error, and then any lead has to do.
	if best.Variables == 0 || null.Gap <= 0 || null.Gap <= 2*null.GapSE {
		return choice{k.null, fmt.Sprintf("%sno candidate beats that by two standard errors: over %s the best mean %s is %s, against %s with no variables.",
			fallback, over, label, best.mean(), null.mean()), "no_signal"}
	}

	among := "the best"
	if k.rules.MaxVariables > 0 {
		among = fmt.Sprintf("the best with at most %s", words.Count(k.rules.MaxVariables, "variable"))
	}
	if k.rules.MinStability > 0 {
		among += fmt.Sprintf(" of those with a stability of at least %v", k.rules.MinStability)
	}
	c := k.simplest()
	if c == k.best {
		why := fmt.Sprintf("Its mean %s over %s, %s, is %s", label, over, best.mean(), among)
		if k.rules.Rule != spec.Best && len(k.folds) > 1 {
			why += ", and no simpler candidate comes within one standard error"
		}
		return choice{c, why + ".", ""}
	}
	s := k.standings[c]
	rival := words.Whole(best.Variables)
	if best.Variables == s.Variables {
		if rival = "as many but larger coefficients"; k.final(k.best).Trees != nil {
			rival = "as many but more splits"
		}
	}
	return choice{c, fmt.Sprintf("It is the simplest candidate within one standard error of %s: a mean %s of %s over %s with %s, against %s with %s.",
		among, label, s.mean(), over, words.Count(s.Variables, "variable"), best.mean(), rival), ""}
}

func (s Standing) mean() string { return words.Digits(s.Mean, 4) }

// simplest returns the eligible candidate with the fewest variables, and then
// the smallest coefficients, among those that the rule counts as good as the best.
func (k *contest) simplest() int {
	chosen := k.best
	if k.rules.Rule == spec.Best {
		return chosen
	}
	for c, s := range k.standings[:k.null] {
		margin := s.GapSE
		if k.rules.Rule == spec.OneSEUnpaired {
			margin = k.standings[k.best].SE
		}
		a, b := k.final(c), k.final(chosen)
		if s.Ineligible == "" && s.Gap <= margin && cmp.Or(cmp.Compare(a.Variables, b.Variables), cmp.Compare(a.Size, b.Size)) < 0 {
			chosen = c
		}
	}
	return chosen
}

// whyNone explains a grid with no eligible candidate by its sparsest.
func (k *contest) whyNone() string {
	sparsest := 0
	for c, s := range k.standings[:k.null] {
		if s.Variables < k.standings[sparsest].Variables {
			sparsest = c
		}
	}
	return fmt.Sprintf("no candidate can be selected. Candidate %d cannot because %s. Add lasso to the grid, or loosen the rules and limits on variables.",
		sparsest+1, k.standings[sparsest].Ineligible)
}
