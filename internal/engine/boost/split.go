package boost

import (
	"cmp"
	"slices"
)

// bounds limit the weights of a node's leaves.
type bounds struct{ low, high float64 }

// objective is the second-order approximation of the loss, with its penalties.
type objective struct {
	units
	l2, gamma, minChildWeight float64
}

// leaf returns the best weight for some rows, -G/(H + l2) within the bounds,
// and how far it lowers the objective.
func (o *objective) leaf(p pair, b bounds) (weight, reduction float64) {
	g, h := o.of(p)
	if !hasWeight(p) {
		return 0, 0
	}
	weight = min(max(-g/(h+o.l2), b.low), b.high)
	return weight, -weight * (g + (h+o.l2)*weight/2)
}

func (o *objective) tooLight(child pair) bool {
	_, h := o.of(child)
	return !hasWeight(child) || h < o.minChildWeight
}

// candidate is a split with the sums and bounds of its children.
type candidate struct {
	Split
	sums   [2]pair
	bounds [2]bounds
}

// search finds the best split of one node.
type search struct {
	*objective
	total     pair
	bounds    bounds
	baseline  float64 // the parent's own reduction of the objective, plus gamma
	best      candidate
	unordered []int
}

func newSearch(o *objective, total pair, b bounds) *search {
	_, reduction := o.leaf(total, b)
	return &search{objective: o, total: total, bounds: b, baseline: reduction + o.gamma}
}

// column tries each cut between ordered bins, with each run of the unordered
// bins on its left. Sorted by their own leaf weights, the best set of those is a
// run (Fisher, "On Grouping for Maximum Homogeneity", 1958).
func (s *search) column(j int, c *Column, bins []pair) {
	if c.Sparse && s.tooLight(s.total-bins[c.Usual]) {
		return // as most are: one child could have only the unusual rows
	}
	order := s.unordered[:0]
	for bin := c.Ordered; bin < len(bins); bin++ {
		if hasWeight(bins[bin]) {
			order = append(order, bin)
		}
	}
	s.unordered = order
	slices.SortStableFunc(order, func(a, b int) int {
		wa, _ := s.leaf(bins[a], s.bounds)
		wb, _ := s.leaf(bins[b], s.bounds)
		return cmp.Compare(wa, wb)
	})
	s.cuts(j, c, bins, nil, 0)
	var first, last pair
	for k := range order {
		first += bins[order[k]]
		s.cuts(j, c, bins, order[:k+1], first)
		from := len(order) - 1 - k
		if from > 0 && c.Ordered > 0 {
			last += bins[order[from]]
			s.cuts(j, c, bins, order[from:], last)
		}
	}
}

// cuts tries each cut with the bins in also, which sum to left, on its left.
func (s *search) cuts(j int, c *Column, bins []pair, also []int, left pair) {
	s.try(Split{Variable: j, Also: also}, c, left)
	below := 0
	for {
		var passed int
		passed, left = s.skipToCandidate(bins[below:c.Ordered], left)
		if passed == 0 {
			return
		}
		below += passed
		s.try(Split{Variable: j, Below: below, Also: also}, c, left)
	}
}

// skipToCandidate adds bins to the left until a cut might be the best so far, and
// counts them; or else returns 0. Bounds can only lower a gain, so most cuts
// fail without them, or a division.
func (s *search) skipToCandidate(bins []pair, left pair) (int, pair) {
	u := s.units
	l2 := s.l2
	threshold := 2 * (s.baseline + s.best.Gain)
	g, h := u.of(s.total)
	for k, p := range bins {
		if p == 0 {
			continue
		}
		left += p
		gl, hl := u.of(left)
		gr, hr := g-gl, h-hl
		hl += l2
		hr += l2
		// This is gl²/hl + gr²/hr > threshold, multiplied out.
		if gl*gl*hr+gr*gr*hl > threshold*hl*hr {
			return k + 1, left
		}
	}
	return 0, left
}

// try keeps a split if it is allowed, and the best so far.
func (s *search) try(split Split, c *Column, left pair) {
	const rounding = 1e-12
	right := s.total - left
	if s.tooLight(left) || s.tooLight(right) {
		return
	}
	weightLeft, reductionLeft := s.leaf(left, s.bounds)
	weightRight, reductionRight := s.leaf(right, s.bounds)
	split.Gain = reductionLeft + reductionRight - s.baseline
	if !(split.Gain > s.best.Gain+rounding*s.baseline) {
		return
	}
	if 0 < split.Below && split.Below < c.Ordered {
		split.Trend = cmp.Compare(weightRight, weightLeft)
	}
	// Under a sign, no leaf on one side of a cut may pass any leaf on the other.
	b := [2]bounds{s.bounds, s.bounds}
	middle := weightLeft/2 + weightRight/2
	switch {
	case c.Sign == 0 || split.Below == 0 || split.Below == c.Ordered:
	case split.Trend != c.Sign:
		return
	case c.Sign > 0:
		b[0].high, b[1].low = middle, middle
	default:
		b[0].low, b[1].high = middle, middle
	}
	split.Also = slices.Clone(split.Also)
	s.best = candidate{split, [2]pair{left, right}, b}
}

// placeEmpty sends the unordered bins that the node has no rows of, such as
// blanks where training had none, to the heavier child.
func (c *candidate) placeEmpty(column *Column, bins []pair) {
	if int32(c.sums[0]) > int32(c.sums[1]) {
		for bin := column.Ordered; bin < len(bins); bin++ {
			if bins[bin] == 0 {
				c.Also = append(c.Also, bin)
			}
		}
	}
	slices.Sort(c.Also)
}
