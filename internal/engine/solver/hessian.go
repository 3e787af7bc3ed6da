package solver

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// addHessian adds to h the loss's second derivatives at theta, summed over rows,
// times sign.
func addHessian[T kernel.Float](p *Problem, h *kernel.Matrix[float64], sign float64, rows []int32, theta []float64) {
	width, point := p.design.Width(), kernel.NewVector[T](p.design.Width())
	for j := range width {
		point[j] = T(theta[j])
	}
	tasks := divide(rows, 16)
	done := make([]*workspace[T], len(tasks))
	parallel.For(len(tasks), func(task int) {
		s := borrow[T]()
		done[task] = s
		s.sums = slices.Grow(s.sums[:0], 1)[:1]
		s.sums[0].Reset(width, width)
		var eta kernel.Matrix[T]
		s.eachBlock(p, tasks[task], func(x *kernel.Matrix[T], y, w []T) {
			eta.Reshape(1, x.Rows)
			for i := range x.Rows {
				eta.Row(0)[i] = kernel.Dot(x.Row(i), point)
			}
			curvatures(p.loss, &eta, y)
			s.scratch.Reset(x.Rows, width)
			for i, curvature := range eta.Row(0)[:x.Rows] {
				kernel.Axpy(s.scratch.Row(i), w[i]*curvature, x.Row(i))
			}
			kernel.AddLowerCross(&s.sums[0], x, &s.scratch)
		})
	})
	for _, s := range done {
		addLower(h, sign, &s.sums[0])
		s.release()
	}
	mirror(h)
}

func addLower[T kernel.Float](h *kernel.Matrix[float64], sign float64, part *kernel.Matrix[T]) {
	for i := range h.Rows {
		row := h.Row(i)
		for j, v := range part.Row(i)[:i+1] {
			row[j] += sign * float64(v)
		}
	}
}

// mirror copies the lower triangle onto the upper.
func mirror(h *kernel.Matrix[float64]) {
	for i := range h.Rows {
		for j, v := range h.Row(i)[:i] {
			h.Row(j)[i] = v
		}
	}
}

// hessian returns the second derivatives at theta, summed over the training rows.
func hessian[T kernel.Float](p *Problem, theta []float64) *kernel.Matrix[float64] {
	if p.loss == (Squared{}) {
		return p.squaredGram()
	}
	h := kernel.NewMatrix[float64](p.design.Width(), p.design.Width())
	addHessian[T](p, &h, 1, p.rows, theta)
	return &h
}

// steeringHessian is hessian in the fastest precision that is good enough to choose a direction by.
func (p *Problem) steeringHessian(theta []float64) *kernel.Matrix[float64] {
	if p.prepareSingle() {
		return hessian[float32](p, theta)
	}
	return hessian[float64](p, theta)
}

// times returns a matrix whose rows are the vectors times the symmetric m.
func times(vectors [][]float64, m *kernel.Matrix[float64]) *kernel.Matrix[float64] {
	left, product := kernel.NewMatrix[float64](len(vectors), m.Cols), kernel.NewMatrix[float64](len(vectors), m.Cols)
	for c, v := range vectors {
		copy(left.Row(c), v)
	}
	// Whole tiles, or one task would write over the first rows of the next.
	const step = kernel.Block / 8
	inner := table.Sequence(m.Rows)
	parallel.For((len(vectors)+step-1)/step, func(task int) {
		lo, hi := task*step, min(len(vectors), (task+1)*step)
		from, to := left.Slice(lo, hi), product.Slice(lo, hi)
		kernel.Mul(&to, &from, m, inner)
	})
	return &product
}
