package features_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	lendingClub = `
name: lending-club
outcome: {column: bad, known_after_months: 12, as_of: 2017-12}
columns: {time: issue_d, id: loan_id, region: addr_state}
validation: {holdout_months: 6}
`
	withoutTheLendersScore = "features: {encoding: woe, exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line]}\n"
)

func load(t testing.TB, file, text string) (*spec.Spec, *table.Table) {
	t.Helper()
	s, err := spec.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	data, _, err := formats.ReadFile(t.Context(), testkit.Data(t, file), s.Read)
	if err != nil {
		t.Fatal(err)
	}
	return s, data
}

func run(t *testing.T, file, text string) *record.Result {
	t.Helper()
	s, data := load(t, file, text)
	r, err := validation.Run(t.Context(), s, data, validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Result
}

func TestAScorecardOfTenVariablesMatchesThePeerOnLendingClub(t *testing.T) {
	r := run(t, "lending_club.csv", lendingClub+withoutTheLendersScore+"select: {max_variables: 10}")
	// R's scorecard package, then a lasso of ten variables, reaches 0.686 on the same holdout.
	if r.Holdout.AUC < 0.686 || len(r.Selected.Variables) > 10 {
		t.Fatalf("AUC %v with %v", r.Holdout.AUC, r.Selected.Variables)
	}
}

func TestRealLeaksAreKeptOutOrFlagged(t *testing.T) {
	const quick = "features: {encoding: woe}\ngrid: [{method: lasso, lambda: {count: 10, min_ratio: 0.03}}]"
	for _, c := range []struct {
		file, spec   string
		out, flagged []string
	}{
		{"lending_club_all_columns.csv.gz", "name: all\noutcome: {column: bad}\n",
			[]string{"loan_status", "recoveries"}, []string{"total_rec_prncp", "last_pymnt_amnt"}},
		{"sba.csv", "name: sba\noutcome: {column: default}\n", []string{"mis_status", "chg_off_prin_gr"}, []string{"term"}},
	} {
		r := run(t, c.file, c.spec+quick)
		noticed := func(code, column string) bool {
			return slices.ContainsFunc(r.Notices, func(n notice.Notice) bool { return n.Code == code && n.Column == column })
		}
		for _, column := range c.out {
			if !noticed(features.CodeLeak, column) || slices.Contains(r.Selected.Variables, column) {
				t.Errorf("%s was not kept out as a leak", column)
			}
		}
		for _, column := range c.flagged {
			if !noticed(features.CodeLeak, column) {
				t.Errorf("%s was not flagged", column)
			}
		}
	}
}

func TestHonestPublicColumnsAreNoLeaksOrCopies(t *testing.T) {
	const quick = "\nvalidation: {folds: 0}\ngrid: [{method: ridge, lambda: 0.01}]"
	for file, text := range map[string]string{
		"lending_club.csv": "name: a\noutcome: {column: bad, known_after_months: 0}\ncolumns: {time: issue_d, id: loan_id}",
		"taiwan.csv":       "name: a\noutcome: {column: default payment next month}",
		"german.data":      "name: a\noutcome: {column: column_21, bad: [2]}",
	} {
		for _, n := range run(t, file, text+quick).Notices {
			if n.Code == features.CodeLeak || strings.Contains(n.Message, "a copy of") {
				t.Errorf("%s: %s", file, n.Message)
			}
		}
	}
}

func BenchmarkBinningLendingClub(b *testing.B) {
	s, data := load(b, "lending_club.csv", lendingClub+withoutTheLendersScore)
	n := data.Rows()
	y, w := data.Columns[len(data.Columns)-1].Floats(), slices.Repeat([]float64{1}, n)
	for b.Loop() {
		e, err := features.NewEncoder(data, s, y, w, n)
		if err != nil {
			b.Fatal(err)
		}
		e.Fit(table.Sequence(n))
	}
}
