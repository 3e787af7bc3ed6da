package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

const (
	// An iterate that has left the pool shares a Hessian with its neighbours for so many more poor steps.
	groupedSteps = 7
	// After so many in all, an iterate of any problem has a Hessian of its own at each step.
	ownHessianAfter = mostPooledSteps + groupedSteps
	mostPooledSteps = 12
	// With fewer rows, Hessians differ too much to be shared.
	minRowsToShareHessians = 200
)

// freshHessianAfter is the poor steps after which an iterate leaves the pool, and shares a fresh Hessian
// at each step with its neighbours on the path. The more terms there are, the more steps that costs.
func (p *Problem) freshHessianAfter() int { return min(3+p.dimension()/64, mostPooledSteps) }

// proposeTrials gives a trial point to each iterate that lacks one.
func (n *newton[T]) proposeTrials(its []*iterate) {
	ev := n.ev
	if ev.layout == byColumn {
		columns := ev.columns()
		parallel.For(len(its), func(c int) {
			if its[c].trial == nil {
				ev.stepOnWorkingSet(columns, its[c].sums.curvatures, n.inner, its[c])
			}
		})
		return
	}
	pooled, groups := ev.groupByHessian(its)
	parallel.For(len(groups), func(g int) {
		group := groups[g]
		middle := group[len(group)/2]
		h := exactHessian(termHessian[T](ev.Problem, hessian[T](ev, middle.theta)))
		for _, it := range group {
			it.secant = nil
			n.step(it, h)
		}
	})
	if len(pooled) > 0 {
		hessians := n.hessians.interpolate(pooled)
		parallel.For(len(pooled), func(c int) { n.step(pooled[c], hessians[c]) })
	}
}

// groupByHessian parts the iterates that need a step into those that use the
// pool, and groups that each form a Hessian for this step alone.
func (p *Problem) groupByHessian(its []*iterate) (pooled []*iterate, groups [][]*iterate) {
	canShare := !p.isSmall() || len(p.rows) >= minRowsToShareHessians
	for _, it := range its {
		if it.trial != nil {
			continue
		}
		last := len(groups) - 1
		switch {
		case p.properties.Quadratic, canShare && it.poorSteps < p.freshHessianAfter():
			pooled = append(pooled, it)
		case canShare && last >= 0 && p.canJoin(it, groups[last]):
			groups[last] = append(groups[last], it)
		default:
			groups = append(groups, []*iterate{it})
		}
	}
	return pooled, groups
}

// canJoin reports whether an iterate is near enough a group on their path to share its Hessian.
func (p *Problem) canJoin(it *iterate, group []*iterate) bool {
	const largestGroup = 16
	first := group[0]
	if len(group) >= largestGroup || max(it.poorSteps, first.poorSteps) >= p.freshHessianAfter()+groupedSteps {
		return false
	}
	return it.strength < first.strength && it.strength > first.strength/4
}

// step solves the iterate's subproblem under the Hessian h, and makes the solution its trial point.
func (n *newton[T]) step(it *iterate, h modelHessian[T]) {
	s := getScratch[T]()
	defer s.release()
	q := newQuadratic(s, h, n.ev.trustRegion(it), it.b, it.g)
	stepsBefore := it.steps
	tolerance := max(it.goal/5, 1e-5*it.kkt)
	if !h.isExact() {
		// Solving a model far past its own accuracy would be wasted.
		tolerance = max(tolerance, 3e-3*it.kkt)
		if it.secant != nil {
			q.updateBFGS(*it.secant)
		}
	}
	switch {
	case n.inner != nil:
		notFixed := func(e *elasticNet, _ float64) bool { return !e.fixed() }
		q.solveOver(notFixed, func(s *subproblem) { n.inner(s, it, tolerance) })
	case h.isExact() || it.secant != nil:
		q.minimise(tolerance)
	default:
		n.accelerator.minimiseFirstModel(it, q)
	}
	it.setTrial(q.z, stepsBefore)
}

// setTrial ends a step. It counts as one, unless an inner solver has counted its own iterations.
func (it *iterate) setTrial(trial []float64, stepsBefore int) {
	it.steps = max(it.steps, stepsBefore+1)
	it.trial = trial
	if slices.ContainsFunc(trial, func(v float64) bool { return !metrics.Finite(v) }) {
		it.trial = it.b
		it.poorSteps += ownHessianAfter
	}
}
