package train

import (
	"context"
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

var (
	algorithms = map[string]solver.Algorithm{
		spec.Auto:       solver.ProximalNewton,
		spec.CD:         solver.CoordinateDescent,
		spec.ADMM:       solver.ADMM,
		spec.ClosedForm: solver.NormalEquations,
		spec.GD:         solver.ProximalGradient,
		spec.PG:         solver.ProximalGradient,
		spec.FISTA:      solver.FISTA,
		spec.NPG:        solver.NPG,
		spec.PDCAE:      solver.PDCAE,
	}
	schedules = map[string]solver.RateSchedule{
		spec.Decay:    solver.LinearDecay,
		spec.Constant: solver.ConstantRate,
		spec.Cyclic:   solver.CyclicRate,
	}
)

// solverSettings translates an entry, but for its loss, which may depend on the data: see lossOf.
func solverSettings(e spec.Entry, seed uint64) solver.Settings {
	optimiser, _ := optimisers.Named(e.Solver)
	return solver.Settings{
		Algorithm:       algorithmOf(e),
		Nonconvex:       penalties.ByName[e.Method],
		TargetVariables: e.TargetVariables,
		Refit:           e.Refit,
		MaxIterations:   e.MaxIterations,
		Anneal:          e.Anneal,
		SubsetSize:      e.Size,
		Forgetting:      e.Forgetting,
		SGD: solver.SGDSettings{
			Optimiser:    optimiser,
			BatchSize:    e.BatchSize,
			LearningRate: e.LearningRate,
			Epochs:       e.Epochs,
			Schedule:     schedules[e.RateSchedule],
			Momentum:     e.Momentum,
			Patience:     e.EarlyStopping,
			Seed:         seed,
		},
	}
}

func algorithmOf(e spec.Entry) solver.Algorithm {
	switch {
	case e.Method == spec.BestSubset:
		return solver.BestSubset
	case e.Method == spec.RLS:
		return solver.RLS
	case e.Nonconvex() && e.Solver == spec.Auto:
		return solver.NPG
	case e.Stochastic():
		return solver.Stochastic
	}
	return algorithms[e.Solver]
}

// lossOf returns an entry's loss. Huber's default delta is set once, on the final problem, so that all folds share it.
func (g *Grid) lossOf(ctx context.Context, e spec.Entry) (solver.Loss, error) {
	kind := losses.Named(e.Loss)
	if !needsDefaultDelta(e) {
		return kind.New(e.HuberDelta), nil
	}
	delta, err := g.workspace.HuberDelta(ctx, g.final.solver)
	return kind.New(delta), err
}

func needsDefaultDelta(e spec.Entry) bool { return losses.Named(e.Loss).Robust && e.HuberDelta == 0 }

// checkSize refuses an entry whose solver cannot fit so many terms.
func (g *Grid) checkSize(e spec.Entry) error {
	final := g.final.solver
	if needsDefaultDelta(e) && !final.CanEstimateHuberDelta() {
		return fmt.Errorf("with %s terms a fit's own errors are too small to set Huber's delta by; "+
			"give huber_delta, in the outcome's units", words.Whole(len(g.Final.Features.Terms)))
	}
	if err := solverSettings(e, 0).CheckSize(final, e.Method == spec.Unpenalized); err != nil {
		return fmt.Errorf("%s with solver %s %w; use lasso, ridge or elastic_net with solver auto, or narrow features.include",
			e.Method, e.Solver, err)
	}
	return nil
}
