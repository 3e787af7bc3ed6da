package table

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Take returns a copy of the given rows, in the order given. Stored columns stay so, and keep the list of rows.
func (t *Table) Take(rows []int32) *Table {
	taken := t.takeStored(rows)
	place := sync.OnceValue(func() []int32 { return inverse(rows, t.Rows()) })
	ascending := slices.IsSorted(rows)
	parallel.For(len(taken), func(j int) {
		c := t.Columns[j]
		switch {
		case c.stored != nil:
		case c.sparse && place() != nil:
			taken[j] = c.permuteSparse(place())
		default:
			taken[j] = c.take(rows, ascending)
		}
		taken[j].Derived = c.Derived
	})
	return &Table{Columns: taken}
}

// Take returns a copy of the given rows, in the order given, in memory.
func (c *Column) Take(rows []int32) *Column { return c.take(rows, slices.IsSorted(rows)) }

func (c *Column) take(rows []int32, ascending bool) *Column {
	switch {
	case c.stored != nil:
		return c.stored.take(rows).load(c, false)
	case c.Type == Text:
		return NewText(c.Name, Gather(c.codes, rows), c.levels)
	case c.sparse:
		return c.takeSparse(rows, ascending)
	}
	taken := NewNumbers(c.Name, Gather(c.values, rows))
	taken.Type = c.Type
	return taken
}

// inverse returns where each of n rows stands in order, or nil unless order is a permutation of them.
func inverse(order []int32, n int) []int32 {
	if len(order) != n {
		return nil
	}
	place := slices.Repeat([]int32{-1}, n)
	for i, row := range order {
		if place[row] >= 0 {
			return nil
		}
		place[row] = int32(i)
	}
	return place
}

// Sequence returns the rows 0 to n-1.
func Sequence(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Gather returns the values at the given indexes, in that order, or nil from nil.
func Gather[T any, I int | int32](values []T, indexes []I) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(indexes))
	for i, index := range indexes {
		gathered[i] = values[index]
	}
	return gathered
}

// View is Gather for a caller that will not change the result. Consecutive rows then need no copy.
func View[T any](values []T, rows []int32) []T {
	if values == nil || len(rows) == 0 {
		return Gather(values, rows)
	}
	first := int(rows[0])
	for i, row := range rows {
		if int(row) != first+i {
			return Gather(values, rows)
		}
	}
	return slices.Clip(values[first : first+len(rows)])
}

func (c *Column) takeSparse(rows []int32, ascending bool) *Column {
	taken := NewSparse(c.Name, len(rows), nil, nil)
	add := func(at int, v float64) {
		taken.rows = append(taken.rows, int32(at))
		taken.values = append(taken.values, v)
	}
	if !ascending {
		for at, row := range rows {
			if v := c.Float(int(row)); v != 0 {
				add(at, v)
			}
		}
		return taken
	}
	for i, row := range c.rows {
		for at, _ := slices.BinarySearch(rows, row); at < len(rows) && rows[at] == row; at++ {
			add(at, c.values[i])
		}
	}
	return taken
}

// Move is Take for a permutation of the rows, without a second copy of the
// table in memory. The result takes over t's storage, and t is left with no columns.
func (t *Table) Move(order []int32) *Table {
	moved, held := &Table{Columns: t.takeStored(order)}, &Table{}
	for j, c := range t.Columns {
		if c.stored == nil {
			moved.Columns[j] = c
			held.Columns = append(held.Columns, c)
		}
	}
	t.Columns = nil
	if len(held.Columns) > 0 && !slices.IsSorted(order) {
		held.permute(order)
	}
	return moved
}

func (t *Table) permute(order []int32) {
	place := inverse(order, len(order))
	columns, ends := t.distinctStorage(), closedRuns(order)
	workers := min(len(columns), runtime.GOMAXPROCS(0))
	parallel.For(workers, func(worker int) {
		values, codes := make([]float64, len(order)), make([]int32, len(order))
		for j := worker; j < len(columns); j += workers {
			switch c := columns[j]; {
			case c.Type == Text:
				permute(c.codes, codes, order, ends)
			case c.sparse:
				*c = *c.permuteSparse(place)
			default:
				permute(c.values, values, order, ends)
			}
		}
	})
}

// closedRuns returns the ends of runs of rows that trade places only among
// themselves, as the months of a file sorted by date do.
func closedRuns(order []int32) []int {
	var ends []int
	furthest := int32(0)
	for i, row := range order {
		if furthest = max(furthest, row); int(furthest) == i {
			ends = append(ends, i+1)
		}
	}
	return ends
}

// permute copies a run first, so that the random reads find it in cache.
func permute[T any](values, spare []T, order []int32, ends []int) {
	from := 0
	for _, to := range ends {
		run := values[from:to]
		copy(spare, run)
		for i, row := range order[from:to] {
			run[i] = spare[int(row)-from]
		}
		from = to
	}
}

// distinctStorage leaves out a column made from the same slice as an earlier
// one, which would otherwise be permuted twice.
func (t *Table) distinctStorage() []*Column {
	seen := map[any]bool{}
	var columns []*Column
	for _, c := range t.Columns {
		var storage any = c
		if c.Type == Text {
			storage = &c.codes[0]
		} else if !c.sparse {
			storage = &c.values[0]
		}
		if !seen[storage] {
			seen[storage] = true
			columns = append(columns, c)
		}
	}
	return columns
}

// permuteSparse returns a copy with each row at its new place, at the cost of the non-zeros.
func (c *Column) permuteSparse(place []int32) *Column {
	moved := Gather(place, c.rows)
	order := Sequence(len(moved))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(moved[a], moved[b]) })
	return NewSparse(c.Name, c.Len(), Gather(moved, order), Gather(c.values, order))
}

// Without returns the rows of a that b lacks. Both are sorted.
func Without(a, b []int32) (only []int32) {
	for _, row := range a {
		for len(b) > 0 && b[0] < row {
			b = b[1:]
		}
		if len(b) == 0 || b[0] != row {
			only = append(only, row)
		}
	}
	return only
}

// Varies reports whether some rows hold more than one value.
func Varies(values []float64, rows []int32) bool {
	return slices.ContainsFunc(rows, func(row int32) bool { return values[row] != values[rows[0]] })
}
