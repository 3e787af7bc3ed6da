package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// hessian returns the second derivatives at theta over base columns, summed over the training rows.
func hessian[T kernel.Float](ev *evaluator, theta []float64) *kernel.Matrix[float64] {
	if ev.properties.Quadratic {
		return ev.gram()
	}
	h := kernel.NewMatrix[float64](ev.design.Width(), ev.design.Width())
	addHessian[T](ev, &h, 1, ev.rows, theta)
	return &h
}

// fastHessian is hessian in the fastest precision that is good enough to choose a direction by.
func (ev *evaluator) fastHessian(theta []float64) *kernel.Matrix[float64] {
	if ev.prepareFloat32() {
		return hessian[float32](ev, theta)
	}
	return hessian[float64](ev, theta)
}

// addHessian adds sign X'DX to h, where X has the rows' base columns and D their weighted curvatures at theta.
func addHessian[T kernel.Float](ev *evaluator, h *kernel.Matrix[float64], sign float64, rows []int32, theta []float64) {
	if ev.design.Cells() != nil {
		addHessianByCells[T](ev, h, sign, rows, theta)
		return
	}
	width := ev.design.Width()
	point := kernel.NewVector[T](width)
	for j := range width {
		point[j] = T(theta[j])
	}
	tasks := splitRows(rows, 16)
	partials := make([]*scratch[T], len(tasks))
	parallel.For(len(tasks), func(task int) {
		s := getScratch[T]()
		partials[task] = s
		s.sums = resized(s.sums, 1)
		s.sums[0].Reset(width, width)
		var eta kernel.Matrix[T]
		s.eachBlock(ev, tasks[task], func(x *kernel.Matrix[T], y, w []T) {
			eta.Reshape(1, x.Rows)
			for i := range x.Rows {
				eta.Row(0)[i] = kernel.Dot(x.Row(i), point)
			}
			losses.Curvatures(ev.loss, &eta, y)
			dx := &s.matrix
			dx.Reset(x.Rows, width)
			for i, curvature := range eta.Row(0)[:x.Rows] {
				kernel.Axpy(dx.Row(i), w[i]*curvature, x.Row(i))
			}
			kernel.AddLowerCross(&s.sums[0], x, dx)
		})
	})
	for _, s := range partials {
		addLowerTriangle(h, sign, &s.sums[0])
		s.release()
	}
	symmetrise(h)
}

func addLowerTriangle[T kernel.Float](h *kernel.Matrix[float64], sign float64, part *kernel.Matrix[T]) {
	for i := range h.Rows {
		row := h.Row(i)
		for j, v := range part.Row(i)[:i+1] {
			row[j] += sign * float64(v)
		}
	}
}

// symmetrise copies the lower triangle onto the upper.
func symmetrise(h *kernel.Matrix[float64]) {
	for i := range h.Rows {
		for j, v := range h.Row(i)[:i] {
			h.Row(j)[i] = v
		}
	}
}

// multiplyEach returns a matrix whose rows are the vectors times the symmetric m.
func multiplyEach(vectors [][]float64, m *kernel.Matrix[float64]) *kernel.Matrix[float64] {
	// A task takes whole tiles, or it would write over the first rows of the next.
	const rowsPerTask = kernel.Block / 8
	left := kernel.NewMatrix[float64](len(vectors), m.Cols)
	for c, v := range vectors {
		copy(left.Row(c), v)
	}
	product := kernel.NewMatrix[float64](len(vectors), m.Cols)
	allColumns := table.Sequence(m.Rows)
	parallel.For(ceilDiv(len(vectors), rowsPerTask), func(task int) {
		lo := task * rowsPerTask
		hi := min(len(vectors), lo+rowsPerTask)
		from, to := left.Slice(lo, hi), product.Slice(lo, hi)
		kernel.Mul(&to, &from, m, allColumns)
	})
	return &product
}
