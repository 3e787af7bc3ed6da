package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// fewRows is the size under which Hessians differ too much to be borrowed.
const fewRows = 200

// propose gives a trial point to each iterate that lacks one.
func propose[T kernel.Float](a *anchors[T], inner minimiser, its []*iterate) {
	if a.p.route == byColumn {
		columns := a.p.columns()
		parallel.For(len(its), func(c int) {
			if its[c].trial == nil {
				a.p.stepByColumn(columns, inner, its[c])
			}
		})
		return
	}
	var borrowers []*iterate
	var groups [][]*iterate // each forms a Hessian for this step alone
	few := a.p.small() && len(a.p.rows) < fewRows
	for _, it := range its {
		switch last := len(groups) - 1; {
		case it.trial != nil:
		case a.p.loss == (Squared{}) || !few && it.strikes < freshHessianAfter:
			borrowers = append(borrowers, it)
		case !few && last >= 0 && it.joins(groups[last]):
			groups[last] = append(groups[last], it)
		default:
			groups = append(groups, []*iterate{it})
		}
	}
	parallel.For(len(groups), func(g int) {
		h := exactly(termHessian[T](a.p, hessian[T](a.p, groups[g][len(groups[g])/2].theta)))
		for _, it := range groups[g] {
			it.secant = nil
			step(a.p, inner, it, h)
		}
	})
	if len(borrowers) > 0 {
		blends := a.serve(borrowers)
		parallel.For(len(borrowers), func(c int) { step(a.p, inner, borrowers[c], blends[c]) })
	}
}

// joins reports whether an iterate is near enough a group on their path to share its Hessian.
func (it *iterate) joins(group []*iterate) bool {
	first := group[0]
	return len(group) < 16 && max(it.strikes, first.strikes) < ownHessianAfter && it.strength < first.strength && it.strength > first.strength/4
}

// step sets the trial point to the minimum of the iterate's quadratic model,
// found by inner or else by coordinate descent.
func step[T kernel.Float](p *Problem, inner minimiser, it *iterate, h blend[T]) {
	s := borrow[T]()
	defer s.release()
	q, steps := newQuadratic(s, h, p.trusted(it), it.b, it.g), it.steps
	tolerance := max(it.goal/5, 1e-5*it.kkt)
	if !h.exact() {
		// Solving a model far past its own accuracy would be wasted.
		if tolerance = max(tolerance, 3e-3*it.kkt); it.secant != nil {
			q.correct(*it.secant)
		}
	}
	if inner != nil {
		q.restrict(func(e *elasticNet, _ float64) bool { return !e.pinned() }, func(s *system) { inner(s, it, tolerance) })
	} else if it.lesson = nil; h.exact() || it.secant != nil {
		q.minimise(tolerance)
	} else {
		it.lesson = anticipate(p, it, q)
	}
	it.offer(q.z, steps)
}

// offer ends a step that began after so many.
func (it *iterate) offer(trial []float64, steps int) {
	it.steps = max(it.steps, steps+1)
	it.trial = trial
	if slices.ContainsFunc(it.trial, func(v float64) bool { return !metrics.Finite(v) }) {
		it.trial = it.b
		it.strikes += ownHessianAfter
	}
}
