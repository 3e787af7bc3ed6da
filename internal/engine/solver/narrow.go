package solver

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// narrowed has a method read only the variables that its candidates' Only allows, where those are few.
type narrowed struct{ method method }

func (n narrowed) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	narrow, kept := ev.narrow(candidates)
	if narrow == nil {
		return n.method.fit(ctx, ev, candidates)
	}
	candidates = slices.Clone(candidates)
	for c := range candidates {
		candidates[c].Only = table.Gather(candidates[c].Only, kept)
	}
	fits, err := n.method.fit(ctx, newEvaluator(narrow, new(Workspace)), candidates)
	for c := range fits {
		fits[c] = ev.widen(fits[c], kept)
	}
	return fits, err
}

func (n narrowed) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	narrow, kept := ev.narrow([]Candidate{c})
	if narrow == nil || f.Status != Converged {
		return n.method.polish(ctx, ev, c, f)
	}
	c.Only = table.Gather(c.Only, kept)
	f.Coefficients = table.Gather(f.Coefficients, kept)
	polished, err := n.method.polish(ctx, newEvaluator(narrow, new(Workspace)), c, f)
	if err != nil {
		return Fit{}, err
	}
	return ev.widen(polished, kept), nil
}

// narrow returns the smaller problem, whose term j is p's term kept[j], or nil if it would not be much smaller.
func (p *Problem) narrow(candidates []Candidate) (narrow *Problem, kept []int) {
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
	narrow = p.Problem(design, fold, p.rows, p.final)
	narrow.meanIV = p.meanIV // so that each term keeps its penalty factor
	return narrow.WithLoss(p.loss), kept
}

// widen puts a fit of the narrow problem on p's terms.
func (p *Problem) widen(f Fit, kept []int) Fit {
	coefficients := make([]float64, len(p.terms))
	for j, to := range kept {
		coefficients[to] = f.Coefficients[j]
	}
	f.Coefficients = coefficients
	f.Separating = table.Gather(kept, f.Separating)
	return f
}
