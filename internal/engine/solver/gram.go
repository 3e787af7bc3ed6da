package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Squared loss needs no pass over the rows: its loss, gradient and Hessian all
// follow from the Gram matrix of the base columns with the outcome beside them.

// squaredGram returns the Gram matrix of the training rows. Its last row and
// column are the centred outcome's. It is a sum over aligned chunks of rows, which
// folds share, and never a difference, which one outlier would ruin.
func (p *Problem) squaredGram() *kernel.Matrix[float64] {
	if p.gram != nil {
		return p.gram
	}
	p.use(p.design)
	width := p.design.Width()
	// A chunk's matrix stays far smaller than its rows.
	size := int32(max(2048, 16*width))
	var pieces [][]int32
	for rest := p.rows; len(rest) > 0; {
		n, _ := slices.BinarySearch(rest, (rest[0]/size+1)*size)
		pieces, rest = append(pieces, rest[:n]), rest[n:]
	}
	grams := make([]*kernel.Matrix[float64], len(pieces))
	parallel.For(len(pieces), func(i int) {
		if grams[i] = p.grams[pieces[i][0]]; grams[i] == nil || len(pieces[i]) < int(size) {
			grams[i] = p.lowerGram(pieces[i])
		}
	})
	total := kernel.NewMatrix[float64](width+1, width+1)
	for i, gram := range grams {
		if len(pieces[i]) == int(size) {
			p.grams[pieces[i][0]] = gram
		}
		addLower(&total, 1, gram)
	}
	mirror(&total)
	p.gram = &total
	return p.gram
}

func (p *Problem) lowerGram(rows []int32) *kernel.Matrix[float64] {
	width, s := p.design.Width(), borrow[float64]()
	defer s.release()
	gram := kernel.NewMatrix[float64](width+1, width+1)
	s.sums = slices.Grow(s.sums[:0], 1)[:1]
	joined, weighted := &s.sums[0], &s.scratch
	s.eachBlock(p, rows, func(x *kernel.Matrix[float64], y, w []float64) {
		joined.Reshape(x.Rows, width+1)
		for i := range x.Rows {
			copy(joined.Row(i), x.Row(i)[:width])
			joined.Row(i)[width] = y[i] - p.centre
		}
		if !slices.ContainsFunc(w, func(w float64) bool { return w != 1 }) {
			kernel.AddLowerCross(&gram, joined, joined)
			return
		}
		weighted.Reset(x.Rows, width+1)
		for i := range x.Rows {
			kernel.Axpy(weighted.Row(i), w[i], joined.Row(i))
		}
		kernel.AddLowerCross(&gram, joined, weighted)
	})
	return &gram
}

// typical is the median of an even sample of y.
func typical(y []float64) float64 {
	sample := make([]float64, 101)
	for i := range sample {
		sample[i] = y[i*len(y)/len(sample)]
	}
	slices.Sort(sample)
	return sample[len(sample)/2]
}

// squaredSums gives what a pass would. With v = (theta, -1), the residuals are
// the joined columns times v.
func (p *Problem) squaredSums(thetas [][]float64) []sums {
	gram, width := p.squaredGram(), p.design.Width()
	vs := make([][]float64, len(thetas))
	for c, theta := range thetas {
		vs[c] = kernel.NewVector[float64](width + 1)
		copy(vs[c], theta)
		vs[c][0] -= p.centre
		vs[c][width] = -1
	}
	product, all := times(vs, gram), make([]sums, len(thetas))
	for c, v := range vs {
		all[c] = sums{loss: max(0, kernel.Dot(v, product.Row(c))/2), gradient: product.Row(c)}
	}
	return all
}
