package train

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
)

const mixedGrid = `
columns: {time: issued, id: loan_id}
validation: {folds: 12, test_months: 1, holdout_months: 1}
grid: [{method: lasso, lambda: {count: 500}}, {method: unpenalized}, {method: lasso, refit: true, lambda: {count: 3}}, {method: l1_minus_l2, lambda: {count: 2}}, {method: best_subset, size: 2}, {method: lasso, solver: adam, epochs: 1, lambda: [0.01]}, {method: trees, rounds: 5, depth: [2, 3]}]`

func TestTasksGiveTheSameResultWhoeverFitsThem(t *testing.T) {
	const binary = "name: test\noutcome: {column: default, known_after_months: 2}"
	const linear = "\nfeatures: {include: [dti, income, 'late_*', purpose]}"
	for name, text := range map[string]string{
		"linear":  binary + linear + mixedGrid,
		"steps":   binary + strings.Replace(linear, "}", ", encoding: steps}", 1) + strings.Replace(mixedGrid, "l1_minus_l2", "ridge", 1),
		"woe":     binary + strings.Replace(linear, "}", ", encoding: woe}", 1) + strings.Replace(mixedGrid, "l1_minus_l2", "ridge", 1),
		"numeric": "name: test\noutcome: {column: amount, type: numeric, known_after_months: 2}" + linear + mixedGrid,
		"trees":   binary + linear + "\ncolumns: {time: issued}\ngrid: [{method: trees, rounds: 20}]",
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			prepare := func() *Grid {
				s, err := spec.Parse([]byte(text))
				must(err)
				loans := book.Generate(book.Options{Rows: 4000, Months: 32, Seed: 1, End: 12 * 2024})
				rows, err := population.Read(s, loans, nil)
				must(err)
				plan, err := split.New(s, loans, rows)
				must(err)
				data, err := Prepare(t.Context(), s, loans.Take(plan.Source), plan)
				must(err)
				grid, err := NewGrid(t.Context(), data)
				must(err)
				if grid.Tasks() != 1 {
					t.Fatalf("a small run has %d tasks", grid.Tasks())
				}
				grid.tasks = grid.cut(0)
				return grid
			}
			describe := func(grid *Grid) string {
				var text strings.Builder
				for _, trial := range grid.All() {
					fmt.Fprintln(&text, trial.Record(record.Standing{}).Folds, trial.Final.Fit)
				}
				last := grid.Candidates[len(grid.Candidates)-1]
				must(grid.Candidates[0].Polish(t.Context()))
				for _, trial := range []*Trial{grid.Candidates[0], last} {
					m, err := grid.Model(trial)
					must(err)
					text.Write(m.JSON())
				}
				return text.String()
			}

			alone := prepare()
			must(alone.FitAll(t.Context(), nil))
			if alone.Tasks() < 4 {
				t.Fatalf("there are only %d tasks", alone.Tasks())
			}
			// Two machines share the tasks, last first, and a third concludes.
			machines, last := []*Grid{prepare(), prepare()}, prepare()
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
