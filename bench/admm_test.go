package bench

import (
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// BenchmarkTarget times the fitting alone: ADMM's search for 15 variables, the
// logistic refit and its polish. admm.py runs it beside scikit-learn.
func BenchmarkTarget(b *testing.B) {
	if *dataPath == "" {
		b.Skip("give -data a book with a column bad and predictors x*")
	}
	t, _, err := formats.ReadFile(b.Context(), *dataPath, formats.Options{})
	check(b, err)
	bad, err := t.Column("bad")
	check(b, err)
	y, w, rows := bad.Floats(), slices.Repeat([]float64{1}, t.Rows()), table.Sequence(t.Rows())
	for name, loss := range map[string]solver.Loss{spec.Squared: solver.Squared{}, spec.Logistic: solver.Logistic{}} {
		s, err := spec.Parse([]byte(`{name: admm, outcome: {column: bad}, features: {include: ["x*"]},
			grid: [{method: elastic_net, solver: admm, target_variables: 15, refit: true, loss: ` + name + `}]}`))
		check(b, err)
		e, err := features.NewEncoder(t, s, y, w, len(y))
		check(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fold := e.Fit(rows)
				p := solver.NewData(solver.Logistic{}, y, w).Problem(e.Designs([]*features.Fold{fold})[0], fold, rows, true)
				top, err := p.Under(loss).LargestL1(b.Context(), false)
				check(b, err)
				admm, c := solver.New(s.Grid[0], loss, 1), solver.Candidate{L1: top, L2: top, Tolerance: 1e-5}
				fits, err := admm.Fit(b.Context(), p, []solver.Candidate{c})
				check(b, err)
				fit, err := admm.Polish(b.Context(), p, c, fits[0])
				check(b, err)
				b.ReportMetric(float64(fit.Variables), "variables")
			}
		})
	}
}
