package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// anticipate minimises a model by a borrowed Hessian, allowing for the surprise
// that awaits the step: the true gradient at its end, less the model's. A month's
// step is long enough for that to be ten times the usual tolerance. The lesson
// that it returns lacks only the true gradient.
func anticipate[T kernel.Float](p *Problem, it *iterate, q *quadratic[T]) *lesson {
	tolerance, limit := max(it.goal/4, 1e-3*it.kkt), it.kkt
	q.minimise(10 * tolerance)
	allowed, step, corrected := make([]float64, len(q.z)), q.step(p, it), false
	// Allowing for a surprise changes the step, and so the surprise.
	for round := range 5 {
		var surprise []float64
		if len(q.lessons.seen) > 0 {
			surprise = q.lessons.predict(step)
		} else if round == 0 {
			surprise = tilt(p, it, q)
		}
		if surprise == nil {
			break
		}
		change := floats.Distance(surprise, allowed, math.Inf(1))
		if change < 2*tolerance || !(change < limit) {
			break // settled, or running away
		}
		for j := range surprise {
			q.slope[j] += T(surprise[j] - allowed[j])
		}
		q.minimise(tolerance)
		allowed, limit, step, corrected = surprise, change, q.step(p, it), true
	}
	if !corrected {
		q.minimise(tolerance)
	}
	for j := range allowed {
		allowed[j] -= float64(q.slope[j])
	}
	step.surprise = allowed
	return step
}

// step describes the way from the iterate to the model's best point.
func (q *quadratic[T]) step(p *Problem, it *iterate) *lesson {
	s, u := p.theta(q.z), kernel.NewVector[float64](len(q.way))
	kernel.Axpy(s, -1, it.theta)
	copy(u, q.way)
	kernel.Axpy(u, 0.5, s)
	return &lesson{u: u, s: s}
}

// tilt is the surprise that normal columns would give under logistic loss: its
// third-order term. It is nil where that series does not hold.
//
// With v the step, u the way from the Hessian's own point to the middle of the
// step, and m the Hessian's first row over its first entry, the term is
// kappa (m (u'Hv - 2 H00 m'u m'v) + m'u Hv + m'v Hu), where kappa is the
// relative change of curvature per unit of score.
func tilt[T kernel.Float](p *Problem, it *iterate, q *quadratic[T]) []float64 {
	if p.loss != (Logistic{}) {
		return nil
	}
	first, offset := q.row(0), q.offset()
	h00, hv, hu, uhv := float64(first[0]), make([]float64, len(q.z)), make([]float64, len(q.z)), 0.0
	for j := range q.z {
		hv[j] = float64(q.slope[j]) - it.g[j]
		hu[j] = hv[j]/2 + h00*offset[j]
		uhv += hu[j] * (q.z[j] - it.b[j])
	}
	if !(math.Abs(uhv) < h00) {
		return nil
	}
	spread, term := h00/p.Curvature(), make([]float64, len(q.z))
	kappa, mu, mv := (1-2*p.mean)*spread*spread, hu[0]/h00, hv[0]/h00
	for j := range term {
		term[j] = kappa * (float64(first[j])*(uhv/h00-2*mu*mv) + mu*hv[j] + mv*hu[j])
	}
	return term
}
