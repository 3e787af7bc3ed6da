package features

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
)

const (
	fineClasses = 40 // quantiles of a number that merging starts from
	enoughRows  = 20 // a bin with fewer has no evidence of its own: WoE 0
)

// fitWoE bins the variable. Its coefficient is at most 0, so a fit cannot
// reverse the bins.
func (f *fitted) fitWoE(t *tally, shape spec.Bins) {
	f.variable = f.bin(t, shape)
	bins := f.variable.Bins
	woe, rows := make([]float64, len(bins)), make([]float64, len(bins))
	for i, b := range bins {
		woe[i], rows[i] = b.WoE, b.Rows
	}
	if m := momentsOf(woe, rows); m.min < m.max {
		f.addTerm(f.variable.Name, ValueTerm, m.mean, math.Sqrt(m.squares/m.weight), -1)
	} else if len(t.counts) > 1 {
		f.dropped = f.drop(CodeLowIV, "it has no bins of enough rows that differ in bad rate%s", ruledDirection(f.rule.Sign))
	}
}

func ruledDirection(sign int) string {
	if sign == 0 {
		return ""
	}
	return " in the direction of its sign rule"
}

// bin returns the source as a WoE variable.
func (s *source) bin(t *tally, shape spec.Bins) Variable {
	v := Variable{Name: s.column.Name, Type: s.column.Type, Encoding: WoE}
	m := merger{minRows: max(shape.MinShare*t.total.rows, enoughRows*t.unit), maxGroups: shape.Max}
	var groups []group
	if v.Type == table.Text {
		groups = m.coarsen(t.levelsByRate())
		for _, g := range groups {
			v.Bins = append(v.Bins, t.levelBin(g))
		}
		v.Unseen, groups = len(groups), append(groups, group{})
		v.Bins = append(v.Bins, Bin{Label: unseenLabel}, Bin{Label: missingLabel})
	} else {
		if len(s.rule.Cuts) > 0 {
			groups, v.Cuts = t.manualRanges(s.rule.Cuts, s.rule.Sign)
		} else {
			groups, v.Cuts = t.monotoneRanges(m, s.rule.Sign)
		}
		v.Special, v.Range, v.Bins = s.rule.Special, t.span(), numberBins(v.Cuts, s.rule.Special)
	}
	for _, c := range t.apart {
		groups = append(groups, group{count: c})
	}
	for i, g := range groups {
		b := &v.Bins[i]
		b.Rows, b.Bads = g.rows, g.bads
		// The modeller's own ranges keep their evidence however small they are.
		if manual := len(v.Cuts) > 0 && i <= len(v.Cuts); g.rows >= enoughRows*t.unit || manual && g.rows > 0 {
			woe, iv := evidence(g.count, t.total, t.unit)
			b.WoE, v.IV = woe, v.IV+iv
		}
	}
	return v
}

// evidence returns a bin's ln(good share / bad share) and its part of the
// information value. A bin of one class gets half a row of each.
func evidence(c, total count, unit float64) (woe, iv float64) {
	if total.bads == 0 || total.goods() == 0 {
		return 0, 0
	}
	goods, bads := c.goods(), c.bads
	if bads == 0 || goods < 1e-12*c.rows {
		goods, bads = goods+unit/2, bads+unit/2
	}
	goods, bads = goods/total.goods(), bads/total.bads
	woe = math.Log(goods / bads)
	return woe, (goods - bads) * woe
}

// levelsByRate orders the common levels, and the rare ones as one, by bad rate.
func (t *tally) levelsByRate() []group {
	groups, rare := t.splitRare()
	if rare.rows > 0 {
		groups = append(groups, rare)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.rate(), b.rate()) })
	return groups
}

// manualRanges counts rows between the given cuts. Only a sign rule removes a
// cut: one across which the bad rate moves the wrong way.
func (t *tally) manualRanges(cuts []float64, sign int) (groups []group, kept []float64) {
	groups = make([]group, len(cuts)+1)
	for k := range groups {
		groups[k].members = []int{k}
	}
	for i, x := range t.numbers {
		g := &groups[cutsUpTo(cuts, x)]
		g.count = g.plus(t.counts[i])
	}
	if sign != 0 {
		groups = poolViolators(groups, sign)
	}
	for _, g := range groups[1:] {
		kept = append(kept, cuts[g.members[0]-1])
	}
	return groups, kept
}

// monotoneRanges finds ranges whose bad rate only rises or only falls: as the
// sign says, or else whichever fits better.
func (t *tally) monotoneRanges(m merger, sign int) (groups []group, cuts []float64) {
	if len(t.counts) == 0 {
		return []group{{}}, nil
	}
	fine := t.quantileRuns(max(fineClasses, 2*m.maxGroups))
	groups = m.coarsen(poolViolators(fine, cmp.Or(sign, 1)))
	if sign == 0 {
		if falling := m.coarsen(poolViolators(fine, -1)); likelihood(falling...) > likelihood(groups...) {
			groups = falling
		}
	}
	for _, g := range groups[1:] {
		first := g.members[0]
		cuts = append(cuts, roundestIn(t.numbers[first-1], t.numbers[first]))
	}
	return groups, cuts
}

// quantileRuns cuts the numbers into runs of about equal weight. A value that
// fills a run by itself stands alone.
func (t *tally) quantileRuns(n int) (runs []group) {
	size := sum(t.counts).rows / float64(n)
	for i := 0; i < len(t.counts); {
		first, run := i, t.counts[i]
		for i++; i < len(t.counts) && run.rows < size && t.counts[i].rows < size; i++ {
			run = run.plus(t.counts[i])
		}
		runs = append(runs, group{run, []int{first}})
	}
	return runs
}

// roundestIn returns a number of few digits above lo and at most hi.
func roundestIn(lo, hi float64) float64 {
	for digits := 1; digits < 17; digits++ {
		for _, x := range []float64{hi, lo/2 + hi/2} {
			// A finite number's own digits always parse, or round up to infinity.
			round, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
			if lo < round && round <= hi {
				return plainZero(round)
			}
		}
	}
	return hi
}
