// Package solver minimises a weighted mean loss plus a penalty, on standardised
// terms. It fits all the candidates of a grid together, and carries their work
// from one fold to the next. docs/methods.md has the mathematics.
package solver

import "math"

// Status says how a fit ended.
type Status string

// The ways in which a fit can end.
const (
	Converged      Status = "converged"
	IterationLimit Status = "iteration_limit"
	Diverged       Status = "diverged"
	Separated      Status = "separated"
	NoData         Status = "no_data"
)

// Selectable reports whether a fit that ended so may become the model.
func (s Status) Selectable() bool { return s == Converged }

// Candidate is one point of a grid: the strengths of its two penalties on the
// standardised scale, and the certificate that it must reach.
type Candidate struct {
	L1, L2    float64
	Tolerance float64
	// InterceptOnly leaves out every term, even a forced one.
	InterceptOnly bool
}

// Fit is one candidate's solution on one fold.
type Fit struct {
	Status Status
	// KKT is the largest entry of the smallest subgradient, from all training rows.
	KKT       float64
	TrainLoss float64
	// Intercept and Coefficients, one per term, are in the data's own units.
	Intercept    float64
	Coefficients []float64
	// Size is the L1 norm of the standardised coefficients.
	Size float64
}

// failed is a fit with nothing to show.
func (p *Problem) failed(status Status) Fit {
	nan := math.NaN()
	return Fit{Status: status, KKT: nan, TrainLoss: nan, Intercept: nan, Coefficients: make([]float64, len(p.terms))}
}

// report turns a finished iterate into a Fit.
func (p *Problem) report(it *iterate) Fit {
	if !finite(it.loss + it.kkt) {
		return p.failed(Diverged)
	}
	f := Fit{Status: Converged, KKT: it.kkt / p.unit, TrainLoss: it.loss, Intercept: it.b[0], Coefficients: make([]float64, len(p.terms))}
	if !it.converged() {
		f.Status = IterationLimit
	}
	for j, term := range p.terms {
		if b := it.b[j+1]; b != 0 {
			f.Coefficients[j] = b / term.SD
			f.Intercept -= f.Coefficients[j] * term.Mean
			f.Size += math.Abs(b)
		}
	}
	return f
}

// standardise is the inverse of report. Term j's coefficient is the fit's
// from[j]th, or 0 where that is negative.
func (p *Problem) standardise(f Fit, from []int32) []float64 {
	b := make([]float64, len(p.parts))
	b[0] = f.Intercept
	for j, term := range p.terms {
		if from[j] >= 0 {
			b[j+1] = f.Coefficients[from[j]] * term.SD
			b[0] += f.Coefficients[from[j]] * term.Mean
		}
	}
	return b
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
