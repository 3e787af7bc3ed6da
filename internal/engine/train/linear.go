package train

import (
	"context"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// linear is the fitter of the methods whose model is a coefficient for each term.
type linear struct {
	grid     *Grid
	entry    spec.Entry
	loss     solver.Loss
	settings []solver.Candidate
	polisher solver.Solver
}

// addLinear adds an entry's candidates, to an earlier entry's fitter if it can share that.
func (g *Grid) addLinear(ctx context.Context, index int, e spec.Entry) error {
	loss, err := solver.LossOf(ctx, e, g.final.solver)
	if err != nil {
		return err
	}
	points, err := strengths(ctx, e, g.final.solver.Under(loss))
	if err != nil {
		return err
	}
	l := &linear{grid: g, entry: e, loss: loss}
	l.polisher = l.newSolver()
	for _, f := range g.fitters {
		if other, ok := f.(*linear); ok && solver.Shares(other.entry, e) {
			l = other
		}
	}
	trials := make([]*Trial, len(points))
	for i, point := range points {
		setting := point.setting
		setting.Tolerance = e.Tolerance
		setting.MaxAbs = e.MaxAbs
		setting.IVWeighted = e.IVWeighted
		setting.InterceptOnly = e.Method == record.InterceptOnly
		setting.Inference = e.Method == spec.Unpenalized
		l.settings = append(l.settings, setting)
		trials[i] = &Trial{Alpha: point.alpha, Lambda: point.lambda, maxAbs: e.MaxAbs, polish: l.polish(setting)}
	}
	g.add(l, index, e, trials...)
	return nil
}

func (l *linear) newSolver() solver.Solver {
	return solver.New(l.entry, l.loss, l.grid.Spec.Validation.Seed)
}

func (l *linear) polish(setting solver.Candidate) func(context.Context, Fit) (Fit, error) {
	return func(ctx context.Context, fit Fit) (_ Fit, err error) {
		final := l.grid.final.solver
		final.Forget()
		fit.Fit, err = l.polisher.Polish(ctx, final, setting, fit.Fit)
		return fit, err
	}
}

// linearRun fits some of a linear fitter's candidates along a chain.
type linearRun struct {
	data     *Data
	solver   solver.Solver
	settings []solver.Candidate
	chain    []problem      // those still to come
	solved   [][]solver.Fit // of the first few of them
}

func (l *linear) start(candidates interval, chain []problem) run {
	return &linearRun{data: l.grid.Data, solver: l.newSolver(), settings: l.settings[candidates.from:candidates.to], chain: chain}
}

func (r *linearRun) next(ctx context.Context) (_ []Fit, err error) {
	if len(r.solved) == 0 {
		problems := make([]*solver.Problem, len(r.chain))
		for k, p := range r.chain {
			problems[k] = p.solver
		}
		r.solved, err = solver.FitAhead(ctx, r.solver, problems, r.settings)
		if err != nil {
			return nil, err
		}
	}
	p, solved := r.chain[0], r.solved[0]
	r.chain = r.chain[1:]
	r.solved = r.solved[1:]

	fits := make([]Fit, len(solved))
	for c := range fits {
		fits[c] = Fit{Fit: solved[c], Test: metrics.NoScores()}
		if p.Fold != r.data.Final {
			fits[c].Trace = nil // only the final fit's is shown
		}
	}
	scorer := r.data.scorer(p.Fold)
	p.solver.Predict(solved, p.Test, func(c int, predicted solver.Prediction) {
		fits[c].Test = scorer.Scores(predicted.Eta, predicted.Loss, predicted.SquaredError)
	})
	return fits, nil
}

func (l *linear) grain() grain {
	switch {
	case l.byColumn(): // each fit starts from the one before it on the path
		return grain{candidates: len(l.settings), folds: 1}
	case l.entry.BatchSize > 0, l.entry.Method == spec.RLS:
		return grain{candidates: 16, folds: 1}
	case l.firstOrder():
		return grain{candidates: 16, folds: 6}
	}
	// Candidates share Hessians, and a cold start costs about two warm folds.
	return grain{candidates: 250, folds: 6}
}

func (l *linear) byColumn() bool { return l.grid.final.solver.ByColumn(l.entry) }

func (l *linear) firstOrder() bool {
	return l.entry.Nonconvex() || l.entry.Solver == spec.GD || l.entry.Solver == spec.FISTA
}

func (l *linear) cost(_ int, rows, terms float64) float64 {
	pass, hessian := 3e-11*rows*terms, 2e-11*rows*terms*terms
	switch {
	case l.byColumn():
		return 1e-8 * rows * terms
	case l.entry.Method == spec.RLS:
		return 30 * hessian
	case l.entry.BatchSize > 0:
		return 60 * pass
	case l.loss == (solver.Squared{}):
		return 1e-8 * terms * terms
	case l.firstOrder():
		return 20 * pass
	}
	return 1.5*pass + hessian/float64(len(l.settings))
}
