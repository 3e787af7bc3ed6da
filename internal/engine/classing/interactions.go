package classing

import (
	"slices"
)

// interactionChiSquare is what an interaction needs. A card offers some thousands, most of them nearly alike.
const interactionChiSquare = 20

// Interaction is a row of the card that adds risk where both of two conditions hold, or either.
// Each condition is the riskier side of a variable, so the row cannot break a shape.
type Interaction struct {
	Sides  [2]Side
	Either bool
}

// Side is some classes of a variable.
type Side struct {
	Variable int
	Classes  []int
}

// rankedBins is a variable's bins from the safest to the riskiest.
type rankedBins struct {
	variable int
	bins     [][]int
	ranks    []uint8 // by row: 0 outside the bins, and otherwise its bin's place from 1
}

// findInteractions adds the strongest interaction to the card, refits, and repeats. A pair of variables gets one at most.
func (f *fit) findInteractions(classings []Classing) (found []Interaction) {
	var ranked []rankedBins
	for j, c := range classings {
		if bins := c.byRisk(); len(bins) > 1 {
			ranked = append(ranked, rankBins(j, bins, f.terms[j].Codes))
		}
	}
	taken := map[[2]int]bool{}
	for len(found) < f.MaxInteractions {
		var best Interaction
		most := interactionChiSquare * f.dispersion
		for a := range ranked {
			for b := range a {
				if taken[[2]int{ranked[b].variable, ranked[a].variable}] {
					continue
				}
				if candidate, chiSquare := f.bestCorner(ranked[b], ranked[a]); chiSquare > most {
					best, most = candidate, chiSquare
				}
			}
		}
		if best.Sides[0].Classes == nil {
			break
		}
		found = append(found, best)
		taken[[2]int{best.Sides[0].Variable, best.Sides[1].Variable}] = true
		f.admit(f.newTerm(Variable{Codes: f.holds(best), Classes: 2, Ordered: 2, Sign: 1, Penalty: 1}))
		f.backfit(searchSweeps)
	}
	return found
}

// byRisk orders a variable's bins from the safest. It is nil if their order says nothing of that.
func (c Classing) byRisk() [][]int {
	switch {
	case len(c.Ranges) == 0:
		return c.Groups
	case !slices.ContainsFunc(c.Signs, func(sign int) bool { return sign != 1 }):
		return c.Ranges
	case !slices.ContainsFunc(c.Signs, func(sign int) bool { return sign != -1 }):
		reversed := slices.Clone(c.Ranges)
		slices.Reverse(reversed)
		return reversed
	}
	return nil
}

func rankBins(variable int, bins [][]int, codes []uint8) rankedBins {
	var rankOf [256]uint8
	for k, classes := range bins {
		for _, class := range classes {
			rankOf[class] = uint8(k + 1)
		}
	}
	l := rankedBins{variable, bins, make([]uint8, len(codes))}
	for i, class := range codes {
		l.ranks[i] = rankOf[class]
	}
	return l
}

// bestCorner tries every two-by-two table of two variables. With each cell's Newton step g / h, the
// contrast (both - first - second + neither) has the variance sum 1 / h.
func (f *fit) bestCorner(a, b rankedBins) (best Interaction, most float64) {
	width := len(b.bins) + 2
	// above[j*width+k] sums the rows of rank j or higher in a, and of rank k or higher in b.
	above := make([]sums, (len(a.bins)+2)*width)
	for i, row := range f.rows {
		cell := &above[int(a.ranks[i])*width+int(b.ranks[i])]
		*cell = cell.plus(row)
	}
	for j := len(a.bins); j >= 0; j-- {
		for k := len(b.bins); k >= 0; k-- {
			at := j*width + k
			above[at] = above[at].plus(above[at+1]).plus(above[at+width]).minus(above[at+width+1])
		}
	}
	for j := 2; j <= len(a.bins); j++ {
		for k := 2; k <= len(b.bins); k++ {
			both := above[j*width+k]
			first, second := above[j*width].minus(both), above[k].minus(both)
			neither := above[0].minus(both).minus(first).minus(second)
			// A cell with next to no rows would make the row a copy of a step.
			if min(both.h, first.h, second.h, neither.h) < 1e-3*f.curvature {
				continue
			}
			contrast := both.g/both.h - first.g/first.h - second.g/second.h + neither.g/neither.h
			chiSquare := contrast * contrast / (1/both.h + 1/first.h + 1/second.h + 1/neither.h)
			if chiSquare > most {
				sides := [2]Side{{a.variable, slices.Concat(a.bins[j-1:]...)}, {b.variable, slices.Concat(b.bins[k-1:]...)}}
				best = Interaction{sides, contrast < 0}
				most = chiSquare
			}
		}
	}
	return best, most
}

func (s sums) plus(t sums) sums  { return sums{s.g + t.g, s.h + t.h} }
func (s sums) minus(t sums) sums { return sums{s.g - t.g, s.h - t.h} }

// holds is 1 for the rows to which an interaction applies.
func (f *fit) holds(x Interaction) []uint8 {
	counts := make([]uint8, len(f.rows))
	for _, side := range x.Sides {
		for i, class := range f.terms[side.Variable].Codes {
			if slices.Contains(side.Classes, int(class)) {
				counts[i]++
			}
		}
	}
	for i, n := range counts {
		counts[i] = n / 2
		if x.Either {
			counts[i] = min(n, 1)
		}
	}
	return counts
}
