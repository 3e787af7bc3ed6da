package split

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
func (p *planner) contentOrder(t *table.Table) (order []int32, hashes []uint64) {
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool {
		return c.Name == p.spec.Outcome.Column || c.Name == p.spec.Columns.Weight
	})
	hashes = table.HashRows(columns, t.Rows())
	tie := func(i, j int32) int { return cmp.Or(cmp.Compare(p.Y[i], p.Y[j]), cmp.Compare(p.W[i], p.W[j])) }
	return sortByHash(table.Sequence(len(hashes)), hashes, tie), hashes
}

// sortByHash returns rows by rising hash. Hashes are spread evenly, so their
// leading bits leave only a few rows at a time to compare.
func sortByHash(rows []int32, hashes []uint64, tie func(i, j int32) int) []int32 {
	width := bits.Len(uint(len(rows) / 4))
	sorted, ends := table.SortByKey(rows, 1<<width, func(row int32) int { return int(hashes[row] >> (64 - width)) })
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
