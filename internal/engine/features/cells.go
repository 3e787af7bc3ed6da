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
func (d *Design) Cells() []Cells {
	if d.encoder.stored != nil && d.steps != nil {
		return d.encoder.stored.cellsOf(d)
	}
	return d.cells
}

// stepColumns is a variable of steps, and the first of its base columns.
type stepColumns struct {
	foldVariable
	first int
}

// addSteps adds a variable's standardised terms themselves.
func (d *Design) addSteps(u foldVariable) {
	d.steps = append(d.steps, stepColumns{u, d.width})
	for j := range u.terms {
		u.parts[j] = []Part{{d.newColumn(), 1}}
	}
}

func (d *Design) makeCells() (cells []Cells) {
	for _, u := range d.steps {
		c := u.cells(d.encoder)
		last := len(cells) - 1
		if last >= 0 && len(cells[last].Values)*len(c.Values) <= maxJointCells {
			cells[last].join(c)
		} else {
			cells = append(cells, c)
		}
	}
	return cells
}

func (u stepColumns) cells(e *Encoder) Cells {
	c := Cells{First: u.first, Codes: e.Reader(u.Variable).AppendBins(nil, e.development)}
	for bin := range int(slices.Max(c.Codes)) + 1 {
		values := make([]float64, len(u.terms))
		for j := range values {
			values[j] = u.terms[j].standardise(u.terms[j].Values[bin])
		}
		c.Values = append(c.Values, values)
	}
	return c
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
func (c *Cells) CodesOf(rows []int32, buffer []uint8) []uint8 { return codesOf(c.Codes, rows, buffer) }

func codesOf(codes []uint8, rows []int32, buffer []uint8) []uint8 {
	if first := int(rows[0]); int(rows[len(rows)-1]) == first+len(rows)-1 {
		return codes[first:][:len(rows)]
	}
	for i, row := range rows {
		buffer[i] = codes[row]
	}
	return buffer[:len(rows)]
}
