package formats

import (
	"context"

	"github.com/parquet-go/parquet-go"
)

// parquetBlocks cuts each row group into blocks, since a writer may put millions of rows in one.
type parquetBlocks struct {
	*parquetReader
	spans   []rowSpan
	windows map[int]*pageWindow // by the index of the column
}

// rowSpan is some rows of a row group.
type rowSpan struct {
	group    int
	from, to int64
	firstRow int // the number of the first in the file
}

func divideParquet(_ context.Context, src source, o Options) (blockFile, error) {
	r, err := newParquetReader(src, o)
	if err != nil {
		return nil, err
	}
	f := &parquetBlocks{parquetReader: r, windows: map[int]*pageWindow{}}
	for _, c := range r.columns {
		f.windows[c.leaf.Index()] = new(pageWindow)
	}
	// Without a bound, a false count of rows would fill memory with spans.
	const mostRowsPerByte = 1 << 16
	most := int64(max(1, blockCells/max(1, len(r.columns))))
	var rows int64
	for k, group := range r.file.RowGroups() {
		n := group.NumRows()
		if n < 0 || (rows+n)/mostRowsPerByte > src.Size() {
			return nil, unreadable("Parquet", errMiscounted)
		}
		for from := int64(0); from < n; from += most {
			f.spans = append(f.spans, rowSpan{k, from, min(from+most, n), int(1 + rows + from)})
		}
		rows += n
	}
	if rows != r.file.NumRows() {
		return nil, unreadable("Parquet", errMiscounted)
	}
	return f, nil
}

func (f *parquetBlocks) blocks() int         { return len(f.spans) }
func (f *parquetBlocks) describe() *rawTable { return new(f.header) }

func (f *parquetBlocks) close() {
	for _, w := range f.windows {
		w.close()
	}
}

func (f *parquetBlocks) readBlock(ctx context.Context, k int, _ map[string]bool) (*rawTable, error) {
	span := f.spans[k]
	group := f.file.RowGroups()[span.group]
	return f.read(ctx, span.firstRow, span.to-span.from, func(leaf *parquet.Column) pageReader {
		w := f.windows[leaf.Index()]
		w.moveTo(group, leaf.Index(), span)
		return w
	})
}

// pageWindow reads a span of one column. It holds the pages that the span touches, so that reading
// the span again, or the next one, decompresses none of them twice.
type pageWindow struct {
	pages parquet.Pages
	first int64   // of the span
	left  rowSpan // what ReadPage has yet to give
	rows  int64   // in the whole group
	held  []parquet.Page
	start int64 // the row at which the held pages start
}

func (w *pageWindow) moveTo(group parquet.RowGroup, column int, span rowSpan) {
	if w.pages == nil || span.group != w.left.group || span.from < w.start {
		w.close()
		w.pages = group.ColumnChunks()[column].Pages()
		w.rows = group.NumRows()
	}
	w.left = span
	w.first = span.from
}

func (w *pageWindow) dropBefore(row int64) {
	for len(w.held) > 0 && w.start+w.held[0].NumValues() <= row {
		w.start += w.held[0].NumValues()
		parquet.Release(w.held[0])
		w.held[0] = nil
		w.held = w.held[1:]
	}
}

// ReadPage returns the span's part of its next page.
func (w *pageWindow) ReadPage() (parquet.Page, error) {
	for {
		w.dropBefore(w.first)
		start := w.start
		for _, page := range w.held {
			end := start + page.NumValues()
			if end > w.left.from {
				from, to := w.left.from, min(end, w.left.to)
				w.left.from = to
				return page.Slice(from-start, to-start), nil
			}
			start = end
		}
		page, err := w.pages.ReadPage()
		if err != nil {
			return nil, err
		}
		if start+page.NumValues() > w.rows {
			return nil, errMiscounted
		}
		w.held = append(w.held, page)
	}
}

// Close keeps the pages for the next span.
func (w *pageWindow) Close() error { return nil }

func (w *pageWindow) close() {
	if w.pages != nil {
		w.dropBefore(w.rows)
		_ = w.pages.Close() // it only reads
	}
	*w = pageWindow{}
}
