// Package solver minimises a weighted mean loss plus a penalty, on standardised
// terms. Losses, penalties and solvers are independent of each other. A solver
// fits many candidates together, and may carry their work from one fold to the
// next. docs/methods.md has the mathematics.
package solver

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// Solver fits the same list of candidates on one fold after another. Its
// methods fail only if ctx ends: how a fit went is in its Status.
type Solver interface {
	Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error)
	// Polish refines a converged fit in float64, far past its tolerance.
	Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error)
}

// New returns the solver that a grid entry asks for, with the loss from LossOf.
func New(e spec.Entry, loss Loss, seed uint64) Solver {
	var s Solver = underLoss{base(e, seed), loss, routeOf(e)}
	if e.TargetVariables > 0 {
		s = &target{Solver: s, variables: e.TargetVariables}
	}
	if e.Refit {
		s = &refit{selector: s, loss: loss}
	}
	return s
}

func base(e spec.Entry, seed uint64) Solver {
	switch {
	case e.Method == spec.BestSubset:
		return &subset{size: e.Size}
	case e.Method == spec.RLS:
		return rls{forgetting: e.Forgetting}
	case e.Nonconvex():
		return newNonconvex(e)
	case e.Stochastic():
		return stochastic{Entry: e, seed: seed}
	case e.Solver == spec.GD, e.Solver == spec.FISTA:
		return &gradient{descent: descent{extrapolate: e.Solver == spec.FISTA, limit: e.MaxIterations}}
	case e.Solver == spec.CD:
		return &coordinateDescent{}
	case e.Solver == spec.ADMM:
		return &Batch{inner: admm{anneal: e.Anneal}.minimise, budget: e.MaxIterations}
	case e.Solver == spec.ClosedForm:
		return &Batch{inner: closedForm}
	}
	return &Batch{}
}

// Shares reports whether the candidates of two entries can go to one solver,
// where the same passes over the data serve them all.
func Shares(a, b spec.Entry) bool {
	plain := func(e spec.Entry) bool {
		batch, ok := base(e, 0).(*Batch)
		return (ok && batch.inner == nil || e.Solver == spec.CD) && e.TargetVariables == 0 && !e.Refit
	}
	return plain(a) && plain(b) && a.Solver == b.Solver && a.Loss == b.Loss && a.HuberDelta == b.HuberDelta
}

// underLoss has a solver minimise its own loss in place of the outcome's.
type underLoss struct {
	solver Solver
	loss   Loss
	route  route
}

func (u underLoss) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	if p = p.Under(u.loss).via(u.route); !p.varies {
		fits := make([]Fit, len(candidates))
		for c := range fits {
			fits[c] = p.failed(NoData)
		}
		return fits, nil
	}
	p.use(p.design)
	return u.solver.Fit(ctx, p, candidates)
}

func (u underLoss) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	if f.Status != Converged {
		return f, nil
	}
	p = p.Under(u.loss).via(u.route)
	p.use(p.design)
	polished, err := u.solver.Polish(ctx, p, c, f)
	polished.Trace, polished.StandardErrors = f.Trace, f.StandardErrors
	return polished, err
}
