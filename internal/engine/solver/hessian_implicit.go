package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// implicitHessian is the Hessian of centred columns, which is never formed:
//
//	H = Z'Z - total m m'
//
// Z has the columns' values times the root of each row's curvature, total is the sum of the
// curvatures, and m has the columns' means, weighted by curvature. Z stays as sparse as the
// columns are. The intercept is first, and its only entry is H00 = total.
type implicitHessian struct {
	columns          []features.Column // Z
	means, diagonals []float64
	total            float64

	// With d the sum of the moves since resetMoves, these are Z d and m'd.
	zd []float64
	md float64
}

// newImplicitHessian takes the chosen columns, and keeps Z in the scratch memory.
func (p *Problem) newImplicitHessian(
	s *scratch[float64], all []features.Column, chosen []int, curvatures []float64,
) *implicitHessian {
	s.block.Reset(2, len(p.rows))
	h := &implicitHessian{
		columns:   make([]features.Column, len(chosen)),
		means:     make([]float64, len(chosen)),
		diagonals: make([]float64, len(chosen)),
		total:     floats.Sum(curvatures)/p.weight + 1e-30,
		zd:        s.block.Row(1),
	}
	roots := s.block.Row(0)
	perWeight := 1 / p.weight
	for i, curvature := range curvatures {
		roots[i] = math.Sqrt(curvature * perWeight)
	}
	nonZeros := 0
	for _, j := range chosen {
		nonZeros += len(all[j].Values)
	}
	s.values = resized(s.values, nonZeros)
	unused := s.values
	for k, j := range chosen {
		from, to := &all[j], &h.columns[k]
		*to = *from
		to.Values = unused[:len(from.Values)]
		unused = unused[len(from.Values):]
		var sum, sumOfSquares float64
		for i, x := range from.Values {
			root := roots[i]
			if from.Places != nil {
				root = roots[from.Places[i]]
			}
			x *= root
			to.Values[i] = x
			sum += x * root
			sumOfSquares += x * x
		}
		h.means[k] = sum / h.total
		// Rounding must not leave a term with negative curvature.
		h.diagonals[k] = max(sumOfSquares-sum*h.means[k], 1e-14*sumOfSquares) + 1e-30
	}
	h.diagonals[0] = h.total
	return h
}

// restrictedTo returns the Hessian of some of the coefficients, the intercept among them.
func (h *implicitHessian) restrictedTo(chosen []int) *implicitHessian {
	return &implicitHessian{
		columns:   table.Gather(h.columns, chosen),
		means:     table.Gather(h.means, chosen),
		diagonals: table.Gather(h.diagonals, chosen),
		total:     h.total,
		zd:        h.zd,
	}
}

func (h *implicitHessian) resetMoves() {
	clear(h.zd)
	h.md = 0
}

// move takes in a change of coefficient j, at the cost of its column's non-zeros.
func (h *implicitHessian) move(j int, change float64) {
	h.columns[j].AddTo(h.zd, change)
	h.md += change * h.means[j]
}

// gradientChange is entry j of H d.
func (h *implicitHessian) gradientChange(j int) float64 {
	return h.columns[j].Dot(h.zd) - h.total*h.means[j]*h.md
}

func (h *implicitHessian) diagonal(j int) float64 { return h.diagonals[j] }

func (h *implicitHessian) addProduct(sum, to, from []float64) {
	h.resetMoves()
	for j := range h.columns {
		change := to[j] - from[j]
		if change != 0 {
			h.move(j, change)
		}
	}
	for j := range h.columns {
		sum[j] += h.gradientChange(j)
	}
	sum[0] += h.total * (to[0] - from[0])
}

// inverse solves by conjugate gradients with a Jacobi preconditioner M (Nocedal and
// Wright, 2006, algorithm 5.3). Each solve starts from the answer to the last.
func (h *implicitHessian) inverse(shift []float64, tolerance float64) (solve func(b []float64), ok bool) {
	const maxSteps = 100 // what one solve leaves undone, the next iteration sees
	n := len(h.columns)
	x := kernel.NewVector[float64](n)
	lastB := kernel.NewVector[float64](n)
	residual := kernel.NewVector[float64](n)
	direction := kernel.NewVector[float64](n)
	product := kernel.NewVector[float64](n)
	zero := kernel.NewVector[float64](n)
	return func(b []float64) {
		for j := range n {
			residual[j] = residual[j] + b[j] - lastB[j]
			lastB[j] = b[j]
		}
		clear(direction)
		// A right-hand side that is still changing need not be met exactly.
		goal := max(tolerance/4, floats.Norm(residual, math.Inf(1))/50)
		lastRho := 1.0
		for step := 0; step < maxSteps && floats.Norm(residual, math.Inf(1)) > goal; step++ {
			rho := 0.0 // r'M^-1 r
			for j, r := range residual[:n] {
				rho += r * r / (h.diagonals[j] + shift[j])
			}
			beta := rho / lastRho
			for j, r := range residual[:n] {
				direction[j] = r/(h.diagonals[j]+shift[j]) + beta*direction[j]
				product[j] = shift[j] * direction[j]
			}
			h.addProduct(product, direction, zero)
			curvature := kernel.Dot(direction, product)
			if !(curvature > 0) {
				break
			}
			alpha := rho / curvature
			kernel.Axpy(x, alpha, direction)
			kernel.Axpy(residual, -alpha, product)
			lastRho = rho
		}
		copy(b, x[:n])
	}, true
}
