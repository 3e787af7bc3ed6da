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
	id       *table.Column                   // nil if the model or the table has none
	columns  []*table.Column                 // by Model.columns
	readers  map[*Predictor]*features.Reader // of the predictors and the watchers
	inFilter []float64                       // by row; nil without a filter

	population []*table.Column // by condition; nil where the table lacks the column
	withPoints [][]*Predictor  // the variables whose points a CSV file gets
}

// findInputs finds and checks the column of each input.
func (m *Model) findInputs(t *table.Table) (*batch, error) {
	b := &batch{Model: m}
	byName := t.ByName()
	if m.ID != "" {
		b.id = byName[m.ID]
	}
	for _, c := range m.conditions {
		b.population = append(b.population, byName[c.warning.Variable])
	}
	var absent []string
	for k := range m.inputs {
		in := &m.inputs[k]
		if byName[in.Name] == nil {
			absent = append(absent, strconv.Quote(in.Name))
			continue
		}
		c, err := in.readColumn(byName[in.Name])
		if err != nil {
			return nil, err
		}
		b.columns = append(b.columns, c)
	}
	if absent != nil {
		return nil, fmt.Errorf("the data lacks %s, which the model needs; names must match exactly, and a column may be blank",
			words.List(absent))
	}
	return b, nil
}

// bind finds the inputs, derives columns from them, and binds the predictors to both.
func (m *Model) bind(t *table.Table) (*batch, error) {
	b, err := m.findInputs(t)
	if err != nil {
		return nil, err
	}
	b.columns, b.inFilter = m.derive(b.columns, t.Rows())
	b.readers = make(map[*Predictor]*features.Reader, len(m.Predictors))
	for _, p := range m.watched() {
		b.readers[p] = p.lookup.Reader(b.columns[p.input])
	}
	return b, nil
}

// watched lists the watchers and the predictors, whose values are all held against development.
func (m *Model) watched() []*Predictor {
	all := slices.Clone(m.watchers)
	for j := range m.Predictors {
		all = append(all, &m.Predictors[j])
	}
	return all
}

// readColumn gives a column the input's type, and the model's own spelling of its levels.
func (in *input) readColumn(c *table.Column) (*table.Column, error) {
	switch {
	case in.Type == table.Text:
		c = c.AsText()
		levels := slices.Clone(c.Levels())
		for i, level := range levels {
			levels[i] = in.respell(level)
		}
		if !slices.Contains(levels, "") {
			return table.NewText(c.Name, c.Codes(), levels), nil
		}
		var kept table.Dictionary
		codes := slices.Clone(c.Codes())
		kept.Recode(codes, levels)
		return table.NewText(c.Name, codes, kept.Levels), nil
	case c.Type == in.Type:
		return c, nil
	case c.IsBlank():
		return table.Blank(c.Name, in.Type, c.Len()), nil
	}
	return nil, fmt.Errorf("column %q is of type %s, and the model needs %ss", in.Name, c.Type, in.Type)
}

// Check refuses a table that lacks an input, or has one of the wrong type.
func (m *Model) Check(t *table.Table) error {
	_, err := m.findInputs(t)
	return err
}

// Predict returns the linear score of the given ascending rows.
func (m *Model) Predict(t *table.Table, rows []int32) ([]float64, error) {
	predict := m.predict
	if t.IsStored() {
		predict = m.predictStored
	}
	eta, err := predict(t, rows)
	if err == nil && m.Kind != treesKind {
		m.snapToPoints(eta)
	}
	return eta, err
}

// storedCells is about how many cells of a stored table are in memory while it is scored.
const storedCells = 1 << 23

func (m *Model) predictStored(t *table.Table, rows []int32) ([]float64, error) {
	inputs := &table.Table{Columns: slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool {
		return !slices.ContainsFunc(m.inputs, func(in input) bool { return in.Name == c.Name })
	})}
	blocks := slices.Collect(slices.Chunk(rows, max(taskRows, storedCells/(len(m.inputs)+1))))
	predict := func(k int) ([]float64, error) {
		return m.predict(inputs.LoadRows(blocks[k]), table.Sequence(len(blocks[k])))
	}
	scores := table.Share(t, "predict", len(blocks), func(k int) []float64 {
		eta, _ := predict(k) // an error cannot be shared, so it is found again below
		return eta
	})
	if k := slices.IndexFunc(scores, func(eta []float64) bool { return eta == nil }); k >= 0 {
		return predict(k)
	}
	return slices.Concat(scores...), nil
}

func (m *Model) predict(t *table.Table, rows []int32) ([]float64, error) {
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
		cards := b.cardsOf(blocks[k])
		for j := range m.Predictors {
			p := &m.Predictors[j]
			for i, in := range b.readers[p].Inputs(blocks[k]) {
				if p.Segment == "" || int(cards[i]) == p.card {
					eta[i] += p.Contribution(in)
				}
			}
		}
	})
	return eta, nil
}

// checkSizes refuses a number that would overflow its row's score. So many rows came before the batch.
func (b *batch) checkSizes(before int) error {
	for k, c := range b.columns {
		in := &b.Model.columns[k]
		rows, values, sparse := c.Sparse()
		if !sparse {
			values = c.Floats()
		}
		row := in.firstOverflow(values)
		if row < 0 {
			continue
		}
		if sparse {
			row = int(rows[row])
		}
		return fmt.Errorf("data row %d, column %q: the number is too large to score; correct it or leave it blank", before+row+1, in.Name)
	}
	return nil
}

// encode fills in a predictor's values for the rows that start at from.
func (b *batch) encode(values []value, p *Predictor, from int) {
	c := b.columns[p.input]
	_, _, sparse := c.Sparse()
	if c.Type == table.Number && !sparse {
		for i, x := range c.Floats()[from:][:len(values)] {
			values[i].Input = p.lookup.Number(x)
			values[i].number = x
		}
		return
	}
	reader := b.readers[p]
	for i := range values {
		values[i] = value{Input: reader.At(int32(from + i))}
		if c.Type == table.Number {
			values[i].number = c.Float(from + i)
		}
	}
}

func (b *batch) predictTrees(rows []int32) []float64 {
	columns := make([]boost.Column, len(b.Predictors))
	parallel.For(len(columns), func(j int) {
		p := &b.Predictors[j]
		columns[j] = p.Column(b.columns[p.input], rows)
	})
	return b.scorer.Predict(columns, len(rows))
}
