package validation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func findingCodes(r *Result) (codes []string) {
	for _, n := range r.Findings {
		codes = append(codes, n.Code)
	}
	return codes
}

func holdoutIDs(r *Result) []float64 {
	return slices.Sorted(slices.Values(table.Gather(columnOf(r.Table, "id").Floats(), r.Plan.Holdout)))
}

// A lambda of 0.5 shrinks the scores to about 0.16 / (0.16 + 0.5), a quarter, and one of 0.1 to three fifths.
func TestCalibrationUndoesShrinkageAndKeepsTheLevel(t *testing.T) {
	data := loans(1, 18, 1500, -1.5, 1)
	r := run(t, data, datedSpec, "grid: {method: ridge, lambda: [0.5, 1]}")
	raw := run(t, data, datedSpec, "grid: {method: ridge, lambda: [0.5, 1]}", "calibrate: {method: none}")
	testkit.Equal(t, "an uncalibrated slope over 2", raw.Holdout.Slope > 2, true)
	testkit.Near(t, "slope", r.Holdout.Slope, 1, 0.1)
	testkit.Near(t, "backtest slope", r.Backtest.Slope, 1, 0.25)
	testkit.Near(t, "level", r.Holdout.Predicted, raw.Holdout.Predicted, 0.005)
	testkit.Near(t, "AUC", r.Holdout.AUC, raw.Holdout.AUC, 1e-12)
	testkit.Equal(t, "the solver's own fits", printedFits(r), printedFits(raw))
	testkit.Near(t, "intercept", r.Model.Intercept, r.Calibration.Intercept+r.Calibration.Slope*raw.Model.Intercept, 1e-12)

	trees := run(t, data, datedSpec, "grid: {method: trees, rounds: 20, learning_rate: 0.05}")
	testkit.Near(t, "slope of trees", trees.Holdout.Slope, 1, 0.12)

	bounded := run(t, data, datedSpec, "grid: {method: ridge, lambda: 0.1, max_abs: 0.4}")
	for _, term := range bounded.WarmStart.Terms {
		testkit.Equal(t, term.Name+" within its bound", math.Abs(term.Coefficient*term.SD) <= 0.4+1e-12, true)
	}
}

func TestTheOneFitAskedForIsNotRemade(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "grid: {method: ridge, lambda: 0.1}", "validation: {folds: 0}")
	testkit.Equal(t, "with no folds", [2]any{r.Calibration, r.Backtest == nil}, [2]any{record.Calibration{}, true})
	r = run(t, usualLoans(), datedSpec, "grid: {method: ridge, lambda: 100}")
	testkit.Equal(t, "far too flat", !r.Calibration.Applied() && strings.Contains(r.Calibration.Why, "too far from 1"), true)
}

func TestTheBacktestKnowsNoOutcomeEarly(t *testing.T) {
	const lines = datedSpec + "\ngrid: {method: ridge, lambda: 0.01}\ncalibrate: {method: none}"
	want, data := run(t, usualLoans(), lines), usualLoans()
	first := want.Scores.Backtest[0]
	bad := columnOf(data, "bad").Floats()
	for row := int(first.Fold.Summary.TestFrom-2-month("2020-01")) * 300; row < len(bad); row++ {
		bad[row] = 1 - bad[row]
	}
	got := run(t, data, lines).Scores.Backtest
	testkit.Equal(t, "the first month's scores", slices.Equal(got[0].Scores, first.Scores), true)
	testkit.Equal(t, "the next month's scores", slices.Equal(got[1].Scores, want.Scores.Backtest[1].Scores), false)
}

// Twelve months of outcomes with a wait of twelve leave no room for folds that wait.
func TestAYoungThinBookWithASignalGivesAModel(t *testing.T) {
	r := run(t, loans(4, 30, 60, -1.5, 1.3), datedSpec, "outcome: {column: bad, known_after_months: 12}", "validation: {}")
	testkit.Equal(t, "a good AUC", r.Holdout.AUC > 0.75, true)
}

func TestAColumnMoreLeavesAnUndatedHoldoutAsItWas(t *testing.T) {
	const all = "features: {exclude: [loss, month, id%s]}"
	want := holdoutIDs(run(t, usualLoans(), undatedSpec, fmt.Sprintf(all, "")))
	noise := rand.New(rand.NewPCG(1, 1))
	data := usualLoans()
	set(data, "new", func(int) float64 { return noise.Float64() })
	testkit.Equal(t, "with a new predictor", slices.Equal(holdoutIDs(run(t, data, undatedSpec, fmt.Sprintf(all, ""))), want), true)
	data.Columns = slices.Concat(data.Columns[len(data.Columns)-1:], data.Columns[:len(data.Columns)-1])
	testkit.Equal(t, "with an excluded column in front", slices.Equal(holdoutIDs(run(t, data, undatedSpec, fmt.Sprintf(all, ", new"))), want), true)

	const byID = "columns: {id: id}"
	want = holdoutIDs(run(t, usualLoans(), undatedSpec, byID))
	testkit.Equal(t, "by id, with a predictor in front", slices.Equal(holdoutIDs(run(t, data, undatedSpec, byID, "features: {include: [new, x1]}")), want), true)
}

func TestCopiesStayOnOneSide(t *testing.T) {
	once := loans(1, 18, 300, -1.5, 1)
	twice := once.Take(slices.Repeat(table.Sequence(once.Rows()), 2))
	redated := once.Take(table.Sequence(once.Rows()))
	for _, c := range redated.Columns {
		if c.Name != "month" { // the holdout's months repeat the first three
			*c = *c.Take(slices.Concat(table.Sequence(13*300), table.Sequence(5*300)))
		}
	}
	for name, c := range map[string]struct {
		data  *table.Table
		lines string
	}{
		"twice, by id":        {twice, undatedSpec + "\ncolumns: {id: id}"},
		"twice, with no id":   {twice, undatedSpec},
		"re-dated, by id":     {redated, datedSpec},
		"re-dated, by entity": {redated, datedSpec + "\ncolumns: {time: month, entity: id}"},
		"re-dated, no id":     {redated, datedSpec + "\ncolumns: {time: month}"},
	} {
		r := run(t, c.data, c.lines)
		held := holdoutIDs(r)
		for _, id := range table.Gather(columnOf(r.Table, "id").Floats(), r.Plan.Development) {
			if _, both := slices.BinarySearch(held, id); both {
				t.Fatalf("%s: loan %v is on both sides", name, id)
			}
		}
		testkit.Equal(t, name+" has a holdout", len(held) > 300, true)
	}

	// A second copy of every row adds no certainty.
	width := func(r *Result) float64 { return r.Holdout.AUCInterval.High - r.Holdout.AUCInterval.Low }
	testkit.Near(t, "width of the interval", width(run(t, twice, datedSpec))/width(run(t, once, datedSpec)), 1, 0.03)
}

func TestTheModellerCanSetTheSplit(t *testing.T) {
	data := usualLoans()
	uses := make([]string, data.Rows())
	for row := range uses {
		uses[row] = []string{"train", "train", "Train", "train_only", "holdout"}[row%5]
	}
	data.Columns = append(data.Columns, texts("use", uses...))
	for _, lines := range []string{undatedSpec + "\ncolumns: {sample: use}", datedSpec + "\ncolumns: {time: month, sample: use}\nvalidation: {folds: 3}"} {
		r := run(t, data, lines)
		useOf := func(rows []int32) []string {
			return slices.Compact(slices.Sorted(slices.Values(table.Gather(uses, table.Gather(r.Plan.Source, rows)))))
		}
		testkit.Equal(t, "holdout", fmt.Sprint(useOf(r.Plan.Holdout), 4*r.Rows.Holdout), fmt.Sprint([]string{"holdout"}, r.Rows.Development))
		for _, fold := range r.Plan.Backtest {
			testkit.Equal(t, "backtested and trained", fmt.Sprint(useOf(fold.Test), useOf(fold.Train)), "[Train holdout train] [Train train train_only]")
		}
		for _, fold := range r.Plan.Folds {
			testkit.Equal(t, "tested and trained", fmt.Sprint(useOf(fold.Test), useOf(fold.Train)), "[Train train] [Train train train_only]")
		}
	}
	uses[7] = "test"
	data.Columns[len(data.Columns)-1] = texts("use", uses...)
	_, err := Run(t.Context(), parse(t, undatedSpec, "columns: {sample: use}"), data, Options{})
	testkit.Equal(t, "refusal", containsAll(fmt.Sprint(err), []string{"columns.sample", "row 8", `"test"`, "train_only"}), true)
}

func TestFindingsOfASuspectOrStaleHoldout(t *testing.T) {
	weak, strong := loans(1, 18, perMonth, -1.5, 0.4), loans(2, 18, perMonth, -1.5, 1.2)
	data, err := table.Concat(firstMonths(weak, 13), strong.Take(table.Sequence(strong.Rows())[13*perMonth:]))
	testkit.Equal(t, "error", err, nil)
	const noID = "columns: {time: month}"
	testkit.Equal(t, "too good", slices.Contains(findingCodes(run(t, data, datedSpec, noID)), "holdout_too_good"), true)

	long := loans(1, 36, 200, -1.5, 1)
	wantNotice(t, run(t, long, datedSpec, "rows: {to: 2021-04}").Findings, "stale_holdout", "2021-04", "18 months")
	codes := findingCodes(run(t, long, datedSpec))
	testkit.Equal(t, "a sound run", slices.Contains(codes, "stale_holdout") || slices.Contains(codes, "holdout_too_good"), false)
}
