package boost

import (
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"
)

// expected is a tree's mean value when only the variables in known are:
// Algorithm 1 of Lundberg, Erion and Lee (2018).
func (t Tree) expected(at int, bins []uint8, known uint) float64 {
	switch n := t[at]; {
	case n.Split == nil:
		return n.Value
	case known>>n.Variable&1 == 0:
		return (t[at+1].Rows*t.expected(at+1, bins, known) + t[n.Right].Rows*t.expected(n.Right, bins, known)) / n.Rows
	case int(bins[n.Variable]) < n.Below || slices.Contains(n.Also, int(bins[n.Variable])):
		return t.expected(at+1, bins, known)
	default:
		return t.expected(n.Right, bins, known)
	}
}

func TestContributionsAreShapleyValues(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p, s := generate(rapid.Uint64().Draw(r, "seed"), 500, false, 9, 5, 7, 1, 3, 2, 4), usual()
		s.Rounds, s.Depth, s.RowShare = 3, rapid.IntRange(1, MaxDepth).Draw(r, "depth"), 0.8
		fit, row := mustFit(t, p, s), rapid.IntRange(0, 499).Draw(r, "row")
		bins, n := fit.binsAt(p, row), len(fit.Used)

		want := make([]float64, n)
		for known := range uint(1) << n {
			for j := range n {
				for _, tree := range fit.Trees {
					if known>>j&1 == 0 {
						change := tree.expected(0, bins, known|1<<j) - tree.expected(0, bins, known)
						want[j] += change / float64(n*combin.Binomial(n-1, bits.OnesCount(known)))
					}
				}
			}
		}
		e := NewExplainer(fit.Trees)
		got := e.Explain(bins, 1)
		near(r, 1e-12, want, got)
		EachBlock(fit.columns(p), p.Train, func(from, to int, bins []uint8) {
			if from <= row && row < to {
				all := e.Explain(bins, to-from)
				for j := range want {
					want[j] = all[j*(to-from)+row-from]
				}
			}
		})
		same(r, got, want) // alone, and among other rows

		scores := fit.predict(p)
		same(r, scores[row], NewScorer(fit.Intercept, fit.Trees).Score(bins, 1)[0])
		near(r, 1e-12, []float64{scores[row] - stat.Mean(scores, p.W)}, []float64{floats.Sum(got)})
	})
}

func BenchmarkExplain(b *testing.B) {
	p, s := generate(1, 5000, true, slices.Repeat([]int{63}, 20)...), usual()
	s.Rounds = 200
	fit := mustFit(b, p, s)
	e := NewExplainer(fit.Trees)
	b.Run("a row", func(b *testing.B) {
		for row := 0; b.Loop(); row++ {
			e.Explain(fit.binsAt(p, row%p.Train), 1)
		}
	})
	b.Run("5000 rows", func(b *testing.B) {
		for b.Loop() {
			EachBlock(fit.columns(p), p.Train, func(from, to int, bins []uint8) { e.Explain(bins, to-from) })
		}
	})
}
