package datasets

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// patch is a file of ids and the new values of their rows.
type patch struct {
	values *table.Table // without the ids
	rowOf  map[string]int32
	used   []bool
	stamp  float64
}

// update changes the rows that have the file's ids. It adds and removes none.
func (d *draft) update(ctx context.Context) error {
	p, ids, err := d.readPatch()
	if err != nil {
		return err
	}
	for _, month := range d.blocks.months() {
		if err := d.updateMonth(ctx, month, p); err != nil {
			return err
		}
	}
	var unknown []string
	for row, used := range p.used {
		if id := ids.String(row); !used && p.rowOf[id] == int32(row) {
			unknown = append(unknown, fmt.Sprintf("%.60q", id))
		}
	}
	if len(unknown) == len(p.rowOf) {
		return refusal.Invalid.Errorf(
			"none of the file's ids (%s) is in column %q of the dataset: check the column, or add new rows with `mode=append`",
			firstFew(unknown, ", "), ids.Name)
	}
	if len(unknown) > 0 {
		d.note("unknown_ids", ids.Name, "Skipped %s that the dataset lacks: %s.",
			words.Count(len(unknown), "id"), firstFew(unknown, ", "))
	}
	if p.stamp == 0 {
		d.note(observedUnchanged, "", "No month's observation date moved, because the update gave no as_of.")
	}
	return nil
}

func (d *draft) readPatch() (*patch, *table.Column, error) {
	ids, err := d.file.Column(d.next.ID)
	if err != nil {
		return nil, nil, refusal.Setting("id", "`id`: %w", err)
	}
	var columns []Column
	var months []table.Month
	merged := positions(d.next.Columns)
	for _, c := range d.file.Columns {
		if c != ids {
			columns = append(columns, d.next.Columns[merged[c.Name]])
		}
		if c.Name == d.next.Time {
			if months, err = c.Months(); err != nil {
				return nil, nil, refusal.Setting("time", "`time`: %w", err)
			}
		}
	}
	if len(columns) == 0 {
		return nil, nil, refusal.Invalid.Errorf("the file has only the ids: add the columns to change")
	}
	p := &patch{
		values: conform(d.file, ids.Len(), columns), rowOf: make(map[string]int32, ids.Len()),
		used: make([]bool, ids.Len()), stamp: stampOf(d.upload.AsOf, months),
	}
	for row := range ids.Len() {
		id := ids.String(row)
		first, repeated := p.rowOf[id]
		switch {
		case id == "":
			return nil, nil, refusal.Invalid.Coded(usererr.InvalidCell, "",
				"column %q, data row %d: the id is blank; fill it in or take the row out", ids.Name, row+1)
		case !repeated:
			p.rowOf[id] = int32(row)
		case slices.ContainsFunc(p.values.Columns, func(c *table.Column) bool { return c.String(row) != c.String(int(first)) }):
			return nil, nil, refusal.Invalid.Coded(usererr.InvalidCell, "",
				"column %q, data rows %d and %d: id %.60q is given twice with different values; keep one",
				ids.Name, first+1, row+1, id)
		}
	}
	return p, ids, nil
}

func (d *draft) updateMonth(ctx context.Context, month table.Month, p *patch) error {
	b := d.blocks[month]
	ids, err := d.load(ctx, b, []Column{d.column(d.next.ID)})
	if err != nil {
		return err
	}
	var rows, from []int32 // the block's rows that change, and the file's rows that change them
	for row := range b.size {
		if source, ok := p.rowOf[ids.Columns[0].String(row)]; ok {
			rows = append(rows, int32(row))
			from = append(from, source)
			p.used[source] = true
		}
	}
	if len(rows) == 0 {
		return nil
	}
	t, err := d.load(ctx, b, withStamps(d.next.Columns))
	if err != nil {
		return err
	}

	before := &table.Table{Columns: slices.Clone(t.Columns)}

	// Each column's new values are stacked under its old ones, and picked from there.
	picks, stamps := table.Sequence(b.size), slices.Clone(stampsOf(t))
	for i, row := range rows {
		picks[row], stamps[row] = int32(b.size+i), restamp(stamps[row], p.stamp)
	}
	changed := !slices.Equal(stamps, stampsOf(t))
	if observedAt(stamps) < observedAt(stampsOf(t)) {
		d.backdated = append(d.backdated, d.describe(month))
	}
	setStamps(t, stamps)
	at := positions(d.next.Columns)
	for _, c := range p.values.Take(from).Columns {
		old := t.Columns[at[c.Name]]
		n := differing(old, rows, c, table.Sequence(len(rows)))
		if n == 0 {
			continue
		}
		if c.Name == d.next.Time {
			if months, _ := c.Months(); slices.ContainsFunc(months, func(m table.Month) bool { return m != month }) {
				return refusal.Invalid.Errorf(
					"column %q: the file would move rows out of %s; restate both months with `mode=append`",
					c.Name, d.describe(month))
			}
		}
		stacked, err := table.Concat(&table.Table{Columns: []*table.Column{old}}, &table.Table{Columns: []*table.Column{c}})
		if err != nil {
			return err
		}
		t.Columns[at[c.Name]] = stacked.Take(picks).Columns[0]
		changed = true
		d.revised[c.Name] += n
		d.countLostOutcomes(old, t.Columns[at[c.Name]])
	}
	for _, w := range d.watches {
		w.compare(before, t, stampsOf(before), table.Sequence(b.size))
	}
	d.record(month, p.cut(before, rows), p.cut(t, rows))
	if changed {
		d.blocks[month], d.changed = blockOf(t), true
		noteMonth(&d.next.Months.Restated, month)
	}
	return nil
}

// cut returns the rows and columns of a month that the patch writes.
func (p *patch) cut(t *table.Table, rows []int32) *table.Table {
	inPatch := p.values.ByName()
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return inPatch[c.Name] == nil })
	return (&table.Table{Columns: columns}).Take(rows)
}
