package solver

import (
	"context"
	"errors"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Ahead is how many folds FitAhead takes at most. Each holds a copy of its rows.
const Ahead = 2

// FitAhead fits the first of some folds. A solver that keeps one core busy, and
// carries nothing between folds, fits the next beside it. The fits are those
// that Fit would give.
func FitAhead(ctx context.Context, s Solver, folds []*Problem, candidates []Candidate) ([][]Fit, error) {
	folds = folds[:min(len(folds), Ahead)]
	u, plain := s.(underLoss)
	if !plain || slices.ContainsFunc(folds, func(p *Problem) bool { return p.design != folds[0].design || !u.afresh(p) }) {
		fits, err := s.Fit(ctx, folds[0], candidates)
		return [][]Fit{fits}, err
	}
	apart := make([]*Problem, len(folds))
	for k, p := range folds {
		apart[k] = p.Under(u.loss).via(u.route).apart()
	}
	fits, errs := make([][]Fit, len(apart)), make([]error, len(apart))
	parallel.For(len(apart), func(k int) { fits[k], errs[k] = s.Fit(ctx, apart[k], candidates) })
	return fits, errors.Join(errs...)
}

// afresh reports whether the solver neither takes nor leaves anything when it fits p.
func (u underLoss) afresh(p *Problem) bool {
	switch u.solver.(type) {
	case stochastic, rls:
		return true
	case *coordinateDescent:
		return !p.tall()
	case *Batch:
		return p.via(u.route).route == byColumn
	}
	return false
}

// apart returns a copy that can be solved while others are.
func (p *Problem) apart() *Problem {
	p.use(p.design)
	p.prepareSingle()
	if p.route == byRow && p.loss == (Squared{}) {
		p.squaredGram() // here, where later folds will find its chunks
	}
	own, data := *p, *p.Data
	data.loaded, data.standard = nil, nil
	own.Data, own.detour, own.overlapping, own.separating = &data, nil, nil, nil
	return &own
}
