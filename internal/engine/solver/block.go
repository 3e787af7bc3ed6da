package solver

import (
	"math/bits"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// fill reads the base columns of at most a block of rows into x.
func (s *scratch[T]) fill(x *kernel.Matrix[T], design *features.Design, rows []int32) {
	if double, ok := any(x).(*kernel.Matrix[float64]); ok {
		design.Fill(double, rows)
		return
	}
	if design.IsCoded() {
		features.FillCoded(design, x, rows)
		return
	}
	s.float64Block.Reshape(len(rows), design.Width())
	design.Fill(&s.float64Block, rows)
	for i := range rows {
		row := x.Row(i)[:x.Cols]
		for j, v := range s.float64Block.Row(i)[:len(row)] {
			row[j] = T(v)
		}
	}
}

// materialise reads the base columns of any number of rows into x.
func materialise[T kernel.Float](x *kernel.Matrix[T], design *features.Design, rows []int32) {
	const rowsPerTask = 8 * kernel.Block
	x.Reshape(len(rows), design.Width())
	parallel.For(ceilDiv(len(rows), rowsPerTask), func(task int) {
		s := getScratch[T]()
		defer s.release()
		end := min(len(rows), (task+1)*rowsPerTask)
		for lo := task * rowsPerTask; lo < end; lo += kernel.Block {
			hi := min(end, lo+kernel.Block)
			view := x.Slice(lo, hi)
			s.fill(&view, design, rows[lo:hi])
			for i := range view.Rows {
				clear(view.Row(i)[view.Cols:]) // the padding
			}
		}
	})
}

// prepare must come before passes in precision T. For float32 it makes the copy of the design that they read,
// unless they read its cells.
func prepare[T kernel.Float](ev *evaluator) {
	ev.ws.switchTo(ev.Problem)
	if isFloat32[T]() && !ev.properties.Quadratic && ev.design.Cells() == nil && ev.ws.float32X.Rows == 0 {
		materialise(&ev.ws.float32X, ev.design, table.Sequence(len(ev.y)))
	}
}

// prepareFloat32 prepares for float32 if that suffices for the candidates, and reports whether it does.
func (ev *evaluator) prepareFloat32(candidates ...Candidate) bool {
	suffices := ev.float32Suffices(candidates)
	if suffices {
		prepare[float32](ev)
	}
	return suffices
}

// eachBlock visits ascending rows a block at a time, with their outcomes and weights. x must not be changed.
func (s *scratch[T]) eachBlock(ev *evaluator, rows []int32, visit func(x *kernel.Matrix[T], y, w []T)) {
	cached, isCached := any(&ev.ws.float32X).(*kernel.Matrix[T])
	s.block.Reset(kernel.Block, ev.design.Width())
	for block := range slices.Chunk(rows, kernel.Block) {
		n, first := len(block), int(block[0])
		isContiguous := int(block[n-1]) == first+n-1
		x := s.block.Slice(0, n)
		switch {
		case !isCached || cached.Rows == 0:
			s.fill(&x, ev.design, block)
		case isContiguous:
			x = cached.Slice(first, first+n)
		default:
			for i, row := range block {
				copy(x.Row(i), cached.Row(int(row)))
			}
		}
		y, w := s.outcomes(ev, block)
		visit(&x, y, w)
	}
}

// outcomes returns the outcomes and weights of at most a block of rows.
func (s *scratch[T]) outcomes(ev *evaluator, rows []int32) (y, w []T) {
	allY, allW := ev.y, ev.w
	for i, row := range rows {
		s.y[i] = T(allY[row])
		s.w[i] = T(allW[row])
	}
	return s.y[:len(rows)], s.w[:len(rows)]
}

// splitRows cuts rows into at most limit tasks. Their number depends on the rows
// alone, so sums come out the same on any number of threads.
func splitRows(rows []int32, limit int) [][]int32 {
	if len(rows) == 0 {
		return nil
	}
	tasks := max(1, min(len(rows)/1024, 8), min(len(rows)/8192, limit))
	tasks = 1 << (bits.Len(uint(tasks)) - 1) // round down to a power of two
	return slices.Collect(slices.Chunk(rows, ceilDiv(len(rows), tasks)))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
