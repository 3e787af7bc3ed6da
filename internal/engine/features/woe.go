package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// enoughRows is the least that gives a bin evidence of its own; else its WoE is 0.
const enoughRows = 20

// fitWoE bins the variable. Its coefficient is at most 0, so a fit cannot
// reverse the bins.
func (f *fitted) fitWoE(t *tally, shape spec.Bins) {
	f.variable = f.woeVariable(t, shape)
	bins := f.variable.Bins
	woe, rows := make([]float64, len(bins)), make([]float64, len(bins))
	for i, b := range bins {
		woe[i], rows[i] = b.WoE, b.Rows
	}
	// Bins of equal bad rates can differ in WoE by rounding alone.
	m := momentsOf(woe, rows)
	if m.max-m.min > 1e-9 {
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

// woeVariable bins the source, and gives each bin its weight of evidence.
func (s *source) woeVariable(t *tally, shape spec.Bins) Variable {
	v := Variable{Name: s.column.Name, Type: s.column.Type, Encoding: WoE}
	limits := binLimits{minRows: max(shape.MinShare*t.total.rows, enoughRows*t.unit), maxGroups: shape.Max}
	var groups []group
	var byHand func(bin int) bool
	if v.Type == table.Text {
		// Here a level costs no term, so it needs only enough rows to place it.
		const placeable = 100
		c := s.levelClasses(t, min(rareShare*t.total.rows, placeable*t.unit))
		slices.SortStableFunc(c.unordered, func(a, b group) int { return cmp.Compare(a.rate(), b.rate()) })
		ordered := limits.shaped(c.ordered, c.shape, c.sign, c.fixed)
		groups = slices.Concat(ordered, limits.coarsen(c.unordered), c.given)
		v.textBins(c.names(groups), len(ordered))
		byHand = func(bin int) bool {
			return c.fixed && bin < len(ordered) || v.Unseen-len(c.given) <= bin && bin < v.Unseen
		}
		groups = append(groups, group{})
	} else {
		groups, v.Cuts = t.ranges(s, limits)
		v.Special = s.rule.Special.Values()
		v.Range = t.span()
		v.Bins = numberBins(v.Cuts, v.Special)
		byHand = func(bin int) bool { return s.hasFixedCuts() && bin <= len(v.Cuts) }
	}
	for _, c := range t.apart {
		groups = append(groups, group{count: c})
	}
	for bin, g := range groups {
		v.Bins[bin].Rows, v.Bins[bin].Bads = g.rows, g.bads
	}
	leaders := s.leaders(&v)
	for bin, c := range v.pooled(leaders) {
		// The modeller's own bins keep their evidence however small they are.
		if c.rows >= enoughRows*t.unit || byHand(bin) && c.rows > 0 {
			woe, iv := weightOfEvidence(c, t.total, t.unit)
			v.Bins[bin].WoE = woe
			v.IV += iv
		}
	}
	for bin, leader := range leaders {
		v.Bins[bin].WoE = v.Bins[leader].WoE
	}
	v.labelFollowers(leaders)
	return v
}

// weightOfEvidence returns a bin's WoE and its part of the information value
// (Siddiqi, Credit Risk Scorecards, 2006). With g and b the bin's shares of all
// goods and of all bads,
//
//	WoE = ln(g / b)
//	IV  = Σ (g - b) WoE, over the bins.
//
// A bin of one class gets half a row of each, so that its WoE is finite.
func weightOfEvidence(c, total count, unit float64) (woe, iv float64) {
	if total.bads == 0 || total.goods() == 0 {
		return 0, 0
	}
	goods, bads := c.goods(), c.bads
	if bads == 0 || goods < 1e-12*c.rows {
		goods, bads = goods+unit/2, bads+unit/2
	}
	g, b := goods/total.goods(), bads/total.bads
	woe = math.Log(g / b)
	return woe, (g - b) * woe
}
