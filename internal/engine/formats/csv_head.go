package formats

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

var errNotText = usererr.InvalidFile.Errorf("encoding",
	"the file is not UTF-8 text (if it is text, set `encoding`, such as utf-16le)")

// readHead returns whole lines from the start of the file: enough to find its layout.
func readHead(src source, rows int) (head []byte, err error) {
	// UTF-16 has a NUL in every other byte; text has at most a few, as padding.
	if bytes.Count(src.start, []byte{0})*4 > len(src.start) {
		return nil, errNotText
	}
	for size := 64 << 10; ; size *= 4 {
		if head, err = src.readLines(head, 0, size); err != nil {
			return nil, err
		}
		lines := bytes.Count(head, []byte{'\n'})
		enough := lines > rows || size >= 1<<20 && lines > rows/10 // a very wide table makes do with fewer rows
		if enough || size >= maxRowBytes || int64(size) >= src.Size() {
			return head, nil
		}
	}
}

// firstRows splits up to count rows into clean cells.
func firstRows(head []byte, delimiter byte, count int) ([][]string, error) {
	var c cells
	c.split(head, delimiter)
	var rows [][]string
	first := 0
	for len(rows) < count {
		row := make([]string, min(c.rowLength(first, 1), maxColumns+1))
		if len(row) == 0 {
			break
		}
		if err := checkShape(0, len(row)); err != nil {
			return nil, err
		}
		for j := range row {
			row[j] = strings.Clone(unquote(c.raw(first + j)))
		}
		rows = append(rows, row)
		first += len(row)
	}
	return rows, nil
}

// findDelimiter returns the delimiter that gives the most rows one length. On a
// tie the comma loses, since it also occurs inside numbers and text.
func findDelimiter(head []byte, o Options) byte {
	if o.Query {
		return ','
	}
	if d := o.DelimiterByte(); d != 0 {
		return d
	}
	if line, ok := bytes.CutPrefix(head, []byte("sep=")); ok {
		if d := (Options{Delimiter: string(line[:1])}).DelimiterByte(); d != 0 {
			return d
		}
	}
	best, bestShare := byte(','), 0.0
	for _, d := range []byte("\t;|,") {
		share := shareOfEqualRows(head, d)
		if share > bestShare {
			best, bestShare = d, share
		}
	}
	// Spaces also separate words, so they need every row to agree, and some numbers.
	if bestShare < 0.5 && shareOfEqualRows(head, ' ') == 1 {
		rows, _ := firstRows(head, ' ', 2)
		if slices.ContainsFunc(slices.Concat(rows...), func(cell string) bool { return classifyCell(o, cell) == valueCell }) {
			return ' '
		}
	}
	return best
}

// shareOfEqualRows returns the share of the first rows, empty ones aside, that have
// the commonest length above one.
func shareOfEqualRows(head []byte, delimiter byte) float64 {
	if bytes.IndexByte(head, delimiter) < 0 {
		return 0
	}
	var agreeing, all int
	var c cells
	c.split(head, delimiter)
	rowsOfLength := map[int]int{}
	first := 0
	for all < headRows {
		length := c.rowLength(first, 1)
		if length == 0 {
			break
		}
		first += length
		if (delimiter == ' ' || length == 1) && trimPadding(c.raw(first-1)) == "" {
			length--
		}
		if length > 0 {
			all++
		}
		if length > 1 {
			rowsOfLength[length]++
			agreeing = max(agreeing, rowsOfLength[length])
		}
	}
	return float64(agreeing) / float64(max(1, all))
}
