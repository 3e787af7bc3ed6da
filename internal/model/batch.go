package model

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/words"
)

// blockRows is the unit of parallel work on a table.
const blockRows = 2048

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
	blocks := slices.Collect(slices.Chunk(rows, blockRows))
	parallel.For(len(blocks), func(k int) {
		eta := eta[k*blockRows:]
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

// scoreRow fills in r, using values as scratch.
func (b *batch) scoreRow(r *Result, row int, values []value) {
	for j, reader := range b.readers {
		values[j].Input = reader.At(int32(row))
		if c := b.columns[j]; c.Type == table.Number {
			values[j].number = c.Float(row)
		}
	}
	b.score(r, values)
}

// WriteCSV scores every row of t, in order, and returns a line for the commonest
// warnings with their counts. Bad input is refused before anything is written.
func (m *Model) WriteCSV(w io.Writer, t *table.Table) (warnings []string, err error) {
	b, err := m.bind(t)
	if err == nil {
		err = b.checkSizes()
	}
	if err != nil {
		return nil, err
	}
	if err := csv.NewWriter(w).WriteAll([][]string{b.header()}); err != nil {
		return nil, err
	}
	var texts [32]bytes.Buffer
	var counts [len(texts)]map[string]int
	total := map[string]int{}
	for from := 0; from < t.Rows(); from += len(texts) * blockRows {
		parallel.For(len(texts), func(k int) {
			start := from + k*blockRows
			counts[k] = b.writeRows(&texts[k], start, min(start+blockRows, t.Rows()))
		})
		for k := range texts {
			if _, err := texts[k].WriteTo(w); err != nil {
				return nil, err
			}
			for text, n := range counts[k] {
				total[text] += n
			}
		}
	}
	if m.ID != "" && b.id == nil {
		warnings = append(warnings, fmt.Sprintf("the data has no column %q, so the scores have no ids", m.ID))
	}
	return append(warnings, summarise(total, t.Rows())...), nil
}

// summarise lists the commonest warnings; a wide model can have thousands.
func summarise(counts map[string]int, rows int) (lines []string) {
	const most = 20
	texts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, text := range texts {
		if i == most {
			return append(lines, fmt.Sprintf("and %s, none in more rows than these", words.Count(len(texts)-most, "other warning")))
		}
		lines = append(lines, fmt.Sprintf("%s (%d of %d rows)", text, counts[text], rows))
	}
	return lines
}

func (b *batch) header() (names []string) {
	if b.id != nil {
		names = append(names, table.SafeCell(b.id.Name))
	}
	names = append(names, "prediction")
	if b.Scorecard != nil {
		names = append(names, "score", "grade")
		for k := range maxReasons {
			names = append(names, "reason_"+strconv.Itoa(k+1))
		}
	}
	return names
}

func (b *batch) writeRows(text *bytes.Buffer, from, to int) (warnings map[string]int) {
	var r Result
	out, values, warnings := csv.NewWriter(text), make([]value, len(b.Predictors)), map[string]int{}
	record := b.header()
	for row := from; row < to; row++ {
		b.scoreRow(&r, row, values)
		clear(record)
		cells := record[:0]
		if b.id != nil {
			cells = append(cells, table.SafeCell(b.id.String(row)))
		}
		cells = append(cells, table.FormatNumber(r.Prediction))
		if r.Score != nil {
			cells = append(cells, table.FormatNumber(*r.Score), table.SafeCell(r.Grade))
		}
		for k, reason := range r.Reasons {
			record[len(cells)+k] = table.SafeCell(reason.Text)
		}
		for _, warning := range r.Warnings {
			warnings[warning.Text]++
		}
		_ = out.Write(record) // a buffer takes every write
	}
	out.Flush()
	return warnings
}
