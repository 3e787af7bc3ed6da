package solver

import (
	"context"
	"errors"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// ConcurrentFolds is the most folds that FitNext fits at once. Each holds a copy of its rows.
const ConcurrentFolds = 2

// FitNext fits the first of the remaining folds, and perhaps the next, and returns
// the fits by fold. They are those that Fit would give. It takes more than one
// fold where the algorithm keeps only one core busy and carries nothing between folds.
func (s *Solver) FitNext(ctx context.Context, remaining []*Problem, candidates []Candidate) ([][]Fit, error) {
	folds := remaining[:min(len(remaining), ConcurrentFolds)]
	if !s.settings.fitsIndependently(folds) {
		fits, err := s.Fit(ctx, folds[0], candidates)
		return [][]Fit{fits}, err
	}
	evaluators := make([]*evaluator, len(folds))
	for k, p := range folds {
		// Fill the shared workspace first, where later folds will find what it holds.
		ev := newEvaluator(p, s.workspace).variant(s.settings.Loss, s.settings.requiredLayout())
		ev.prepareFloat32()
		if ev.layout == byRow && ev.properties.Quadratic {
			ev.gram()
		}
		evaluators[k] = newEvaluator(ev.Problem, s.workspace.fork())
	}
	fits := make([][]Fit, len(folds))
	errs := make([]error, len(folds))
	parallel.For(len(folds), func(k int) { fits[k], errs[k] = s.method.fit(ctx, evaluators[k], candidates) })
	return fits, errors.Join(errs...)
}

// fitsIndependently reports whether the folds share a design, and the solver carries nothing from one to the next.
func (s Settings) fitsIndependently(folds []*Problem) bool {
	for _, p := range folds {
		if p.design != folds[0].design || !s.isStateless(p) {
			return false
		}
	}
	return true
}

func (s Settings) isStateless(p *Problem) bool {
	if s.TargetVariables > 0 || s.Refit {
		return false
	}
	switch s.Algorithm {
	case Stochastic, RLS:
		return true
	case ProximalNewton, CoordinateDescent, ADMM:
		return s.readsByColumn(p)
	}
	return false
}
