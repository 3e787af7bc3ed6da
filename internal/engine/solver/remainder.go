package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// thirdOrder is the accelerator. It predicts the Taylor remainder of a Newton
// step's gradient, and includes that in the step.
//
// Let the Hessian H have been formed at a, and the step s start from b. With T the
// loss's third derivative, the Hessian at b + t s is about H + T(b - a + t s).
// Integrating over t from 0 to 1 gives the gradient at the end of the step:
//
//	g(b + s) = g(b) + H s + r,   r = T(u, s) + higher terms,   u = b - a + s/2
//
// The quadratic model leaves out r. For the step from one month's fit to the
// next, r is about ten times the usual tolerance, and so costs a second
// iteration. Adding a prediction of r to the model's gradient usually saves it.
// This is the idea of Chebyshev's and Halley's methods, with T estimated.
//
// T has terms^3 entries and is never formed. r comes from remainderRegression
// once pilots have observed some, and until then from gaussianRemainder.
type thirdOrder[T kernel.Float] struct {
	p          *Problem
	regression remainderRegression
	// pilots has a slot for the step of each pilot that is under way.
	pilots map[*iterate]*remainderSample
}

// remainderSample is a step's u and s, over base columns, and its remainder r, over terms.
type remainderSample struct{ u, s, remainder []float64 }

// minimiseFirstModel finds s and r by fixed-point iteration, since each depends on the other.
func (a *thirdOrder[T]) minimiseFirstModel(it *iterate, q *quadratic[T]) {
	const maxCorrections = 5
	tolerance := max(it.goal/4, 1e-3*it.kkt)
	q.minimise(10 * tolerance)
	step := a.describeStep(it, q)
	included := make([]float64, len(q.z)) // the remainder that the model's gradient now has
	lastChange := it.kkt
	corrections := 0
	for corrections < maxCorrections {
		var remainder []float64
		if len(a.regression.samples) > 0 {
			remainder = a.regression.predict(step)
		} else if corrections == 0 {
			remainder = gaussianRemainder(a.p, it, q)
		}
		if remainder == nil {
			break
		}
		change := floats.Distance(remainder, included, math.Inf(1))
		contracting := change < lastChange
		if change < 2*tolerance || !contracting {
			break
		}
		for j := range remainder {
			q.gradient[j] += T(remainder[j] - included[j])
		}
		q.minimise(tolerance)
		step = a.describeStep(it, q)
		included = remainder
		lastChange = change
		corrections++
	}
	if corrections == 0 {
		q.minimise(tolerance)
	}
	if slot, ok := a.pilots[it]; ok {
		// This is -(g + H s). Adding the true gradient at the end of the step will make it r.
		for j := range included {
			included[j] -= float64(q.gradient[j])
		}
		*slot = remainderSample{u: step.u, s: step.s, remainder: included}
	}
}

// describeStep returns u and s for the step from the iterate to the model's best point.
func (a *thirdOrder[T]) describeStep(it *iterate, q *quadratic[T]) *remainderSample {
	s := a.p.theta(q.z)
	kernel.Axpy(s, -1, it.theta)
	u := kernel.NewVector[float64](len(q.hessian.displacement))
	copy(u, q.hessian.displacement)
	kernel.Axpy(u, 0.5, s)
	return &remainderSample{u: u, s: s}
}

// gaussianRemainder is T(u, s) as it would be for normally distributed terms and
// a loss in log odds. It is nil for another loss, and for a step too long for the series.
//
// T(u, s) is the mean of loss3 (x'u) (x's) x, with loss3 the loss's third
// derivative. Take loss3 to be kappa times the curvature; kappa is 1 - 2p at a
// probability p, and is damped here as the scores spread. Weighted by curvature,
// x has second moments H / H00 and mean m = H[0] / H00. A normal vector's third
// moments follow from its first two, which gives
//
//	r = kappa (m (u'Hs - 2 H00 m'u m's) + m'u Hs + m's Hu)
func gaussianRemainder[T kernel.Float](p *Problem, it *iterate, q *quadratic[T]) []float64 {
	if !p.properties.LogOdds {
		return nil
	}
	firstRow := q.row(0)
	h00 := float64(firstRow[0])
	displaced := q.hessian.timesDisplacement()
	hs := make([]float64, len(q.z))
	hu := make([]float64, len(q.z))
	uhs := 0.0
	for j := range q.z {
		hs[j] = float64(q.gradient[j]) - it.g[j]
		hu[j] = hs[j]/2 + h00*displaced[j]
		uhs += hu[j] * (q.z[j] - it.b[j])
	}
	if !(math.Abs(uhs) < h00) {
		return nil
	}
	damping := h00 / p.Curvature()
	kappa := (1 - 2*p.mean) * damping * damping
	mu := hu[0] / h00
	ms := hs[0] / h00
	remainder := make([]float64, len(q.z))
	for j := range remainder {
		remainder[j] = kappa * (float64(firstRow[j])*(uhs/h00-2*mu*ms) + mu*hs[j] + ms*hu[j])
	}
	return remainder
}
