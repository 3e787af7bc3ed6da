// Package metrics holds the statistics that judge a model. All are pure. An
// outcome y is 1 for bad and 0 for good, a higher score is riskier, weights w
// are never nil, and a figure that is undefined is NaN.
package metrics

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Ranker measures how well scores separate one set of outcomes. It is built
// once for the thousands of scores of a grid, and is safe for concurrent use.
//
// It sorts only the rarer class, by buckets, and finds the place of each other
// row through the same bucket table, so a call takes linear time on ordinary
// scores and n log n at worst. The buckets never change the answer.
type Ranker struct {
	rare, common class
	rareIsBad    bool
}

type class struct {
	rows    []int32
	weights []float64
	total   float64
}

func newClass(room int) class {
	return class{rows: make([]int32, 0, room), weights: make([]float64, 0, room)}
}

// NewRanker prepares to rank scores of the rows with outcomes y.
func NewRanker(y, w []float64) *Ranker {
	bads := floats.Count(func(v float64) bool { return v == 1 }, y)
	good, bad := newClass(len(y)-bads), newClass(bads)
	for i := range y {
		c := &good
		if y[i] == 1 {
			c = &bad
		}
		if w[i] > 0 {
			c.rows = append(c.rows, int32(i))
			c.weights = append(c.weights, w[i])
			c.total += w[i]
		}
	}
	if len(bad.rows) <= len(good.rows) {
		return &Ranker{rare: bad, common: good, rareIsBad: true}
	}
	return &Ranker{rare: good, common: bad}
}

// Rank returns the AUC, with ties as half, and the Kolmogorov-Smirnov distance,
// read after whole groups of ties. Both are NaN if a class is absent or a score
// is NaN.
func (r *Ranker) Rank(score []float64) (auc, ks float64) {
	l := sortedClasses.Get().(*sortedClass)
	defer sortedClasses.Put(l)
	if len(r.rare.rows) == 0 || !l.build(r.rare, score) || !l.place(r.common, score) {
		return math.NaN(), math.NaN()
	}
	pairs := r.rare.total * r.common.total
	above, gap := l.sweep(r.rare.total, r.common.total)
	if !r.rareIsBad {
		above = pairs - above
	}
	return min(max(above/pairs, 0), 1), min(gap/pairs, 1)
}

// Gini rescales an AUC so that chance is 0.
func Gini(auc float64) float64 { return 2*auc - 1 }

// sortedClass is the rarer class in rising order of score.
type sortedClass struct {
	sorted []rareRow // and one more, at +Inf
	scores []float64
	grid   grid
	first  []int32 // each bucket's first row
}

// rareRow is a row of the rarer class, with the weight of the common rows between
// it and the rare row before, and of those that tie with it.
type rareRow struct{ score, weight, under, tied float64 }

var sortedClasses = sync.Pool{New: func() any { return new(sortedClass) }}

const (
	bucketsPerRow = 4
	crowded       = 24 // a bucket too full for insertion sort
)

// grid maps scores to buckets, and never a higher score to a lower bucket.
type grid struct {
	lo, scale float64
	buckets   int
}

// newGrid spans the bulk of the scores, leaving outliers to the end buckets.
func newGrid(scores []float64, lo, hi float64) grid {
	var sample [16]float64
	for i := range sample {
		sample[i] = scores[i*len(scores)/len(sample)]
	}
	slices.Sort(sample[:])
	if spread := sample[13] - sample[2]; spread > 0 {
		lo, hi = max(lo, sample[2]-2*spread), min(hi, sample[13]+2*spread)
	}
	g := grid{lo: lo, buckets: bucketsPerRow * len(scores)}
	if g.scale = float64(g.buckets-1) / (hi - lo); !(g.scale > 0 && g.scale <= math.MaxFloat64) {
		g.lo, g.scale = 0, 0
	}
	return g
}

func (g grid) bucket(score float64) int {
	if b := int((score - g.lo) * g.scale); uint(b) < uint(g.buckets) {
		return b
	}
	if score > g.lo {
		return g.buckets - 1
	}
	return 0
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// build sorts the class. It fails on a NaN.
func (l *sortedClass) build(c class, score []float64) bool {
	n := len(c.rows)
	scores := resized(l.scores, n)
	lo, hi := math.Inf(1), math.Inf(-1)
	for i, row := range c.rows {
		s := score[row]
		scores[i] = s
		if s < lo {
			lo = s
		}
		if s > hi {
			hi = s
		} else if math.IsNaN(s) {
			return false
		}
	}
	g := newGrid(scores, lo, hi)
	first, sorted := resized(l.first, g.buckets+1), resized(l.sorted, n+1)
	*l = sortedClass{sorted: sorted, scores: scores, grid: g, first: first}

	clear(first)
	for _, s := range scores {
		first[g.bucket(s)]++
	}
	var end, fullest int32
	for b, count := range first {
		end += count
		first[b], fullest = end, max(fullest, count)
	}
	for i, s := range scores {
		b := g.bucket(s)
		first[b]--
		sorted[first[b]] = rareRow{score: s, weight: c.weights[i]}
	}
	sorted[n] = rareRow{score: math.Inf(1)}
	for b := 0; fullest > crowded && b < g.buckets; b++ {
		if first[b+1]-first[b] > crowded {
			slices.SortFunc(sorted[first[b]:first[b+1]], func(p, q rareRow) int { return cmp.Compare(p.score, q.score) })
		}
	}
	for i := 1; i < n; i++ {
		for j := i; j > 0 && sorted[j].score < sorted[j-1].score; j-- {
			sorted[j], sorted[j-1] = sorted[j-1], sorted[j]
		}
	}
	return true
}

// place adds each row's weight to the first rare row that is not below it. It fails on a NaN.
func (l *sortedClass) place(c class, score []float64) bool {
	g, first, sorted, weights := l.grid, l.first, l.sorted, c.weights[:len(c.rows)]
	for i, row := range c.rows {
		s := score[row]
		b := g.bucket(s)
		// Two steps without a branch cross almost any bucket.
		at := int(first[b])
		at += count(sorted[at].score < s)
		at += count(sorted[at].score < s)
		if r := &sorted[at]; s < r.score {
			r.under += weights[i]
			continue
		}
		for end := int(first[b+1]); sorted[at].score < s; {
			if mid := (at + end) / 2; sorted[mid].score < s {
				at = mid + 1
			} else {
				at, end = at+1, mid
			}
		}
		switch r := &sorted[at]; {
		case s == r.score:
			r.tied += weights[i]
		case s < r.score:
			r.under += weights[i]
		default:
			return false
		}
	}
	return true
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// sweep returns the weight of the pairs in which the rare row scores higher,
// and the widest gap between the two distributions, times the weight of all pairs.
func (l *sortedClass) sweep(rareTotal, commonTotal float64) (above, gap float64) {
	var rare, common float64
	sorted := l.sorted[:len(l.sorted)-1]
	for i := 0; i < len(sorted); {
		head, group := &sorted[i], sorted[i].weight
		for i++; i < len(sorted) && sorted[i].score == head.score; i++ {
			group += sorted[i].weight
		}
		common += head.under
		if d := common*rareTotal - rare*commonTotal; d > gap {
			gap = d
		}
		above += group * (common + head.tied/2)
		rare, common = rare+group, common+head.tied
		if d := math.Abs(common*rareTotal - rare*commonTotal); d > gap {
			gap = d
		}
	}
	return above, gap
}
