package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/classing"
)

// poolAdjacentViolators joins neighbours until the bad rate rises (sign 1) or
// falls (sign -1) strictly from each group to the next. This is isotonic
// regression, whose rates are the monotone ones of greatest binomial likelihood
// (Ayer, Brunk, Ewing, Reid and Silverman, 1955).
func poolAdjacentViolators(groups []group, sign int) []group {
	var pooled []group
	for _, g := range groups {
		for len(pooled) > 0 {
			last := pooled[len(pooled)-1]
			if float64(sign)*(g.rate()-last.rate()) > 0 { // false beside an empty group
				break
			}
			g = last.join(g)
			pooled = pooled[:len(pooled)-1]
		}
		pooled = append(pooled, g)
	}
	return pooled
}

// shaped merges ordered groups into WoE bins of a shape. By default the bad rate only rises or only
// falls: as the sign says, or else whichever has the higher likelihood. Groups that
// were set by hand are merged only to meet a sign or a shape that was asked for.
func (l binLimits) shaped(groups []group, shape classing.Shape, sign int, byHand bool) []group {
	finish := l.coarsen
	if byHand {
		finish = func(groups []group) []group { return groups }
	}
	var options [][]group
	// offer pools the groups before a turn in one direction, and the rest in the other.
	offer := func(first, turn int) {
		pooled := slices.Concat(poolAdjacentViolators(groups[:turn], first), poolAdjacentViolators(groups[turn:], -first))
		options = append(options, finish(pooled))
	}
	switch {
	case sign != 0:
		offer(sign, len(groups))
	case shape == classing.Peak:
		for turn := range len(groups) + 1 {
			offer(1, turn)
		}
	case shape == classing.Valley:
		for turn := range len(groups) + 1 {
			offer(-1, turn)
		}
	case shape == classing.Free, byHand && shape != classing.Monotone, shape == classing.Guessed && deniesOrder(groups):
		return finish(slices.Clone(groups))
	default:
		offer(1, len(groups))
		offer(-1, len(groups))
	}
	return slices.MaxFunc(options, func(a, b []group) int { return cmp.Compare(logLikelihood(a...), logLikelihood(b...)) })
}

// deniesOrder reports whether the groups' bad rates are far from monotone, by their G statistic.
func deniesOrder(groups []group) bool {
	monotone := max(logLikelihood(poolAdjacentViolators(groups, 1)...), logLikelihood(poolAdjacentViolators(groups, -1)...))
	return classing.DeniesShape(2*(logLikelihood(groups...)-monotone), len(groups)-1)
}

// binLimits are what coarse classing must meet.
type binLimits struct {
	minRows   float64
	maxGroups int
}

// coarsen is coarse classing. It first joins each small group, the smallest first,
// to its closest neighbour. Then it joins the closest pairs while there are too
// many groups. Only neighbours are joined, so monotone groups stay monotone.
// Joining pairs that merely differ little would cost AUC on later months.
func (l binLimits) coarsen(groups []group) []group {
	for len(groups) > 1 {
		smallest := 0
		for i, g := range groups {
			if g.rows < groups[smallest].rows {
				smallest = i
			}
		}
		from, to := 0, len(groups)
		if groups[smallest].rows < l.minRows {
			from, to = max(from, smallest-1), min(to, smallest+2)
		} else if len(groups) <= l.maxGroups {
			break
		}
		i := from + closestPair(groups[from:to])
		groups = slices.Replace(groups, i, i+2, groups[i].join(groups[i+1]))
	}
	return groups
}

// closestPair returns the first of the two neighbours that lose the least
// log-likelihood by being joined, which is half their G statistic.
func closestPair(groups []group) (first int) {
	least := math.Inf(1)
	for i := range len(groups) - 1 {
		a, b := groups[i], groups[i+1]
		loss := logLikelihood(a, b) - logLikelihood(group{count: a.plus(b.count)})
		if loss < least {
			first, least = i, loss
		}
	}
	return first
}

// logLikelihood is the binomial log-likelihood of groups at their own bad rates:
//
//	Σ bads ln(bads/rows) + goods ln(goods/rows)
func logLikelihood(groups ...group) (total float64) {
	for _, g := range groups {
		for _, part := range []float64{g.bads, g.goods()} {
			if part > 0 {
				total += part * math.Log(part/g.rows)
			}
		}
	}
	return total
}
