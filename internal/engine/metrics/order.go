package metrics

import (
	"cmp"
	"math"
	"slices"
)

// Order returns the indexes of x from its lowest value to its highest, as
// cmp.Compare ranks them: NaN comes first. Equal values keep their order.
func Order(x []float64) []int32 {
	rows := make([]keyedRow, len(x))
	for i, v := range x {
		rows[i] = keyedRow{sortKey(v), int32(i)}
	}
	order := make([]int32, len(x))
	for i, r := range radixSort(rows) {
		order[i] = r.row
	}
	return order
}

type keyedRow struct {
	key uint64
	row int32
}

// sortKey maps numbers to integers in the same order.
func sortKey(x float64) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	bits := math.Float64bits(x + 0) // which turns -0 into 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// radixSort is several times faster here than slices.SortFunc, and skips the
// digits that whole numbers leave empty.
func radixSort(rows []keyedRow) []keyedRow {
	const bits, mask = 11, 1<<11 - 1
	if len(rows) < mask/8 { // such as a sparse column's, for which the counters would cost more
		slices.SortFunc(rows, func(a, b keyedRow) int { return cmp.Or(cmp.Compare(a.key, b.key), int(a.row-b.row)) })
		return rows
	}
	var varies uint64
	for _, r := range rows {
		varies |= r.key ^ rows[0].key
	}
	spare := make([]keyedRow, len(rows))
	for shift := uint(0); shift < 64; shift += bits {
		if varies>>shift&mask == 0 {
			continue
		}
		var next [mask + 1]int32
		for _, r := range rows {
			next[r.key>>shift&mask]++
		}
		start := int32(0)
		for digit, n := range next {
			next[digit], start = start, start+n
		}
		for _, r := range rows {
			digit := r.key >> shift & mask
			spare[next[digit]] = r
			next[digit]++
		}
		rows, spare = spare, rows
	}
	return rows
}
