package formats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// readXLSX reads the named sheet, or else the first visible one that has a table.
func readXLSX(ctx context.Context, src source, o Options) (*rawTable, error) {
	w, err := openWorkbook(src)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range w.sheets {
		names = append(names, s.name)
	}
	if o.Sheet != "" && !slices.Contains(names, o.Sheet) {
		return nil, usererr.InvalidSetting.Errorf("sheet", "the workbook has no `sheet` %q; did you mean %q?",
			o.Sheet, nearest.Name(o.Sheet, names))
	}
	found, name, err := w.findTable(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.Sheet == "" && len(names) > 1 {
		others := slices.DeleteFunc(names, func(other string) bool { return other == name })
		found.note("sheet", "Read the sheet %s. Set `sheet` for another: %s.", quote(name), words.List(others))
	}
	return found.finish(), nil
}

// findTable passes over empty sheets and, if a later sheet has figures, over pages of notes.
func (w *workbook) findTable(ctx context.Context, o Options) (first *layout, name string, err error) {
	tried := map[string]bool{}
	for _, s := range w.sheets {
		wanted := o.Sheet == "" && !s.hidden || o.Sheet != "" && s.name == o.Sheet
		if !wanted || tried[s.part] {
			continue
		}
		tried[s.part] = true
		l, err := w.readSheet(ctx, s, o)
		switch {
		case errors.Is(err, errNoRows):
		case err != nil:
			return nil, "", fmt.Errorf("sheet %s: %w", quote(s.name), err)
		case len(l.names) > 1 && slices.Contains(l.holdsValues, true):
			return l, s.name, nil
		case first == nil:
			first, name = l, s.name
		}
	}
	if first == nil {
		return nil, "", errNoRows
	}
	return first, name, nil
}

// sheetReader gathers a sheet's rows of data as text.
type sheetReader struct {
	*layout
	selected     []int
	codes        [][]int32
	dictionaries []table.Dictionary
	nextRow      int
	merged       *mergedCells // nil if there are none
}

func (w *workbook) readSheet(ctx context.Context, s sheet, o Options) (*layout, error) {
	r, cursor, err := w.readRows(ctx, s, o, nil)
	if err != nil {
		return nil, err
	}
	// A sheet lists its merged cells after its rows.
	if slices.ContainsFunc(cursor.merged, func(m cellRange) bool { return m.top >= r.firstRow }) {
		if r, cursor, err = w.readRows(ctx, s, o, cursor.merged); err != nil {
			return nil, err
		}
	}
	stored := extendTo(cursor.columns, len(r.names))
	hasNumbers := slices.ContainsFunc(stored, func(c sheetColumn) bool { return c.lastNumber >= r.firstRow })
	for i, j := range r.selected {
		if err := r.checkFormulas(r.names[j], stored[j], w.calculatesOnLoad); err != nil {
			return nil, err
		}
		r.columns = append(r.columns, &rawColumn{
			Column:       table.NewText(r.names[j], r.codes[i], r.dictionaries[i].Levels),
			unnamed:      r.unnamed[j],
			storedAsText: hasNumbers && stored[j].lastNumber < r.firstRow,
		})
	}
	hidden := slices.DeleteFunc(table.Without(cursor.hidden, r.skipped), func(row int32) bool {
		return int(row) < r.firstRow || int(row) >= r.nextRow
	})
	if len(hidden) > 0 {
		r.note("hidden_rows", "Read %s that the sheet hides or filters out, the first being row %d. Delete any that should not count.",
			words.Count(len(hidden), "row"), hidden[0])
	}
	return r.layout, nil
}

// readRows passes over a sheet once.
func (w *workbook) readRows(ctx context.Context, s sheet, o Options, merged []cellRange) (*sheetReader, *sheetCursor, error) {
	var tableErr error
	r := &sheetReader{}
	cursor := &sheetCursor{workbook: w, mark: cmp.Or(o.Decimal, ".")[0]}
	// Errors of the XML and of the table that it holds are worded apart.
	xmlErr := w.read(s.part, func(part io.Reader) error {
		cursor.tags = newTagScanner(part)
		head, row, err := cursor.head(headRowsOf(o))
		if err != nil {
			return err
		}
		tableErr = r.start(head, o, merged)
		for tableErr == nil && err == nil {
			tableErr = cmp.Or(r.add(cursor.number, row), ctx.Err())
			row, err = cursor.next()
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	switch {
	case xmlErr != nil:
		return nil, nil, unreadable("xlsx", xmlErr)
	case tableErr != nil:
		return nil, nil, tableErr
	case len(r.codes[0]) == 0:
		return nil, nil, errNoRows
	}
	return r, cursor, nil
}

func (r *sheetReader) start(head [][]string, o Options, merged []cellRange) (err error) {
	// A sheet stores no trailing blanks, so its rows are made one length.
	width := 0
	for _, row := range head {
		width = max(width, len(row))
	}
	for i, row := range head {
		head[i] = extendTo(row, width)
	}
	if r.layout, err = findLayout(head, o); err != nil {
		return err
	}
	r.decimal.defaultToPoint = true
	r.selected = selectColumns(o, r.names)
	r.nextRow = r.firstRow
	if merged != nil {
		r.merged = newMergedCells(merged, len(r.names))
	}
	r.codes = make([][]int32, len(r.selected))
	r.dictionaries = make([]table.Dictionary, len(r.selected))
	for i, row := range head {
		if err := r.add(i+1, row); err != nil {
			return err
		}
	}
	return nil
}

// add takes the row of a given number. Blank rows count only once data follows
// them, since formatting alone makes a sheet store empty rows.
func (r *sheetReader) add(number int, row []string) error {
	row = row[:filledWidth(row)]
	if number < r.nextRow || len(row) == 0 {
		return nil
	}
	if number*len(r.names) > maxWorkbookCells {
		return tooLarge(maxWorkbookCells, "cells in a sheet")
	}
	for ; r.nextRow < number; r.nextRow++ {
		r.skip(skippedRow{int32(r.nextRow), blankRow})
	}
	r.nextRow++
	cell := func(j int) string {
		if j < len(row) {
			return row[j]
		}
		return ""
	}
	kind := r.classifyRow(max(len(row), len(r.names)), cell)
	if kind != dataRow {
		r.skip(skippedRow{int32(number), kind})
		return nil
	}
	if len(row) > len(r.names) {
		extra := strings.TrimSpace(strings.Join(row[len(r.names):], " "))
		return usererr.InvalidFile.Errorf("", "row %d has %s to the right of the table; name its column, or clear it",
			number, quote(extra))
	}
	if r.merged != nil {
		row = r.merged.fill(number, row)
	}
	for i, j := range r.selected {
		r.codes[i] = append(r.codes[i], r.dictionaries[i].Code(cell(j)))
	}
	return nil
}
