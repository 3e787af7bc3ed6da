package model

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// taskRows is the unit of parallel work on a table.
const taskRows = 2048

// batch is a model bound to the columns of a table.
type batch struct {
	*Model
	id      *table.Column // nil if the model or the table has none
	columns []*table.Column
	readers []*features.Reader
}

func (m *Model) bind(t *table.Table) (*batch, error) {
	b, byName := &batch{Model: m}, t.ByName()
	if m.ID != "" {
		b.id = byName[m.ID]
	}
	var absent []string
	for j := range m.Predictors {
		p := &m.Predictors[j]
		c := byName[p.Name]
		switch {
		case c == nil:
			absent = append(absent, strconv.Quote(p.Name))
			continue
		case p.Type == table.Text:
			c = p.respelled(c.AsText())
		case c.Type != table.Number && c.IsBlank():
			c = table.Blank(c.Name, table.Number, c.Len())
		case c.Type != table.Number:
			return nil, fmt.Errorf("column %q is of type %s, and the model needs numbers", p.Name, c.Type)
		}
		b.columns, b.readers = append(b.columns, c), append(b.readers, p.Reader(c))
	}
	if absent != nil {
		return nil, fmt.Errorf("the data lacks %s, which the model needs; names must match exactly, and a column may be blank", words.List(absent))
	}
	return b, nil
}

// respelled gives a text column the model's own spelling of its levels.
func (p *Predictor) respelled(c *table.Column) *table.Column {
	levels := slices.Clone(c.Levels())
	for i, level := range levels {
		levels[i] = p.spelling(level)
	}
	return table.NewText(c.Name, c.Codes(), levels)
}

// Check refuses a table that lacks an input, or has one of the wrong type.
func (m *Model) Check(t *table.Table) error {
	_, err := m.bind(t)
	return err
}

// Predict returns the linear score of the given ascending rows.
func (m *Model) Predict(t *table.Table, rows []int32) ([]float64, error) {
	b, err := m.bind(t)
	if err != nil {
		return nil, err
	}
	if m.Kind == treesKind {
		return b.predictTrees(rows), nil
	}
	eta := slices.Repeat([]float64{m.Intercept}, len(rows))
	blocks := slices.Collect(slices.Chunk(rows, taskRows))
	parallel.For(len(blocks), func(k int) {
		eta := eta[k*taskRows:]
		for j, reader := range b.readers {
			p := &m.Predictors[j]
			for i, in := range reader.Inputs(blocks[k]) {
				eta[i] += p.Contribution(in)
			}
		}
	})
	return eta, nil
}

// checkSizes refuses a number that would overflow its row's score.
func (b *batch) checkSizes() error {
	for j, c := range b.columns {
		p := &b.Predictors[j]
		rows, values, sparse := c.Sparse()
		if !sparse {
			values = c.Floats()
		}
		for row, x := range values {
			if tooLarge(p.Coefficient*x) && tooLarge(p.Contribution(p.Number(x))) {
				if sparse {
					row = int(rows[row])
				}
				return fmt.Errorf("data row %d, column %q: the number is too large to score; correct it or leave it blank", row+1, p.Name)
			}
		}
	}
	return nil
}

// read fills in a predictor's values for the rows that start at from.
func (b *batch) read(values []value, predictor, from int) {
	c, reader := b.columns[predictor], b.readers[predictor]
	if _, _, sparse := c.Sparse(); c.Type == table.Number && !sparse {
		v := &b.Predictors[predictor].Variable
		for i, x := range c.Floats()[from:][:len(values)] {
			values[i].Input, values[i].number = v.Number(x), x
		}
		return
	}
	for i := range values {
		if values[i] = (value{Input: reader.At(int32(from + i))}); c.Type == table.Number {
			values[i].number = c.Float(from + i)
		}
	}
}

func (b *batch) predictTrees(rows []int32) []float64 {
	columns := make([]boost.Column, len(b.columns))
	parallel.For(len(columns), func(j int) { columns[j] = b.Predictors[j].Column(b.columns[j], rows) })
	return b.scorer.Predict(columns, len(rows))
}
