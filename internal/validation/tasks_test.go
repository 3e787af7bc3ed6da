package validation

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const mixedGrid = `
validation: {folds: 12, test_months: 1, holdout_months: 1}
grid: [{method: lasso, lambda: {count: 500}}, {method: unpenalized}, {method: lasso, refit: true, lambda: {count: 3}}, {method: l1_minus_l2, lambda: {count: 2}}, {method: best_subset, size: 2}, {method: lasso, solver: adam, epochs: 1, lambda: [0.01]}, {method: trees, rounds: 5, depth: [2, 3]}]`

func TestTasksGiveTheSameResultWhoeverFitsThem(t *testing.T) {
	for name, text := range map[string]string{
		"linear":  mixedGrid,
		"woe":     strings.Replace(mixedGrid, "l1_minus_l2", "ridge", 1) + "\nfeatures: {include: ['x*', purpose], encoding: woe}",
		"numeric": mixedGrid + "\noutcome: {column: loss, type: numeric, known_after_months: 2}",
		"trees":   "grid: [{method: trees, rounds: 20}]",
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			prepare := func() *Prepared {
				run, err := Prepare(t.Context(), parse(t, datedSpec, text), loans(1, 20, 150, -1.5, 1), Options{})
				must(err)
				if run.Tasks() != 1 {
					t.Fatalf("a small run has %d tasks", run.Tasks())
				}
				run.tasks = run.grid.cut(0)
				return run
			}
			describe := func(run *Prepared) string {
				r, err := run.Conclude(t.Context())
				must(err)
				var text strings.Builder
				for _, fit := range slices.Concat(r.Fits...) {
					fmt.Fprintln(&text, fit.Fit, fit.Test)
				}
				return text.String() + string(r.Model.JSON())
			}

			alone := prepare()
			must(alone.FitAll(t.Context(), nil))
			if alone.Tasks() < 4 {
				t.Fatalf("there are only %d tasks", alone.Tasks())
			}
			// Two machines share the tasks, last first, and a third concludes.
			machines, last := []*Prepared{prepare(), prepare()}, prepare()
			for task := last.Tasks() - 1; task >= 0; task-- {
				fits, err := machines[task%2].FitTask(t.Context(), task, nil)
				must(err)
				must(last.Accept(fits))
			}
			if describe(alone) != describe(last) {
				t.Error("the results differ")
			}
		})
	}
}
