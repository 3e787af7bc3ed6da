package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Past computes a call on each row's own entity, from that row and earlier ones. The source is the call's column.
func (p *Panel) Past(h expression.History, source *table.Column) (*table.Column, error) {
	switch {
	case h.Function == expression.Lag:
		return p.lag(h, source), nil
	case source.Type != table.Number:
		return nil, fmt.Errorf("%s needs numbers, and %q holds %s values", h.Function, source.Name, source.Type)
	case h.Function == expression.MaxLast:
		return p.overLast(h, source, slices.Max), nil
	}
	return p.overLast(h, source, mean), nil
}

// lag takes the value of just so many calendar months before. It is blank where the entity has no row then.
func (p *Panel) lag(h expression.History, source *table.Column) *table.Column {
	earlier := slices.Repeat([]int32{-1}, len(p.Months))
	for _, rows := range p.Entities {
		from := 0
		for _, row := range rows {
			for p.Between(rows[from], row) > h.Months {
				from++
			}
			if p.Between(rows[from], row) == h.Months {
				earlier[row] = rows[from]
			}
		}
	}
	switch source.Type {
	case table.Text:
		return table.NewText(h.Name(), gatherOr(source.Codes(), earlier, -1), source.Levels())
	case table.Date:
		return table.NewDates(h.Name(), gatherOr(source.Floats(), earlier, math.NaN()))
	}
	return table.NewNumbers(h.Name(), gatherOr(source.Floats(), earlier, math.NaN()))
}

// gatherOr takes the values of some rows, and a blank for a row of -1.
func gatherOr[T any](values []T, rows []int32, blank T) []T {
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = blank
		if row >= 0 {
			taken[i] = values[row]
		}
	}
	return taken
}

// overLast sums up the values of the last so many calendar months, the row's own included. It
// passes over blanks and absent months, and is blank where no value is left.
func (p *Panel) overLast(h expression.History, source *table.Column, summary func([]float64) float64) *table.Column {
	values := source.Floats()
	result := slices.Repeat([]float64{math.NaN()}, len(values))
	var known []float64 // an entity's values so far, and their rows
	var knownRows []int32
	for _, rows := range p.Entities {
		known, knownRows = known[:0], knownRows[:0]
		from := 0
		for _, row := range rows {
			if !math.IsNaN(values[row]) {
				known = append(known, values[row])
				knownRows = append(knownRows, row)
			}
			for from < len(known) && p.Between(knownRows[from], row) >= h.Months {
				from++
			}
			if from < len(known) {
				result[row] = summary(known[from:])
			}
		}
	}
	return table.NewNumbers(h.Name(), result)
}

// mean adds in order, with no running sum, so that a value depends on its own months alone.
func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
