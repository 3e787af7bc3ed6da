package table

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Store keeps a table's cells out of memory, in parts that are runs of its rows.
type Store struct {
	Sizes []int // the rows of each part
	// Read returns a new copy of a column's rows in each of some parts. If it cannot, it calls parallel.Abort.
	Read func(column string, parts []int) []*Column
	// Team is the processes that work on the same store, while they do so in step.
	Team *parallel.Team
}

// partsPerRead bounds the memory that loading takes beside the column itself.
const partsPerRead = 32

// Table returns columns that are read from the store when they are used. Only the names and types of those given count.
//
// A method that needs a stored column's cells loads them all, and the column then holds them.
// Load, Take, Months, Blanks and HashRows are the ways to use the cells without that.
func (s *Store) Table(columns []*Column) *Table {
	starts := make([]int, len(s.Sizes)+1)
	for k, size := range s.Sizes {
		starts[k+1] = starts[k] + size
	}
	all := &selection{store: s, starts: starts, length: starts[len(s.Sizes)]}
	t := &Table{}
	for _, c := range columns {
		t.Columns = append(t.Columns, all.column(c))
	}
	return t
}

// selection is some rows of a store, in some order.
type selection struct {
	store  *Store
	starts []int // the first row of each part, and then the end
	length int
	rows   []int32 // nil for all of them in order

	byPart func() []placement
}

// placement takes the selected rows of one part to their places among all that are selected.
type placement struct{ offsets, places []int32 }

// storedCells is where a stored column's cells are.
type storedCells struct {
	*selection
	once sync.Once
	held atomic.Pointer[Column]
}

func (s *selection) column(like *Column) *Column {
	return &Column{Name: like.Name, Type: like.Type, Derived: like.Derived, length: s.length, stored: &storedCells{selection: s}}
}

// take selects among the selected rows. It keeps the slice, which must not change.
func (s *selection) take(rows []int32) *selection {
	if s.rows != nil {
		rows = Gather(s.rows, rows)
	}
	taken := &selection{store: s.store, starts: s.starts, length: len(rows), rows: rows}
	if rows == nil {
		taken.rows = []int32{}
	}
	taken.byPart = sync.OnceValue(taken.placements)
	return taken
}

func (s *selection) placements() []placement {
	k := 0 // the part of the last row, which the next often shares
	places, ends := SortByKey(Sequence(len(s.rows)), len(s.store.Sizes), func(place int32) int {
		if row := int(s.rows[place]); row < s.starts[k] || row >= s.starts[k+1] {
			next, _ := slices.BinarySearch(s.starts, row+1)
			k = next - 1
		}
		return k
	})
	offsets := Gather(s.rows, places)
	all := make([]placement, len(ends))
	from := int32(0)
	for k, to := range ends {
		all[k] = placement{offsets[from:to], places[from:to]}
		for i := from; i < to; i++ {
			offsets[i] -= int32(s.starts[k])
		}
		from = to
	}
	return all
}

// parts lists those that have selected rows, or all.
func (s *selection) parts(all bool) (parts []int) {
	for k := range s.store.Sizes {
		if all || s.rows == nil || len(s.byPart()[k].places) > 0 {
			parts = append(parts, k)
		}
	}
	return parts
}

// eachBatch reads a column's parts, a few at a time.
func (s *selection) eachBatch(name string, all bool, visit func(parts []int, pieces []*Column)) {
	for batch := range slices.Chunk(s.parts(all), partsPerRead) {
		visit(batch, s.store.Read(name, batch))
	}
}

// load returns the selected rows of a column. Text may lack the levels of other rows, unless all are asked for.
func (s *selection) load(like *Column, allLevels bool) *Column {
	c := &Column{Name: like.Name, Type: like.Type, Derived: like.Derived, length: s.length}
	if c.Type != Text {
		c.values = mapParts(s, c.Name, (*Column).Floats)
		return c
	}
	c.codes = make([]int32, s.length)
	var dictionary Dictionary
	s.eachBatch(c.Name, allLevels, func(parts []int, pieces []*Column) {
		for i, piece := range pieces {
			dictionary.Recode(piece.codes, piece.levels)
			place(s, parts[i], c.codes, piece.codes)
		}
	})
	c.levels = dictionary.Levels
	return c
}

// mapParts returns what f makes of each selected row of a column, from one part at a time.
func mapParts[T any](s *selection, name string, f func(piece *Column) []T) []T {
	all := make([]T, s.length)
	s.eachBatch(name, false, func(parts []int, pieces []*Column) {
		parallel.For(len(parts), func(i int) { place(s, parts[i], all, f(pieces[i])) })
	})
	return all
}

// place copies the selected cells of part k to where they belong.
func place[T any](s *selection, k int, all, part []T) {
	if s.rows == nil {
		copy(all[s.starts[k]:], part)
		return
	}
	p := s.byPart()[k]
	for i, at := range p.places {
		all[at] = part[p.offsets[i]]
	}
}

// IsStored reports whether the column reads its cells from a Store.
func (c *Column) IsStored() bool { return c.stored != nil }

// IsStored reports whether any column does.
func (t *Table) IsStored() bool { return slices.ContainsFunc(t.Columns, (*Column).IsStored) }

// Team returns that of the table's store, or nil.
func (t *Table) Team() *parallel.Team {
	j := slices.IndexFunc(t.Columns, (*Column).IsStored)
	if j < 0 {
		return nil
	}
	return t.Columns[j].stored.store.Team
}

// Load returns the column with its cells in memory. A stored column does not hold on to them.
func (c *Column) Load() *Column {
	if c.stored == nil {
		return c
	}
	if held := c.stored.held.Load(); held != nil {
		return held
	}
	return c.stored.load(c, true)
}

// inMemory is Load for a method that hands out cells, after which the column holds them.
func (c *Column) inMemory() *Column {
	if c.stored == nil {
		return c
	}
	return c.hold()
}

func (c *Column) hold() *Column {
	c.stored.once.Do(func() { c.stored.held.Store(c.Load()) })
	return c.Load()
}

// selections takes the same rows of many stored columns, which then share one list of them.
type selections map[*selection]*selection

func (s selections) take(c *Column, rows []int32) *selection {
	from := c.stored.selection
	if s[from] == nil {
		s[from] = from.take(rows)
	}
	return s[from]
}

// takeStored returns a table with some rows of t's stored columns, still stored, and nil in place of its others.
func (t *Table) takeStored(rows []int32) []*Column {
	taken, shared := make([]*Column, len(t.Columns)), selections{}
	for j, c := range t.Columns {
		if c.stored != nil {
			taken[j] = shared.take(c, rows).column(c)
		}
	}
	return taken
}

// LoadRows is Take with every column in memory. It reads only the parts that have those rows.
func (t *Table) LoadRows(rows []int32) *Table {
	taken := t.Take(rows)
	for j, c := range taken.Columns {
		if c.stored != nil {
			taken.Columns[j] = c.stored.load(c, false)
		}
	}
	return taken
}

// Share is parallel.Share for items that each load some of a table's cells. They
// run on every core or, if the table is stored, one at a time and among its team.
func Share[T any](t *Table, name string, n int, f func(i int) T) []T {
	loop := parallel.For
	if t.IsStored() {
		loop = parallel.InTurn
	}
	return parallel.Share(t.Team(), name, loop, n, f)
}
