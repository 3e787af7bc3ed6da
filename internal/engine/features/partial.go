package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// A partial leak, such as a payoff flag, marks some rows of one class and says little of the
// rest. An honest predictor can have a part with no bads too, but its risk falls to that by
// steps. So a part is compared with the rows most like it, and not with the whole book.
const (
	minPartRows     = 100 // fewer honest applicants may well be all bad
	neighbourEvents = 20  // how many rows of the part's missing class its neighbours are taken to hold
	sampledRatio    = 7   // stands for pureRatio on the sample, which only says where to look
)

// classes counts goods and bads, unweighted: it is rows that give evidence.
type classes [2]float64

func (c classes) plus(d classes) classes { return classes{c[0] + d[0], c[1] + d[1]} }

// valueCounts is a column's classes by value. Numbers are in order.
type valueCounts struct {
	values []classes
	blank  classes
}

// part is some of a column's values, nearly all of whose rows are of one class.
type part struct {
	classes
	class    int
	expected float64 // rows of the other class, at the odds of its neighbours
}

// purity says how short of the other class a part must fall.
type purity struct {
	ratio, minRows float64
	perEntity      classes // how many rows of each class count as one
}

// checkParts returns the evidence that a column is a partial leak, or "".
func (l *leakTest) checkParts(c *table.Column) string {
	if !l.binary || len(l.rows) == 0 {
		return ""
	}
	if rows, _, sparse := c.Sparse(); sparse && len(rows) < minPartRows {
		return ""
	}
	ordered := c.Type != table.Text
	var seen []float64
	if ordered {
		seen = l.sampledNumbers(c)
	}
	if (purity{sampledRatio, 0, classes{1, 1}}).find(l.countValues(c, seen, l.rows, l.sampled), ordered) == nil {
		return ""
	}
	p := purity{pureRatio, minPartRows, l.rowsPerEntity()}.find(l.countValues(c, seen, l.development, l.total), ordered)
	if p == nil {
		return ""
	}
	other := 1 - p.class
	return fmt.Sprintf("it marks %s that have %s, where the rows most like them would give %s or more",
		words.Count(int(p.classes[0]+p.classes[1]), "row"),
		words.Count(int(p.classes[other]), [2]string{"good", "bad"}[other]), words.Whole(int(p.expected)))
}

// sampledNumbers returns a number's distinct values in part of the sample, in order.
func (l *leakTest) sampledNumbers(c *table.Column) []float64 {
	const most = 512
	rows := Spread(l.rows, most)
	_, x, sparse := nonZeros(c, rows)
	if sparse {
		x = append(x, 0)
	} else {
		x = table.Gather(c.Floats(), rows)
	}
	x = slices.DeleteFunc(x, math.IsNaN)
	slices.Sort(x)
	return slices.Compact(x)
}

// countValues counts the classes of each value in some ascending rows, which have these classes in all.
// The numbers that lie between two of those seen count as one value, so that nothing large is sorted.
func (l *leakTest) countValues(c *table.Column, seen []float64, rows []int32, total classes) valueCounts {
	slots := make([]classes, 2+max(len(c.Levels()), 2*len(seen))) // blanks come first
	slotOf := func(x float64) int {
		k := kernel.Range(x, seen)
		switch {
		case math.IsNaN(x):
			return 0
		case k > 0 && seen[k-1] == x:
			return 2 * k
		}
		return 2*k + 1
	}
	places, values, sparse := nonZeros(c, rows)
	switch {
	case c.Type == table.Text:
		for _, row := range rows {
			slots[c.Codes()[row]+1][int(l.outcomes[row])]++
		}
	case sparse:
		zeros := &slots[slotOf(0)]
		*zeros = total
		for i, place := range places {
			class := int(l.outcomes[rows[place]])
			slots[slotOf(values[i])][class]++
			zeros[class]--
		}
	default:
		x := c.Floats()
		for _, row := range rows {
			slots[slotOf(x[row])][int(l.outcomes[row])]++
		}
	}
	return valueCounts{blank: slots[0], values: slices.DeleteFunc(slots[1:], func(c classes) bool { return c == classes{} })}
}

// find returns the part that falls furthest short of a class, or nil if none is pure. A
// part is the blanks, all but the blanks, one value, or a tail of a number.
func (p purity) find(counts valueCounts, ordered bool) *part {
	var filled classes
	for _, c := range counts.values {
		filled = filled.plus(c)
	}
	s := partSearch{purity: p}
	for s.scarce = 1; s.scarce >= 0; s.scarce-- {
		// A part must stand out from the whole book too, and be nearly pure even if its class is the rarer.
		s.ceiling = min(1, oddsOf(filled.plus(counts.blank), s.scarce))
		s.try(counts.blank, func() float64 { return oddsOf(filled, s.scarce) })
		s.try(filled, func() float64 { return oddsOf(counts.blank, s.scarce) })
		if ordered {
			s.tryRanges(counts.values)
		} else {
			s.tryLevels(counts.values)
		}
	}
	return s.purest
}

// partSearch looks for the part that falls furthest short of the scarce class.
type partSearch struct {
	purity
	scarce  int
	ceiling float64 // on the odds that a part is expected to have
	purest  *part
}

// try asks for the odds of a part's neighbours only if the part is nearly pure.
func (s *partSearch) try(c classes, odds func() float64) {
	class := 1 - s.scarce
	needed := s.ratio * (c[s.scarce] + s.perEntity[s.scarce])
	if c[class] < needed || c[class] < s.minRows*s.perEntity[class] {
		return
	}
	expected := c[class] * min(s.ceiling, odds())
	if expected >= needed && (s.purest == nil || expected > s.purest.expected) {
		s.purest = &part{c, class, expected}
	}
}

// neighbourOdds is the scarce class's odds in the values that follow the first k.
func (s *partSearch) neighbourOdds(sums runningSums, k int) float64 {
	return sums.oddsFrom(k, s.scarce, neighbourEvents*s.perEntity[s.scarce])
}

// tryRanges tries each tail of a number against the values next to it, and each inner
// value against the side on which the class is scarcer.
func (s *partSearch) tryRanges(values []classes) {
	up := cumulative(values)
	slices.Reverse(values)
	down := cumulative(values)
	n := len(values)
	for k := 1; k < n; k++ {
		s.try(up[k], func() float64 { return s.neighbourOdds(up, k) })
		s.try(down[k], func() float64 { return s.neighbourOdds(down, k) })
		s.try(values[k], func() float64 { return min(s.neighbourOdds(down, k+1), s.neighbourOdds(up, n-k)) })
	}
}

// tryLevels tries each level against the other levels in which the class is scarcest.
// Levels are never joined into a part, since among many some are pure by chance.
func (s *partSearch) tryLevels(levels []classes) {
	class := s.scarce
	slices.SortFunc(levels, func(a, b classes) int {
		return cmp.Or(cmp.Compare(a[class]*b[1-class], b[class]*a[1-class]), cmp.Compare(a[0]+a[1], b[0]+b[1]))
	})
	sums := cumulative(levels)
	for k, level := range levels {
		s.try(level, func() float64 { return s.neighbourOdds(sums, k+1) })
	}
}

// runningSums holds at k the classes of the first k values.
type runningSums []classes

func cumulative(values []classes) runningSums {
	sums := make(runningSums, len(values)+1)
	for k, c := range values {
		sums[k+1] = sums[k].plus(c)
	}
	return sums
}

// oddsFrom returns a class's odds in the values from k on, as far as it takes to find so many of its rows.
func (s runningSums) oddsFrom(k, class int, events float64) float64 {
	end, _ := slices.BinarySearchFunc(s, s[k][class]+events, func(c classes, target float64) int {
		return cmp.Compare(c[class], target)
	})
	last := s[min(end, len(s)-1)]
	return oddsOf(classes{last[0] - s[k][0], last[1] - s[k][1]}, class)
}

// oddsOf is a class's rows for each of the other's, or 0 where it has none.
func oddsOf(c classes, class int) float64 {
	if c[class] == 0 {
		return 0
	}
	return c[class] / c[1-class]
}

// countRowsPerEntity returns how many rows of each class an entity has, on average over the
// entities that have any. In a panel, one default labels many rows and is one piece of evidence.
func countRowsPerEntity(entity *table.Column, y []float64) classes {
	if entity == nil {
		return classes{1, 1}
	}
	var rows, entities classes
	var keys [2][]uint64
	blanks := entity.Blanks()
	for row, key := range table.HashRows([]*table.Column{entity}, entity.Len())[:len(y)] {
		class := int(y[row])
		rows[class]++
		if blanks[row] {
			entities[class]++
		} else {
			keys[class] = append(keys[class], key)
		}
	}
	for class, keys := range keys {
		slices.Sort(keys)
		entities[class] += float64(len(slices.Compact(keys)))
	}
	return classes{rows[0] / entities[0], rows[1] / entities[1]}
}
