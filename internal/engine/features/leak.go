package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	leakSample  = 2048 // rows of each class; twice that of a numeric outcome
	leakMinRows = 30   // of each class; with fewer, chance alone can separate them
	leakBins    = 20

	leakAUC, strongAUC = 0.95, 0.7 // 0.7 is about an information value of 0.5
	leakR2, strongR2   = 0.9, 0.6
	// A bin is pure when it holds this many times the share of one class as of the other.
	pureRatio = 50
)

// leakTest asks how well a column alone tells the outcome, in any shape, with
// blanks as a value. It looks at an even sample of rows, so it is cheap.
type leakTest struct {
	rows   []int32
	places []int32   // of each row among rows
	spread moments   // of y
	y, w   []float64 // by place in rows; a numeric outcome is replaced by its rank
	binary bool
	rare   float64 // the rarer class
	luck   float64 // two standard errors of a sampled AUC
	few    float64 // the least share of the rarer class that chance does not single out
}

// newLeakTest prepares a test on some rows; y and the positive weights w are
// indexed by row.
func newLeakTest(y, w []float64, rows []int32, binary bool) *leakTest {
	var classes [2][]int32
	for _, row := range rows {
		class := 0
		if binary && y[row] == 1 {
			class = 1
		}
		classes[class] = append(classes[class], row)
	}
	l := &leakTest{binary: binary}
	switch {
	case binary && min(len(classes[0]), len(classes[1])) >= leakMinRows:
		goods, bads := Spread(classes[0], leakSample), Spread(classes[1], leakSample)
		l.rows, l.luck = slices.Concat(goods, bads), 2*math.Sqrt((1/float64(len(goods))+1/float64(len(bads)))/12)
		slices.Sort(l.rows)
		l.few = leakMinRows / float64(min(len(goods), len(bads)))
		if len(classes[1]) <= len(classes[0]) {
			l.rare = 1
		}
	case !binary && len(classes[0]) >= 4*leakMinRows:
		l.rows = Spread(classes[0], 2*leakSample)
	}
	for _, row := range l.rows {
		l.y, l.w = append(l.y, y[row]), append(l.w, w[row])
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
	l.places, l.spread = placesOf(l.rows, len(y)), momentsOf(l.y, l.w)
	return l
}

// check returns CodeLeak for a column that all but gives the outcome away,
// CodeStrong for one that is merely very strong, each with its evidence, and
// otherwise nothing. It is safe to call concurrently.
func (l *leakTest) check(c *table.Column) (code, evidence string) {
	if len(l.rows) == 0 || l.tooSparse(c) {
		return "", ""
	}
	var bins []int
	if c.Type == table.Text {
		bins = l.levelBins(c.Codes())
	} else {
		bins = l.numberBins(c.Floats())
	}
	counts, blanks := make([]count, slices.Max(bins)+1), make([]count, 2)
	for i, bin := range bins {
		c := count{l.w[i], l.w[i] * l.y[i]}
		counts[bin], blanks[min(bin, 1)] = counts[bin].plus(c), blanks[min(bin, 1)].plus(c)
	}
	if code, evidence := l.judge(blanks); code == CodeLeak {
		return code, "being blank alone " + evidence
	}
	if code, evidence := l.judge(counts); code != "" {
		return code, "its value alone " + evidence
	}
	return "", ""
}

// tooSparse reports whether a sparse column would tell little even if each of its
// non-zeros were a bin. Most are cleared so, without a look at their zeros.
func (l *leakTest) tooSparse(c *table.Column) bool {
	rows, values, sparse := c.Sparse()
	if !sparse {
		return false
	}
	counts := []count{{l.spread.weight, l.spread.weight * l.spread.mean}}
	for i := range (entries{rows, values}).placed(l.places) {
		own := count{l.w[i], l.w[i] * l.y[i]}
		counts[0] = count{counts[0].rows - own.rows, counts[0].bads - own.bads}
		counts = append(counts, own)
	}
	if 2*len(counts) > len(l.rows) {
		return false
	}
	code, _ := l.judge(counts)
	return code == ""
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
	if n := len(probes); n > 1 && probes[n-1] == probes[n-2] {
		cuts = append(cuts, probes[n-1])
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	bins := make([]int, len(x))
	for i, v := range x {
		if !math.IsNaN(v) {
			bins[i] = 1 + cutsUpTo(cuts, v)
		}
	}
	return bins
}

// levelBins gives blanks bin 0, rare levels bin 1 and each other level its own.
func (l *leakTest) levelBins(codes []int32) []int {
	sizes, binOf := map[int32]int{}, map[int32]int{-1: 0}
	for _, row := range l.rows {
		sizes[codes[row]]++
	}
	bins, next := make([]int, len(l.rows)), 2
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

func (l *leakTest) judge(counts []count) (code, evidence string) {
	counts = slices.DeleteFunc(counts, func(c count) bool { return c.rows == 0 })
	if !l.binary {
		r2 := l.explained(counts)
		return grade(r2, leakR2, strongR2), fmt.Sprintf("explains %.0f%% of the variance in the outcome's rank", 100*r2)
	}
	total := sum(counts)
	slices.SortFunc(counts, func(a, b count) int { return cmp.Compare(a.rate(), b.rate()) })
	var auc, saferGoods, singledOut float64
	for _, c := range counts {
		goods, bads := c.goods()/total.goods(), c.bads/total.bads
		auc += bads * (saferGoods + goods/2)
		saferGoods += goods
		if l.rare == 0 {
			goods, bads = bads, goods
		}
		if bads >= pureRatio*goods {
			singledOut += bads
		}
	}
	code = grade(auc, leakAUC, strongAUC+l.luck)
	if pure := grade(singledOut, 0.5, l.few); code != CodeLeak && pure != "" {
		classes := [2]string{"goods", "bads"}
		return pure, fmt.Sprintf("singles out %.0f%% of the %s, with almost no %s among them", 100*singledOut, classes[int(l.rare)], classes[1-int(l.rare)])
	}
	return code, fmt.Sprintf("has an AUC of %.2f", auc)
}

// explained is the share of a numeric outcome's variance that lies between bins.
func (l *leakTest) explained(counts []count) float64 {
	all, between := l.spread, 0.0
	for _, c := range counts {
		between += c.rows * (c.rate() - all.mean) * (c.rate() - all.mean)
	}
	if all.squares == 0 {
		return 0
	}
	return between / all.squares
}

func grade(strength, leak, strong float64) string {
	switch {
	case strength >= leak:
		return CodeLeak
	case strength >= strong:
		return CodeStrong
	}
	return ""
}
