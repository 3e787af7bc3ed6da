package validation

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestDerivedColumnsGiveTheRunOfAPreparedFile(t *testing.T) {
	const settings = `
outcome: {column: late, known_after_months: 2}
columns: {time: opened, id: id, weight: w}
features: {include: [risk, x4]}`
	raw := usualLoans()
	set(raw, "period", func(row int) float64 { return float64(row / 300) })
	derived := run(t, raw, datedSpec, settings, `rows: {filter: 'x5 < 1 and region != "west"'}`,
		`derive: {late: bad > 0, w: 'if(region == "north", 2, 1)', risk: x1 - half, half: x2 / 2, unused: x3 * 2, `+
			`opened: 'add_months(date("2020-01-01"), period)'}`)

	prepared := usualLoans()
	x := func(name string, row int) float64 { return columnOf(prepared, name).Float(row) }
	one := map[bool]float64{true: 1}
	region := columnOf(prepared, "region")
	set(prepared, "late", func(row int) float64 { return x("bad", row) })
	set(prepared, "w", func(row int) float64 { return 1 + one[region.String(row) == "north"] })
	set(prepared, "risk", func(row int) float64 { return x("x1", row) - x("x2", row)/2 })
	set(prepared, "kept", func(row int) float64 { return one[x("x5", row) < 1 && region.String(row) != "west"] })
	columnOf(prepared, "month").Name = "opened"
	want := run(t, prepared, datedSpec, settings, "rows: {where: {kept: [1]}}")

	testkit.Equal(t, "the rows", derived.Rows, want.Rows)
	testkit.Near(t, "the AUC", derived.Holdout.AUC, want.Holdout.AUC, 1e-9)
	testkit.Near(t, "the intercept", derived.Model.Intercept, want.Model.Intercept, 1e-9)
	if stored := derived.Model.Derived; len(stored) != 2 || stored[0].Name != "half" || stored[1].Name != "risk" {
		t.Errorf("the model keeps %v", stored)
	}
	for _, name := range []string{"x1", "x2"} {
		if !slices.Contains(derived.Model.Inputs(), model.Input{Name: name}) {
			t.Errorf("the inputs %v lack %s", derived.Model.Inputs(), name)
		}
	}
}

func TestADerivedColumnSharesTheRoleOfItsSources(t *testing.T) {
	const roles = `
columns: {time: opened, audit: [age], weight: w}
outcome: {column: late, known_after_months: 2}
derive: {late: loss > 6, w: 1 + abs(x5), echo: late + x1, twice: 2 * echo, cost: loss * x1, old: age > 50, ` +
		`opened: 'add_months(date("2020-01-01"), period)', season: month(opened), tenure: period - x4}`
	data := usualLoans()
	set(data, "period", func(row int) float64 { return float64(row / 300) })
	predictors := func(features string) string {
		s := parse(t, roles, features)
		all, err := s.WithDerived(data)
		if err != nil {
			t.Fatal(err)
		}
		names, err := s.Predictors(all)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(names, " ")
	}
	const exclude = "exclude: [bad, customer, id, month, purpose, region]"
	testkit.Equal(t, "by default", predictors("features: {"+exclude+"}"), "x1 x2 x3 x4 tenure")
	testkit.Equal(t, "once named", predictors("features: {include: ['*', x5, cost], "+exclude+"}"), "x1 x2 x3 x4 x5 cost tenure")
	for _, name := range []string{"twice", "old", "season"} {
		_, err := spec.Parse([]byte("name: a" + roles + "\nfeatures: {include: [" + name + "]}"))
		if err == nil || !strings.Contains(err.Error(), "cannot be a predictor, because it is made from") {
			t.Errorf("including %s: error = %v", name, err)
		}
	}
	wantNotice(t, run(t, data, roles, "features: {"+exclude+"}", "grid: {method: unpenalized}").Notices,
		"tied_to_role", `loss is not a predictor, because outcome.column, "late", is made from it`)
}

func TestAnExpressionHidesNoLeakAndNoProtectedAttribute(t *testing.T) {
	data := usualLoans()
	set(data, "recovered", func(row int) float64 { return columnOf(data, "bad").Float(row) })
	days := make([]float64, data.Rows())
	for row := range days {
		days[row] = (month("2020-01") + table.Month(row/300+row%5)).Days()
	}
	data.Columns = append(data.Columns, table.NewDates("last_paid", days))
	r := run(t, data, datedSpec, "features: {include: ['d*', x1]}",
		`derive: {diluted: x4 + recovered / 100, decade: floor(age / 10), delay: month(last_paid), drives: 'purpose == "Car"'}`)
	wantNotice(t, r.Notices, features.CodeLeak, "diluted is made from recovered, which all but gives the outcome away", "left out")
	wantNotice(t, r.Notices, features.CodeLeak, "delay is made from last_paid", "later than their row's month")
	wantNotice(t, r.Notices, features.CodeProtected, "decade is left out because it is made from age")
	wantNotice(t, r.Notices, "absent_value", `derive.drives looks for "Car"`, `the nearest value is "car"`)
	testkit.Equal(t, "the variables", strings.Join(r.Selected.Variables, " "), "x1")
}

func TestAFilterLeavesOutTheRowsThatItCannotDecide(t *testing.T) {
	data := tableOf(numbers("x", 1, 2, math.NaN(), 4, 5, 6), numbers("bad", 0, 1, 0, 1, 0, 1))
	p := planOf(t, data, "outcome: {column: bad}", allRows, "grid: {method: unpenalized}", "rows: {filter: x >= 2}")
	testkit.Equal(t, "filtered", p.Waterfall().Filtered, 2)
	wantNotice(t, p.Notices, "blank_in_filter", "Left out 1 row")
}

func TestFaultsInExpressionsNameTheirKeyAndPlace(t *testing.T) {
	for line, want := range map[string]string{
		"derive: {a: x1 +}":          "spec line 3: derive.a: at the end",
		"derive: {a: x1 / purpsoe}":  `spec line 3: derive.a: at character 6 (purpsoe): the data has no column "purpsoe"; did you mean "purpose"?`,
		"derive: {a: b, b: a + 1}":   "derive.a: it depends on itself (a uses b uses a)",
		"derive: {x1: x2}":           "derive.x1: the data has a column of this name already",
		"rows: {filter: x1 = 1}":     "spec line 3: rows.filter: at character 4",
		"rows: {filter: purpose>1}":  "rows.filter: at character 9 (1): this is a number, and text is needed here",
		"rows: {filter: x1 > 100.0}": "none of the 5,400 rows is left",
	} {
		s, err := spec.Parse([]byte("name: a\noutcome: {column: bad}\n" + line))
		if err == nil {
			_, err = Plan(s, usualLoans(), nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", line, err, want)
		}
	}
}

func TestAnUpdateKeepsItsParentsDerivedColumns(t *testing.T) {
	const settings = "derive: {risk: x1 - x2 / 2}\nfeatures: {include: [risk]}\ngrid: {method: unpenalized}"
	book := shifted(t, -1.2, 0.7)
	parent := run(t, firstMonths(book, 18), datedSpec, settings)
	child := updated(t, book, parent, datedSpec, settings)
	if !slices.Equal(child.Model.Derived, parent.Model.Derived) || child.Model.Predictors[0].Coefficient >= parent.Model.Predictors[0].Coefficient {
		t.Errorf("the update derives %v, and has not followed the weaker signal", child.Model.Derived)
	}
	_, err := Update(t.Context(), parse(t, datedSpec, settings, "derive: {risk: x1}"), book, Options{}, parent.Result)
	if err == nil || !strings.Contains(err.Error(), "derive: has changed") {
		t.Errorf("error = %v", err)
	}
}
