package datasets

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// A column of numbers or dates becomes text when a month with a word in it is confirmed.
// It takes its former type again once no month has such a word.

// formerTypes returns the types of the columns that a confirmed append or update made text.
func (s store) formerTypes(ctx context.Context, v Version) (map[string]table.Type, error) {
	rows, err := s.q.FormerTypes(ctx, s.dataset)
	types, at := map[string]table.Type{}, positions(v.Columns)
	for _, row := range rows {
		var t table.Type
		j, present := at[row.Name]
		_, declared := v.Read.Types[row.Name]
		if present && !declared && v.Columns[j].Type == table.Text && t.UnmarshalText([]byte(row.Type)) == nil {
			types[row.Name] = t
		}
	}
	return types, err
}

func (d *draft) inFormerType(c Column) Column {
	if t, ok := d.former[c.Name]; ok {
		c.Type = t
	}
	return c
}

// inFormerTypes reads such columns in their former types, with blanks for their words.
func (d *draft) inFormerTypes(t *table.Table) *table.Table {
	columns := slices.Clone(t.Columns)
	for j, c := range columns {
		if former, ok := d.former[c.Name]; ok && c.Type == table.Text {
			columns[j], _ = parseText(c, former)
		}
	}
	return &table.Table{Columns: columns}
}

// plainNumber leaves out codes such as 0042, and whole numbers too long to be exact.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]?\d+)?$`)

// parseText undoes AsText, and reports whether every value was of the type. Any other is blank.
func parseText(c *table.Column, to table.Type) (parsed *table.Column, whole bool) {
	levels := slices.Repeat([]float64{math.NaN()}, len(c.Levels()))
	for i, level := range c.Levels() {
		if to == table.Date {
			if day, err := time.Parse(time.DateOnly, level); err == nil {
				levels[i] = table.Days(day)
			}
		} else if v, err := strconv.ParseFloat(level, 64); err == nil && plainNumber.MatchString(level) {
			levels[i] = v
		}
	}
	whole = true
	values := slices.Repeat([]float64{math.NaN()}, c.Len())
	for row, code := range c.Codes() {
		if code >= 0 {
			values[row] = levels[code]
			whole = whole && !math.IsNaN(values[row])
		}
	}
	if to == table.Date {
		return table.NewDates(c.Name, values), whole
	}
	return table.NewNumbers(c.Name, values), whole
}

// restoreTypes gives its former type to each column whose last word the upload has removed.
func (d *draft) restoreTypes(ctx context.Context) error {
	for j, c := range d.next.Columns {
		former, widened := d.former[c.Name]
		_, declared := d.upload.Read.Types[c.Name]
		if !widened || !d.changed || c.Type != table.Text || declared && d.upload.Read.Types[c.Name] == table.Text {
			continue
		}
		fits, err := d.holdsOnly(ctx, c, former)
		if err != nil {
			return err
		}
		if fits {
			d.next.Columns[j].Type = former
			d.reshaped[c.Name] = true
			d.note("mended", c.Name, "No month holds a word in it any longer, so its type is %s again.", former)
		}
	}
	return nil
}

func (d *draft) holdsOnly(ctx context.Context, c Column, t table.Type) (bool, error) {
	for _, month := range slices.Backward(d.blocks.months()) {
		rows, err := d.load(ctx, d.blocks[month], []Column{c})
		if err != nil {
			return false, err
		}
		if _, whole := parseText(rows.Columns[0], t); !whole {
			return false, nil
		}
	}
	return true, nil
}
