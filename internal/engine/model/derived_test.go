package model_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const derivingSpec = `
outcome: {column: y}
read: {missing: ['-1', unknown]}
rows: {filter: amount >= 100}
derive:
  lti: amount / income
  file_age: months_between(opened, applied)
  owner: home in ["OWN", "MORTGAGE"]
  kind: if(verified, left(home, 1), "none")
  size: log(lti) + coalesce(term == "36", false)
features: {include: [amount, lti, file_age, owner, kind, size], rules: {lti: {reason: The loan is large for the income}}, encoding: `

// deriving returns a model of generated rows whose variables are nearly all derived, and the raw rows.
func deriving(encoding string) (*model.Model, *table.Table) {
	random := rand.New(rand.NewPCG(2, 1))
	var amount, income, opened, applied, y []float64
	var home, verified, term []string
	pick := func(levels ...string) string { return levels[random.IntN(len(levels))] }
	for i := range 2000 {
		amount = append(amount, float64(100+random.IntN(900)))
		income = append(income, []float64{0, math.NaN(), float64(1000 + random.IntN(4000))}[min(2, i%20)])
		opened = append(opened, []float64{math.NaN(), float64(random.IntN(15_000) - 2000)}[min(1, i%13)])
		applied = append(applied, float64(15_000+random.IntN(2000)))
		home = append(home, pick("OWN", "MORTGAGE", "RENT", "RENT", ""))
		verified = append(verified, pick("True", "False"))
		term = append(term, pick("36", "60"))
		y = append(y, math.Floor(random.Float64()+amount[i]/3000+0.1*float64(len(home[i])%3)))
	}
	raw := must(table.New(table.NewNumbers("amount", amount), table.NewNumbers("income", income), table.NewDates("opened", opened),
		table.NewDates("applied", applied), table.NewStrings("home", home), table.NewStrings("verified", verified),
		table.NewStrings("term", term), table.NewNumbers("y", y)))
	lines := derivingSpec + encoding + "}"
	all := must(must(spec.Parse([]byte("name: a" + lines))).WithDerived(raw))
	all.Columns = slices.Concat(all.Columns[8:], all.Columns[:8])
	return build(lines, all, -2, func(t features.Term) float64 { return (0.2 + random.Float64()/2) / t.SD }), raw
}

func TestAModelDerivesItsVariablesFromRawFields(t *testing.T) {
	m, raw := deriving("linear")
	var inputs []string
	for _, in := range m.Inputs() {
		inputs = append(inputs, in.Name+" "+in.Type.String())
	}
	if got := strings.Join(inputs, ", "); got != "amount number, opened date, applied date, verified text, home text, income number, term text" {
		t.Errorf("inputs = %s", got)
	}
	var file bytes.Buffer
	must(m.WriteScores(&file, raw, false))
	lines := parseCSV(file.String())
	reasons := map[string]bool{}
	for i, r := range must(m.ScoreRecords(records(raw))) {
		near(t, "a record against its row", r.Prediction, must(strconv.ParseFloat(lines[i+1][0], 64)), 0)
		for _, reason := range r.Reasons {
			reasons[reason.Text] = true
		}
	}
	if !reasons["The loan is large for the income"] || !reasons["file_age is high"] {
		t.Errorf("reasons = %v", reasons)
	}
}

func TestSourcesAreReadAndCheckedAsOtherInputsAre(t *testing.T) {
	m, _ := deriving("linear")
	score := func(changes string) (model.Result, error) {
		results, err := m.ScoreRecords(decode(`[{"amount": 500, "income": 2000, "opened": "1999-03-01", "applied": "2013-05-20",
			"home": "OWN", "verified": "True", "term": "36"` + changes + `}]`))
		if err != nil {
			return model.Result{}, err
		}
		return results[0], nil
	}
	for one, other := range map[string]string{
		`, "opened": "Mar-1999", "applied": "2013-05-20T09:30:00Z"`: "",
		`, "verified": true, "term": 36.0, "applied": 20130520`:     "",
		`, "lti": 99`:    "",
		`, "income": -1`: `, "income": null`,
		`, "income": 0`:  `, "income": null`,
		`, "opened": ""`: `, "opened": null`,
	} {
		near(t, one, must(score(one)).Prediction, must(score(other)).Prediction, 0)
	}
	for changes, want := range map[string]string{
		`, "opened": "02/03/2001"`: `"opened" must be a date`,
		`, "income": 1e-300`:       `"lti" is derived from numbers that make it too large`,
		`, "home": "own"`:          "home has a level that was not seen",
		`, "income": 2000000`:      "income is far outside its development range",
		`, "amount": 99`:           "outside the model's population, where amount >= 100",
	} {
		if got := fmt.Sprint(score(changes)); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %q", changes, got, want)
		}
	}
}

func TestAFitMayDeriveColumnsOfItsOwn(t *testing.T) {
	s := must(spec.Parse([]byte("name: a\noutcome: {column: y}")))
	y := []float64{0, 1, 0, 1}
	data := must(table.New(table.NewNumbers("x", []float64{1, 7, 9, math.NaN()}), table.NewNumbers("both", []float64{0, 1, 1, 0}), table.NewNumbers("y", y)))
	e := must(features.NewEncoder(data, s, y, []float64{1, 1, 1, 1}, 4))
	fold := e.Fit(table.Sequence(4))
	fold.Derived = []expression.Definition{{Name: "both", Expression: "coalesce(x >= 5 and x not in [96, 98], false)"}}
	coefficients := make([]float64, len(fold.Terms))
	coefficients[len(coefficients)-1] = 2
	m := must(model.Parse(model.New(s, e, fold, 0, coefficients, table.Sequence(4)).JSON()))
	for i, r := range must(m.ScoreRecords(decode(`[{"x": 5}, {"x": 96}, {"x": null}]`))) {
		near(t, "the log odds", math.Log(r.Prediction/(1-r.Prediction)), []float64{2, 0, 0}[i], 1e-12)
	}
}
