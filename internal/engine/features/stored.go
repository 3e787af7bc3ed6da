package features

import (
	"sync"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// This file lets a card of steps be fitted to a table that is stored, and not in memory. A column is loaded
// once for all the folds, and then dropped. If any fold chooses it, a byte for each row stays.

// storedState is what the encoders of a stored table share.
type storedState struct {
	loading sync.Mutex // so that one column at a time is in memory

	// One design at a time has the codes of its cells.
	designing sync.Mutex
	design    *Design
	cells     []Cells
}

// withLoaded passes on a source whose column is in memory, or which no fold may use.
func (e *Encoder) withLoaded(s *source, use func(loaded *source)) {
	if !s.column.IsStored() || s.excluded != nil {
		use(s)
		return
	}
	e.stored.loading.Lock()
	defer e.stored.loading.Unlock()
	loaded := *s
	loaded.column = s.column.Load()
	e.prepare(&loaded)
	use(&loaded)
}

// refined returns a coding of the loaded source that refines some more variables, or nil if it needs no new one.
func (s *source) refined(variables []*Variable) *coding {
	if s.coding == nil {
		return nil
	}
	old := s.coding.Load()
	if old != nil && old.column != nil {
		return nil
	}
	if old != nil {
		variables = append(variables, &old.Finest)
	}
	finest := refinement(variables, s.column)
	if old != nil && len(finest.Bins) <= len(old.Finest.Bins) {
		return nil
	}
	return codingBy(finest, s.column, s.column.Len())
}

// recode takes on a result of refined.
func (s *source) recode(c *coding) {
	if c == nil {
		return
	}
	if c.Bins == nil {
		c.column = s.column.Load()
	}
	s.coding.Store(c)
}

// reader binds a variable to the column that it was learned from, or to the column's coding.
func (s *source) reader(v *Variable) *Reader {
	var c *coding
	if s.coding != nil {
		c = s.coding.Load()
	}
	switch {
	case c == nil:
		return v.Reader(s.column)
	case c.column != nil:
		return v.Reader(c.column)
	}
	return c.reader(v)
}

func newCoding(c *table.Column) *atomic.Pointer[coding] {
	if !c.IsStored() {
		return nil
	}
	return new(atomic.Pointer[coding])
}

// cellsOf returns a design's cells, and makes them in place of those of the design that was used last.
func (s *storedState) cellsOf(d *Design) []Cells {
	s.designing.Lock()
	defer s.designing.Unlock()
	if s.design != d {
		s.design, s.cells = nil, nil
		s.design, s.cells = d, d.makeCells()
	}
	return s.cells
}

// CodingBytes is the memory that stands for the chosen columns of a stored table.
func (e *Encoder) CodingBytes() (bytes int64) {
	for _, s := range e.sources {
		if s.coding == nil || s.coding.Load() == nil {
			continue
		}
		c := s.coding.Load()
		bytes += int64(len(c.Bins))
		if c.column != nil {
			bytes += 8 * int64(c.column.Len())
		}
	}
	return bytes
}
