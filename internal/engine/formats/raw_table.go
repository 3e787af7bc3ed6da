package formats

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// rawTable is what a format's reader finds: columns that do not yet have their final types.
type rawTable struct {
	names   []string // of all the file's columns, read or not
	columns []*rawColumn
	notes   notice.List

	firstRow      int     // the file's row number of the first row below the header
	skipped       []int32 // the ascending numbers of later rows that hold no data
	decimal       decimalHint
	mayEndInTotal bool // a person may have laid it out, as with text and sheets
	hasNames      bool // in a header
	hasTypes      bool // the format has numbers of its own, so its text is not tried as numbers
}

// rawColumn holds clean cells as text, or values that the reader was sure of.
type rawColumn struct {
	*table.Column
	missingMarkers []string // the cells, such as NA, that were read as missing values
	unnamed        bool
	bare           bareCells
	examples       []cellExample // of the whole file's text, where this is a block of it
	storedAsText   bool          // a workbook has true numbers in other columns, and none in this one
}

// rowNumber returns the row of the file, as a spreadsheet numbers it, of a row of data.
func (raw *rawTable) rowNumber(index int) int {
	number := raw.firstRow + index
	for _, skipped := range raw.skipped {
		if int(skipped) <= number {
			number++
		}
	}
	return number
}

func (raw *rawTable) note(code, format string, args ...any) {
	raw.notes.Add(code, "", format, args...)
}

// selectColumns returns the indexes of the columns to read. If none is wanted, the first
// is read and then blanked, so that the table has its number of rows.
func selectColumns(o Options, names []string) []int {
	var selected []int
	only := slices.Sorted(slices.Values(o.Only))
	for j, name := range names {
		_, wanted := slices.BinarySearch(only, name)
		if wanted || o.Only == nil {
			selected = append(selected, j)
		}
	}
	if selected == nil && len(names) > 0 {
		return []int{0}
	}
	return selected
}

// typeColumns gives every column its type, and returns the finished table.
func (raw *rawTable) typeColumns(ctx context.Context, o Options) (*table.Table, []notice.Notice, error) {
	if len(raw.columns) == 0 || raw.columns[0].Len() == 0 {
		return nil, nil, errNoRows
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		if o.Only == nil && !slices.Contains(raw.names, name) {
			return nil, nil, usererr.InvalidSetting.Errorf("types", "`types`: %w", table.NoColumn(name, raw.names))
		}
	}
	first := raw.columns[0]
	if o.Only != nil && !slices.Contains(o.Only, first.Name) {
		first.Column = table.Blank(first.Name, table.Number, first.Len())
		first.missingMarkers = nil
	}
	typers := make([]columnTyper, len(raw.columns))
	failures := make([]error, len(raw.columns))
	parallel.For(len(typers), func(j int) {
		if ctx.Err() != nil {
			failures[j] = ctx.Err()
			return
		}
		typers[j] = columnTyper{file: raw, options: o, rawColumn: *raw.columns[j]}
		failures[j] = typers[j].assignType()
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, nil, err
	}
	var columns []*table.Column
	for _, typer := range typers {
		if typer.unnamed && len(typers) > 1 && typer.IsBlank() {
			raw.note("empty_column", "Left out %s, which has no name and no values.", typer.Name)
			continue
		}
		columns = append(columns, typer.Column)
		raw.notes = append(raw.notes, typer.notes...)
	}
	t, err := table.New(columns...)
	if err == nil && raw.mayEndInTotal && endsInTotal(t) {
		last := t.Rows() - 1
		raw.notes = append(raw.notes, totalNotice(raw.rowNumber(last)))
		t = t.Take(table.Sequence(last))
	}
	return t, raw.notes, err
}
