package solver

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/metrics"
	"github.com/ballast-risk/ballast/internal/parallel"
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
	var borrowers, owners []*iterate
	for _, it := range its {
		switch {
		case it.trial != nil:
		case a.p.loss != (Squared{}) && (a.p.small() && len(a.p.rows) < fewRows || it.strikes >= ownHessianAfter):
			owners = append(owners, it)
		default:
			borrowers = append(borrowers, it)
		}
	}
	parallel.For(len(owners), func(c int) {
		it := owners[c]
		it.secant = nil
		step(a.p, inner, it, exactly(termHessian[T](a.p, hessian[T](a.p, it.theta))))
	})
	if len(borrowers) > 0 {
		blends := a.serve(borrowers)
		parallel.For(len(borrowers), func(c int) { step(a.p, inner, borrowers[c], blends[c]) })
	}
}

// step sets the trial point to the minimum of the iterate's quadratic model,
// found by inner or else by coordinate descent.
func step[T kernel.Float](p *Problem, inner minimiser, it *iterate, h blend[T]) {
	s := borrow[T]()
	defer s.release()
	q, steps := newQuadratic(s, h, it.penalty, it.b, it.g), it.steps
	tolerance := max(it.goal/5, 1e-5*it.kkt)
	if !h.exact() {
		// Solving a model far past its own accuracy would be wasted.
		if tolerance = max(tolerance, 3e-3*it.kkt); it.secant != nil {
			q.correct(*it.secant)
		}
	}
	if inner != nil {
		q.restrict(func(e *elasticNet, _ float64) bool { return !e.pinned() }, func(s *system) { inner(s, it, tolerance) })
	} else if q.minimise(tolerance); !h.exact() && tilt(p, it, q) {
		q.minimise(tolerance)
	}
	it.expected = make([]float64, len(q.z))
	for j := range it.expected {
		it.expected[j] = float64(q.slope[j])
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

// tilt adds to the model's gradient the third-order term of the logistic loss,
// as it would be for normal columns. A month's step is long enough for that term
// alone to exceed the usual tolerance. It reports whether it changed anything.
//
// With v the step, u the way from the Hessian's own point to the middle of the
// step, and m the Hessian's first row over its first entry, the term is
// kappa (m (u'Hv - 2 H00 m'u m'v) + m'u Hv + m'v Hu), where kappa is the
// relative change of curvature per unit of score.
func tilt[T kernel.Float](p *Problem, it *iterate, q *quadratic[T]) bool {
	if p.loss != (Logistic{}) {
		return false
	}
	first := q.row(0)
	h00, hv, hu, uhv := float64(first[0]), make([]float64, len(q.z)), make([]float64, len(q.z)), 0.0
	for j := range q.z {
		hv[j] = float64(q.slope[j]) - it.g[j]
		// A secant has already brought the Hessian to the iterate.
		if hu[j] = hv[j] / 2; it.secant == nil {
			hu[j] += h00 * q.offset[j]
		}
		uhv += hu[j] * (q.z[j] - it.b[j])
	}
	if !(math.Abs(uhv) < h00) {
		return false // too long a step for a series
	}
	spread := h00 / p.Curvature()
	kappa, mu, mv := (1-2*p.mean)*spread*spread, hu[0]/h00, hv[0]/h00
	for j := range q.z {
		q.slope[j] += T(kappa * (float64(first[j])*(uhv/h00-2*mu*mv) + mu*hv[j] + mv*hu[j]))
	}
	return true
}
