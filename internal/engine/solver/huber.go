package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// LossOf returns a grid entry's loss. Huber's default delta is set once, on the
// final problem, so that all folds share it.
func LossOf(ctx context.Context, e spec.Entry, final *Problem) (Loss, error) {
	kind := losses.Named(e.Loss)
	switch {
	case e.Loss == "":
		return final.loss, nil
	case !kind.Robust || e.HuberDelta > 0:
		return kind.New(e.HuberDelta), nil
	}
	delta, err := final.huberDelta(ctx)
	return kind.New(delta), err
}

// huberDelta is the default delta. The deviation of the errors comes from
// the median miss of a light ridge fit, redone twice as outliers lose their pull.
func (p *Problem) huberDelta(ctx context.Context) (float64, error) {
	var loss Loss = Squared{}
	delta := 1.0
	for round := 0; round < 3 && p.varies; round++ {
		fits, err := underLoss{&Batch{}, loss, fastest}.Fit(ctx, p, []Candidate{{L2: 1e-3, Tolerance: 1e-5}})
		if err != nil {
			return 0, err
		}
		p.Predict(fits, p.rows, func(_ int, fitted Prediction) {
			misses, w := slices.Clone(fitted.Eta), make([]float64, len(p.rows))
			for i, row := range p.rows {
				misses[i], w[i] = math.Abs(misses[i]-p.y[row]), p.w[row]
			}
			stat.SortWeighted(misses, w)
			delta = max(losses.HuberDeviations*stat.Quantile(0.5, stat.Empirical, misses, w)/0.6745, 1e-3*p.unit)
		})
		loss = losses.Huber{Delta: delta}
	}
	return delta, nil
}
