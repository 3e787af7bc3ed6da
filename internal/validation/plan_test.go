package validation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func schedule(folds []Fold) string {
	var lines []string
	for _, f := range folds {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.TrainFrom, f.TrainTo, f.TestFrom, f.TestTo)))
	}
	return strings.Join(lines, "; ")
}

// The loans run to 2021-06 and take two months to mature, so 2021-04 is the last to count.
func TestWalkForwardWaitsForOutcomes(t *testing.T) {
	for validation, want := range map[string]string{
		"{folds: 2}": "2020-01 2020-09 2020-12 2020-12; 2020-01 2020-10 2021-01 2021-01; 2020-01 2021-01",
		"{folds: 2, test_months: 3, train_months: 4}": "2020-02 2020-05 2020-08 2020-10; 2020-05 2020-08 2020-11 2021-01; 2020-10 2021-01",
		"{folds: 1, holdout_months: 0}":               "2020-01 2021-01 2021-04 2021-04; 2020-01 2021-04",
		"{folds: 9, test_months: 4}":                  "2020-01 2020-03 2020-06 2020-09; 2020-01 2020-07 2020-10 2021-01; 2020-01 2021-01",
	} {
		equal(t, validation, schedule(planOf(t, usualLoans(), datedSpec, "validation: "+validation).folds), want)
	}
	p := planOf(t, usualLoans(), datedSpec, "validation: {folds: 12}")
	wantNotice(t, p.notices, "few_folds", "10 folds of the 12")
	wantNotice(t, p.notices, "immature", "600 rows", "2021-05 to 2021-06")
}

func TestEmptyMonthsAreNotFolds(t *testing.T) {
	p := planOf(t, usualLoans(), datedSpec, "rows: {where: {month: [2020-03, 2020-06, 2020-09, 2020-12, 2021-03]}}", "validation: {folds: 2}")
	equal(t, "folds", schedule(p.folds), "2020-03 2020-06 2020-09 2020-09; 2020-03 2020-09 2020-12 2020-12; 2020-03 2020-12")
}

func TestDefaultLengthsWidenOnAThinBook(t *testing.T) {
	thin := func(months int) *table.Table {
		data := loans(1, months, 50, 0, 0)
		set(data, "bad", func(row int) float64 { return float64(row % 10 / 9) }) // 5 a month
		return data
	}
	p := planOf(t, thin(92), datedSpec, "validation: {folds: 6}")
	equal(t, "holdout", p.rows.Holdout, 20*50)
	equal(t, "test bads", p.folds[0].TestBads, 20)
	wantNotice(t, p.notices, "widened", "20 months")
	wantNotice(t, p.notices, "widened", "4 months")

	equal(t, "a third of 30 months", planOf(t, thin(32), datedSpec, "validation: {}").rows.Holdout, 10*50)
	p = planOf(t, thin(92), datedSpec)
	equal(t, "given lengths", [2]int{p.rows.Holdout, p.folds[0].TestRows}, [2]int{150, 50})
}

func TestWaterfallAccountsForEveryRow(t *testing.T) {
	nan := math.NaN()
	data := tableOf(
		texts("month", "2019-12", "", "2020-01", "2020-01", "2020-01", "2020-01", "2020-01", "2020-01", "2020-02", "2020-03", "2020-03"),
		numbers("term", 36, 36, 60, 36, 36, 36, 36, 36, 36, 36, 36),
		numbers("w", 1, 1, nan, 0, 1, 1, 3, 1, 1, 1, 1),
		texts("y", "paid", "paid", "paid", "paid", "", "current", "paid", "lost", "paid", "lost", ""),
		numbers("x", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11))
	p := planOf(t, data, "rows: {from: 2020-01, where: {term: [36.0]}}", "outcome: {column: y, bad: [lost, fraud], good: [paid], known_after_months: 1}",
		"columns: {time: month, weight: w}", "validation: {holdout_months: 1}", unpenalized)
	equal(t, "rows", p.rows, Waterfall{Read: 11, Filtered: 4, UnknownOutcome: 2, Immature: 2, Development: 2, Holdout: 1})
	equal(t, "January", p.vintages[0], Vintage{Month: month("2020-01"), Observed: month("2020-03"), Mature: true, Rows: 4, Known: 2, Bads: 1, Mean: 0.25})
	equal(t, "February in the holdout", p.vintages[1].Holdout, true)
	for _, code := range []string{"no_month", "zero_weight", "other_outcome", "absent_value", "unknown_outcome", "immature"} {
		wantNotice(t, p.notices, code)
	}
}

func TestOnlyRestatingMaturesAMonth(t *testing.T) {
	mature := func(outcome string, january Observation) bool {
		observed := map[table.Month]Observation{month("2020-01"): january}
		vintages, _, err := Vintages(parse(t, datedSpec, "outcome: {column: bad, known_after_months: 12"+outcome+"}"), loans(1, 13, 10, 0, 0), observed)
		equal(t, "error", err, nil)
		return vintages[0].Mature
	}
	fresh, later := month("2020-01"), month("2021-01")
	equal(t, "uploaded fresh, then twelve more", mature("", Observation{Latest: fresh}), false)
	equal(t, "restated", mature("", Observation{Latest: later}), true)
	equal(t, "dated by the spec", mature(", as_of: 2021-01", Observation{Latest: fresh}), true)
	equal(t, "dated by the upload", mature(", as_of: 2021-01", Observation{AsOf: fresh, Latest: fresh}), false)
}

func TestKFoldIsStratifiedAndSeeded(t *testing.T) {
	data := func() *table.Table { // only four distinct rows
		data := tableOf(table.NewNumbers("x1", make([]float64, 500)))
		set(data, "bad", func(row int) float64 { return float64(row % 10 / 9) })
		set(data, "purpose", func(row int) float64 { return float64(row % 3 / 2) })
		return data
	}
	p := planOf(t, data(), undatedSpec)
	equal(t, "holdout", [2]int{p.rows.Holdout, p.bads(p.holdoutRows())}, [2]int{100, 10})
	for k, f := range p.folds[:5] {
		equal(t, "fold", [2]int{f.TestRows, f.TestBads}, [2]int{80, 8})
		equal(t, "copies spread over folds", slices.Contains(table.Gather(columnOf(p.table, "purpose").Floats(), p.splits[k].test), 1), true)
	}
	held := func(seed string) string {
		p := planOf(t, usualLoans(), undatedSpec, "validation: {seed: "+seed+"}")
		return fmt.Sprint(table.Gather(columnOf(p.table, "id").Floats(), p.holdoutRows()))
	}
	equal(t, "seeds agree", held("1") == held("2"), false)
}

func TestNoFoldTrainsOnWhatItTests(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		scheme := rapid.SampledFrom([]string{"walk_forward", "k_fold", "leave_region_out"}).Draw(r, "scheme")
		wait, time := rapid.IntRange(0, 3).Draw(r, "wait"), "time: month, "
		if scheme != "walk_forward" && rapid.Bool().Draw(r, "undated") {
			wait, time = 0, ""
		}
		data := loans(rapid.Uint64().Draw(r, "seed"), rapid.IntRange(20, 30).Draw(r, "months"), rapid.IntRange(10, 30).Draw(r, "rows"), -1, 1)
		p := planOf(t, data, undatedSpec, fmt.Sprintf("outcome: {column: bad, known_after_months: %d}", wait),
			"columns: {"+time+"entity: customer, region: region}", fmt.Sprintf("validation: {scheme: %s, folds: %d}", scheme, rapid.IntRange(2, 8).Draw(r, "folds")))
		apart := func(column string, train, test []int32) {
			seen := map[string]bool{}
			for _, row := range train {
				seen[columnOf(data, column).String(int(row))] = true
			}
			if slices.ContainsFunc(test, func(row int32) bool { return seen[columnOf(data, column).String(int(row))] }) {
				r.Fatalf("a %s is on both sides", column)
			}
		}
		var tested []int32
		for k, s := range p.splits[:len(p.splits)-1] {
			apart("customer", s.train, s.test)
			apart("id", tested, s.test)
			apart("id", slices.Concat(s.train, s.test), p.holdoutRows())
			if scheme == "leave_region_out" {
				apart("region", s.train, s.test)
			}
			if f := p.folds[k]; time != "" && scheme != "k_fold" && f.TrainTo+table.Month(wait) >= f.TestFrom {
				r.Fatalf("fold %+v does not wait", f)
			}
			if !slices.IsSorted(s.train) || !slices.IsSorted(s.test) {
				r.Fatal("rows are out of order")
			}
			tested = append(tested, s.test...)
		}
		if time == "" {
			apart("customer", p.final().train, p.holdoutRows())
			equal(t, "rows tested", len(tested), p.rows.Development)
		}
	})
}

func TestRefusalsGiveTheWayOut(t *testing.T) {
	const outcome = "outcome: {known_after_months: 2, column: "
	for lines, want := range map[string][]string{
		outcome + "purpose, bad: [car]}":                                           {"outcome.good", `"debt" and "home"`, "list the good values"},
		outcome + "purpose}":                                                       {"outcome.bad", `"car", "debt" and "home"`},
		outcome + "loss}":                                                          {"outcome.type to numeric"},
		outcome + "purpose, type: numeric}":                                        {"outcome.type", "text"},
		outcome + "bad, bad: [2], good: [0]}":                                      {"outcome.bad", "no bad among", `lists "2"`},
		outcome + "bad, bad: [0, 1]}":                                              {"no good among"},
		outcome + "bad, bad: [7], good: [8]}":                                      {"known outcome"},
		"outcome: {column: bad, known_after_months: 24}":                           {"no month is mature", "outcome.as_of"},
		"outcome: {column: bad, known_after_months: 9}":                            {"no fold", "wait of 9 months", "k_fold"},
		"validation: {holdout_months: 16}":                                         {"holdout_months", "2020-01 to 2021-04", "shorten"},
		"rows: {where: {region: [nroth]}}":                                         {"none of the 5,400 rows", `"north"`},
		"columns: {time: month, weight: loss}":                                     {"columns.weight", "data row", "positive weight"},
		"columns: {time: month, weight: region}":                                   {"columns.weight", "numbers"},
		"columns: {time: age}":                                                     {"columns.time", "data row 1"},
		"columns: {time: mnth}":                                                    {`"month"`},
		"rows: {where: {region: [north]}}\nvalidation: {scheme: leave_region_out}": {"two regions"},
	} {
		_, err := Run(t.Context(), parse(t, datedSpec, `features: {include: ["x*"]}`, lines), usualLoans(), Options{})
		if err == nil || !containsAll(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", lines, err, want)
		}
	}
}
