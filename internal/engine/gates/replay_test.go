package gates

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
)

// retrain is one month of a replay.
type retrain struct {
	month  table.Month
	result *validation.Result
	failed []string
}

// replay retrains on public loans up to each of some months. Each model that passes becomes the
// champion, and so does one that only shifts approvals, as if a validator had accepted that.
func replay(t *testing.T, file, text, last string, months int) (*table.Table, []retrain) {
	t.Helper()
	loans, _, err := formats.ReadFile(t.Context(), testkit.Data(t, file), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	end, _ := table.ParseMonth(last)
	var all []retrain
	var champion *Champion
	for m := end - table.Month(months) + 1; m <= end; m++ {
		r := run(t, strings.Replace(text, "MONTH", m.String(), 1), loans)
		e := Gather(r.Result)
		if champion != nil {
			e.Champion = Compare(r, *champion)
		}
		checked := Check(Default(), e)
		all = append(all, retrain{m, r, Failures(checked)})
		for _, g := range checked {
			if g.Status == Failed {
				t.Log(m, g.Detail)
			}
		}
		if !slices.ContainsFunc(Failures(checked), func(name string) bool { return name != "decisions" }) {
			training, _ := TrainingOf(r)
			champion = &Champion{len(all), r.Model, training}
		}
	}
	return loans, all
}

const lendingClub = `name: lending-club
rows: {to: MONTH}
outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state}
features: {encoding: woe, exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]}
`

func TestMostRetrainsOfLendingClubPass(t *testing.T) {
	_, all := replay(t, "lending_club.csv", lendingClub, "2011-12", 18)
	passed := len(slices.DeleteFunc(all, func(r retrain) bool { return len(r.failed) > 0 }))
	t.Logf("%d of 18 pass", passed)
	if passed < 15 {
		t.Fail()
	}
}

const sba = `name: sba
rows: {from: 2000-01, to: MONTH}
outcome: {column: default, known_after_months: 12}
columns: {time: approval_date, id: loan_id, region: state}
features: {encoding: woe, include: [no_emp, new_exist, create_job, retained_job, urban_rural, rev_line_cr, low_doc, gr_appv, sba_appv]}
validation: {train_months: 24}
`

// A model whose holdout ends in month M goes live in M + 13, once that month's outcomes are known.
func TestModelsThatMissTheRiseInSBADefaultsFail(t *testing.T) {
	loans, all := replay(t, "sba.csv", sba, "2006-12", 28)
	for _, r := range all {
		live := *r.result.Spec
		live.Rows = spec.Rows{From: r.month + 13, To: r.month + 15}
		rows, err := population.Read(&live, loans, nil)
		if err != nil {
			t.Fatal(err)
		}
		known := rows.Rows(population.Development)
		eta, _ := r.result.Model.Predict(loans, known)
		ratio := stat.Mean(table.Gather(rows.Y, known), nil) / stat.Mean(metrics.Predictions(true, eta), nil)
		t.Logf("%s: observed over expected is %.2f when live; it fails %v", r.month, ratio, r.failed)
		if ratio > 1.5 && len(r.failed) == 0 {
			t.Fail()
		}
	}
}
