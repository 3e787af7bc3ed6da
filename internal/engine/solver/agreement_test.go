package solver

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// deterministic lists the solvers that must reach the optimum of every convex problem.
var deterministic = []Settings{
	{Algorithm: ProximalNewton},
	{Algorithm: CoordinateDescent},
	{Algorithm: ADMM},
	{Algorithm: ADMM, Anneal: true},
	{Algorithm: ProximalGradient},
	{Algorithm: FISTA},
}

// plainBook generates moderately correlated columns, of which the first three carry signal.
func plainBook(t testing.TB, r *rand.Rand, rules string, loss Loss, n, columns int) *fixture {
	y, w, x := make([]float64, n), make([]float64, n), make([][]float64, columns)
	for i := range y {
		common := r.NormFloat64()
		for j := range x {
			x[j] = append(x[j], float64(j+1)*(r.NormFloat64()+0.8*common+5))
		}
		y[i] = x[0][i] - x[1][i]/2 + x[2][i]/6 - 3 + 1.5*r.NormFloat64()
		w[i] = 0.5 + r.Float64()
		if loss == logistic {
			y[i] = max(0, math.Copysign(1, y[i]))
		}
	}
	var all []*table.Column
	for j := range x {
		all = append(all, numbers(fmt.Sprint("x", j), x[j]...))
	}
	return newRuledFixture(t, rules, loss, y, w, all...)
}

// A convex problem has one optimum, and the certificate is recomputed from its definition.
func TestDeterministicSolversAgree(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 3))
		loss := []Loss{logistic, squared, losses.Huber{Delta: 1}}[seed%3]
		n := 150 + r.IntN(2000)
		f := plainBook(t, r, "x0: {force: true}, x1: {penalty: 3}, x2: {sign: negative}", loss, n, 3+r.IntN(10))
		candidates := []Candidate{net(1, 0.1*r.Float64()), net(r.Float64(), 0.01), net(0, r.Float64()), net(0, 0)}
		var first [][]Fit
		for _, settings := range deterministic {
			s := newSolver(settings)
			for k, p := range f.problems(table.Sequence(n*4/5), table.Sequence(n)) {
				fits := must(s.Fit(t.Context(), p, candidates))
				if k == len(first) {
					first = append(first, fits)
				}
				for c, fit := range fits {
					kkt, _ := trueKKT(f, p, candidates[c], fit)
					distance := floats.Distance(p.standardised(fit), p.standardised(first[k][c]), math.Inf(1))
					if fit.Status != Converged || kkt > 1.02e-5 || distance > 2e-3*p.outcomeScale {
						t.Errorf("seed %d, algorithm %d, fold %d, candidate %d: %s with kkt %g\n%v\n%v",
							seed, settings.Algorithm, k, c, fit.Status, kkt, fit.all(), first[k][c].all())
					}
				}
			}
		}
	}
}

// Rare flags and wild values are what an even sample of the rows would miss.
func TestCDIsCertifiedOnTallUglyData(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 13))
		f := uglyBook(t, r, 8000, 8)
		candidates := []Candidate{net(1, 0.01), net(0.5, 1e-4), net(0, 0.01)}
		s := newSolver(Settings{Algorithm: CoordinateDescent})
		for k, p := range f.problems(windows(r, 8000)...) {
			for c, fit := range must(s.Fit(t.Context(), p, candidates)) {
				kkt, _ := trueKKT(f, p, candidates[c], fit)
				if !p.isTall() || fit.Status != Converged || kkt > 1.02e-5 {
					t.Errorf("seed %d, fold %d, candidate %d: %s with kkt %g", seed, k, c, fit.Status, kkt)
				}
			}
		}
	}
}

// With one column, the bounded optimum is the unbounded one clamped.
func TestMaxAbs(t *testing.T) {
	p := newFixture(t, squared, []float64{-3, -3, 3, 3}, nil, numbers("x", -1, -1, 1, 1)).whole()
	adam := sgd("adam").with(func(s *SGDSettings) { s.BatchSize = 4 })
	for _, settings := range append(deterministic, Settings{Algorithm: RLS, Forgetting: 1}, adam) {
		expect(t, fitBy(t, settings, p, Candidate{MaxAbs: 0.5, Tolerance: 1e-5})[0].all(), []float64{0, 0.5}, 1e-3, 0)
	}
}

// With orthonormal columns, each coefficient is soft(x'y, l1) / (1 + l2).
func TestStrengthsByVariable(t *testing.T) {
	p := newFixture(t, squared, []float64{-5, 1, -1, 5}, nil, numbers("a", -1, -1, 1, 1), numbers("b", -1, 1, -1, 1)).whole()
	c := Candidate{L1: 1, L2: 1, Tolerance: 1e-5}
	c.L1By = func(variable string) float64 { return map[string]float64{"a": 0.5, "b": 1}[variable] }
	c.L2By = func(variable string) float64 { return map[string]float64{"a": 0, "b": 3}[variable] }
	expect(t, solve(t, p, c).all(), []float64{0, 1.5, 0.5}, 1e-12, 0)
}

func TestIterationBudget(t *testing.T) {
	p := plainBook(t, rand.New(rand.NewPCG(1, 1)), "", logistic, 2000, 8).whole()
	for _, algorithm := range []Algorithm{ADMM, ProximalGradient, FISTA} {
		fit := fitBy(t, Settings{Algorithm: algorithm, MaxIterations: 3}, p, net(1, 0.001))[0]
		if fit.Status != IterationLimit || fit.KKT < 1e-5 || len(fit.Trace) > 3 {
			t.Errorf("algorithm %d: %s with kkt %g after %v", algorithm, fit.Status, fit.KKT, fit.Trace)
		}
	}
}

func TestTargetWithRefitIsTheUnpenalisedFitOfItsVariables(t *testing.T) {
	f := plainBook(t, rand.New(rand.NewPCG(1, 4)), "", logistic, 5000, 12)
	p := f.whole()
	alone := newFixture(t, logistic, f.y, f.w, pick(f.table, "x0", "x1", "x2")...).whole()
	want := append(solve(t, alone, net(1, 0)).all(), make([]float64, 9)...)
	for _, loss := range []Loss{logistic, squared} {
		s := newSolver(Settings{Algorithm: ADMM, Loss: loss, TargetVariables: 3, Refit: true})
		top := net(1, largestL1(t, p.WithLoss(loss)))
		fit := must(s.Fit(t.Context(), p, []Candidate{top}))[0]
		expect(t, must(s.Polish(t.Context(), p, top, fit)).all(), want, 1e-6, 0)
	}
}

// On orthonormal columns the optimum is the proximal step itself: soft-threshold
// (2, 3) by 1 to (1, 2), then stretch by 1 + 1/sqrt(5). Past the larger, only it is kept, whole.
func TestL1MinusL2(t *testing.T) {
	p := newFixture(t, squared, []float64{-5, 1, -1, 5}, nil, numbers("a", -1, -1, 1, 1), numbers("b", -1, 1, -1, 1)).whole()
	big := plainBook(t, rand.New(rand.NewPCG(1, 5)), "", logistic, 3000, 10).whole()
	lasso := fitBy(t, Settings{}, big, net(1, 0.01))[0]
	value := func(f Fit) float64 {
		return f.TrainLoss + 0.01*(f.Size-floats.Norm(big.standardised(f)[1:], 2))
	}
	stretch := 1 + 1/math.Sqrt(5)
	for _, algorithm := range []Algorithm{ProximalGradient, PDCAE, NPG} {
		settings := l1MinusL2(algorithm)
		fits := fitBy(t, settings, p, net(1, 1), net(1, 4))
		expect(t, fits[0].all(), []float64{0, stretch, 2 * stretch}, 1e-8, 0)
		expect(t, fits[1].all(), []float64{0, 0, 3}, 1e-8, 0)
		fit := fitBy(t, settings, big, net(1, 0.01))[0]
		if fit.Status != Converged || value(fit) >= value(lasso) {
			t.Errorf("algorithm %d: %s at %g, from the lasso's %g", algorithm, fit.Status, value(fit), value(lasso))
		}
	}
}

func TestBestSubsetMatchesExhaustiveSearch(t *testing.T) {
	for seed := range uint64(8) {
		loss := []Loss{logistic, squared}[seed%2]
		p := plainBook(t, rand.New(rand.NewPCG(seed, 6)), "", loss, 400, 7).whole()
		var all []Candidate
		for i := range 7 {
			for j := range i {
				for k := range j {
					only := make([]bool, 7)
					only[i], only[j], only[k] = true, true, true
					all = append(all, Candidate{Only: only, Tolerance: 1e-5})
				}
			}
		}
		best := slices.MinFunc(fitBy(t, Settings{}, p, all...), func(a, b Fit) int { return cmp.Compare(a.TrainLoss, b.TrainLoss) })
		expect(t, fitBy(t, Settings{Algorithm: BestSubset, SubsetSize: 3}, p, net(1, 0))[0].all(), best.all(), 1e-6, 0)
	}
}

// Rows forgotten by f at each step are ridge with weights f^age.
func TestRLSIsWeightedRidge(t *testing.T) {
	const n, l2 = 300, 0.05
	f := plainBook(t, rand.New(rand.NewPCG(1, 7)), "", squared, n, 5)
	p := f.whole()
	expect(t, fitBy(t, Settings{Algorithm: RLS, Forgetting: 1}, p, net(0, l2))[0].all(), solve(t, p, net(0, l2)).all(), 1e-6, 0)

	aged := slices.Clone(f.w)
	for i := range aged {
		aged[i] *= math.Pow(0.98, float64(n-1-i))
	}
	want := solve(t, newFixture(t, squared, f.y, aged, f.table.Columns[:5]...).whole(), net(0, 0))
	expect(t, fitBy(t, Settings{Algorithm: RLS, Forgetting: 0.98}, p, net(0, 0))[0].all(), want.all(), 1e-5, 0)
}

func TestRLSRecoversFromALongSilence(t *testing.T) {
	x, y := make([]float64, 7200), make([]float64, 7200)
	for i := 7000; i < len(x); i++ {
		x[i] = float64(i%7 + 1)
		y[i] = 2 * x[i]
	}
	p := newFixture(t, squared, y, nil, numbers("x", x...)).whole()
	expect(t, fitBy(t, Settings{Algorithm: RLS, Forgetting: 0.9}, p, net(0, 0))[0].all(), []float64{0, 2}, 1e-5, 0)
}

func TestHuberShrugsOffOutliers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 8))
	x, y := make([]float64, 2000), make([]float64, 2000)
	for i := range x {
		x[i] = r.NormFloat64()
		y[i] = 2*x[i] + 0.1*r.NormFloat64()
		if i%100 == 99 {
			y[i] += 500
		}
	}
	p := newFixture(t, squared, y, nil, numbers("x", x...)).whole()
	loss := losses.Huber{Delta: must(new(Workspace).HuberDelta(t.Context(), p))}
	for _, settings := range []Settings{{Loss: loss}, {Loss: loss, Algorithm: RLS, Forgetting: 1}} {
		fit := fitBy(t, settings, p, net(0, 0))[0]
		expect(t, fit.all(), []float64{0, 2}, 0.03, 0)
		if settings.Algorithm == RLS && fit.Outliers != 20 {
			t.Errorf("%d outliers reported of 20", fit.Outliers)
		}
	}
}
