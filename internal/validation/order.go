package validation

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// contentOrder sorts the rows by their content, and returns their hashes too.
// The outcome and the weight only break ties, so that a change of units in
// them moves no row to another fold.
func (b *book) contentOrder() (order []int32, hashes []uint64) {
	columns := slices.DeleteFunc(slices.Clone(b.table.Columns), func(c *table.Column) bool {
		return c.Name == b.spec.Outcome.Column || c.Name == b.spec.Columns.Weight
	})
	hashes = HashRows(columns, len(b.parts))
	return sortByHash(table.Sequence(len(hashes)), hashes, func(i, j int32) int {
		return cmp.Or(cmp.Compare(b.y[i], b.y[j]), cmp.Compare(b.w[i], b.w[j]))
	}), hashes
}

// sortByHash returns rows by rising hash. Hashes are spread evenly, so their
// leading bits leave only a few rows at a time to compare.
func sortByHash(rows []int32, hashes []uint64, tie func(i, j int32) int) []int32 {
	width := bits.Len(uint(len(rows) / 4))
	sorted, ends := sortByKey(rows, 1<<width, func(row int32) int { return int(hashes[row] >> (64 - width)) })
	compare := func(i, j int32) int {
		if hashes[i] != hashes[j] {
			return cmp.Compare(hashes[i], hashes[j])
		}
		return tie(i, j)
	}
	const perJob = 1024
	starts := append([]int32{0}, ends...)
	parallel.For((len(ends)+perJob-1)/perJob, func(job int) {
		for k := job * perJob; k < min(len(ends), (job+1)*perJob); k++ {
			slices.SortFunc(sorted[starts[k]:starts[k+1]], compare)
		}
	})
	return sorted
}

// sortByKey is a stable counting sort on keys in [0, keys). It also returns
// where each key's rows end.
func sortByKey(rows []int32, keys int, key func(row int32) int) (sorted, ends []int32) {
	next := make([]int32, keys+1)
	found := make([]int32, len(rows))
	for i, row := range rows {
		found[i] = int32(key(row))
		next[found[i]+1]++
	}
	for k := range keys {
		next[k+1] += next[k]
	}
	sorted = make([]int32, len(rows))
	for i, k := range found {
		sorted[next[k]] = rows[i]
		next[k]++
	}
	return sorted, next[:keys]
}
