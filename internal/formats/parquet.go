package formats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
)

func readParquet(ctx context.Context, src source, o Options) (g *grid, err error) {
	defer recoverDamage(&err)
	file, err := parquet.OpenFile(src, src.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, unreadable("Parquet", err)
	}
	g = &grid{firstRow: 1, typed: true, decimal: decimalHint{trustPoint: true}}
	var leaves []*parquet.Column
	var names []string
	for _, c := range file.Root().Columns() {
		if c.Leaf() && !c.Repeated() {
			name := cmp.Or(Clean(strings.ToValidUTF8(c.Name(), "?")), fmt.Sprintf("column_%d", len(names)+1))
			leaves, names = append(leaves, c), append(names, name)
		} else {
			g.notes = append(g.notes, Note{Code: "skipped_column", Column: c.Name(), Message: "Left out, since it is a list or a structure."})
		}
	}
	if len(leaves) == 0 {
		return nil, errors.New("the Parquet file has only nested columns; export it with one value in each cell")
	}
	g.setNames(names)
	picked := o.pick(names)
	if err := checkParquetSize(file, len(picked)); err != nil {
		return nil, err
	}
	g.columns = make([]*rawColumn, len(picked))
	failures := make([]error, len(picked))
	parallel.For(len(picked), func(i int) {
		defer recoverDamage(&failures[i])
		c := parquetColumn{leaves[picked[i]], names[picked[i]], int(file.NumRows())}
		g.columns[i] = new(rawColumn)
		g.columns[i].Column, failures[i] = c.read(ctx, o)
	})
	return g, cmp.Or(failures...)
}

// recoverDamage is deferred around the library, which panics on some malformed files.
func recoverDamage(err *error) {
	if r := recover(); r != nil {
		*err = unreadable("Parquet", fmt.Errorf("%v", r))
	}
}

func checkParquetSize(file *parquet.File, columns int) error {
	var size int64
	for _, group := range file.Metadata().RowGroups {
		if size += min(max(0, group.TotalByteSize), maxBytes+1); size > maxBytes {
			return tooLarge(maxBytes, "bytes once unzipped")
		}
	}
	return checkShape(file.NumRows(), columns)
}

type parquetColumn struct {
	leaf *parquet.Column
	name string
	rows int
}

func (c parquetColumn) read(ctx context.Context, o Options) (*table.Column, error) {
	meaning := meaningOf(c.leaf.Type())
	if meaning.number == nil {
		return c.readText(ctx, meaning.text)
	}
	values := make([]float64, c.rows)
	err := c.each(ctx, func(row int, batch []parquet.Value) {
		out := values[row:][:len(batch)]
		for i := range batch {
			if out[i] = math.NaN(); !batch[i].IsNull() {
				out[i] = meaning.number(batch[i])
			}
		}
	})
	if err != nil {
		return nil, err
	}
	if meaning.text != nil && slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) >= powersOfTen[exactDigits] }) {
		return c.readText(ctx, meaning.text)
	}
	if meaning.date {
		return table.NewDates(c.name, values), nil
	}
	for row, v := range values {
		if !math.IsInf(v, 0) {
			continue
		}
		if values[row] = math.NaN(); !slices.Contains(o.Missing, "inf") {
			return nil, fmt.Errorf("row %d, column %s: the number is infinite; correct it, or list inf in `missing`", row+1, quote(c.name))
		}
	}
	return table.NewNumbers(c.name, values), nil
}

func (c parquetColumn) readText(ctx context.Context, text func(parquet.Value) string) (*table.Column, error) {
	var raw, cleaned table.Dictionary
	codes := make([]int32, c.rows)
	err := c.each(ctx, func(row int, batch []parquet.Value) {
		for i, value := range batch {
			if codes[row+i] = -1; !value.IsNull() {
				codes[row+i] = raw.Code(text(value))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, level := range raw.Levels {
		raw.Levels[i] = Clean(level)
	}
	cleaned.Recode(codes, raw.Levels)
	return table.NewText(c.name, codes, cleaned.Levels), nil
}

// each passes the column's values to f in batches, with the row of the first.
func (c parquetColumn) each(ctx context.Context, f func(row int, batch []parquet.Value)) error {
	pages := c.leaf.Pages()
	defer pages.Close()
	batch := make([]parquet.Value, 1024)
	for row := 0; row < c.rows && ctx.Err() == nil; {
		page, err := pages.ReadPage()
		if err != nil {
			return c.damaged(err)
		}
		for values := page.Values(); err == nil; {
			var n int
			if n, err = values.ReadValues(batch); row+n > c.rows || n == 0 && err == nil {
				return c.damaged(errors.New("its values do not match the number of rows"))
			}
			f(row, batch[:n])
			row += n
		}
		parquet.Release(page)
		if !errors.Is(err, io.EOF) {
			return c.damaged(err)
		}
	}
	return ctx.Err()
}

func (c parquetColumn) damaged(err error) error {
	return unreadable("Parquet", fmt.Errorf("column %s: %w", quote(c.name), err))
}
