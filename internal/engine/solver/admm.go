package solver

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// admm is the alternating direction method of multipliers, in scaled form, as the inner solver of
// proximalNewton. It splits the coefficients into b, which bears the quadratic model and L2, and z,
// which bears L1 and the bounds, subject to b = z. With g the model's gradient at the start z0, it repeats
//
//	b <- (H + diag(l2) + rho I)^-1 (H z0 - g + rho (z - u))
//	z <- clamp(S(b + u, l1 / rho))
//	u <- u + b - z
//
// where S is soft thresholding. rho is adapted by residual balancing. For a quadratic loss the model
// is the loss itself, and this is the usual ADMM for the elastic net. It reaches the same optimum
// as the default inner solver, coordinate descent, which is faster.
//
// Reference: Boyd, Parikh, Chu, Peleato and Eckstein (2011), Distributed optimization and statistical
// learning via the alternating direction method of multipliers, sections 3.4.1 and 6.4.
type admm struct{ anneal bool }

// maxADMMIterations ends one subproblem. The next Newton step goes on from there.
const maxADMMIterations = 2000

func (a admm) minimise(s *subproblem, it *iterate, tolerance float64) {
	n := len(s.z)
	rho := s.h.diagonal(0) / 2
	linear := kernel.NewVector[float64](n) // H z0 - g
	s.h.addProduct(linear, s.z, make([]float64, n))
	u := make([]float64, n)
	for j, e := range s.penalty {
		linear[j] -= s.gradient[j]
		// This multiplier makes the start a fixed point if it is optimal.
		u[j] = -(s.gradient[j] + e.l2*s.z[j]) / rho
	}
	b := kernel.NewVector[float64](n)
	shift := make([]float64, n)
	lastZ := slices.Clone(s.z)
	var solve func(b []float64) // nil whenever the b update's matrix has changed
	for k := 0; k < maxADMMIterations && !it.mustStop(); k++ {
		factor := 1.0
		if a.anneal && it.steps <= annealingSteps {
			factor = annealingFactor(it.steps)
			solve = nil
		}
		it.steps++
		if solve == nil {
			for j, e := range s.penalty {
				shift[j] = factor*e.l2 + rho
			}
			inverse, ok := s.h.inverse(shift, tolerance)
			if !ok {
				return
			}
			solve = inverse
		}
		for j := range n {
			b[j] = linear[j] + rho*(s.z[j]-u[j])
		}
		solve(b)
		var primal, dual float64 // the squared norms of b - z, and of the change in z
		for j, e := range s.penalty {
			lasso := elasticNet{l1: factor * e.l1, lower: e.lower, upper: e.upper}
			z := lasso.prox(rho*(b[j]+u[j]), rho)
			primal += (b[j] - z) * (b[j] - z)
			dual += (z - s.z[j]) * (z - s.z[j])
			u[j] += b[j] - z
			s.z[j] = z
		}
		s.h.addProduct(s.gradient, s.z, lastZ)
		copy(lastZ, s.z)
		if factor == 1 && s.penalty.kkt(s.z, s.gradient) <= tolerance {
			return
		}
		// Every tenth iteration at first, balance the residuals, both in the units of a gradient.
		ratio := s.h.diagonal(0) * math.Sqrt(primal/dual) / rho
		if k%10 == 9 && k < 500 && (ratio > 5 || ratio < 0.2) {
			change := min(max(math.Sqrt(ratio), 0.2), 5)
			rho *= change
			for j := range u {
				u[j] /= change
			}
			solve = nil
		}
	}
}

const annealingSteps = 20

// annealingFactor multiplies the penalties. It falls geometrically from 10, and is 1 after annealingSteps.
func annealingFactor(step int) float64 {
	if step >= annealingSteps {
		return 1
	}
	return 1 + 9*math.Pow(0.7, float64(step))
}
