package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	leakSample  = 2048 // rows of each class; twice that of a numeric outcome
	leakMinRows = 30   // of each class; with fewer, chance alone can separate them
	leakBins    = 20

	leakAUC    = 0.95
	suspectAUC = 0.8 // more than a bureau score usually reaches
	strongAUC  = 0.7 // about an information value of 0.5
	leakR2     = 0.9
	strongR2   = 0.6
	// A bin is pure when it holds this many times the share of one class as of the other.
	pureRatio = 50
	// Bins clear rows when they hold this share of the commoner class, at this many times their share of the
	// rarer. The safest fifth by a normal score with an AUC of 0.8 has a ratio under 10.
	clearedShare, clearedRatio = 0.2, 20
)

// strength is how well a column alone tells the outcome.
type strength int

const (
	ordinary  strength = iota
	strong             // worth a look
	suspect            // used, but a leak unless the modeller says otherwise
	givesAway          // left out
)

// leakTest asks how well a column alone tells the outcome, in any shape, with
// blanks as a value. It looks at an even sample of rows, so it is cheap.
type leakTest struct {
	rows         []int32
	places       []int32   // of each row among rows
	outcome      moments   // of y
	y, w         []float64 // by place in rows; a numeric outcome is replaced by its rank
	binary       bool
	rareClass    int
	aucMargin    float64 // two standard errors of a sampled AUC
	minPureShare float64 // the least share of the rarer class that chance does not single out

	// What the search for partial leaks needs of all the rows.
	development    []int32
	outcomes       []float64
	sampled, total classes
	rowsPerEntity  func() classes
}

// newLeakTest prepares a test on the rows that y and the positive weights w cover.
// The column of entities may be nil.
func newLeakTest(y, w []float64, entity *table.Column, binary bool) *leakTest {
	rows := table.Sequence(len(y))
	var byClass [2][]int32
	for _, row := range rows {
		class := 0
		if binary && y[row] == 1 {
			class = 1
		}
		byClass[class] = append(byClass[class], row)
	}
	l := &leakTest{binary: binary, development: rows, outcomes: y}
	l.rowsPerEntity = sync.OnceValue(func() classes { return countRowsPerEntity(entity, y) })
	switch {
	case binary && min(len(byClass[0]), len(byClass[1])) >= leakMinRows:
		goods, bads := Spread(byClass[0], leakSample), Spread(byClass[1], leakSample)
		l.rows = slices.Concat(goods, bads)
		slices.Sort(l.rows)
		l.sampled = classes{float64(len(goods)), float64(len(bads))}
		l.total = classes{float64(len(byClass[0])), float64(len(byClass[1]))}
		// With no signal, the AUC has a variance of about (1/n0 + 1/n1)/12 (Mann and Whitney, 1947).
		l.aucMargin = 2 * math.Sqrt((1/float64(len(goods))+1/float64(len(bads)))/12)
		l.minPureShare = leakMinRows / float64(min(len(goods), len(bads)))
		if len(byClass[1]) <= len(byClass[0]) {
			l.rareClass = 1
		}
	case !binary && len(byClass[0]) >= 4*leakMinRows:
		l.rows = Spread(byClass[0], 2*leakSample)
	}
	for _, row := range l.rows {
		l.y = append(l.y, y[row])
		l.w = append(l.w, w[row])
	}
	if !binary {
		// Ranks keep a few huge outcomes from deciding the matter.
		sorted := slices.Sorted(slices.Values(l.y))
		for i, v := range l.y {
			below, _ := slices.BinarySearch(sorted, v)
			upTo, _ := slices.BinarySearch(sorted, math.Nextafter(v, math.Inf(1)))
			l.y[i] = float64(below + upTo)
		}
	}
	l.places = placesOf(l.rows, len(y))
	l.outcome = momentsOf(l.y, l.w)
	return l
}

// check returns a column's strength, with the evidence. It is safe to call concurrently.
func (l *leakTest) check(c *table.Column) (strength, string) {
	if len(l.rows) == 0 || l.tooSparse(c) {
		return ordinary, ""
	}
	var bins []int
	if c.Type == table.Text {
		bins = l.levelBins(c.Codes())
	} else {
		bins = l.numberBins(c.Floats())
	}
	counts := make([]count, slices.Max(bins)+1)
	blanks := make([]count, 2) // blank, and not
	for i, bin := range bins {
		c := count{l.w[i], l.w[i] * l.y[i]}
		counts[bin] = counts[bin].plus(c)
		blanks[min(bin, 1)] = blanks[min(bin, 1)].plus(c)
	}
	if found, evidence := l.judge(blanks); found == givesAway {
		return found, "being blank alone " + evidence
	}
	found, evidence := l.judge(counts)
	return found, "its value alone " + evidence
}

// tooSparse reports whether a sparse column would tell little even if each of its
// non-zeros were a bin. Most are cleared so, without a look at their zeros.
func (l *leakTest) tooSparse(c *table.Column) bool {
	rows, values, sparse := c.Sparse()
	if !sparse {
		return false
	}
	counts := []count{{l.outcome.weight, l.outcome.weight * l.outcome.mean}}
	for i := range (entries{rows, values}).placed(l.places) {
		own := count{l.w[i], l.w[i] * l.y[i]}
		counts[0] = count{counts[0].rows - own.rows, counts[0].bads - own.bads}
		counts = append(counts, own)
	}
	if 2*len(counts) > len(l.rows) {
		return false
	}
	found, _ := l.judge(counts)
	return found == ordinary
}

// smallestBin is the fewest sampled rows that may speak for themselves.
func (l *leakTest) smallestBin() int { return max(leakMinRows, len(l.rows)/200) }

// numberBins bins each sampled row by quantile; bin 0 is for blanks.
func (l *leakTest) numberBins(column []float64) []int {
	x := make([]float64, len(l.rows))
	for i, row := range l.rows {
		x[i] = column[row]
	}
	var probes, cuts []float64
	for i := 0; i < len(x); i += len(x)/256 + 1 {
		if !math.IsNaN(x[i]) {
			probes = append(probes, x[i])
		}
	}
	slices.Sort(probes)
	step := len(probes)/min(leakBins, len(x)/l.smallestBin()) + 1
	for i := 0; i < len(probes); i += step {
		cuts = append(cuts, probes[i])
		if i+step < len(probes) && probes[i+step] == probes[i] { // a common value stands alone
			cuts = append(cuts, math.Nextafter(probes[i], math.Inf(1)))
		}
	}
	n := len(probes)
	if n > 1 && probes[n-1] == probes[n-2] {
		cuts = append(cuts, probes[n-1])
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	bins := make([]int, len(x))
	ranges := make([]uint8, len(x))
	kernel.Ranges(ranges, x, cuts)
	for i, k := range ranges {
		if int(k) <= len(cuts) {
			bins[i] = 1 + int(k)
		}
	}
	return bins
}

// levelBins gives blanks bin 0, rare levels bin 1 and each other level its own.
func (l *leakTest) levelBins(codes []int32) []int {
	sizes := map[int32]int{}
	for _, row := range l.rows {
		sizes[codes[row]]++
	}
	bins := make([]int, len(l.rows))
	binOf := map[int32]int{-1: 0}
	next := 2
	for i, row := range l.rows {
		code := codes[row]
		if _, found := binOf[code]; !found {
			binOf[code] = 1
			if sizes[code] >= l.smallestBin() {
				binOf[code] = next
				next++
			}
		}
		bins[i] = binOf[code]
	}
	return bins
}

// judge says how well some bins tell the outcome. For a binary one it takes the
// AUC of their bad rates, with ties as a half, and the share of the rarer class in pure bins.
func (l *leakTest) judge(counts []count) (found strength, evidence string) {
	counts = slices.DeleteFunc(counts, func(c count) bool { return c.rows == 0 })
	if !l.binary {
		r2 := l.correlationRatio(counts)
		return strengthOf(r2, leakR2, strongR2), fmt.Sprintf("explains %.0f%% of the variance in the outcome's rank", 100*r2)
	}
	total := sum(counts)
	slices.SortFunc(counts, func(a, b count) int { return cmp.Compare(a.rate(), b.rate()) })
	rare, common := l.rareClass, 1-l.rareClass
	var auc, saferGoods, pureShare float64
	for _, c := range counts {
		goods, bads := c.goods()/total.goods(), c.bads/total.bads
		auc += bads * (saferGoods + goods/2)
		saferGoods += goods
		shares := [2]float64{goods, bads}
		if shares[rare] >= pureRatio*shares[common] {
			pureShare += shares[rare]
		}
	}
	byAUC := strengthOf(auc, leakAUC, strongAUC+l.aucMargin)
	if byAUC == strong && auc >= suspectAUC+l.aucMargin/2 {
		byAUC = suspect
	}
	byPurity := strengthOf(pureShare, 0.5, l.minPureShare)
	nouns := [2]string{"goods", "bads"}
	cleared := l.cleared(counts, total)
	if cleared >= clearedShare && max(byAUC, byPurity) < suspect {
		return suspect, fmt.Sprintf("has an AUC of %.2f, and singles out %.0f%% of the %s with very few %s among them",
			auc, 100*cleared, nouns[common], nouns[rare])
	}
	if byPurity > byAUC {
		return byPurity, fmt.Sprintf("singles out %.0f%% of the %s, with almost no %s among them",
			100*pureShare, nouns[rare], nouns[common])
	}
	return byAUC, fmt.Sprintf("has an AUC of %.2f", auc)
}

// cleared returns the largest share of the commoner class that bins hold with hardly any
// of the rarer. The bins are in order of their bad rates.
func (l *leakTest) cleared(counts []count, total count) (share float64) {
	rare, common := l.rareClass, 1-l.rareClass
	var shares classes
	shares[rare] = 2 / l.sampled[rare] // two rows more, so that chance clears nothing
	for k := range counts {
		c := counts[k]
		if rare == 0 {
			c = counts[len(counts)-1-k]
		}
		shares = shares.plus(classes{c.goods() / total.goods(), c.bads / total.bads})
		if shares[common] >= clearedRatio*shares[rare] {
			share = shares[common]
		}
	}
	return share
}

// correlationRatio is η², the share of a numeric outcome's variance that lies between bins.
func (l *leakTest) correlationRatio(counts []count) float64 {
	if l.outcome.squares == 0 {
		return 0
	}
	between := 0.0
	for _, c := range counts {
		d := c.rate() - l.outcome.mean
		between += c.rows * d * d
	}
	return between / l.outcome.squares
}

func strengthOf(measure, leakFrom, strongFrom float64) strength {
	switch {
	case measure >= leakFrom:
		return givesAway
	case measure >= strongFrom:
		return strong
	}
	return ordinary
}
