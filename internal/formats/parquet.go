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
	g = &grid{firstRow: 1, typed: true, decimal: decimalHint{pointIsDot: true}}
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
	values, isID := make([]float64, 0, c.rows), false
	err := c.each(ctx, func(batch []parquet.Value) {
		for _, value := range batch {
			v := math.NaN()
			if !value.IsNull() {
				v = meaning.number(value)
			}
			values, isID = append(values, v), isID || meaning.text != nil && math.Abs(v) >= powersOfTen[exactDigits]
		}
	})
	if err != nil {
		return nil, err
	}
	if isID {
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
	codes := make([]int32, 0, c.rows)
	err := c.each(ctx, func(batch []parquet.Value) {
		for _, value := range batch {
			code := int32(-1)
			if !value.IsNull() {
				code = raw.Code(text(value))
			}
			codes = append(codes, code)
		}
	})
	for i, level := range raw.Levels {
		raw.Levels[i] = Clean(level)
	}
	cleaned.Recode(codes, raw.Levels)
	return table.NewText(c.name, codes, cleaned.Levels), err
}

// each passes the column's values to f in batches, and checks their number.
func (c parquetColumn) each(ctx context.Context, f func([]parquet.Value)) error {
	pages := c.leaf.Pages()
	defer pages.Close()
	batch := make([]parquet.Value, 1024)
	count := 0
	for count < c.rows {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		page, err := pages.ReadPage()
		if err != nil {
			return unreadable("Parquet", fmt.Errorf("column %s: %w", quote(c.name), err))
		}
		for values := page.Values(); err == nil && count <= c.rows; {
			var n int
			n, err = values.ReadValues(batch)
			if count += n; n == 0 && err == nil {
				err = io.ErrNoProgress
			}
			f(batch[:n])
		}
		parquet.Release(page)
		if count > c.rows {
			err = errors.New("it has more values than the file has rows")
		}
		if !errors.Is(err, io.EOF) {
			return unreadable("Parquet", fmt.Errorf("column %s: %w", quote(c.name), err))
		}
	}
	return nil
}
