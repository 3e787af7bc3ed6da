package monitoring

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	start       = table.Month(2000 * 12)
	developed   = 24 // the months that a run sees
	badOutcome  = "{column: bad, known_after_months: 0}"
	lossOutcome = "{column: loss, type: numeric, known_after_months: 0}"
)

// economy generates loans whose log odds, and mean loss, are level + signal * (x1 - x2/2).
type economy struct{ level, signal, x1 float64 }

var usual = economy{level: -2.5, signal: 1}

func (e economy) loans(seed uint64, from table.Month, months, perMonth int) *table.Table {
	random, n := rand.New(rand.NewPCG(seed, 1)), months*perMonth
	month, x1, x2, bad, loss := make([]string, n), make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		month[i], x1[i], x2[i] = (from + table.Month(i/perMonth)).String(), e.x1+random.NormFloat64(), random.NormFloat64()
		eta := e.level + e.signal*(x1[i]-x2[i]/2)
		if loss[i] = eta + random.NormFloat64(); random.Float64() < metrics.Logistic(eta) {
			bad[i] = 1
		}
	}
	return &table.Table{Columns: []*table.Column{
		table.NewStrings("month", month), table.NewNumbers("x1", x1), table.NewNumbers("x2", x2), table.NewNumbers("bad", bad), table.NewNumbers("loss", loss),
	}}
}

// approved is a model of the usual economy, under the default thresholds.
func approved(t testing.TB, outcome string, seed uint64) *baseline {
	s, err := spec.Parse([]byte("{name: pd, outcome: " + outcome + `, columns: {time: month}, features: {include: [x1, x2]},
		validation: {folds: 0}, grid: {method: unpenalized}}`))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(t.Context(), s, usual.loans(seed, start, developed, 2000), validation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return &baseline{Reference: r.Reference, spec: s, model: r.Model, limits: gates.DefaultThresholds()}
}

func (b *baseline) on(t *testing.T, e economy, seed uint64, months, perMonth int) []Month {
	judged, err := b.months(e.loans(seed, start+developed, months, perMonth), nil, 0)
	if err != nil || len(judged) != months {
		t.Fatalf("got %d months and %v", len(judged), err)
	}
	return judged
}

// The tests are at 1%. Pooled months share rows, so 1,000 of them may stray to
// 2%, and PSI's chi-square is rough at ten rows a bin. The months are those of
// twenty models, since each one's luck in development lasts all its life.
func TestFewFalseAlarmsWithoutDrift(t *testing.T) {
	for _, c := range []struct {
		outcome  string
		perMonth int
	}{{badOutcome, 100}, {badOutcome, 1000}, {lossOutcome, 200}} {
		alarms := map[string]int{}
		for seed := range uint64(20) {
			for _, r := range monthReadings(1, approved(t, c.outcome, seed).on(t, usual, 100+seed, 50, c.perMonth)) {
				if r.level.rank() > Green.rank() {
					alarms[r.kind+r.variable]++
				}
			}
		}
		t.Logf("%v: alarms in 1,000 months: %v", c, alarms)
		if alarms["calibration"] > 20 || alarms["performance"] > 20 || max(alarms["psi"], alarms["csix1"], alarms["csix2"]) > 30 {
			t.Errorf("%v: too many", c)
		}
	}
}

func TestEachChangeShowsInItsOwnMeasure(t *testing.T) {
	binary, numeric := approved(t, badOutcome, 1), approved(t, lossOutcome, 1)
	for name, c := range map[string]struct {
		b *baseline
		economy
		rows  int
		want  string // PSI, each CSI, performance and calibration
		words string
	}{
		"nothing":             {binary, usual, 5000, "green green green green green", ""},
		"riskier applicants":  {binary, economy{-2.5, 1, 0.8}, 5000, "red red green green green", "x1 has shifted"},
		"a trifle more risk":  {binary, economy{-2.42, 1, 0}, 20000, "green green green green green", ""},
		"a little more risk":  {binary, economy{-2.22, 1, 0}, 20000, "green green green green amber", "The bad rate was"},
		"twice the odds":      {binary, economy{-1.8, 1, 0}, 5000, "green green green green red", "The bad rate was"},
		"half the odds":       {binary, economy{-3.2, 1, 0}, 1000, "green green green green red", "The bad rate was"},
		"a weaker signal":     {binary, economy{-2.15, 0.5, 0}, 1000, "green green green red red", "In grade"},
		"a thin book":         {binary, usual, 9, strings.TrimSpace(strings.Repeat("too_few_rows ", 5)), ""},
		"a steady amount":     {numeric, usual, 1000, "green green green green green", ""},
		"a trifling bias":     {numeric, economy{-2.4, 1, 0}, 1000, "green green green green green", ""},
		"a small bias":        {numeric, economy{-2.15, 1, 0}, 1000, "green green green green amber", "The mean outcome was"},
		"a much larger error": {numeric, economy{-1.5, 1, 0}, 1000, "green green green red red", "RMSE has risen"},
	} {
		var levels, messages []string
		for _, r := range c.b.on(t, c.economy, 2, 3, c.rows)[2].readings(1) {
			if levels = append(levels, string(r.level)); r.level.rank() > Green.rank() {
				messages = append(messages, r.message())
			}
		}
		if got := strings.Join(levels, " "); got != c.want || !strings.Contains(strings.Join(messages, " "), c.words) {
			t.Errorf("%s: got %s and %q, want %s and %q", name, got, messages, c.want, c.words)
		}
	}
}

func TestOutcomesWaitAndPoolOnlyMatureMonths(t *testing.T) {
	b, first := approved(t, "{column: bad, known_after_months: 2}", 1), start+developed
	loans := usual.loans(2, first, 6, 500)
	loans.Columns[3].Floats()[0] = math.NaN()
	// The second month was uploaded fresh, and never restated.
	months, err := b.months(loans, map[table.Month]population.Observation{first + 1: {Latest: first + 1}}, 0)
	if err != nil {
		t.Fatal(err)
	}
	var pooled []int
	for _, m := range months {
		if pooled = append(pooled, 0); m.Outcomes != nil {
			pooled[len(pooled)-1] = m.Outcomes.Calibration.Portfolio.Rows
		}
	}
	if want := []int{499, 0, 999, 1000, 0, 0}; !slices.Equal(pooled, want) || months[5].Score.Level != Green {
		t.Errorf("pooled %v rows, want %v; the last PSI is %+v", pooled, want, months[5].Score)
	}
}

// A book that keeps one good in four is as well calibrated as the population.
func TestAStatedBadRateCarriesOver(t *testing.T) {
	b := approved(t, "{column: bad, known_after_months: 0, population_bad_rate: 0.03}", 1)
	c := b.on(t, usual, 2, 3, 2000)[2].Outcomes.Calibration
	if c.Level != Green || math.Abs(*c.Portfolio.Observed-0.03) > 0.005 {
		t.Errorf("%s, with %v observed", c.Level, *c.Portfolio.Observed)
	}
}

func TestAMonthKeepsItsNewestFigures(t *testing.T) {
	const present = start + 20
	mature := &Outcomes{}
	stored := []Month{
		{Month: start, Observed: start + 12, Outcomes: mature},
		{Month: start + 1, Observed: start + 13, Outcomes: mature},
		{Month: start + 2, Observed: start + 14, Outcomes: mature},
		{Month: start + 3, Observed: start + 14},
		{Month: start + 4, Observed: present + 100},
		{Month: present + 100, Observed: start + 14},
	}
	fresh := []Month{
		{Month: start, Observed: start + 12, Outcomes: mature},     // corrected
		{Month: start + 1, Observed: start + 12, Outcomes: mature}, // from an older extract
		{Month: start + 2, Observed: start + 14},                   // without its outcomes
		{Month: start + 4, Observed: start + 14},                   // with its date mended
	}
	var kept []bool
	for _, m := range mergeMonths(stored, fresh, present) {
		kept = append(kept, m.Kept)
	}
	if want := []bool{false, true, true, true, false}; !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
}

// BenchmarkObserve is what monitoring adds to the scoring of one record with two inputs.
func BenchmarkObserve(b *testing.B) {
	s, known := New(nil, nil, nil, nil), approved(b, badOutcome, 1)
	known.fields = fieldsOf(known.model, known.Reference)
	s.baselines.Add(version{Model: "pd", Version: 1}, known)
	records := []map[string]any{{"x1": json.Number("0.25"), "x2": json.Number("-1.5")}}
	results, _ := known.model.ScoreRecords(records)
	for b.Loop() {
		s.Observe(b.Context(), "pd", "champion", 1, records, results)
	}
}
