package solver

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// A problem that goes by column reads its terms one at a time, and only their
// non-zeros. It has no base columns: theta is b itself.

// columns returns the terms on the training rows. Only one problem's are kept.
func (p *Problem) columns() []features.Column {
	if p.loaded != p {
		p.standard = nil // let the last fold's go first
		p.loaded, p.standard = p, p.design.StandardColumns(p.fold, p.rows)
	}
	return p.standard
}

// combine returns the scores that b gives to the columns' n rows, padded.
func combine(columns []features.Column, b []float64, n int) []float64 {
	eta, offset := kernel.NewVector[float64](n), 0.0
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
func (p *Problem) differentiate(eta []float64, rows []int32) (total float64, curvatures []float64) {
	curvatures = kernel.NewVector[float64](len(rows))
	if p.loss != (Logistic{}) {
		for i, row := range rows {
			loss, slope, curvature := p.loss.At(eta[i], p.y[row])
			total, eta[i], curvatures[i] = total+p.w[row]*loss, p.w[row]*slope, p.w[row]*curvature
		}
		return total, curvatures
	}
	// A bad is a good with its score negated, so the kernel can take all rows side by side.
	s := borrow[float64]()
	defer s.release()
	s.scratch.Reset(1, len(rows))
	s.block.Reset(2, len(rows))
	miss, losses := s.scratch.Row(0), s.block.Row(0)
	for i, row := range rows {
		miss[i] = (1 - 2*p.y[row]) * eta[i]
	}
	kernel.Logistic(&s.scratch, []float64{0}, []float64{1}, losses, s.block.Row(1))
	for i, row := range rows {
		w := p.w[row]
		total, eta[i], curvatures[i] = total+w*losses[i], w*(1-2*p.y[row])*miss[i], w*miss[i]*(1-miss[i])
	}
	return total, curvatures
}

// columnSums evaluates each point over all training rows and all terms.
func (p *Problem) columnSums(points [][]float64) []sums {
	const share = 2048 // columns to a task
	columns, all := p.columns(), make([]sums, len(points))
	parallel.For(len(points), func(c int) {
		slopes, s := combine(columns, points[c], len(p.rows)), &all[c]
		s.loss, s.curvatures = p.differentiate(slopes, p.rows)
		s.gradient = make([]float64, len(columns))
		total := floats.Sum(slopes)
		parallel.For((len(columns)+share-1)/share, func(task int) {
			for j := task * share; j < min(len(columns), (task+1)*share); j++ {
				s.gradient[j] = (columns[j].Dot(slopes) + columns[j].Offset*total) / p.weight
			}
		})
	})
	return all
}

func (p *Problem) predictByColumn(fits []Fit, rows []int32, visit func(fit int, prediction Prediction)) {
	columns := p.design.StandardColumns(p.fold, rows)
	parallel.For(len(fits), func(c int) {
		if !metrics.Finite(fits[c].Intercept) {
			return
		}
		eta := combine(columns, p.coefficients(fits[c]), len(rows))[:len(rows)]
		if p.loss != (Logistic{}) {
			visit(c, Prediction{Eta: eta})
			return
		}
		slopes := append([]float64(nil), eta...)
		loss, _ := p.differentiate(slopes, rows)
		var square, weight float64
		for i, row := range rows {
			square, weight = square+slopes[i]*slopes[i]/p.w[row], weight+p.w[row]
		}
		visit(c, Prediction{eta, loss / weight, square / weight})
	})
}
