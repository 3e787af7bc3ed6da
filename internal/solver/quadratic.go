package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast-risk/ballast/internal/kernel"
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
}

// blend is a weighted mean of Hessians that were formed at other points.
type blend[T kernel.Float] struct {
	shares []share[T]
	// offset is the Hessian, over its first entry, times the way from the mean of those points to the iterate.
	offset []float64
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
	q := &quadratic[T]{blend: h, h: &s.scratch, formed: make([]bool, n), penalty: pen, z: slices.Clone(b), slope: kernel.NewVector[T](n)}
	for j, v := range g {
		q.slope[j] = T(v)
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
	// A factorisation costs about this many sweeps.
	patience := 10 + len(q.z)
	for range 12 {
		for range patience {
			if !q.sweep(tolerance) {
				return
			}
		}
		q.leap()
	}
}

// sweep is one round of coordinate descent. It reports whether anything moved.
func (q *quadratic[T]) sweep(tolerance float64) (moved bool) {
	pen, z, slope := q.penalty, q.z, q.slope
	for j := range pen {
		e, g := &pen[j], float64(slope[j])
		if !(e.violation(z[j], g) > tolerance) {
			continue
		}
		row := q.row(j)
		h := float64(row[j])
		if next := e.prox(h*z[j]-g, h); next != z[j] {
			kernel.Axpy(slope, T(next-z[j]), row)
			z[j], moved = next, true
		}
	}
	return moved
}

// leap solves for the coefficients that are not at zero or a bound all at once,
// where coordinate descent would crawl along correlated terms. One that reaches
// zero or a bound on the way stays there, and the rest are solved for again.
func (q *quadratic[T]) leap() {
	pen, z, slope := q.penalty, q.z, q.slope
	for range 8 {
		var active []int
		for j, v := range z {
			if v != 0 && v > pen[j].lower && v < pen[j].upper {
				active = append(active, j)
			}
		}
		direction := q.newtonDirection(active)
		if direction == nil {
			return
		}
		length, blocker, stop := 1.0, -1, 0.0
		for k, j := range active {
			to := pen[j].clamp(z[j] + direction[k])
			if pen[j].l1 > 0 && to*z[j] < 0 {
				to = 0
			}
			if reach := (to - z[j]) / direction[k]; to != z[j]+direction[k] && reach < length {
				length, blocker, stop = reach, j, to
			}
		}
		for k, j := range active {
			next := pen[j].clamp(z[j] + length*direction[k])
			if j == blocker {
				next = stop
			}
			kernel.Axpy(slope, T(next-z[j]), q.row(j))
			z[j] = next
		}
		if blocker < 0 {
			return
		}
	}
}

// newtonDirection returns nil where there is no system to solve, or it is singular.
func (q *quadratic[T]) newtonDirection(active []int) []float64 {
	pen, z, slope := q.penalty, q.z, q.slope
	n := len(active)
	if n == 0 {
		return nil
	}
	h, downhill := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for k, j := range active {
		row := q.row(j)
		for l := k + 1; l < n; l++ {
			h.SetSym(k, l, float64(row[active[l]]))
		}
		h.SetSym(k, k, float64(row[j])*(1+math.Sqrt(float64(n))*4*epsilon[T]())+pen[j].l2)
		downhill.SetVec(k, -float64(slope[j])-pen[j].slope(z[j]))
	}
	factor, ok := lapack64.Potrf(h.RawSymmetric())
	if !ok {
		return nil
	}
	direction := downhill.RawVector().Data
	lapack64.Potrs(factor, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: direction})
	return direction
}
