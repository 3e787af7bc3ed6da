package features

import (
	"iter"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Reader encodes the rows of a column by a variable.
type Reader struct {
	lookup  *Lookup
	numbers []float64
	sparse  *table.Column // in place of numbers
	codes   []int32
	levels  []Input // by code + 1, so that blanks come first

	// In place of them all, of a stored column's coding:
	coded  []uint8
	byCode []Input
}

// Reader binds the variable to a column of its own type.
func (v *Variable) Reader(c *table.Column) *Reader { return v.Lookup().Reader(c) }

// Reader binds the lookup to a column of its variable's type.
func (l *Lookup) Reader(c *table.Column) *Reader {
	if _, _, sparse := c.Sparse(); sparse {
		return &Reader{lookup: l, sparse: c}
	}
	if l.levels == nil {
		return &Reader{lookup: l, numbers: c.Floats()}
	}
	r := &Reader{lookup: l, codes: c.Codes(), levels: make([]Input, 1+len(c.Levels()))}
	r.levels[0] = l.blank
	for code, level := range c.Levels() {
		r.levels[code+1] = l.Level(level)
	}
	return r
}

// At encodes one row.
func (r *Reader) At(row int32) Input {
	if r.levels != nil {
		return r.levels[r.codes[row]+1]
	}
	if r.coded != nil {
		return r.byCode[r.coded[row]]
	}
	if r.sparse != nil {
		return r.lookup.Number(r.sparse.Float(int(row)))
	}
	return r.lookup.Number(r.numbers[row])
}

// Inputs yields the input of each of some ascending rows, by its place there. It
// may pass over the zeros of a linear number, which add nothing to any score.
func (r *Reader) Inputs(rows []int32) iter.Seq2[int, Input] {
	return func(yield func(int, Input) bool) {
		if r.sparse != nil && r.lookup.continuous && r.lookup.Number(0) == (Input{}) {
			stored, values, _ := r.sparse.Sparse()
			for i, x := range (entries{stored, values}).among(rows) {
				if !yield(i, r.lookup.Number(x)) {
					return
				}
			}
			return
		}
		// Most numbers stand for themselves, which spares two calls for each.
		identity := r.numbers != nil && r.lookup.isIdentity()
		for i, row := range rows {
			var in Input
			if identity && !math.IsNaN(r.numbers[row]) {
				in.Value = r.numbers[row]
			} else {
				in = r.At(row)
			}
			if !yield(i, in) {
				return
			}
		}
	}
}

// AppendBins is At for many rows of a variable of at most 256 bins.
func (r *Reader) AppendBins(bins []uint8, rows []int32) []uint8 {
	bins = slices.Grow(bins, len(rows))
	l := r.lookup
	if r.coded != nil {
		return r.appendCodedBins(bins, rows)
	}
	if r.numbers == nil || len(l.cuts) > kernel.MaxCuts {
		for _, row := range rows {
			bins = append(bins, uint8(r.At(row).Bin))
		}
		return bins
	}
	var binOfRange [boost.MaxBins]uint8
	for k, in := range l.rangeInputs {
		binOfRange[k] = uint8(in.Bin)
	}
	binOfRange[len(l.cuts)+1] = uint8(l.blank.Bin)
	var buffer [512]float64
	for block := range slices.Chunk(rows, len(buffer)) {
		x := buffer[:len(block)]
		for i, row := range block {
			x[i] = r.numbers[row]
		}
		out := bins[len(bins):][:len(x)]
		kernel.Ranges(out, x, l.cuts)
		for i, k := range out {
			out[i] = binOfRange[k]
		}
		for k, special := range l.special {
			for i, v := range x {
				if v == special {
					out[i] = uint8(l.specialInputs[k].Bin)
				}
			}
		}
		bins = bins[:len(bins)+len(x)]
	}
	return bins
}
