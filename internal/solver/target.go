package solver

import (
	"context"
	"math"
	"slices"
)

// target finds, in each fold, the weakest penalty that keeps at most so many
// variables. Its candidates' own strengths are the top of the path.
type target struct {
	Solver
	variables int
}

// The search narrows the path from a ratio of 20,000 to one of 1.04, and
// further only to part variables that enter close together.
const (
	strongestScale, weakestScale = 2, 1e-4
	bisections, mostBisections   = 8, 14
)

func (c Candidate) scaled(scale float64) Candidate {
	c.L1, c.L2 = c.L1*scale, c.L2*scale
	return c
}

func (t target) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	best, tries := make([]Fit, len(candidates)), make([]Candidate, len(candidates))
	spans := make([]struct{ weak, strong float64 }, len(candidates))
	for c := range spans {
		spans[c].weak, spans[c].strong = weakestScale, strongestScale
	}
	middle := func(c int) float64 { return math.Sqrt(spans[c].weak * spans[c].strong) }
	short := func(f Fit) bool { return f.Variables < t.variables && f.Scale > 2*weakestScale }
	for round := 0; round < bisections || round < mostBisections && slices.ContainsFunc(best, short); round++ {
		for c, candidate := range candidates {
			tries[c] = candidate.scaled(middle(c))
		}
		fits, err := t.Solver.Fit(ctx, p, tries)
		if err != nil {
			return nil, err
		}
		for c, fit := range fits {
			fit.Scale = middle(c)
			// Until a fit is small enough, the smallest stands in: forced variables may exceed the target.
			if fit.Variables <= t.variables {
				best[c], spans[c].strong = fit, fit.Scale
			} else if spans[c].weak = fit.Scale; spans[c].strong == strongestScale {
				best[c] = fit
			}
		}
	}
	return best, nil
}

func (t target) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	polished, err := t.Solver.Polish(ctx, p, c.scaled(f.Scale), f)
	if polished.Scale = f.Scale; polished.Variables > max(t.variables, f.Variables) {
		return f, err // a variable on the point of entering must not break the promise
	}
	return polished, err
}
