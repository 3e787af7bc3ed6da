package validation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestRunFindsTheSignalAndExplainsTheRest(t *testing.T) {
	data := usualLoans()
	x1 := columnOf(data, "x1").Floats()
	set(data, "x6", func(row int) float64 { return x1[row] })
	set(data, "x7", func(int) float64 { return 0.1 })
	r := run(t, data, datedSpec, "select: {max_variables: 2}")

	testkit.Equal(t, "variables", fmt.Sprint(r.Selected.Variables), "[x1 x2]")
	testkit.Equal(t, "frequency", *r.Model.Explanation[0].Frequency, 1)
	testkit.Equal(t, "Jaccard", r.Stability.Jaccard > 0.7, true)
	reasons := map[string]features.Dropped{}
	for _, d := range r.Model.Dropped {
		reasons[d.Variable] = d
	}
	testkit.Equal(t, "dropped", len(reasons), 6)
	testkit.Equal(t, "x3", containsAll(reasons["x3"].Reason, []string{"shrank", "x1", "0.9"}), true) // generated at 0.9
	testkit.Equal(t, "x4", strings.Contains(reasons["x4"].Reason, "adds too little"), true)
	testkit.Equal(t, "x6", reasons["x6"].Code, features.CodeTwin)
	testkit.Equal(t, "x7", reasons["x7"].Code, features.CodeConstant)
	wantNotice(t, r.Notices, features.CodeConstant, "x7")
	wantNotice(t, r.Notices, features.CodeTwin, "x6", "x1")
}

func TestOrderOfRowsAndThreadsChangesNoByte(t *testing.T) {
	for name, lines := range map[string]string{
		"walk forward": datedSpec,
		"k-fold":       undatedSpec,
		"entities":     undatedSpec + "\ncolumns: {entity: customer, audit: [age]}",
		"regions":      datedSpec + "\nvalidation: {scheme: leave_region_out}",
		"bins":         datedSpec + "\nfeatures: {include: [x1, x2, purpose], encoding: woe}",
		"steps":        datedSpec + "\nfeatures: {include: [x1, x2, purpose], encoding: steps, interactions: 1}",
		"numeric":      datedSpec + "\noutcome: {column: loss, type: numeric, known_after_months: 2}",
	} {
		t.Run(name, func(t *testing.T) {
			data, order := usualLoans(), table.Sequence(18*300)
			rand.New(rand.NewPCG(2, 2)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			shuffled := data.Take(order)
			for j, c := range shuffled.Columns {
				if c.Type == table.Text { // number the levels as a reader of the shuffled file would
					values := make([]string, c.Len())
					for row := range values {
						values[row] = c.String(row)
					}
					shuffled.Columns[j] = texts(c.Name, values...)
				}
			}
			want := printed(run(t, data, lines))
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
			testkit.Equal(t, "sameness", printed(run(t, shuffled, lines)) == want, true)
		})
	}
}

func TestHoldoutAffectsNoFit(t *testing.T) {
	for _, encoding := range []string{"linear", "woe", "steps"} {
		lines := datedSpec + "\nfeatures: {include: [\"x*\", purpose], encoding: " + encoding + "}"
		want, data := run(t, usualLoans(), lines), usualLoans()
		for row := 13 * 300; row < 16*300; row++ { // two immature months follow the holdout
			columnOf(data, "bad").Floats()[row] = 1 - columnOf(data, "bad").Floats()[row]
		}
		columnOf(data, "x1").Floats()[14*300] = 1e9
		got := run(t, data, lines)
		testkit.Equal(t, "same model", string(got.Model.JSON()) == string(want.Model.JSON()), true)
		testkit.Equal(t, "same fits", fmt.Sprint(printedFits(got), got.Selected) == fmt.Sprint(printedFits(want), want.Selected), true)
		testkit.Near(t, "backward AUC", got.Holdout.AUC, 1-want.Holdout.AUC, 0.01)
	}
}

func TestWeightEqualsCopies(t *testing.T) {
	const lines = datedSpec + "\nvalidation: {folds: 4, scheme: walk_forward}\ncalibrate: {method: none}\ngrid: [{method: elastic_net, alpha: 0.5, lambda: {count: 8}, tolerance: 1e-8}]"
	weighted := loans(3, 24, 60, -1.5, 1)
	var copies []int32
	set(weighted, "w", func(row int) float64 {
		copies = append(copies, slices.Repeat([]int32{int32(row)}, row%4)...)
		return float64(row % 4)
	})
	want := run(t, weighted.Take(copies), lines)
	got := run(t, weighted, lines, "columns: {time: month, weight: w}")

	testkit.Equal(t, "rows of weight 0", got.Rows.Filtered, 24*60/4)
	testkit.Equal(t, "holdout", got.Holdout.From, want.Holdout.From)
	testkit.Equal(t, "candidate", got.Selected.Candidate, want.Selected.Candidate)
	for c, candidate := range got.Candidates {
		for k, fit := range allFits(candidate) {
			for j, b := range fit.Coefficients {
				testkit.Near(t, "coefficient", b, allFits(want.Candidates[c])[k].Coefficients[j], 1e-5)
			}
		}
	}
	testkit.Near(t, "AUC", got.Holdout.AUC, want.Holdout.AUC, 1e-6)
	testkit.Near(t, "log loss", got.Tested.LogLoss, want.Tested.LogLoss, 1e-6)
	testkit.Near(t, "CSI", got.Drift.Variables[0].Holdout.Value, want.Drift.Variables[0].Holdout.Value, 1e-9)
}

func TestNoSignalGivesAnInterceptOnly(t *testing.T) {
	empty := 0
	for seed := range uint64(20) {
		r := run(t, loans(seed, 24, 150, -1.5, 0), datedSpec, "validation: {folds: 12}")
		if r.Chosen().Method == record.InterceptOnly {
			empty++
			wantNotice(t, r.Notices, "no_signal", "two standard errors")
			testkit.Equal(t, "dropped", len(r.Model.Dropped), 6)
			testkit.Equal(t, "AUC", r.Holdout.AUC, 0.5)
		}
	}
	// A one-sided test at two standard errors on 11 degrees of freedom errs 3.5% of the time.
	if empty < 18 {
		t.Errorf("only %d of 20 runs on noise chose no variable", empty)
	}
}

func TestUnitsOfANumericOutcomeDoNotMatter(t *testing.T) {
	var r2 []float64
	for _, unit := range []float64{1e6, 1} {
		data := usualLoans()
		loss := columnOf(data, "loss").Floats()
		set(data, "loss", func(row int) float64 { return loss[row] * unit })
		r2 = append(r2, run(t, data, "outcome: {column: loss, type: numeric}", `features: {include: ["x*"]}`, "grid: [{method: elastic_net, alpha: 0.5}]").Holdout.R2)
	}
	testkit.Near(t, "R2 in dollars", r2[0], r2[1], 0.01)
	testkit.Near(t, "R2 in millions", r2[1], 1.25/2.25, 0.05) // the signal's variance is 1.25, and the noise's 1
}

func TestPopulationBadRateSetsTheLevel(t *testing.T) {
	r := run(t, usualLoans(), datedSpec, "outcome: {column: bad, known_after_months: 2, population_bad_rate: 0.02}")
	testkit.Near(t, "intercept-only fit", finalFit(r, len(r.Candidates)-1).Intercept, math.Log(0.02/0.98), 2e-4) // the tolerance, 20e-5 p (1-p), over the curvature p (1-p)
	testkit.Near(t, "holdout's prediction", r.Holdout.Predicted, 0.02, 0.003)
	testkit.Near(t, "holdout's bad rate", r.Holdout.Observed, 0.02, 0.004)
	wantNotice(t, r.Notices, "population", "2%")
}

func TestImplausibleModelIsALeak(t *testing.T) {
	data := usualLoans()
	bad, x4 := columnOf(data, "bad").Floats(), columnOf(data, "x4").Floats()
	set(data, "x6", func(row int) float64 { return x4[row] + bad[row]/2 }) // weak alone; exact beside x4
	r := run(t, data, datedSpec)
	wantNotice(t, r.Notices, features.CodeLeak, "implausibly", "x4", "x6")
	testkit.Equal(t, "an honest model's leak", slices.ContainsFunc(run(t, usualLoans(), datedSpec).Notices, func(n notice.Notice) bool { return n.Code == features.CodeLeak }), false)
}

func TestRunPassesOnNotesAndStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o := Options{Notes: []notice.Notice{{Code: "skipped", Message: "a total row"}}}
	r, err := Run(ctx, parse(t, datedSpec), usualLoans(), o)
	testkit.Equal(t, "error", err, nil)
	wantNotice(t, r.Notices, "skipped", "a total row")

	o.Progress = func(int, int) { cancel() }
	_, err = Run(ctx, parse(t, datedSpec), usualLoans(), o)
	testkit.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func runLendingClub(t *testing.T, lines ...string) *Result {
	t.Helper()
	data, _, err := formats.ReadFile(t.Context(), testkit.Data(t, "lending_club.csv"), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return run(t, data, append(lines, `
outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state}
features: {exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]}`)...)
}

func TestLendingClub(t *testing.T) {
	r := runLendingClub(t, "validation: {scheme: walk_forward, folds: 14, holdout_months: 6}")
	for _, c := range r.Candidates {
		for k, fit := range allFits(c) {
			if !fit.Selectable {
				t.Errorf("candidate %d ended as %s in fit %d", c.ID, fit.Status, k+1)
			}
		}
	}
	// glmnet's lasso reaches 0.690 at its best lambda, and 0.683 with ten variables.
	if r.Holdout.AUC < 0.685 || math.Abs(r.Holdout.Slope-1) > 0.15 {
		t.Errorf("the holdout AUC is %v, and its slope %v", r.Holdout.AUC, r.Holdout.Slope)
	}
	testkit.Equal(t, "holdout", r.Holdout.From, month("2011-07"))
	wantNotice(t, r.Notices, features.CodeConstant, "term varies in only") // every loan ran 36 months until May 2010
	t.Log(r.Holdout.AUC, r.Selected, r.Notices)
}

// BenchmarkAroundTheGrid has so few candidates that it measures all else.
func BenchmarkAroundTheGrid(b *testing.B) {
	data, random := loans(1, 36, 8334, -3, 1), rand.New(rand.NewPCG(1, 1))
	bad := columnOf(data, "bad").Floats()
	for j := 6; j <= 100; j++ {
		set(data, fmt.Sprint("x", j), func(row int) float64 { return random.NormFloat64() + bad[row]*float64(j%5/4)/5 })
	}
	for b.Loop() {
		run(b, data, datedSpec, "validation: {folds: 12}", "grid: [{method: lasso, lambda: [0.002]}]")
	}
}

func TestAFoldWithNoBadsIsNotCompared(t *testing.T) {
	data := usualLoans()
	clear(columnOf(data, "bad").Floats()[12*300 : 13*300])
	r := run(t, data, datedSpec, "select: {metric: auc}")
	testkit.Equal(t, "folds", [2]any{r.Selected.Folds, r.Folds[3].Compared}, [2]any{3, false})
	wantNotice(t, r.Notices, "undefined_folds", "3 of 4 folds")
}

func TestARunLeavesItsTableAsItWas(t *testing.T) {
	data := usualLoans()
	want := printed(run(t, data, undatedSpec))
	testkit.Equal(t, "same rows", slices.Equal(table.HashRows(data.Columns, data.Rows()), table.HashRows(usualLoans().Columns, data.Rows())), true)

	r, err := Run(t.Context(), parse(t, undatedSpec), data, Options{Consume: true})
	testkit.Equal(t, "error", err, nil)
	testkit.Equal(t, "columns left after a run that consumes them", len(data.Columns), 0)
	testkit.Equal(t, "same result", printed(r) == want, true)
}
