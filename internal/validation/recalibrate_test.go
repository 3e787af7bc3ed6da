package validation

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func recalibrate(t *testing.T, parent *Result, data *table.Table, lines ...string) *Result {
	t.Helper()
	r, err := Recalibrate(t.Context(), parse(t, lines...), data, Options{}, parent.Result)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := model.Parse(r.Model.JSON()); err != nil {
		t.Fatal(err)
	}
	return r
}

// wantLine requires that a recalibration's scores are its parent's, put through its line.
func wantLine(t *testing.T, r, parent *Result) {
	t.Helper()
	was, err := parent.Model.Predict(r.Table, r.Plan.Included)
	if err != nil {
		t.Fatal(err)
	}
	line := r.Recalibration
	for i, eta := range was {
		testkit.Near(t, "a score", r.Scores.Model[i], line.Intercept+line.Slope*(eta-parent.Shift())+r.Shift(), 1e-9)
	}
}

// The later book has half the signal and a higher intercept, so the parent's slope there is about 0.5.
func TestARecalibrationMendsThePDsAndKeepsTheRanking(t *testing.T) {
	later := loans(2, 28, 600, -0.7, 0.5)
	for _, line := range []string{"", "features: {include: [x1, x2], encoding: woe}", "grid: {method: trees, rounds: 20}"} {
		parent := run(t, usualLoans(), datedSpec, line)
		r := recalibrate(t, parent, later, datedSpec, line)
		wantLine(t, r, parent)
		testkit.Near(t, "the slope", r.Recalibration.Slope, 0.5, 0.1)
		testkit.Near(t, "the holdout's slope", r.Holdout.Slope, 1, 0.2)
		testkit.Near(t, "the holdout's level", r.Holdout.Observed/r.Holdout.Predicted, 1, 0.1)
		testkit.Equal(t, "the first month learned from", r.Recalibration.From, parent.Reference.Fitted+1)
		testkit.Equal(t, "the last", r.Final.TrainTo, r.Holdout.From-1)
		if r.Model.Explanation[0].Sentence == parent.Model.Explanation[0].Sentence {
			t.Errorf("it still says: %s", r.Model.Explanation[0].Sentence)
		}
	}
}

func TestARecalibrationMovesOnlyTheLevelIfTheSlopeHolds(t *testing.T) {
	parent := run(t, usualLoans(), datedSpec)
	r := recalibrate(t, parent, loans(2, 22, 300, -0.7, 1), datedSpec)
	testkit.Equal(t, "the slope", r.Recalibration.Slope, 1)
	var excess float64
	for _, row := range r.Plan.During(r.Recalibration.From, r.Recalibration.To) {
		excess += r.Plan.Y[row] - metrics.Logistic(r.Scores.Model[row])
	}
	testkit.Near(t, "the bads beyond those predicted", excess, 0, 1e-4)
}

func TestANewLongRunRateNeedsNoNewMonths(t *testing.T) {
	parent := run(t, usualLoans(), datedSpec, "calibrate: {rate: 0.4}")
	r := recalibrate(t, parent, usualLoans(), datedSpec, "calibrate: {rate: 0.3}")
	wantLine(t, r, parent)
	testkit.Near(t, "the mean PD", meanPD(r.Grades), 0.3, 1e-7)
	plain := run(t, usualLoans(), datedSpec)
	testkit.Near(t, "the intercept with no rate", recalibrate(t, r, usualLoans(), datedSpec).Model.Intercept, plain.Model.Intercept, 1e-9)
}

func TestWhatCannotBeRecalibrated(t *testing.T) {
	parent := run(t, usualLoans(), datedSpec)
	for want, c := range map[string]struct {
		data *table.Table
		line string
	}{
		"needs 100 of each":       {usualLoans(), ""},
		"do not tell the outcome": {loans(2, 24, 300, -1.5, -1), ""},
		"must come after":         {usualLoans(), "validation: {holdout_months: 6}"},
		"has changed":             {usualLoans(), "rows: {where: {region: [north]}}"},
	} {
		_, err := Recalibrate(t.Context(), parse(t, datedSpec, c.line), c.data, Options{}, parent.Result)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
