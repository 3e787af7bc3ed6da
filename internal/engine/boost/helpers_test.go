package boost

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

func same[T any](t rapid.TB, want, got T) {
	t.Helper()
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("got %.500s\nwant %.500s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func near(t rapid.TB, tolerance float64, want, got []float64) {
	t.Helper()
	if !floats.EqualApprox(want, got, tolerance) {
		same(t, want, got)
	}
}

func usual() Settings {
	return Settings{Rounds: 20, Depth: 4, LearningRate: 0.3, L2: 1, MinChildWeight: 1, RowShare: 1, ColumnShare: 1, Seed: 1}
}

// generate makes columns of the given numbers of ordered bins, each with a bin
// of blanks too. The first three carry signal, and the first two interact.
func generate(seed uint64, rows int, binary bool, ordered ...int) Problem {
	random := rand.New(rand.NewPCG(seed, 1))
	p := Problem{Train: rows, LogOdds: binary}
	for _, n := range ordered {
		c := Column{Bins: n + 1, Ordered: n, Codes: make([]uint8, rows)}
		for i := range c.Codes {
			c.Codes[i] = uint8(random.IntN(c.Bins))
		}
		p.Columns = append(p.Columns, c)
	}
	for i := range rows {
		x := func(j int) float64 { return 2*float64(p.Columns[j].Codes[i])/float64(ordered[j]) - 1 }
		eta := x(0) + 2*x(0)*x(1) - 2*x(2)*x(2) - 1
		y := eta + random.NormFloat64()
		if binary {
			if y = 0; random.Float64() < metrics.Logistic(eta) {
				y = 1
			}
		}
		p.Y, p.W = append(p.Y, y), append(p.W, float64(1+random.IntN(3)))
	}
	return p
}

func mustFit(t testing.TB, p Problem, s Settings) *Result {
	r, err := Fit(t.Context(), p, s)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *Result) columns(p Problem) (used []Column) {
	for _, j := range r.Used {
		used = append(used, p.Columns[j])
	}
	return used
}

func (r *Result) predict(p Problem) []float64 {
	return NewScorer(r.Intercept, r.Trees).Predict(r.columns(p), len(p.Y))
}

// binsAt returns a row's bins of the variables in use.
func (r *Result) binsAt(p Problem, row int) (bins []uint8) {
	for _, j := range r.Used {
		bins = append(bins, p.Columns[j].Codes[row])
	}
	return bins
}
