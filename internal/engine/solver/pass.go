package solver

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
)

// lossSums is the weighted loss at one point, and its gradient over base columns, summed over some rows.
type lossSums struct {
	loss     float64
	gradient []float64
	// By column, the gradient is a mean over terms already, and each row's weighted curvature is kept.
	curvatures []float64
}

// evaluate returns the sums at each point over the training rows.
func evaluate[T kernel.Float](ev *evaluator, thetas [][]float64) []lossSums {
	if ev.layout == byColumn {
		return ev.sumsByColumn(thetas)
	}
	if ev.properties.Quadratic {
		return ev.sumsFromGram(thetas)
	}
	return pass[T](ev, ev.rows, thetas)
}

// panel holds the base coefficients of a few points side by side, one in each lane.
type panel[T kernel.Float] struct {
	points  []int
	theta   kernel.Matrix[T]
	nonZero []int32 // the base columns that any of the points uses
}

// packPanels groups points of like sparsity, so that products can skip the columns that a whole panel leaves at zero.
func packPanels[T kernel.Float](thetas [][]float64, width int) []panel[T] {
	order := make([]int, len(thetas))
	nonZeros := make([]int, len(thetas))
	for c, theta := range thetas {
		order[c] = c
		for _, v := range theta {
			if v != 0 {
				nonZeros[c]++
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(nonZeros[a], nonZeros[b]) })
	groups := slices.Collect(slices.Chunk(order, kernel.Panel[T]()))
	panels := make([]panel[T], len(groups))
	parallel.For(len(panels), func(g int) { panels[g] = newPanel[T](thetas, groups[g], width) })
	return panels
}

func newPanel[T kernel.Float](thetas [][]float64, points []int, width int) panel[T] {
	p := panel[T]{points: points, theta: kernel.NewMatrix[T](width, len(points))}
	for j := range width {
		row := p.theta.Row(j)
		used := j == 0
		for lane, c := range points {
			row[lane] = T(thetas[c][j])
			used = used || row[lane] != 0
		}
		if used {
			p.nonZero = append(p.nonZero, int32(j))
		}
	}
	return p
}

// scores returns x times the panel, in the scratch memory.
func (s *scratch[T]) scores(x *kernel.Matrix[T], p *panel[T]) *kernel.Matrix[T] {
	s.matrix.Reshape(x.Rows, len(p.points))
	kernel.Mul(&s.matrix, x, &p.theta, p.nonZero)
	return &s.matrix
}

// pass reads the rows once for all the points. While a block X is in cache, the
// scores X Theta and the gradients X'R are two matrix products, where R has the loss's weighted derivatives.
func pass[T kernel.Float](ev *evaluator, rows []int32, thetas [][]float64) []lossSums {
	if ev.design.Cells() != nil {
		return passByCells[T](ev, rows, thetas)
	}
	width := ev.design.Width()
	panels := packPanels[T](thetas, width)
	tasks := splitRows(rows, 64)
	partials := make([]*scratch[T], len(tasks))
	partialLosses := make([][]float64, len(tasks))
	parallel.For(len(tasks), func(task int) {
		partials[task] = getScratch[T]()
		partialLosses[task] = make([]float64, len(thetas))
		partials[task].sumPanels(ev, tasks[task], panels, partialLosses[task])
	})

	// Add up the tasks in float64, and in their order.
	all := make([]lossSums, len(thetas))
	parallel.For(len(panels), func(k int) {
		points := panels[k].points
		for _, c := range points {
			all[c].gradient = kernel.NewVector[float64](width)
			for task := range tasks {
				all[c].loss += partialLosses[task][c]
			}
		}
		total := make([]float64, len(points))
		for j := range width {
			clear(total)
			for _, s := range partials {
				for lane, v := range s.sums[k].Row(j)[:len(total)] {
					total[lane] += float64(v)
				}
			}
			for lane, c := range points {
				all[c].gradient[j] = total[lane]
			}
		}
	})
	for _, s := range partials {
		s.release()
	}
	return all
}

// sumPanels leaves each panel's gradients over the rows in s.sums, and adds each point's loss to pointLosses.
func (s *scratch[T]) sumPanels(ev *evaluator, rows []int32, panels []panel[T], pointLosses []float64) {
	s.sums = resized(s.sums, len(panels))
	for k := range panels {
		s.sums[k].Reset(ev.design.Width(), len(panels[k].points))
	}
	laneLosses := kernel.NewVector[T](kernel.Panel[T]())
	spare := kernel.NewVector[T](kernel.Panel[T]())
	s.eachBlock(ev, rows, func(x *kernel.Matrix[T], y, w []T) {
		for k := range panels {
			clear(laneLosses)
			eta := s.scores(x, &panels[k])
			losses.Slopes(ev.loss, eta, y, w, laneLosses, spare)
			kernel.AddCross(&s.sums[k], x, eta)
			for lane, c := range panels[k].points {
				pointLosses[c] += float64(laneLosses[lane])
			}
		}
	})
}
