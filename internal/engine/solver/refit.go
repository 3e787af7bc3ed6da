package solver

import "context"

// refit lets another solver choose the terms, and fits those without L1.
type refit struct {
	selector Solver
	loss     Loss
	batch    Batch
}

// second is the solver of the refit. Whatever chose its terms, a model of a
// binary outcome has to give probabilities.
func (r *refit) second(p *Problem) Solver {
	loss := r.loss
	if p.loss == (Logistic{}) {
		loss = p.loss
	}
	return narrowed{underLoss{&r.batch, loss, fastest}}
}

// relaxed is c on the terms of f alone.
func relaxed(c Candidate, f Fit) Candidate {
	c = c.scaled(f.Scale)
	c.L1, c.Only = 0, make([]bool, len(f.Coefficients))
	for j, b := range f.Coefficients {
		c.Only[j] = b != 0
	}
	return c
}

func (r *refit) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	chosen, err := r.selector.Fit(ctx, p, candidates)
	if err != nil {
		return nil, err
	}
	seconds := make([]Candidate, len(candidates))
	for c, first := range chosen {
		seconds[c] = relaxed(candidates[c], first)
	}
	var fits []Fit
	for again := true; again && err == nil; {
		fits, err = r.second(p).Fit(ctx, p, seconds)
		again = false
		for c, fit := range fits {
			for _, j := range p.runawayFlags(fit) {
				seconds[c].Only[j], again = false, true
			}
		}
	}
	for c := range fits {
		fits[c].Scale, fits[c].Trace = chosen[c].Scale, chosen[c].Trace
		if !chosen[c].Status.Selectable() {
			fits[c].Status, fits[c].KKT = chosen[c].Status, chosen[c].KKT
		}
	}
	return fits, err
}

func (r *refit) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	polished, err := r.second(p).Polish(ctx, p, relaxed(c, f), f)
	polished.Scale = f.Scale
	return polished, err
}
