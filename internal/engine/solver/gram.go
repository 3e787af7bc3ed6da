package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// A quadratic loss needs no pass over the rows. Let G = [X y]'W [X y] be the Gram matrix of the base
// columns and the centred outcome, and v = (theta, -1). Then the residuals are [X y] v, so the summed
// loss is v'G v / 2, its gradient is G v, and its Hessian is G.

// gramChunkRows is large enough that a chunk's matrix stays far smaller than its rows.
func gramChunkRows(width int) int { return max(2048, 16*width) }

// gram returns G for the training rows. It is a sum over aligned chunks of rows,
// which folds share, and never a difference, which one outlier would ruin.
func (ev *evaluator) gram() *kernel.Matrix[float64] {
	ws := ev.ws
	if g, ok := ws.grams[ev.trainingSet]; ok {
		return g
	}
	ws.switchTo(ev.Problem)
	width := ev.design.Width()
	size := gramChunkRows(width)
	chunks := alignedChunks(ev.rows, int32(size))
	grams := make([]*kernel.Matrix[float64], len(chunks))
	parallel.For(len(chunks), func(i int) {
		if len(chunks[i]) == size {
			grams[i] = ws.gramChunks[chunks[i][0]]
		}
		if grams[i] == nil {
			grams[i] = ev.lowerGram(chunks[i])
		}
	})
	total := kernel.NewMatrix[float64](width+1, width+1)
	for i, gram := range grams {
		if len(chunks[i]) == size {
			ws.gramChunks[chunks[i][0]] = gram
		}
		addLowerTriangle(&total, 1, gram)
	}
	symmetrise(&total)
	if ws.grams == nil {
		ws.grams = map[*trainingSet]*kernel.Matrix[float64]{}
	}
	ws.grams[ev.trainingSet] = &total
	return &total
}

// alignedChunks cuts ascending rows at each multiple of size.
func alignedChunks(rows []int32, size int32) (chunks [][]int32) {
	for len(rows) > 0 {
		n, _ := slices.BinarySearch(rows, (rows[0]/size+1)*size)
		chunks = append(chunks, rows[:n])
		rows = rows[n:]
	}
	return chunks
}

// lowerGram returns the lower triangle of G for some rows.
func (ev *evaluator) lowerGram(rows []int32) *kernel.Matrix[float64] {
	s := getScratch[float64]()
	defer s.release()
	s.sums = resized(s.sums, 1)
	joined, weighted := &s.sums[0], &s.matrix
	width, centre := ev.design.Width(), ev.centre
	gram := kernel.NewMatrix[float64](width+1, width+1)
	s.eachBlock(ev, rows, func(x *kernel.Matrix[float64], y, w []float64) {
		joined.Reshape(x.Rows, width+1)
		for i := range x.Rows {
			copy(joined.Row(i), x.Row(i)[:width])
			joined.Row(i)[width] = y[i] - centre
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

// sumsFromGram gives what a pass would.
func (ev *evaluator) sumsFromGram(thetas [][]float64) []lossSums {
	width := ev.design.Width()
	vs := make([][]float64, len(thetas))
	for c, theta := range thetas {
		vs[c] = kernel.NewVector[float64](width + 1)
		copy(vs[c], theta)
		vs[c][0] -= ev.centre
		vs[c][width] = -1
	}
	gradients := multiplyEach(vs, ev.gram())
	all := make([]lossSums, len(thetas))
	for c, v := range vs {
		all[c] = lossSums{loss: max(0, kernel.Dot(v, gradients.Row(c))/2), gradient: gradients.Row(c)}
	}
	return all
}
