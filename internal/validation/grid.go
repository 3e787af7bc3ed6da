package validation

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/solver"
	"github.com/ballast-risk/ballast/internal/spec"
)

// InterceptOnly is the method of the candidate that every grid ends with.
const InterceptOnly = "intercept_only"

// Candidate is one model of the grid. Alpha and Lambda are NaN where they do not apply.
type Candidate struct {
	ID             int // from 1
	Method, Solver string
	Alpha, Lambda  float64

	setting solver.Candidate
}

// expand lists the grid's candidates. Paths are set by the final problem, so
// that all folds share them.
func expand(ctx context.Context, entries spec.Grid, final *solver.Problem) ([]Candidate, error) {
	var candidates []Candidate
	add := func(e spec.Entry, alpha, lambda float64, setting solver.Candidate) {
		setting.Tolerance = e.Tolerance
		candidates = append(candidates, Candidate{len(candidates) + 1, e.Method, e.Solver, alpha, lambda, setting})
	}
	largestL1, err := final.LargestL1(ctx)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	for _, e := range entries {
		if e.Method == spec.Unpenalized {
			add(e, nan, nan, solver.Candidate{})
		}
		for _, alpha := range e.Alpha {
			for _, lambda := range path(e.Lambda, alpha, largestL1, final.Curvature()) {
				add(e, alpha, lambda, solver.Candidate{L1: lambda * alpha, L2: lambda * (1 - alpha)})
			}
		}
	}
	add(spec.Entry{Method: InterceptOnly, Solver: "auto", Tolerance: 1e-5}, nan, nan, solver.Candidate{InterceptOnly: true})
	return candidates, nil
}

// path returns the lambdas to try at one alpha, falling log-evenly.
func path(l spec.Lambda, alpha, largestL1, curvature float64) []float64 {
	if l.Values != nil {
		return l.Values
	}
	top, ratio := largestL1/alpha, 1e-3
	if alpha == 0 {
		// No L2 zeroes a coefficient, so span from a hundredth of each to nearly all of it.
		top, ratio = 100*curvature, 1e-5
	}
	if !(top > 0) {
		top = 1 // there is nothing to penalise, so any path will do
	}
	if l.MinRatio > 0 {
		ratio = l.MinRatio
	} else if l2 := top * (1 - alpha); l2*ratio > 1e-3 {
		// L2 does not scale with the outcome: one in dollars would never be fitted.
		ratio = 1e-3 / l2
	}
	lambdas := make([]float64, l.Count)
	for i := range lambdas {
		lambdas[i] = top * math.Pow(ratio, float64(i)/float64(l.Count-1))
	}
	return lambdas
}
