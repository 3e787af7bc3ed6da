package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// proximalNewton is an inexact proximal Newton method. At b, where the loss has
// gradient g, each iteration solves the subproblem
//
//	z = argmin_z  g'(z - b) + (z - b)'H (z - b) / 2 + P(z)
//
// by coordinate descent, and backtracks from z towards b until the objective
// does not rise. H need only approximate the Hessian. So the candidates of a grid
// share a few Hessians (hessianPool) and one pass over the rows per iteration,
// and each fold starts from the last one's coefficients, gradients and Hessians.
//
// It is the default, and takes the fewest passes. Where there are too many terms
// to form H, it works as coordinateDescent does. For a penalty that is not convex, use nonconvex.
//
// Reference: Lee, Sun and Saunders (2014), Proximal Newton-type methods for
// minimizing composite functions, SIAM Journal on Optimization 24(3).
type proximalNewton struct {
	newtonPolish
	inner    subproblemSolver // nil for coordinate descent
	maxSteps int              // of inner's iterations for each fit; 0 for no limit

	last         lastFold
	lastIterates []*iterate
	lastHessians []*referenceHessian
}

// The most iterations with shared Hessians, and then in the float64 fallback. Most fits need one or two.
const (
	maxFastIterations = 20
	maxIterations     = 200
)

func (m *proximalNewton) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	if len(candidates) == 1 && candidates[0].InterceptOnly && !ev.properties.Robust {
		// The mean outcome is the answer, and needs no look at any term.
		return []Fit{ev.toFit(&iterate{b: ev.nullCoefficients(), loss: ev.nullLoss, exactGradient: true})}, nil
	}
	if ev.layout == byColumn {
		return fitPaths(ctx, ev, candidates, m.inner, m.maxSteps)
	}
	if m.last.problem == nil && len(candidates) == 1 && candidates[0].Near != nil {
		near := candidates[0].Near
		m.last = lastFold{near.Problem, []Fit{near.Fit}}
		m.lastIterates = make([]*iterate, 1) // which only carried Hessians need
	}
	its := make([]*iterate, len(candidates))
	parallel.For(len(its), func(c int) {
		its[c] = ev.newIterate(candidates[c])
		its[c].maxSteps = m.maxSteps
	})
	solve := solveWithSharedHessians[float64]
	if ev.float32Suffices(candidates) {
		solve = solveWithSharedHessians[float32]
	}
	if err := solve(ctx, m, ev, its); err != nil {
		return nil, err
	}

	// What float32 or shared Hessians could not finish is redone with neither.
	var unfinished []*iterate
	for _, it := range its {
		if !it.converged() && !it.mustStop() {
			it.restart(ev.Problem)
			it.poorSteps = ownHessianAfter
			unfinished = append(unfinished, it)
		}
	}
	if err := newNewton[float64](ev, m.inner).run(ctx, unfinished, maxIterations); err != nil {
		return nil, err
	}
	fits, err := ev.finish(ctx, candidates, its)
	m.last = lastFold{ev.Problem, slices.Clone(fits)}
	m.lastIterates = its
	return fits, err
}

// restart discards the iterate's gradient, and its point too if that is worse than the intercept-only model.
func (it *iterate) restart(p *Problem) {
	if it.objective() <= p.nullLoss {
		it.startAt(p, it.b)
	} else {
		it.startAt(p, p.nullCoefficients())
	}
}

func solveWithSharedHessians[T kernel.Float](ctx context.Context, m *proximalNewton, ev *evaluator, its []*iterate) error {
	prepare[T](ev)
	n := newNewton[T](ev, m.inner)
	isWarm := m.last.problem != nil
	if isWarm {
		warmStart(m, n, its)
	}
	coldStart[T](ev, its)
	if m.inner == nil {
		if err := n.accelerator.runPilots(ctx, n, its, isWarm); err != nil {
			return err
		}
	}
	err := n.run(ctx, its, maxFastIterations+2*ev.freshHessianAfter())
	m.lastHessians = n.hessians.references
	return err
}

// coldStart puts at the intercept-only model each iterate that has no start, or one that is clearly worse.
func coldStart[T kernel.Float](ev *evaluator, its []*iterate) {
	var atNull []lossSums
	for _, it := range its {
		if it.g != nil && it.objective() < 1.1*ev.nullLoss {
			continue
		}
		it.startAt(ev.Problem, ev.nullCoefficients())
		if atNull == nil {
			atNull = evaluate[T](ev, [][]float64{it.theta})
		}
		it.setExact(ev.Problem, atNull[0])
	}
}

// warmStart starts each candidate from its last fit, if that converged. Where the
// folds share their design and most of their rows, only the rows that differ are read.
func warmStart[T kernel.Float](m *proximalNewton, n *newton[T], all []*iterate) {
	ev, last := n.ev, m.last.problem
	var its, previous []*iterate
	var starts [][]float64
	for c, start := range m.last.starts(ev.Problem, len(all)) {
		if start != nil {
			its = append(its, all[c])
			previous = append(previous, m.lastIterates[c])
			starts = append(starts, start)
		}
	}
	if len(its) == 0 {
		return
	}
	parallel.For(len(its), func(c int) { its[c].startAt(ev.Problem, starts[c]) })

	if ev.design == last.design && !ev.properties.Quadratic && len(m.lastHessians) > 0 {
		added := table.Without(ev.rows, last.rows)
		removed := table.Without(last.rows, ev.rows)
		if len(added)+len(removed) <= len(ev.rows)*2/3 {
			n.hessians.carryOver(m.lastHessians, added, removed)
			updateGradients(n, its, previous, added, removed)
			return
		}
	}
	sums := evaluate[T](ev, thetasOf(its))
	parallel.For(len(its), func(c int) { its[c].setExact(ev.Problem, sums[c]) })
}

// updateGradients estimates each iterate's sums from the last fold's, plus the added rows' and less the removed ones'.
func updateGradients[T kernel.Float](n *newton[T], its, previous []*iterate, added, removed []int32) {
	plus := pass[T](n.ev, added, thetasOf(previous))
	minus := pass[T](n.ev, removed, thetasOf(previous))
	hessian := n.hessians.first()
	parallel.For(len(its), func(c int) {
		s, old := plus[c], previous[c]
		s.loss += old.sums.loss - minus[c].loss
		floats.Add(s.gradient, old.sums.gradient)
		floats.Sub(s.gradient, minus[c].gradient)
		// A new imputed mean or pooled level moves the point itself a little, which a Taylor expansion covers.
		for j, theta := range old.theta {
			shift := its[c].theta[j] - theta
			if math.Abs(shift) > 1e-9*math.Abs(theta) {
				h := hessian.Row(j)
				s.loss += shift * (s.gradient[j] + shift*h[j]/2)
				kernel.Axpy(s.gradient, shift, h)
			}
		}
		its[c].setEstimate(n.ev.Problem, s)
	})
}
