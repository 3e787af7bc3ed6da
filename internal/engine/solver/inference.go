package solver

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// standardErrors returns those of an unpenalised fit, or nil if its terms are
// collinear. Weights say how rows were sampled, not how many there were, so the
// covariance is H^-1 M H^-1, where M is H with the weights squared.
func (p *Problem) standardErrors(it *iterate) []float64 {
	n, estimated, theta := len(it.b), 0.0, p.theta(it.b)
	bread := termHessian[float64](p, hessian[float64](p, theta))
	held := make([]bool, n)
	for j, e := range it.penalty {
		if held[j] = it.b[j] <= e.lower || it.b[j] >= e.upper; !held[j] {
			estimated++
			continue
		}
		for i := range n {
			bread.Row(i)[j], bread.Row(j)[i] = 0, 0
		}
		bread.Row(j)[j] = 1
	}
	var factor kernel.Cholesky
	if !factor.Factor(bread, make([]float64, n)) {
		return nil
	}
	squares := floats.MulTo(make([]float64, len(p.w)), p.w, p.w)
	twice := NewData(p.loss, p.y, squares).problem(p.design, p.terms, p.parts, p.rows)
	meat := termHessian[float64](twice, hessian[float64](twice, theta))
	sumOfSquares := 0.0
	for _, row := range p.rows {
		sumOfSquares += squares[row]
	}
	scale := p.dispersion(it, estimated) * sumOfSquares / (p.weight * p.weight)

	errors := make([]float64, n)
	for j := range errors {
		// The coefficient in the data's units is this combination of the standardised ones.
		v := kernel.NewVector[float64](n)
		if v[j] = 1; j > 0 {
			v[j] /= p.terms[j-1].SD
		}
		for k, term := range p.terms {
			if j == 0 && !held[k+1] {
				v[k+1] = -term.Mean / term.SD
			}
		}
		factor.Solve(v)
		for k := range n {
			errors[j] += scale * v[k] * kernel.Dot(meat.Row(k), v)
		}
		if errors[j] = math.Sqrt(errors[j]); held[j] {
			errors[j] = math.NaN()
		}
	}
	return errors
}

// dispersion is the variance of a row's slope over its curvature: 1 for logistic
// loss, and the unbiased variance of the errors for squared loss.
func (p *Problem) dispersion(it *iterate, estimated float64) float64 {
	if p.loss == (Logistic{}) {
		return 1
	}
	var squares, curvatures float64
	p.Predict([]Fit{p.report(it)}, p.rows, func(_ int, fitted Prediction) {
		for i, row := range p.rows {
			_, slope, curvature := p.loss.At(fitted.Eta[i], p.y[row])
			squares, curvatures = squares+p.w[row]*slope*slope, curvatures+p.w[row]*curvature
		}
	})
	n := float64(len(p.rows))
	return squares / curvatures * n / (n - estimated)
}
