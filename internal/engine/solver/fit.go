package solver

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Status says how a fit ended.
type Status string

// The ways in which a fit can end.
const (
	Converged      Status = "converged"
	Stopped        Status = "stopped" // ended as configured, by a solver that does not aim at the certificate
	IterationLimit Status = "iteration_limit"
	Diverged       Status = "diverged"
	Separated      Status = "separated"
	NoData         Status = "no_data"
)

// Selectable reports whether a fit that ended so may become the model.
func (s Status) Selectable() bool { return s == Converged || s == Stopped }

// Candidate is one point of a grid: the strengths of its two penalties on the
// standardised scale, and the certificate that it must reach.
type Candidate struct {
	L1, L2    float64
	Tolerance float64
	// InterceptOnly leaves out every term, even a forced one.
	InterceptOnly bool
	// Only, if set, has an entry per term, and leaves out those that are false.
	Only []bool
	// L1By and L2By, if set, multiply the strengths by variable.
	L1By, L2By spec.Strength
	IVWeighted bool
	MaxAbs     float64 // bounds every standardised coefficient; 0 for none
	// Inference asks for standard errors, which hold only without a penalty.
	Inference bool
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
	// Variables counts the source columns that have a coefficient.
	Variables int
	// Scale multiplies the candidate's strengths. It is 1 unless a target set them.
	Scale float64
	// StandardErrors, the intercept's first, are in the data's units. A term held at a bound has NaN.
	StandardErrors []float64
	// Separating lists the terms that ran off to infinity, by their place in Coefficients.
	Separating []int
	// Outliers counts the rows that a recursive fit all but ignored.
	Outliers int
	Trace    []TracePoint
}

// TracePoint is a solver's state after some steps, or epochs for a stochastic one.
type TracePoint struct {
	Step           int
	Objective, KKT float64
}

// thinned appends a point, but keeps only about a dozen for each doubling of the steps.
func thinned(trace []TracePoint, point TracePoint) []TracePoint {
	if n := len(trace); n >= 2 && float64(trace[n-1].Step) < 1.06*float64(trace[n-2].Step) {
		trace = trace[:n-1]
	}
	return append(trace, point)
}

// failed is a fit with nothing to show.
func (p *Problem) failed(status Status) Fit {
	nan := math.NaN()
	return Fit{Status: status, KKT: nan, TrainLoss: nan, Intercept: nan, Scale: 1, Coefficients: make([]float64, len(p.terms))}
}

// report turns a finished iterate into a Fit.
func (p *Problem) report(it *iterate) Fit {
	if !metrics.Finite(it.loss + it.kkt) {
		return p.failed(Diverged)
	}
	f := Fit{Status: Converged, KKT: it.kkt / p.unit, TrainLoss: it.loss, Intercept: it.b[0], Scale: 1, Trace: it.trace, Coefficients: make([]float64, len(p.terms))}
	if !it.converged() {
		f.Status = IterationLimit
	}
	counted := "" // a variable's terms are adjacent
	for j, term := range p.terms {
		if b := it.b[j+1]; b != 0 {
			if term.Variable != counted {
				f.Variables, counted = f.Variables+1, term.Variable
			}
			f.Coefficients[j] = b / term.SD
			f.Intercept -= f.Coefficients[j] * term.Mean
			f.Size += math.Abs(b)
		}
	}
	return f
}

// conclude reports on iterates that have ended.
func (p *Problem) conclude(ctx context.Context, candidates []Candidate, its []*iterate) ([]Fit, error) {
	fits := make([]Fit, len(its))
	parallel.For(len(its), func(c int) { fits[c] = p.report(its[c]) })
	err := p.markSeparated(ctx, its, fits)
	for c, it := range its {
		if p.final && candidates[c].Inference && fits[c].Status == Converged {
			fits[c].StandardErrors = p.via(byRow).standardErrors(it)
		}
	}
	return fits, err
}

// concludeStopped is conclude for a solver that ends by its own clock.
func (p *Problem) concludeStopped(ctx context.Context, candidates []Candidate, its []*iterate) ([]Fit, error) {
	fits, err := p.conclude(ctx, candidates, its)
	for c := range fits {
		switch f := &fits[c]; {
		case f.TrainLoss > 100*p.nullLoss:
			f.Status = Diverged
		case f.Status == Converged, f.Status == IterationLimit:
			f.Status = Stopped
		}
	}
	return fits, err
}

// coefficients is the inverse of report.
func (p *Problem) coefficients(f Fit) []float64 {
	return p.standardise(f, table.Sequence(len(p.terms)))
}

// standardise reads a fit on other terms. Term j's coefficient is the fit's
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
