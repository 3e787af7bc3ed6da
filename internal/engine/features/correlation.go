package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// Correlations returns the weighted correlations of one or more columns over
// some development rows. A constant column is correlated with nothing.
func (e *Encoder) Correlations(columns []func(row int32) float64, rows []int32) *mat.SymDense {
	p := len(columns)
	products, block, before := kernel.NewMatrix[float64](p, p), kernel.NewMatrix[float64](kernel.Block, p), make([]moments, p)
	var x, w, roots [kernel.Block - 1]float64
	// Each block is centred on its own means. One more row then adds the spread
	// between those and the means so far, so that one pass is enough.
	for rows := range slices.Chunk(rows, len(x)) {
		z := block.Slice(0, len(rows)+1)
		for i, row := range rows {
			w[i], roots[i] = e.w[row], math.Sqrt(e.w[row])
		}
		for j, column := range columns {
			for i, row := range rows {
				x[i] = column(row)
			}
			m, b := momentsOf(x[:len(rows)], w[:]), &before[j]
			for i := range rows {
				z.Row(i)[j] = (x[i] - m.mean) * roots[i]
			}
			z.Row(len(rows))[j] = (m.mean - b.mean) * math.Sqrt(m.weight*(b.weight/(m.weight+b.weight)))
			b.add(m)
		}
		kernel.AddLowerCross(&products, &z, &z)
	}
	r, sizes := mat.NewSymDense(p, nil), make([]float64, p)
	for j := range p {
		sizes[j] = math.Sqrt(products.Row(j)[j])
		for k, product := range products.Row(j)[:j] {
			if c := product / sizes[j] / sizes[k]; metrics.Finite(c) {
				r.SetSym(k, j, c)
			}
		}
		r.SetSym(j, j, 1)
	}
	return r
}
