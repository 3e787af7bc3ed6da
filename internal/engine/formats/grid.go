package formats

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// grid is what a format's reader finds: columns whose types are not yet settled.
type grid struct {
	names   []string // of all the file's columns, read or not
	columns []*rawColumn
	notes   []notice.Notice

	firstRow int     // the file's row number of the first row below the header
	skipped  []int32 // the ascending numbers of later rows that hold no data
	decimal  decimalHint
	laidOut  bool // by a person, as text and sheets are, so it may end in a total
	typed    bool // the format has numbers of its own, so its text is not tried as numbers
}

// rawColumn holds clean cells as text, or values that the reader was sure of.
type rawColumn struct {
	*table.Column
	markers []string // that the reader took for missing values
	unnamed bool
}

// rowNumber returns the row of the file, as a spreadsheet numbers it, of a row of data.
func (g *grid) rowNumber(index int) int {
	number := g.firstRow + index
	for _, skipped := range g.skipped {
		if int(skipped) <= number {
			number++
		}
	}
	return number
}

func (g *grid) note(code, format string, args ...any) {
	g.notes = append(g.notes, notice.Notice{Code: code, Message: fmt.Sprintf(format, args...)})
}

// pick returns the indexes of the columns to read. If none is wanted, the first
// is read and then blanked, so that the table has its number of rows.
func (o Options) pick(names []string) []int {
	var picked []int
	only := slices.Sorted(slices.Values(o.Only))
	for j, name := range names {
		if _, wanted := slices.BinarySearch(only, name); wanted || o.Only == nil {
			picked = append(picked, j)
		}
	}
	if picked == nil && len(names) > 0 {
		return []int{0}
	}
	return picked
}

// table settles every column.
func (g *grid) table(ctx context.Context, o Options) (*table.Table, []notice.Notice, error) {
	if len(g.columns) == 0 || g.columns[0].Len() == 0 {
		return nil, nil, errNoRows
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		if o.Only == nil && !slices.Contains(g.names, name) {
			return nil, nil, usererr.InvalidSetting.Errorf("types", "`types`: %w", table.NoColumn(name, g.names))
		}
	}
	if first := g.columns[0]; o.Only != nil && !slices.Contains(o.Only, first.Name) {
		first.Column, first.markers = table.Blank(first.Name, table.Number, first.Len()), nil
	}
	settlers := make([]settler, len(g.columns))
	failures := make([]error, len(g.columns))
	parallel.For(len(settlers), func(j int) {
		settlers[j] = settler{grid: g, options: o, rawColumn: *g.columns[j]}
		if failures[j] = ctx.Err(); failures[j] == nil {
			failures[j] = settlers[j].settle()
		}
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, nil, err
	}
	var columns []*table.Column
	for _, s := range settlers {
		if s.unnamed && len(settlers) > 1 && s.IsBlank() {
			g.note("empty_column", "Left out %s, which has no name and no values.", s.Name)
			continue
		}
		columns, g.notes = append(columns, s.Column), append(g.notes, s.notes...)
	}
	t, err := table.New(columns...)
	if err == nil && g.laidOut && endsInTotal(t) {
		last := t.Rows() - 1
		g.note(skipNotes[totalRow].code, "Skipped row %d, whose numbers are the totals of the rows above it.", g.rowNumber(last))
		t = t.Take(table.Sequence(last))
	}
	return t, g.notes, err
}
