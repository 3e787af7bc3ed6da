package solver

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
)

// sums is the weighted loss at one point, and its gradient over base columns,
// summed over some rows.
type sums struct {
	loss     float64
	gradient []float64
}

// panel holds the base coefficients of a few points side by side.
type panel[T kernel.Float] struct {
	points []int
	theta  kernel.Matrix[T]
	inner  []int32 // the base columns that any of the points uses
}

// pack groups points of like sparsity, so that products can skip the columns
// that a whole panel leaves at zero.
func pack[T kernel.Float](thetas [][]float64, width int) []panel[T] {
	order, used := make([]int, len(thetas)), make([]int, len(thetas))
	for c, theta := range thetas {
		order[c] = c
		for _, v := range theta {
			if v != 0 {
				used[c]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(used[a], used[b]) })
	var panels []panel[T]
	for points := range slices.Chunk(order, kernel.Panel[T]()) {
		q := panel[T]{points: points, theta: kernel.NewMatrix[T](width, len(points))}
		for j := range width {
			row, needed := q.theta.Row(j), j == 0
			for k, c := range points {
				row[k] = T(thetas[c][j])
				needed = needed || row[k] != 0
			}
			if needed {
				q.inner = append(q.inner, int32(j))
			}
		}
		panels = append(panels, q)
	}
	return panels
}

// scores returns x times the panel, in the workspace's memory.
func (s *workspace[T]) scores(x *kernel.Matrix[T], q *panel[T]) *kernel.Matrix[T] {
	s.scratch.Reshape(x.Rows, len(q.points))
	kernel.Mul(&s.scratch, x, &q.theta, q.inner)
	return &s.scratch
}

// evaluate returns the sums at each point over the training rows.
func evaluate[T kernel.Float](p *Problem, thetas [][]float64) []sums {
	if p.loss == (Squared{}) {
		return p.squaredSums(thetas)
	}
	return pass[T](p, p.rows, thetas)
}

// pass reads the rows once for all the points. While a block is in cache, its
// scores and gradients are two matrix products.
func pass[T kernel.Float](p *Problem, rows []int32, thetas [][]float64) []sums {
	width := p.design.Width()
	panels, tasks := pack[T](thetas, width), divide(rows, 64)
	done, losses := make([]*workspace[T], len(tasks)), make([][]float64, len(tasks))
	parallel.For(len(tasks), func(task int) {
		s := borrow[T]()
		done[task], losses[task] = s, make([]float64, len(thetas))
		s.sums = slices.Grow(s.sums[:0], len(panels))[:len(panels)]
		for k := range panels {
			s.sums[k].Reset(width, len(panels[k].points))
		}
		loss, unused := kernel.NewVector[T](kernel.Panel[T]()), kernel.NewVector[T](kernel.Panel[T]())
		s.eachBlock(p, tasks[task], func(x *kernel.Matrix[T], y, w []T) {
			for k := range panels {
				clear(loss)
				eta := s.scores(x, &panels[k])
				residuals(p.loss, eta, y, w, loss, unused)
				kernel.AddCross(&s.sums[k], x, eta)
				for lane, c := range panels[k].points {
					losses[task][c] += float64(loss[lane])
				}
			}
		})
	})

	all := make([]sums, len(thetas))
	parallel.For(len(panels), func(k int) {
		points := panels[k].points
		for _, c := range points {
			all[c].gradient = kernel.NewVector[float64](width)
			for task := range tasks {
				all[c].loss += losses[task][c]
			}
		}
		total := make([]float64, len(points))
		for j := range width {
			clear(total)
			for _, s := range done {
				for lane, v := range s.sums[k].Row(j)[:len(total)] {
					total[lane] += float64(v)
				}
			}
			for lane, c := range points {
				all[c].gradient[j] = total[lane]
			}
		}
	})
	for _, s := range done {
		s.release()
	}
	return all
}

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

// times returns a matrix whose rows are the vectors times the symmetric m.
func times(vectors [][]float64, m *kernel.Matrix[float64]) *kernel.Matrix[float64] {
	left, product := kernel.NewMatrix[float64](len(vectors), m.Cols), kernel.NewMatrix[float64](len(vectors), m.Cols)
	for c, v := range vectors {
		copy(left.Row(c), v)
	}
	kernel.Mul(&product, &left, m, kernel.Sequence(m.Rows))
	return &product
}
