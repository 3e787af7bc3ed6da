package solver

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
)

// A design of steps is X = [1, Z_1 V_1, Z_2 V_2, ...], where each Z is one-hot and each V is a small
// table: see features.Cells. So scores are look-ups in V theta, a gradient is V' times a histogram, and
// a block of the Hessian is V_a' times a two-way histogram times V_b. No row is ever written out.

// scoreTables returns V theta for each of the design's cells, with a lane for each point. The first has the intercept too.
func scoreTables[T kernel.Float](all []features.Cells, thetas [][]float64) []kernel.CodeTable[T] {
	tables := make([]kernel.CodeTable[T], len(all))
	for g, cells := range all {
		tables[g] = kernel.NewCodeTable[T](len(thetas))
		for code, values := range cells.Values {
			for lane, theta := range thetas {
				score := floats.Dot(values, theta[cells.First:][:len(values)])
				if g == 0 {
					score += theta[0]
				}
				tables[g].Row(code)[lane] = T(score)
			}
		}
	}
	return tables
}

// passByCells is pass for a design of steps.
func passByCells[T kernel.Float](ev *evaluator, rows []int32, thetas [][]float64) (all []lossSums) {
	cells := ev.design.Cells()
	tasks := splitRows(rows, 16)
	for points := range slices.Chunk(thetas, kernel.CodeLanes[T]()) {
		tables := scoreTables[T](cells, points)
		partials := make([]cellSums, len(tasks))
		parallel.For(len(tasks), func(task int) { partials[task] = sumCells(ev, tasks[task], tables) })

		// Add up the tasks in their order.
		for lane := range points {
			s := lossSums{gradient: kernel.NewVector[float64](ev.design.Width())}
			for _, partial := range partials {
				s.loss += partial.losses[lane]
			}
			for g, c := range cells {
				for code, values := range c.Values {
					slope := 0.0
					for _, partial := range partials {
						slope += partial.slopes[g][code*len(points)+lane]
					}
					floats.AddScaled(s.gradient[c.First:][:len(values)], slope, values)
					if g == 0 {
						s.gradient[0] += slope
					}
				}
			}
			all = append(all, s)
		}
	}
	return all
}

// cellSums are sums over some rows, for each of a few points.
type cellSums struct {
	losses []float64
	slopes [][]float64 // by cells, and then by code and point
}

func sumCells[T kernel.Float](ev *evaluator, rows []int32, tables []kernel.CodeTable[T]) cellSums {
	// A histogram in float32 is emptied so often that its rounding stays far below any tolerance.
	const rowsPerHistogram = 40 * kernel.Block
	s := getScratch[T]()
	defer s.release()
	cells, points := ev.design.Cells(), tables[0].Cols
	sums := cellSums{losses: make([]float64, points), slopes: make([][]float64, len(cells))}
	histograms := make([]kernel.CodeTable[T], len(cells))
	for g, c := range cells {
		sums.slopes[g] = make([]float64, len(c.Values)*points)
		histograms[g] = kernel.NewCodeTable[T](points)
	}
	laneLosses, spare := kernel.NewVector[T](points), kernel.NewVector[T](points)
	for stretch := range slices.Chunk(rows, rowsPerHistogram) {
		s.eachScoredBlock(ev, stretch, tables, func(eta *kernel.Matrix[T], codes [][]uint8, y, w []T) {
			clear(laneLosses)
			losses.Slopes(ev.loss, eta, y, w, laneLosses, spare)
			for g := range histograms {
				histograms[g].AddFrom(eta, codes[g])
			}
			for lane := range sums.losses {
				sums.losses[lane] += float64(laneLosses[lane])
			}
		})
		for g, c := range cells {
			for code := range c.Values {
				row := histograms[g].Row(code)
				for lane, v := range row[:points] {
					sums.slopes[g][code*points+lane] += float64(v)
				}
				clear(row)
			}
		}
	}
	return sums
}

// eachScoredBlock visits ascending rows a block at a time, with their scores, their codes by cells, their outcomes and their weights.
func (s *scratch[T]) eachScoredBlock(ev *evaluator, rows []int32, tables []kernel.CodeTable[T],
	visit func(eta *kernel.Matrix[T], codes [][]uint8, y, w []T),
) {
	cells := ev.design.Cells()
	codes, buffers := make([][]uint8, len(cells)), make([][kernel.Block]uint8, len(cells))
	for block := range slices.Chunk(rows, kernel.Block) {
		s.matrix.Reset(len(block), tables[0].Cols)
		for g := range cells {
			codes[g] = cells[g].CodesOf(block, buffers[g][:])
			tables[g].AddTo(&s.matrix, codes[g])
		}
		y, w := s.outcomes(ev, block)
		visit(&s.matrix, codes, y, w)
	}
}

// addHessianByCells is addHessian for a design of steps.
func addHessianByCells[T kernel.Float](ev *evaluator, h *kernel.Matrix[float64], sign float64, rows []int32, theta []float64) {
	if len(rows) == 0 {
		return
	}
	curvatures := curvaturesByCells[T](ev, rows, theta)
	// The constant is a column of the first cells, for this purpose.
	cells := slices.Clone(ev.design.Cells())
	cells[0].First = 0
	cells[0].Values = slices.Clone(cells[0].Values)
	for code, values := range cells[0].Values {
		cells[0].Values[code] = append([]float64{1}, values...)
	}
	var pairs [][2]*features.Cells
	for a := range cells {
		for b := range a + 1 {
			pairs = append(pairs, [2]*features.Cells{&cells[a], &cells[b]})
		}
	}
	parallel.For(len(pairs), func(k int) { addCrossOfCells(h, sign, pairs[k][0], pairs[k][1], int(rows[0]), curvatures) })
	symmetrise(h)
}

// curvaturesByCells returns the weighted curvature of each row from the first of some rows to the last. It is 0 for those between them.
func curvaturesByCells[T kernel.Float](ev *evaluator, rows []int32, theta []float64) []T {
	curvatures := make([]T, rows[len(rows)-1]-rows[0]+1)
	tables := scoreTables[T](ev.design.Cells(), [][]float64{theta})
	tasks := splitRows(rows, 16)
	parallel.For(len(tasks), func(task int) {
		s := getScratch[T]()
		defer s.release()
		var side kernel.Matrix[T] // the scores side by side
		rest := tasks[task]
		s.eachScoredBlock(ev, rest, tables, func(eta *kernel.Matrix[T], _ [][]uint8, y, w []T) {
			side.Reshape(1, eta.Rows)
			for i := range eta.Rows {
				side.Row(0)[i] = eta.Row(i)[0]
			}
			losses.Curvatures(ev.loss, &side, y)
			for i, curvature := range side.Row(0)[:eta.Rows] {
				curvatures[rest[i]-rows[0]] = w[i] * curvature
			}
			rest = rest[eta.Rows:]
		})
	})
	return curvatures
}

// addCrossOfCells adds sign V_a' C V_b to its block of h, where C sums the curvatures by pair of codes.
func addCrossOfCells[T kernel.Float](h *kernel.Matrix[float64], sign float64, a, b *features.Cells, firstRow int, curvatures []T) {
	width := len(b.Values)
	sums := make([]float64, len(a.Values)*width)
	codesA, codesB := a.Codes[firstRow:][:len(curvatures)], b.Codes[firstRow:][:len(curvatures)]
	for i, curvature := range curvatures {
		sums[int(codesA[i])*width+int(codesB[i])] += float64(curvature)
	}
	timesB := make([]float64, len(b.Values[0]))
	for code, values := range a.Values {
		clear(timesB)
		for other, sum := range sums[code*width:][:width] {
			if sum != 0 {
				floats.AddScaled(timesB, sum, b.Values[other])
			}
		}
		for j, v := range values {
			floats.AddScaled(h.Row(a.First + j)[b.First:][:len(timesB)], sign*v, timesB)
		}
	}
}
