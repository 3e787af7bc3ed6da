package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/spec"
)

// Huber is half the squared error up to Delta, and grows linearly beyond.
type Huber struct{ Delta float64 }

// At implements Loss. Beyond Delta it gives a little curvature where there is
// none, so that Newton steps exist for a term whose rows are all out there.
func (h Huber) At(eta, y float64) (loss, slope, curvature float64) {
	if miss := math.Abs(eta - y); miss > h.Delta {
		return h.Delta * (miss - h.Delta/2), math.Copysign(h.Delta, eta-y), 0.05 * h.Delta / miss
	}
	return Squared{}.At(eta, y)
}

// Link implements Loss.
func (Huber) Link(mean float64) float64 { return mean }

// LossOf returns a grid entry's loss. Huber's default delta is set once, on the
// final problem, so that all folds share it.
func LossOf(ctx context.Context, e spec.Entry, final *Problem) (Loss, error) {
	switch {
	case e.Loss == spec.Squared:
		return Squared{}, nil
	case e.Loss != spec.Huber:
		return final.loss, nil
	case e.HuberDelta > 0:
		return Huber{e.HuberDelta}, nil
	}
	delta, err := final.huberDelta(ctx)
	return Huber{delta}, err
}

// HuberDeviations is the delta, in standard deviations of the errors, that keeps
// 95% of the efficiency of least squares where they are normal.
const HuberDeviations = 1.345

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
			delta = max(HuberDeviations*stat.Quantile(0.5, stat.Empirical, misses, w)/0.6745, 1e-3*p.unit)
		})
		loss = Huber{delta}
	}
	return delta, nil
}
