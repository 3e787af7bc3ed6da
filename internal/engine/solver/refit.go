package solver

import "context"

// refit lets another method select the terms, and fits those again without L1, which undoes the lasso's
// shrinkage. It is the fully relaxed lasso (Meinshausen, 2007), also called post-lasso.
type refit struct {
	selector method
	loss     Loss // the selector's
	newton   proximalNewton
}

// refitter is the method of the second fit. Whatever loss selected its terms, a
// model of a binary outcome or a fraction has to give probabilities.
func (r *refit) refitter(p *Problem) method {
	loss := r.loss
	if p.properties.LogOdds {
		loss = p.loss
	}
	return narrowed{withLoss{&r.newton, loss, anyLayout}}
}

// relaxed is c without L1, on the terms of f alone.
func relaxed(c Candidate, f Fit) Candidate {
	c = c.scaled(f.Scale)
	c.L1 = 0
	c.Only = make([]bool, len(f.Coefficients))
	for j, b := range f.Coefficients {
		c.Only[j] = b != 0
	}
	return c
}

func (r *refit) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	selections, err := r.selector.fit(ctx, ev, candidates)
	if err != nil {
		return nil, err
	}
	relaxations := make([]Candidate, len(candidates))
	for c, selection := range selections {
		relaxations[c] = relaxed(candidates[c], selection)
	}
	fits, err := r.fitWithoutSeparatingFlags(ctx, ev, relaxations)
	if err != nil {
		return nil, err
	}
	for c, selection := range selections {
		fits[c].Scale = selection.Scale
		fits[c].Trace = selection.Trace
		if !selection.Status.Selectable() {
			fits[c].Status = selection.Status
			fits[c].KKT = selection.KKT
		}
	}
	return fits, nil
}

// fitWithoutSeparatingFlags takes flags that separate out of the candidates' Only, and fits again until none does.
func (r *refit) fitWithoutSeparatingFlags(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	for {
		fits, err := r.refitter(ev.Problem).fit(ctx, ev, candidates)
		if err != nil {
			return nil, err
		}
		dropped := false
		for c, fit := range fits {
			for _, j := range ev.separatingFlags(fit) {
				candidates[c].Only[j] = false
				dropped = true
			}
		}
		if !dropped {
			return fits, nil
		}
	}
}

func (r *refit) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	polished, err := r.refitter(ev.Problem).polish(ctx, ev, relaxed(c, f), f)
	polished.Scale = f.Scale
	return polished, err
}
