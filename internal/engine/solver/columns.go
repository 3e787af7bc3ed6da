package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
)

// A problem that is read by column takes its terms one at a time, and only their
// non-zeros. It has no base columns: theta is b itself.

// columns returns the terms on the training rows.
func (ev *evaluator) columns() []features.Column {
	ws := ev.ws
	if ws.columnsOf != ev.trainingSet {
		ws.columns = nil // so that the last fold's can be freed first
		ws.columns = ev.design.StandardColumns(ev.fold, ev.rows)
		ws.columnsOf = ev.trainingSet
	}
	return ws.columns
}

// columnScores returns the scores that b gives to the columns' n rows, padded.
func columnScores(columns []features.Column, b []float64, n int) []float64 {
	eta := kernel.NewVector[float64](n)
	offset := 0.0
	for j, v := range b {
		if v != 0 {
			columns[j].AddTo(eta, v)
			offset += v * columns[j].Offset
		}
	}
	floats.AddConst(offset, eta[:n])
	return eta
}

// differentiate replaces the scores of some rows by the loss's slopes, and
// returns its sum and its curvatures. All three are weighted.
func (p *Problem) differentiate(eta []float64, rows []int32) (sum float64, curvatures []float64) {
	s := getScratch[float64]()
	defer s.release()
	return losses.Derivatives(p.loss, eta, p.y, p.w, rows, &s.matrix, &s.block)
}

// sumsByColumn evaluates each point over all training rows and all terms.
func (ev *evaluator) sumsByColumn(points [][]float64) []lossSums {
	const columnsPerTask = 2048
	columns, weight := ev.columns(), ev.weight
	all := make([]lossSums, len(points))
	parallel.For(len(points), func(c int) {
		s := &all[c]
		slopes := columnScores(columns, points[c], len(ev.rows))
		s.loss, s.curvatures = ev.differentiate(slopes, ev.rows)
		s.gradient = make([]float64, len(columns))
		total := floats.Sum(slopes)
		parallel.For(ceilDiv(len(columns), columnsPerTask), func(task int) {
			end := min(len(columns), (task+1)*columnsPerTask)
			for j := task * columnsPerTask; j < end; j++ {
				s.gradient[j] = (columns[j].Dot(slopes) + columns[j].Offset*total) / weight
			}
		})
	})
	return all
}
