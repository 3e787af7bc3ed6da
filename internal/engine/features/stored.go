package features

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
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

// coding gives each row of a stored column its bin in a variable that refines the bins of every fold so far.
type coding struct {
	Finest Variable
	Bins   []uint8       // nil if a byte cannot tell the bins apart
	column *table.Column // which is then held in their place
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
	switch {
	case len(finest.Bins) > math.MaxUint8+1:
		return &coding{Finest: finest}
	case old == nil || len(finest.Bins) > len(old.Finest.Bins):
		return &coding{Finest: finest, Bins: finest.Reader(s.column).allBins(s.column.Len())}
	}
	return nil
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

// refinement returns the variable with the fewest bins of which each lies within one bin of each of some variables.
func refinement(variables []*Variable, c *table.Column) Variable {
	finest := Variable{Name: c.Name, Type: c.Type, Encoding: Steps, Special: variables[0].Special}
	if c.Type != table.Text {
		var cuts []float64
		for _, v := range variables {
			cuts = append(cuts, v.Cuts...)
		}
		slices.Sort(cuts)
		return finest.WithCuts(slices.Compact(cuts))
	}
	keys := make([]string, len(c.Levels()))
	for _, v := range variables {
		lookup := v.Lookup()
		for k, level := range c.Levels() {
			keys[k] += fmt.Sprint(lookup.Level(level).Bin, ",")
		}
	}
	groups := map[string][]string{}
	for k, level := range c.Levels() {
		groups[keys[k]] = append(groups[keys[k]], level)
	}
	finest.textBins(slices.Collect(maps.Values(groups)), 0)
	return finest
}

// allBins is AppendBins for the first n rows.
func (r *Reader) allBins(n int) []uint8 {
	const block = 1 << 16
	bins := make([]uint8, n)
	parallel.For((n+block-1)/block, func(k int) {
		rows := table.Sequence(min(block, n-k*block))
		for i := range rows {
			rows[i] += int32(k * block)
		}
		r.AppendBins(bins[k*block:][:0], rows)
	})
	return bins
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
	l := v.Lookup()
	r := &Reader{lookup: l, coded: c.Bins}
	finest := &c.Finest
	for bin, b := range finest.Bins {
		var in Input
		switch {
		case bin == finest.Missing():
			in = l.blank
		case v.Type == table.Text && len(b.Levels) > 0:
			in = l.Level(b.Levels[0])
		case v.Type == table.Text: // no row has an unseen level
		case bin > len(finest.Cuts):
			in = l.Number(finest.Special[bin-len(finest.Cuts)-1])
		case bin > 0:
			in = l.rangeInputs[kernel.Range(finest.Cuts[bin-1], l.cuts)]
		default:
			in = l.rangeInputs[0]
		}
		r.byCode = append(r.byCode, in)
	}
	return r
}

func (r *Reader) appendCodedBins(bins []uint8, rows []int32) []uint8 {
	var binOf [math.MaxUint8 + 1]uint8
	for code, in := range r.byCode {
		binOf[code] = uint8(in.Bin)
	}
	first := len(bins)
	bins = bins[:first+len(rows)]
	out, coded := bins[first:], r.coded
	for i, row := range rows {
		out[i] = binOf[coded[row]]
	}
	return bins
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
