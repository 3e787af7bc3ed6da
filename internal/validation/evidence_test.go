package validation

import (
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestEvidenceAgreesWithTheFolds(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "columns: {time: month, region: region, audit: [age, purpose]}", `features: {include: ["x*"]}`)
	for k, m := range r.Tested.Months {
		test := r.Chosen().Folds[k].Test
		testkit.Equal(t, "month", m.Name, r.Folds[k].TestFrom.String())
		testkit.Near(t, "log loss", m.LogLoss, test.LogLoss, 1e-6)
		testkit.Near(t, "AUC", m.AUC, test.AUC, 1e-4)
	}
	h := r.Holdout
	for i, groups := range [][]record.Slice{h.Months, h.Regions, h.Audit[0].Groups, h.Audit[1].Groups} {
		rows, bads := 0, 0
		for _, g := range groups {
			rows, bads = rows+g.Rows, bads+g.Bads
			testkit.Equal(t, "inside its interval", g.AUCInterval.Low < g.AUC && g.AUC < g.AUCInterval.High, true)
		}
		testkit.Equal(t, "groups, rows and bads", [3]int{len(groups), rows, bads}, [3]int{[]int{3, 4, 5, 4}[i], 900, h.Bads})
	}
	testkit.Near(t, "lift", h.Lift, h.Baseline.LogLoss-h.LogLoss, 1e-12)
	testkit.Equal(t, "a significant lift", h.Lift > 3*h.LiftSE, true)
	testkit.Near(t, "calibration slope", h.Slope, 1, 0.3)
}

func TestImmatureMonthsCountForDrift(t *testing.T) {
	data := usualLoans()
	for row := 16 * 300; row < 18*300; row++ {
		columnOf(data, "x1").Floats()[row] += 2
	}
	r := run(t, data, datedSpec)
	d := r.Drift
	testkit.Equal(t, "score", [3]metrics.Level{d.Score.Holdout.Level, d.Score.Immature.Level, d.Score.Months[17].Level}, [3]metrics.Level{"green", "red", "red"})
	testkit.Equal(t, "x1 and x2", [2]metrics.Level{d.Variables[0].Immature.Level, d.Variables[1].Immature.Level}, [2]metrics.Level{"red", "green"})
	wantNotice(t, r.Notices, "drift", "immature")

	x, w := columnOf(data, "x1").Floats(), slices.Repeat([]float64{1}, 13*300)
	cuts := metrics.Deciles(x, w, table.Sequence(len(w)))
	want, _ := metrics.PSI(cuts.Count(x[:len(w)], w), cuts.Count(x[16*300:], w[:600]))
	testkit.Near(t, "CSI from blocks", d.Variables[0].Immature.Value, want, 1e-12)
}

func TestSignFlipsAreCounted(t *testing.T) {
	for _, encoding := range []string{"linear", "woe", "steps"} {
		data := usualLoans()
		for row := range 11 * 300 {
			columnOf(data, "x1").Floats()[row] *= -1
		}
		// The folds train on 2020-09, 10, 11 and 12, and only the last has the final sign.
		r := run(t, data, datedSpec, "features: {include: [x1], encoding: "+encoding+"}", "validation: {folds: 4, test_months: 1, holdout_months: 3, train_months: 1}", "grid: [{method: ridge, lambda: [0.01]}]")
		h := r.Stability.Variables[0]
		testkit.Equal(t, encoding, [3]any{h.SignFlips, h.FinalEffect > 0, r.Stability.Overlap}, [3]any{3, true, 0.0})
		testkit.Equal(t, "Nogueira undefined", math.IsNaN(r.Stability.Nogueira), true)
	}
}
