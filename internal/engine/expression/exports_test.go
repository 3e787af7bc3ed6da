package expression_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/pmml"
	"github.com/ballast-risk/ballast/internal/engine/sqltext"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/testkit/exporttest"
)

var (
	seed        = flag.Uint64("seed", 1, "of the random expressions")
	expressions = flag.Int("expressions", 200, "how many to try")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	someNumbers = []string{"0", "1", "-1", "2", "3", "0.1", "0.5", "-2.5", "12", "1000", "1e-3", "0.30000000000000004"}
	someDates   = []string{"2020-01-31", "2020-02-29", "1969-12-31", "1900-03-01", "2023-12-01", "2000-02-28"}
	someLevels  = []string{"OWN", "own", "RENT", "O'Brien", `back\slash`, "<b>&", "北京", "50%_", "yes", "N", "${x}", `"); --`, "v1_x"}
)

// generator writes random expressions of each type. In its patterns, N stands for a
// number, C for a condition, D for a date and T for text, and $ before one for a literal.
type generator struct{ *rand.Rand }

var patterns = map[rune]struct{ leaves, branches []string }{
	'N': {[]string{"x", "y", "`a b`", "x", "y", "$N", "$N"}, []string{
		"(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N % N)", "(-N)", "abs(N)", "floor(N)", "ceil(N)", "round(N)", "round(N, 1)", "sqrt(N)",
		"min(N, N)", "max(N, N, N)", "coalesce(N, N)", "if(C, N, N)", "if(C, nil, N)", "(C + N)",
		"year(D)", "month(D)", "day(D)", "months_between(D, D)", "days_between(D, D)",
	}},
	'C': {[]string{"(x > 0)", "(y <= 1)", "(s == $T)", "(s and true)", "(x or false)", "true"}, []string{
		"(N < N)", "(N <= N)", "(N > N)", "(N >= N)", "(N == N)", "(N != N)", "(D < D)", "(T == T)", "(T != T)",
		"(C and C)", "(C or C)", "(C and C)", "(C or C)", "(C or nil)", "(not (C))", "coalesce(C, false)", "if(C, C, C)",
		"is_blank(N)", "(T == nil)", "(D != nil)", "(N in [$N, $N])", "(T not in [$T, $T])", "(D in [$D])",
		`(T contains "N")`, "(T contains $T)", `(T startsWith "O")`, "(T startsWith $T)", `(T endsWith "_")`, "(T endsWith $T)",
	}},
	'D': {[]string{"d", "e", "d", "date($D)"}, []string{
		"add_months(D, N)", "(D + N)", "(D - 30)", "max(D, D)", "coalesce(D, D)", "if(C, D, D)", "date(2000 + N, 2, 28 + C)",
	}},
	'T': {[]string{"s", "t", "s", "$T"}, []string{"lower(T)", "upper(T)", "left(T, 1)", "left(T, 3)", "coalesce(T, T)", "if(C, T, T)", "if(C, T, nil)"}},
}

// Libraries differ in the last digit of these, which a floor or a comparison would magnify, so they come last.
var wholes = []string{"N", "N", "N", "C", "C", "C", "D", "T", "log(N)", "log10(N)", "exp(N)", "N ^ 2", "N ^ min(3, max(-2, N))"}

func (g generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

func (g generator) expand(pattern string, depth int) string {
	var text strings.Builder
	var previous rune
	for _, r := range pattern {
		choices, isSlot := patterns[r]
		switch {
		case r == '$':
		case !isSlot || previous == '"':
			text.WriteRune(r)
		case previous == '$' && r == 'N':
			text.WriteString("(" + g.pick(someNumbers) + ")")
		case previous == '$':
			text.WriteString(expression.QuoteText(g.pick(map[rune][]string{'D': someDates, 'T': someLevels}[r])))
		case depth == 0 || g.IntN(8) == 0:
			text.WriteString(g.expand(g.pick(choices.leaves), 0))
		default:
			text.WriteString(g.expand(g.pick(choices.branches), depth-1))
		}
		previous = r
	}
	return text.String()
}

// trial is a random expression with its native values.
type trial struct {
	source  string
	program *expression.Program
	want    *table.Column
}

func randomTrials() (*table.Table, []trial) {
	const rows = 30
	g := generator{rand.New(rand.NewPCG(*seed, 1))}
	draw := func(choices []string) (cells []string) {
		for range rows {
			cells = append(cells, g.pick(append([]string{""}, choices...)))
		}
		return cells
	}
	numbers := func(name string) *table.Column {
		values := slices.Repeat([]float64{nan}, rows)
		for row, cell := range draw(someNumbers) {
			if cell != "" {
				values[row] = must(strconv.ParseFloat(cell, 64))
			}
		}
		return table.NewNumbers(name, values)
	}
	places := make([]float64, rows)
	for row := range places {
		places[row] = float64(row)
	}
	data := must(table.New(table.NewNumbers("place", places), numbers("x"), numbers("y"), numbers("a b"), dates("d", draw(someDates)...),
		dates("e", draw(someDates)...), table.NewStrings("s", draw(someLevels)), table.NewStrings("t", draw(someLevels))))
	trials := make([]trial, *expressions)
	for i := range trials {
		source := g.expand(g.pick(wholes), 1+g.IntN(3))
		p := must(must(expression.Parse(source)).Compile(expression.TypesOf(data)))
		trials[i] = trial{source, p, p.Evaluate("", data.ByName(), rows)}
	}
	return data, trials
}

func (c trial) check(t *testing.T, data *table.Table, row int, got any) {
	t.Helper()
	var same bool
	switch {
	case got == nil || c.want.Missing(row):
		same = got == nil && c.want.Missing(row)
	case c.want.Type == table.Text:
		same = got == c.want.String(row)
	default:
		x, err := strconv.ParseFloat(fmt.Sprint(got), 64)
		same = err == nil && math.Abs(x-c.want.Float(row)) <= 1e-12*math.Abs(x)
	}
	if !same {
		var cells []string
		for _, column := range data.Columns[1:] {
			cells = append(cells, column.Name+"="+column.String(row))
		}
		t.Fatalf("%s gives %v, and natively %q, where %s", c.source, got, c.want.String(row), cells)
	}
}

func TestRandomExpressionsGiveARowItsValueInTheColumn(t *testing.T) {
	data, trials := randomTrials()
	columns := data.ByName()
	var scratch expression.Scratch
	for _, c := range trials {
		names := c.program.Columns()
		for row := range data.Rows() {
			v := c.program.EvaluateRow(&scratch, func(k int) expression.Value {
				if column := columns[names[k]]; column.Type != table.Text {
					return expression.Value{Number: column.Float(row)}
				}
				return expression.Value{Text: columns[names[k]].String(row)}
			})
			switch {
			case v.Text != "":
				c.check(t, data, row, v.Text)
			case math.IsNaN(v.Number):
				c.check(t, data, row, nil)
			default:
				c.check(t, data, row, v.Number)
			}
		}
	}
}

func TestRandomExpressionsHaveTheirNativeValuesInSQL(t *testing.T) {
	data, trials := randomTrials()
	exporttest.EachDatabase(t, func(t *testing.T, d *exporttest.Database) {
		d.Create("cases", data)
		for some := range slices.Chunk(trials, 25) {
			q := must(sqltext.NewQuery(d.Dialect, "cases"))
			columns := map[string]string{}
			for _, c := range data.Columns {
				switch c.Type {
				case table.Number:
					columns[c.Name] = q.Read(c.Name, q.AsNumber(q.Column(c.Name), false))
				case table.Text:
					columns[c.Name] = q.Read(c.Name, q.Trimmed(q.Column(c.Name)))
				case table.Date:
					columns[c.Name] = q.Define(c.Name, q.AsDays(q.Read(c.Name, q.Trimmed(q.Column(c.Name)))))
				}
			}
			outputs := []sqltext.Output{{Name: "place", SQL: columns["place"]}}
			for i, c := range some {
				outputs = append(outputs, sqltext.Output{Name: fmt.Sprint("r", i), SQL: c.program.SQL(q, "r", columns)})
			}
			rows := d.Query(q.Select(outputs))
			if len(rows) != data.Rows() {
				t.Fatalf("%d rows", len(rows))
			}
			for _, row := range rows {
				for i, c := range some {
					c.check(t, data, must(strconv.Atoi(fmt.Sprint(row["place"]))), row[fmt.Sprint("r", i)])
				}
			}
		}
	})
}

func TestRandomExpressionsHaveTheirNativeValuesInPMML(t *testing.T) {
	data, trials := randomTrials()
	dictionary := pmml.Tag("DataDictionary").Add(pmml.Continuous("DataField", "target"))
	schema := pmml.Tag("MiningSchema").Add(pmml.Tag("MiningField", "name", "target", "usageType", "target"))
	fields := pmml.NewFields(data.Names()...)
	columns := map[string]string{}
	records := make([]map[string]any, data.Rows())
	for row := range records {
		records[row] = map[string]any{}
	}
	for _, c := range data.Columns {
		columns[c.Name] = c.Name
		schema.Add(pmml.Tag("MiningField", "name", c.Name))
		declare := pmml.Categorical
		switch c.Type {
		case table.Number:
			declare = pmml.Continuous
		case table.Date:
			columns[c.Name] = expression.PMMLDays(fields, c.Name, c.Name)
		}
		dictionary.Add(declare("DataField", c.Name))
		for row, record := range records {
			switch {
			case c.Missing(row):
				record[c.Name] = nil
			case c.Type == table.Number:
				record[c.Name] = c.Float(row)
			default:
				record[c.Name] = c.String(row)
			}
		}
	}
	output := pmml.Tag("Output")
	for i, c := range trials {
		declare := pmml.Continuous
		if c.want.Type == table.Text {
			declare = pmml.Categorical
		}
		value := pmml.Ref(c.program.PMML(fields, fmt.Sprint("trial ", i), columns))
		output.Add(declare("OutputField", fmt.Sprint("r", i)).Set("feature", "transformedValue").Add(value))
	}
	model := pmml.Tag("RegressionModel", "functionName", "regression").Add(schema, output, fields.Element, pmml.Tag("RegressionTable", "intercept", "0"))
	var document strings.Builder
	must(0, pmml.Write(&document, pmml.Tag("Header"), dictionary, model))
	got := exporttest.PyPMML(t, exporttest.PMML{Document: document.String(), Records: records})[0]
	for row := range records {
		for i, c := range trials {
			c.check(t, data, row, got[row][fmt.Sprint("r", i)])
		}
	}
}
