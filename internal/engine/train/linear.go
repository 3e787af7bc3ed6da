package train

import (
	"context"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// linear is the fitter of the methods whose model is a coefficient for each term.
type linear struct {
	grid       *Grid
	settings   solver.Settings
	candidates []solver.Candidate
}

// addLinear adds an entry's candidates, to an earlier entry's fitter if it can share that.
func (g *Grid) addLinear(ctx context.Context, index int, e spec.Entry) error {
	loss, err := g.lossOf(ctx, e)
	if err != nil {
		return err
	}
	points, err := g.strengths(ctx, e, loss)
	if err != nil {
		return err
	}
	l := &linear{grid: g, settings: solverSettings(e, g.Spec.Validation.Seed)}
	l.settings.Loss = loss
	for _, f := range g.fitters {
		if other, ok := f.(*linear); ok && other.settings.SharesWith(l.settings) {
			l = other
		}
	}
	trials := make([]*Trial, len(points))
	for i, point := range points {
		c := point.candidate
		c.Tolerance = e.Tolerance
		c.MaxAbs = e.MaxAbs
		c.IVWeighted = e.IVWeighted
		c.InterceptOnly = e.Method == record.InterceptOnly
		c.Inference = e.Method == spec.Unpenalized
		l.candidates = append(l.candidates, c)
		trials[i] = &Trial{Alpha: point.alpha, Lambda: point.lambda, maxAbs: e.MaxAbs, polish: l.polish(c), refit: l.refit(c)}
	}
	g.add(l, index, e, trials...)
	return nil
}

func (l *linear) newSolver() *solver.Solver { return solver.New(l.settings, &l.grid.workspace) }

func (l *linear) polish(c solver.Candidate) func(context.Context, Fit) (Fit, error) {
	return func(ctx context.Context, fit Fit) (_ Fit, err error) {
		fit.Fit, err = l.newSolver().Polish(ctx, l.grid.final.solver, c, fit.Fit)
		return fit, err
	}
}

// refit fits one candidate to other folds. The best strengths grow as the rows
// fall: an L1 penalty's as 1 / sqrt(n), and an L2 penalty's as 1 / n.
func (l *linear) refit(c solver.Candidate) refitter {
	return func(ctx context.Context, folds []*Fold, o refitOptions) ([]Fit, error) {
		c := c
		if o.start != nil {
			c = l.near(c, o.start)
		}
		s := l.newSolver()
		fits := make([]Fit, len(folds))
		for k, p := range l.grid.problems(folds) {
			scaled := c
			if o.scalePenalty {
				ratio := float64(len(l.grid.Final.Train)) / float64(len(p.Train))
				scaled.L1 *= math.Sqrt(ratio)
				scaled.L2 *= ratio
			}
			solved, err := s.Fit(ctx, p.solver, []solver.Candidate{scaled})
			if err != nil {
				return nil, err
			}
			fits[k].Fit = solved[0]
		}
		return fits, nil
	}
}

// near starts a candidate from its final fit, for folds of nearly the same rows. One Newton step then
// mostly comes within a tenth of the gradient's sampling noise, and their scores need no more.
func (l *linear) near(c solver.Candidate, final *Fit) solver.Candidate {
	g := l.grid
	c.Near = &solver.Solved{Problem: g.final.solver, Fit: final.Fit}
	if l.settings.Algorithm == solver.ProximalNewton {
		c.Tolerance = max(c.Tolerance, g.Encoder.GradientNoise(g.Final.Train)/10)
	}
	return c
}

// linearRun fits some of a linear fitter's candidates along a chain.
type linearRun struct {
	grid       *Grid
	solver     *solver.Solver
	candidates []solver.Candidate
	chain      []problem      // those still to come
	solved     [][]solver.Fit // of the first few of them
}

func (l *linear) start(candidates interval, chain []problem) run {
	return &linearRun{grid: l.grid, solver: l.newSolver(), candidates: l.candidates[candidates.from:candidates.to], chain: chain}
}

func (r *linearRun) next(ctx context.Context) (_ []Fit, err error) {
	if len(r.solved) == 0 {
		problems := make([]*solver.Problem, len(r.chain))
		for k, p := range r.chain {
			problems[k] = p.solver
		}
		r.solved, err = r.solver.FitNext(ctx, problems, r.candidates)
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
		if p.Fold != r.grid.Final {
			fits[c].Trace = nil // only the final fit's is shown
		}
	}
	scorer := r.grid.scorer(p.Fold)
	r.grid.workspace.Predict(p.solver, solved, p.Test, func(c int, predicted solver.Prediction) {
		fits[c].Test = scorer.Scores(r.grid.scored(predicted.Eta), predicted.Loss, predicted.SquaredError)
	})
	return fits, nil
}

func (l *linear) workload() solver.Workload {
	return solver.Workload{Settings: l.settings, Final: l.grid.final.solver, Candidates: len(l.candidates)}
}

func (l *linear) grain() grain {
	candidates, folds := l.workload().Grain()
	return grain{candidates: candidates, folds: folds}
}

func (l *linear) cost(_ int, rows, terms float64) float64 { return l.workload().Seconds(rows, terms) }
