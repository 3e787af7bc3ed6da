package train

import (
	"context"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/solver"
)

// Without fits a trial's candidate to the tuning folds again, leaving out each of some variables in turn.
// The other terms are as they were, so bins are not made again. It gives nil for trees, and no final fits.
func (g *Grid) Without(ctx context.Context, t *Trial, variables []string) ([]*Trial, error) {
	for _, f := range g.fitters {
		if l, ok := f.(*linear); ok && slices.Contains(g.members[f], t) && len(variables) > 0 {
			return l.without(ctx, l.candidates[slices.Index(g.members[f], t)], variables)
		}
	}
	return nil, nil
}

func (l *linear) without(ctx context.Context, c solver.Candidate, variables []string) ([]*Trial, error) {
	g := l.grid
	trials := make([]*Trial, len(variables))
	for i := range trials {
		trials[i] = &Trial{Folds: make([]Fit, len(g.Folds))}
	}
	c.Inference = false
	s := l.newSolver()
	for k, fold := range g.Folds {
		candidates := slices.Repeat([]solver.Candidate{c}, len(variables))
		for i, name := range variables {
			candidates[i].Only = termsWithout(fold.Features, name)
		}
		fits, err := (&linearRun{grid: g, solver: s, candidates: candidates, chain: g.chain[k : k+1]}).next(ctx)
		if err != nil {
			return nil, err
		}
		for i, fit := range fits {
			trials[i].Folds[k] = fit
		}
	}
	return trials, nil
}

// termsWithout marks the terms that use a variable neither alone nor in an interaction.
func termsWithout(f *features.Fold, variable string) []bool {
	interactions, _ := expression.NewSet(f.Derived) // the fold has evaluated them
	allowed := make([]bool, len(f.Terms))
	for j, t := range f.Terms {
		inInteraction := t.Interaction && slices.Contains(interactions.Origins(t.Variable), variable)
		allowed[j] = t.Variable != variable && !inInteraction
	}
	return allowed
}

// EachTuningScore gives visit the linear scores of tuning fold k's test rows by each of some trials.
// It may call visit concurrently, and the scores last only for the call.
func (g *Grid) EachTuningScore(k int, trials []*Trial, visit func(trial int, scores []float64)) {
	fold := g.Folds[k]
	var fits []solver.Fit
	var places []int
	for i, t := range trials {
		if fit := &t.Folds[k]; fit.Trees != nil {
			visit(i, g.Scores(fold, fit, fold.Test))
		} else {
			fits = append(fits, fit.Fit)
			places = append(places, i)
		}
	}
	g.workspace.Predict(g.chain[k].solver, fits, fold.Test, func(c int, p solver.Prediction) { visit(places[c], p.Eta) })
}
