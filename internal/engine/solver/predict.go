package solver

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Prediction is one fit's performance on some rows.
type Prediction struct {
	// Eta is each row's linear score. Equal rows get equal scores.
	Eta []float64
	// Loss and SquaredError are weighted means, given for logistic loss only.
	Loss, SquaredError float64
}

// Predict scores development rows with every fit that has coefficients, in
// float64. It calls visit concurrently, and reuses Eta afterwards.
func (p *Problem) Predict(fits []Fit, rows []int32, visit func(fit int, prediction Prediction)) {
	if p.route == byColumn && len(rows) > 0 {
		p.predictByColumn(fits, rows, visit)
		return
	}
	var scored []int
	var thetas [][]float64
	for c, f := range fits {
		if metrics.Finite(f.Intercept) {
			scored, thetas = append(scored, c), append(thetas, p.theta(p.coefficients(f)))
		}
	}
	if len(scored) == 0 || len(rows) == 0 {
		return
	}
	n, y, w := len(rows), make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		y[i], w[i] = p.y[row], p.w[row]
	}
	weight := floats.Sum(w)
	materialise(&p.tested, p.design, rows)

	panels := pack[float64](thetas, p.design.Width())
	parallel.For(len(panels), func(k int) {
		q, s := &panels[k], borrow[float64]()
		defer s.release()
		stride := n + 3
		s.flat = slices.Grow(s.flat[:0], stride*len(q.points))[:stride*len(q.points)]
		loss, square := kernel.NewVector[float64](len(q.points)), kernel.NewVector[float64](len(q.points))
		for lo := 0; lo < n; lo += kernel.Block {
			x := p.tested.Slice(lo, min(n, lo+kernel.Block))
			eta := s.scores(&x, q)
			kernel.Transpose(s.flat[lo:], stride, eta)
			if p.loss == (Logistic{}) {
				kernel.Logistic(eta, y[lo:], w[lo:], loss, square)
			}
		}
		for lane, c := range q.points {
			visit(scored[c], Prediction{s.flat[lane*stride:][:n], loss[lane] / weight, square[lane] / weight})
		}
	})
}
