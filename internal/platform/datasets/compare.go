package datasets

import (
	"hash/maphash"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

var seed = maphash.MakeSeed()

const blankCell = math.MaxUint64

// cells returns 64 bits for each row, which are equal for equal values of one type.
func cells(c *table.Column) []uint64 {
	bits := slices.Repeat([]uint64{blankCell}, c.Len())
	if c.Type == table.Text {
		for row, code := range c.Codes() {
			if code >= 0 {
				bits[row] = maphash.String(seed, c.Levels()[code])
			}
		}
		return bits
	}
	for row, v := range c.Floats() {
		if !math.IsNaN(v) {
			bits[row] = math.Float64bits(v + 0) // adding 0 drops the sign of a zero
		}
	}
	return bits
}

// sameRows reports whether two tables with the same columns hold the same rows,
// in any order: a query need not return them in the same one twice.
func sameRows(a, b *table.Table) bool {
	sum := func(t *table.Table) (sum uint64) {
		for _, hash := range table.HashRows(t.Columns, t.Rows()) {
			sum += hash
		}
		return sum
	}
	return a.Rows() == b.Rows() && sum(a) == sum(b)
}

// differing counts the pairs of rows in which two columns differ.
func differing(a *table.Column, aRows []int32, b *table.Column, bRows []int32) (n int) {
	x, y := cells(a), cells(b)
	for i := range aRows {
		if x[aRows[i]] != y[bRows[i]] {
			n++
		}
	}
	return n
}

// vanished counts the values of before that are not in after.
func vanished(before, after *table.Column) (n int) {
	old, newer := cells(before), cells(after)
	if slices.Equal(old, newer) {
		return 0
	}
	left := map[uint64]int{}
	for _, value := range newer {
		left[value]++
	}
	for _, value := range old {
		left[value]--
		if left[value] < 0 {
			n++
		}
	}
	return n
}

// pairRows returns the rows of the ids that occur once in each column.
func pairRows(a, b *table.Column) (aRows, bRows []int32) {
	inB := uniqueRows(b)
	for id, row := range uniqueRows(a) {
		if other, ok := inB[id]; ok && row >= 0 && other >= 0 {
			aRows = append(aRows, row)
			bRows = append(bRows, other)
		}
	}
	return aRows, bRows
}

// uniqueRows maps each value to its row, or to -1 if it has several.
func uniqueRows(c *table.Column) map[uint64]int32 { return uniqueKeys(cells(c)) }

func uniqueKeys(keys []uint64) map[uint64]int32 {
	rows := make(map[uint64]int32, len(keys))
	for row, id := range keys {
		if _, repeated := rows[id]; repeated || id == blankCell {
			rows[id] = -1
		} else {
			rows[id] = int32(row)
		}
	}
	return rows
}
