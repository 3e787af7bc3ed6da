package features

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// plainColumn is a number with no blanks among the development rows.
type plainColumn struct {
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
	consecutive := len(rows) > 0
	for i, row := range rows {
		dst[i*stride] = 1
		consecutive = consecutive && row == rows[0]+int32(i)
	}
	for plain := d.plain; len(plain) > 0; {
		first := &plain[0]
		if consecutive && len(plain) >= 4 && plain[3].column == first.column+3 {
			var q kernel.Quartet
			for j := range q.Columns {
				q.Columns[j], q.Centre[j], q.Scale[j] = plain[j].values[rows[0]:][:len(rows)], plain[j].centre, plain[j].scale
			}
			q.Interleave(dst[first.column:], stride)
			plain = plain[4:]
			continue
		}
		for i, row := range rows {
			dst[i*stride+first.column] = first.base(first.values[row])
		}
		plain = plain[1:]
	}
	for _, fill := range d.others {
		fill(dst, stride, rows)
	}
}

func (p *plainColumn) base(x float64) float64 { return (x - p.centre) * p.scale }

// numberFiller writes a value column and the flags that follow it.
func numberFiller(v *Variable, value plainColumn, flags []int) filler {
	last := value.column
	for _, flag := range flags {
		last = max(last, flag)
	}
	return func(dst []float64, width int, rows []int32) {
		for i, row := range rows {
			out := dst[i*width:]
			for k := value.column; k <= last; k++ {
				out[k] = 0
			}
			if in := v.Number(value.values[row]); in.Bin == 0 {
				out[value.column] = value.base(in.Value)
			} else if flag := flags[in.Bin]; flag != 0 {
				out[flag] = 1
			}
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

// levelFiller writes the value of each row's level, which values has by code + 1.
func levelFiller(codes []int32, values []float64, column int) filler {
	return func(dst []float64, width int, rows []int32) {
		for i, row := range rows {
			dst[i*width+column] = values[codes[row]+1]
		}
	}
}

// binFiller writes the value of each row's bin. A number's bins rise with its
// slots, so a small table of slots all but finds the bin, with no search.
func binFiller(v *Variable, r *ranks, values []float64, column int) filler {
	var ends []int32 // the first slot past each bin
	for _, cut := range v.Cuts {
		end, _ := slices.BinarySearch(r.numbers, cut)
		ends = append(ends, int32(end))
	}
	for end := r.ordinary; end <= r.slots; end++ {
		ends = append(ends, int32(end))
	}
	var start [512]uint8
	shift, bin := max(0, math.Ilogb(float64(r.slots))-8), 0
	for k := 0; k<<shift < r.slots; k++ {
		for int32(k<<shift) >= ends[bin] {
			bin++
		}
		start[k] = uint8(bin)
	}
	return func(dst []float64, width int, rows []int32) {
		slots := r.slot
		for i, row := range rows {
			slot := slots[row]
			bin := int(start[slot>>(shift&31)])
			for slot >= ends[bin] {
				bin++
			}
			dst[i*width+column] = values[bin]
		}
	}
}
