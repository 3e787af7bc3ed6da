package validation

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// countedAUC compares every bad with every good.
func countedAUC(y, score []float64) float64 {
	var wins, pairs float64
	for i := range y {
		for j := range y {
			if y[i] > y[j] {
				pairs++
				if score[i] > score[j] {
					wins++
				} else if score[i] == score[j] {
					wins += 0.5
				}
			}
		}
	}
	return wins / pairs
}

// withGrade adds a grade from A1 to A12 that rises with x1 alone, and is blank in every tenth row.
func withGrade(data *table.Table) *table.Table {
	x1 := columnOf(data, "x1").Floats()
	grades := make([]string, len(x1))
	set(data, "rank", func(row int) float64 {
		if row%10 == 0 {
			return math.NaN()
		}
		rank := math.Round(max(1, min(12, 6+3*x1[row])))
		grades[row] = fmt.Sprint("A", rank)
		return rank
	})
	data.Columns = append(data.Columns, texts("xgrade", grades...))
	return data
}

func TestTheIncumbentIsTestedOnTheRowsThatItScores(t *testing.T) {
	data := withGrade(usualLoans())
	r := run(t, data, datedSpec, "incumbent: {column: xgrade, higher: riskier}")
	var y, ours, theirs []float64
	for _, row := range r.Plan.Holdout {
		if rank := columnOf(r.Table, "rank").Float(int(row)); !math.IsNaN(rank) {
			y, ours, theirs = append(y, r.Plan.Y[row]), append(ours, r.Scores.Model[row]), append(theirs, rank)
		}
	}
	test := r.Incumbent.Test
	testkit.Near(t, "the incumbent's AUC", test.Theirs, countedAUC(y, theirs), 1e-12)
	testkit.Near(t, "the gain", test.Gain, countedAUC(y, ours)-countedAUC(y, theirs), 1e-12)
	if test.Rows != len(y) || r.Incumbent.Unscored != 90 || len(test.Swaps) != 4 {
		t.Errorf("got %+v", r.Incumbent)
	}
	if strings.Contains(string(r.Model.JSON()), "xgrade") {
		t.Error("the incumbent was offered to the model, through the glob x*")
	}

	backwards := run(t, data, datedSpec, "incumbent: {column: rank, higher: safer}")
	testkit.Near(t, "the AUC turned round", backwards.Incumbent.Test.Theirs, 1-test.Theirs, 1e-12)
	wantNotice(t, backwards.Findings, "incumbent", "incumbent.higher")
}

func TestAModelThatLosesToTheIncumbentHasAFinding(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "features: {include: [x2, x4]}", "incumbent: {column: x1, higher: riskier}")
	wantNotice(t, r.Findings, "incumbent", "significantly worse than x1")
}

// Ten copies of each row hold no more evidence than the rows do.
func TestTheIncumbentsTestIsClusteredByEntity(t *testing.T) {
	data := loans(1, 1, 1500, -1, 1)
	var copies []int32
	for range 10 {
		copies = append(copies, table.Sequence(data.Rows())...)
	}
	width := func(data *table.Table) float64 {
		test := run(t, data, undatedSpec, "columns: {entity: id}", "features: {include: [x1, x2]}", "grid: {method: unpenalized}",
			"incumbent: {column: x3, higher: riskier}").Incumbent.Test
		return test.High - test.Low
	}
	testkit.Near(t, "the ratio of the intervals' widths", width(data.Take(copies))/width(data), 1, 0.3)
}

func TestUnusableMeasuresAreRefusedBeforeFitting(t *testing.T) {
	for line, want := range map[string]string{
		"incumbent: {column: region, higher: riskier}":                       "no plain order",
		"incumbent: {column: region, higher: riskier, order: [north, east]}": `lacks "south"`,
		"columns: {exposure: region}":                                        "name a column of numbers",
	} {
		if _, err := Prepare(t.Context(), parse(t, undatedSpec, line), usualLoans(), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestCutoffsAddUpTheMoney(t *testing.T) {
	data := usualLoans()
	set(data, "amount", func(row int) float64 { return float64(row%100 - 1) })
	set(data, "weight", func(row int) float64 { return float64(1 + row%3) })
	r := run(t, data, datedSpec, "columns: {time: month, exposure: amount, weight: weight}")
	wantNotice(t, r.Notices, "exposure", "54 rows")
	for _, c := range r.Holdout.Cutoffs {
		var approved, lost float64
		for _, row := range r.Plan.Holdout {
			if metrics.Logistic(r.Scores.Model[row]) <= c.PD {
				money := r.Plan.W[row] * max(0, columnOf(r.Table, "amount").Float(int(row)))
				approved += money
				lost += money * r.Plan.Y[row]
			}
		}
		if c.Exposure != approved || c.Lost != lost || lost > approved || approved == 0 {
			t.Errorf("got %+v, want %v and %v", c, approved, lost)
		}
	}
}

func meanPD(grades []record.GradePD) (mean float64) {
	for _, g := range grades {
		mean += g.Share * g.PD
	}
	return mean
}

func TestALongRunRateMovesTheLevelAlone(t *testing.T) {
	for _, grid := range []string{"", "grid: {method: trees, rounds: 10}"} {
		plain := run(t, usualLoans(), datedSpec, grid)
		moved := run(t, usualLoans(), datedSpec, grid, "calibrate: {rate: 0.4}")
		mean := 0.0
		for _, row := range moved.Plan.Final.Train {
			mean += metrics.Logistic(moved.Scores.Model[row]) / float64(len(moved.Plan.Final.Train))
			testkit.Near(t, "the move", moved.Scores.Model[row]-plain.Scores.Model[row], moved.LongRun.Shift, 1e-9)
		}
		testkit.Near(t, "the mean prediction", mean, 0.4, 1e-7)
		testkit.Near(t, "the grades' mean PD", meanPD(moved.Grades), 0.4, 1e-7)
		testkit.Near(t, "the holdout before the move", moved.Holdout.Unshifted, plain.Holdout.Predicted, 1e-9)
		testkit.Near(t, "the backtest before the move", moved.BacktestLatest.Unshifted, plain.BacktestLatest.Predicted, 1e-9)
		if len(moved.Findings) > len(plain.Findings) {
			t.Errorf("the move alone gave findings: %v", moved.Findings)
		}
	}
}

// The book's rate is about 23%, and the model's 40%. Months at either level are as expected, and those at 60% are not.
func TestMonitoringAllowsForALongRunRate(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "calibrate: {rate: 0.4}")
	for intercept, alarming := range map[float64]bool{-2.5: true, -1.5: false, -0.5: false, 0.5: true} {
		cohorts, err := Follow(r.Spec, r.Model, r.Reference, loans(2, 22, 300, intercept, 1), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		if p := cohorts[2].Pool.Portfolio.P; (min(p, 1-p) < 0.005) != alarming {
			t.Errorf("with an intercept of %v, p is %v", intercept, p)
		}
	}
}

func TestAnUpdateDoesNotMoveToTheLongRunRateTwice(t *testing.T) {
	later := loans(1, 22, 300, -1.5, 1)
	update := func(line string) *Result {
		r, err := Update(t.Context(), parse(t, datedSpec, line), later, Options{}, run(t, usualLoans(), datedSpec, line).Result)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	plain, moved := update(""), update("calibrate: {rate: 0.4}")
	testkit.Near(t, "the intercept before the move", moved.Model.Intercept-moved.Shift(), plain.Model.Intercept, 1e-6)
	testkit.Near(t, "the mean PD", meanPD(moved.Grades), 0.4, 1e-7)
}
