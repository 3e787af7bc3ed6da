package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const (
	undated = "name: pd\noutcome: {column: y}\n"
	dated   = "name: pd\noutcome: {column: y, known_after_months: 12}\ncolumns: {time: month}\n"
	full    = `name: consumer-pd
dataset: loans
read: {header_row: 0, types: {zip: text}, missing: ["-"]}
rows: {from: 2020-01, to: 2023-12, where: {term: [36], code: 0042, country: [NO]}}
outcome: {column: status, type: binary, bad: [Charged Off], good: [0], known_after_months: 0, as_of: 2024-06, population_bad_rate: 0.03}
columns: {time: issued, id: loan_id, entity: customer_id, region: state, weight: w, audit: [sex]}
features:
  exclude:
  clip: 0.01
  rules:
    dti: &debt {sign: positive, force: true, penalty: 0, special: [-1], cuts: [10, 20], family: debt, reason: "负债 \x7f\u0085 😀"}
    "bal*": *debt
validation: {scheme: walk_forward, folds: 6, test_months: 2, train_months: all, holdout_months: 0, seed: 0}
grid:
  - {method: [lasso, ridge], lambda: [0.01, 0.1], tolerance: 1e-7}
  - {method: elastic_net, solver: auto, alpha: 0.5, lambda: {count: 20, min_ratio: 0.01}}
  - method: unpenalized
  - {method: trees, depth: [2, 3], l2: 0, min_child_weight: [0, 5]}
select: {metric: auc, rule: best, max_variables: 10}
scorecard: {points: 0, grades: [{name: low, below: 0.05}, {name: high}]}
schedule: {cron: "0 2 L * *", zone: Europe/London}
`
)

func parse(t testing.TB, text string) *Spec {
	t.Helper()
	s, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	s := parse(t, dated)
	equal(t, s.Outcome, Outcome{Column: "y", Type: Binary, Bad: []string{"1"}, KnownAfterMonths: 12})
	equal(t, s.Validation, Validation{Scheme: Auto, Folds: 12, Seed: 1})
	equal(t, s.Select, Select{Metric: "log_loss", Rule: OneSE})
	equal(t, s.Grid.Candidates(), 50+50+5*50)
	equal(t, s.Grid[1], Entry{Method: Ridge, Solver: "auto", Loss: Logistic, Alpha: []float64{0}, Lambda: Lambda{Count: 50}, Tolerance: 1e-5})

	s = parse(t, "name: n\noutcome: {column: y, type: numeric}")
	equal(t, s.Validation, Validation{Scheme: KFold, Folds: 5, HoldoutFraction: 0.2, Seed: 1})
	equal(t, s.Select.Metric, "mse")
}

func TestDefaultsOfSteps(t *testing.T) {
	const steps = undated + "features: {encoding: steps}\n"
	// 15 variables of 8 bins have 120 to share.
	for variables, bins := range map[int]int{5: 16, 10: 12, 15: 8, 40: 8} {
		equal(t, parse(t, steps+fmt.Sprintf("select: {max_variables: %d}", variables)).Features.Bins.Max, bins)
	}
	equal(t, parse(t, undated+"features: {encoding: steps, bins: {max: 8}}\nselect: {max_variables: 5}").Features.Bins.Max, 8)
	equal(t, parse(t, undated+"features: {encoding: woe}\nselect: {max_variables: 5}").Features.Bins.Max, 8)

	equal(t, parse(t, steps).Grid.Candidates(), 3)
	equal(t, parse(t, steps+"calibrate: {method: none}").Grid.Candidates(), 4)
	equal(t, parse(t, "name: n\noutcome: {column: y, type: numeric}\nfeatures: {encoding: steps}").Grid.Candidates(), 4)
}

func TestValuesAreKeptAsWritten(t *testing.T) {
	s := parse(t, full)
	equal(t, s.Rows.Where, map[string][]string{"term": {"36"}, "code": {"0042"}, "country": {"NO"}})
	equal(t, s.Outcome.AsOf.String(), "2024-06")
	equal(t, s.Validation, Validation{Scheme: WalkForward, Folds: 6, TestMonths: 2, HoldoutMonths: new(0)})
	equal(t, s.Features.Rule("balance").Sign, 1)
	equal(t, s.Features.Rule("dti").Penalty, 0)
	equal(t, s.Grid[1].Method, Ridge)
	equal(t, s.Grid[1].Lambda, Lambda{Values: []float64{0.1, 0.01}})
	equal(t, s.Grid.Candidates(), 2+2+20+1+4)
	equal(t, s.Scorecard, Scorecard{Odds: 50, PDO: 20, Grades: []Grade{{"low", 0.05}, {Name: "high"}}})

	// As Python's json module writes it: YAML parsers refuse the surrogate pair.
	s = parse(t, "\ufeff{\n\t\"name\": \"pd\", \"outcome\": {\"column\": \"\\ud83d\\ude00\", \"bad\": [9007199254740993, true]}}")
	equal(t, s.Outcome.Column, "😀")
	equal(t, s.Outcome.Bad, []string{"9007199254740993", "true"})
}

// FuzzParse checks that any text is refused with an *Error, or survives a trip through JSON.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{undated, dated, full, "name: n\noutcome: {column: y, type: numeric}\nvalidation: {folds: 0, holdout_fraction: 0}\ngrid: {method: unpenalized}"} {
		parse(f, seed)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse([]byte(text))
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("%T: %v", err, err)
			}
			return
		}
		first, err := json.Marshal(s)
		if err != nil {
			t.Fatal(err)
		}
		second, _ := json.Marshal(parse(t, string(first)))
		equal(t, string(second), string(first))
	})
}

func TestRefusalsNameLineKeyAndWayOut(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	many := "[" + strings.Repeat("auto,", 100) + "]"
	for _, c := range [][2]string{
		{"", "is empty"},
		{"a,b\n1,2\n", "line 1: needs keys and values"},
		{"outcome: {column: y}", "spec: name: is required"},
		{"name: ../pd", `line 1: name: "../pd" is not a valid name`},
		{undated + "feature: {}", `line 3: unknown key "feature"; did you mean "features"?`},
		{"{\"name\": \"pd\",\n\"outcome\": {\n\"colum\": \"y\"}}", `line 3: outcome: unknown key "colum"; did you mean "column"?`},
		{undated + "grid: {method: trees, lambda: 0.1}", "grid[0].lambda: does not apply to trees"},
		{undated + "grid: {method: lasso, depth: 3}", "grid[0].depth: does not apply to lasso"},
		{undated + "grid: {method: trees, l2: {dti: 1}}", "grid[0].l2: is one number for trees"},
		{undated + "grid: {method: trees, rounds: 5000, depth: 10}", "grid[0].depth: could grow more than 262144 leaves"},
		{undated + "grid: {method: trees, depth: 10, gamma: [0, 1, 2, 3, 4]}", "leaves over all folds"},
		{undated + "grid: {method: trees, depth: -1}", "grid[0].depth: must be from 1 to 10"},
		{undated + "name: other", "line 3: name: is given already on line 1"},
		{undated + "---\n" + undated, "a second document"},
		{undated + "features:\n  include: [*]", "line 4: is not valid YAML"},
		{undated + "columns: {time: month}", "line 2: outcome.known_after_months: is required with a time column"},
		{undated + "rows: {from: 2020-01}", "line 3: rows.from: needs a time column"},
		{dated + "rows: {from: 2020-13}", "line 4: rows.from:"},
		{dated + "rows: {from: 2021-01, to: 2020-01}", "rows.to: 2020-01 is before"},
		{undated + "read: {date_order: dym}", "line 3: read: `date_order`"},
		{undated + "read: {only: [x]}", `unknown key "only"`},
		{"name: pd\noutcome: {column: y, good: [1]}", `outcome.good: "1" is listed as bad too`},
		{"name: pd\noutcome: {column: y, bad: [~]}", "outcome.bad[0]: has no value"},
		{"name: pd\noutcome: {column: y, population_bad_rate: 3}", "must be above 0 and below 1, not 3"},
		{"name: pd\noutcome: {column: y, type: numeric}\nselect: {metric: auc}", "The choices are: mse, mae, r2"},
		{"name: pd\noutcome: {column: y, type: numeric}\nscorecard: {pdo: 40}", "scorecard: applies only to a binary outcome"},
		{undated + "columns: {weight: y}", `columns.weight: "y" is the outcome`},
		{undated + "columns: {audit: [sex]}\nfeatures: {include: [sex]}", `line 4: features.include: "sex" is named in columns.audit[0]`},
		{undated + "features: {include: [y]}", `"y" is named in outcome.column`},
		{undated + "features: {include: [x], exclude: [x]}", "is in features.include too"},
		{undated + "features:\n  rules:\n    dti: {sign: positiv}", `line 5: features.rules.dti.sign: unknown value "positiv"; did you mean "positive"?`},
		{undated + "features: {rules: {dti: {cuts: [2, 1]}}}", "must rise"},
		{undated + "features: {rules: {dti: {penalty: NaN}}}", "needs a number"},
		{undated + "validation: {scheme: walk_forward}", "validation.scheme: needs a time column"},
		{undated + "validation: {scheme: leave_region_out}", "needs a region column"},
		{undated + "validation: {folds: 1}", "must be from 2 to 240"},
		{undated + "validation: {folds: 0}", "only where the grid has one candidate"},
		{undated + "validation: {folds: 2.5}", "needs a whole number"},
		{dated + "validation: {holdout_fraction: 0.1}", "use holdout_months"},
		{undated + "grid:\n- method: lasso\n- method: elasticnet", `line 5: grid[1].method: unknown value "elasticnet"; did you mean "elastic_net"?`},
		{undated + "grid: [{method: lasso, alpha: 0.5}]", "use elastic_net"},
		{undated + "grid: [{method: unpenalized, lambda: 1}]", "grid[0].lambda: does not apply"},
		{undated + "grid: [{method: ridge, lambda: [1, -1]}]", "must be at least 0"},
		{undated + "grid: [{method: elastic_net, lambda: {count: 2000}}]", "has 10000 candidates, and the limit is 5000"},
		{undated + "grid: [{method: " + many + ", solver: " + many + "}]", "limit of 5000 candidates"},
		{undated + "scorecard: {grades: [{name: A, below: 0.2}, {name: B, below: 0.1}, {name: C}]}", "grades[1].below: must be a probability above 0.2"},
		{undated + "features: {exclude: [" + strings.Repeat("x*,", 1000) + "]}", "has 1001 globs"},
		{strings.Repeat("#", MaxBytes+1), "limit of 1 MiB"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "nested more than"},
		{"a: &a [*a]", "nested more than"},
		{laughs, "once aliases are written out"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200s\ngot %v, want %s", c[0], err, c[1])
		}
	}
}

func TestCallersCanBlameAKey(t *testing.T) {
	err := parse(t, dated).Errorf("outcome.bad[0]", "never occurs")
	equal(t, err.Error(), "spec line 2: outcome.bad[0]: never occurs")
}
