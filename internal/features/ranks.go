package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/table"
)

// ranks numbers the distinct values of a column in order, so that a fold can
// count its rows by value without sorting. Slots after the ordinary values are
// the special values, then blanks.
type ranks struct {
	slot     []int32 // by development row
	numbers  []float64
	levels   []string
	ordinary int
	slots    int
}

func rankNumbers(x, special []float64) *ranks {
	r := &ranks{slot: make([]int32, len(x))}
	keyed := make([]keyedRow, 0, len(x))
	for i, v := range x {
		// Until the ordinary values are counted, the others count back from the end.
		if math.IsNaN(v) {
			r.slot[i] = -1
		} else if k := slices.Index(special, v); k >= 0 {
			r.slot[i] = int32(k - len(special) - 1)
		} else {
			keyed = append(keyed, keyedRow{sortKey(plainZero(v)), int32(i)})
		}
	}
	keyed = radixSort(keyed)
	for i, k := range keyed {
		if i == 0 || k.key != keyed[i-1].key {
			r.numbers = append(r.numbers, plainZero(x[k.row]))
		}
		r.slot[k.row] = int32(len(r.numbers) - 1)
	}
	r.ordinary, r.slots = len(r.numbers), len(r.numbers)+len(special)+1
	for i, slot := range r.slot {
		if slot < 0 {
			r.slot[i] += int32(r.slots)
		}
	}
	return r
}

type keyedRow struct {
	key uint64
	row int32
}

// sortKey maps numbers to integers in the same order.
func sortKey(x float64) uint64 {
	bits := math.Float64bits(x)
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// radixSort is several times faster here than slices.SortFunc, and skips the
// digits that whole numbers leave empty.
func radixSort(rows []keyedRow) []keyedRow {
	const bits, mask = 11, 1<<11 - 1
	if len(rows) < mask/8 { // such as a sparse column's, for which the counters would cost more
		slices.SortFunc(rows, func(a, b keyedRow) int { return cmp.Compare(a.key, b.key) })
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

// plainZero turns -0 into 0.
func plainZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

func rankLevels(c *table.Column, rows int) *ranks {
	levels := c.Levels()
	order := kernel.Sequence(len(levels))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(levels[a], levels[b]) })
	r := &ranks{slot: make([]int32, rows), levels: make([]string, len(levels)), ordinary: len(levels), slots: len(levels) + 1}
	slotOf := make([]int32, r.slots) // by code + 1
	slotOf[0] = int32(len(levels))
	for k, code := range order {
		r.levels[k], slotOf[code+1] = levels[code], int32(k)
	}
	for i, code := range c.Codes()[:rows] {
		r.slot[i] = slotOf[code+1]
	}
	return r
}
