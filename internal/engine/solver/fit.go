package solver

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Status says how a fit ended.
type Status string

// The ways in which a fit can end.
const (
	Converged      Status = "converged"
	Stopped        Status = "stopped" // ended as configured, by a solver that does not aim at a tolerance
	IterationLimit Status = "iteration_limit"
	Diverged       Status = "diverged"
	Separated      Status = "separated"
	NoData         Status = "no_data"
)

// Selectable reports whether a fit that ended so may become the model.
func (s Status) Selectable() bool { return s == Converged || s == Stopped }

// Candidate is one point of a grid: the strengths of its two penalties on the
// standardised scale, and the KKT violation that it must get within.
type Candidate struct {
	L1, L2    float64
	Tolerance float64
	// InterceptOnly leaves out every term, even a forced one.
	InterceptOnly bool
	// Only, if set, has an entry per term, and leaves out those that are false.
	Only []bool
	// L1By and L2By, if set, multiply the strengths by variable.
	L1By, L2By func(variable string) float64
	IVWeighted bool
	MaxAbs     float64 // bounds every standardised coefficient; 0 for none
	// Inference asks for standard errors, which hold only without a penalty.
	Inference bool
	// Near, if set, is a fit to like rows. Proximal Newton starts from it where it has no fold before.
	Near *Solved
}

// Solved is a fit with its problem.
type Solved struct {
	Problem *Problem
	Fit     Fit
}

// scaled returns the candidate with both strengths multiplied.
func (c Candidate) scaled(scale float64) Candidate {
	c.L1 *= scale
	c.L2 *= scale
	return c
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

// appendThinned appends a point, but keeps only about a dozen for each doubling of the steps.
func appendThinned(trace []TracePoint, point TracePoint) []TracePoint {
	n := len(trace)
	if n >= 2 && float64(trace[n-1].Step) < 1.06*float64(trace[n-2].Step) {
		trace = trace[:n-1]
	}
	return append(trace, point)
}

// failedFit is a fit with nothing to show.
func (p *Problem) failedFit(status Status) Fit {
	nan := math.NaN()
	return Fit{Status: status, KKT: nan, TrainLoss: nan, Intercept: nan, Scale: 1, Coefficients: make([]float64, len(p.terms))}
}

// toFit turns a finished iterate into a Fit, in the data's units.
func (p *Problem) toFit(it *iterate) Fit {
	if !metrics.Finite(it.loss + it.kkt) {
		return p.failedFit(Diverged)
	}
	f := Fit{
		Status:       Converged,
		KKT:          it.kkt / p.outcomeScale,
		TrainLoss:    it.loss,
		Intercept:    it.b[0],
		Coefficients: make([]float64, len(p.terms)),
		Scale:        1,
		Trace:        it.trace,
	}
	if !it.converged() {
		f.Status = IterationLimit
	}
	lastCounted := "" // a variable's terms are adjacent
	for j := range p.terms {
		term, b := &p.terms[j], it.b[j+1]
		if b == 0 {
			continue
		}
		if term.Variable != lastCounted && !term.Interaction {
			f.Variables++
			lastCounted = term.Variable
		}
		f.Coefficients[j] = b / term.SD
		f.Intercept -= f.Coefficients[j] * term.Mean
		f.Size += math.Abs(b)
	}
	return f
}

// finish turns iterates into fits, tests them for separation, and adds any standard errors.
func (ev *evaluator) finish(ctx context.Context, candidates []Candidate, its []*iterate) ([]Fit, error) {
	fits := make([]Fit, len(its))
	parallel.For(len(its), func(c int) { fits[c] = ev.toFit(its[c]) })
	err := ev.markSeparated(ctx, its, fits)
	for c, it := range its {
		if ev.final && candidates[c].Inference && fits[c].Status == Converged {
			fits[c].StandardErrors = ev.inLayout(byRow).standardErrors(it)
		}
	}
	return fits, err
}

// finishStopped is finish for an algorithm that ends after a set amount of work.
func (ev *evaluator) finishStopped(ctx context.Context, candidates []Candidate, its []*iterate) ([]Fit, error) {
	fits, err := ev.finish(ctx, candidates, its)
	for c := range fits {
		f := &fits[c]
		switch {
		case f.TrainLoss > 100*ev.nullLoss:
			f.Status = Diverged
		case f.Status == Converged, f.Status == IterationLimit:
			f.Status = Stopped
		}
	}
	return fits, err
}

// standardised returns a fit's b. It is the inverse of toFit.
func (p *Problem) standardised(f Fit) []float64 {
	return p.standardisedFrom(f, table.Sequence(len(p.terms)))
}

// standardisedFrom reads a fit on other terms. Term j's coefficient is the fit's
// from[j]th, or 0 where that is negative.
func (p *Problem) standardisedFrom(f Fit, from []int32) []float64 {
	b := make([]float64, p.dimension())
	b[0] = f.Intercept
	for j, term := range p.terms {
		if from[j] >= 0 {
			b[j+1] = f.Coefficients[from[j]] * term.SD
			b[0] += f.Coefficients[from[j]] * term.Mean
		}
	}
	return b
}
