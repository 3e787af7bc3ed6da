package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// standardised computes a fold's terms on rows as a solver would.
func standardised(d *Design, f *Fold, rows []int32) [][]float64 {
	x := kernel.NewMatrix[float64](len(rows), d.Width())
	base, stride := x.Flat()
	copy(base, repeat(blank, len(base)))
	d.Fill(&x, rows)
	return generate(len(rows), func(i int) []float64 {
		return generate(len(f.Terms), func(j int) (sum float64) {
			for _, part := range d.Parts(f)[j] {
				sum += part.Weight * base[i*stride+part.Column]
			}
			return sum
		})
	})
}

var settings = []string{
	"",
	"features: {rules: {gappy: {special: [-1]}}}",
	"features: {clip: 0.02, rules: {gappy: {special: [-1]}}}",
	"features: {rules: {gappy: {cuts: [1, 2]}}, screen: {min_iv: 0.001, max_correlation: 0.9}}",
	"features: {encoding: woe, rules: {gappy: {special: [-1]}}}",
	"features: {encoding: steps, rules: {'*': {penalty: 0}, gappy: {special: [-1], missing_with: 0, penalty: 0}}}",
}

// messy draws columns with blanks, ties, skew, and levels that come and go.
func messy(random *rand.Rand, n int) (columns []*table.Column, y []float64) {
	x, y := risky(random, n, 0.6)
	columns = []*table.Column{
		numbers("x", x...),
		numbers("gappy", generate(n, func(i int) float64 {
			return []float64{blank, -1, math.Round(math.Exp(x[i])), 0, random.Float64()}[random.IntN(5)]
		})...),
		table.NewStrings("kind", generate(n, func(i int) string {
			return []string{"", "a", "b", fmt.Sprint("era", 4*i/n), fmt.Sprint("risk", x[i] > 0), fmt.Sprint("rare", random.IntN(30))}[random.IntN(6)]
		})),
	}
	for j := range 5 {
		columns = append(columns, numbers(fmt.Sprint("amount", j), generate(n, func(int) float64 { return 1e6 + math.Exp(3*random.NormFloat64()) })...))
	}
	return columns, y
}

func TestPartsGiveTermsOfMeanZeroAndVarianceOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random, n := seeded(rapid.Uint64().Draw(t, "seed")), rapid.IntRange(8, 2600).Draw(t, "rows")
		columns, y := messy(random, n)
		w := generate(n, func(int) float64 { return float64(1+random.IntN(4)) / 3 })
		e := encoder(t, rapid.SampledFrom(settings).Draw(t, "settings"), y, w, columns...)
		all := table.Sequence(n)
		sets := [][]int32{all[:n/2], all[n/4:], slices.DeleteFunc(table.Sequence(n), func(row int32) bool { return row%3 == 0 })}
		folds := generate(len(sets), func(k int) *Fold { return e.Fit(sets[k]) })
		for k, d := range e.Designs(folds) {
			z := standardised(d, folds[k], all)
			folds[k].EachTerm(func(j int, v *Variable) {
				term, reader := folds[k].Terms[j], e.Reader(v)
				for _, row := range all {
					want := (term.Of(reader.At(row)) - term.Mean) / term.SD
					near(t, term.Name, z[row][j], want, 1e-7*max(1, math.Abs(want)))
				}
				var weight, sum, squares float64
				for _, row := range sets[k] {
					weight, sum, squares = weight+w[row], sum+w[row]*z[row][j], squares+w[row]*z[row][j]*z[row][j]
				}
				near(t, "mean of "+term.Name, sum/weight, 0, 1e-6)
				near(t, "variance of "+term.Name, squares/weight, 1, 1e-6)
			})
		}
	})
}

func TestLinearFoldsShareOneDesignThatFillsWithoutAllocating(t *testing.T) {
	columns, y := messy(seeded(1), 1000)
	e := encoder(t, "", y, nil, columns...)
	designs := e.Designs([]*Fold{e.Fit(table.Sequence(500)), e.Fit(table.Sequence(1000))})
	if designs[0] != designs[1] {
		t.Fatal("the folds have different designs")
	}
	rows, dst := table.Sequence(256), kernel.NewMatrix[float64](256, designs[0].Width())
	near(t, "allocations", testing.AllocsPerRun(3, func() { designs[0].Fill(&dst, rows) }), 0, 0)
}

func TestWeightKEqualsKCopies(t *testing.T) {
	for _, lines := range settings {
		random := seeded(2)
		columns, y := messy(random, 1500)
		w := generate(len(y), func(int) float64 { return float64(1 + random.IntN(4)) })
		var copies []int32
		for row, k := range w {
			copies = append(copies, repeat(int32(row), int(k))...)
		}
		weighted := encoder(t, lines, y, w, columns...).Fit(table.Sequence(len(y)))
		copied := fit(t, lines, generate(len(copies), func(i int) float64 { return y[copies[i]] }), (&table.Table{Columns: columns}).Take(copies).Columns...)
		wantTerms(t, weighted, generate(len(copied.Terms), func(j int) string { return copied.Terms[j].Name })...)
		for j, want := range copied.Terms {
			near(t, "mean of "+want.Name, weighted.Terms[j].Mean, want.Mean, 1e-9*want.SD)
			near(t, "SD of "+want.Name, weighted.Terms[j].SD, want.SD, 1e-9*want.SD)
		}
	}
}

func TestOtherRowsChangeNothingThatAFoldLearns(t *testing.T) {
	const n, train, development = 4000, 2500, 3500
	for _, lines := range settings {
		columns, y := messy(seeded(3), n)
		before := encoder(t, lines, y[:development], nil, columns...).Fit(table.Sequence(train))
		for row := train; row < n; row++ {
			y[row] = 1 - y[row]
			columns[1].Floats()[row] += 0.123
		}
		columns[0].Floats()[train], columns[0].Floats()[n-1] = 999999999, 1e9
		e := encoder(t, lines, y[:development], nil, columns...)
		after := e.Fit(table.Sequence(train))
		if !reflect.DeepEqual(before, after) {
			t.Fatalf("%s: the fold changed from\n%v\nto\n%v", lines, before, after)
		}
		// The solver works in float32, so the outlier must not move the base column either.
		x := kernel.NewMatrix[float64](1, 100)
		base := x.Row(0)
		e.Designs([]*Fold{after, e.Fit(table.Sequence(development))})[0].Fill(&x, table.Sequence(1))
		if size := math.Abs(base[1]); size > 10 || size < 1e-3 {
			t.Fatalf("%s: x has the base value %v", lines, base[1])
		}
	}
}

func BenchmarkLargeBook(b *testing.B) {
	const n = 270_000
	random := seeded(1)
	_, y := risky(random, n, 1)
	columns := generate(100, func(j int) *table.Column {
		x, _ := risky(random, n, 0)
		return numbers(fmt.Sprint("x", j), x...)
	})
	rows := table.Sequence(n)
	prepare := func(encoding string) *Design {
		e := encoder(b, "features: {encoding: "+encoding+"}", y, nil, columns...)
		return e.Designs(generate(13, func(k int) *Fold { return e.Fit(rows[:n-10_007*k]) }))[0]
	}
	for _, encoding := range []string{"linear", "woe"} {
		b.Run(encoding+"/13 folds", func(b *testing.B) {
			for b.Loop() {
				prepare(encoding)
			}
		})
		b.Run(encoding+"/fill", func(b *testing.B) {
			d := prepare(encoding)
			dst := kernel.NewMatrix[float64](256, d.Width())
			for b.Loop() {
				for block := range slices.Chunk(rows, 256) {
					d.Fill(&dst, block)
				}
			}
		})
	}
}
