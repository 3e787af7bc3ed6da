package solver

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// uglyBook generates correlated, skewed, rare, blank, drifting and wild columns.
func uglyBook(t testing.TB, r *rand.Rand, n, columns int) *fixture {
	common, risk, w := make([]float64, n), make([]float64, n), make([]float64, n)
	weighted := r.IntN(2) == 0
	for i := range common {
		common[i] = r.NormFloat64()
		w[i] = 1
		if weighted {
			w[i] = math.Exp(r.NormFloat64())
		}
	}
	var all []*table.Column
	for j := range columns {
		x := make([]float64, n)
		kind := r.IntN(9)
		noise := math.Pow(10, -2*r.Float64())
		effect := r.NormFloat64() * 2 / math.Sqrt(float64(columns))
		for i := range x {
			z := (common[i] + 3*noise*r.NormFloat64()) / math.Hypot(1, 3*noise)
			risk[i] += effect * z
			x[i] = z
			switch {
			case kind == 0:
				x[i] = math.Exp(3 * z)
			case kind == 1:
				x[i] = math.Max(0, math.Floor(z-1))
			case kind == 2 && r.IntN(5) == 0:
				x[i] = math.NaN()
			case kind == 3:
				x[i] = 1e6 + z
			case kind == 4 && i == n*3/4:
				x[i] = 999999999
			case kind == 5 && i < n*2/3:
				x[i] = 0
			case kind == 6:
				x[i] += 30 * float64(i) / float64(n)
			}
		}
		all = append(all, numbers(fmt.Sprint("x", j), x...))
	}
	rules := "x0: {sign: positive}, x1: {sign: negative, penalty: 2}"
	if r.IntN(3) == 0 {
		scale := math.Pow(10, float64(r.IntN(9)-3))
		for i := range risk {
			risk[i] = scale * (100 + risk[i] + r.NormFloat64())
		}
		return newRuledFixture(t, rules, squared, risk, w, all...)
	}
	offset := 5 * r.Float64()
	for i := range risk {
		if r.Float64() < 1/(1+math.Exp(offset-risk[i])) || i == n/3 {
			risk[i] = 1
		} else {
			risk[i] = 0
		}
	}
	return newRuledFixture(t, rules, logistic, risk, w, all...)
}

// windows returns expanding, rolling or scattered training rows.
func windows(r *rand.Rand, n int) (trains [][]int32) {
	kind := r.IntN(3)
	for k := range 5 {
		trains = append(trains, rowsWhere(n, func(i int) bool {
			return []bool{i < n*(k+6)/10, i >= n*k/20 && i < n*(k+16)/20, i%5 != k}[kind]
		}))
	}
	return trains
}

func paths(top float64) (candidates []Candidate) {
	for _, alpha := range []float64{0.1, 0.5, 1} {
		for ratio := 1.0; ratio > 1e-3; ratio *= 0.7 {
			candidates = append(candidates, net(alpha, top/alpha*ratio))
		}
	}
	return append(candidates, net(0, 1), net(0, 1e-4))
}

// trueKKT recomputes a certificate from the definition and the raw columns.
func trueKKT(f *fixture, p *Problem, c Candidate, fit Fit) (kkt, loss float64) {
	value := func(term features.Term, x float64) float64 {
		switch {
		case term.Name != term.Variable && math.IsNaN(x):
			return 1
		case term.Name != term.Variable:
			return 0
		case math.IsNaN(x):
			return term.Mean
		}
		return x
	}
	columns := make([][]float64, len(p.terms))
	g := make([]float64, len(p.terms)+1)
	total := 0.0
	for j, term := range p.terms {
		columns[j] = floatsOf(f.table, term.Variable)
	}
	for _, i := range p.rows {
		eta := fit.Intercept
		for j, term := range p.terms {
			eta += fit.Coefficients[j] * value(term, columns[j][i])
		}
		rowLoss, slope, _ := f.loss.At(eta, f.y[i])
		total += f.w[i]
		loss += f.w[i] * rowLoss
		g[0] += f.w[i] * slope
		for j, term := range p.terms {
			g[j+1] += f.w[i] * slope * (value(term, columns[j][i]) - term.Mean) / term.SD
		}
	}
	kkt = math.Abs(g[0] / total)
	for j, term := range p.terms {
		b := fit.Coefficients[j] * term.SD
		l1 := c.L1 * term.Penalty
		slope := g[j+1]/total + c.L2*term.Penalty*b
		up, down := slope+l1, l1-slope // the objective's derivatives in each direction
		if b != 0 {
			up = slope + math.Copysign(l1, b)
			down = -up
		}
		if b*float64(term.Sign) < 0 {
			return math.Inf(1), loss
		}
		if b != 0 || term.Sign >= 0 {
			kkt = max(kkt, -up)
		}
		if b != 0 || term.Sign <= 0 {
			kkt = max(kkt, -down)
		}
	}
	return kkt / p.outcomeScale, loss / total
}

func TestEveryFitIsCertifiedOnUglyData(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		n := int(30 * math.Pow(200, r.Float64()))
		f := uglyBook(t, r, n, 2+r.IntN(30))
		problems := f.problems(windows(r, n)...)
		candidates := paths(largestL1(t, problems[4]))
		s := auto()
		for k, p := range problems {
			for c, fit := range must(s.Fit(t.Context(), p, candidates)) {
				if !p.varies {
					continue
				}
				kkt, loss := trueKKT(f, p, candidates[c], fit)
				certified := kkt <= 1.02e-5*p.toleranceFactor
				if fit.Status != Converged || !certified || math.Abs(loss-fit.TrainLoss) > 1e-5*p.nullLoss {
					t.Errorf("seed %d, %T, %d x %d, fold %d, %+v: %s with kkt %g, truly %g; loss %g, truly %g",
						seed, f.loss, n, len(p.terms), k, candidates[c], fit.Status, fit.KKT, kkt, fit.TrainLoss, loss)
				}
			}
		}
	}
}

func TestWarmStartEqualsCold(t *testing.T) {
	// The flag is constant in the first fold only.
	y := []float64{0, 1, 0, 0, 1, 0, 1, 1, 0, 1}
	f := newFixture(t, logistic, y, nil,
		numbers("x", 1, 5, 2, 6, 4, 3, 9, 2, 7, 8),
		numbers("flag", 0, 0, 0, 0, 0, 0, 1, 1, 1, 0))
	problems := f.problems(table.Sequence(6), table.Sequence(10), table.Sequence(6))
	candidates := paths(0.2)
	warm := auto()
	for _, p := range problems {
		cold := must(auto().Fit(t.Context(), p, candidates))
		for c, fit := range must(warm.Fit(t.Context(), p, candidates)) {
			expect(t, fit.all(), cold[c].all(), 1e-8, 0)
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	run := func(threads int) (all [][]Fit) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		for seed := range uint64(4) {
			r := rand.New(rand.NewPCG(seed, 2))
			problems := uglyBook(t, r, 9000, 20).problems(windows(r, 9000)...)
			s := auto()
			candidates := paths(largestL1(t, problems[4]))
			for _, p := range problems {
				all = append(all, must(s.Fit(t.Context(), p, candidates)))
			}
		}
		return all
	}
	if !reflect.DeepEqual(run(1), run(5)) {
		t.Error("one thread and five gave different fits")
	}
}

// The workspace sees two folds of one book and then another book, under each solver in turn.
func TestEarlierUseOfAWorkspaceChangesNoBit(t *testing.T) {
	const n = 4000
	book := plainBook(t, rand.New(rand.NewPCG(1, 15)), "", logistic, n, 8)
	other := plainBook(t, rand.New(rand.NewPCG(2, 15)), "", logistic, n, 8)
	problems := append(book.problems(table.Sequence(n/2), table.Sequence(n)), other.whole())
	candidates := []Candidate{net(1, 0.01), net(0, 0)}
	all := []Settings{{}, {Loss: squared}, {Refit: true}, {Algorithm: CoordinateDescent}, sgd("adam")}
	shared := new(Workspace)
	for _, s := range all {
		for k, p := range problems {
			got := must(New(s, shared).Fit(t.Context(), p, candidates))
			// As text, since traces hold NaN.
			if fmt.Sprint(got) != fmt.Sprint(fitBy(t, s, p, candidates...)) {
				t.Errorf("problem %d under %+v differs from its fit in a new workspace", k, s)
			}
		}
	}
}
