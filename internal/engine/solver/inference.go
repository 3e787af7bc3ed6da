package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// standardErrors returns those of an unpenalised fit, or nil if its terms are collinear. Weights
// say how rows were sampled, not how many there were, so the covariance is the sandwich
//
//	dispersion H^-1 M H^-1
//
// where the bread H is the summed loss's Hessian, and the meat M is the same with the weights squared.
// The variance of a fraction does not follow from its mean, so there M sums the rows' squared gradients
// (Papke and Wooldridge 1996).
func (ev *evaluator) standardErrors(it *iterate) []float64 {
	n := len(it.b)
	theta := ev.theta(it.b)
	bread := termHessian[float64](ev.Problem, hessian[float64](ev, theta))
	atBound := make([]bool, n)
	estimated := 0.0
	for j, e := range it.penalty {
		atBound[j] = it.b[j] <= e.lower || it.b[j] >= e.upper
		if !atBound[j] {
			estimated++
			continue
		}
		for i := range n {
			bread.Row(i)[j] = 0
			bread.Row(j)[i] = 0
		}
		bread.Row(j)[j] = 1
	}
	var factor kernel.Cholesky
	if !factor.Factor(bread, make([]float64, n)) {
		return nil
	}
	squaredWeights := floats.MulTo(make([]float64, len(ev.w)), ev.w, ev.w)
	if ev.isFractional() {
		ev.weighByPearsonResiduals(it, squaredWeights)
	}
	squared := newEvaluator(ev.reweighted(ev.rows, squaredWeights, byRow), new(Workspace))
	meat := termHessian[float64](squared.Problem, hessian[float64](squared, theta))
	// Both matrices are means, so put their weights back.
	sumOfSquares := 0.0
	for _, row := range ev.rows {
		sumOfSquares += squaredWeights[row]
	}
	scale := ev.dispersion(it, estimated) * sumOfSquares / (ev.weight * ev.weight)

	errors := make([]float64, n)
	for j := range errors {
		if atBound[j] {
			errors[j] = math.NaN()
			continue
		}
		v := ev.contrast(j, atBound)
		factor.Solve(v)
		variance := 0.0
		for k := range n {
			variance += scale * v[k] * kernel.Dot(meat.Row(k), v)
		}
		errors[j] = math.Sqrt(variance)
	}
	return errors
}

func (p *Problem) isFractional() bool {
	return p.properties.LogOdds && slices.ContainsFunc(p.rows, func(row int32) bool { return p.y[row] > 0 && p.y[row] < 1 })
}

// weighByPearsonResiduals multiplies each row's weight by (y - p)^2 / (p (1 - p)), which
// turns its term of the Hessian into its squared gradient.
func (ev *evaluator) weighByPearsonResiduals(it *iterate, w []float64) {
	ev.ws.Predict(ev.Problem, []Fit{ev.toFit(it)}, ev.rows, func(_ int, fitted Prediction) {
		for i, row := range ev.rows {
			_, slope, curvature := ev.loss.At(fitted.Eta[i], ev.y[row])
			if curvature > 0 {
				w[row] *= slope * slope / curvature
			}
		}
	})
}

// contrast returns the combination of the standardised coefficients that is coefficient j in the data's units.
func (p *Problem) contrast(j int, atBound []bool) []float64 {
	v := kernel.NewVector[float64](p.dimension())
	if j > 0 {
		v[j] = 1 / p.terms[j-1].SD
		return v
	}
	v[0] = 1
	for k, term := range p.terms {
		if !atBound[k+1] {
			v[k+1] = -term.Mean / term.SD
		}
	}
	return v
}

// dispersion is the variance of a row's slope over its curvature: 1 for logistic
// loss, and the unbiased variance of the errors for squared loss.
func (ev *evaluator) dispersion(it *iterate, estimated float64) float64 {
	if ev.properties.LogOdds {
		return 1
	}
	var squares, curvatures float64
	ev.ws.Predict(ev.Problem, []Fit{ev.toFit(it)}, ev.rows, func(_ int, fitted Prediction) {
		for i, row := range ev.rows {
			_, slope, curvature := ev.loss.At(fitted.Eta[i], ev.y[row])
			squares += ev.w[row] * slope * slope
			curvatures += ev.w[row] * curvature
		}
	})
	n := float64(len(ev.rows))
	return squares / curvatures * n / (n - estimated)
}
