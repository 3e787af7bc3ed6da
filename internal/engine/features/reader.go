package features

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Reader encodes the rows of a column by a variable.
type Reader struct {
	variable *Variable
	numbers  []float64
	sparse   *table.Column // in place of numbers
	codes    []int32
	levels   []Input // by code + 1, so that blanks come first
}

// Reader binds the variable to a column of its own type.
func (v *Variable) Reader(c *table.Column) *Reader {
	if _, _, sparse := c.Sparse(); sparse {
		return &Reader{variable: v, sparse: c}
	}
	if v.Type == table.Number {
		return &Reader{variable: v, numbers: c.Floats()}
	}
	r := &Reader{variable: v, codes: c.Codes(), levels: make([]Input, 1+len(c.Levels()))}
	r.levels[0] = v.Binned(v.Missing())
	for code, level := range c.Levels() {
		r.levels[code+1] = v.Level(level)
	}
	return r
}

// At encodes one row.
func (r *Reader) At(row int32) Input {
	if r.levels != nil {
		return r.levels[r.codes[row]+1]
	}
	if r.sparse != nil {
		return r.variable.Number(r.sparse.Float(int(row)))
	}
	return r.variable.Number(r.numbers[row])
}

// appendBins is At for many rows of a variable that trees use.
func (r *Reader) appendBins(bins []uint8, rows []int32) []uint8 {
	bins = slices.Grow(bins, len(rows))
	v := r.variable
	if r.numbers == nil || len(v.Cuts) == 0 {
		for _, row := range rows {
			bins = append(bins, uint8(r.At(row).Bin))
		}
		return bins
	}
	g := newGuide(v.Cuts)
	for _, row := range rows {
		x := r.numbers[row]
		bin := g.guess(x)
		if !(g.edges[bin] <= x && x < g.edges[bin+1]) || slices.Contains(v.Special, x) {
			bin = v.Number(x).Bin
		}
		bins = append(bins, uint8(bin))
	}
	return bins
}

// guide parts the span of some cuts into equal stretches. Few hold more than
// one cut, so one comparison finds the range of nearly any number.
type guide struct {
	edges  []float64 // the cuts, between the infinities
	scale  float64
	before [stretches + 1]uint8 // how many cuts lie in earlier stretches
}

const stretches = 1024

func newGuide(cuts []float64) *guide {
	g := &guide{edges: slices.Concat([]float64{math.Inf(-1)}, cuts, []float64{math.Inf(1)}), scale: stretches / (cuts[len(cuts)-1] - cuts[0])}
	n := 0
	for k := range g.before {
		for n < len(cuts)-1 && (cuts[n]-cuts[0])*g.scale < float64(k) {
			n++
		}
		g.before[k] = uint8(n)
	}
	return g
}

func (g *guide) guess(x float64) int {
	bin, passed := int(g.before[min(max(int((x-g.edges[1])*g.scale), 0), stretches)]), 0
	if g.edges[bin+1] <= x {
		passed = 1
	}
	return bin + passed
}
