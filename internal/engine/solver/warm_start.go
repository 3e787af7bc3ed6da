package solver

import (
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// lastFold is the fold that an algorithm fitted last, from which the next is warm-started.
type lastFold struct {
	problem *Problem // nil before the first
	fits    []Fit
}

// starts returns each candidate's last fit on the terms of p, or nil where it did not converge.
func (l lastFold) starts(p *Problem, candidates int) [][]float64 {
	starts := make([][]float64, candidates)
	if l.problem == nil {
		return starts
	}
	position := make(map[string]int32, len(l.problem.terms)) // from 1, so that a new term has 0
	for j, term := range l.problem.terms {
		position[term.Name] = int32(j + 1)
	}
	from := make([]int32, len(p.terms))
	for j, term := range p.terms {
		from[j] = position[term.Name] - 1
	}
	parallel.For(len(l.fits), func(c int) {
		if l.fits[c].Status == Converged {
			starts[c] = p.standardisedFrom(l.fits[c], from)
		}
	})
	return starts
}

// iterates starts each candidate from its last fit, or else from the intercept-only model.
func (l lastFold) iterates(p *Problem, candidates []Candidate) []*iterate {
	its := make([]*iterate, len(candidates))
	for c, start := range l.starts(p, len(candidates)) {
		if start == nil {
			start = p.nullCoefficients()
		}
		its[c] = p.newIterate(candidates[c])
		its[c].startAt(p, start)
	}
	return its
}
