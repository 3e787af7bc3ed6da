package solver

import (
	"math"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
	"github.com/ballast-risk/ballast/internal/engine/solver/penalties"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

var (
	logistic Loss = losses.Logistic{}
	squared  Loss = losses.Squared{}
)

// fixture is a set of predictors and an outcome, ready to be cut into folds.
type fixture struct {
	t       testing.TB
	loss    Loss
	y, w    []float64
	table   *table.Table
	encoder *features.Encoder
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func numbers(name string, values ...float64) *table.Column { return table.NewNumbers(name, values) }

func newFixture(t testing.TB, loss Loss, y, w []float64, columns ...*table.Column) *fixture {
	return newRuledFixture(t, "", loss, y, w, columns...)
}

func newRuledFixture(t testing.TB, rules string, loss Loss, y, w []float64, columns ...*table.Column) *fixture {
	if w == nil {
		w = slices.Repeat([]float64{1}, len(y))
	}
	s := must(spec.Parse([]byte("name: test\noutcome: {column: outcome, type: numeric}\nfeatures: {rules: {" + rules + "}}")))
	// Naming each column keeps in those that predict too well to be believed.
	s.Features.Include = nil
	for _, c := range columns {
		s.Features.Include = append(s.Features.Include, c.Name)
	}
	data := must(table.New(append(slices.Clone(columns), numbers("outcome", y...))...))
	return &fixture{t, loss, y, w, data, must(features.NewEncoder(data, s, y, w, len(y)))}
}

func readPublic(t testing.TB, name string) *table.Table {
	data, _, err := formats.ReadFile(t.Context(), testkit.Data(t, name), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func pick(data *table.Table, names ...string) (columns []*table.Column) {
	for _, name := range names {
		columns = append(columns, must(data.Column(name)))
	}
	return columns
}

func floatsOf(data *table.Table, name string) []float64 { return must(data.Column(name)).Floats() }

// problems returns one problem for each set of training rows.
func (f *fixture) problems(trains ...[]int32) (problems []*Problem) {
	var folds []*features.Fold
	for _, rows := range trains {
		folds = append(folds, f.encoder.Fit(rows))
	}
	data := NewData(f.loss, f.y, f.w)
	for k, design := range f.encoder.Designs(folds) {
		problems = append(problems, data.Problem(design, folds[k], trains[k], true))
	}
	return problems
}

func (f *fixture) whole() *Problem {
	return f.problems(table.Sequence(len(f.y)))[0]
}

func net(alpha, lambda float64) Candidate {
	return Candidate{L1: alpha * lambda, L2: (1 - alpha) * lambda, Tolerance: 1e-5}
}

func newSolver(s Settings) *Solver { return New(s, new(Workspace)) }

func auto() *Solver { return newSolver(Settings{}) }

func fitBy(t testing.TB, s Settings, p *Problem, candidates ...Candidate) []Fit {
	t.Helper()
	return must(newSolver(s).Fit(t.Context(), p, candidates))
}

func largestL1(t testing.TB, p *Problem) float64 {
	return must(new(Workspace).LargestL1(t.Context(), p, false))
}

func objective(p *Problem, c Candidate, f Fit) float64 {
	return f.TrainLoss + p.penalty(c).value(p.standardised(f))
}

// sgd has the optimiser's default momentum, and a spec's default batch size and schedule.
func sgd(optimiser string) Settings {
	o, _ := optimisers.Named(optimiser)
	return Settings{Algorithm: Stochastic, SGD: SGDSettings{Optimiser: o, BatchSize: 192, Momentum: o.Momentum, Seed: 1}}
}

// with returns the settings after a change to those of SGD.
func (s Settings) with(change func(*SGDSettings)) Settings {
	change(&s.SGD)
	return s
}

func l1MinusL2(a Algorithm) Settings {
	return Settings{Algorithm: a, Nonconvex: penalties.ByName["l1_minus_l2"]}
}

// solve returns a candidate's fit as it would be registered.
func solve(t testing.TB, p *Problem, c Candidate) Fit {
	t.Helper()
	fit := must(auto().Fit(t.Context(), p, []Candidate{c}))[0]
	if fit.Status != Converged {
		t.Fatalf("status %s, kkt %g", fit.Status, fit.KKT)
	}
	return must(auto().Polish(t.Context(), p, c, fit))
}

func (f Fit) all() []float64 { return append([]float64{f.Intercept}, f.Coefficients...) }

func expect(t testing.TB, got, want []float64, absolute, relative float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= absolute+relative*math.Abs(w) }) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
