package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// quadratic is the subproblem of one proximal Newton step,
//
//	minimise over z   g'(z - b) + (z - b)'H (z - b) / 2 + P(z)
//
// with H written out. It is solved by cyclic coordinate descent, which keeps the
// model's gradient up to date as glmnet's covariance updates do. A row of H is
// only formed when its coefficient first moves.
type quadratic[T kernel.Float] struct {
	hessian modelHessian[T]
	updates []rankOne[T]      // added to hessian, to give H
	rows    *kernel.Matrix[T] // of H
	formed  []bool            // by row

	penalty  penalty
	z        []float64 // the best point so far
	gradient []T       // the model's, at z
	// The gradients at which each coefficient would stay. Most do in most sweeps, and then cost two comparisons.
	optimal []interval[T]
}

type interval[T kernel.Float] struct{ lo, hi T }

// rankOne is the matrix scale v v'.
type rankOne[T kernel.Float] struct {
	scale T
	v     []T
}

// secantPair is a step s, and the change y in the gradient that came with it.
type secantPair struct{ s, y []float64 }

// newQuadratic models a loss that has gradient g at b.
func newQuadratic[T kernel.Float](s *scratch[T], h modelHessian[T], pen penalty, b, g []float64) *quadratic[T] {
	n := len(b)
	s.matrix.Reshape(n, n)
	q := &quadratic[T]{
		hessian:  h,
		rows:     &s.matrix,
		formed:   make([]bool, n),
		penalty:  pen,
		z:        make([]float64, n),
		gradient: kernel.NewVector[T](n),
		optimal:  make([]interval[T], n),
	}
	for j, v := range g {
		q.gradient[j] = T(v)
		q.set(j, b[j])
	}
	return q
}

func (q *quadratic[T]) set(j int, z float64) {
	lo, hi := q.penalty[j].optimalGradients(z)
	q.z[j] = z
	q.optimal[j] = interval[T]{T(lo), T(hi)}
}

func (q *quadratic[T]) row(j int) []T {
	row := q.rows.Row(j)
	if q.formed[j] {
		return row
	}
	q.formed[j] = true
	clear(row)
	for _, part := range q.hessian.parts {
		kernel.Axpy(row, part.weight, part.matrix.Row(j))
	}
	for _, u := range q.updates {
		kernel.Axpy(row, u.scale*u.v[j], u.v)
	}
	// Rounding must not leave collinear terms with negative curvature.
	row[j] += row[j]*T(8*epsilon[T]()) + 1e-30
	return row
}

// updateBFGS makes the model reproduce a secant pair (Nocedal and Wright, 2006, section 6.1):
//
//	H <- H - H s s'H / s'H s + y y' / y's
func (q *quadratic[T]) updateBFGS(pair secantPair) {
	hs := kernel.NewVector[T](len(pair.s))
	y := kernel.NewVector[T](len(pair.s))
	for j, s := range pair.s {
		y[j] = T(pair.y[j])
		if s != 0 {
			kernel.Axpy(hs, T(s), q.row(j))
		}
	}
	var shs, ys float64
	for j, s := range pair.s {
		shs += s * float64(hs[j])
		ys += s * pair.y[j]
	}
	// A pair far from the model is mostly rounding, or spans too long a step.
	plausible := shs > 1e-30 && ys > shs/4 && ys < shs*4
	if !plausible {
		return
	}
	for _, u := range []rankOne[T]{{T(-1 / shs), hs}, {T(1 / ys), y}} {
		q.updates = append(q.updates, u)
		for j, formed := range q.formed {
			if formed {
				kernel.Axpy(q.rows.Row(j), u.scale*u.v[j], u.v)
			}
		}
	}
}

// minimise moves z until the subproblem's KKT violation is within tolerance.
func (q *quadratic[T]) minimise(tolerance float64) {
	const maxActiveSetSolves = 20
	// A falling threshold moves the worst coefficients first, which saves a third of the moves.
	var worst T
	for j, g := range q.gradient[:len(q.z)] {
		worst = max(worst, q.optimal[j].lo-g, g-q.optimal[j].hi)
	}
	for threshold := min(float64(worst), 1e6*tolerance) / 3; threshold > 1.5*tolerance; threshold /= 3 {
		q.coordinateDescent(T(threshold), 4)
	}
	sweepsPerFactorisation := 10 + len(q.z)/2 // which cost about the same
	for range maxActiveSetSolves {
		if q.coordinateDescent(T(tolerance), sweepsPerFactorisation) {
			return
		}
		q.activeSetNewton()
	}
}

// coordinateDescent sweeps at most so many times, and reports whether it converged.
func (q *quadratic[T]) coordinateDescent(tolerance T, sweeps int) bool {
	for range sweeps {
		if !q.sweep(tolerance) {
			return true
		}
	}
	return false
}

// sweep minimises over each coefficient in turn. It reports whether any moved.
func (q *quadratic[T]) sweep(tolerance T) (moved bool) {
	for j := q.nextViolator(0, tolerance); j < len(q.z); j = q.nextViolator(j+1, tolerance) {
		row, z := q.row(j), q.z[j]
		h := float64(row[j])
		next := q.penalty[j].prox(h*z-float64(q.gradient[j]), h)
		if next != z {
			kernel.Axpy(q.gradient, T(next-z), row)
			q.set(j, next)
			moved = true
		}
	}
	return moved
}

// nextViolator returns the first coefficient from j on whose KKT violation exceeds tolerance, or their number.
func (q *quadratic[T]) nextViolator(j int, tolerance T) int {
	optimal := q.optimal
	gradient := q.gradient[:len(optimal)]
	for ; j < len(optimal); j++ {
		if optimal[j].lo-gradient[j] > tolerance || gradient[j]-optimal[j].hi > tolerance {
			break
		}
	}
	return j
}

// activeSetNewton solves at once for the coefficients that are not at zero or a
// bound, where coordinate descent would crawl along correlated terms. One that
// reaches zero or a bound on the way stays there, and the rest are solved for again.
func (q *quadratic[T]) activeSetNewton() {
	const maxSolves = 8
	for range maxSolves {
		blocked := false
		q.solveOver((*elasticNet).smoothAt, func(s *subproblem) { blocked = s.newtonStep(0) })
		if !blocked {
			return
		}
	}
}

// solveOver lets solve move the coefficients that include accepts, with the others held.
func (q *quadratic[T]) solveOver(include func(e *elasticNet, z float64) bool, solve func(s *subproblem)) {
	var moving []int
	s := subproblem{rounding: epsilon[T]()}
	for j := range q.penalty {
		if include(&q.penalty[j], q.z[j]) {
			moving = append(moving, j)
			s.penalty = append(s.penalty, q.penalty[j])
			s.z = append(s.z, q.z[j])
		}
	}
	if len(moving) == 0 {
		return
	}
	h := &denseHessian{Matrix: kernel.NewMatrix[float64](len(moving), len(moving))}
	s.h = h
	s.gradient = kernel.NewVector[float64](len(moving))
	for k, j := range moving {
		from, to := q.row(j), h.Row(k)
		for l, i := range moving {
			to[l] = float64(from[i])
		}
		s.gradient[k] = float64(q.gradient[j])
	}
	solve(&s)
	for k, j := range moving {
		if s.z[k] != q.z[j] {
			kernel.Axpy(q.gradient, T(s.z[k]-q.z[j]), q.row(j))
			q.set(j, s.z[k])
		}
	}
}
