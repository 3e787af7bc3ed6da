package features

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/classing"
	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file applies a rule's classing by hand, for WoE and steps alike.

var shapes = map[string]classing.Shape{
	spec.Monotone: classing.Monotone, spec.Peak: classing.Peak, spec.Valley: classing.Valley, spec.Free: classing.Free,
}

// levelClasses are a text variable's levels before any are merged.
type levelClasses struct {
	*tally            // with the levels that the rule lists, whether they have rows or not
	ordered   []group // along the order
	fixed     bool    // the rule groups ordered levels, so its groups are the bins
	unordered []group // each common level, and the rare ones as one
	given     []group // the rule's groups outside the order
	shape     classing.Shape
	sign      int
}

// levelClasses parts the levels. One without an order stands alone if it has the least weight given.
func (s *source) levelClasses(t *tally, least float64) levelClasses {
	rule := s.rule
	c := levelClasses{tally: t.withLevels(slices.Concat(rule.Order, slices.Concat(rule.Groups...)))}
	order := rule.Order
	if len(order) > 0 {
		c.shape, c.sign = shapes[rule.Shape], rule.Sign
	} else if len(rule.Groups) == 0 && rule.Levels == 0 && len(t.levels) <= spec.MaxStepLevels {
		order = plainOrder(t.levels)
		c.shape = classing.Guessed
	}

	places := make(map[string]int, len(c.levels))
	for k, level := range c.levels {
		places[level] = k
	}
	placed := make([]bool, len(c.levels))
	take := func(levels []string) (g group) {
		for _, level := range levels {
			k := places[level]
			placed[k] = true
			g = group{g.plus(c.counts[k]), append(g.members, k)}
		}
		return g
	}
	for _, level := range order {
		if placed[places[level]] {
			continue
		}
		members := []string{level}
		if k := slices.IndexFunc(rule.Groups, func(g []string) bool { return slices.Contains(g, level) }); k >= 0 {
			members = slices.DeleteFunc(slices.Clone(order), func(l string) bool { return !slices.Contains(rule.Groups[k], l) })
			c.fixed = true
		}
		c.ordered = append(c.ordered, take(members))
	}
	for _, members := range rule.Groups {
		if !slices.Contains(order, members[0]) {
			c.given = append(c.given, take(members))
		}
	}
	common, rare := s.splitRare(c.tally, least, placed)
	c.unordered = common
	if rare.rows > 0 {
		c.unordered = append(c.unordered, rare)
	}
	return c
}

// withLevels returns a tally that has some levels too, with no rows if they are new.
func (t *tally) withLevels(levels []string) *tally {
	wider := *t
	wider.levels, wider.counts = slices.Clone(t.levels), slices.Clone(t.counts)
	for _, level := range slices.Compact(slices.Sorted(slices.Values(levels))) {
		if _, present := slices.BinarySearch(t.levels, level); !present {
			wider.levels = append(wider.levels, level)
			wider.counts = append(wider.counts, count{})
		}
	}
	return &wider
}

// textBins lays out the bins of some groups of levels. The first few follow an order.
func (v *Variable) textBins(groups [][]string, ordered int) {
	v.Bins = nil
	for k, levels := range groups {
		sorted := slices.Sorted(slices.Values(levels))
		label := LevelsLabel(sorted)
		if k < ordered {
			label = orderedLabel(levels)
		}
		v.Bins = append(v.Bins, Bin{Label: label, Levels: sorted})
	}
	v.Unseen = len(v.Bins)
	v.Bins = append(v.Bins, Bin{Label: unseenLabel}, Bin{Label: missingLabel})
}

// orderedLabel names a run of ordered levels.
func orderedLabel(levels []string) string {
	if len(levels) <= 2 {
		return strings.Join(levels, ", ")
	}
	return levels[0] + " to " + levels[len(levels)-1]
}

// names lists the levels of each group.
func (t *tally) names(groups []group) [][]string {
	all := make([][]string, len(groups))
	for i, g := range groups {
		for _, k := range g.members {
			all[i] = append(all[i], t.levels[k])
		}
	}
	return all
}

// leaders returns, for each bin, the bin whose points it takes. That is itself, but in a pool of
// special values and for blanks that join another bin. Such bins stay apart, so that
// reasons and drift still tell them from each other.
func (s *source) leaders(v *Variable) []int {
	leaders := make([]int, len(v.Bins))
	for bin := range leaders {
		leaders[bin] = bin
	}
	if v.Type == table.Number {
		for _, pool := range s.rule.Special {
			for _, x := range pool[1:] {
				leaders[v.Number(x).Bin] = v.Number(pool[0]).Bin
			}
		}
	}
	with := s.rule.MissingWith
	x, err := strconv.ParseFloat(with, 64)
	switch {
	case with != "" && v.Type == table.Text:
		leaders[v.Missing()] = v.Level(with).Bin
	case err == nil:
		leaders[v.Missing()] = leaders[v.Number(x).Bin]
	}
	return leaders
}

// pooled adds up the rows of the bins that share their points, under their leader.
func (v *Variable) pooled(leaders []int) []count {
	counts := make([]count, len(v.Bins))
	for bin, b := range v.Bins {
		counts[leaders[bin]] = counts[leaders[bin]].plus(count{b.Rows, b.Bads})
	}
	return counts
}

// labelFollowers says in a bin's label whose points it takes.
func (v *Variable) labelFollowers(leaders []int) {
	for bin, leader := range leaders {
		if leader != bin {
			v.Bins[bin].Label += " with " + v.Bins[leader].Label
		}
	}
}

// noteAbsentLevels tells of levels that a rule lists and the data lacks, which are most often slips.
func (s *source) noteAbsentLevels() (notices notice.List) {
	if s.column.Type != table.Text {
		return nil
	}
	levels := s.column.Levels()
	listed := slices.Concat(s.rule.Order, slices.Concat(s.rule.Groups...), []string{s.rule.MissingWith})
	slices.Sort(listed)
	for _, level := range slices.Compact(listed) {
		if level != "" && len(levels) > 0 && !slices.Contains(levels, level) {
			notices.Add(CodeAbsentLevel, s.column.Name, "The rule for %s lists %q, which no row has; did you mean %q?",
				s.column.Name, level, nearest.Name(level, levels))
		}
	}
	return notices
}
