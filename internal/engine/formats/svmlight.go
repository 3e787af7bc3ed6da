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
var svmlightStart = regexp.MustCompile(`^\x{feff}?(?:(?:#.*|[-+.\d]*\s*)\n)*[-+]?[.\d][-+.\deE]*[ \t]+(?:qid:\d+[ \t]+)?\d+:[-+]?[.\d][-+.\deE]*(?:[ \t]+(?:\d+:|#)|[ \t]*(?:\r?\n|$))`)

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
func readSvmlight(ctx context.Context, file source, o Options) (*grid, error) {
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
	if last := chunks[len(chunks)-1]; last.firstRow+last.rows-1 > maxRows {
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
		if index, err := strconv.Atoi(digits); ok && err == nil && index >= 0 && index <= maxSparseColumns {
			parts[0].name(index)
		}
	}
	return sparseGrid(parts, o), nil
}

func (r *sparseRows) name(index int) {
	r.width, r.hasZero = max(r.width, index+1), r.hasZero || index == 0
}

func (r *sparseRows) read(data []byte, c chunk) error {
	r.entries = make([]sparseEntry, 0, bytes.Count(data, []byte{':'}))
	var line []byte
	for number := c.firstRow; number < c.firstRow+c.rows; number++ {
		line, data, _ = bytes.Cut(data, []byte{'\n'})
		line, _, _ = bytes.Cut(line, []byte{'#'})
		if err := r.readLine(view(line)); err != nil {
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
		return usererr.InvalidFile.Errorf("", "the label %s is not a number; an svmlight row is a label, then index:value pairs", quote(field))
	}
	first, ascending := len(r.entries), true
	for field, line = nextField(line); field != ""; field, line = nextField(line) {
		index, colon := 0, 0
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
		r.name(index)
		ascending = ascending && (len(r.entries) == first || int(r.entries[len(r.entries)-1].index) < index)
		r.entries = append(r.entries, sparseEntry{int32(len(r.labels)), int32(index), value})
	}
	r.labels = append(r.labels, label.value)
	if row := r.entries[first:]; !ascending {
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

// sparseGrid turns rows into columns, which keep only what is not zero.
func sparseGrid(parts []sparseRows, o Options) *grid {
	var all sparseRows
	for _, part := range parts {
		all.width, all.hasZero, all.hasQID = max(all.width, part.width), all.hasZero || part.hasZero, all.hasQID || part.hasQID
	}
	counts := make([]int, all.width)
	for _, part := range parts {
		for _, e := range part.entries {
			counts[e.index]++
		}
	}
	rows, values := make([][]int32, all.width), make([][]float64, all.width)
	for index, count := range counts {
		rows[index], values[index] = make([]int32, 0, count), make([]float64, 0, count)
	}
	for _, part := range parts {
		for _, e := range part.entries {
			if e.value != 0 {
				rows[e.index], values[e.index] = append(rows[e.index], int32(len(all.labels))+e.row), append(values[e.index], e.value)
			}
		}
		all.labels = append(all.labels, part.labels...)
	}
	g := &grid{firstRow: 1, names: []string{"label"}}
	columns := []*table.Column{table.NewNumbers("label", all.labels)}
	for index := range all.width {
		if index > 0 || all.hasZero {
			name := "x" + strconv.Itoa(index)
			g.names, columns = append(g.names, name), append(columns, table.NewSparse(name, len(all.labels), rows[index], values[index]))
		}
	}
	for _, j := range o.pick(g.names) {
		g.columns = append(g.columns, &rawColumn{Column: columns[j]})
	}
	if all.hasQID {
		g.note("skipped_column", "Left out the qid fields.")
	}
	return g
}
