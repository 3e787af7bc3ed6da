package validation

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const declinedSpec = datedSpec + "\ncolumns: {time: month, id: id, sample: use}"

// withDeclined marks as train_only the applicants with a high x1, whom the lender declined. The others are marked by use.
func withDeclined(data *table.Table, use func(row int) string) (_ *table.Table, declined func(row int) bool) {
	x1 := columnOf(data, "x1")
	declined = func(row int) bool { return x1.Float(row) > 0.5 }
	uses := make([]string, data.Rows())
	for row := range uses {
		uses[row] = use(row)
		if declined(row) {
			uses[row] = "train_only"
		}
	}
	data.Columns = append(data.Columns, texts("use", uses...))
	return data, declined
}

func allTrain(int) string { return "train" }

func TestDeclinedApplicantsTrainAndEnterNoTest(t *testing.T) {
	const holdoutFrom = 13 * 300 // the first row of the last three mature months
	marked := func(row int) string { return []string{"train", "holdout"}[min(1, row/holdoutFrom)] }
	for name, c := range map[string]struct {
		use  func(int) string
		spec string
	}{
		"latest months":   {allTrain, "validation: {scheme: walk_forward, folds: 4, test_months: 1, holdout_months: 3}"},
		"marked holdout":  {marked, "validation: {scheme: walk_forward, folds: 4, test_months: 1}"},
		"k-fold":          {marked, "validation: {scheme: k_fold, folds: 4}"},
		"regions":         {allTrain, "columns: {time: month, region: region, sample: use}\nvalidation: {scheme: leave_region_out, folds: 4, holdout_months: 3}"},
		"repeat entities": {allTrain, "columns: {time: month, entity: customer, sample: use}"},
	} {
		t.Run(name, func(t *testing.T) {
			data, declined := withDeclined(usualLoans(), c.use)
			r := run(t, data, declinedSpec, c.spec)
			anyDeclined := func(rows []int32) bool {
				return slices.ContainsFunc(rows, func(row int32) bool { return declined(int(r.Plan.Source[row])) })
			}
			testkit.Equal(t, "folds", len(r.Folds), 4)
			testkit.Equal(t, "backtested", len(r.Plan.Backtest) > 0, true)
			for _, fold := range slices.Concat(r.Plan.Folds, r.Plan.CrossFit(10), r.Plan.Backtest) {
				testkit.Equal(t, "trained and tested", fmt.Sprint(anyDeclined(fold.Train), anyDeclined(fold.Test)), "true false")
			}
			// A champion is compared on the holdout too.
			testkit.Equal(t, "fitted and held out", fmt.Sprint(anyDeclined(r.Plan.Final.Train), anyDeclined(r.Plan.Holdout)), "true false")
			wantNotice(t, r.Notices, "train_only", "no test includes")

			// Booked loans are safer than all applicants. That is neither drift nor a baseline's fault.
			testkit.Equal(t, "the holdout's drift", r.Drift.Score.Holdout.Level, metrics.Green)
			observed := r.Holdout.Observed
			testkit.Near(t, "the baseline's log loss", r.Holdout.Baseline.LogLoss, metrics.RowLogLoss(observed, metrics.Logit(observed)), 0.005)
		})
	}
}

func TestDeclinedApplicantsOfTheHoldoutsMonthsAreLeftOut(t *testing.T) {
	data, _ := withDeclined(usualLoans(), allTrain)
	p := planOf(t, data, declinedSpec)
	testkit.Equal(t, "fitted up to", p.Final.Summary.TrainTo, month("2021-01"))
	testkit.Equal(t, "rows of three months", len(p.Holdout)+len(p.Rows(population.Purged)), 900)

	data, _ = withDeclined(usualLoans(), func(int) string { return "holdout" })
	_, err := Plan(parse(t, declinedSpec), data, nil)
	testkit.Equal(t, "refusal", containsAll(fmt.Sprint(err), []string{"validation.holdout_months", "marks the holdout"}), true)
}

func TestMonitoringTestsNoInferredOutcome(t *testing.T) {
	data, declined := withDeclined(loans(1, 24, perMonth, -1.5, 1), allTrain)
	r := run(t, firstMonths(data, 18), declinedSpec)
	follow := func() []Cohort {
		cohorts, err := Follow(r.Spec, r.Model, r.Reference, data, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		return cohorts
	}
	before := follow()
	bad := columnOf(data, "bad")
	booked := 0
	set(data, "bad", func(row int) float64 {
		if declined(row) {
			return 1 - bad.Float(row)
		}
		if row/perMonth == 16 {
			booked++
		}
		return bad.Float(row)
	})
	first := before[0]
	testkit.Equal(t, "rows, known and tested", fmt.Sprint(first.Rows, first.Known, first.Alone.Portfolio.Rows), fmt.Sprint(perMonth, booked, booked))
	for i, c := range follow() {
		testkit.Equal(t, "with the inferred outcomes turned round", fmt.Sprint(c.Vintage, c.Pool), fmt.Sprint(before[i].Vintage, before[i].Pool))
	}
}
