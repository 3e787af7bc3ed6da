package features

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// valueColumn is the base column of a linear number: (x - centre) * scale.
type valueColumn struct {
	values        []float64
	centre, scale float64
	column        int
}

// filler writes one variable's base columns for some rows.
type filler func(dst []float64, width int, rows []int32)

// Fill writes the base columns of some development rows to x. It is fastest on a
// block of consecutive rows, allocates nothing and may be called concurrently.
func (d *Design) Fill(x *kernel.Matrix[float64], rows []int32) {
	dst, stride := x.Flat()
	FillCoded(d, x, rows)
	consecutive := len(rows) > 0
	for i, row := range rows {
		consecutive = consecutive && row == rows[0]+int32(i)
	}
	for rest := d.identities; len(rest) > 0; {
		first := &rest[0]
		fourAdjacent := len(rest) >= 4 && rest[3].column == first.column+3
		if consecutive && fourAdjacent {
			var q kernel.Quartet
			for j := range q.Columns {
				q.Columns[j] = rest[j].values[rows[0]:][:len(rows)]
				q.Centre[j], q.Scale[j] = rest[j].centre, rest[j].scale
			}
			q.Interleave(dst[first.column:], stride)
			rest = rest[4:]
			continue
		}
		for i, row := range rows {
			dst[i*stride+first.column] = first.base(first.values[row])
		}
		rest = rest[1:]
	}
	for _, c := range d.Cells() {
		c.fill(dst, stride, rows)
	}
	for _, fill := range d.fillers {
		fill(dst, stride, rows)
	}
}

func (c *valueColumn) base(x float64) float64 { return (x - c.centre) * c.scale }

// numberFiller writes a value column and the flags that follow it.
func numberFiller(lookup *Lookup, value valueColumn, flags []int) filler {
	last := max(value.column, slices.Max(flags))
	return func(dst []float64, width int, rows []int32) {
		for i, row := range rows {
			out := dst[i*width:]
			for k := value.column; k <= last; k++ {
				out[k] = 0
			}
			in := lookup.Number(value.values[row])
			if in.Bin == 0 {
				out[value.column] = value.base(in.Value)
			} else if flags[in.Bin] != 0 {
				out[flags[in.Bin]] = 1
			}
		}
	}
}

// sparseFiller writes a sparse number, whose encoding is the identity.
func sparseFiller(nonZeros *entries, scale float64, column int) filler {
	return func(dst []float64, width int, rows []int32) {
		for i := range rows {
			dst[i*width+column] = 0
		}
		for i, x := range nonZeros.among(rows) {
			dst[i*width+column] = x * scale
		}
	}
}

// classFiller writes the flags from first up to end. A level without one sets
// column 0, which is 1 already.
func classFiller(codes []int32, columnOf []int, first, end int) filler {
	return func(dst []float64, width int, rows []int32) {
		for i, row := range rows {
			out := dst[i*width:]
			clear(out[first:end])
			out[columnOf[codes[row]+1]] = 1
		}
	}
}

// readerFiller writes a standardised term of any variable.
func readerFiller(r *Reader, term *Term, column int) filler {
	return func(dst []float64, width int, rows []int32) {
		for i, row := range rows {
			dst[i*width+column] = term.standardise(term.Of(r.At(row)))
		}
	}
}
