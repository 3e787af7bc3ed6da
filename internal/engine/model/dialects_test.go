package model_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit/exporttest"
)

func exportSQL(m *model.Model, dialect, from string) string {
	var text bytes.Buffer
	must(0, m.ExportWith(&text, "sql", model.SQLOptions{Dialect: dialect, Table: from}))
	return text.String()
}

func numberIn(row exporttest.Row, column string) float64 {
	return must(strconv.ParseFloat(fmt.Sprint(row[column]), 64))
}

func TestEachDialectGivesTheNativeScoresAndReasons(t *testing.T) {
	type scored struct {
		*model.Model
		from string
		want []model.Result
	}
	var cases []scored
	tables := map[string]*table.Table{}
	add := func(m *model.Model, from string, data *table.Table) {
		tables[from] = data.Take(table.Sequence(data.Rows())[data.Rows()-120:])
		cases = append(cases, scored{m, from, must(m.ScoreRecords(records(tables[from])))})
	}
	for name, lines := range awkwardSpecs {
		m, data := awkward(lines)
		add(m, name+"_loans", data)
	}
	_, data := awkward(awkwardSpecs["woe"])
	trees, _ := grow(awkwardSpecs["woe"], data, 12)
	add(trees, "woe_loans", data)
	add(segmented(kindName, data), "woe_loans", data)
	add(segmented("count", data), "woe_loans", data)
	add(build(awkwardSpecs["woe"], data, -2, func(features.Term) float64 { return 0 }), "woe_loans", data)
	const oneText = "outcome: {column: y}\nfeatures: {rules: {'*': {reason: One text}}}"
	add(build(oneText, data.Take(table.Sequence(500)), -2, func(t features.Term) float64 { return 0.03 / t.SD }), "woe_loans", data)
	for _, encoding := range []string{"linear", "woe"} {
		m, raw := deriving(encoding)
		add(m, "raw_loans", raw)
	}

	exporttest.EachDatabase(t, func(t *testing.T, d *exporttest.Database) {
		for name, data := range tables {
			d.Create(name, data)
		}
		for _, c := range cases {
			rows := d.Query(exportSQL(c.Model, d.Name, c.from))
			near(t, "rows", float64(len(rows)), float64(len(c.want)), 0)
			for i, want := range c.want {
				row := rows[i]
				what := fmt.Sprintf("%s: %v against %+v", c.from, row, want)
				near(t, what, numberIn(row, "prediction"), want.Prediction, 1e-12*max(1, math.Abs(want.Prediction)))
				if row["id"] != want.ID || row["model_name"] != "test" || row["model_sha256"] != fmt.Sprintf("%x", sha256.Sum256(c.JSON())) {
					t.Fatal(what)
				}
				if want.Score == nil {
					continue
				}
				near(t, what, numberIn(row, "score"), *want.Score, 1e-6)
				reasons := make([]any, 4)
				for k, reason := range want.Reasons {
					if c.Trees == nil {
						reasons[k] = reason.Text
					}
				}
				if row["grade"] != want.Grade || !slices.Equal(reasons, []any{row["reason_1"], row["reason_2"], row["reason_3"], row["reason_4"]}) {
					t.Fatal(what)
				}
			}
		}
		readsTextAsTheModelDoes(t, d)
	})
}

// readsTextAsTheModelDoes scores an extract whose columns are all text, in other spellings.
func readsTextAsTheModelDoes(t *testing.T, d *exporttest.Database) {
	m, _ := deriving("linear")
	extract := func(income, opened string) *table.Table {
		texts := func(name string, values ...string) *table.Column { return table.NewStrings(name, values) }
		return must(table.New(texts("amount", "500", " 2e2 ", "300"), texts("income", income, "-1", "NaN"),
			texts("opened", opened, "1999-03", "unknown"), texts("applied", "2013-05-20 09:30:00", "2013-05-31", "2013-05-01"),
			texts("home", " OWN\t", "own", "#N/A"), texts("verified", "t", "NO", "NULL"), texts("term", "036", "36.0", "60")))
	}
	want := must(m.ScoreRecords(decode(`[
		{"amount": 500, "income": 2000, "opened": "2001-01-31", "applied": "2013-05-20", "home": "OWN", "verified": "True", "term": "36"},
		{"amount": 200, "income": null, "opened": "1999-03-01", "applied": "2013-05-31", "home": "own", "verified": "False", "term": "36"},
		{"amount": 300, "income": null, "opened": null, "applied": "2013-05-01", "home": null, "verified": null, "term": "60"}]`)))
	d.Create("the_extract", extract("2000", "2001-01-31"))
	rows := d.Query(exportSQL(m, d.Name, "the_extract"))
	for i := range want {
		near(t, fmt.Sprint("row ", i, " of text"), numberIn(rows[i], "prediction"), want[i].Prediction, 1e-12)
	}
	for name, data := range map[string]*table.Table{"bad_number": extract("2,000", "2001-01-31"), "bad_date": extract("2000", "soon")} {
		d.Create(name, data)
		if rows, err := d.Try(exportSQL(m, d.Name, name)); err == nil {
			t.Errorf("%s is scored: %v", name, rows[0])
		}
	}
}

func TestATablesNameStaysAName(t *testing.T) {
	for dialect, want := range map[string]string{
		"postgres":  `FROM Risk."a""]; --` + "`" + `" AS a`,
		"mysql":     "FROM Risk.`a\"]; --``` AS a",
		"sqlserver": "FROM Risk.[a\"]]; --`] AS a",
	} {
		if text := exportSQL(small(), dialect, "Risk.a\"]; --`"); !strings.Contains(text, want) {
			t.Errorf("%s lacks %s:\n%s", dialect, want, text)
		}
	}
	twins := ofColumns(table.NewNumbers("Term", []float64{1, 2, 4}), table.NewNumbers("TERM", []float64{3, 1, 2}))
	for want, err := range map[string]error{
		`did you mean "duckdb"`: small().ExportWith(io.Discard, "sql", model.SQLOptions{Dialect: "duck"}),
		"not a table's name":    small().ExportWith(io.Discard, "sql", model.SQLOptions{Table: "risk."}),
		"only with":             small().ExportWith(io.Discard, "pmml", model.SQLOptions{Table: "loans"}),
		"ignores the case":      twins.ExportWith(io.Discard, "sql", model.SQLOptions{Dialect: "sqlite"}),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestPointsAddUpToTheScore(t *testing.T) {
	for _, name := range []string{"steps", "linear", "clipped"} {
		m, data := awkward(awkwardSpecs[name])
		if name == "linear" {
			m = segmented(kindName, data)
		}
		var file bytes.Buffer
		must(m.WriteScores(&file, data, true))
		lines := parseCSV(file.String())
		first, score := slices.Index(lines[0], "reason_4")+1, slices.Index(lines[0], "score")
		for _, line := range lines[1:] {
			sum := m.Scorecard.Score(m.Intercept)
			for _, cell := range line[first:] {
				sum += must(strconv.ParseFloat(cell, 64))
			}
			near(t, name, sum, must(strconv.ParseFloat(line[score], 64)), 1e-6)
		}
	}
	m, data := awkward(awkwardSpecs["numeric"])
	if _, err := m.WriteScores(io.Discard, data, true); !strings.Contains(fmt.Sprint(err), "binary outcome") {
		t.Errorf("error = %v", err)
	}
}
