package bench

import (
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
)

const lendingClub = `
name: methods
outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state}
features: {exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]}
validation: {folds: 12, holdout_months: 6}
`

// BenchmarkMethods gives the table in docs/reference/choosing-a-method.md.
func BenchmarkMethods(b *testing.B) {
	for _, entry := range []string{
		"method: lasso", "method: ridge", "method: elastic_net", "method: elastic_net, alpha: 0.5",
		"method: elastic_net, alpha: 0.5, solver: admm",
		"method: elastic_net, alpha: 0.5, solver: admm, iv_weighted: true, anneal: true",
		"method: elastic_net, alpha: 0.5, solver: admm, iv_weighted: true, anneal: true, target_variables: 10, refit: true",
		"method: lasso, target_variables: 10, refit: true",
		"method: lasso, solver: gd", "method: lasso, solver: fista", "method: lasso, solver: sgd", "method: lasso, solver: momentum",
		"method: lasso, solver: adagrad", "method: lasso, solver: rmsprop", "method: lasso, solver: adam", "method: lasso, solver: adamw",
		"method: l1_minus_l2", "method: best_subset, size: 10", "method: rls", "method: rls, forgetting: 0.9999",
		"method: trees, rounds: 200, depth: 4, learning_rate: 0.05",
	} {
		b.Run(entry, func(b *testing.B) {
			s, err := spec.Parse([]byte(lendingClub + "grid: [{" + entry + "}]"))
			check(b, err)
			var r *validation.Result
			for b.Loop() {
				t, _, err := formats.ReadFile(b.Context(), testkit.Data(b, "lending_club.csv"), s.Read)
				check(b, err)
				r, err = validation.Run(b.Context(), s, t, validation.Options{})
				check(b, err)
			}
			b.ReportMetric(r.Chosen().Standing.Means.AUC, "fold-AUC")
			b.ReportMetric(r.Holdout.AUC, "holdout-AUC")
			b.ReportMetric(float64(len(r.Selected.Variables)), "variables")
			b.ReportMetric(r.Stability.Jaccard, "Jaccard")
		})
	}
}
