package scoring_test

import (
	"errors"
	"math"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/scoring"
)

const cardFile = "testdata/model.json"

var loans = book.Generate(book.Options{Rows: 10_000, Months: 40, Seed: 1, End: 2024 * 12})

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// applicants gives the first loans as a Go program would hold them.
func applicants(count int) []scoring.Record {
	records := make([]scoring.Record, count)
	for row := range records {
		records[row] = scoring.Record{}
		for _, c := range loans.Columns {
			switch {
			case c.Missing(row):
				records[row][c.Name] = nil
			case c.Type == table.Number:
				records[row][c.Name] = c.Float(row)
			case c.Type == table.Date:
				records[row][c.Name] = must(time.Parse(time.DateOnly, c.String(row)))
			default:
				records[row][c.Name] = c.String(row)
			}
		}
	}
	return records
}

func fit(t *testing.T, lines string) *model.Model {
	if !strings.Contains(lines, "outcome:") {
		lines += "\noutcome: {column: default}"
	}
	if !strings.Contains(lines, "grid:") {
		lines += "\ngrid: [{method: unpenalized}]"
	}
	s := must(spec.Parse([]byte("name: pd\ncolumns: {id: loan_id}\nvalidation: {folds: 2}\n" + lines)))
	return must(validation.Run(t.Context(), s, loans, validation.Options{})).Model
}

// The expected predictions are those that a run's evidence is made from, which are computed by column.
func TestEveryKindOfModelScoresAsItsRunDid(t *testing.T) {
	const include = "include: [dti, purpose, months_since_late]"
	for kind, lines := range map[string]string{
		"linear":   "features: {encoding: linear, " + include + "}",
		"woe":      "features: {encoding: woe, " + include + "}",
		"steps":    "features: {encoding: steps, " + include + "}\nscorecard: {round: true}\ngrid: [{method: lasso}]",
		"trees":    "features: {" + include + "}\ngrid: [{method: trees, depth: [3], rounds: 20}]",
		"segments": "features: {" + include + "}\nsegments: {by: housing}",
		"numeric":  "features: {" + include + "}\noutcome: {column: utilisation, type: numeric}",
		"derived": "features: {include: [lti, age, dti]}\n" +
			`derive: {lti: amount / income, age: 'months_between(date("2000-01-01"), issued) * dti * dti'}`,
	} {
		t.Run(kind, func(t *testing.T) {
			m, records := fit(t, lines), applicants(300)
			has := map[string]bool{"trees": m.Trees != nil, "segments": m.Segments != nil, "derived": len(m.Derived) == 2}
			for feature, present := range has {
				testkit.Equal(t, feature, present, feature == kind)
			}
			scorer := must(scoring.Parse(m.JSON()))
			batch := must(scorer.ScoreBatch(records, scoring.BatchOptions{}))
			reasons := 0
			for i, want := range must(m.Predict(loans, table.Sequence(len(records)))) {
				if m.LogOdds() {
					want = metrics.Logistic(want)
				}
				got := must(scorer.Score(records[i]))
				testkit.Near(t, "prediction", got.Prediction, want, 1e-12)
				testkit.Equal(t, "sameness in a batch", reflect.DeepEqual(got, batch[i]), true)
				reasons += len(got.Reasons)
				bare := must(scorer.Predict(records[i]))
				got.Reasons = nil
				got.Warnings = append([]scoring.Reason(nil), got.Warnings...)
				testkit.Equal(t, "sameness but for reasons", reflect.DeepEqual(got, bare), true)
			}
			testkit.Equal(t, "any reason", reasons > 0, kind != "numeric")
		})
	}
}

func TestGoValuesScoreAsTheirJSONWould(t *testing.T) {
	card, record := must(scoring.Load(cardFile)), applicants(1)[0]
	with := func(field string, value any) (scoring.Result, error) {
		changed := applicants(1)[0]
		changed[field] = value
		return card.Score(changed)
	}
	type housing string
	for _, c := range []struct {
		field string
		plain any
		alike []any
	}{
		{"dti", 45.0, []any{45, int8(45), uint64(45), float32(45), new(45), new(45.0)}},
		{"dti", nil, []any{math.NaN(), float32(math.NaN()), (*int)(nil)}},
		{"housing", "own", []any{housing("own"), new("own"), " own "}},
		{"housing", nil, []any{"", (*string)(nil)}},
	} {
		want := must(with(c.field, c.plain))
		for _, value := range c.alike {
			if got, err := with(c.field, value); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %#v: got %+v, %v; want %+v", c.field, value, got, err, want)
			}
		}
	}
	for _, value := range []any{"45", []float64{45}, struct{}{}, time.Now(), math.Inf(1), 1i} {
		_, err := with("dti", value)
		if input, ok := errors.AsType[*scoring.InputError](err); !ok || input.Faults[0].Field != "dti" {
			t.Errorf("dti as %#v: got %v", value, err)
		}
	}
	testkit.Equal(t, "warnings of an unseen level", len(must(with("purpose", "yacht")).Warnings), 1)
	delete(record, "income")
	_, err := card.Predict(record)
	testkit.Equal(t, "refusal of an absent field", err != nil && strings.Contains(err.Error(), `"income" is absent`), true)
}

func TestABatchInAnotherUnitNeedsConfirming(t *testing.T) {
	card, records := must(scoring.Load(cardFile)), applicants(100)
	for _, record := range records {
		record["utilisation"] = record["utilisation"].(float64) * 100
	}
	_, err := card.ScoreBatch(records, scoring.BatchOptions{})
	if !errors.Is(err, scoring.ErrUnlikeDevelopment) || !strings.Contains(err.Error(), "BatchOptions.Confirm") {
		t.Errorf("got %v", err)
	}
	testkit.Equal(t, "results", len(must(card.ScoreBatch(records, scoring.BatchOptions{Confirm: true}))), 100)
	testkit.Equal(t, "results of none", len(must(card.ScoreBatch(nil, scoring.BatchOptions{}))), 0)
}

// A program that imports the package links only these modules: none for a database, a server, jobs or files of data.
func TestDependenciesStayLight(t *testing.T) {
	allowed := []string{
		"github.com/ballast-risk/ballast", "github.com/agnivade/levenshtein", "github.com/expr-lang/expr", "github.com/klauspost/compress",
		"github.com/robfig/cron/v3", "go.yaml.in/yaml/v3", "golang.org/x/sys", "golang.org/x/text", "gonum.org/v1/gonum",
	}
	listed := must(exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{$.ImportPath}}{{end}}", ".").Output())
	for line := range strings.Lines(string(listed)) {
		module, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		isOurs := module == allowed[0] && path != module+"/scoring"
		if !slices.Contains(allowed, module) || isOurs && !strings.HasPrefix(path, module+"/internal/engine/") {
			t.Errorf("scoring depends on %s", path)
		}
	}
}

// A record at a time, of a thousand that differ, through a follower whose checks are part of the cost.
func BenchmarkTenVariableCard(b *testing.B) {
	card, records := follow(b, newRegistry()), applicants(1000)
	testkit.Equal(b, "inputs", len(must(card.Version()).Inputs), 10)
	measure := func(score func(scoring.Record) (scoring.Result, error)) func(*testing.B) {
		return func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(score(records[i%len(records)]))
			}
		}
	}
	b.Run("without reasons", measure(card.Predict))
	b.Run("with reasons", measure(card.Score))
}
