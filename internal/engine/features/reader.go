package features

import (
	"iter"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Reader encodes the rows of a column by a variable.
type Reader struct {
	lookup  *Lookup
	numbers []float64
	sparse  *table.Column // in place of numbers
	codes   []int32
	levels  []Input // by code + 1, so that blanks come first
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
	if r.numbers == nil || len(l.cuts) == 0 {
		for _, row := range rows {
			bins = append(bins, uint8(r.At(row).Bin))
		}
		return bins
	}
	if len(l.cuts) < fewCuts {
		return r.appendFewBins(bins, rows)
	}
	g := newGuideTable(l.cuts)
	var binOfRange [boost.MaxBins]uint8
	for k, in := range l.rangeInputs {
		binOfRange[k] = uint8(in.Bin)
	}
	for _, row := range rows {
		x := r.numbers[row]
		k := g.guess(x)
		if g.edges[k] <= x && x < g.edges[k+1] && !slices.Contains(l.special, x) {
			bins = append(bins, binOfRange[uint8(k)])
		} else {
			bins = append(bins, uint8(l.Number(x).Bin))
		}
	}
	return bins
}

const fewCuts = 8

// appendFewBins is AppendBins for a number with under fewCuts cuts, by a binary search of three steps and no branch.
func (r *Reader) appendFewBins(bins []uint8, rows []int32) []uint8 {
	l := r.lookup
	var cuts [fewCuts]float64
	var binOfRange [fewCuts]uint8
	for k := range cuts {
		cuts[k] = math.NaN() // which no number reaches
	}
	copy(cuts[:], l.cuts)
	for k, in := range l.rangeInputs {
		binOfRange[k] = uint8(in.Bin)
	}
	first := len(bins)
	bins = bins[:first+len(rows)]
	out, numbers, hasSpecial := bins[first:], r.numbers, len(l.special) > 0
	for i, row := range rows {
		x := numbers[row]
		k := 4 * reaches(x, cuts[3])
		k += 2 * reaches(x, cuts[(k+1)%fewCuts])
		k += reaches(x, cuts[k%fewCuts])
		out[i] = binOfRange[k%fewCuts]
		if math.IsNaN(x) || hasSpecial && slices.Contains(l.special, x) {
			out[i] = uint8(l.Number(x).Bin)
		}
	}
	return bins
}

// reaches is 1 if x is at least cut. Written so, it compiles without a branch.
func reaches(x, cut float64) uint {
	if cut <= x {
		return 1
	}
	return 0
}

// guideTable is an indexed search (Chen and Asau, 1974). It parts the span of
// some cuts into cells of equal width. Few cells hold more than one cut, so one
// comparison finds the range of nearly any number.
type guideTable struct {
	edges  []float64             // the cuts, between the infinities
	scale  float64               // cells for each unit
	before [guideCells + 1]uint8 // how many cuts lie in earlier cells
}

const guideCells = 1024

func newGuideTable(cuts []float64) *guideTable {
	g := &guideTable{
		edges: slices.Concat([]float64{math.Inf(-1)}, cuts, []float64{math.Inf(1)}),
		scale: guideCells / (cuts[len(cuts)-1] - cuts[0]),
	}
	n := 0
	for cell := range g.before {
		for n < len(cuts)-1 && (cuts[n]-cuts[0])*g.scale < float64(cell) {
			n++
		}
		g.before[cell] = uint8(n)
	}
	return g
}

// guess returns the range that x is likely to be in. The caller checks it.
func (g *guideTable) guess(x float64) int {
	cell := min(max(int((x-g.edges[1])*g.scale), 0), guideCells)
	k := int(g.before[cell])
	return k + int(reaches(x, g.edges[k+1]))
}
