package validation

import (
	"encoding/gob"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

const (
	// datedSpec suits loans. Its grid is short, to keep tests quick.
	datedSpec = `
outcome: {column: bad, known_after_months: 2}
columns: {time: month, id: id, region: region}
features: {include: ["x*", purpose]}
validation: {folds: 4, test_months: 1, holdout_months: 3}
grid: [{method: lasso, lambda: {count: 12}}]`
	undatedSpec = `
outcome: {column: bad}
features: {include: ["x*", purpose]}
grid: [{method: lasso, lambda: {count: 12}}]`
	// allRows fits on every row, as a textbook would.
	allRows = "\nvalidation: {holdout_fraction: 0, folds: 0}"
)

func month(text string) table.Month {
	m, err := table.ParseMonth(text)
	if err != nil {
		panic(err)
	}
	return m
}

// loans generates months of loans from January 2020. The log odds of bad are
// intercept + signal * (x1 - x2/2); x3 follows x1, and x4 and x5 are noise.
func loans(seed uint64, months, perMonth int, intercept, signal float64) *table.Table {
	random, n := rand.New(rand.NewPCG(seed, 1)), months*perMonth
	numbers, texts := map[string][]float64{}, map[string][]string{}
	add := func(name string, v float64) { numbers[name] = append(numbers[name], v) }
	choose := func(name string, levels ...string) {
		texts[name] = append(texts[name], levels[random.IntN(len(levels))])
	}
	for i := range n {
		x1, x2 := random.NormFloat64(), random.NormFloat64()
		risk, bad := signal*(x1-x2/2), 0.0
		if random.Float64() < metrics.Logistic(intercept+risk) {
			bad = 1
		}
		add("id", float64(i))
		add("x1", x1)
		add("x2", x2)
		add("x3", 0.9*x1+math.Sqrt(1-0.9*0.9)*random.NormFloat64())
		add("x4", random.NormFloat64())
		add("x5", random.NormFloat64())
		add("bad", bad)
		add("loss", 5+risk+random.NormFloat64())
		add("age", float64(20+random.IntN(50)))
		add("customer", float64(random.IntN(n/2)))
		choose("month", (month("2020-01") + table.Month(i/perMonth)).String())
		choose("region", "north", "south", "east", "west")
		choose("purpose", "car", "home", "debt", "")
	}
	t := &table.Table{}
	for name, values := range numbers {
		t.Columns = append(t.Columns, table.NewNumbers(name, values))
	}
	for name, values := range texts {
		t.Columns = append(t.Columns, table.NewStrings(name, values))
	}
	slices.SortFunc(t.Columns, func(a, b *table.Column) int { return strings.Compare(a.Name, b.Name) })
	return t
}

func usualLoans() *table.Table { return loans(1, 18, 300, -1.5, 1) }

func tableOf(columns ...*table.Column) *table.Table { return &table.Table{Columns: columns} }

func numbers(name string, values ...float64) *table.Column { return table.NewNumbers(name, values) }

func texts(name string, values ...string) *table.Column { return table.NewStrings(name, values) }

func columnOf(t *table.Table, name string) *table.Column {
	return t.Columns[slices.Index(t.Names(), name)]
}

// set adds or replaces a column of numbers.
func set(t *table.Table, name string, value func(row int) float64) {
	values := make([]float64, t.Rows())
	for row := range values {
		values[row] = value(row)
	}
	t.Columns = slices.DeleteFunc(t.Columns, func(c *table.Column) bool { return c.Name == name })
	t.Columns = append(t.Columns, table.NewNumbers(name, values))
}

// parse reads a spec, in which a later line replaces an earlier one with its key.
func parse(t testing.TB, lines ...string) *spec.Spec {
	t.Helper()
	byKey := map[string]string{"name": "name: test"}
	for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
		key, _, _ := strings.Cut(line, ":")
		byKey[key] = line
	}
	var text strings.Builder
	for _, line := range byKey {
		text.WriteString(line + "\n")
	}
	s, err := spec.Parse([]byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t testing.TB, data *table.Table, lines ...string) *Result {
	t.Helper()
	r, err := Run(t.Context(), parse(t, lines...), data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func planOf(t testing.TB, data *table.Table, lines ...string) *split.Plan {
	t.Helper()
	p, err := Plan(parse(t, lines...), data, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// printed holds every number of a result at full precision.
func printed(r *Result) string {
	rest := *r.Result
	rest.Spec, rest.Model, rest.Holdout, rest.Tested, rest.Candidates = nil, nil, nil, nil, nil
	rest.Backtest, rest.Fairness, rest.Benchmark = nil, nil, nil
	var fairness strings.Builder
	if r.Fairness != nil {
		_ = gob.NewEncoder(&fairness).Encode(r.Fairness) // which follows its pointers
	}
	return fmt.Sprintf("%+v\n%+v\n%+v\n%+v\n%+v\n%x\n%s\n%s",
		rest, r.Backtest, r.Holdout, r.Tested, r.Benchmark, fairness.String(), printedFits(r), r.Model.JSON())
}

func printedFits(r *Result) string {
	var text strings.Builder
	for _, c := range r.Candidates {
		fmt.Fprintf(&text, "%+v\n", *c)
	}
	return text.String()
}

func finalFit(r *Result, candidate int) record.Fit { return r.Candidates[candidate].Final }

func allFits(c *record.Candidate) []record.Fit { return append(slices.Clone(c.Folds), c.Final) }

// trialsOf returns a run's fits with their trees, which its result does not keep.
func trialsOf(t testing.TB, data *table.Table, lines ...string) []*train.Trial {
	t.Helper()
	prepared, err := Prepare(t.Context(), parse(t, lines...), data, Options{})
	if err == nil {
		err = prepared.FitAll(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return prepared.grids[0].Candidates
}

// wantNotice requires a notice with the code that has all the phrases.
func wantNotice(t testing.TB, all []notice.Notice, code string, phrases ...string) {
	t.Helper()
	if !slices.ContainsFunc(all, func(n notice.Notice) bool { return n.Code == code && containsAll(n.Message, phrases) }) {
		t.Errorf("no %s notice says %q among %+v", code, phrases, all)
	}
}

func containsAll(text string, phrases []string) bool {
	return !slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(text, p) })
}
