package features

import (
	"math"
	"slices"
)

// poolViolators joins neighbours until the bad rate rises (sign 1) or falls
// (sign -1) strictly from each group to the next: isotonic regression.
func poolViolators(groups []group, sign int) []group {
	var pooled []group
	for _, g := range groups {
		for len(pooled) > 0 {
			last := pooled[len(pooled)-1]
			if float64(sign)*(g.rate()-last.rate()) > 0 { // false beside an empty group
				break
			}
			g, pooled = last.join(g), pooled[:len(pooled)-1]
		}
		pooled = append(pooled, g)
	}
	return pooled
}

// merger joins neighbouring groups, which keeps them monotone.
type merger struct {
	minRows   float64
	maxGroups int
}

// coarsen first joins each small group, the smallest first, to its likest
// neighbour. Then it joins the likest pairs while there are too many groups.
// Joining pairs that merely differ little would cost AUC on later months.
func (m merger) coarsen(groups []group) []group {
	for len(groups) > 1 {
		smallest := 0
		for i, g := range groups {
			if g.rows < groups[smallest].rows {
				smallest = i
			}
		}
		from, to := 0, len(groups)
		if groups[smallest].rows < m.minRows {
			from, to = max(from, smallest-1), min(to, smallest+2)
		} else if len(groups) <= m.maxGroups {
			break
		}
		i := from + likestPair(groups[from:to])
		groups = slices.Replace(groups, i, i+2, groups[i].join(groups[i+1]))
	}
	return groups
}

// likestPair returns the first of the two neighbours that gain the least
// log-likelihood by being apart.
func likestPair(groups []group) (first int) {
	gain := math.Inf(1)
	for i := range len(groups) - 1 {
		a, b := groups[i], groups[i+1]
		if g := likelihood(a, b) - likelihood(group{count: a.plus(b.count)}); g < gain {
			first, gain = i, g
		}
	}
	return first
}

// likelihood is the binomial log-likelihood of groups at their own bad rates.
func likelihood(groups ...group) (total float64) {
	for _, g := range groups {
		for _, part := range []float64{g.bads, g.goods()} {
			if part > 0 {
				total += part * math.Log(part/g.rows)
			}
		}
	}
	return total
}
