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
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// parquetReader reads the selected columns of a file.
type parquetReader struct {
	file    *parquet.File
	options Options
	header  rawTable // with no columns
	columns []parquetColumn
}

func readParquet(ctx context.Context, src source, o Options) (*rawTable, error) {
	r, err := newParquetReader(src, o)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, group := range r.file.Metadata().RowGroups {
		size += min(max(0, group.TotalByteSize), maxBytes+1)
		if size > maxBytes {
			return nil, tooLarge(maxBytes, "bytes once unzipped")
		}
	}
	return r.read(ctx, 1, r.file.NumRows(), func(leaf *parquet.Column) pageReader { return leaf.Pages() })
}

func newParquetReader(src source, o Options) (_ *parquetReader, err error) {
	defer recoverAsError(&err)
	file, err := parquet.OpenFile(src, src.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, unreadable("Parquet", err)
	}
	raw := rawTable{firstRow: 1, hasTypes: true, decimal: decimalHint{defaultToPoint: true}}
	types, err := writerTypes(file)
	if err != nil {
		return nil, unreadable("Parquet", err)
	}
	var leaves []*parquet.Column
	var names []string
	for _, c := range file.Root().Columns() {
		switch {
		case !c.Leaf() || c.Repeated():
			raw.notes.Add("skipped_column", c.Name(), "Left out, since it is a list or a structure.")
		case pandasIndex.MatchString(c.Name()) && !isWanted(o, c.Name()):
			raw.notes.Add("row_index", c.Name(), "Left out, since it is pandas' row index. To keep it, give it a type in `types`.")
		default:
			name := cmp.Or(reading.Clean(strings.ToValidUTF8(c.Name(), "?")), fmt.Sprintf("column_%d", len(names)+1))
			leaves = append(leaves, c)
			names = append(names, name)
		}
	}
	if len(leaves) == 0 {
		return nil, usererr.InvalidFile.Errorf("",
			"the Parquet file has only nested columns; export it with one value in each cell")
	}
	raw.setNames(names)
	r := &parquetReader{file: file, options: o, header: raw}
	for _, j := range selectColumns(o, names) {
		r.columns = append(r.columns, parquetColumn{leaf: leaves[j], writerType: types[leaves[j].Name()], name: names[j]})
	}
	return r, checkCodecs(file)
}

type pageReader interface {
	parquet.PageReader
	io.Closer
}

// read reads so many rows from the pages of each column.
func (r *parquetReader) read(ctx context.Context, firstRow int, rows int64, pages func(*parquet.Column) pageReader) (*rawTable, error) {
	if err := checkShape(rows, len(r.columns)); err != nil {
		return nil, err
	}
	raw := r.header
	raw.firstRow = firstRow
	raw.columns = make([]*rawColumn, len(r.columns))
	failures := make([]error, len(r.columns))
	parallel.For(len(r.columns), func(j int) {
		defer recoverAsError(&failures[j])
		c := r.columns[j]
		c.firstRow, c.rows, c.pages = firstRow, int(rows), pages
		raw.columns[j] = new(rawColumn)
		raw.columns[j].Column, failures[j] = c.read(ctx, r.options)
	})
	return &raw, cmp.Or(failures...)
}

// recoverAsError is deferred around the library, which panics on some malformed files.
func recoverAsError(err *error) {
	if r := recover(); r != nil {
		*err = unreadable("Parquet", fmt.Errorf("%v", r))
	}
}

// checkCodecs refuses a file that is compressed in a way that the library cannot undo.
func checkCodecs(file *parquet.File) error {
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if codec := chunk.MetaData.Codec; codec == parquetformat.Lz4 || codec == parquetformat.LZO {
				return usererr.InvalidFile.Errorf("",
					"the Parquet file is compressed with the old codec %s, which Ballast does not read; "+
						"write it with snappy, zstd, gzip or LZ4_RAW", codec)
			}
		}
	}
	return nil
}

type parquetColumn struct {
	leaf *parquet.Column
	writerType
	name string

	// The rows to read:
	firstRow, rows int
	pages          func(*parquet.Column) pageReader
}

func (c parquetColumn) read(ctx context.Context, o Options) (*table.Column, error) {
	if c.duration && !isWanted(o, c.name) {
		return nil, c.refuse(errors.New("it holds durations, whose unit differs from writer to writer; " +
			"export it as a number of days, or give it the type number in `types` to read the count that is stored"))
	}
	zone, err := c.location()
	if err != nil {
		return nil, c.refuse(err)
	}
	decoder := decoderFor(c.leaf.Type(), zone)
	if c.half && c.leaf.Type().Kind() == parquet.FixedLenByteArray {
		decoder = columnDecoder{numbers: oneByOne(fromFloat16)}
	}
	if decoder.numbers == nil {
		return c.readText(ctx, decoder.text)
	}
	values, err := readPages(ctx, c, decoder.numbers, math.NaN())
	if err != nil {
		return nil, err
	}
	if c.period != "" && !expects(o, c.name, table.Number) {
		if err := c.periodsToDays(values); err != nil {
			return nil, c.refuse(err)
		}
		decoder.date = true
	}
	if decoder.date {
		return table.NewDates(c.name, values), nil
	}
	if c.leaf.Type().Kind() == parquet.Float && !wasWidened(o, c.name) {
		for row, v := range values {
			values[row] = table.FromFloat32(float32(v))
		}
	}
	const leastID = 1e15 // the first number with more than exactDigits
	for row, v := range values {
		switch {
		case math.IsNaN(v) || math.Abs(v) < leastID:
		case decoder.text != nil:
			return c.readText(ctx, decoder.text)
		case !math.IsInf(v, 0):
		case slices.Contains(o.Missing, "inf"):
			values[row] = math.NaN()
		default:
			return nil, usererr.InvalidCell.Errorf("",
				"row %d, column %s: the number is infinite; correct it, or list inf in `missing`", c.firstRow+row, quote(c.name))
		}
	}
	return table.NewNumbers(c.name, values), nil
}

func (c parquetColumn) readText(ctx context.Context, text func(parquet.Value) string) (*table.Column, error) {
	var stored, used table.Dictionary
	codes, err := readPages(ctx, c, oneByOne(func(v parquet.Value) int32 { return stored.Code(text(v)) }), -1)
	if err != nil {
		return nil, err
	}
	// A dictionary may hold levels that no row has.
	levels := make([]string, len(stored.Levels))
	for _, code := range codes {
		if code >= 0 && levels[code] == "" {
			levels[code] = reading.Clean(stored.Levels[code])
		}
	}
	used.Recode(codes, levels)
	return table.NewText(c.name, codes, used.Levels), nil
}

// A pageDecoder fills out with the values of a page that are not null.
type pageDecoder[T any] func(out []T, page parquet.Page) error

var errMiscounted = errors.New("its values do not match the number of rows")

// oneByOne decodes a page of any type.
func oneByOne[T any](convert func(parquet.Value) T) pageDecoder[T] {
	batch := make([]parquet.Value, 256)
	return func(out []T, page parquet.Page) error {
		values := page.Values()
		for len(out) > 0 {
			n, err := values.ReadValues(batch)
			if n == 0 {
				return cmp.Or(err, errMiscounted)
			}
			for _, v := range batch[:n] {
				if !v.IsNull() {
					out[0] = convert(v)
					out = out[1:]
				}
			}
		}
		return nil
	}
}

// readPages returns a value for each row. It decodes a dictionary's entries only once.
func readPages[T any](ctx context.Context, c parquetColumn, decode pageDecoder[T], null T) ([]T, error) {
	var (
		dictionary parquet.Dictionary
		entries    []T
	)
	fill := func(out []T, page parquet.Page) error {
		if len(out) == 0 {
			return nil
		}
		d := page.Dictionary()
		if d == nil {
			return decode(out, page)
		}
		if d != dictionary {
			dictionary = d
			entries = slices.Grow(entries[:0], d.Len())[:d.Len()]
			if err := decode(entries, d.Page()); err != nil {
				return err
			}
		}
		data := page.Data()
		indexes := data.Int32()
		for i := range out {
			out[i] = entries[indexes[i]]
		}
		return nil
	}
	pages := c.pages(c.leaf)
	defer pages.Close()
	values := make([]T, c.rows)
	for rest := values; len(rest) > 0 && ctx.Err() == nil; {
		page, err := pages.ReadPage()
		if err != nil {
			return nil, c.damaged(err)
		}
		rows, nulls := int(page.NumValues()), int(page.NumNulls())
		if rows > len(rest) {
			return nil, c.damaged(errMiscounted)
		}
		if err := fill(rest[nulls:rows], page); err != nil {
			return nil, c.damaged(err)
		}
		// The values lie at the end of the page's rows, and move up between the nulls.
		levels := page.DefinitionLevels()
		for row := 0; nulls > 0; row++ {
			if levels[row] == 1 {
				rest[row] = rest[row+nulls]
			} else {
				rest[row] = null
				nulls--
			}
		}
		parquet.Release(page)
		rest = rest[rows:]
	}
	return values, ctx.Err()
}

func (c parquetColumn) refuse(cause error) error {
	return usererr.InvalidFile.Errorf("", "column %s: %w", quote(c.name), cause)
}

func (c parquetColumn) damaged(err error) error {
	return unreadable("Parquet", fmt.Errorf("column %s: %w", quote(c.name), err))
}
