package validation

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func sampleOf(pd, y []float64) sample {
	s := sample{binary: true, prediction: pd, y: y, w: slices.Repeat([]float64{1}, len(y))}
	for _, p := range pd {
		s.eta = append(s.eta, metrics.Logit(p))
	}
	return s
}

func TestCurvesKeepTiesTogether(t *testing.T) {
	s := sampleOf([]float64{0.1, 0.3, 0.3, 0.7}, []float64{0, 1, 0, 1})
	equal(t, "ROC", fmt.Sprint(s.roc()), "[{0 0} {0 0.5} {0.5 1} {1 1}]")
	equal(t, "AUC and KS", [2]float64{s.slice("").AUC, s.slice("").KS}, [2]float64{0.875, 0.5})
	c := s.cutoffs(&model.Scorecard{Points: 600, Odds: 50, PDO: 20})[1]
	equal(t, "approving up to 0.3", [3]float64{c.Approved, c.BadRate, c.BadsCaught}, [3]float64{0.75, 1. / 3, 0.5})
}

func TestGradeHasJeffreysTestAndWilsonInterval(t *testing.T) {
	s := sampleOf(slices.Repeat([]float64{0.02}, 1000), append(make([]float64, 970), slices.Repeat([]float64{1}, 30)...))
	grades := s.grades(&model.Scorecard{Grades: []spec.Grade{{Name: "A", Below: 0.02}, {Name: "B", Below: 0.04}, {Name: "C"}}})
	equal(t, "grades", [3]any{len(grades), grades[0].Name, grades[0].Bads}, [3]any{1, "B", 30})
	near(t, "p", grades[0].P, 0.01623847108, 1e-9)  // R: pbeta(0.02, 30.5, 970.5)
	near(t, "low", grades[0].Low, 0.02109374, 1e-7) // R: prop.test(30, 1000, correct = FALSE)
	near(t, "high", grades[0].High, 0.04250341, 1e-7)
}

func TestEvidenceAgreesWithTheFolds(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "columns: {time: month, region: region, audit: [age, purpose]}", `features: {include: ["x*"]}`)
	for k, m := range r.Tested.Months {
		test := r.Fits[k][r.Selected.Candidate-1].Test
		equal(t, "month", m.Name, r.Folds[k].TestFrom.String())
		near(t, "log loss", m.LogLoss, test.LogLoss, 1e-6)
		near(t, "AUC", m.AUC, test.AUC, 1e-4)
	}
	h := r.Holdout
	for i, groups := range [][]Slice{h.Months, h.Regions, h.Audit[0].Groups, h.Audit[1].Groups} {
		rows, bads := 0, 0
		for _, g := range groups {
			rows, bads = rows+g.Rows, bads+g.Bads
			equal(t, "inside its interval", g.AUCInterval.Low < g.AUC && g.AUC < g.AUCInterval.High, true)
		}
		equal(t, "groups, rows and bads", [3]int{len(groups), rows, bads}, [3]int{[]int{3, 4, 5, 4}[i], 900, h.Bads})
	}
	near(t, "lift", h.Lift, h.Baseline.LogLoss-h.LogLoss, 1e-12)
	equal(t, "a significant lift", h.Lift > 3*h.LiftSE, true)
	near(t, "calibration slope", h.Slope, 1, 0.3)
}

func TestImmatureMonthsCountForDrift(t *testing.T) {
	data := usualLoans()
	for row := 16 * 300; row < 18*300; row++ {
		columnOf(data, "x1").Floats()[row] += 2
	}
	r := run(t, data, datedSpec)
	d := r.Drift
	equal(t, "score", [3]metrics.Level{d.Score.Holdout.Level, d.Score.Immature.Level, d.Score.Months[17].Level}, [3]metrics.Level{"green", "red", "red"})
	equal(t, "x1 and x2", [2]metrics.Level{d.Variables[0].Immature.Level, d.Variables[1].Immature.Level}, [2]metrics.Level{"red", "green"})
	wantNotice(t, r.Notices, "drift", "immature")

	x, w := columnOf(data, "x1").Floats(), slices.Repeat([]float64{1}, 13*300)
	cuts := metrics.Deciles(x, w, table.Sequence(len(w)))
	want, _ := metrics.PSI(cuts.Count(x[:len(w)], w), cuts.Count(x[16*300:], w[:600]))
	near(t, "CSI from blocks", d.Variables[0].Immature.Value, want, 1e-12)
}

func TestSignFlipsAreCounted(t *testing.T) {
	for _, encoding := range []string{"linear", "woe"} {
		data := usualLoans()
		for row := range 9 * 300 {
			columnOf(data, "x1").Floats()[row] *= -1
		}
		// The folds train on 2020-07, 08, 09 and 10, and only the last has the final sign.
		r := run(t, data, datedSpec, "features: {include: [x1], encoding: "+encoding+"}", "validation: {folds: 4, test_months: 1, holdout_months: 3, train_months: 1}", "grid: [{method: ridge, lambda: [0.01]}]")
		h := r.Stability.Variables[0]
		equal(t, encoding, [3]any{h.SignFlips, h.Effects[4] > 0, r.Stability.Overlap}, [3]any{3, true, 0.0})
		equal(t, "Nogueira undefined", math.IsNaN(r.Stability.Nogueira), true)
	}
}
