package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// iterate is one candidate on its way to the optimum.
type iterate struct {
	penalty         penalty
	regulariser     regulariser // the penalty, unless that has a part that is not separable
	tolerance, goal float64     // it must reach the first, and stops at the second

	b, theta  []float64
	sums      sums
	g         []float64 // nil until there is at least an estimate
	loss, kkt float64
	certified bool // g is the true gradient at b

	trial   []float64 // the next point to evaluate, if one is waiting
	secant  *secant   // the last accepted step
	strikes int       // setbacks with borrowed Hessians
	stalled bool

	strength float64 // of its penalty, which places it on a path
	lesson   *lesson // its last step, if that went by a borrowed Hessian alone

	steps, budget int // a budget of 0 has no end
	trace         []TracePoint
	cancelled     func() error // if set, it can end a step that takes long
}

// The strikes at which a candidate leaves the anchors for a fresh Hessian, and at
// which it stops sharing that with its neighbours.
const freshHessianAfter, ownHessianAfter = 3, 10

func (p *Problem) newIterate(c Candidate) *iterate {
	it := &iterate{penalty: p.penalty(c), tolerance: c.Tolerance * p.strictness * p.unit}
	it.regulariser, it.strength = it.penalty, c.L1+c.L2
	// The margin covers a float32 gradient's rounding.
	it.goal = 0.98 * it.tolerance
	if p.small() {
		it.goal = min(it.goal, 1e-12*p.unit)
	}
	return it
}

// startAt moves to the point nearest b that the rules allow, not yet evaluated.
func (it *iterate) startAt(p *Problem, b []float64) {
	for j := range b {
		b[j] = it.penalty[j].clamp(b[j])
	}
	it.b, it.theta, it.trial = b, p.theta(b), b
	it.g, it.kkt, it.certified, it.stalled, it.secant = nil, math.NaN(), false, false, nil
}

// learn records the sums at b, whether true or estimated.
func (it *iterate) learn(p *Problem, s sums, certified bool) {
	it.sums, it.g, it.loss, it.certified, it.trial = s, p.gradient(s.gradient), s.loss/p.weight, certified, nil
	it.kkt = it.regulariser.kkt(it.b, it.g)
}

func (it *iterate) converged() bool { return it.certified && it.kkt <= it.tolerance }

func (it *iterate) finished() bool {
	return it.certified && (it.kkt <= it.goal || !metrics.Finite(it.kkt+it.loss) || it.stalled && it.converged() || it.exhausted())
}

func (it *iterate) exhausted() bool {
	return it.budget > 0 && it.steps >= it.budget || it.cancelled != nil && it.cancelled() != nil
}

func (it *iterate) record() {
	it.trace = thinned(it.trace, TracePoint{it.steps, it.objective(), it.kkt})
}

// certify evaluates iterates at their b.
func (p *Problem) certify(its []*iterate) {
	for _, it := range its {
		it.theta = p.theta(it.b)
	}
	sum := evaluate[float64]
	if p.prepareSingle() {
		sum = evaluate[float32]
	}
	for c, s := range sum(p, thetas(its)) {
		its[c].learn(p, s, true)
	}
}

func (it *iterate) objective() float64 { return it.loss + it.regulariser.value(it.b) }

func thetas(its []*iterate) [][]float64 {
	all := make([][]float64, len(its))
	for c, it := range its {
		all[c] = it.theta
	}
	return all
}
