package features

import (
	"slices"
	"strconv"
)

// Grain is how finely a number is cut: into about so many ranges of equal
// weight. A value that has commonShare of the weight gets a range to itself.
type Grain struct {
	ranges      int
	commonShare float64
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

// ranges groups a tally's numbers into WoE bins, and returns the cuts between the groups.
func (t *tally) ranges(s *source, limits binLimits) (groups []group, kept []float64) {
	cuts := s.rule.Cuts
	if !s.hasFixedCuts() {
		grain := fineClasses
		grain.ranges = max(grain.ranges, 2*limits.maxGroups)
		cuts = t.quantileCuts(grain)
	}
	groups = limits.shaped(t.between(cuts), shapes[s.rule.Shape], s.rule.Sign, s.hasFixedCuts())
	for _, g := range groups[1:] {
		kept = append(kept, cuts[g.members[0]-1])
	}
	return groups, kept
}

// between counts the rows in each range that ascending cuts make.
func (t *tally) between(cuts []float64) []group {
	groups := make([]group, len(cuts)+1)
	from := 0
	for k := range groups {
		to := len(t.numbers)
		if k < len(cuts) {
			to, _ = slices.BinarySearch(t.numbers, cuts[k])
		}
		groups[k] = group{sum(t.counts[from:to]), []int{k}}
		from = to
	}
	return groups
}

// quantileCuts returns round numbers that part runs of equal weight. People
// read them, so each may move up to half a run to become rounder.
func (t *tally) quantileCuts(g Grain) (cuts []float64) {
	total := sum(t.counts).rows
	runWeight := total / float64(g.ranges)
	commonWeight := g.commonShare * total
	lastMiddle := 0
	for first := 0; first < len(t.counts); {
		end := t.endOfRun(first, runWeight, min(runWeight, commonWeight))
		middle := (first + end - 1) / 2
		if first > 0 {
			lo, hi := lastMiddle, middle
			if max(t.counts[first-1].rows, t.counts[first].rows) >= commonWeight {
				lo, hi = first-1, first
			}
			cuts = append(cuts, roundestIn(t.numbers[lo], t.numbers[hi]))
		}
		lastMiddle = middle
		first = end
	}
	return cuts
}

// endOfRun returns the place after the run of values that starts at first. A run
// ends once it has runWeight, and on each side of a value that has heavyWeight.
func (t *tally) endOfRun(first int, runWeight, heavyWeight float64) int {
	weight := t.counts[first].rows
	end := first + 1
	for end < len(t.counts) && weight < runWeight && t.counts[end-1].rows < heavyWeight && t.counts[end].rows < heavyWeight {
		weight += t.counts[end].rows
		end++
	}
	return end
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
