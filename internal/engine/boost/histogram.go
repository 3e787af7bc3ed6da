package boost

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// A histogram sums the pairs of a node's rows in each bin of each column.
type histogram []pair

// layout arranges the training rows' bins for making histograms.
//
// Time goes by the number of additions, so dense columns are counted several at
// once: a group has a cell for each combination of its columns' bins, and a row
// adds to one cell. Sparse columns list only the bins that are not the usual one.
type layout struct {
	columns []Column
	starts  []int // of each column's bins in a histogram, and then the end
	groups  []group

	sparse    []int    // the sparse columns
	rowStarts []int    // of each row in unusual
	unusual   []uint32 // places in a histogram
}

// group is some dense columns, whose bins are the digits of a cell's number.
type group struct {
	members []member // the most significant first
	cells   int
	cellOf  []uint16 // by row
}

type member struct{ column, bins int }

const (
	// maxCells holds two columns of 64 ranges and blanks; the groups that
	// are counted together still fit a core's second cache.
	maxCells = 65 * 65
	// groupsAtOnce share one look at each row's number and pair.
	groupsAtOnce = 4
	// threadRows is the least work that is worth sharing among threads.
	threadRows = 8192
)

func newLayout(columns []Column, rows, depth int) *layout {
	l := &layout{columns: columns, starts: []int{0}}
	var dense []member
	for j, c := range columns {
		l.starts = append(l.starts, l.starts[j]+c.Bins)
		if c.Sparse {
			l.sparse = append(l.sparse, j)
		} else {
			dense = append(dense, member{column: j, bins: int(slices.Max(c.Codes[:rows])) + 1})
		}
	}
	// Every histogram reads every cell, so a group should have fewer than the deepest ones have rows.
	l.groups = pack(dense, min(maxCells, rows>>max(0, depth-1)))
	parallel.For(len(l.groups), func(k int) { l.groups[k].number(columns, rows) })
	l.listUnusual(rows)
	return l
}

// pack is first-fit decreasing: it puts each column, the largest first, in the first group with room.
func pack(columns []member, limit int) (groups []group) {
	slices.SortStableFunc(columns, func(a, b member) int { return cmp.Compare(b.bins, a.bins) })
	for _, c := range columns {
		k := slices.IndexFunc(groups, func(g group) bool { return g.cells*c.bins <= limit })
		if k < 0 {
			k = len(groups)
			groups = append(groups, group{cells: 1})
		}
		groups[k].members = append(groups[k].members, c)
		groups[k].cells *= c.bins
	}
	return groups
}

// number finds each row's cell.
func (g *group) number(columns []Column, rows int) {
	cellOf := make([]uint16, rows)
	for _, m := range g.members {
		for i, bin := range columns[m.column].Codes[:rows] {
			cellOf[i] = cellOf[i]*uint16(m.bins) + uint16(bin)
		}
	}
	g.cellOf = cellOf
}

// listUnusual transposes the sparse columns into compressed sparse rows, by a counting sort.
func (l *layout) listUnusual(rows int) {
	if l.sparse == nil {
		return
	}
	each := func(visit func(row int32, place int)) {
		for _, j := range l.sparse {
			for i, row := range l.columns[j].Rows {
				if int(row) < rows {
					visit(row, l.starts[j]+int(l.columns[j].Codes[i]))
				}
			}
		}
	}
	// Counts start two places late, and filling moves each to its own place.
	next := make([]int, rows+2)
	each(func(row int32, _ int) { next[row+2]++ })
	for i := range rows + 1 {
		next[i+1] += next[i]
	}
	l.rowStarts = next
	l.unusual = make([]uint32, next[rows+1])
	each(func(row int32, place int) {
		l.unusual[next[row+1]] = uint32(place)
		next[row+1]++
	})
}

func (l *layout) newHistogram() histogram { return make(histogram, l.starts[len(l.columns)]) }

func (l *layout) binsOf(h histogram, column int) []pair {
	return h[l.starts[column]:l.starts[column+1]]
}

// cellTables has a table for each of the groups that are counted together. Any cell's number is within it.
type cellTables [groupsAtOnce][1<<16 + 1]pair

// tables holds tables of zeros.
var tables = sync.Pool{New: func() any { return new(cellTables) }}

// count makes the histogram of ascending rows, given their pairs and the total. Of the dense columns, it counts only some groups.
func (l *layout) count(h histogram, groups []group, rows []int32, pairs []pair, total pair) {
	batches := slices.Collect(slices.Chunk(groups, groupsAtOnce))
	countBatch := func(b int) {
		t := tables.Get().(*cellTables)
		if len(batches[b]) == groupsAtOnce {
			t.addFour(batches[b], rows, pairs)
		} else {
			t.addEach(batches[b], rows, pairs)
		}
		for k, g := range batches[b] {
			l.unpack(h, g, t[k][:g.cells])
		}
		tables.Put(t)
	}
	if len(rows) >= threadRows {
		parallel.For(len(batches), countBatch)
	} else {
		for b := range batches {
			countBatch(b)
		}
	}
	if l.sparse != nil {
		l.countSparse(h, rows, pairs, total)
	}
}

// addEach adds each row's pair to its cell in each group.
func (t *cellTables) addEach(groups []group, rows []int32, pairs []pair) {
	pairs = pairs[:len(rows)]
	for k, g := range groups {
		sums := &t[k]
		for i, row := range rows {
			sums[g.cellOf[row]] += pairs[i]
		}
	}
}

// addFour is addEach for four groups, in one loop.
//
//go:noinline
func (t *cellTables) addFour(groups []group, rows []int32, pairs []pair) {
	a := groups[0].cellOf
	b, c, d := groups[1].cellOf[:len(a)], groups[2].cellOf[:len(a)], groups[3].cellOf[:len(a)]
	pairs = pairs[:len(rows)]
	for i, row := range rows {
		p := pairs[i]
		t[0][a[row]] += p
		t[1][b[row]] += p
		t[2][c[row]] += p
		t[3][d[row]] += p
	}
}

// unpack sums a group's cells into each column's bins, and zeroes them.
func (l *layout) unpack(h histogram, g group, cells []pair) {
	all := cells
	last := len(g.members) - 1
	for _, m := range g.members[:last] {
		// Each bin of this column is a run of cells. The runs are summed, and folded into the first.
		bins := l.binsOf(h, m.column)
		folded := cells[:len(cells)/m.bins]
		bins[0] = sum(folded)
		run := func(bin int) []pair { return cells[bin*len(folded):][:len(folded)] }
		bin := 1
		for ; bin+4 <= m.bins; bin += 4 {
			bins[bin], bins[bin+1], bins[bin+2], bins[bin+3] = foldFour(folded, run(bin), run(bin+1), run(bin+2), run(bin+3))
		}
		for ; bin < m.bins; bin++ {
			for i, p := range run(bin) {
				folded[i] += p
			}
			bins[bin] = sum(run(bin))
		}
		cells = folded
	}
	copy(l.binsOf(h, g.members[last].column), cells)
	clear(all)
}

// foldFour adds four runs of cells to another, and sums each of them.
//
//go:noinline
func foldFour(into, a, b, c, d []pair) (sumA, sumB, sumC, sumD pair) {
	a, b, c, d = a[:len(into)], b[:len(into)], c[:len(into)], d[:len(into)]
	for i := range into {
		sumA, sumB, sumC, sumD = sumA+a[i], sumB+b[i], sumC+c[i], sumD+d[i]
		into[i] += a[i] + b[i] + c[i] + d[i]
	}
	return sumA, sumB, sumC, sumD
}

func (l *layout) countSparse(h histogram, rows []int32, pairs []pair, total pair) {
	for _, j := range l.sparse {
		clear(l.binsOf(h, j))
	}
	for i, row := range rows {
		for _, place := range l.unusual[l.rowStarts[row]:l.rowStarts[row+1]] {
			h[place] += pairs[i]
		}
	}
	for _, j := range l.sparse {
		bins := l.binsOf(h, j)
		bins[l.columns[j].Usual] += total - sum(bins)
	}
}

func sum(pairs []pair) (total pair) {
	for _, p := range pairs {
		total += p
	}
	return total
}
