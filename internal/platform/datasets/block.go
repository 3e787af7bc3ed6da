package datasets

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// block is the rows of one month, or all the rows of a dataset that has no
// time column. They are either stored, or some rows of a table in memory.
type block struct {
	size int

	parts  []part
	stored []Column // the parts' columns, stamps included

	table *table.Table
	rows  []int32
}

// blocks is a whole version. Rows with no month are under 0.
type blocks map[table.Month]block

func (b blocks) months() []table.Month { return slices.Sorted(maps.Keys(b)) }

func blockOf(t *table.Table) block {
	return block{size: t.Rows(), table: t, rows: table.Sequence(t.Rows())}
}

// split groups t's rows by their months, which are nil without a time column.
func split(t *table.Table, months []table.Month) blocks {
	if months == nil {
		return blocks{0: blockOf(t)}
	}
	rows := map[table.Month][]int32{}
	for row, m := range months {
		rows[m] = append(rows[m], int32(row))
	}
	split := blocks{}
	for m := range rows {
		split[m] = block{size: len(rows[m]), table: t, rows: rows[m]}
	}
	return split
}

// monthsOf returns each row's month, or nil if there is no time column.
func monthsOf(t *table.Table, time string) ([]table.Month, error) {
	if time == "" {
		return nil, nil
	}
	c, err := t.Column(time)
	if err != nil {
		return nil, err
	}
	return c.Months()
}

// whole returns all of a stored version as one block.
func (s store) whole(ctx context.Context, v Version) (block, error) {
	parts, err := s.q.Parts(ctx, db.PartsParams{Dataset: s.dataset, Version: v.Version})
	if err == nil && len(parts) == 0 && v.Rows > 0 {
		if _, err := s.q.Dataset(ctx, s.dataset); errors.Is(err, pgx.ErrNoRows) {
			return block{}, errDeleted(s.dataset)
		}
		err = refusal.Gone.Errorf(
			"the rows of version %d of dataset %q were removed, since no model needed them: use a later version",
			v.Version, v.Dataset)
	}
	return block{size: v.Rows, parts: parts, stored: withStamps(v.Columns)}, err
}

// firstPart returns the start of a stored block, as a sample of it.
func (b block) firstPart() block {
	if len(b.parts) > 0 {
		b.parts = b.parts[:1]
		b.size = b.parts[0].RowCount
	}
	return b
}

// byPart divides a stored block, and leaves one that is in memory whole.
func (b block) byPart() (parts []block) {
	if b.table != nil {
		return []block{b}
	}
	for _, p := range b.parts {
		parts = append(parts, block{size: p.RowCount, parts: []part{p}, stored: b.stored})
	}
	return parts
}

// byMonth divides a stored block.
func (b block) byMonth() blocks {
	split := blocks{}
	for _, p := range b.parts {
		month := split[table.Month(p.Month)]
		split[table.Month(p.Month)] = block{size: month.size + p.RowCount, parts: append(month.parts, p), stored: b.stored}
	}
	return split
}

// load returns a block's rows under the given columns, reading no others.
func (s store) load(ctx context.Context, b block, columns []Column) (*table.Table, error) {
	wanted := positions(columns)
	for j, c := range columns {
		for _, alias := range c.Aliases {
			wanted[alias] = j
		}
	}
	if b.table != nil {
		some := &table.Table{Columns: slices.DeleteFunc(slices.Clone(b.table.Columns), func(c *table.Column) bool {
			_, ok := wanted[c.Name]
			return !ok
		})}
		if b.size < b.table.Rows() {
			some = some.Take(b.rows)
		}
		return conform(some, b.size, columns), nil
	}
	var at []int
	for j, c := range b.stored {
		if _, ok := wanted[c.Name]; ok {
			at = append(at, j)
		}
	}
	t, err := s.read(ctx, b.parts, b.size, at)
	if err != nil {
		return nil, err
	}
	return conform(t, b.size, columns), nil
}
