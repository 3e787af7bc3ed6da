package features

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	rareShare = 0.01 // a level with less of the weight is pooled
	maxCommon = 50   // and so is one that is not among this many commonest
	maxLevels = 5000 // a model lists every level that it saw
)

// screenLevels drops ids and free text, and keeps their values out of the model.
func (f *fitted) screenLevels(t *tally) *Dropped {
	const fewLevels = 20 // in a tiny table even a true category is mostly distinct
	n := len(t.levels)
	rows := sum(t.counts).rows / t.unit
	common, _ := f.splitRare(t, rareShare*t.total.rows, nil)
	switch {
	case n > fewLevels && float64(n) > rows/2:
		return f.drop(CodeManyLevels, "it has %s different values in %s rows, like an id or free text",
			words.Whole(n), words.Fixed(rows, 0))
	case n > maxLevels:
		return f.drop(CodeManyLevels, "it has %d levels, and the limit is %d; group them into fewer", n, maxLevels)
	case n > fewLevels && len(common) == 0:
		return f.drop(CodeManyLevels, "none of its %d levels has %v%% of the rows; group them into fewer", n, 100*rareShare)
	}
	return nil
}

// group is a set of a tally's levels, or of neighbouring ranges.
type group struct {
	count
	members []int // indices of levels, or of ranges
}

// splitRare returns a group for each common level, in order, and one of the rest.
// It passes over the levels that are placed already.
func (s *source) splitRare(t *tally, least float64, placed []bool) (common []group, rare group) {
	most := maxCommon
	if s.rule.Levels > 0 {
		most = s.rule.Levels
		least = 0
	}
	if s.encoding == Steps { // where a level costs no term until it earns one, but every class must fit in a byte
		most = min(cmp.Or(s.rule.Levels, spec.MaxStepLevels), spec.MaxStepLevels-len(s.rule.Order))
	}
	for k, c := range t.counts {
		if placed != nil && placed[k] {
			continue
		}
		if c.rows >= least {
			common = append(common, group{c, []int{k}})
		} else {
			rare.count = rare.plus(c)
			rare.members = append(rare.members, k)
		}
	}
	if len(common) > most {
		slices.SortStableFunc(common, func(a, b group) int { return cmp.Compare(b.rows, a.rows) })
		for _, g := range common[most:] {
			rare = rare.join(g)
		}
		common = common[:most]
		slices.SortFunc(common, func(a, b group) int { return a.members[0] - b.members[0] })
	}
	return common, rare
}

func (g group) join(h group) group {
	return group{g.plus(h.count), slices.Concat(g.members, h.members)}
}

func (t *tally) levelBin(g group) Bin {
	levels := make([]string, len(g.members))
	for i, k := range g.members {
		levels[i] = t.levels[k]
	}
	slices.Sort(levels)
	return Bin{Label: LevelsLabel(levels), Levels: levels, Rows: g.rows}
}

// fitOneHot flags each common level, the pool of rare ones and blanks, but for
// the reference. An unseen level joins the pool, or else the reference.
func (f *fitted) fitOneHot(t *tally) {
	v := &f.variable
	common, rare := f.splitRare(t, rareShare*t.total.rows, nil)
	for _, g := range common {
		v.Bins = append(v.Bins, t.levelBin(g))
	}
	v.Unseen = len(v.Bins)
	pool := t.levelBin(rare)
	pool.Label = otherLabel
	v.Bins = append(v.Bins, pool, Bin{Label: missingLabel, Rows: t.apart[0].rows})

	reference := v.Missing()
	if len(common) > 0 {
		reference = 0
		for bin, g := range common {
			if g.rows > common[reference].rows {
				reference = bin
			}
		}
	}
	for bin := range v.Bins {
		if bin != reference {
			f.addFlag(bin)
		}
	}
}
