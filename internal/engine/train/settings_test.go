package train

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

func settingsOf(t *testing.T, entry string) solver.Settings {
	t.Helper()
	s, err := spec.Parse([]byte("name: test\noutcome: {column: y, type: numeric}\ngrid: [{" + entry + "}]"))
	if err != nil {
		t.Fatal(err)
	}
	return solverSettings(s.Grid[0], 1)
}

// Expected values: docs/reference/methods.md.
func TestEachSolverNameGetsItsAlgorithm(t *testing.T) {
	for entry, want := range map[string]solver.Algorithm{
		"method: lasso":                      solver.ProximalNewton,
		"method: lasso, solver: cd":          solver.CoordinateDescent,
		"method: lasso, solver: admm":        solver.ADMM,
		"method: lasso, solver: gd":          solver.ProximalGradient,
		"method: lasso, solver: fista":       solver.FISTA,
		"method: lasso, solver: adamw":       solver.Stochastic,
		"method: ridge, solver: closed_form": solver.NormalEquations,
		"method: l1_minus_l2":                solver.NPG,
		"method: l1_minus_l2, solver: npg":   solver.NPG,
		"method: l1_minus_l2, solver: pg":    solver.ProximalGradient,
		"method: l1_minus_l2, solver: pdcae": solver.PDCAE,
		"method: best_subset, size: 2":       solver.BestSubset,
		"method: rls":                        solver.RLS,
	} {
		got := settingsOf(t, entry).Algorithm
		if got != want {
			t.Errorf("%s: algorithm %d, want %d", entry, got, want)
		}
	}
}

// The solver's tests show that these settings come within half a percent of the optimum on public data.
func TestStochasticDefaultsAreThoseThatTheSolverTests(t *testing.T) {
	type defaults struct {
		optimiser string
		schedule  solver.RateSchedule
		momentum  float64
	}
	for entry, want := range map[string]defaults{
		"solver: sgd":        {"sgd", solver.LinearDecay, 0},
		"solver: momentum":   {"momentum", solver.LinearDecay, 0.9},
		"preset: cold_start": {"adagrad", solver.LinearDecay, 0},
		"preset: iterating":  {"adam", solver.LinearDecay, 0},
		"preset: mature":     {"momentum", solver.CyclicRate, 0.9},
	} {
		s := settingsOf(t, "method: lasso, "+entry).SGD
		got := defaults{s.Optimiser.Name, s.Schedule, s.Momentum}
		if got != want || s.BatchSize != 192 || s.LearningRate != 0 || s.Epochs != 0 || s.Patience != 0 {
			t.Errorf("%s: got %+v, want %+v", entry, s, want)
		}
	}
}
