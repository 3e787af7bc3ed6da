package validation_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// A move that changes no score is no drift: every value goes to the lower edge of
// its bin, and every level to the first of its group. Deciles would be far apart.
func TestDriftIsMeasuredOnTheModelsOwnBins(t *testing.T) {
	const n, special = 6000, 0.3141
	random := rand.New(rand.NewPCG(1, 1))
	x, shop, bad := make([]float64, n), make([]string, n), make([]float64, n)
	for i := range n {
		level := random.IntN(8)
		x[i] = []float64{special, math.NaN(), random.Float64()}[min(random.IntN(10), 2)]
		shop[i] = string(rune('a' + level))
		risk := 0.1 + 0.2*float64(level%2)
		if x[i] > 0.7 {
			risk += 0.3
		}
		if random.Float64() < risk {
			bad[i] = 1
		}
	}
	loans := func() *table.Table {
		return &table.Table{Columns: []*table.Column{table.NewNumbers("x", x), table.NewStrings("shop", shop), table.NewNumbers("bad", bad)}}
	}
	s, err := spec.Parse([]byte(`{name: pd, outcome: {column: bad}, features: {encoding: woe, rules: {x: {special: [0.3141]}}},
		validation: {folds: 0}, grid: {method: unpenalized}}`))
	if err != nil {
		t.Fatal(err)
	}
	r, err := validation.Run(t.Context(), s, loans(), validation.Options{})
	if err != nil || len(r.Model.Predictors) != 2 {
		t.Fatalf("the run must choose both variables: %v", err)
	}
	before, err := validation.Count(r.Model, r.Reference, loans())
	if err != nil {
		t.Fatal(err)
	}

	want := map[string][]float64{}
	for _, p := range r.Model.Predictors {
		want[p.Name] = make([]float64, len(p.Bins))
		for i := range n {
			if p.Type == table.Text {
				bin := p.Level(shop[i]).Bin
				want[p.Name][bin]++
				shop[i] = p.Bins[bin].Levels[0]
				continue
			}
			bin := p.Number(x[i]).Bin
			want[p.Name][bin]++
			if bin <= len(p.Cuts) {
				x[i] = append([]float64{0}, p.Cuts...)[bin]
			}
		}
	}
	after, err := validation.Count(r.Model, r.Reference, loans())
	if err != nil {
		t.Fatal(err)
	}
	for j, d := range r.Reference.Distributions {
		if index, _ := metrics.PSI(before[j], after[j]); index != 0 {
			t.Errorf("%q has an index of %v", d.Variable, index)
		}
		for bin, count := range want[d.Variable] {
			if after[j].Weights[bin] != count {
				t.Errorf("%s has %v rows in bin %d, where the model puts %v", d.Variable, after[j].Weights[bin], bin, count)
			}
		}
	}
}
