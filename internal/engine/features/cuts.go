package features

import (
	"cmp"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// Grain is how finely a number is cut: into about so many ranges of equal
// weight, but that a value with the share alone of it is cut off exactly.
type Grain struct {
	ranges int
	alone  float64
}

var (
	// Deciles is the grain of a quick look.
	Deciles = Grain{10, 0.1}
	// Fine is the grain of trees. More ranges gain nothing on a smooth number, but
	// a common value, such as a term of 60 months, can differ from both neighbours.
	Fine = Grain{64, 0.002}
	// fineClasses is where merging into WoE bins starts.
	fineClasses = Grain{40, 0.1}
)

// ranges groups a tally's numbers, and returns the cuts between the groups.
// Only a sign removes a manual cut. Otherwise the bad rate only rises or only
// falls: as the sign says, or else whichever fits better.
func (t *tally) ranges(rule spec.Rule, m merger) (groups []group, kept []float64) {
	cuts := rule.Cuts
	if len(cuts) > 0 {
		if groups = t.between(cuts); rule.Sign != 0 {
			groups = poolViolators(groups, rule.Sign)
		}
	} else {
		cuts = t.quantileCuts(Grain{max(fineClasses.ranges, 2*m.maxGroups), fineClasses.alone})
		fine := t.between(cuts)
		groups = m.coarsen(poolViolators(fine, cmp.Or(rule.Sign, 1)))
		if falling := m.coarsen(poolViolators(fine, -1)); rule.Sign == 0 && likelihood(falling...) > likelihood(groups...) {
			groups = falling
		}
	}
	for _, g := range groups[1:] {
		kept = append(kept, cuts[g.members[0]-1])
	}
	return groups, kept
}

// between counts the rows in each range that rising cuts make.
func (t *tally) between(cuts []float64) []group {
	groups, i := make([]group, len(cuts)+1), 0
	for k := range groups {
		var c count
		for ; i < len(t.numbers) && (k == len(cuts) || t.numbers[i] < cuts[k]); i++ {
			c = c.plus(t.counts[i])
		}
		groups[k] = group{c, []int{k}}
	}
	return groups
}

// quantileCuts returns round numbers that part runs of equal weight. People
// read them, so each may move up to half a run to become rounder.
func (t *tally) quantileCuts(g Grain) (cuts []float64) {
	total := sum(t.counts).rows
	size, alone, middle := total/float64(g.ranges), g.alone*total, 0
	heavy := min(size, alone)
	for i := 0; i < len(t.counts); {
		first, rows := i, t.counts[i].rows
		for i++; i < len(t.counts) && rows < size && t.counts[i-1].rows < heavy && t.counts[i].rows < heavy; i++ {
			rows += t.counts[i].rows
		}
		lo, hi := middle, (first+i-1)/2
		if middle = hi; first == 0 {
			continue
		}
		if max(t.counts[first-1].rows, t.counts[first].rows) >= alone {
			lo, hi = first-1, first
		}
		cuts = append(cuts, roundestIn(t.numbers[lo], t.numbers[hi]))
	}
	return cuts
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
