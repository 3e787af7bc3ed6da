package datasets

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/validation"
)

const oneScoreSpec = `name: pd
dataset: loans
read: {types: {prior: text, term: text}}
outcome: {column: bad, known_after_months: 0}
columns: {id: id, time: issued}
validation: {folds: 0, holdout_months: 2}
grid: [{method: ridge, lambda: 0.01, tolerance: 1e-12}]
`

// everyWay is one generated book in every form that a model can be trained on or score.
type everyWay struct {
	fixture
	loans     []loan
	files     map[string][]byte
	requests  map[string][]map[string]any
	warehouse *pgxpool.Pool
}

func newEveryWay(t *testing.T, seed uint64) everyWay {
	w := everyWay{fixture: newFixture(t), loans: generateLoans(t, seed), warehouse: pgtest.New(t)}
	w.files = map[string][]byte{
		"xlsx":                   writeWorkbook(t, w.loans),
		"Parquet of 64 bits":     writeParquet[float64, int64](t, w.loans),
		"Parquet of 32 bits":     writeParquet[float32, int32](t, w.loans),
		"Parquet of float codes": writeParquet[float32, float32](t, w.loans),
	}
	for name, d := range dialects {
		w.files["CSV of "+name] = d.write(w.loans)
	}
	w.requests = map[string][]map[string]any{
		"types":   records(w.loans, func(b bool) any { return b }, func(n int) any { return float64(n) }),
		"strings": records(w.loans, func(b bool) any { return map[bool]string{true: "yes", false: "No"}[b] }, func(n int) any { return fmt.Sprintf("0%d.00", n) }),
		"numbers": records(w.loans, func(b bool) any { return map[bool]float64{true: 1}[b] }, func(n int) any { return json.Number(fmt.Sprint(n, ".0")) }),
	}
	pgtest.Exec(t, w.warehouse, "CREATE TABLE book (id text, issued text, util float8, dti float8, prior bool, term int, purpose text, bad bool)")
	_, err := w.warehouse.Exec(t.Context(), "INSERT INTO book SELECT * FROM json_populate_recordset(NULL::book, $1)", w.requests["types"])
	check(t, err)
	// The role's own zone must not move a month.
	pgtest.Exec(t, w.warehouse, "ALTER DATABASE "+w.warehouse.Config().ConnConfig.Database+" SET TimeZone = 'America/Los_Angeles'")
	_, err = w.SaveConnection(t.Context(), admin, "warehouse", w.warehouse.Config().ConnString())
	check(t, err)
	return w
}

// train returns a model of each file and each query.
func (w everyWay) train(t *testing.T, s *spec.Spec) map[string]*model.Model {
	models := map[string]*model.Model{}
	keep := func(name string, run *validation.Result, err error) {
		check(t, err)
		models[name], err = model.Parse(run.Model.JSON())
		check(t, err)
	}
	for name, file := range w.files {
		data, _, err := formats.Read(t.Context(), bytes.NewReader(file), s.Read)
		check(t, err)
		run, err := validation.Run(t.Context(), s, data, validation.Options{})
		keep(name, run, err)
	}
	for name, columns := range typings {
		own := *s
		own.Dataset = strings.ReplaceAll(name, " ", "-")
		_, err := w.SaveSource(t.Context(), modeller, own.Dataset, Source{Connection: "warehouse", Query: "SELECT " + columns + " FROM book"})
		check(t, err)
		check(t, w.RefreshOnSchedule(t.Context(), own.Dataset))
		data, err := w.Load(t.Context(), &own, Latest)
		check(t, err)
		run, err := validation.Run(t.Context(), &own, data.Table, validation.Options{Observed: data.Observed})
		keep("a query of "+name, run, err)
	}
	return models
}

// scores are predictions by id.
type scores map[string]float64

func (w everyWay) score(t *testing.T, m *model.Model) map[string]scores {
	all := map[string]scores{}
	for name, request := range w.requests {
		results, err := m.ScoreRecords(request)
		check(t, err)
		all["JSON "+name] = scores{}
		for _, r := range results {
			all["JSON "+name][r.ID.(string)] = r.Prediction
		}
	}
	for name, file := range w.files {
		all[name] = scoreFile(t, m, file)
	}
	for name, columns := range typings {
		query := "WITH applications AS (SELECT " + columns + " FROM book) SELECT id, prediction FROM (" + exported(t, m, "sql") + ") AS scored"
		rows, err := w.warehouse.Query(t.Context(), query)
		check(t, err)
		var id string
		var prediction float64
		all["SQL on "+name] = scores{}
		_, err = pgx.ForEachRow(rows, []any{&id, &prediction}, func() error {
			all["SQL on "+name][id] = prediction
			return nil
		})
		check(t, err)
	}
	return all
}

func scoreFile(t *testing.T, m *model.Model, file []byte) scores {
	data, _, err := formats.Read(t.Context(), bytes.NewReader(file), m.ReadOptions())
	check(t, err)
	var out bytes.Buffer
	_, err = m.WriteScores(&out, data, false)
	check(t, err)
	lines, err := csv.NewReader(&out).ReadAll()
	check(t, err)
	found := scores{}
	for _, line := range lines[1:] {
		found[line[0]], err = strconv.ParseFloat(line[1], 64)
		check(t, err)
	}
	return found
}

func exported(t *testing.T, m *model.Model, format string) string {
	var text strings.Builder
	check(t, m.Export(&text, format))
	return text.String()
}

// scorePMML runs each model's PMML in pypmml, on the first records of each request.
func (w everyWay) scorePMML(t *testing.T, models map[string]*model.Model) (byModel map[string]map[string]scores) {
	python := os.Getenv("BALLAST_TEST_PYPMML")
	if python == "" {
		t.Skip("set BALLAST_TEST_PYPMML to a Python that has pypmml, with Java on the path, to run this test")
	}
	const script = `
import json, sys
from pypmml import Model
def score(model: Model, records: list[dict]) -> dict[str, float]:
    return {r["id"]: json.loads(model.predict(json.dumps([r])))[0]["prediction"] for r in records[:24]}
documents, requests = json.load(sys.stdin)
models = {name: Model.fromString(text) for name, text in documents.items()}
print(json.dumps({name: {kind: score(m, records) for kind, records in requests.items()} for name, m in models.items()}))`
	documents := map[string]string{}
	for name, m := range models {
		documents[name] = exported(t, m, "pmml")
	}
	input, err := json.Marshal([]any{documents, w.requests})
	check(t, err)
	command := exec.CommandContext(t.Context(), python, "-c", script)
	command.Stdin = bytes.NewReader(input)
	command.Stderr = t.Output()
	output, err := command.Output()
	check(t, err)
	check(t, json.Unmarshal(output, &byModel))
	return byModel
}

func wantScores(t *testing.T, what string, got, want scores, rows int) {
	t.Helper()
	if len(got) != rows {
		t.Errorf("%s: %d scores, want %d", what, len(got), rows)
	}
	for id, prediction := range got {
		if !(math.Abs(prediction-want[id]) < 1e-9) {
			t.Errorf("%s: %s scores %v, want %v", what, id, prediction, want[id])
			return
		}
	}
}

func TestOneBookGivesOneScoreFromEveryFormatAndEveryWayOfScoring(t *testing.T) {
	for seed, features := range []string{
		"features: {encoding: woe, rules: {util: {cuts: [0.1, 0.35, 0.7]}}}",
		"features: {encoding: linear}",
	} {
		s, err := spec.Parse([]byte(oneScoreSpec + features))
		check(t, err)
		w := newEveryWay(t, uint64(seed))
		models := w.train(t, s)
		want := w.score(t, models["Parquet of 64 bits"])["JSON types"]
		for trainedOn, m := range models {
			if len(m.Inputs()) != 5 {
				t.Errorf("the model of %s uses %v, and should use util, dti, prior, term and purpose", trainedOn, m.Inputs())
			}
			for way, got := range w.score(t, m) {
				wantScores(t, fmt.Sprintf("seed %d, trained on %s, scoring %s", seed, trainedOn, way), got, want, len(w.loans))
			}
		}
		t.Run("PMML", func(t *testing.T) {
			byModel := w.scorePMML(t, models)
			for trainedOn := range models {
				for way := range w.requests {
					wantScores(t, fmt.Sprintf("seed %d, trained on %s, scoring %s", seed, trainedOn, way), byModel[trainedOn][way], want, 24)
				}
			}
		})
	}
}
