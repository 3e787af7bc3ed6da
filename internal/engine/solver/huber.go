package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
)

// CanEstimateHuberDelta reports whether the terms are few enough that a fit's own residuals show the size of the errors.
func (p *Problem) CanEstimateHuberDelta() bool { return len(p.terms) <= maxHessianTerms }

// HuberDelta estimates Huber's threshold as 1.345 robust standard deviations of the errors:
//
//	delta = 1.345 median|residual| / 0.6745
//
// The residuals are those of a light ridge fit, which is redone twice under
// Huber's loss so that outliers lose their influence.
func (ws *Workspace) HuberDelta(ctx context.Context, p *Problem) (float64, error) {
	const normalMAD = 0.6745 // the median absolute value of a standard normal
	if !p.varies {
		return 1, nil
	}
	var loss Loss = losses.Squared{}
	delta := 1.0
	for range 3 {
		fits, err := New(Settings{Loss: loss}, ws).Fit(ctx, p, []Candidate{{L2: 1e-3, Tolerance: 1e-5}})
		if err != nil {
			return 0, err
		}
		ws.Predict(p, fits, p.rows, func(_ int, fitted Prediction) {
			delta = max(losses.HuberDeviations*p.medianAbsoluteResidual(fitted.Eta)/normalMAD, 1e-3*p.outcomeScale)
		})
		loss = losses.Huber{Delta: delta}
	}
	return delta, nil
}

func (p *Problem) medianAbsoluteResidual(eta []float64) float64 {
	residuals := make([]float64, len(p.rows))
	w := make([]float64, len(p.rows))
	for i, row := range p.rows {
		residuals[i] = math.Abs(eta[i] - p.y[row])
		w[i] = p.w[row]
	}
	stat.SortWeighted(residuals, w)
	return stat.Quantile(0.5, stat.Empirical, residuals, w)
}
