package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// iterate is one candidate on its way to the optimum.
type iterate struct {
	penalty     penalty
	regulariser regulariser // the penalty, unless that has a part that is not separable
	strength    float64     // l1 + l2, which places it on a path
	tolerance   float64     // the KKT violation that counts as converged
	goal        float64     // the smaller one at which it stops

	b, theta      []float64
	sums          lossSums
	g             []float64 // nil until there is at least an estimate
	loss, kkt     float64
	exactGradient bool // g was computed at b from all rows, and is no estimate

	trial     []float64   // the next point to evaluate, if one is waiting
	secant    *secantPair // the last accepted step
	poorSteps int         // steps that were rejected, or failed to halve the KKT violation
	stalled   bool        // the last step was one of them

	steps, maxSteps int // a maxSteps of 0 sets no limit
	trace           []TracePoint
	cancelled       func() error // if set, it can end a step that takes long
}

func (p *Problem) newIterate(c Candidate) *iterate {
	pen := p.penalty(c)
	it := &iterate{penalty: pen, regulariser: pen, strength: c.L1 + c.L2}
	it.tolerance = c.Tolerance * p.toleranceFactor * p.outcomeScale
	// The margin covers a float32 gradient's rounding.
	it.goal = 0.98 * it.tolerance
	if p.isSmall() {
		it.goal = min(it.goal, 1e-12*p.outcomeScale)
	}
	return it
}

// startAt projects b, in place, onto the bounds and moves there. The point is not yet evaluated.
func (it *iterate) startAt(p *Problem, b []float64) {
	for j := range b {
		b[j] = it.penalty[j].clamp(b[j])
	}
	it.b = b
	it.theta = p.theta(b)
	it.trial = b
	it.g = nil
	it.kkt = math.NaN()
	it.exactGradient = false
	it.stalled = false
	it.secant = nil
}

// setExact records the loss and the gradient at b.
func (it *iterate) setExact(p *Problem, s lossSums) {
	it.setEstimate(p, s)
	it.exactGradient = true
}

// setEstimate records estimates of them, which can guide a step but cannot end the fit.
func (it *iterate) setEstimate(p *Problem, s lossSums) {
	it.sums = s
	it.g = p.termGradient(s.gradient)
	it.loss = s.loss / p.weight
	it.kkt = it.regulariser.kkt(it.b, it.g)
	it.exactGradient = false
	it.trial = nil
}

func (it *iterate) objective() float64 { return it.loss + it.regulariser.value(it.b) }

func (it *iterate) converged() bool { return it.exactGradient && it.kkt <= it.tolerance }

// finished reports whether to take no more steps, for whatever reason.
func (it *iterate) finished() bool {
	if !it.exactGradient {
		return false
	}
	diverged := !metrics.Finite(it.kkt + it.loss)
	return it.kkt <= it.goal || diverged || it.stalled && it.converged() || it.mustStop()
}

// mustStop reports whether the fit is out of steps, or cancelled.
func (it *iterate) mustStop() bool {
	if it.maxSteps > 0 && it.steps >= it.maxSteps {
		return true
	}
	return it.cancelled != nil && it.cancelled() != nil
}

func (it *iterate) recordTrace() {
	it.trace = appendThinned(it.trace, TracePoint{it.steps, it.objective(), it.kkt})
}

// evaluateIterates computes the exact loss and gradient of each iterate at its b.
func (ev *evaluator) evaluateIterates(its []*iterate) {
	for _, it := range its {
		it.theta = ev.theta(it.b)
	}
	sumsAt := evaluate[float64]
	if ev.prepareFloat32() {
		sumsAt = evaluate[float32]
	}
	for c, s := range sumsAt(ev, thetasOf(its)) {
		its[c].setExact(ev.Problem, s)
	}
}

func thetasOf(its []*iterate) [][]float64 {
	all := make([][]float64, len(its))
	for c, it := range its {
		all[c] = it.theta
	}
	return all
}
