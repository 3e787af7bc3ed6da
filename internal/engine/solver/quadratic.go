package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// quadratic is one candidate's model of the loss for a Newton step. Its Hessian
// is a blend of shared ones plus a few rank-one corrections; a row is only
// formed when its coefficient first moves.
type quadratic[T kernel.Float] struct {
	blend[T]
	corrections []correction[T]
	h           *kernel.Matrix[T]
	formed      []bool

	penalty penalty
	z       []float64 // the best point so far
	slope   []T       // the model's gradient at z
	// The slopes at which each coefficient would stay. Most do in most sweeps, and then cost two comparisons.
	optimal []struct{ lo, hi T }
}

// blend is a weighted mean of Hessians that were formed at other points.
type blend[T kernel.Float] struct {
	shares []share[T]
	// way leads from the mean of those points to the iterate, over base columns.
	way []float64
	// offset returns the Hessian, over its first entry, times that way.
	offset  func() []float64
	lessons *lessons
}

func exactly[T kernel.Float](h *kernel.Matrix[T]) blend[T] {
	return blend[T]{shares: []share[T]{{1, h}}}
}

func (b blend[T]) exact() bool { return b.offset == nil }

type share[T kernel.Float] struct {
	weight T
	h      *kernel.Matrix[T]
}

// correction is scale v v'.
type correction[T kernel.Float] struct {
	scale T
	v     []T
}

// secant is a step, and the change in gradient that came with it.
type secant struct{ s, y []float64 }

// newQuadratic models a loss that has gradient g at b.
func newQuadratic[T kernel.Float](s *workspace[T], h blend[T], pen penalty, b, g []float64) *quadratic[T] {
	n := len(b)
	s.scratch.Reshape(n, n)
	q := &quadratic[T]{blend: h, h: &s.scratch, formed: make([]bool, n), optimal: make([]struct{ lo, hi T }, n), penalty: pen, z: make([]float64, n), slope: kernel.NewVector[T](n)}
	for j, v := range g {
		q.slope[j] = T(v)
		q.set(j, b[j])
	}
	return q
}

func (q *quadratic[T]) row(j int) []T {
	row := q.h.Row(j)
	if !q.formed[j] {
		q.formed[j] = true
		clear(row)
		for _, part := range q.shares {
			kernel.Axpy(row, part.weight, part.h.Row(j))
		}
		for _, c := range q.corrections {
			kernel.Axpy(row, c.scale*c.v[j], c.v)
		}
		// Rounding must not leave collinear terms with negative curvature.
		row[j] += row[j]*T(8*epsilon[T]()) + 1e-30
	}
	return row
}

func epsilon[T kernel.Float]() float64 {
	if isSingle[T]() {
		return 0x1p-23
	}
	return 0x1p-52
}

// correct applies the BFGS update, so that the model reproduces a secant.
func (q *quadratic[T]) correct(pair secant) {
	hs, y := kernel.NewVector[T](len(pair.s)), kernel.NewVector[T](len(pair.s))
	for j, s := range pair.s {
		if y[j] = T(pair.y[j]); s != 0 {
			kernel.Axpy(hs, T(s), q.row(j))
		}
	}
	var modelled, observed float64
	for j, s := range pair.s {
		modelled, observed = modelled+s*float64(hs[j]), observed+s*pair.y[j]
	}
	// A secant far from the model is mostly rounding, or spans too long a step.
	if !(modelled > 1e-30 && observed > modelled/4 && observed < modelled*4) {
		return
	}
	for _, c := range []correction[T]{{T(-1 / modelled), hs}, {T(1 / observed), y}} {
		q.corrections = append(q.corrections, c)
		for j, formed := range q.formed {
			if formed {
				kernel.Axpy(q.h.Row(j), c.scale*c.v[j], c.v)
			}
		}
	}
}

// minimise moves z until the model plus the penalty has a certificate within tolerance.
func (q *quadratic[T]) minimise(tolerance float64) {
	// Settling the worst coefficients first saves a third of the moves.
	var worst T
	for j, slope := range q.slope[:len(q.z)] {
		worst = max(worst, q.optimal[j].lo-slope, slope-q.optimal[j].hi)
	}
	for rough := min(float64(worst), 1e6*tolerance) / 3; rough > 1.5*tolerance; rough /= 3 {
		q.settle(T(rough), 4)
	}
	// A factorisation costs about this many sweeps.
	patience := 10 + len(q.z)/2
	for tries := 0; tries < 20 && !q.settle(T(tolerance), patience); tries++ {
		q.leap()
	}
}

// settle sweeps at most so many times, and reports whether all came to rest.
func (q *quadratic[T]) settle(tolerance T, sweeps int) bool {
	for range sweeps {
		if !q.sweep(tolerance) {
			return true
		}
	}
	return false
}

// sweep is one round of coordinate descent. It reports whether anything moved.
func (q *quadratic[T]) sweep(tolerance T) (moved bool) {
	for j := q.unsettled(0, tolerance); j < len(q.z); j = q.unsettled(j+1, tolerance) {
		row, z := q.row(j), q.z[j]
		h := float64(row[j])
		if next := q.penalty[j].prox(h*z-float64(q.slope[j]), h); next != z {
			kernel.Axpy(q.slope, T(next-z), row)
			q.set(j, next)
			moved = true
		}
	}
	return moved
}

// unsettled returns the first coefficient from j on whose slope is not near its optimal range.
func (q *quadratic[T]) unsettled(j int, tolerance T) int {
	optimal := q.optimal
	for slope := q.slope[:len(optimal)]; j < len(optimal); j++ {
		if optimal[j].lo-slope[j] > tolerance || slope[j]-optimal[j].hi > tolerance {
			break
		}
	}
	return j
}

func (q *quadratic[T]) set(j int, z float64) {
	lo, hi := q.penalty[j].optimal(z)
	q.z[j], q.optimal[j].lo, q.optimal[j].hi = z, T(lo), T(hi)
}

// leap solves for the coefficients that are not at zero or a bound all at once,
// where coordinate descent would crawl along correlated terms. One that reaches
// zero or a bound on the way stays there, and the rest are solved for again.
func (q *quadratic[T]) leap() {
	for tries, blocked := 0, true; blocked && tries < 8; tries++ {
		blocked = false
		q.restrict((*elasticNet).inside, func(s *system) { blocked = s.newtonStep(0) })
	}
}
