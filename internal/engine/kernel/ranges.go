package kernel

import "math"

// MaxCuts is the most cuts whose ranges and blanks a byte can tell apart.
const MaxCuts = math.MaxUint8 - 1

// Ranges sets ranges[i] to the Range of x[i], among at most MaxCuts cuts.
func Ranges(ranges []uint8, x, cuts []float64) {
	if len(cuts) > MaxCuts {
		panic("kernel: too many cuts for a byte")
	}
	ranges = ranges[:len(x)]
	for i := rangesHead(ranges, x, cuts); i < len(x); i++ {
		ranges[i] = uint8(Range(x[i], cuts))
	}
}

// Range counts the rising cuts that are at or below x, which makes ranges [lo, hi). A NaN has a range of its own, after the last.
func Range(x float64, cuts []float64) int {
	if math.IsNaN(x) {
		return len(cuts) + 1
	}
	n := 0
	for open := len(cuts); open > 0; open /= 2 {
		passed := 0 // written so, the binary search compiles without a branch
		if cuts[n+open/2] <= x {
			passed = 1
		}
		n += (open - open/2) & -passed
	}
	return n
}
