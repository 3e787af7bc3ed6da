package model_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// build encodes a table whose last column is the outcome, gives each term a
// coefficient, and returns the model as read back from its file.
func build(lines string, data *table.Table, intercept float64, coefficient func(features.Term) float64) *model.Model {
	s := must(spec.Parse([]byte("name: test\n" + lines)))
	y, rows := data.Columns[len(data.Columns)-1].Floats(), table.Sequence(data.Rows())
	e := must(features.NewEncoder(data, s, y, slices.Repeat([]float64{1}, len(y)), len(y)))
	fold := e.Fit(rows)
	var coefficients []float64
	for _, term := range fold.Terms {
		coefficients = append(coefficients, coefficient(term))
	}
	return must(model.Parse(model.New(s, e, fold, intercept, coefficients, rows).JSON()))
}

// small is a model whose figures can be worked out by hand. In development dti
// has mean 20 and SD sqrt(50), income mean 3 and SD 1, and a quarter is for a car.
func small() *model.Model {
	data := must(table.New(
		table.NewStrings("id", []string{"a", "b", "c", "d"}),
		table.NewNumbers("dti", []float64{10, 30, 20, math.NaN()}),
		table.NewNumbers("income", []float64{2, 2, 4, 4}),
		table.NewStrings("purpose", []string{"home", "car", "home", "home"}),
		table.NewNumbers("unused", []float64{1, 2, 3, 5}),
		table.NewNumbers("y", []float64{0, 1, 0, 1}),
	))
	values := map[string]float64{"dti": 0.1, "dti:missing": 0.4, "income": -0.5, "purpose=car": 0.8}
	return build("outcome: {column: y}\ncolumns: {id: id}\nfeatures: {rules: {dti: {reason: Debt is high, family: debt}}}",
		data, -3, func(t features.Term) float64 { return values[t.Name] })
}

// awkwardSpecs cover every encoding, for the table of awkward.
var awkwardSpecs = map[string]string{
	"linear":  "outcome: {column: y}\ncolumns: {id: id}\nfeatures: {rules: {count: {special: [-999, 0]}}}",
	"clipped": "outcome: {column: y}\nread: {missing: ['-1', unknown]}\nfeatures: {clip: 0.05, rules: {count: {cuts: [2, 5]}}}",
	"woe":     "outcome: {column: y}\ncolumns: {id: id}\nfeatures: {encoding: woe, rules: {count: {special: [-999, 0]}}}",
	"steps": "outcome: {column: y}\ncolumns: {id: id}\nscorecard: {round: true}\n" +
		"features: {encoding: steps, rules: {count: {special: [[-999, 0]], missing_with: 3}}}",
	"numeric":  "outcome: {column: y, type: numeric}",
	"fraction": "outcome: {column: y, type: fraction}",
}

const (
	amountName = `=1+1 "amount" 100%s`
	kindName   = "<script>"
)

// awkward returns a model of generated rows whose names and levels need
// quoting, and those rows followed by ones at, beside and far beyond each cut.
func awkward(lines string) (*model.Model, *table.Table) {
	random := rand.New(rand.NewPCG(1, 1))
	levels := []string{"O'Brien", `back\slash`, "=1+1", "<b>&", "北京", `"); DROP TABLE applications; --`, ""}
	var ids, kinds []string
	var amounts, counts, y []float64
	add := func(amount, count float64, kind string, risk float64) {
		ids, kinds = append(ids, table.FormatNumber(float64(len(ids)))), append(kinds, kind)
		amounts, counts, y = append(amounts, amount), append(counts, count), append(y, math.Floor(random.Float64()+risk))
	}
	data := func() *table.Table {
		return must(table.New(table.NewStrings("id", ids), table.NewNumbers(amountName, amounts),
			table.NewNumbers("count", counts), table.NewStrings(kindName, kinds), table.NewNumbers("y", y)))
	}
	for i := range 3000 {
		amount, count, level := random.Float64(), random.IntN(10), random.IntN(len(levels))
		risk := 0.3 * amount
		if i%10 == 0 {
			amount = math.NaN()
		}
		add(amount/3, []float64{-999, 0, math.NaN(), 1, 2, 3, 4, 5, 6, 7}[count], levels[level], 0.02*float64(count)+0.04*float64(level)+risk)
	}
	m := build(lines, data(), -2, func(t features.Term) float64 { return -(0.2 + random.Float64()/2) / t.SD })
	for _, cut := range slices.Concat(m.Predictors[0].Cuts, []float64{0, 1e6, -1e6}) {
		for _, amount := range []float64{math.Nextafter(cut, -2e6), cut, math.Nextafter(cut, 2e6)} {
			if math.Abs(amount) > 1e-300 {
				add(amount, 100, "never seen", 0)
			}
		}
	}
	return m, data()
}

// records passes a table's rows through JSON, as a client would.
func records(data *table.Table) (decoded []map[string]any) {
	all := make([]map[string]any, data.Rows())
	for row := range all {
		all[row] = map[string]any{}
		for _, c := range data.Columns {
			switch {
			case c.Missing(row):
				all[row][c.Name] = nil
			case c.Type != table.Number:
				all[row][c.Name] = c.String(row)
			default:
				all[row][c.Name] = c.Float(row)
			}
		}
	}
	return decode(string(must(json.Marshal(all))))
}

func decode(text string) (records []map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	must(0, decoder.Decode(&records))
	return records
}

func export(m *model.Model, format string) string {
	var text bytes.Buffer
	must(0, m.Export(&text, format))
	return text.String()
}

func parseCSV(text string) [][]string { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }
