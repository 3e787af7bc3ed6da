package validation

import (
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const (
	binaryY     = "outcome: {column: y}" + allRows
	numericY    = "outcome: {column: y, type: numeric}" + allRows
	unpenalized = "grid: [{method: unpenalized, tolerance: 1e-9}]"
)

func TestTwoByTwoTable(t *testing.T) {
	r := run(t, tableOf(numbers("x", 0, 0, 0, 0, 1, 1, 1, 1), numbers("y", 1, 0, 0, 0, 1, 1, 1, 0)), binaryY, unpenalized)
	// The odds are 1/3 at x = 0 and 3 at x = 1.
	testkit.Near(t, "intercept", r.Model.Intercept, -math.Log(3), 1e-7)
	testkit.Near(t, "slope", r.Model.Predictors[0].Coefficient, math.Log(9), 1e-7)
	testkit.Equal(t, "holdout", r.Holdout, nil)
	wantNotice(t, r.Notices, "no_holdout")
}

func TestHugeLambdaPredictsTheBadRate(t *testing.T) {
	data := tableOf(numbers("x", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10), numbers("y", 0, 0, 0, 0, 0, 0, 1, 0, 0, 0))
	r := run(t, data, binaryY, "grid: [{method: lasso, lambda: [1000]}]")
	testkit.Near(t, "prediction", metrics.Logistic(r.Model.Intercept), 0.1, 1e-9)
	testkit.Equal(t, "candidate", r.Selected.Candidate, 1)
}

func TestSeparationIsNeverSelected(t *testing.T) {
	data := tableOf(numbers("x", 1, 2, 3, 4), numbers("y", 0, 0, 1, 1))
	r := run(t, data, binaryY, unpenalized)
	testkit.Equal(t, "status", finalFit(r, 0).Status, string(solver.Separated))
	testkit.Equal(t, "method", r.Chosen().Method, record.InterceptOnly)
	wantNotice(t, r.Notices, "separated", "add a penalty")

	r = run(t, data, binaryY, "grid: [{method: ridge, lambda: [0.1]}]")
	testkit.Equal(t, "a positive slope", r.Model.Predictors[0].Coefficient > 0, true)
}

func TestScaleAndOriginOfAColumnDoNotMatter(t *testing.T) {
	for _, x := range [][]float64{{1, 2, 3}, {1e-12, 2e-12, 3e-12}, {1e9 + 1, 1e9 + 2, 1e9 + 3}} {
		r := run(t, tableOf(numbers("x", slices.Clone(x)...), numbers("y", 1, 2, 4)), numericY, unpenalized)
		eta, _ := r.Model.Predict(tableOf(numbers("x", x...)), []int32{0, 1, 2})
		for i, want := range []float64{5. / 6, 14. / 6, 23. / 6} { // the line through (2, 7/3) with slope 3/2
			testkit.Near(t, "prediction", eta[i], want, 1e-6)
		}
	}
}

func TestEqualColumns(t *testing.T) {
	fit := func(grid string, names ...string) *Result {
		data := tableOf(numbers("y", 1, 3, 2, 5, 4))
		for _, name := range names {
			data.Columns = append(data.Columns, numbers(name, 1, 2, 3, 4, 5))
		}
		return run(t, data, numericY, grid)
	}
	ridge := finalFit(fit("grid: [{method: ridge, lambda: [0.5]}]", "a", "b"), 0).Coefficients
	testkit.Near(t, "ridge's split", ridge[0], ridge[1], 1e-9)
	const lasso = "grid: [{method: lasso, lambda: [0.1]}]"
	pair := finalFit(fit(lasso, "a", "b"), 0).Coefficients
	testkit.Near(t, "lasso's slope", pair[0]+pair[1], finalFit(fit(lasso, "a"), 0).Coefficients[0], 1e-9)
	wantNotice(t, fit(unpenalized, "a", "b").Notices, features.CodeTwin, "a and b are equal")
}

func TestWeightedPathStart(t *testing.T) {
	data := tableOf(numbers("x", 0, 1, 2, 3), numbers("y", 0, 1, 0, 1), numbers("w", 3, 1, 1, 1))
	r := run(t, data, numericY, "columns: {weight: w}", "validation: {holdout_fraction: 0}", "grid: [{method: lasso}]")
	// The weighted covariance is 1/3 and x's variance 4/3.
	testkit.Near(t, "first lambda", r.Candidates[0].Lambda, 1/math.Sqrt(12), 1e-9)
}

func TestFlagConstantInOneFold(t *testing.T) {
	data := usualLoans()
	set(data, "x6", func(row int) float64 { return float64(min(row/(9*300), 1) * (row % 2)) })
	const grid = "grid: [{method: ridge, lambda: [0.01]}]"
	r, cold := run(t, data, datedSpec, grid), run(t, data, datedSpec, grid, "validation: {folds: 0, holdout_months: 3}")
	for j, b := range finalFit(r, 0).Coefficients {
		testkit.Near(t, "coefficient after warm starts", b, finalFit(cold, 0).Coefficients[j], 1e-6)
	}
	wantNotice(t, r.Notices, features.CodeConstant, "x6 varies in only 3 of 4 folds")
	h := r.Stability.Variables[slices.Index(r.Selected.Variables, "x6")]
	testkit.Equal(t, "history", [3]float64{float64(h.Folds), h.Frequency, r.Stability.Jaccard}, [3]float64{3, 1, 1})
	testkit.Equal(t, "no effect in the first fold", math.IsNaN(h.Effects[0]), true)
}

func TestTinyFilesRunWithTheDefaults(t *testing.T) {
	for rows := 4; rows <= 10; rows++ {
		for _, kind := range []string{"binary", "numeric"} {
			data := tableOf(table.NewNumbers("x", []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}[:rows]), table.NewNumbers("y", []float64{0, 1, 0, 1, 0, 0, 1, 0, 1, 1}[:rows]))
			r := run(t, data, "outcome: {column: y, type: "+kind+"}")
			testkit.Equal(t, "rows", r.Rows.Development+r.Rows.Holdout, rows)
			for _, n := range r.Notices {
				if n.Code == string(solver.IterationLimit) || n.Code == string(solver.Diverged) {
					t.Errorf("%d rows, %s: %s", rows, kind, n.Message)
				}
			}
		}
	}
}

// From a bad rate of 1%, one Newton step takes the flag's rows so far that they have no gradient.
func TestARareFlagOfOnlyBadsSeparates(t *testing.T) {
	flag, y := make([]float64, 4000), make([]float64, 4000)
	for row := range 40 {
		y[row] = 1
	}
	flag[0], flag[1], flag[2] = 1, 1, 1
	r := run(t, tableOf(numbers("flag", flag...), numbers("y", y...)), binaryY, unpenalized)
	testkit.Equal(t, "status", finalFit(r, 0).Status, string(solver.Separated))
	wantNotice(t, r.Notices, "no_candidate")
}
