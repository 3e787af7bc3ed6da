package solver

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Expected values are derived by hand in each test.

func TestSaturatedModelGivesEachGroupsLogOdds(t *testing.T) {
	f := newFixture(t, logistic, []float64{1, 0, 0, 0, 1, 1, 1, 0}, nil, numbers("x", 0, 0, 0, 0, 1, 1, 1, 1))
	for _, settings := range deterministic {
		expect(t, fitBy(t, settings, f.whole(), net(1, 0))[0].all(), []float64{math.Log(1.0 / 3), math.Log(9)}, 1e-9, 0)
	}
}

func TestHugeLambdaPredictsTheBadRate(t *testing.T) {
	f := newFixture(t, logistic, []float64{0, 0, 0, 0, 0, 0, 1, 0, 0, 0}, nil, numbers("x", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10))
	for _, alpha := range []float64{0, 0.5, 1} {
		expect(t, solve(t, f.whole(), net(alpha, 1e12)).all(), []float64{math.Log(1.0 / 9), 0}, 1e-10, 0)
	}
}

func TestScaleAndOffsetChangeNoPrediction(t *testing.T) {
	// Least squares through (1, 1), (2, 3), (3, 2) fits 1.5, 2, 2.5.
	for _, x := range [][]float64{{1, 2, 3}, {1e-12, 2e-12, 3e-12}, {1e9 + 1, 1e9 + 2, 1e9 + 3}} {
		p := newFixture(t, squared, []float64{1, 3, 2}, nil, numbers("x", x...)).whole()
		new(Workspace).Predict(p, []Fit{solve(t, p, net(1, 0))}, p.rows, func(_ int, got Prediction) {
			expect(t, got.Eta, []float64{1.5, 2, 2.5}, 1e-6, 0)
		})
	}
}

func TestEqualColumns(t *testing.T) {
	x, y := []float64{1, 2, 3, 4, 5, 6}, []float64{0, 1, 0, 0, 1, 1}
	for _, loss := range []Loss{squared, logistic} {
		one := newFixture(t, loss, y, nil, numbers("a", x...)).whole()
		two := newFixture(t, loss, y, nil, numbers("a", x...), numbers("b", x...)).whole()
		// Two halves of a coefficient cost half as much L2 as the whole.
		whole := solve(t, one, net(0, 0.05))
		half := whole.Coefficients[0] / 2
		expect(t, solve(t, two, net(0, 0.1)).all(), []float64{whole.Intercept, half, half}, 1e-10, 0)
		expect(t, solve(t, two, net(1, 0.01)).all(), append(solve(t, one, net(1, 0.01)).all(), 0), 1e-10, 0)
	}
}

func TestSeparation(t *testing.T) {
	for name, c := range map[string]struct {
		x, y      []float64
		candidate Candidate
		penalty   float64
		sign      int
		want      Status
	}{
		"complete":        {[]float64{1, 2, 3, 4}, []float64{0, 0, 1, 1}, net(1, 0), 1, 0, Separated},
		"on one side":     {[]float64{0, 0, 0, 1, 1}, []float64{0, 1, 0, 1, 1}, net(1, 0), 1, 0, Separated},
		"forced":          {[]float64{1, 2, 3, 4}, []float64{0, 0, 1, 1}, net(1, 0.1), 0, 0, Separated},
		"penalised":       {[]float64{1, 2, 3, 4}, []float64{0, 0, 1, 1}, net(1, 0.001), 1, 0, Converged},
		"barred by sign":  {[]float64{1, 2, 3, 4}, []float64{0, 0, 1, 1}, net(1, 0), 1, -1, Converged},
		"barely overlaps": {[]float64{1, 2, 2.99, 3, 4, 5}, []float64{0, 0, 1, 0, 1, 1}, net(1, 0), 1, 0, Converged},
		"no bads":         {[]float64{1, 2, 3}, []float64{0, 0, 0}, net(1, 0.1), 1, 0, NoData},
	} {
		p := newFixture(t, logistic, c.y, nil, numbers("x", c.x...)).whole()
		p.terms[0].Penalty, p.terms[0].Sign = c.penalty, c.sign
		fit := fitBy(t, Settings{}, p, c.candidate)[0]
		if fit.Status != c.want {
			t.Errorf("%s: status %s, want %s", name, fit.Status, c.want)
		}
	}
}

// Two columns differ only in a few rows, all of them good unless one is made bad.
// Those rows may or may not be among the part that the quick test reads.
func TestSeparationByFewRowsOfMany(t *testing.T) {
	const n = 20000
	for _, first := range []int{0, 190, 1000} {
		for bad, want := range []Status{Separated, Converged} {
			r := rand.New(rand.NewPCG(1, 14))
			a, b, y := make([]float64, n), make([]float64, n), make([]float64, n)
			for i := range y {
				a[i] = r.NormFloat64()
				b[i] = a[i]
				y[i] = float64(r.IntN(5) / 4)
				if i >= first && i < first+40 {
					b[i] += 3
					y[i] = 0
				}
			}
			y[first] = float64(bad)
			p := newFixture(t, logistic, y, nil, numbers("a", a...), numbers("b", b...)).whole()
			fit := fitBy(t, Settings{}, p, net(1, 0))[0]
			if fit.Status != want {
				t.Errorf("from row %d: %s, want %s", first, fit.Status, want)
			}
		}
	}
}

func TestLossOfAHopelessScore(t *testing.T) {
	loss, slope, curvature := logistic.At(-1000, 1)
	expect(t, []float64{loss, slope, curvature}, []float64{1000, -1, 0}, 0, 0)
}

func TestWeightedPathStartsAtTheCovariance(t *testing.T) {
	// cov(x, y) = 1/3 and sd(x) = sqrt(4/3).
	p := newFixture(t, squared, []float64{0, 1, 0, 1}, []float64{3, 1, 1, 1}, numbers("x", 0, 1, 2, 3)).whole()
	top := largestL1(t, p)
	expect(t, []float64{top}, []float64{0.288675}, 1e-6, 0)
	at, below := solve(t, p, net(1, top)), solve(t, p, net(1, top*0.999))
	if at.Size != 0 || below.Size == 0 {
		t.Errorf("sizes %g at the top and %g just below", at.Size, below.Size)
	}
}

func TestWeightEqualsCopies(t *testing.T) {
	x, y := []float64{1, 2, 3, 4, 5}, []float64{0, 1, 0, 1, 1}
	for _, loss := range []Loss{squared, logistic} {
		weighted := newFixture(t, loss, y, []float64{3, 1, 1, 1, 1}, numbers("x", x...)).whole()
		copied := newFixture(t, loss, slices.Concat(y[:1], y[:1], y), nil, numbers("x", slices.Concat(x[:1], x[:1], x)...)).whole()
		expect(t, solve(t, weighted, net(0.5, 0.05)).all(), solve(t, copied, net(0.5, 0.05)).all(), 1e-12, 0)
	}
}

// The two blank rows are both good. Without their flag there is a finite optimum.
func TestSelectorsDoWithoutAFlagThatSeparates(t *testing.T) {
	nan := math.NaN()
	y := []float64{1, 0, 0, 0, 1, 1, 1, 0, 0, 0}
	p := newFixture(t, logistic, y, nil, numbers("x", 0, 0, 0, 0, 1, 1, 1, 1, nan, nan)).whole()
	want := solve(t, p, Candidate{Only: []bool{true, false}, Tolerance: 1e-5}).all()
	for lambda, settings := range map[float64]Settings{0.001: {Refit: true}, 0: {Algorithm: BestSubset, SubsetSize: 1}} {
		fit := fitBy(t, settings, p, net(1, lambda))[0]
		expect(t, fit.all(), want, 1e-9, 0)
		if fit.Status != Converged {
			t.Errorf("%+v ended as %s", settings, fit.Status)
		}
	}
}
