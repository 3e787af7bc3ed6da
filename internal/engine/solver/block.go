package solver

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// workspace is one task's scratch memory.
type workspace[T kernel.Float] struct {
	block, scratch kernel.Matrix[T]
	sums           []kernel.Matrix[T]
	uncast         kernel.Matrix[float64]
	flat           []float64
	y, w           [kernel.Block]T
}

var singleSpaces, doubleSpaces sync.Pool

func spaces[T kernel.Float]() *sync.Pool {
	if isSingle[T]() {
		return &singleSpaces
	}
	return &doubleSpaces
}

func isSingle[T kernel.Float]() bool {
	_, single := any(T(0)).(float32)
	return single
}

func borrow[T kernel.Float]() *workspace[T] {
	if s, ok := spaces[T]().Get().(*workspace[T]); ok {
		return s
	}
	return new(workspace[T])
}

func (s *workspace[T]) release() { spaces[T]().Put(s) }

// fill reads the base columns of at most a block of rows into x.
func (s *workspace[T]) fill(x *kernel.Matrix[T], design *features.Design, rows []int32) {
	if double, ok := any(x).(*kernel.Matrix[float64]); ok {
		design.Fill(double, rows)
		return
	}
	s.uncast.Reshape(len(rows), design.Width())
	design.Fill(&s.uncast, rows)
	for i := range rows {
		row := x.Row(i)[:x.Cols]
		for j, v := range s.uncast.Row(i)[:len(row)] {
			row[j] = T(v)
		}
	}
}

// materialise reads the base columns of any number of rows into x.
func materialise[T kernel.Float](x *kernel.Matrix[T], design *features.Design, rows []int32) {
	x.Reshape(len(rows), design.Width())
	const step = 8 * kernel.Block
	parallel.For((len(rows)+step-1)/step, func(task int) {
		s := borrow[T]()
		defer s.release()
		for lo := task * step; lo < min(len(rows), (task+1)*step); lo += kernel.Block {
			hi := min(len(rows), lo+kernel.Block)
			view := x.Slice(lo, hi)
			s.fill(&view, design, rows[lo:hi])
			for i := range view.Rows {
				clear(view.Row(i)[view.Cols:])
			}
		}
	})
}

// prepare makes the float32 copy of the design that single-precision passes read.
func prepare[T kernel.Float](p *Problem) {
	if isSingle[T]() && p.loss != (Squared{}) && p.single.Rows == 0 {
		materialise(&p.single, p.design, table.Sequence(len(p.y)))
	}
}

// prepareSingle makes that copy if float32 serves the candidates, and reports whether it does.
func (p *Problem) prepareSingle(candidates ...Candidate) bool {
	serves := p.singleServes(candidates)
	if serves {
		prepare[float32](p)
	}
	return serves
}

// eachBlock visits the rows a block at a time, with their outcomes and weights.
// x must not be changed.
func (s *workspace[T]) eachBlock(p *Problem, rows []int32, visit func(x *kernel.Matrix[T], y, w []T)) {
	whole, isCast := any(&p.single).(*kernel.Matrix[T])
	s.block.Reset(kernel.Block, p.design.Width())
	for block := range slices.Chunk(rows, kernel.Block) {
		n, first := len(block), int(block[0])
		x := s.block.Slice(0, n)
		switch {
		case !isCast:
			s.fill(&x, p.design, block)
		case int(block[n-1]) == first+n-1:
			x = whole.Slice(first, first+n)
		default:
			for i, row := range block {
				copy(x.Row(i), whole.Row(int(row)))
			}
		}
		for i, row := range block {
			s.y[i], s.w[i] = T(p.y[row]), T(p.w[row])
		}
		visit(&x, s.y[:n], s.w[:n])
	}
}

// divide cuts rows into at most limit tasks. Their number depends on the rows
// alone, so sums come out the same on any number of threads.
func divide(rows []int32, limit int) [][]int32 {
	if len(rows) == 0 {
		return nil
	}
	tasks := max(1, min(len(rows)/1024, 8), min(len(rows)/8192, limit))
	tasks = 1 << (bits.Len(uint(tasks)) - 1)
	return slices.Collect(slices.Chunk(rows, (len(rows)+tasks-1)/tasks))
}
