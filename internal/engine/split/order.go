package split

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// contentOrder is the rows sorted by their content.
type contentOrder struct {
	rows   []int32
	hashes []uint64 // of each row's predictors
	// compare orders rows with equal predictors: by outcome and weight, and then by their other cells.
	compare func(i, j int32) int
}

// sortByContent lets the predictors decide, so that no other column changes a fit.
func (p *planner) sortByContent(t *table.Table, predictors []string) contentOrder {
	isPredictor := map[string]bool{}
	for _, name := range predictors {
		isPredictor[name] = true
	}
	var used, others []*table.Column
	for _, c := range t.Columns {
		if isPredictor[c.Name] {
			used = append(used, c)
		} else if !p.mayBeRestated(c) && !c.Derived {
			others = append(others, c)
		}
	}
	hashes := table.HashRowsWith(t.Team(), used, t.Rows())
	rest := sync.OnceValue(func() []uint64 { return table.HashRows(others, t.Rows()) })
	compare := func(i, j int32) int {
		return cmp.Or(cmp.Compare(hashes[i], hashes[j]), cmp.Compare(p.Y[i], p.Y[j]), cmp.Compare(p.W[i], p.W[j]), cmp.Compare(rest()[i], rest()[j]))
	}
	return contentOrder{rows: sortByHash(table.Sequence(t.Rows()), hashes, compare), hashes: hashes, compare: compare}
}

// mayBeRestated is true of the outcome and the weight. A change of their units must move no row to another fold.
func (p *planner) mayBeRestated(c *table.Column) bool {
	return slices.Contains(p.restatable, c.Name)
}

// runs yields the stretches of sorted rows that have one hash.
func runs(sorted []int32, hashes []uint64) iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		for len(sorted) > 0 {
			n := 1
			for n < len(sorted) && hashes[sorted[n]] == hashes[sorted[0]] {
				n++
			}
			if !yield(sorted[:n]) {
				return
			}
			sorted = sorted[n:]
		}
	}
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
