package solver

import (
	"context"
	"slices"
)

// bestSubset is a local search for
//
//	minimise f(b)   subject to at most size variables having a coefficient
//
// It runs forward selection and then sequential replacement on a quadratic model of the loss
// (subsetSearch), fits the set that it found, and searches again from there for as long as the true
// objective falls. No single swap improves the result, but it need not be the best of all sets.
// It forms the whole Hessian, so for many terms use a lasso with targetSearch and refit.
//
// Reference: Miller (2002), Subset Selection in Regression, second edition, chapter 3.
type bestSubset struct {
	size   int
	newton proximalNewton
}

func (m *bestSubset) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	fits := make([]Fit, len(candidates))
	for c, candidate := range candidates {
		fit, err := m.fitOne(ctx, ev, candidate)
		if err != nil {
			return nil, err
		}
		fits[c] = fit
	}
	return fits, nil
}

func (m *bestSubset) fitOne(ctx context.Context, ev *evaluator, candidate Candidate) (Fit, error) {
	const maxSearches = 20
	current := ev.newIterate(candidate)
	current.b = ev.nullCoefficients()
	ev.evaluateIterates([]*iterate{current})
	allowed := slices.Clone(current.penalty)
	best, hasBest := ev.failedFit(Separated), false
	var tried [][]bool
	for range maxSearches {
		candidate.Only = newSubsetSearch(ev, allowed, current).find(ctx, m.size)
		if slices.ContainsFunc(tried, func(only []bool) bool { return slices.Equal(only, candidate.Only) }) {
			break
		}
		tried = append(tried, candidate.Only)
		fits, err := m.newton.fit(ctx, ev, []Candidate{candidate})
		if err != nil {
			return Fit{}, err
		}
		flags := ev.separatingFlags(fits[0])
		if len(flags) > 0 {
			for _, j := range flags {
				allowed[j+1] = elasticNet{}
			}
			continue
		}
		found := m.newton.lastIterates[0]
		improved := !hasBest || found.objective() < current.objective()
		if !improved {
			break
		}
		current = found
		best, hasBest = fits[0], true
		if best.Status != Converged {
			break
		}
	}
	return best, nil
}

func (m *bestSubset) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	return m.newton.polish(ctx, ev, relaxed(c, f), f)
}
