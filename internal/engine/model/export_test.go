package model_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/testkit/exporttest"
)

// exportCase is a model with records and their native results.
type exportCase struct {
	*model.Model
	records []map[string]any
	want    []model.Result
}

func exportCases() map[string]exportCase {
	cases := map[string]exportCase{}
	add := func(name string, m *model.Model, data *table.Table) {
		all := records(data)[2800:]
		all = append(all, map[string]any{"id": "read.missing", amountName: -1.0, "count": -1.0, kindName: "unknown"})
		cases[name] = exportCase{m, all, must(m.ScoreRecords(all))}
	}
	for name, lines := range awkwardSpecs {
		m, data := awkward(lines)
		add(name, m, data)
		m, _ = grow(lines, data, 12)
		add(name+" trees", m, data)
	}
	_, data := awkward(awkwardSpecs["linear"])
	long, _ := grow(awkwardSpecs["linear"], data, 250)
	add("many trees", long, data)
	add("segments of text", segmented(kindName, data), data)
	add("segments of a number", segmented("count", data), data)
	cases["imported"] = importedCase()
	add("intercept only", build(awkwardSpecs["linear"], data, -2, func(features.Term) float64 { return 0 }), data)
	return cases
}

// flagCase is a model of a number from 0 to 1, which may be sent as a boolean.
func flagCase() exportCase {
	m := ofColumns(table.NewNumbers("x", []float64{0, 1, 1, math.NaN()}))
	sent := decode(`[{"x": true}, {"x": false}, {"x": "Y"}, {"x": 1}, {"x": 0.0}, {"x": 0.30000000000000004}, {"x": 1e-7}, {"x": null}]`)
	return exportCase{m, sent, must(m.ScoreRecords(sent))}
}

func TestSQLGivesTheNativeResultsInPostgres(t *testing.T) {
	pool := pgtest.New(t)
	pgtest.Exec(t, pool, fmt.Sprintf("CREATE TABLE applications (id text, %s numeric, count integer, %s varchar(60))",
		pgx.Identifier{amountName}.Sanitize(), pgx.Identifier{kindName}.Sanitize()))
	for name, c := range exportCases() {
		pgtest.Exec(t, pool, "TRUNCATE applications")
		must(pool.Exec(t.Context(), "INSERT INTO applications SELECT * FROM json_populate_recordset(NULL::applications, $1)", must(json.Marshal(c.records))))
		rows := must(pgx.CollectRows(must(pool.Query(t.Context(), export(c.Model, "sql"))), pgx.RowToMap))
		near(t, name+": rows", float64(len(rows)), float64(len(c.want)), 0)
		for i, want := range c.want {
			near(t, fmt.Sprint(name, ": ", c.records[i]), rows[i]["prediction"].(float64), want.Prediction, 1e-12*max(1, math.Abs(want.Prediction)))
			if want.Score != nil && (math.Abs(rows[i]["score"].(float64)-*want.Score) > 1e-6 || rows[i]["grade"] != want.Grade) || rows[i]["id"] != want.ID {
				t.Fatalf("%s: SQL gives %v, want %+v", name, rows[i], want)
			}
		}
	}
}

func TestPMMLIsWellFormedAndKeepsTextAsText(t *testing.T) {
	m, _ := awkward(awkwardSpecs["woe"])
	var document struct {
		Version string `xml:"version,attr"`
		Fields  []struct {
			Name string `xml:"name,attr"`
		} `xml:"DataDictionary>DataField"`
	}
	must(0, xml.Unmarshal([]byte(export(m, "pmml")), &document))
	if document.Version != "4.4" || document.Fields[0].Name != amountName || document.Fields[2].Name != kindName {
		t.Fatalf("document = %+v", document)
	}
}

func TestPMMLGivesTheNativePredictionsInPyPMML(t *testing.T) {
	cases := exportCases()
	cases["flag"] = flagCase()
	for _, encoding := range []string{"linear", "woe"} {
		m, raw := deriving(encoding)
		sent := records(raw)[:60]
		sent[0]["income"], sent[1]["home"], sent[2]["opened"], sent[3]["verified"] = -1.0, "unknown", "", "t"
		cases["derived "+encoding] = exportCase{m, sent, must(m.ScoreRecords(sent))}
	}
	var all []exportCase
	var jobs []exporttest.PMML
	for _, c := range cases {
		all = append(all, c)
		jobs = append(jobs, exporttest.PMML{Document: export(c.Model, "pmml"), Records: c.records})
	}
	for k, got := range exporttest.PyPMML(t, jobs...) {
		for i, want := range all[k].want {
			near(t, fmt.Sprint(all[k].records[i]), got[i]["prediction"].(float64), want.Prediction, 1e-12*max(1, math.Abs(want.Prediction)))
		}
	}
}

func TestScorecardPointsAddUpToTheScore(t *testing.T) {
	for _, name := range []string{"woe", "steps", "linear", "clipped"} {
		m, data := awkward(awkwardSpecs[name])
		lines := parseCSV(export(m, "scorecard"))
		number := func(line, column int) float64 { x, _ := strconv.ParseFloat(lines[line][column], 64); return x }
		for row, want := range must(m.ScoreRecords(records(data))) {
			score, line := number(1, 5), 2
			for _, p := range m.Predictors {
				in := p.Reader(must(data.Column(p.Name))).At(int32(row))
				score += number(line+in.Bin, 5) + number(line+in.Bin, 6)*in.Value
				line += len(p.Bins)
			}
			near(t, name+": points", score, *want.Score, 1e-6)
		}
		if slices.ContainsFunc(slices.Concat(lines...), func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
			t.Errorf("%s: the scorecard holds a formula", name)
		}
	}
}

func TestASpecialValueHasOneWoEEverywhere(t *testing.T) {
	// -999 holds 10 of 90 goods and 10 of 20 bads: ln((10/90) / (10/20)).
	const woe = -1.504077
	x := slices.Concat(slices.Repeat([]float64{-999}, 20), slices.Repeat([]float64{5}, 90))
	y := slices.Concat(make([]float64, 10), slices.Repeat([]float64{1}, 20), make([]float64, 80))
	m := build("outcome: {column: y}\nfeatures: {encoding: woe, rules: {x: {special: [-999]}}}",
		must(table.New(table.NewNumbers("x", x), table.NewNumbers("y", y))), 0, func(features.Term) float64 { return -1 })
	near(t, "prediction", must(m.ScoreRecords(decode(`[{"x": -999}]`)))[0].Prediction, 1/(1+math.Exp(woe)), 1e-7)
	for format, want := range map[string]string{"scorecard": "x,-999,20,0.5,-1.504077", "sql": "= -999 THEN 1.504077", "pmml": ">1.504077"} {
		if text := export(m, format); !strings.Contains(text, want) {
			t.Errorf("the %s lacks %q:\n%s", format, want, text)
		}
	}
}

func TestImpossibleExportsAreRefused(t *testing.T) {
	m, _ := awkward(awkwardSpecs["numeric"])
	for format, want := range map[string]string{"scorecard": "binary outcome", "pmm": `did you mean "pmml"`} {
		if err := m.Export(io.Discard, format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}
