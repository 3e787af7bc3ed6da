package solver

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func rowsWhere(n int, keep func(row int) bool) (rows []int32) {
	for i := range n {
		if keep(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}

// Expected values: glmnet 5.0, by testdata/glmnet.R.
func TestMatchesGlmnet(t *testing.T) {
	var cases []struct {
		File, Outcome, Weight string
		Binary                bool
		Alpha, Lambda         float64
		Variables             []string
		Penalty, Coefficients []float64
		Sign                  []int
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/glmnet.json")), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(fmt.Sprint(c.File, c.Alpha, c.Lambda), func(t *testing.T) {
			data := readPublic(t, c.File)
			columns := pick(data, c.Variables...)
			data = data.Take(rowsWhere(data.Rows(), func(row int) bool {
				return !slices.ContainsFunc(columns, func(c *table.Column) bool { return c.Missing(row) })
			}))
			loss := squared
			if c.Binary {
				loss = logistic
			}
			var w []float64
			if c.Weight != "" {
				w = floatsOf(data, c.Weight)
			}
			p := newFixture(t, loss, floatsOf(data, c.Outcome), w, pick(data, c.Variables...)...).whole()
			want := c.Coefficients[:1:1]
			for j, term := range p.terms {
				k := slices.Index(c.Variables, term.Name)
				p.terms[j].Penalty, p.terms[j].Sign = c.Penalty[k], c.Sign[k]
				want = append(want, c.Coefficients[k+1])
			}
			expect(t, solve(t, p, net(c.Alpha, c.Lambda)).all(), want, 0, 1e-4)
			// Unpolished, and so by each solver's own efforts.
			for _, settings := range deterministic {
				candidate := net(c.Alpha, c.Lambda)
				glmnet := Fit{Intercept: want[0], Coefficients: want[1:]}
				expect(t, p.standardised(fitBy(t, settings, p, candidate)[0]), p.standardised(glmnet), 5e-3, 0)
			}
		})
	}
}

// Expected values: Hastie, Tibshirani and Friedman, The Elements of Statistical Learning, table 3.3.
func TestProstate(t *testing.T) {
	data := readPublic(t, "papers/prostate.csv")
	for _, c := range data.Columns[:8] {
		x := c.Floats()
		mean, sd := stat.MeanStdDev(x, nil)
		for i := range x {
			x[i] = (x[i] - mean) / sd
		}
	}
	train := must(data.Column("train"))
	data = data.Take(rowsWhere(data.Rows(), func(row int) bool { return train.String(row) == train.String(0) }))
	p := newFixture(t, squared, floatsOf(data, "lpsa"), nil, data.Columns[:8]...).whole()
	expect(t, solve(t, p, net(1, 0)).all(), []float64{2.465, 0.680, 0.263, -0.141, 0.210, 0.305, -0.288, -0.021, 0.267}, 6e-4, 0)
	expect(t, solve(t, p, net(1, 0.209)).all(), []float64{2.468, 0.533, 0.169, 0, 0.002, 0.094, 0, 0, 0}, 1e-3, 0)
	subset := fitBy(t, Settings{Algorithm: BestSubset, SubsetSize: 2}, p, net(1, 0))[0]
	expect(t, subset.all(), []float64{2.477, 0.740, 0.316, 0, 0, 0, 0, 0, 0}, 6e-4, 0)
	// These are from R's lm.
	want := []float64{0.0893150, 0.1266290, 0.0956282, 0.1013424, 0.1022190, 0.1236003, 0.1545293, 0.1452472, 0.1536136}
	expect(t, fitBy(t, Settings{}, p, Candidate{Inference: true, Tolerance: 1e-5})[0].StandardErrors, want, 1e-6, 0)
}

// Expected values: the same book, table 4.2.
func TestSouthAfricanHeart(t *testing.T) {
	data := readPublic(t, "papers/SAheart.csv")
	columns := pick(data, "sbp", "tobacco", "ldl", "famhist", "obesity", "alcohol", "age")
	p := newFixture(t, logistic, floatsOf(data, "chd"), nil, columns...).whole()
	expect(t, solve(t, p, net(1, 0)).all(), []float64{-4.130, 0.006, 0.080, 0.185, 0.939, -0.035, 0.001, 0.043}, 6e-4, 0)
	fit := fitBy(t, Settings{}, p, Candidate{Inference: true, Tolerance: 1e-5})[0]
	expect(t, fit.StandardErrors, []float64{0.964, 0.006, 0.026, 0.057, 0.225, 0.029, 0.004, 0.010}, 6e-4, 0)
}

// Expected values: Efron, Hastie, Johnstone and Tibshirani 2004, Least Angle Regression.
func TestDiabetesPath(t *testing.T) {
	data := readPublic(t, "papers/diabetes.csv")
	p := newFixture(t, squared, floatsOf(data, "y"), nil, data.Columns[:10]...).whole()
	var path []Candidate
	for lambda := largestL1(t, p); lambda > 0.05; lambda *= 0.99 {
		path = append(path, net(1, lambda))
	}
	var order []int
	for _, fit := range must(auto().Fit(t.Context(), p, path)) {
		for j, b := range fit.Coefficients {
			if b != 0 && !slices.Contains(order, j+1) {
				order = append(order, j+1)
			}
		}
	}
	want := []int{3, 9, 4, 7, 2, 10, 5, 8, 6, 1}
	if !slices.Equal(order, want) {
		t.Errorf("predictors entered as %v, want %v", order, want)
	}
	norm := 0.0
	for _, b := range solve(t, p, net(1, 0)).Coefficients {
		norm += math.Abs(b)
	}
	expect(t, []float64{norm}, []float64{3460.00}, 0.01, 0)
}

// Expected values: NIST's certified results.
func TestLongley(t *testing.T) {
	data := readPublic(t, "papers/longley.csv")
	p := newFixture(t, squared, floatsOf(data, "y"), nil, data.Columns[1:]...).whole()
	want := []float64{-3482258.63459582, 15.0618722713733, -0.0358191792925910,
		-2.02022980381683, -1.03322686717359, -0.0511041056535807, 1829.15146461355}
	for _, algorithm := range []Algorithm{ProximalNewton, NormalEquations} {
		expect(t, fitBy(t, Settings{Algorithm: algorithm}, p, net(1, 0))[0].all(), want, 0, 1e-8)
	}
	expect(t, solve(t, p, net(1, 0)).all()[:2], want[:2], 0, 1e-10)
}
