package solver

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// narrowed has a solver read only the variables that its candidates' Only
// allows, where those are few.
type narrowed struct{ Solver }

// narrow returns the smaller problem, whose term j is p's term kept[j], or nil
// if it would not be much smaller.
func (p *Problem) narrow(candidates []Candidate) (small *Problem, kept []int) {
	used := map[string]bool{}
	for _, c := range candidates {
		for j, allowed := range c.Only {
			if allowed {
				used[p.terms[j].Variable] = true
			}
		}
	}
	if 2*len(used) > len(p.fold.Variables) {
		return nil, nil
	}
	fold, design, kept := p.design.Narrow(p.fold, used)
	small = NewData(p.loss, p.y, p.w).Problem(design, fold, p.rows, p.final)
	small.meanIV = p.meanIV
	return small, kept
}

// widen puts a fit of the narrow problem on p's terms.
func (p *Problem) widen(f Fit, kept []int) Fit {
	coefficients := make([]float64, len(p.terms))
	for j, to := range kept {
		coefficients[to] = f.Coefficients[j]
	}
	f.Coefficients, f.Separating = coefficients, table.Gather(kept, f.Separating)
	return f
}

func (n narrowed) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	small, kept := p.narrow(candidates)
	if small == nil {
		return n.Solver.Fit(ctx, p, candidates)
	}
	candidates = slices.Clone(candidates)
	for c := range candidates {
		candidates[c].Only = table.Gather(candidates[c].Only, kept)
	}
	fits, err := n.Solver.Fit(ctx, small, candidates)
	for c := range fits {
		fits[c] = p.widen(fits[c], kept)
	}
	return fits, err
}

func (n narrowed) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	small, kept := p.narrow([]Candidate{c})
	if small == nil || f.Status != Converged {
		return n.Solver.Polish(ctx, p, c, f)
	}
	c.Only, f.Coefficients = table.Gather(c.Only, kept), table.Gather(f.Coefficients, kept)
	polished, err := n.Solver.Polish(ctx, small, c, f)
	if err != nil {
		return Fit{}, err
	}
	return p.widen(polished, kept), nil
}
