package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// Correlations returns the weighted Pearson correlations of one or more columns
// over some development rows. A constant column is correlated with nothing.
func (e *Encoder) Correlations(columns []func(row int32) float64, rows []int32) *mat.SymDense {
	p := len(columns)
	products := e.crossProducts(columns, rows)
	r := mat.NewSymDense(p, nil)
	norms := make([]float64, p)
	for j := range p {
		norms[j] = math.Sqrt(products.Row(j)[j])
		for k, product := range products.Row(j)[:j] {
			correlation := product / norms[j] / norms[k]
			if metrics.Finite(correlation) {
				r.SetSym(k, j, correlation)
			}
		}
		r.SetSym(j, j, 1)
	}
	return r
}

// crossProducts returns the lower triangle of the weighted sums of products
// about the means, in one pass. It merges each block b into the rows so far, a,
// by the pairwise update of Chan, Golub and LeVeque (1979):
//
//	C = Ca + Cb + d d' Wa Wb / (Wa + Wb), where d = mean(b) - mean(a).
//
// The last term goes into the product as one more row of the block.
func (e *Encoder) crossProducts(columns []func(row int32) float64, rows []int32) kernel.Matrix[float64] {
	p := len(columns)
	products := kernel.NewMatrix[float64](p, p)
	block := kernel.NewMatrix[float64](kernel.Block, p)
	soFar := make([]moments, p)
	var x, w, roots [kernel.Block - 1]float64
	for rows := range slices.Chunk(rows, len(x)) {
		z := block.Slice(0, len(rows)+1)
		for i, row := range rows {
			w[i] = e.w[row]
			roots[i] = math.Sqrt(e.w[row])
		}
		for j, column := range columns {
			for i, row := range rows {
				x[i] = column(row)
			}
			a := &soFar[j]
			b := momentsOf(x[:len(rows)], w[:])
			for i := range rows {
				z.Row(i)[j] = (x[i] - b.mean) * roots[i]
			}
			z.Row(len(rows))[j] = (b.mean - a.mean) * math.Sqrt(b.weight*(a.weight/(b.weight+a.weight)))
			a.add(b)
		}
		kernel.AddLowerCross(&products, &z, &z)
	}
	return products
}
