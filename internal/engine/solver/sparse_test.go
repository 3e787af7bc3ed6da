package solver

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// sparseBook generates columns that are mostly zeros, and returns them stored
// both ways. The first ten carry signal, and the last is a copy of the second.
func sparseBook(t testing.TB, r *rand.Rand, rules string, loss Loss, n, columns int, density float64) (sparse, dense *fixture) {
	y, w := make([]float64, n), make([]float64, n)
	var kept, written []*table.Column
	for j := range columns {
		var rows []int32
		var values []float64
		for i := range int32(n) {
			if r.Float64() < density || j < 10 && r.Float64() < 0.2 {
				rows = append(rows, i)
				values = append(values, 0.5+r.ExpFloat64())
			}
		}
		if j == columns-1 {
			rows, values, _ = kept[1].Sparse()
		}
		for k := 0; j < 10 && k < len(rows); k++ {
			y[rows[k]] += float64(j%2*2-1) * values[k]
		}
		c := table.NewSparse(fmt.Sprint("x", j), n, rows, values)
		kept = append(kept, c)
		written = append(written, numbers(c.Name, c.Floats()...))
	}
	for i := range y {
		y[i] += 2 * r.NormFloat64()
		w[i] = 0.5 + r.Float64()
		if loss == logistic {
			y[i] = max(0, math.Copysign(1, y[i]))
		}
	}
	return newRuledFixture(t, rules, loss, y, w, kept...), newRuledFixture(t, rules, loss, y, w, written...)
}

// The dense columns read by row are the reference, and the certificate is recomputed from its definition.
func TestSparseEqualsDense(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 9))
		loss := []Loss{logistic, squared, losses.Huber{Delta: 2}}[seed%3]
		n := 300 + r.IntN(600)
		f, dense := sparseBook(t, r, "x0: {force: true}, x2: {sign: positive}, x3: {penalty: 3}", loss, n, 40+r.IntN(40), 0.05)
		train := slices.DeleteFunc(table.Sequence(n), func(row int32) bool { return row%5 == 0 })
		p, reference := f.problems(train)[0], dense.problems(train)[0]
		only := net(0, 0.01)
		only.Only = make([]bool, len(p.terms))
		only.Only[1], only.Only[5] = true, true
		only.MaxAbs = 0.1
		candidates := []Candidate{net(1, 0.05), net(1, 0.01), net(0.5, 0.02), net(0, 0.1), only}
		for _, algorithm := range []Algorithm{ProximalNewton, CoordinateDescent} {
			s := newSolver(Settings{Algorithm: algorithm})
			for c, fit := range must(s.Fit(t.Context(), p, candidates)) {
				want := solve(t, reference, candidates[c])
				kkt, _ := trueKKT(dense, reference, candidates[c], fit)
				if fit.Status != Converged || c != 4 && kkt > 1.02e-5 {
					t.Errorf("seed %d, algorithm %d, candidate %d: %s with kkt %g", seed, algorithm, c, fit.Status, kkt)
				}
				fit = must(s.Polish(t.Context(), p, candidates[c], fit))
				expect(t, fit.all(), want.all(), 1e-6, 0)
				expect(t, predictAll(p.withLayout(byColumn), fit), predictAll(reference, want), 1e-5, 0)
			}
		}
	}
}

// predictAll returns every row's score, and then the log loss and the Brier score.
func predictAll(p *Problem, fit Fit) (figures []float64) {
	new(Workspace).Predict(p, []Fit{fit}, table.Sequence(len(p.y)), func(_ int, q Prediction) {
		figures = append(slices.Clone(q.Eta), q.Loss, q.SquaredError)
	})
	return figures
}

func TestAutoGoesByColumnOnlyWhereThatWins(t *testing.T) {
	sparse, dense := sparseBook(t, rand.New(rand.NewPCG(1, 12)), "", logistic, 1500, 600, 0.02)
	_, short := sparseBook(t, rand.New(rand.NewPCG(1, 12)), "", logistic, 300, 600, 0.2)
	got := []layout{sparse.whole().layout, dense.whole().layout, short.whole().layout}
	if !slices.Equal(got, []layout{byColumn, byRow, byColumn}) {
		t.Errorf("layouts %v", got)
	}
}

func TestWideDataFormsNoMatrixOfTerms(t *testing.T) {
	f, _ := sparseBook(t, rand.New(rand.NewPCG(1, 10)), "", logistic, 400, maxHessianTerms+300, 0.02)
	p := f.whole()
	c := net(0.9, 0.03)
	ws := new(Workspace)
	s := New(Settings{}, ws)
	want := objective(p, c, must(s.Polish(t.Context(), p, c, must(s.Fit(t.Context(), p, []Candidate{c}))[0])))
	for _, algorithm := range []Algorithm{CoordinateDescent, ADMM, FISTA} {
		fit := must(New(Settings{Algorithm: algorithm}, ws).Fit(t.Context(), p, []Candidate{c}))[0]
		kkt, _ := trueKKT(f, p, c, fit)
		if fit.Status != Converged || kkt > 1.02e-5 || math.Abs(objective(p, c, fit)-want) > 1e-7 {
			t.Errorf("algorithm %d: %s with kkt %g at %g, want %g", algorithm, fit.Status, kkt, objective(p, c, fit), want)
		}
	}
	// Six terms leave 400 rows mixed, and hundreds split them.
	refits := must(New(Settings{Refit: true}, ws).Fit(t.Context(), p, []Candidate{net(1, 0.08), net(1, 0.005)}))
	if refits[0].Status != Converged || refits[1].Status != Separated {
		t.Errorf("refits ended as %s and %s", refits[0].Status, refits[1].Status)
	}
	if ws.float32X.Rows+ws.scoredX.Rows+len(ws.grams) > 0 {
		t.Error("the columns were written out")
	}
	for _, algorithm := range []Algorithm{RLS, BestSubset, Stochastic, NormalEquations, ProximalNewton} {
		standardErrors := algorithm == ProximalNewton
		err := Settings{Algorithm: algorithm}.CheckSize(p, standardErrors)
		if err == nil || !strings.Contains(err.Error(), "terms") {
			t.Errorf("algorithm %d: %v", algorithm, err)
		}
	}
	if p.CanEstimateHuberDelta() {
		t.Error("Huber's delta would come from a fit with more terms than rows")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := auto().Fit(ctx, p, []Candidate{c}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

// The objectives are glmnet's, on all rows with thresh = 1e-10.
func TestReutersLassoMatchesGlmnet(t *testing.T) {
	data := readPublic(t, "reuters.svm.gz")
	y := slices.Clone(floatsOf(data, "label"))
	for i := range y {
		y[i] = max(0, y[i])
	}
	p := newFixture(t, logistic, y, nil, data.Columns[1:]...).whole()
	candidates := []Candidate{net(1, 0.02), net(1, 0.002), net(1, 0.0002)}
	var got []float64
	for c, fit := range fitBy(t, Settings{}, p, candidates...) {
		got = append(got, objective(p, candidates[c], fit))
	}
	expect(t, got, []float64{0.143174228, 0.047620809, 0.011822758}, 5e-7, 0)
}

// BenchmarkLayouts shows where going by column wins, on five folds of a lasso, an elastic net and a ridge path.
func BenchmarkLayouts(b *testing.B) {
	for _, shape := range []struct {
		rows, columns int
		density       float64
	}{{5000, 100, 0.02}, {5000, 300, 0.02}, {5000, 300, 0.2}, {5000, 1000, 0.02}, {5000, 1000, 0.2}, {500, 1500, 1}} {
		f, _ := sparseBook(b, rand.New(rand.NewPCG(1, 11)), "", logistic, shape.rows, shape.columns, shape.density)
		var trains [][]int32
		for k := range int32(5) {
			trains = append(trains, slices.DeleteFunc(table.Sequence(shape.rows), func(row int32) bool { return row%5 == k }))
		}
		var candidates []Candidate
		for _, alpha := range []float64{1, 0.5, 0} {
			for k := range 20 {
				candidates = append(candidates, net(alpha, 0.1/max(alpha, 0.1)*math.Pow(1e-3, float64(k)/19)))
			}
		}
		for _, l := range []layout{byRow, byColumn} {
			b.Run(fmt.Sprint(shape, map[layout]string{byRow: "row", byColumn: "column"}[l]), func(b *testing.B) {
				for b.Loop() {
					s := auto()
					for _, p := range f.problems(trains...) {
						must(s.Fit(b.Context(), p.withLayout(l), candidates))
					}
				}
			})
		}
	}
}
