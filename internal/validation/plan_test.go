package validation

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func schedule(folds ...split.Fold) string {
	var lines []string
	for _, fold := range folds {
		f := fold.Summary
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.TrainFrom, f.TrainTo, f.TestFrom, f.TestTo)))
	}
	return strings.Join(lines, "; ")
}

// The loans run to 2021-06 and take two months to mature, so 2021-04 is the last to count.
func TestTuningFoldsWaitForNothing(t *testing.T) {
	for validation, want := range map[string]string{
		"{folds: 2}": "2020-01 2020-11 2020-12 2020-12; 2020-01 2020-12 2021-01 2021-01; 2020-01 2021-01",
		"{folds: 2, test_months: 3, train_months: 4}": "2020-04 2020-07 2020-08 2020-10; 2020-07 2020-10 2020-11 2021-01; 2020-10 2021-01",
		"{folds: 1, holdout_months: 0}":               "2020-01 2021-03 2021-04 2021-04; 2020-01 2021-04",
		"{folds: 9, test_months: 6}":                  "2020-01 2020-01 2020-02 2020-07; 2020-01 2020-07 2020-08 2021-01; 2020-01 2021-01",
	} {
		p := planOf(t, usualLoans(), datedSpec, "validation: "+validation)
		testkit.Equal(t, validation, schedule(append(p.Folds, p.Final)...), want)
	}
	p := planOf(t, usualLoans(), datedSpec, "validation: {folds: 14, scheme: walk_forward}")
	wantNotice(t, p.Notices, "few_folds", "12 folds of the 14")
	wantNotice(t, p.Notices, "immature", "600 rows", "2021-05 to 2021-06")
}

func TestTheBacktestWaitsForOutcomesAndNeverLearnsFromTheHoldout(t *testing.T) {
	p := planOf(t, usualLoans(), datedSpec, "validation: {folds: 2, holdout_months: 4}")
	testkit.Equal(t, "backtest", schedule(p.Backtest...), "2020-01 2020-08 2020-11 2020-11; 2020-01 2020-09 2020-12 2020-12; "+
		"2020-01 2020-10 2021-01 2021-01; 2020-01 2020-11 2021-02 2021-02; 2020-01 2020-12 2021-03 2021-03; 2020-01 2020-12 2021-04 2021-04")
}

// Of 13 months, four folds train on a mean of 10.5, and twelve on 6.5.
func TestSmallFoldsGiveWayUnlessTheSpecNamesThem(t *testing.T) {
	for validation, want := range map[string]string{
		"{folds: 4}":                        "walk_forward",
		"{folds: 12}":                       "k_fold",
		"{folds: 12, scheme: walk_forward}": "walk_forward",
		"{folds: 12, test_months: 1}":       "walk_forward",
	} {
		testkit.Equal(t, validation, planOf(t, usualLoans(), datedSpec, "validation: "+validation).Scheme, want)
	}
}

func TestEmptyMonthsAreNotFolds(t *testing.T) {
	p := planOf(t, usualLoans(), datedSpec, "rows: {where: {month: [2020-03, 2020-06, 2020-09, 2020-12, 2021-03]}}", "validation: {folds: 2, scheme: walk_forward}")
	testkit.Equal(t, "folds", schedule(append(p.Folds, p.Final)...), "2020-03 2020-06 2020-09 2020-09; 2020-03 2020-09 2020-12 2020-12; 2020-03 2020-12")
}

func TestDefaultLengthsWidenOnAThinBook(t *testing.T) {
	thin := func(months int) *table.Table {
		data := loans(1, months, 50, 0, 0)
		set(data, "bad", func(row int) float64 { return float64(row % 10 / 9) }) // 5 a month
		return data
	}
	p := planOf(t, thin(92), datedSpec, "validation: {folds: 6, scheme: walk_forward}")
	testkit.Equal(t, "holdout", p.Waterfall().Holdout, 20*50)
	testkit.Equal(t, "test bads", p.Folds[0].Summary.TestBads, 20)
	wantNotice(t, p.Notices, "widened", "20 months")
	wantNotice(t, p.Notices, "widened", "4 months")

	testkit.Equal(t, "a third of 30 months", planOf(t, thin(32), datedSpec, "validation: {}").Waterfall().Holdout, 10*50)
	p = planOf(t, thin(92), datedSpec)
	testkit.Equal(t, "given lengths", [2]int{p.Waterfall().Holdout, p.Folds[0].Summary.TestRows}, [2]int{150, 50})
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
	testkit.Equal(t, "rows", p.Waterfall(), record.Waterfall{Read: 11, Filtered: 4, UnknownOutcome: 2, Immature: 2, Development: 2, Holdout: 1})
	testkit.Equal(t, "January", p.Vintages[0], record.Vintage{Month: month("2020-01"), Observed: month("2020-03"), Mature: true, Rows: 4, Known: 2, Bads: 1, Mean: 0.25})
	testkit.Equal(t, "February in the holdout", p.Vintages[1].Holdout, true)
	for _, code := range []string{"no_month", "zero_weight", "other_outcome", "absent_value", "unknown_outcome", "immature"} {
		wantNotice(t, p.Notices, code)
	}
}

func TestOnlyRestatingMaturesAMonth(t *testing.T) {
	mature := func(outcome string, january population.Observation) bool {
		observed := map[table.Month]population.Observation{month("2020-01"): january}
		rows, err := population.Read(parse(t, datedSpec, "outcome: {column: bad, known_after_months: 12"+outcome+"}"), loans(1, 13, 10, 0, 0), observed)
		testkit.Equal(t, "error", err, nil)
		return rows.Vintages[0].Mature
	}
	fresh, later := month("2020-01"), month("2021-01")
	testkit.Equal(t, "uploaded fresh, then twelve more", mature("", population.Observation{Latest: fresh}), false)
	testkit.Equal(t, "restated", mature("", population.Observation{Latest: later}), true)
	testkit.Equal(t, "dated by the spec", mature(", as_of: 2021-01", population.Observation{Latest: fresh}), true)
	testkit.Equal(t, "dated by the upload", mature(", as_of: 2021-01", population.Observation{AsOf: fresh, Latest: fresh}), false)
}

func TestKFoldIsStratifiedAndSeeded(t *testing.T) {
	data := func() *table.Table { // only four distinct rows
		data := tableOf(table.NewNumbers("x1", make([]float64, 500)))
		set(data, "bad", func(row int) float64 { return float64(row % 10 / 9) })
		set(data, "purpose", func(row int) float64 { return float64(row % 3 / 2) })
		return data
	}
	p := planOf(t, data(), undatedSpec)
	testkit.Equal(t, "holdout", [2]int{p.Waterfall().Holdout, p.Bads(p.Holdout)}, [2]int{100, 10})
	for _, fold := range p.Folds {
		f := fold.Summary
		testkit.Equal(t, "fold", [2]int{f.TestRows, f.TestBads}, [2]int{80, 8})
		testkit.Equal(t, "copies spread over folds", slices.Contains(table.Gather(columnOf(data().Take(p.Source), "purpose").Floats(), fold.Test), 1), true)
	}
	held := func(seed string) string {
		p := planOf(t, usualLoans(), undatedSpec, "validation: {seed: "+seed+"}")
		return fmt.Sprint(table.Gather(columnOf(usualLoans().Take(p.Source), "id").Floats(), p.Holdout))
	}
	testkit.Equal(t, "seeds agree", held("1") == held("2"), false)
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
		data = data.Take(p.Source)
		// Rows of one value are apart if no training row is within so many months of a test row.
		apart := func(column string, months int, train, test []int32) {
			latest := map[string]int{}
			monthOf := func(row int32) int {
				if time == "" {
					return 1
				}
				return int(p.Months[row])
			}
			for _, row := range train {
				value := columnOf(data, column).String(int(row))
				latest[value] = max(latest[value], monthOf(row))
			}
			for _, row := range test {
				trained, seen := latest[columnOf(data, column).String(int(row))]
				if seen && trained+months >= monthOf(row) {
					r.Fatalf("a %s is on both sides", column)
				}
			}
		}
		const always = 1000
		var tested []int32
		for _, s := range p.Folds {
			apart("customer", wait, s.Train, s.Test)
			apart("id", always, tested, s.Test)
			apart("id", always, slices.Concat(s.Train, s.Test), p.Holdout)
			if scheme == "leave_region_out" {
				apart("region", always, s.Train, s.Test)
			}
			if f := s.Summary; time != "" && scheme != "k_fold" && f.TrainTo >= f.TestFrom {
				r.Fatalf("fold %+v trains on its future", f)
			}
			if !slices.IsSorted(s.Train) || !slices.IsSorted(s.Test) {
				r.Fatal("rows are out of order")
			}
			tested = append(tested, s.Test...)
		}
		for _, s := range p.Backtest {
			apart("id", always, s.Train, p.Holdout)
			if f := s.Summary; f.TrainTo+table.Month(wait) >= f.TestFrom || !slices.IsSorted(s.Test) {
				r.Fatalf("the backtest's %+v does not wait, or is out of order", f)
			}
		}
		apart("customer", wait, p.Development, p.Holdout)
		if scheme == "k_fold" {
			testkit.Equal(t, "rows tested", len(tested), len(p.Development))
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
		"validation: {scheme: walk_forward, holdout_months: 15}":                   {"no fold", "later rows to test", "k_fold"},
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
