package solver

import "github.com/ballast-risk/ballast/internal/kernel"

// These functions go between a problem's standardised terms and its base columns.

// theta returns the base coefficients that give the same scores as b.
func (p *Problem) theta(b []float64) []float64 {
	if p.route == byColumn {
		return b
	}
	theta := kernel.NewVector[float64](p.design.Width())
	for j, parts := range p.parts {
		if b[j] != 0 {
			for _, part := range parts {
				theta[part.Column] += b[j] * part.Weight
			}
		}
	}
	return theta
}

// gradient turns sums over base columns into means over terms.
func (p *Problem) gradient(sums []float64) []float64 {
	if p.route == byColumn {
		return sums
	}
	g := make([]float64, len(p.parts))
	toTerms(p, g, sums, 1/p.weight)
	return g
}

func toTerms[T kernel.Float](p *Problem, g []T, sums []float64, scale float64) {
	for j, parts := range p.parts {
		sum := 0.0
		for _, part := range parts {
			sum += part.Weight * sums[part.Column]
		}
		g[j] = T(sum * scale)
	}
}

// termHessian turns second derivatives summed over base columns into means over terms.
func termHessian[T kernel.Float](p *Problem, sums *kernel.Matrix[float64]) *kernel.Matrix[T] {
	h, half := kernel.NewMatrix[T](len(p.parts), len(p.parts)), kernel.NewVector[float64](sums.Cols)
	for j, parts := range p.parts {
		clear(half)
		for _, part := range parts {
			kernel.Axpy(half, part.Weight, sums.Row(part.Column))
		}
		toTerms(p, h.Row(j), half, 1/p.weight)
	}
	return &h
}

// termRows returns the standardised terms of some rows, after a column of ones.
func termRows[T kernel.Float](p *Problem, rows []int32) kernel.Matrix[T] {
	terms, s, at := kernel.NewMatrix[T](len(rows), len(p.parts)), borrow[float64](), 0
	defer s.release()
	s.eachBlock(p, rows, func(x *kernel.Matrix[float64], _, _ []float64) {
		for i := range x.Rows {
			toTerms(p, terms.Row(at), x.Row(i), 1)
			at++
		}
	})
	return terms
}
