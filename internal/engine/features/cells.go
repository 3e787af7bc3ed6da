package features

import (
	"slices"
)

// Cells is the base columns of a few neighbouring variables of steps. They depend only on which
// combination of bins a row is in, so a byte for each row stands for them all.
type Cells struct {
	Codes  []uint8     // by development row
	First  int         // the first of the base columns
	Values [][]float64 // of those columns, by code
}

// maxJointCells lets two variables of nine bins share their codes, while a table of pairs of codes stays in cache.
const maxJointCells = 81

// Cells returns all of the base columns but the constant, if they are of steps, and otherwise nil.
func (d *Design) Cells() []Cells { return d.cells }

// addSteps adds a variable's standardised terms themselves.
func (d *Design) addSteps(s *source, u foldVariable) {
	c := Cells{First: d.width, Codes: u.Reader(s.column).AppendBins(nil, d.encoder.development)}
	for j := range u.terms {
		u.parts[j] = []Part{{d.newColumn(), 1}}
	}
	for bin := range int(slices.Max(c.Codes)) + 1 {
		values := make([]float64, len(u.terms))
		for j := range values {
			values[j] = u.terms[j].standardise(u.terms[j].Values[bin])
		}
		c.Values = append(c.Values, values)
	}
	last := len(d.cells) - 1
	if last >= 0 && len(d.cells[last].Values)*len(c.Values) <= maxJointCells {
		d.cells[last].join(c)
	} else {
		d.cells = append(d.cells, c)
	}
}

// join takes in the columns that follow.
func (c *Cells) join(next Cells) {
	for row, code := range next.Codes {
		c.Codes[row] = c.Codes[row]*uint8(len(next.Values)) + code
	}
	var joint [][]float64
	for _, own := range c.Values {
		for _, other := range next.Values {
			joint = append(joint, slices.Concat(own, other))
		}
	}
	c.Values = joint
}

func (c *Cells) fill(dst []float64, width int, rows []int32) {
	for i, row := range rows {
		copy(dst[i*width+c.First:], c.Values[c.Codes[row]])
	}
}

// CodesOf returns the codes of some ascending rows, in buffer unless the rows are consecutive.
func (c *Cells) CodesOf(rows []int32, buffer []uint8) []uint8 {
	if first := int(rows[0]); int(rows[len(rows)-1]) == first+len(rows)-1 {
		return c.Codes[first:][:len(rows)]
	}
	for i, row := range rows {
		buffer[i] = c.Codes[row]
	}
	return buffer[:len(rows)]
}
