package formats

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// svmlightStart matches comments and bare labels, then a label with an index:value pair.
var svmlightStart = regexp.MustCompile(`^\x{feff}?` +
	`(?:(?:#.*|[-+.\d]*\s*)\n)*` + // comments and bare labels
	`[-+]?[.\d][-+.\deE]*[ \t]+` + // a label
	`(?:qid:\d+[ \t]+)?` +
	`\d+:[-+]?[.\d][-+.\deE]*` + // a pair
	`(?:[ \t]+(?:\d+:|#)|[ \t]*(?:\r?\n|$))`) // another pair, a comment or the line's end

// sparseRows is what one chunk of an svmlight file holds.
type sparseRows struct {
	labels  []float64
	entries []sparseEntry
	width   int  // 1 + the highest index named
	hasZero bool // indexes count from 0
	hasQID  bool
}

type sparseEntry struct {
	row, index int32
	value      float64
}

// readSvmlight reads the columns label, x1, x2 and so on.
func readSvmlight(ctx context.Context, file source, o Options) (*rawTable, error) {
	if o.Delimiter != "" {
		return readDelimited(ctx, file, o)
	}
	src, err := file.text(ctx, Options{})
	if err != nil {
		return nil, err
	}
	defer src.close()
	chunks, err := findChunks(ctx, src, '\n')
	if err != nil {
		return nil, err
	}
	last := chunks[len(chunks)-1]
	if last.firstRow+last.rows-1 > maxRows {
		return nil, tooLarge(maxRows, "rows")
	}
	parts := make([]sparseRows, len(chunks))
	err = eachChunk(ctx, src, chunks, func(k int, b *chunkBuffers) error { return parts[k].read(b.data, chunks[k]) })
	if err != nil {
		return nil, err
	}
	// A column that the caller expects is all zeros if the file never names it.
	for _, name := range slices.AppendSeq(slices.Clone(o.Only), maps.Keys(o.Hints)) {
		digits, ok := strings.CutPrefix(name, "x")
		index, err := strconv.Atoi(digits)
		if ok && err == nil && index >= 0 && index <= maxSparseColumns {
			parts[0].includeIndex(index)
		}
	}
	return sparseTable(parts, o), nil
}

// includeIndex widens the table to hold a column.
func (r *sparseRows) includeIndex(index int) {
	r.width = max(r.width, index+1)
	r.hasZero = r.hasZero || index == 0
}

func (r *sparseRows) read(data []byte, c chunk) error {
	r.entries = make([]sparseEntry, 0, bytes.Count(data, []byte{':'}))
	var line []byte
	for number := c.firstRow; number < c.firstRow+c.rows; number++ {
		line, data, _ = bytes.Cut(data, []byte{'\n'})
		line, _, _ = bytes.Cut(line, []byte{'#'})
		if err := r.readLine(unsafeString(line)); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
	}
	return nil
}

func (r *sparseRows) readLine(line string) error {
	field, line := nextField(line)
	if field == "" {
		return nil
	}
	label, ok := parseNumber(field, '.')
	if !ok {
		return usererr.InvalidFile.Errorf("", "the label %s is not a number; an svmlight row is a label, then index:value pairs",
			quote(field))
	}
	first := len(r.entries)
	ascending := true
	for field, line = nextField(line); field != ""; field, line = nextField(line) {
		var index, colon int
		for ; colon < len(field) && isDigit(field[colon]); colon++ {
			index = min(10*index+int(field[colon]-'0'), maxSparseColumns+1)
		}
		if colon == 0 && strings.HasPrefix(field, "qid:") {
			r.hasQID = true
			continue
		}
		text, paired := strings.CutPrefix(field[colon:], ":")
		value, ok := parsePlain(text, '.')
		if !ok {
			var n number
			n, ok = parseNumber(text, '.')
			value = n.value
		}
		switch {
		case colon == 0 || !paired || !ok:
			return usererr.InvalidFile.Errorf("", "%s is not an index:value pair; correct it", quote(field))
		case index > maxSparseColumns:
			return tooLarge(maxSparseColumns, "sparse columns")
		}
		r.includeIndex(index)
		ascending = ascending && (len(r.entries) == first || int(r.entries[len(r.entries)-1].index) < index)
		r.entries = append(r.entries, sparseEntry{int32(len(r.labels)), int32(index), value})
	}
	r.labels = append(r.labels, label.value)
	if !ascending {
		row := r.entries[first:]
		slices.SortFunc(row, func(a, b sparseEntry) int { return cmp.Compare(a.index, b.index) })
		for i := 1; i < len(row); i++ {
			if row[i].index == row[i-1].index {
				return usererr.InvalidFile.Errorf("", "index %d is given twice; keep one", row[i].index)
			}
		}
	}
	return nil
}

// nextField cuts the first word from a line.
func nextField(line string) (field, rest string) {
	isSpace := func(b byte) bool { return b <= ' ' && (b == ' ' || b == '\t' || b == '\r') }
	from := 0
	for from < len(line) && isSpace(line[from]) {
		from++
	}
	to := from
	for to < len(line) && !isSpace(line[to]) {
		to++
	}
	return line[from:to], line[to:]
}

// sparseTable turns rows into columns, which keep only what is not zero.
func sparseTable(parts []sparseRows, o Options) *rawTable {
	var all sparseRows
	for _, part := range parts {
		all.width = max(all.width, part.width)
		all.hasZero = all.hasZero || part.hasZero
		all.hasQID = all.hasQID || part.hasQID
	}
	counts := make([]int, all.width)
	for _, part := range parts {
		for _, e := range part.entries {
			counts[e.index]++
		}
	}
	rows := make([][]int32, all.width)
	values := make([][]float64, all.width)
	for index, count := range counts {
		rows[index] = make([]int32, 0, count)
		values[index] = make([]float64, 0, count)
	}
	for _, part := range parts {
		for _, e := range part.entries {
			if e.value != 0 {
				rows[e.index] = append(rows[e.index], int32(len(all.labels))+e.row)
				values[e.index] = append(values[e.index], e.value)
			}
		}
		all.labels = append(all.labels, part.labels...)
	}
	raw := &rawTable{firstRow: 1, names: []string{"label"}}
	columns := []*table.Column{table.NewNumbers("label", all.labels)}
	for index := range all.width {
		if index > 0 || all.hasZero {
			name := "x" + strconv.Itoa(index)
			raw.names = append(raw.names, name)
			columns = append(columns, table.NewSparse(name, len(all.labels), rows[index], values[index]))
		}
	}
	for _, j := range selectColumns(o, raw.names) {
		raw.columns = append(raw.columns, &rawColumn{Column: columns[j]})
	}
	if all.hasQID {
		raw.note("skipped_column", "Left out the qid fields.")
	}
	return raw
}
