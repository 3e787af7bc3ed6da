package features

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// coding gives each row of a column its bin in a variable that refines the bins of several folds.
type coding struct {
	Finest Variable
	Bins   []uint8       // nil if a byte cannot tell the bins apart
	column *table.Column // a stored one is then held in their place
}

// codingBy codes the first so many rows of a column.
func codingBy(finest Variable, c *table.Column, rows int) *coding {
	if len(finest.Bins) > math.MaxUint8+1 {
		return &coding{Finest: finest}
	}
	return &coding{Finest: finest, Bins: finest.Reader(c).allBins(rows)}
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
	const rowsPerTask = 1 << 16
	bins := make([]uint8, n)
	parallel.For((n+rowsPerTask-1)/rowsPerTask, func(task int) {
		var rows [1024]int32
		end := min(n, (task+1)*rowsPerTask)
		for from := task * rowsPerTask; from < end; from += len(rows) {
			for i := range rows {
				rows[i] = int32(from + i)
			}
			r.AppendBins(bins[from:from], rows[:min(len(rows), end-from)])
		}
	})
	return bins
}

// reader binds one of the variables that the coding refines to its bins.
func (c *coding) reader(v *Variable) *Reader {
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
