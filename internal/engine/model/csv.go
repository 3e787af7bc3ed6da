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

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// WriteScores scores every row of t as CSV, with a column of each variable's points if they are asked for. It returns
// a line for the commonest warnings with their counts. Bad input is refused before anything is written.
func (m *Model) WriteScores(w io.Writer, t *table.Table, points bool) (warnings []string, err error) {
	return m.WriteBlocks(w, OneBlock(t), points)
}

// WriteBlocks is WriteScores for rows that are not all in memory. Call CheckBlocks first, or a fault
// in a later block will follow the scores of the earlier ones.
func (m *Model) WriteBlocks(w io.Writer, blocks Blocks, points bool) (warnings []string, err error) {
	if points && (m.Scorecard == nil || m.Kind == treesKind) {
		return nil, usererr.InvalidSetting.Errorf("points", "only a linear model of a binary outcome has points; score this one without `points`")
	}
	out := scoresWriter{Writer: w, warnings: map[string]int{}}
	err = m.eachBatch(blocks, func(b *batch, first int, t *table.Table) error {
		if points {
			b.withPoints = m.byVariable()
		}
		if first == 0 {
			if err := csv.NewWriter(w).WriteAll([][]string{b.header()}); err != nil {
				return err
			}
		}
		return out.write(b, t.Rows())
	})
	if err != nil {
		return nil, err
	}
	if m.ID != "" && !out.hasIDs {
		warnings = append(warnings, fmt.Sprintf("the data has no column %q, so the scores have no ids", m.ID))
	}
	if out.escapedIDs {
		warnings = append(warnings, "some ids could run as formulas, so they have an apostrophe before them; remove it to join them")
	}
	return append(warnings, summarise(out.warnings, out.rows)...), nil
}

// scoresWriter writes the scores of one batch after another, and keeps what is to be said of them all.
type scoresWriter struct {
	io.Writer
	texts [32]bytes.Buffer

	rows               int
	warnings           map[string]int
	hasIDs, escapedIDs bool
}

func (w *scoresWriter) write(b *batch, rows int) error {
	w.rows += rows
	if b.id != nil {
		w.hasIDs = true
		w.escapedIDs = w.escapedIDs || slices.ContainsFunc(b.id.Levels(), func(id string) bool { return table.SafeID(id) != id })
	}
	var counts [len(w.texts)]map[string]int
	for from := 0; from < rows; from += len(w.texts) * taskRows {
		parallel.For(len(w.texts), func(k int) {
			start := from + k*taskRows
			counts[k] = b.writeRows(&w.texts[k], start, min(start+taskRows, rows))
		})
		for k := range w.texts {
			if _, err := w.texts[k].WriteTo(w.Writer); err != nil {
				return err
			}
			for text, n := range counts[k] {
				w.warnings[text] += n
			}
		}
	}
	return nil
}

// summarise lists the commonest warnings; a wide model can have thousands.
func summarise(counts map[string]int, rows int) (lines []string) {
	const most = 20
	texts := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b))
	})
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
	for _, variable := range b.withPoints {
		names = append(names, "points_"+variable[0].Name)
	}
	return names
}

func (b *batch) writeRows(text *bytes.Buffer, from, to int) (warnings map[string]int) {
	out := csv.NewWriter(text)
	record := make([]string, len(b.header()))
	warnings = map[string]int{}
	results := make([]Result, b.blockRows())
	values := make([]value, b.blockRows())
	for ; from < to; from += len(results) {
		n := min(len(results), to-from)
		b.score(results[:n], true, func(p *Predictor) []value {
			b.encode(values[:n], p, from)
			return values[:n]
		})
		b.checkRows(results[:n], from)
		for i := range n {
			b.fill(record, &results[i], from+i)
			if b.withPoints != nil {
				b.fillPoints(record[len(record)-len(b.withPoints):], from+i)
			}
			_ = out.Write(record) // a buffer takes every write
			for _, warning := range results[i].Warnings {
				warnings[warning.Text]++
			}
		}
	}
	out.Flush()
	return warnings
}

// fill writes a row's cells under the header.
func (b *batch) fill(record []string, r *Result, row int) {
	clear(record)
	cells := record[:0]
	if b.id != nil {
		cells = append(cells, table.SafeID(b.id.String(row)))
	}
	cells = append(cells, table.FormatNumber(r.Prediction))
	if r.Score != nil {
		cells = append(cells, table.FormatNumber(*r.Score), table.SafeCell(r.Grade))
	}
	for k, reason := range r.Reasons {
		record[len(cells)+k] = table.SafeCell(reason.Text)
	}
}

// byVariable groups the predictors by their column, which has one in each segment that uses it.
func (m *Model) byVariable() (variables [][]*Predictor) {
	places := map[string]int{}
	for j := range m.Predictors {
		p := &m.Predictors[j]
		if _, found := places[p.Name]; !found {
			places[p.Name] = len(variables)
			variables = append(variables, nil)
		}
		variables[places[p.Name]] = append(variables[places[p.Name]], p)
	}
	return variables
}

// fillPoints writes what each variable adds to a row's score, which is 0 if its card lacks the variable.
func (b *batch) fillPoints(cells []string, row int) {
	card := b.cardsOf([]int32{int32(row)})
	for k, variable := range b.withPoints {
		sum := 0.0
		for _, p := range variable {
			if p.Segment == "" || int(card[0]) == p.card {
				in := b.readers[p].At(int32(row))
				points, perUnit := b.Points(p, in.Bin)
				sum += points + float64(perUnit*in.Value)
			}
		}
		cells[k] = table.FormatNumber(sum)
	}
}
