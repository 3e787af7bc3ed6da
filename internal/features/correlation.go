package features

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Correlations returns the weighted correlations of one or more columns over
// some development rows. A constant column is correlated with nothing.
func (e *Encoder) Correlations(columns []func(row int32) float64, rows []int32) *mat.SymDense {
	const block = 256
	p := len(columns)
	all := make([]moments, p)
	var x, w [block]float64
	for rows := range slices.Chunk(rows, block) {
		for j, column := range columns {
			for i, row := range rows {
				x[i], w[i] = column(row), e.w[row]
			}
			all[j].add(momentsOf(x[:len(rows)], w[:]))
		}
	}
	r := mat.NewSymDense(p, nil)
	z := mat.NewDense(p, block, nil)
	for rows := range slices.Chunk(rows, block) {
		for i, row := range rows {
			w[i] = math.Sqrt(e.w[row])
		}
		z.Zero()
		for j, column := range columns {
			if m := all[j]; m.squares > 0 {
				standardised, scale := z.RawRowView(j), 1/math.Sqrt(m.squares)
				for i, row := range rows {
					standardised[i] = (column(row) - m.mean) * scale * w[i]
				}
			}
		}
		r.SymRankK(r, 1, z)
	}
	for j := range p {
		r.SetSym(j, j, 1)
	}
	return r
}
