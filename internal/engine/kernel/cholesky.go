package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Cholesky is the factor L of a positive definite matrix L L'. Solvers factor
// thousands of small matrices, on which this is several times faster than gonum.
type Cholesky struct {
	lower    Matrix[float64] // without the diagonal, so that whole lines can be multiplied
	diagonal []float64
}

// Factor reads the lower triangle of a, with shift added to its diagonal. It
// reports whether that matrix is positive definite. It works row by row, in the
// Cholesky-Banachiewicz order, with sums over k < j:
//
//	L[i][j] = (A[i][j] - Σ L[i][k] L[j][k]) / L[j][j]
//	L[j][j] = sqrt(A[j][j] - Σ L[j][k]²)
func (c *Cholesky) Factor(a *Matrix[float64], shift []float64) bool {
	c.lower.Reset(a.Rows, a.Rows)
	c.diagonal = c.diagonal[:0]
	for i := range a.Rows {
		from, row := a.Row(i), c.lower.Row(i)
		for j, pivot := range c.diagonal {
			row[j] = (from[j] - Dot(c.head(j), row)) / pivot
		}
		square := from[i] + shift[i] - Dot(c.head(i), row)
		if !(square > 0) {
			return false
		}
		c.diagonal = append(c.diagonal, math.Sqrt(square))
	}
	return true
}

// head returns the cache lines of row i that can hold anything.
func (c *Cholesky) head(i int) []float64 { return c.lower.Row(i)[:padded[float64](i+1)] }

// Solve replaces the padded b with the solution of L L' x = b, by forward
// and then back substitution.
func (c *Cholesky) Solve(b []float64) {
	for i, pivot := range c.diagonal {
		b[i] = (b[i] - Dot(c.head(i), b)) / pivot
	}
	for i := len(c.diagonal) - 1; i >= 0; i-- {
		b[i] /= c.diagonal[i]
		head := c.head(i)
		Axpy(b[:len(head)], -b[i], head)
	}
}

// SolveColumns is Solve for every column of b.
func (c *Cholesky) SolveColumns(b *Matrix[float64]) {
	for i, pivot := range c.diagonal {
		for j, l := range c.lower.Row(i)[:i] {
			Axpy(b.Row(i), -l, b.Row(j))
		}
		floats.Scale(1/pivot, b.Row(i))
	}
	for i := len(c.diagonal) - 1; i >= 0; i-- {
		floats.Scale(1/c.diagonal[i], b.Row(i))
		for j, l := range c.lower.Row(i)[:i] {
			Axpy(b.Row(j), -l, b.Row(i))
		}
	}
}

// Inverse returns the inverse of L L'.
func (c *Cholesky) Inverse() *Matrix[float64] {
	inverse := NewMatrix[float64](len(c.diagonal), len(c.diagonal))
	for i := range c.diagonal {
		inverse.Row(i)[i] = 1
		c.Solve(inverse.Row(i))
	}
	return &inverse
}
