package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// implicit is a Hessian that is never formed: Z'Z - total m m', where Z has the
// columns' values times the root of each row's curvature, and m their means by
// curvature. Taking those off parts the intercept, which is first, from the rest.
type implicit struct {
	columns          []features.Column
	means, diagonals []float64
	total            float64
	scores           []float64 // Z times some move
	mean             float64   // m times that move
}

// newImplicit takes the chosen columns, and keeps their new values in the workspace.
func (p *Problem) newImplicit(s *workspace[float64], chosen []int, curvatures []float64) *implicit {
	columns, n, size := p.columns(), len(chosen), 0
	h := &implicit{columns: make([]features.Column, n), means: make([]float64, n), diagonals: make([]float64, n)}
	h.total = floats.Sum(curvatures)/p.weight + 1e-30
	s.block.Reset(2, len(p.rows))
	roots, share := s.block.Row(0), 1/p.weight
	for i, curvature := range curvatures {
		roots[i] = math.Sqrt(curvature * share)
	}
	for _, j := range chosen {
		size += len(columns[j].Values)
	}
	s.flat, h.scores = slices.Grow(s.flat[:0], size)[:size], s.block.Row(1)
	free := s.flat
	for k, j := range chosen {
		from, to := &columns[j], &h.columns[k]
		*to = *from
		to.Values, free = free[:len(from.Values)], free[len(from.Values):]
		var sum, square float64
		for i, x := range from.Values {
			root := roots[i]
			if from.Places != nil {
				root = roots[from.Places[i]]
			}
			x *= root
			to.Values[i], sum, square = x, sum+x*root, square+x*x
		}
		h.means[k] = sum / h.total
		// Rounding must not leave a term with negative curvature.
		h.diagonals[k] = max(square-sum*h.means[k], 1e-14*square) + 1e-30
	}
	h.diagonals[0] = h.total
	return h
}

// only returns the Hessian of some of the coefficients, the intercept among them.
func (h *implicit) only(chosen []int) *implicit {
	return &implicit{columns: table.Gather(h.columns, chosen), means: table.Gather(h.means, chosen), diagonals: table.Gather(h.diagonals, chosen), total: h.total, scores: h.scores}
}

func (h *implicit) reset() {
	clear(h.scores)
	h.mean = 0
}

// move takes in a change of term j, at the cost of its non-zeros.
func (h *implicit) move(j int, by float64) {
	h.columns[j].AddTo(h.scores, by)
	h.mean += by * h.means[j]
}

// response is the change in term j's slope from all moves since the last reset.
func (h *implicit) response(j int) float64 {
	return h.columns[j].Dot(h.scores) - h.total*h.means[j]*h.mean
}

func (h *implicit) diagonal(j int) float64 { return h.diagonals[j] }

func (h *implicit) addProduct(sum, to, from []float64) {
	h.reset()
	for j := range h.columns {
		if by := to[j] - from[j]; by != 0 {
			h.move(j, by)
		}
	}
	for j := range h.columns {
		sum[j] += h.response(j)
	}
	sum[0] += h.total * (to[0] - from[0])
}

// conjugateSteps bounds one solve. What it leaves undone, the next round sees.
const conjugateSteps = 100

// invert solves by conjugate gradients, preconditioned by the diagonal. Each
// solve starts from the answer to the last.
func (h *implicit) invert(shift []float64, tolerance float64) (solve func(b []float64), ok bool) {
	n := len(h.columns)
	vector := func() []float64 { return kernel.NewVector[float64](n) }
	x, last, residual, direction, product, zero := vector(), vector(), vector(), vector(), vector(), vector()
	return func(b []float64) {
		for j := range n {
			residual[j], last[j] = residual[j]+b[j]-last[j], b[j]
		}
		clear(direction)
		// A right-hand side that is still on the move need not be met exactly.
		enough, before := max(tolerance/4, floats.Norm(residual, math.Inf(1))/50), 1.0
		for step := 0; step < conjugateSteps && floats.Norm(residual, math.Inf(1)) > enough; step++ {
			size := 0.0
			for j, r := range residual[:n] {
				size += r * r / (h.diagonals[j] + shift[j])
			}
			for j, r := range residual[:n] {
				direction[j] = r/(h.diagonals[j]+shift[j]) + size/before*direction[j]
				product[j] = shift[j] * direction[j]
			}
			h.addProduct(product, direction, zero)
			curvature := kernel.Dot(direction, product)
			if !(curvature > 0) {
				break
			}
			kernel.Axpy(x, size/curvature, direction)
			kernel.Axpy(residual, -size/curvature, product)
			before = size
		}
		copy(b, x[:n])
	}, true
}
