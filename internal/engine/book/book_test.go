package book

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const december2025 = table.Month(2025*12 + 11)

func floats(t *testing.T, book *table.Table, name string) []float64 {
	t.Helper()
	column, err := book.Column(name)
	if err != nil {
		t.Fatal(err)
	}
	return column.Floats()
}

func TestALaterExtractOnlyAddsAMonthAndRestatesOutcomes(t *testing.T) {
	const perMonth, months = 200, 24
	earlier := Generate(Options{Rows: perMonth * months, Months: months, Seed: 1, End: december2025})
	later := Generate(Options{Rows: perMonth * months, Months: months, Seed: 1, End: december2025 + 1})
	restated := 0
	for i, column := range earlier.Columns {
		for row := perMonth; row < earlier.Rows(); row++ {
			if was, is := column.String(row), later.Columns[i].String(row-perMonth); was != is {
				if column.Name != "default" || was != "" {
					t.Fatalf("%s of row %d changed from %q to %q", column.Name, row, was, is)
				}
				restated++
			}
		}
	}
	// One month's good loans mature, and a few young loans default.
	if restated < perMonth*8/10 || restated > perMonth*12/10 {
		t.Errorf("%d outcomes were restated, want about %d", restated, perMonth)
	}
}

func TestTheBookLooksLikeLending(t *testing.T) {
	book := Generate(Options{Rows: 30000, Months: 60, Seed: 1, End: december2025})
	outcomes := floats(t, book, "default")
	mature, young := outcomes[:48*500], outcomes[48*500:]
	if rate := stat.Mean(mature, nil); !(rate > 0.03 && rate < 0.12) {
		t.Errorf("the mature bad rate is %v", rate)
	}
	if slices.Contains(young, 0) || !slices.Contains(young, 1) {
		t.Error("young loans should show early defaults and no goods")
	}
	for _, pair := range [][2]string{{"late_30", "late_60"}, {"dti", "utilisation"}, {"inquiries", "new_accounts"}} {
		if r := stat.Correlation(floats(t, book, pair[0]), floats(t, book, pair[1]), nil); !(r > 0.25) {
			t.Errorf("%v have correlation %v", pair, r)
		}
	}
	if !slices.ContainsFunc(floats(t, book, "income"), math.IsNaN) {
		t.Error("no income is blank")
	}
}

func TestTheSpecFitsTheBook(t *testing.T) {
	s, err := spec.Parse([]byte(Spec))
	if err != nil {
		t.Fatal(err)
	}
	predictors, err := s.Predictors(Generate(Options{Rows: 10, Months: 1, End: december2025}))
	if err != nil || len(predictors) != 17 { // 22 columns, less the outcome and four roles
		t.Errorf("predictors %v, error %v", predictors, err)
	}
}
