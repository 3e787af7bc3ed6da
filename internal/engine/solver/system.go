package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// system is a quadratic model over some of the coefficients, in float64.
type system struct {
	penalty  penalty
	h        operator
	z, slope []float64
	rounding float64 // the relative error of h
}

// operator is a Hessian, whether written out or not.
type operator interface {
	diagonal(j int) float64
	// addProduct adds H (to - from) to sum.
	addProduct(sum, to, from []float64)
	// invert returns a function that divides by H plus a diagonal, in place, leaving residuals of about tolerance.
	invert(shift []float64, tolerance float64) (solve func(b []float64), ok bool)
}

// explicit is a Hessian that is written out, and can be factored.
type explicit struct {
	kernel.Matrix[float64]
	factor kernel.Cholesky
}

// minimiser moves a system's z, and its slope with it, until its certificate is within tolerance.
type minimiser func(s *system, it *iterate, tolerance float64)

// restrict lets solve move the coefficients that keep accepts, with the others held.
func (q *quadratic[T]) restrict(keep func(e *elasticNet, z float64) bool, solve func(s *system)) {
	var moving []int
	s := system{rounding: epsilon[T]()}
	for j := range q.penalty {
		if e := &q.penalty[j]; keep(e, q.z[j]) {
			moving, s.penalty, s.z = append(moving, j), append(s.penalty, *e), append(s.z, q.z[j])
		}
	}
	if len(moving) == 0 {
		return
	}
	h := &explicit{Matrix: kernel.NewMatrix[float64](len(moving), len(moving))}
	s.h, s.slope = h, kernel.NewVector[float64](len(moving))
	for k, j := range moving {
		from, to := q.row(j), h.Row(k)
		for l, i := range moving {
			to[l] = float64(from[i])
		}
		s.slope[k] = float64(q.slope[j])
	}
	solve(&s)
	for k, j := range moving {
		if s.z[k] != q.z[j] {
			kernel.Axpy(q.slope, T(s.z[k]-q.z[j]), q.row(j))
			q.set(j, s.z[k])
		}
	}
}

func (h *explicit) diagonal(j int) float64 { return h.Row(j)[j] }

func (h *explicit) invert(shift []float64, _ float64) (solve func(b []float64), ok bool) {
	return h.factor.Solve, h.factor.Factor(&h.Matrix, shift)
}

func (h *explicit) addProduct(sum, to, from []float64) {
	for j := range to {
		if d := to[j] - from[j]; d != 0 {
			kernel.Axpy(sum, d, h.Row(j))
		}
	}
}

// invert inverts the Hessian with L2. A little more on the diagonal keeps
// collinear terms from making it singular.
func (s *system) invert(tolerance float64) (solve func(b []float64), ok bool) {
	shift := make([]float64, len(s.z))
	for j, e := range s.penalty {
		shift[j] = e.l2 + s.h.diagonal(j)*4*math.Sqrt(float64(len(s.z)))*s.rounding
	}
	return s.h.invert(shift, tolerance)
}

// newtonStep moves towards the minimum with no coefficient changing sign or
// crossing a bound. It reports whether one of them cut the step short.
func (s *system) newtonStep(tolerance float64) (blocked bool) {
	solve, ok := s.invert(tolerance)
	if !ok {
		return false
	}
	direction := kernel.NewVector[float64](len(s.z))
	for j, z := range s.z {
		direction[j] = -s.slope[j] - s.penalty[j].slope(z)
	}
	solve(direction)
	length, blocker, stop := 1.0, -1, 0.0
	for j, z := range s.z {
		to := s.penalty[j].clamp(z + direction[j])
		if s.penalty[j].l1 > 0 && to*z < 0 {
			to = 0
		}
		if reach := (to - z) / direction[j]; to != z+direction[j] && reach < length {
			length, blocker, stop = reach, j, to
		}
	}
	for j, z := range s.z {
		s.z[j] = s.penalty[j].clamp(z + length*direction[j])
	}
	if blocker >= 0 {
		s.z[blocker] = stop
	}
	return blocker >= 0
}

// closedForm solves the normal equations. The rounds that follow refine the
// answer against the true gradient, to the accuracy of a QR factorisation.
func closedForm(s *system, _ *iterate, tolerance float64) { s.newtonStep(tolerance) }
