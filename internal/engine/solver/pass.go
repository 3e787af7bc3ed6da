package solver

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// sums is the weighted loss at one point, and its gradient over base columns,
// summed over some rows.
type sums struct {
	loss     float64
	gradient []float64
	// By column, the gradient is a mean over terms already, and each row's weighted curvature is kept.
	curvatures []float64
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
	groups := slices.Collect(slices.Chunk(order, kernel.Panel[T]()))
	panels := make([]panel[T], len(groups))
	parallel.For(len(panels), func(g int) {
		q := panel[T]{points: groups[g], theta: kernel.NewMatrix[T](width, len(groups[g]))}
		for j := range width {
			row, needed := q.theta.Row(j), j == 0
			for k, c := range q.points {
				row[k] = T(thetas[c][j])
				needed = needed || row[k] != 0
			}
			if needed {
				q.inner = append(q.inner, int32(j))
			}
		}
		panels[g] = q
	})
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
	if p.route == byColumn {
		return p.columnSums(thetas)
	}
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
