package formats

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// csvReader parses chunks on every core. A column whose first rows are plain
// numbers is parsed as it goes. Any other column is gathered as text, as is one
// that turns out to hold something else, on a second pass.
type csvReader struct {
	*layout
	src       source
	delimiter byte
	quoted    bool // the writer quotes its text
	chunks    []chunk
	sample    [][]string      // the first rows below the header
	asText    map[string]bool // columns that are known to hold more than plain numbers
	kept      []int           // for each chunk, its rows of data
	skippedIn [][]skippedRow
}

// csvColumn has a slot for every row of the file, until the rows of data are compacted.
type csvColumn struct {
	index    int
	values   []float64
	codes    []int32
	seen     [][]string // for each chunk: the levels of text, or the missing markers among numbers
	notPlain atomic.Bool
}

func readDelimited(ctx context.Context, file source, o Options) (*rawTable, error) {
	src, err := file.text(ctx, o)
	if err != nil {
		return nil, err
	}
	defer src.close()
	r, err := newCSVReader(ctx, src, o)
	if err != nil {
		return nil, err
	}
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	return r.finish(), nil
}

// newCSVReader finds the layout and the chunks of UTF-8 text.
func newCSVReader(ctx context.Context, src source, o Options) (*csvReader, error) {
	head, err := readHead(src, headRowsOf(o))
	if err != nil {
		return nil, err
	}
	r := &csvReader{src: src, delimiter: findDelimiter(head, o)}
	rows, err := firstRows(head, r.delimiter, headRowsOf(o))
	if err != nil {
		return nil, err
	}
	if r.chunks, err = findChunks(ctx, src, r.delimiter); err != nil {
		return nil, err
	}
	if o.Query {
		r.layout = queryLayout(rows[0], o)
	} else if r.layout, err = findLayout(rows, o); err != nil {
		return nil, err
	}
	r.quoted = quotesNames(head, r.delimiter)
	// Semicolons are what spreadsheets write where the comma is the decimal mark.
	r.decimal.defaultToPoint = r.delimiter != ';'
	if r.delimiter == ',' {
		r.decimal.mark = cmp.Or(r.decimal.mark, '.')
	}
	r.sample = rows[r.firstRow-1:]
	return r, nil
}

// read fills in the columns from the chunks.
func (r *csvReader) read(ctx context.Context) error {
	last := r.chunks[len(r.chunks)-1]
	slots := last.firstRow + last.rows - r.chunks[0].firstRow
	selected := selectColumns(r.options, r.names)
	if err := checkShape(int64(slots), len(selected)); err != nil {
		return err
	}
	columns := make([]*csvColumn, len(selected))
	for i, j := range selected {
		columns[i] = &csvColumn{index: j, seen: make([][]string, len(r.chunks))}
		if r.looksPlain(j) {
			columns[i].values = make([]float64, slots)
		} else {
			columns[i].codes = make([]int32, slots)
		}
	}
	if err := r.readColumns(ctx, columns); err != nil {
		return err
	}
	var reread []*csvColumn
	for _, c := range columns {
		if c.notPlain.Load() {
			c.values = nil
			c.codes = make([]int32, slots)
			reread = append(reread, c)
		}
	}
	if reread != nil {
		if err := r.readColumns(ctx, reread); err != nil {
			return err
		}
	}
	r.columns = make([]*rawColumn, len(columns))
	parallel.For(len(columns), func(i int) { r.columns[i] = r.join(columns[i]) })
	for _, rows := range r.skippedIn {
		r.skip(rows...)
	}
	return nil
}

func (r *csvReader) looksPlain(j int) bool {
	if r.asText[r.names[j]] {
		return false
	}
	if declared, ok := declaredType(r.options, r.names[j]); ok && declared != table.Number {
		return false
	}
	return !slices.ContainsFunc(r.sample, func(row []string) bool {
		if j >= len(row) {
			return false
		}
		_, plain := parsePlain(row[j], r.decimal.plainMark())
		return !plain && classifyCell(r.options, row[j]) != emptyCell
	})
}

// readColumns reads the file once for the given columns.
func (r *csvReader) readColumns(ctx context.Context, columns []*csvColumn) error {
	r.kept = make([]int, len(r.chunks))
	r.skippedIn = make([][]skippedRow, len(r.chunks))
	return eachChunk(ctx, r.src, r.chunks, func(k int, b *chunkBuffers) error {
		if err := r.findRows(b, k); err != nil {
			return err
		}
		for _, c := range columns {
			if c.codes != nil {
				c.seen[k] = b.readText(c.codes[r.firstSlot(k):], c.index)
			} else if !c.notPlain.Load() {
				r.readNumbers(b, c, k)
			}
		}
		return nil
	})
}

func (r *csvReader) firstSlot(k int) int { return max(0, r.chunks[k].firstRow-r.firstRow) }

// findRows splits a chunk and lists its rows of data.
func (r *csvReader) findRows(b *chunkBuffers, k int) error {
	chunk := r.chunks[k]
	width := len(r.names)
	b.split(b.data, r.delimiter)
	b.rows = b.rows[:0]
	spansLines := b.hasQuotes && !r.options.Query && bytes.Count(b.data, []byte{'\n'}) > chunk.rows
	next := 0       // the first cell of the next row
	length := width // the last row's, which the next is expected to have
	for number := chunk.firstRow; number < chunk.firstRow+chunk.rows; number++ {
		first := next
		length = b.rowLength(first, length)
		if length == 0 {
			return fmt.Errorf("the file changed while it was read, at row %d", number)
		}
		next += length
		if number < r.firstRow {
			continue
		}
		if spansLines {
			if err := r.checkQuotes(b, number, first, length); err != nil {
				return err
			}
		}
		// A whole row that starts with a number is data, and needs no closer look.
		if length != width || !hasDigitsAtBothEnds(b.raw(first)) && !r.options.Query {
			cell := func(j int) string { return unquote(b.raw(first + j)) }
			kind := r.classifyRow(length, cell)
			keptBlank := kind == blankRow && r.options.KeepBlank && length >= width
			if kind != dataRow && !keptBlank {
				r.skippedIn[k] = append(r.skippedIn[k], skippedRow{int32(number), kind})
				continue
			}
			if err := r.checkWidth(number, length, cell); err != nil {
				return err
			}
		}
		b.rows = append(b.rows, int32(first))
	}
	r.kept[k] = len(b.rows)
	return nil
}

func hasDigitsAtBothEnds(cell string) bool {
	return cell != "" && isDigit(cell[0]) && isDigit(cell[len(cell)-1])
}

// checkWidth refuses a row with too few or too many cells. Blank ones to the right of the table do not count.
func (r *csvReader) checkWidth(number, length int, cell func(int) string) error {
	width := len(r.names)
	for length > width && cell(length-1) == "" {
		length--
	}
	if length == width {
		return nil
	}
	return usererr.InvalidFile.Errorf("", "row %d has %s, but the table has %d columns; "+
		"mend the row (quote any cell that holds %q), or set `delimiter` or `header_row`",
		number, words.Count(length, "cell"), width, r.delimiter)
}

func (r *csvReader) readNumbers(b *chunkBuffers, c *csvColumn, k int) {
	out := c.values[r.firstSlot(k):]
	ends := b.ends[min(c.index, len(b.ends)):]
	mark := r.decimal.plainMark()
	if parseShort(out, b.data, ends, b.rows, mark) {
		return
	}
	for i, row := range b.rows {
		if out[i] != unparsed {
			continue
		}
		cell := trimPadding(b.raw(int(row) + c.index))
		v, ok := parsePlain(cell, mark)
		if !ok && cell != "" {
			cell = unquote(cell)
			v, ok = parsePlain(cell, mark)
		}
		switch {
		case ok:
			out[i] = v
		case cell == "" || slices.Contains(c.seen[k], cell) || slices.Contains(r.options.Missing, cell):
			out[i] = math.NaN()
		case isMissingMarker(cell):
			out[i] = math.NaN()
			c.seen[k] = append(c.seen[k], strings.Clone(cell))
		default:
			c.notPlain.Store(true)
			return
		}
	}
}

// readText fills codes for one column, and returns the levels, as written, that they index.
func (b *chunkBuffers) readText(codes []int32, column int) []string {
	var d table.Dictionary
	// Most labels are short and recur. This direct-mapped cache, keyed by a label's
	// bytes and length in two 64-bit words, finds them without the dictionary.
	var recent [256]struct {
		low, high uint64
		code      int32 // plus 1, so that an unused entry stands for a blank
	}
	for i, row := range b.rows {
		at := int(row) + column
		start := b.ends[at] + 1
		length := uint64(b.ends[at+1] - start)
		if length >= 16 {
			codes[i] = d.Code(b.raw(at))
			continue
		}
		text := b.data[start : start+16]
		low := binary.LittleEndian.Uint64(text) & (1<<(8*length) - 1)
		high := binary.LittleEndian.Uint64(text[8:])&(1<<(8*(max(length, 8)-8))-1) | length<<56
		entry := &recent[(low+high*31)*0x9e3779b97f4a7c15>>56] // Fibonacci hashing
		if entry.low != low || entry.high != high {
			entry.low, entry.high = low, high
			entry.code = d.Code(b.raw(at)) + 1
		}
		codes[i] = entry.code - 1
	}
	return d.Levels
}

// join makes one column of its chunks.
func (r *csvReader) join(c *csvColumn) *rawColumn {
	name := r.names[c.index]
	column := &rawColumn{unnamed: r.unnamed[c.index]}
	if c.codes == nil {
		column.Column = table.NewNumbers(name, compact(r, c.values))
		column.missingMarkers = slices.Concat(c.seen...)
		return column
	}
	if r.quoted {
		column.bare = findBareCells(c.seen)
	}
	var d table.Dictionary
	if rows := r.kept[0]; rows > fewLevels && len(c.seen[0]) == rows { // as with ids
		d = table.NewDictionary(len(c.codes))
	}
	for k, levels := range c.seen {
		for i, level := range levels {
			levels[i] = unquote(level)
		}
		d.Recode(c.codes[r.firstSlot(k):][:r.kept[k]], levels)
	}
	column.Column = table.NewText(name, compact(r, c.codes), d.Levels)
	return column
}

// compact removes the slots that skipped rows left at the end of each chunk.
func compact[T any](r *csvReader, slots []T) []T {
	length := 0
	for k, kept := range r.kept {
		from := r.firstSlot(k)
		if from != length {
			copy(slots[length:], slots[from:][:kept])
		}
		length += kept
	}
	return slots[:length:length]
}
