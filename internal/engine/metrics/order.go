package metrics

import (
	"math"
	"slices"
)

// Order returns the indexes of x from its lowest value to its highest, as
// cmp.Compare ranks them: NaN comes first. Equal values keep their order.
//
// It sorts by the upper half of each number's bits, and then any ties by the lower half, which few need.
// An entry has such a half above its index.
func Order(x []float64) []int32 {
	entries, spare := make([]uint64, len(x)), make([]uint64, len(x))
	for i, v := range x {
		entries[i] = sortKey(v)&^math.MaxUint32 | uint64(i)
	}
	entries, spare = radixSort(entries, spare)
	order := make([]int32, 0, len(x))
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n]>>32 == entries[0]>>32 {
			n++
		}
		tied := entries[:n]
		entries = entries[n:]
		if n > 1 {
			for k, entry := range tied {
				i := uint32(entry)
				tied[k] = sortKey(x[i])<<32 | uint64(i)
			}
			tied, _ = radixSort(tied, spare[:n])
		}
		for _, entry := range tied {
			order = append(order, int32(entry))
		}
	}
	return order
}

// sortKey maps numbers to integers in the same order.
func sortKey(x float64) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	bits := math.Float64bits(x + 0) // which turns -0 into 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// radixSort sorts entries whose lower halves rise already. It returns its two slices, the sorted one first.
// It is several times faster here than slices.Sort, and skips the digits that whole numbers leave empty.
func radixSort(entries, spare []uint64) (sorted, other []uint64) {
	const bits, mask = 11, 1<<11 - 1
	var varies uint64
	for _, entry := range entries {
		varies |= entry ^ entries[0]
	}
	if varies>>32 == 0 {
		return entries, spare
	}
	if len(entries) < mask/8 { // for which the counters would cost more
		slices.Sort(entries)
		return entries, spare
	}
	for shift := uint(32); shift < 64; shift += bits {
		if varies>>shift&mask == 0 {
			continue
		}
		var next [mask + 1]int32
		for _, entry := range entries {
			next[entry>>shift&mask]++
		}
		start := int32(0)
		for digit, n := range next {
			next[digit], start = start, start+n
		}
		for _, entry := range entries {
			digit := entry >> shift & mask
			spare[next[digit]] = entry
			next[digit]++
		}
		entries, spare = spare, entries
	}
	return entries, spare
}
