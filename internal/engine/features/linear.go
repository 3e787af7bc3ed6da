package features

import (
	"math"
	"slices"
)

// fitMoments fits a number that has no special values and is not clipped.
func (f *fitted) fitMoments(m moments) {
	if m.weight > 0 {
		f.variable.Range = &Range{plainZero(m.min), plainZero(m.max)}
	}
	f.fitLinear(m, []count{{rows: m.missing}})
}

// fitClipped fits a number from its tally, with a share of each tail clipped (winsorised).
func (f *fitted) fitClipped(t *tally, share float64) {
	v := &f.variable
	v.Special = f.rule.Special.Values()
	v.Range = t.span()
	x := slices.Clone(t.numbers)
	w := make([]float64, len(t.counts))
	for i, c := range t.counts {
		w[i] = c.rows
	}
	if share > 0 && len(x) > 0 {
		// Clipping that would leave one value, as of a rare flag, is not done.
		limits := t.tails(share)
		if limits.Min < limits.Max {
			v.Clip = &limits
			for i := range x {
				x[i] = limits.clamp(x[i])
			}
		}
	}
	f.fitLinear(momentsOf(x, w), t.apart)
}

// fitLinear makes the terms of a number from the moments of its ordinary values
// and the counts of the rest, which take the mean and a flag.
func (f *fitted) fitLinear(m moments, apart []count) {
	v := &f.variable
	v.Fill = plainZero(m.mean)
	v.Bins = numberBins(nil, v.Special)
	v.Bins[0].Rows = m.weight
	for k, c := range apart {
		v.Bins[1+k].Rows = c.rows
	}
	if m.min < m.max {
		f.addTerm(v.Name, ValueTerm, m.mean, math.Sqrt(m.squares/v.Weight()), f.rule.Sign)
	}
	// Without ordinary values the flags would add up to the intercept.
	reference := slices.IndexFunc(v.Bins, func(b Bin) bool { return b.Rows > 0 })
	for bin := reference + 1; bin < len(v.Bins); bin++ {
		f.addFlag(bin)
	}
}
