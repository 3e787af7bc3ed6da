package boost

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// By hand: (120²/301 + 80²/201 - 200²/501)/2 - 0.5 = -0.5795, and the left leaf is -120/301.
func TestGainFollowsTheFormula(t *testing.T) {
	o, free := &objective{units: units{1, 1}, l2: 1, gamma: 0.5}, bounds{math.Inf(-1), math.Inf(1)}
	bins := []pair{120<<32 + 300, 80<<32 + 200}
	s := newSearch(o, sum(bins), free)
	s.column(0, &Column{Bins: 2, Ordered: 2}, bins)
	same(t, candidate{}, s.best) // a split that loses is not made

	s.best.Gain = math.Inf(-1)
	s.column(0, &Column{Bins: 2, Ordered: 2}, bins)
	near(t, 5e-5, []float64{-0.5795}, []float64{s.best.Gain})
	weight, _ := o.leaf(bins[0], free)
	same(t, -120.0/301, weight)
}

// The reference tries every cut of every column, with blanks on either side, in floating point.
func TestEachStumpIsTheBestOfAll(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p := generate(rapid.Uint64().Draw(r, "seed"), 400, rapid.Bool().Draw(r, "binary"), 9, 4, 6, 2, 1)
		s := usual()
		s.Rounds, s.Depth, s.Gamma = 2, 1, 0.01
		both := mustFit(t, p, s)
		s.Rounds = 1
		eta, best := mustFit(t, p, s).predict(p), 0.0
		for _, c := range p.Columns {
			for choice := range 2 * c.Bins {
				var g, h [2]float64
				for i, bin := range c.Codes {
					slope, curvature, side := eta[i]-p.Y[i], 1.0, choice%2
					if p.LogOdds {
						_, slope, curvature = kernel.LogisticAt(eta[i], p.Y[i])
					}
					if int(bin) < c.Ordered {
						side = min(1, max(0, choice/2-int(bin)))
					}
					g[side], h[side] = g[side]+p.W[i]*slope, h[side]+p.W[i]*curvature
				}
				if min(h[0], h[1]) >= 1 {
					best = max(best, (g[0]*g[0]/(h[0]+1)+g[1]*g[1]/(h[1]+1)-(g[0]+g[1])*(g[0]+g[1])/(h[0]+h[1]+1))/2-0.01)
				}
			}
		}
		near(r, 1e-5, []float64{best}, []float64{both.Rounds[1].Gain})
	})
}

func TestHistogramsEqualPlainSums(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		ordered := rapid.SliceOfN(rapid.IntRange(1, 255), 3, 30).Draw(r, "bins")
		p := generate(rapid.Uint64().Draw(r, "seed"), rapid.SampledFrom([]int{1, 90, 5000}).Draw(r, "rows"), false, ordered...)
		l := newLayout(p.Columns, p.Train, 0)
		got, want := l.newHistogram(), l.newHistogram()
		var rows []int32
		var pairs []pair
		for i := 0; i < p.Train; i += int(p.W[i]) {
			rows, pairs = append(rows, int32(i)), append(pairs, pair(1000*p.Y[i])<<32+7)
			for j, c := range p.Columns {
				l.binsOf(want, j)[c.Codes[i]] += pairs[len(pairs)-1]
			}
		}
		l.count(got, l.groups, rows, pairs, sum(pairs))
		same(r, want, got)
	})
}

func TestLevelsAndBlanksFindTheirSides(t *testing.T) {
	high := []bool{false, true, false, true, false}
	for ordered, want := range map[int]Split{0: {Also: []int{0, 2, 4, 5}}, 2: {Below: 1, Also: []int{2, 4, 5}}} {
		// Bin 5 has no rows, and joins the heavier side.
		p := Problem{Columns: []Column{{Bins: 6, Ordered: ordered}}, Train: 50}
		for i := range p.Train {
			p.Columns[0].Codes = append(p.Columns[0].Codes, uint8(i%5))
			p.Y, p.W = append(p.Y, map[bool]float64{true: 10}[high[i%5]]), append(p.W, 1)
		}
		s := usual()
		s.Rounds, s.LearningRate, s.L2 = 1, 1, 0
		r := mustFit(t, p, s)
		same(t, 3, len(r.Trees[0]))
		same(t, want.leftBins(), r.Trees[0][0].leftBins())
		near(t, 1e-6, p.Y, r.predict(p))
	}
}

func TestSparseColumnsGiveTheSameTrees(t *testing.T) {
	p, s := generate(3, 3000, true, 5, 3, 4, 2), usual()
	p.Train, s.RowShare = 2500, 0.7
	want := mustFit(t, p, s)
	scores := want.predict(p)
	for j, dense := range p.Columns[:3] {
		c := Column{Bins: dense.Bins, Ordered: dense.Ordered, Sparse: true, Usual: uint8(j)}
		for i, bin := range dense.Codes {
			if bin != c.Usual {
				c.Rows, c.Codes = append(c.Rows, int32(i)), append(c.Codes, bin)
			}
		}
		p.Columns[j] = c
	}
	same(t, want, mustFit(t, p, s))
	same(t, scores, want.predict(p))
}

func TestSignsMakeScoresMonotone(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		p := generate(rapid.Uint64().Draw(r, "seed"), 500, rapid.Bool().Draw(r, "binary"), 8, 8, 8, 3)
		for j := range p.Columns {
			p.Columns[j].Sign = rapid.IntRange(-1, 1).Draw(r, "sign")
		}
		fit := mustFit(t, p, usual())
		scorer := NewScorer(fit.Intercept, fit.Trees)
		for k, j := range fit.Used {
			for row := range 30 {
				bins, scores := fit.binsAt(p, row), []float64{}
				for bin := range p.Columns[j].Ordered {
					bins[k] = uint8(bin)
					scores = append(scores, float64(p.Columns[j].Sign)*scorer.Score(bins, 1)[0])
				}
				if !slices.IsSorted(scores) {
					r.Fatalf("column %d: %v", j, scores)
				}
			}
		}
	})
}

func TestThreadsChangeNothingAndTheSeedDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p, s := generate(4, 4*threadRows, true, slices.Repeat([]int{60}, 30)...), usual()
	p.Train, s.RowShare, s.ColumnShare = p.Train-100, 0.8, 0.5
	want := mustFit(t, p, s)
	runtime.GOMAXPROCS(7)
	same(t, want, mustFit(t, p, s))
	s.Seed++
	if slices.Equal(want.Rounds, mustFit(t, p, s).Rounds) {
		t.Error("another seed drew the same rows and columns")
	}
}

func TestAWeightIsThatManyCopies(t *testing.T) {
	p := generate(5, 600, true, 6, 6, 6)
	copies := Problem{LogOdds: true, Columns: slices.Repeat([]Column{{Bins: 7, Ordered: 6}}, 3)}
	for i, w := range p.W {
		for range int(w) {
			copies.Y, copies.W, copies.Train = append(copies.Y, p.Y[i]), append(copies.W, 1), copies.Train+1
			for j, c := range p.Columns {
				copies.Columns[j].Codes = append(copies.Columns[j].Codes, c.Codes[i])
			}
		}
	}
	near(t, 1e-4, mustFit(t, copies, usual()).predict(p), mustFit(t, p, usual()).predict(p))
}

func TestEarlyStoppingKeepsTheBestRound(t *testing.T) {
	p, s := generate(6, 1500, true, 20, 20, 20, 20, 20), usual()
	p.Train, s.Rounds, s.Patience = 1000, 500, 7
	r := mustFit(t, p, s)
	same(t, len(r.Trees)+s.Patience, len(r.Rounds))
	best := r.Rounds[len(r.Trees)-1].WatchedLoss
	same(t, -1, slices.IndexFunc(r.Rounds, func(r Round) bool { return r.WatchedLoss < best }))
	near(t, 1e-12, []float64{metrics.LogLoss(p.Y[1000:], p.W[1000:], r.predict(p)[1000:])}, []float64{best})

	// Watched outcomes decide when to stop, and nothing else.
	clear(p.Y[1000:])
	s.Rounds, s.Patience = len(r.Trees), 0
	same(t, r.Trees, mustFit(t, p, s).Trees)
}

func TestSeparatedClassesStayFinite(t *testing.T) {
	p := Problem{Columns: []Column{{Bins: 2, Ordered: 2, Codes: []uint8{0, 0, 1, 1}}}, Y: []float64{0, 0, 1, 1}, W: []float64{1, 1, 1, 1}, Train: 4, LogOdds: true}
	scores := mustFit(t, p, Settings{Rounds: 2000, Depth: 2, LearningRate: 1, RowShare: 0.5, ColumnShare: 1}).predict(p)
	if !(scores[0] < scores[3] && scores[3]-scores[0] < 1e4) {
		t.Error(scores)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Fit(ctx, generate(1, 10, false, 2, 2, 2), usual())
	same(t, context.Canceled, err)
}

func TestWellFormed(t *testing.T) {
	leaf, bins := Node{Rows: 1}, []int{3}
	same(t, true, Tree{{Split: &Split{Below: 1, Right: 2}, Rows: 2}, leaf, leaf}.WellFormed(bins))
	same(t, false, Tree{}.WellFormed(bins))
	for _, s := range []Split{{Right: 1}, {Right: 3}, {Right: -1}, {Right: 2, Variable: 1}, {Right: 2, Below: 3}, {Right: 2, Also: []int{-1}}} {
		if (Tree{{Split: &s, Rows: 2}, leaf, leaf}).WellFormed(bins) {
			t.Errorf("%+v is accepted", s)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	p, s := generate(1, 250_000, true, slices.Concat(slices.Repeat([]int{63}, 65), slices.Repeat([]int{8}, 20), slices.Repeat([]int{1}, 15))...), usual()
	s.Rounds, s.LearningRate = 100, 0.1
	for b.Loop() {
		mustFit(b, p, s)
	}
}
