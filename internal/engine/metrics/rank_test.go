package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The expected figures for these ten rows follow from counting their 24 pairs.
var (
	tenY = []float64{0, 0, 0, 0, 0, 0, 1, 1, 1, 1}
	tenA = []float64{1, 2, 2, 3, 4, 5, 2, 4, 5, 6}
	tenB = []float64{2, 1, 3, 3, 5, 2, 4, 3, 6, 6}
)

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }

type failer interface {
	Helper()
	Errorf(string, ...any)
}

func near(t failer, what string, got, want, tolerance float64) {
	t.Helper()
	if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > tolerance {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func TestRank(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for name, c := range map[string]struct {
		y, score []float64
		auc, ks  float64
	}{
		"ten rows":       {tenY, tenA, 0.75, 5.0 / 12},
		"a tie is half":  {[]float64{1, 0, 1, 0}, []float64{0.7, 0.3, 0.3, 0.1}, 0.875, 0.5},
		"backwards":      {[]float64{0, 1, 0, 1}, []float64{0.7, 0.3, 0.3, 0.1}, 0.125, 0.5},
		"constant":       {tenY, ones(10), 0.5, 0},
		"infinite":       {[]float64{0, 0, 1, 1}, []float64{-inf, inf, 0, inf}, 0.625, 0.5},
		"no bads":        {[]float64{0, 0}, []float64{1, 2}, nan, nan},
		"no rows":        {nil, nil, nan, nan},
		"NaN for a bad":  {[]float64{0, 0, 1}, []float64{1, 2, nan}, nan, nan},
		"NaN for a good": {[]float64{0, 0, 1}, []float64{1, nan, 2}, nan, nan},
	} {
		auc, ks := NewRanker(c.y, ones(len(c.y))).Rank(c.score)
		near(t, name+": AUC", auc, c.auc, 1e-15)
		near(t, name+": KS", ks, c.ks, 1e-15)
		near(t, name+": DeLong's AUC", DeLong(c.y, ones(len(c.y)), c.score).Value, c.auc, 1e-15)
	}
	auc, _ := NewRanker(tenY, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).Rank(tenA)
	near(t, "weighted AUC", auc, 0.6953781513, 1e-10)
}

// byPairs is the definition of both statistics.
func byPairs(y, w, score []float64) (auc, ks float64) {
	var total [2]float64
	for i := range y {
		total[int(y[i])] += w[i]
	}
	for i := range y {
		var upTo [2]float64
		for j := range y {
			upTo[int(y[j])] += w[j] * float64(count(score[j] <= score[i]))
			auc += y[i] * (1 - y[j]) * w[i] * w[j] * float64(count(score[i] > score[j])+count(score[i] >= score[j])) / 2
		}
		ks = max(ks, math.Abs(upTo[0]/total[0]-upTo[1]/total[1]))
	}
	return auc / (total[0] * total[1]), ks
}

func TestRankEqualsItsDefinitionOnAwkwardScores(t *testing.T) {
	shapes := []func(*rand.Rand) float64{
		(*rand.Rand).NormFloat64,
		func(r *rand.Rand) float64 { return float64(r.IntN(4)) },
		func(r *rand.Rand) float64 { return 1 + float64(r.IntN(50))*0x1p-52 },
		func(r *rand.Rand) float64 { return float64(r.IntN(9)) * math.SmallestNonzeroFloat64 },
		func(r *rand.Rand) float64 { return r.NormFloat64() * math.Exp(200*r.NormFloat64()) },
		func(r *rand.Rand) float64 { return math.Inf(r.IntN(2) - 1) },
	}
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		n, badRate, oddShare := 2+r.IntN(400), r.Float64(), math.Pow(r.Float64(), 3)
		usual, odd := shapes[r.IntN(len(shapes))], shapes[r.IntN(len(shapes))]
		y, w, score := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range y {
			y[i], w[i], score[i] = float64(count(r.Float64() < badRate)), float64(r.IntN(4)), usual(r)
			if r.Float64() < oddShare {
				score[i] = odd(r)
			}
		}
		wantAUC, wantKS := byPairs(y, w, score)
		auc, ks := NewRanker(y, w).Rank(score)
		near(t, "AUC", auc, wantAUC, 1e-12)
		near(t, "KS", ks, wantKS, 1e-12)
		near(t, "DeLong's AUC", DeLong(y, w, score).Value, wantAUC, 1e-12)
	})
}

func BenchmarkRank(b *testing.B) {
	const rows = 10000
	r := rand.New(rand.NewPCG(1, 1))
	y, scores := make([]float64, rows), make([][]float64, 16)
	for i := range y {
		y[i] = float64(count(r.Float64() < 0.08))
		for k := range scores {
			scores[k] = append(scores[k], y[i]+r.NormFloat64())
		}
	}
	ranker := NewRanker(y, ones(rows))
	for i := 0; b.Loop(); i++ {
		ranker.Rank(scores[i%len(scores)])
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
}
