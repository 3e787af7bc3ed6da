package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// subproblem is a penalised quadratic model over some of the coefficients, in float64.
type subproblem struct {
	penalty  penalty
	h        hessianOperator
	z        []float64
	gradient []float64 // the model's, at z
	rounding float64   // the relative error of h
}

// subproblemSolver moves z, and the gradient with it, until the KKT violation is within tolerance.
type subproblemSolver func(s *subproblem, it *iterate, tolerance float64)

// hessianOperator is a Hessian, whether written out or not.
type hessianOperator interface {
	diagonal(j int) float64
	// addProduct adds H (to - from) to sum.
	addProduct(sum, to, from []float64)
	// inverse returns a function that solves (H + diag(shift)) x = b in place, leaving residuals of about tolerance.
	inverse(shift []float64, tolerance float64) (solve func(b []float64), ok bool)
}

// denseHessian is written out, and is inverted by Cholesky factorisation.
type denseHessian struct {
	kernel.Matrix[float64]
	factor kernel.Cholesky
}

func (h *denseHessian) diagonal(j int) float64 { return h.Row(j)[j] }

func (h *denseHessian) inverse(shift []float64, _ float64) (solve func(b []float64), ok bool) {
	ok = h.factor.Factor(&h.Matrix, shift)
	return h.factor.Solve, ok
}

func (h *denseHessian) addProduct(sum, to, from []float64) {
	for j := range to {
		change := to[j] - from[j]
		if change != 0 {
			kernel.Axpy(sum, change, h.Row(j))
		}
	}
}

// newtonStep moves z along the Newton direction, as far as no coefficient changes
// sign or crosses a bound. It reports whether one of them cut the step short.
func (s *subproblem) newtonStep(tolerance float64) (blocked bool) {
	// A little more than L2 on the diagonal keeps collinear terms from making the system singular.
	shift := make([]float64, len(s.z))
	for j, e := range s.penalty {
		shift[j] = e.l2 + s.h.diagonal(j)*4*math.Sqrt(float64(len(s.z)))*s.rounding
	}
	solve, ok := s.h.inverse(shift, tolerance)
	if !ok {
		return false
	}
	direction := kernel.NewVector[float64](len(s.z))
	for j, z := range s.z {
		direction[j] = -s.gradient[j] - s.penalty[j].derivative(z)
	}
	solve(direction)

	// The ratio test.
	length := 1.0
	blocker, blockedAt := -1, 0.0
	for j, z := range s.z {
		to := s.penalty[j].clamp(z + direction[j])
		if s.penalty[j].l1 > 0 && to*z < 0 {
			to = 0
		}
		ratio := (to - z) / direction[j]
		if to != z+direction[j] && ratio < length {
			length = ratio
			blocker, blockedAt = j, to
		}
	}
	for j, z := range s.z {
		s.z[j] = s.penalty[j].clamp(z + length*direction[j])
	}
	if blocker >= 0 {
		s.z[blocker] = blockedAt
	}
	return blocker >= 0
}

// solveNormalEquations is the closed form of least squares and ridge regression,
//
//	(X'WX + diag(l2)) b = X'Wy
//
// by Cholesky factorisation. The Newton iterations around it are iterative
// refinement against the true gradient. It cannot honour L1 or bounds: use proximalNewton for those.
func solveNormalEquations(s *subproblem, _ *iterate, tolerance float64) { s.newtonStep(tolerance) }
