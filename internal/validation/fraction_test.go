package validation

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const lgdSpec = `
outcome: {column: lgd, type: fraction, known_after_months: 24}
columns: {time: defaulted, id: loan_id, region: region}
validation: {folds: 3, holdout_months: 6}
grid: [{method: lasso, lambda: {count: 12}}]`

func defaults(months int) *table.Table {
	return book.Defaults(book.Options{Rows: 200 * months, Months: months, Seed: 1, End: month("2020-12") + table.Month(months)})
}

// With one flag the fractional logit fits each group's mean m. By the delta method, the robust variance
// of a group's log odds is sum (y - m)^2 / (n m (1 - m))^2, and the coefficient's is the sum of the two.
func TestAFractionalLogitOnOneFlag(t *testing.T) {
	groups := [][]float64{{0, 0.1, 0.2, 0.5}, {0.3, 0.6, 0.9, 1, 0.7}}
	var logOdds, variance [2]float64
	for g, y := range groups {
		mean, _ := metrics.MeanAndError(y)
		logOdds[g] = metrics.Logit(mean)
		for _, v := range y {
			variance[g] += math.Pow((v-mean)/(float64(len(y))*mean*(1-mean)), 2)
		}
	}
	data := tableOf(numbers("x", 0, 0, 0, 0, 1, 1, 1, 1, 1), numbers("y", slices.Concat(groups...)...))
	fit := finalFit(run(t, data, "outcome: {column: y, type: fraction}", allRows, "grid: [{method: unpenalized, tolerance: 1e-9}]"), 0)
	testkit.Near(t, "intercept", fit.Intercept, logOdds[0], 1e-7)
	testkit.Near(t, "coefficient", fit.Coefficients[0], logOdds[1]-logOdds[0], 1e-7)
	testkit.Near(t, "its standard error", fit.StandardErrors.Coefficients[0], math.Sqrt(variance[0]+variance[1]), 1e-6)
}

// A fraction y has the loss of a bad of weight y and a good of weight 1 - y, so every solver must fit the two alike.
func TestAFractionIsFittedAsAWeightedBadAndGood(t *testing.T) {
	data := loans(1, 1, 600, 0, 1)
	n := data.Rows()
	loss := columnOf(data, "loss")
	share := func(row int) float64 { return max(0, min(1, (loss.Float(row%n)-4)/3)) }
	set(data, "share", share)
	twice := data.Take(slices.Concat(table.Sequence(n), table.Sequence(n)))
	set(twice, "bad", func(row int) float64 { return float64(row / n) })
	set(twice, "w", func(row int) float64 { return []float64{1 - share(row), share(row)}[row/n] })
	for _, entry := range []string{
		"{method: unpenalized, tolerance: 1e-7}", "{method: ridge, lambda: 0.05, tolerance: 1e-7}",
		"{method: lasso, lambda: 0.01, solver: cd, tolerance: 1e-7}", "{method: lasso, lambda: 0.01, solver: fista, tolerance: 1e-7}",
		"{method: lasso, lambda: 0.01, solver: admm, tolerance: 1e-7}", "{method: lasso, lambda: 0.01, refit: true, tolerance: 1e-7}",
		"{method: best_subset, size: 2, tolerance: 1e-7}",
	} {
		common := `features: {include: [x1, x2, x4, purpose]}` + allRows + "\ngrid: [" + entry + "]"
		got := finalFit(run(t, data, "outcome: {column: share, type: fraction}", common), 0)
		want := finalFit(run(t, twice, "outcome: {column: bad}\ncolumns: {weight: w}", common), 0)
		testkit.Equal(t, entry, got.Status, want.Status)
		testkit.Near(t, entry+": loss", got.TrainLoss, want.TrainLoss, 1e-6)
		for j, b := range want.Coefficients {
			testkit.Near(t, entry+": coefficient", got.Coefficients[j], b, 1e-4)
		}
	}
}

func TestTheEvidenceOfAFractionIsOnItsOwnScale(t *testing.T) {
	data := defaults(48)
	for _, grid := range []string{"", "grid: [{method: trees, rounds: 60, depth: 2}]"} {
		r := run(t, data, lgdSpec, grid)
		predictions := metrics.Predictions(true, table.Gather(r.Scores.Model, r.Plan.Holdout))
		y, w := table.Gather(r.Plan.Y, r.Plan.Holdout), table.Gather(r.Plan.W, r.Plan.Holdout)
		h := r.Holdout
		testkit.Near(t, "MSE", h.MSE, metrics.MSE(y, w, predictions), 1e-12)
		testkit.Near(t, "the baseline's MSE", h.Baseline.MSE, metrics.Variance(y, w), 0.002)
		testkit.Near(t, "lift", h.Lift, h.Baseline.MSE-h.MSE, 1e-12)
		testkit.Near(t, "the folds' MSE", r.Chosen().Standing.Means.MSE, r.Tested.MSE, 0.002)
		testkit.Near(t, "predicted", h.Predicted, h.Observed, 0.03)
		testkit.Near(t, "slope", h.Slope, 1, 0.25) // the generated mean is logistic, and a slope on the scale of the outcome would be about 0.2
		testkit.Equal(t, "calibrated", r.Calibration.Applied(), true)

		scored, err := r.Model.ScoreRecords([]map[string]any{
			{"collateral": "stock", "ltv": 900.0, "guaranteed": 0.0, "months_on_book": 4.0, "exposure": 1.0, "rate": 8.0},
		})
		if err != nil || !(scored[0].Prediction > 0.7 && scored[0].Prediction <= 1) || scored[0].Score != nil {
			t.Errorf("an extreme loan gives %+v, %v", scored, err)
		}
	}
}

func TestAFractionIsMonitoredAndUpdated(t *testing.T) {
	const unpenalized = "grid: [{method: unpenalized}]\nupdate: {half_life_months: 1200}"
	parent := run(t, defaults(42), lgdSpec, unpenalized)
	later := defaults(54)
	cohorts, err := Follow(parent.Spec, parent.Model, parent.Reference, later, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	pool := cohorts[2].Pool
	testkit.Near(t, "monitored MSE", pool.Performance.Value, parent.Holdout.MSE, 0.015)
	testkit.Near(t, "residual", pool.Residual.Value, pool.Portfolio.Observed-pool.Portfolio.Predicted, 1e-12)
	testkit.Near(t, "predicted", pool.Portfolio.Predicted, pool.Portfolio.Observed, 0.04)
	psi, _ := metrics.PSI(parent.Reference.Prediction().Histogram, cohorts[2].Histograms[0])
	testkit.Near(t, "PSI", psi, 0, 0.1)

	retrained := run(t, later, lgdSpec, unpenalized)
	for _, solver := range []string{"rls", "adam"} {
		r := updated(t, later, parent, lgdSpec, unpenalized, "update: {half_life_months: 1200, solver: "+solver+"}")
		testkit.Near(t, solver+": MSE", r.Holdout.MSE, retrained.Holdout.MSE, 0.001)
		testkit.Near(t, solver+": predicted", r.Holdout.Predicted, retrained.Holdout.Predicted, 0.01)
	}
}

func TestAFractionOutOfRangeIsRefused(t *testing.T) {
	data := tableOf(numbers("x", 1, 2, 3), numbers("y", 0.2, math.NaN(), 1.04))
	_, err := Plan(parse(t, "outcome: {column: y, type: fraction}"), data, nil)
	testkit.Equal(t, "refusal", containsAll(fmt.Sprint(err), []string{"outcome.type", "row 3", "1.04", "from 0 to 1"}), true)
}

func TestAFractionIsTestedAgainstTodaysPrediction(t *testing.T) {
	data := defaults(36)
	set(data, "today", func(int) float64 { return 0.45 })
	r := run(t, data, lgdSpec, "incumbent: {column: today}")
	h, test := r.Holdout, r.Incumbent.Test
	testkit.Near(t, "the model's MSE", test.Ours, h.MSE, 1e-12)
	// The MSE of a constant is the outcome's variance plus its squared bias.
	testkit.Near(t, "today's MSE", test.Theirs, h.MSE/(1-h.R2)+(h.Observed-0.45)*(h.Observed-0.45), 1e-12)
}
