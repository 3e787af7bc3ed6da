package bench

import (
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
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
	for name, loss := range map[string]solver.Loss{spec.Squared: losses.Squared{}, spec.Logistic: losses.Logistic{}} {
		s, err := spec.Parse([]byte(`{name: admm, outcome: {column: bad}, features: {include: ["x*"]}}`))
		check(b, err)
		e, err := features.NewEncoder(t, s, y, w, len(y))
		check(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fold := e.Fit(rows)
				p := solver.NewData(losses.Logistic{}, y, w).Problem(e.Designs([]*features.Fold{fold})[0], fold, rows, true)
				ws := new(solver.Workspace)
				top, err := ws.LargestL1(b.Context(), p.WithLoss(loss), false)
				check(b, err)
				admm := solver.New(solver.Settings{Algorithm: solver.ADMM, Loss: loss, TargetVariables: 15, Refit: true}, ws)
				c := solver.Candidate{L1: top, L2: top, Tolerance: 1e-5}
				fits, err := admm.Fit(b.Context(), p, []solver.Candidate{c})
				check(b, err)
				fit, err := admm.Polish(b.Context(), p, c, fits[0])
				check(b, err)
				b.ReportMetric(float64(fit.Variables), "variables")
			}
		})
	}
}
