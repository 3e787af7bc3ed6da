package features

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Each fold has its own WoE, but all of them share a byte for each row and variable.

// codedColumn is a base column that is a look-up of each row's code.
type codedColumn struct {
	column int
	codes  []uint8
	double *[math.MaxUint8 + 1]float64
	single *[math.MaxUint8 + 1]float32
}

// woeCodings codes the development rows of each variable that has a WoE in any of some folds.
func (e *Encoder) woeCodings(folds []*Fold) map[string]*coding {
	var names []string
	uses := map[string][]*Variable{}
	for _, f := range folds {
		for k := range f.Variables {
			v := &f.Variables[k]
			if v.Encoding != WoE {
				continue
			}
			if uses[v.Name] == nil {
				names = append(names, v.Name)
			}
			uses[v.Name] = append(uses[v.Name], v)
		}
	}
	all := make([]*coding, len(names))
	parallel.For(len(names), func(j int) {
		c := e.source(names[j]).column
		all[j] = codingBy(refinement(uses[c.Name], c), c, len(e.w))
	})
	codings := make(map[string]*coding, len(names))
	for j, name := range names {
		codings[name] = all[j]
	}
	return codings
}

// addWoE adds the standardised term itself.
func (d *Design) addWoE(s *source, u foldVariable) {
	column := d.newColumn()
	u.parts[0] = []Part{{column, 1}}
	term, coding := &u.terms[0], d.codings[u.Name]
	if coding.Bins == nil {
		d.fillers = append(d.fillers, readerFiller(u.Reader(s.column), term, column))
		return
	}
	c := codedColumn{column, coding.Bins, new([math.MaxUint8 + 1]float64), new([math.MaxUint8 + 1]float32)}
	for code, in := range coding.reader(u.Variable).byCode {
		c.double[code] = term.standardise(in.Value)
		c.single[code] = float32(c.double[code])
	}
	d.coded = append(d.coded, c)
}

// IsCoded reports whether FillCoded writes all of the base columns.
func (d *Design) IsCoded() bool { return len(d.coded) == d.width-1 }

// FillCoded is Fill, in either precision, for the constant and the columns of WoE. The rows ascend, and are at most a block.
func FillCoded[T kernel.Float](d *Design, x *kernel.Matrix[T], rows []int32) {
	dst, stride := x.Flat()
	for i := range rows {
		dst[i*stride] = 1
	}
	if len(rows) == 0 {
		return
	}
	var buffer [kernel.Block]uint8
	for _, c := range d.coded {
		values, isDouble := any(c.double).(*[math.MaxUint8 + 1]T)
		if !isDouble {
			values = any(c.single).(*[math.MaxUint8 + 1]T)
		}
		at := c.column
		for _, code := range codesOf(c.codes, rows, buffer[:]) {
			dst[at] = values[code]
			at += stride
		}
	}
}
