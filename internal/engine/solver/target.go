package solver

import (
	"context"
	"math"
	"slices"
)

// targetSearch finds, in each fold, the weakest penalty that keeps at most so many variables. It
// brackets a scale on each candidate's strengths, which are the top of its path, and narrows
// the bracket first by extrapolation and then by bisection, both on the logarithm of the scale.
type targetSearch struct {
	method    method
	variables int
	last      []Fit // the last fold's, where each search begins
}

const (
	strongestScale = 2
	weakestScale   = 1e-4
	// A bracket is narrowed to closeRatio, and on to closestRatio only to part variables that enter close together.
	closeRatio   = 1.04
	closestRatio = 1.0006
	// After so many extrapolations, the search bisects.
	maxExtrapolations = 8
)

// bracket is one candidate's search. Its weak scale keeps too many variables, and its strong one does not.
type bracket struct {
	weak, strong, next float64
	leastMove          float64 // in the logarithm of the scale: negative towards the weak end
	best               Fit
	done               bool
}

func (t *targetSearch) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	brackets := make([]bracket, len(candidates))
	for c := range brackets {
		brackets[c] = bracket{weak: weakestScale, strong: strongestScale, next: 1}
		if t.last != nil {
			brackets[c].next = t.last[c].Scale
		}
	}
	trials := make([]Candidate, len(candidates))
	for round := 0; slices.ContainsFunc(brackets, func(b bracket) bool { return !b.done }); round++ {
		for c, candidate := range candidates {
			trials[c] = candidate.scaled(brackets[c].next)
		}
		fits, err := t.method.fit(ctx, ev, trials)
		if err != nil {
			return nil, err
		}
		for c, fit := range fits {
			if !brackets[c].done {
				brackets[c].update(fit, t.variables, round < maxExtrapolations)
			}
		}
	}
	t.last = make([]Fit, len(brackets))
	for c, b := range brackets {
		t.last[c] = b.best
	}
	return slices.Clone(t.last), nil
}

// update takes in the fit at the scale that was next, and chooses another.
func (b *bracket) update(fit Fit, target int, extrapolate bool) {
	fit.Scale = b.next
	if fit.Variables <= target {
		b.strong = fit.Scale
		b.best = fit
	} else {
		b.weak = fit.Scale
		// Until a fit is small enough, the smallest stands in: forced variables may exceed the target.
		if b.strong == strongestScale {
			b.best = fit
		}
	}
	ratio := b.strong / b.weak
	belowTarget := b.best.Variables < target && b.strong > 2*weakestScale
	b.done = ratio <= closestRatio || ratio <= closeRatio && !belowTarget
	if b.done {
		return
	}
	// Assume that the variables double as the penalty halves. The least move doubles while the direction holds.
	move := math.Log(max(float64(fit.Variables), 1) / (float64(target) + 0.5))
	b.leastMove *= 2
	if b.leastMove*move <= 0 {
		b.leastMove = math.Copysign(0.99*math.Log(closeRatio), move)
	}
	b.next *= math.Exp(math.Copysign(max(math.Abs(move), math.Abs(b.leastMove)), move))
	if !extrapolate || b.next <= b.weak || b.next >= b.strong {
		b.next = math.Sqrt(b.weak * b.strong)
	}
}

func (t *targetSearch) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	polished, err := t.method.polish(ctx, ev, c.scaled(f.Scale), f)
	if polished.Variables > max(t.variables, f.Variables) {
		return f, err // a variable on the point of entering must not break the target
	}
	polished.Scale = f.Scale
	return polished, err
}
