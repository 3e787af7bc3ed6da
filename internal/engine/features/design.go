package features

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Design gives base columns of which each of its folds' terms is an affine
// function, so that a solver can carry sums over rows from fold to fold. It
// stores no matrix: Fill reads the table.
type Design struct {
	width      int
	identities []valueColumn // numbers that need no encoding
	coded      []codedColumn
	codings    map[string]*coding // of the variables that have a WoE
	fillers    []filler           // for all other variables
	steps      []stepColumns
	cells      []Cells // of the steps, unless the table is stored
	parts      map[*Fold][][]Part

	encoder *Encoder
	zeros   int // the cells that sparse columns leave out
}

// Part is a base column's share in a standardised term.
type Part struct {
	Column int
	Weight float64
}

// Designs returns a design for each fold. All get the same one unless clipping
// or binning makes the columns differ by fold.
func (e *Encoder) Designs(folds []*Fold) []*Design {
	designs := make([]*Design, len(folds))
	differs := func(v Variable) bool { return v.Classed() || v.Clip != nil }
	overflows := func(d Dropped) bool { return d.Code == CodeTooLarge } // in shared sums it would spoil every term
	needsItsOwn := func(f *Fold) bool {
		return slices.ContainsFunc(f.Variables, differs) || slices.ContainsFunc(f.Dropped, overflows)
	}
	codings := e.woeCodings(folds)
	if slices.ContainsFunc(folds, needsItsOwn) {
		parallel.For(len(folds), func(i int) { designs[i] = e.design(folds[i:i+1], codings) })
		return designs
	}
	shared := e.design(folds, codings)
	for i := range designs {
		designs[i] = shared
	}
	return designs
}

// Width counts the base columns. Column 0 is the constant 1.
func (d *Design) Width() int { return d.width }

// Parts writes each standardised term of f as a weighted sum of base columns.
// The sums hold on every development row.
func (d *Design) Parts(f *Fold) [][]Part { return d.parts[f] }

// foldVariable is a variable as one fold has it: its terms, and the place for their parts.
type foldVariable struct {
	*Variable
	terms []Term
	parts [][]Part
}

func (e *Encoder) design(folds []*Fold, codings map[string]*coding) *Design {
	d := &Design{encoder: e, codings: codings, width: 1, parts: map[*Fold][][]Part{}}
	uses := map[string][]foldVariable{}
	for _, f := range folds {
		parts := make([][]Part, len(f.Terms))
		d.parts[f] = parts
		first := 0
		f.EachTerm(func(j int, v *Variable) {
			t := f.Terms[j]
			parts[j] = []Part{{0, -t.Mean / t.SD}}
			if j+1 == len(f.Terms) || f.Terms[j+1].Variable != v.Name {
				uses[v.Name] = append(uses[v.Name], foldVariable{v, f.Terms[first : j+1], parts[first : j+1]})
				first = j + 1
			}
		})
	}
	sources := e.sources
	for _, made := range folds[0].Derived { // a fold that has any has a design of its own
		sources = append(slices.Clip(sources), e.source(made.Name))
	}
	for _, s := range sources {
		used := uses[s.column.Name]
		switch {
		case len(used) == 0:
		case s.sparse != nil:
			d.addSparse(s, used)
		case s.encoding == Linear:
			d.addNumber(s, used)
		case s.encoding == OneHot:
			d.addClasses(s, used)
		case s.encoding == Steps:
			d.addSteps(used[0])
		default:
			d.addWoE(s, used[0])
		}
	}
	if e.stored == nil {
		d.cells = d.makeCells()
	}
	return d
}

func (d *Design) newColumn() int {
	d.width++
	return d.width - 1
}

// addNumber adds the centred value, which is 0 for blanks and special values,
// and a flag for each of those. A fold's mean-imputing is then affine.
func (d *Design) addNumber(s *source, used []foldVariable) {
	v := used[0].Variable
	lookup := v.Lookup()
	centre, scale := centreAndScale(s.numbers, lookup)
	value := valueColumn{values: s.numbers, centre: centre, scale: scale, column: d.newColumn()}
	flags := make([]int, len(v.Bins)) // by bin; 0 for none
	for bin := 1; bin < len(flags); bin++ {
		if s.holds(v, bin) {
			flags[bin] = d.newColumn()
		}
	}
	hasFlags := d.width > value.column+1
	if lookup.isIdentity() && !hasFlags {
		d.identities = append(d.identities, value)
	} else {
		d.fillers = append(d.fillers, numberFiller(lookup, value, flags))
	}
	for _, u := range used {
		for j, t := range u.terms {
			if t.Bin != ValueTerm {
				u.parts[j] = append(u.parts[j], Part{flags[t.Bin], 1 / t.SD})
				continue
			}
			shift := (t.Mean - centre) / t.SD
			u.parts[j] = []Part{{0, -shift}, {value.column, 1 / scale / t.SD}}
			for _, flag := range flags {
				if flag != 0 {
					u.parts[j] = append(u.parts[j], Part{flag, shift})
				}
			}
		}
	}
}

// holds says whether a development row falls in a number's bin of blanks, or
// of a special value.
func (s *source) holds(v *Variable, bin int) bool {
	if s.ranks == nil {
		return slices.ContainsFunc(s.chunks, func(m moments) bool { return m.missing > 0 })
	}
	return v.Bins[bin].Rows > 0 || slices.Contains(s.ranks.slot, int32(s.ranks.ordinary+bin-1))
}

// centreAndScale returns the median of a sample of x's ordinary values, and the
// power of two nearest to the reciprocal of their typical distance from it.
// Neither heeds an outlier, so float32 keeps the digits of all other rows.
func centreAndScale(x []float64, lookup *Lookup) (centre, scale float64) {
	const size = 255
	isOrdinary := func(x float64) bool { return lookup.Number(x).Bin == 0 }
	var sample []float64
	// Each stretch of rows gives its first ordinary value.
	for stretch := range slices.Chunk(x, len(x)/size+1) {
		i := slices.IndexFunc(stretch, isOrdinary)
		if i >= 0 {
			sample = append(sample, lookup.Number(stretch[i]).Value)
		}
	}
	if len(sample) == 0 {
		return 0, 1
	}
	slices.Sort(sample)
	centre = sample[len(sample)/2]
	var distances []float64
	for _, x := range sample {
		if x != centre {
			distances = append(distances, math.Abs(x-centre))
		}
	}
	for i := 0; i < len(x) && len(distances) == 0; i++ {
		in := lookup.Number(x[i])
		if in.Bin == 0 && in.Value != centre {
			distances = append(distances, math.Abs(in.Value-centre))
		}
	}
	if len(distances) == 0 {
		return centre, 1
	}
	slices.Sort(distances)
	typical := max(distances[(len(distances)-1)/2], 1e-300)
	return centre, math.Ldexp(1, -math.Ilogb(typical))
}

// addClasses adds a flag for each class of levels that every fold treats alike,
// but for the class that no fold flags.
func (d *Design) addClasses(s *source, used []foldVariable) {
	termOf := make([][]int, len(used)) // by fold and code + 1; -1 for none
	for k, u := range used {
		for _, in := range u.Reader(s.column).levels {
			termOf[k] = append(termOf[k], slices.IndexFunc(u.terms, func(t Term) bool { return t.Bin == in.Bin }))
		}
	}
	first := d.width
	columnOf := make([]int, len(termOf[0])) // by code + 1; 0 for none
	classes := map[string]int{}
	for _, code := range s.developmentCodes() {
		var class []byte
		flagged := false
		for k := range used {
			class = binary.AppendVarint(class, int64(termOf[k][code+1]))
			flagged = flagged || termOf[k][code+1] >= 0
		}
		if flagged && classes[string(class)] == 0 {
			classes[string(class)] = d.newColumn()
			for k, u := range used {
				j := termOf[k][code+1]
				if j >= 0 {
					u.parts[j] = append(u.parts[j], Part{d.width - 1, 1 / u.terms[j].SD})
				}
			}
		}
		columnOf[code+1] = classes[string(class)]
	}
	d.fillers = append(d.fillers, classFiller(s.column.Codes(), columnOf, first, d.width))
}

// developmentCodes lists the codes that development rows have, by level and
// then -1 for blanks, so that the file's order decides nothing.
func (s *source) developmentCodes() []int32 {
	const absent = -2
	bySlot := slices.Repeat([]int32{absent}, s.ranks.slots)
	codes := s.column.Codes()
	for row, slot := range s.ranks.slot {
		bySlot[slot] = codes[row]
	}
	return slices.DeleteFunc(bySlot, func(code int32) bool { return code == absent })
}

// addSparse adds a sparse number, whose median is 0 already.
func (d *Design) addSparse(s *source, used []foldVariable) {
	column := d.newColumn()
	scale := math.Ldexp(1, -math.Ilogb(used[0].terms[0].SD))
	for _, u := range used {
		u.parts[0] = append(u.parts[0], Part{column, 1 / scale / u.terms[0].SD})
	}
	d.zeros += len(d.encoder.w) - len(s.sparse.rows)
	d.fillers = append(d.fillers, sparseFiller(s.sparse, scale, column))
}

// Density is the share of the design's cells that its sparse columns do not leave out.
func (d *Design) Density() float64 { return 1 - float64(d.zeros)/float64(d.width*len(d.encoder.w)) }

// Narrow returns a fold with only some of f's variables, and a design for it.
// Its term j is f's term kept[j].
func (d *Design) Narrow(f *Fold, variables map[string]bool) (narrow *Fold, design *Design, kept []int) {
	unwanted := func(v Variable) bool { return !variables[v.Name] }
	narrow = &Fold{Derived: f.Derived, Variables: slices.DeleteFunc(slices.Clone(f.Variables), unwanted)}
	for j, t := range f.Terms {
		if variables[t.Variable] {
			if t.Twin >= 0 {
				t.Twin = slices.Index(kept, t.Twin)
			}
			narrow.Terms = append(narrow.Terms, t)
			kept = append(kept, j)
		}
	}
	return narrow, d.encoder.design([]*Fold{narrow}, d.codings), kept
}
