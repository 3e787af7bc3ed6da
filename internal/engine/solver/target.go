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
	last      []Fit // the last fold's, where each search begins
}

const (
	strongestScale, weakestScale = 2, 1e-4
	// The search narrows the path to this ratio, and further only to part variables that enter close together.
	closeRatio, closestRatio = 1.04, 1.0006
	// After so many guesses, it bisects.
	guesses = 8
)

func (c Candidate) scaled(scale float64) Candidate {
	c.L1, c.L2 = c.L1*scale, c.L2*scale
	return c
}

// bracket is one candidate's search. Its weak scale keeps too many variables, and its strong one does not.
type bracket struct {
	weak, strong, next float64
	stride             float64 // the logarithm of the least move: negative towards the weak end
	best               Fit
	done               bool
}

func (t *target) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	brackets, tries := make([]bracket, len(candidates)), make([]Candidate, len(candidates))
	for c := range brackets {
		if brackets[c] = (bracket{weak: weakestScale, strong: strongestScale, next: 1}); t.last != nil {
			brackets[c].next = t.last[c].Scale
		}
	}
	for round := 0; slices.ContainsFunc(brackets, func(b bracket) bool { return !b.done }); round++ {
		for c, candidate := range candidates {
			tries[c] = candidate.scaled(brackets[c].next)
		}
		fits, err := t.Solver.Fit(ctx, p, tries)
		if err != nil {
			return nil, err
		}
		for c, fit := range fits {
			if !brackets[c].done {
				brackets[c].narrow(fit, t.variables, round < guesses)
			}
		}
	}
	t.last = make([]Fit, len(brackets))
	for c, b := range brackets {
		t.last[c] = b.best
	}
	return slices.Clone(t.last), nil
}

// narrow takes in the fit at the scale that was next, and chooses another.
func (b *bracket) narrow(fit Fit, variables int, guess bool) {
	fit.Scale = b.next
	// Until a fit is small enough, the smallest stands in: forced variables may exceed the target.
	if fit.Variables <= variables {
		b.best, b.strong = fit, fit.Scale
	} else if b.weak = fit.Scale; b.strong == strongestScale {
		b.best = fit
	}
	ratio, short := b.strong/b.weak, b.best.Variables < variables && b.strong > 2*weakestScale
	if b.done = ratio <= closestRatio || ratio <= closeRatio && !short; b.done {
		return
	}
	// Guess that the variables double as the penalty halves, and hasten while that falls short.
	move := math.Log(max(float64(fit.Variables), 1) / (float64(variables) + 0.5))
	if b.stride *= 2; b.stride*move <= 0 {
		b.stride = math.Copysign(0.99*math.Log(closeRatio), move)
	}
	b.next *= math.Exp(math.Copysign(max(math.Abs(move), math.Abs(b.stride)), move))
	if !guess || b.next <= b.weak || b.next >= b.strong {
		b.next = math.Sqrt(b.weak * b.strong)
	}
}

func (t *target) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	polished, err := t.Solver.Polish(ctx, p, c.scaled(f.Scale), f)
	if polished.Scale = f.Scale; polished.Variables > max(t.variables, f.Variables) {
		return f, err // a variable on the point of entering must not break the promise
	}
	return polished, err
}
