package solver

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// admm alternates between the two penalties. It splits the coefficients into b,
// which bears the loss and L2, and z, which bears L1 and the bounds. Squared
// loss is its own quadratic model; other losses reach it by Newton steps.
type admm struct{ anneal bool }

const (
	// admmPatience ends one model's iterations; the next Newton step goes on from there.
	admmPatience = 2000
	// Annealed penalties start at 1 + annealHeat times their strength, and the excess falls by annealCooling.
	annealHeat, annealCooling, annealSteps = 9, 0.7, 20
)

func (a admm) minimise(s *system, it *iterate, tolerance float64) {
	n := len(s.z)
	start, rho := slices.Clone(s.z), s.h.diagonal(0)/2
	// The b step solves (H + l2 + rho) b = H start - g + rho (z - u).
	pull, b, u := kernel.NewVector[float64](n), kernel.NewVector[float64](n), make([]float64, n)
	s.h.addProduct(pull, start, make([]float64, n))
	for j, e := range s.penalty {
		pull[j] -= s.slope[j]
		// This multiplier makes the start a fixed point if it is optimal.
		u[j] = -(s.slope[j] + e.l2*start[j]) / rho
	}
	var solve func(b []float64)
	shift, before := make([]float64, n), slices.Clone(start)
	for k, stale := 0, true; k < admmPatience && !it.exhausted(); k++ {
		heat := 1.0
		if a.anneal && it.steps <= annealSteps {
			heat, stale = 1+annealHeat*math.Pow(annealCooling, float64(it.steps)), true
			if it.steps == annealSteps {
				heat = 1
			}
		}
		it.steps++
		if stale {
			for j, e := range s.penalty {
				shift[j] = heat*e.l2 + rho
			}
			var ok bool
			if solve, ok = s.h.invert(shift, tolerance); !ok {
				return
			}
			stale = false
		}
		for j := range n {
			b[j] = pull[j] + rho*(s.z[j]-u[j])
		}
		solve(b)
		var primal, dual float64
		for j, e := range s.penalty {
			e.l1, e.l2 = heat*e.l1, 0
			z := e.prox(rho*(b[j]+u[j]), rho)
			primal, dual = primal+(b[j]-z)*(b[j]-z), dual+(z-s.z[j])*(z-s.z[j])
			u[j] += b[j] - z
			s.z[j] = z
		}
		s.h.addProduct(s.slope, s.z, before)
		if copy(before, s.z); heat == 1 && s.penalty.kkt(s.z, s.slope) <= tolerance {
			return
		}
		// Balance the residuals, both in the units of a gradient.
		if ratio := s.h.diagonal(0) * math.Sqrt(primal/dual) / rho; k%10 == 9 && k < 500 && (ratio > 5 || ratio < 0.2) {
			change := min(max(math.Sqrt(ratio), 0.2), 5)
			rho, stale = rho*change, true
			for j := range u {
				u[j] /= change
			}
		}
	}
}
