package solver

import (
	"context"
	"slices"
)

// subset finds a good set of so many variables, by adding, dropping and
// swapping them. It searches on a quadratic model of the loss, fits what it
// found, and searches again from there for as long as the true objective falls.
type subset struct {
	size  int
	batch Batch
}

const subsetRounds = 20

func (s *subset) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	fits := make([]Fit, len(candidates))
	for c, candidate := range candidates {
		var best *iterate
		at := p.newIterate(candidate)
		at.b = p.null()
		p.certify([]*iterate{at})
		all, tried := slices.Clone(at.penalty), [][]bool{}
		fits[c] = p.failed(Separated)
		for range subsetRounds {
			candidate.Only = newSearch(p, all, at).find(ctx, s.size)
			if slices.ContainsFunc(tried, func(only []bool) bool { return slices.Equal(only, candidate.Only) }) {
				break
			}
			tried = append(tried, candidate.Only)
			found, err := s.batch.Fit(ctx, p, []Candidate{candidate})
			if err != nil {
				return nil, err
			}
			if flags := p.runawayFlags(found[0]); len(flags) > 0 {
				for _, j := range flags {
					all[j+1] = elasticNet{}
				}
				continue
			}
			if at = s.batch.iterates[0]; best != nil && !(at.objective() < best.objective()) {
				break
			}
			if best, fits[c] = at, found[0]; found[0].Status != Converged {
				break
			}
		}
	}
	return fits, nil
}

func (s *subset) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	return s.batch.Polish(ctx, p, relaxed(c, f), f)
}
