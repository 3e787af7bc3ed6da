package features

import (
	"iter"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Column is a standardised term on some rows: Offset in all of them, plus Values
// at Places among them. Without Places, Values has every row, and a kernel's padding.
type Column struct {
	Offset float64
	Places []int32
	Values []float64
}

// Dot multiplies the Values by a padded vector that has an entry for each row.
func (c *Column) Dot(v []float64) (sum float64) {
	if len(c.Places) != len(c.Values) {
		return kernel.Dot(c.Values, v)
	}
	// Two sums, so that no addition waits for the last.
	places, values := c.Places, c.Values
	other := 0.0
	k := len(places) - 1
	for ; k > 0; k -= 2 {
		sum += values[k] * v[places[k]]
		other += values[k-1] * v[places[k-1]]
	}
	if k == 0 {
		sum += values[0] * v[places[0]]
	}
	return sum + other
}

// AddTo adds a multiple of the Values to such a vector.
func (c *Column) AddTo(v []float64, a float64) {
	if len(c.Places) != len(c.Values) {
		kernel.Axpy(v, a, c.Values)
		return
	}
	values := c.Values
	for k, place := range c.Places {
		v[place] += a * values[k]
	}
}

// StandardColumns returns the constant 1 and then f's terms, on some development
// rows. Sparse numbers and flags keep only their non-zeros.
func (d *Design) StandardColumns(f *Fold, rows []int32) []Column {
	e := d.encoder
	columns := make([]Column, 1+len(f.Terms))
	columns[0].Offset = 1
	// Sparse columns lie end to end, so that a pass over them streams.
	size := 0
	for _, s := range e.sources {
		if s.sparse != nil {
			size += len(s.sparse.rows)
		}
	}
	places := placesOf(rows, len(e.w))
	at, values := make([]int32, 0, size), make([]float64, 0, size)
	var dense []func()
	f.EachTerm(func(j int, v *Variable) {
		t := &f.Terms[j]
		s := e.source(v.Name)
		if s.sparse == nil {
			dense = append(dense, func() { columns[j+1] = t.column(s.reader(v), rows) })
			return
		}
		from := len(at)
		for place, x := range s.sparse.placed(places) {
			at = append(at, place)
			values = append(values, x/t.SD)
		}
		columns[j+1] = Column{Offset: -t.Mean / t.SD, Places: at[from:], Values: values[from:]}
	})
	parallel.For(len(dense), func(k int) { dense[k]() })
	return columns
}

func (t *Term) column(r *Reader, rows []int32) Column {
	if t.Bin == ValueTerm {
		c := Column{Values: kernel.NewVector[float64](len(rows))}
		for i, row := range rows {
			c.Values[i] = t.standardise(t.Of(r.At(row)))
		}
		return c
	}
	c := Column{Offset: -t.Mean / t.SD}
	for i, row := range rows {
		if r.At(row).Bin == t.Bin {
			c.Places = append(c.Places, int32(i))
			c.Values = append(c.Values, 1/t.SD)
		}
	}
	return c
}

// Flagged yields those of some development rows that fall in one bin of a variable.
func (d *Design) Flagged(v *Variable, bin int, rows []int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		r := d.encoder.Reader(v)
		for _, row := range rows {
			if r.At(row).Bin == bin && !yield(row) {
				return
			}
		}
	}
}
