package classing

import (
	"cmp"
	"math"
	"slices"
)

// bin is some classes that are to share their points.
type bin struct {
	classes       []int
	share, weight float64
	points        float64
}

// merge joins a term's classes into the bins of the card.
func (f *fit) merge(t *term) Classing {
	_, weights := f.targets(t, f.histogram(t))
	bins := make([]bin, t.Ordered+t.Levels)
	for class := range bins {
		bins[class] = bin{[]int{class}, t.shares[class], weights[class], t.points[class]}
	}
	ranges, groups := bins[:t.Ordered:t.Ordered], bins[t.Ordered:]
	if !t.FixedRanges {
		ranges = f.coarsen(ranges)
	}
	slices.SortStableFunc(groups, func(a, b bin) int { return cmp.Compare(a.points, b.points) })

	c := Classing{Fate: Chosen, Points: t.points}
	for k, b := range ranges {
		c.Ranges = append(c.Ranges, b.classes)
		if k > 0 {
			c.Signs = append(c.Signs, t.signs[b.classes[0]-1])
		}
	}
	for _, b := range f.coarsen(groups) {
		c.Groups = append(c.Groups, b.classes)
	}
	return c
}

// coarsen joins neighbours while two have nearly the same points, one is too small, or there are
// too many. The pair that goes first adds least to the squared error (Ward, 1963):
//
//	h1 h2 / (h1 + h2) (points1 - points2)^2
func (f *fit) coarsen(bins []bin) []bin {
	// No one would defend a smaller step. It is about half a point, where 20 double the odds.
	leastStep := 0.02
	if !f.LogOdds {
		leastStep = 0.01 * math.Sqrt(f.dispersion)
	}
	for len(bins) > 1 {
		tooMany := len(bins) > f.MaxBins
		closest, least := -1, math.Inf(1)
		for k := range len(bins) - 1 {
			a, b := &bins[k], &bins[k+1]
			cost := a.weight * b.weight / (a.weight + b.weight) * (a.points - b.points) * (a.points - b.points)
			mustJoin := tooMany || math.Abs(a.points-b.points) <= leastStep || min(a.share, b.share) < f.MinShare
			if mustJoin && cost < least {
				closest, least = k, cost
			}
		}
		if closest < 0 {
			break
		}
		bins = slices.Replace(bins, closest, closest+2, bins[closest].join(bins[closest+1]))
	}
	return bins
}

func (a bin) join(b bin) bin {
	weight := a.weight + b.weight
	return bin{slices.Concat(a.classes, b.classes), a.share + b.share, weight, a.points + (b.points-a.points)*b.weight/weight}
}
