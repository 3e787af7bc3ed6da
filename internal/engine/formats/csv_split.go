package formats

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"github.com/ballast-risk/ballast/internal/engine/reading"
)

// padding follows the data in a buffer, so that a word can be loaded at any cell.
const padding = 64

// outsideQuotes calls visit with each part of data that is not inside a
// quoted cell. The data starts at a row and ends with a line end. It returns
// false at a quote that does not close, or closes mid-cell on a later line.
func outsideQuotes(data []byte, delimiter byte, visit func(from, to int)) bool {
	from := 0 // where the unquoted text began
	at := 0
	for {
		open := indexFrom(data, at, '"')
		if open < 0 {
			visit(from, len(data))
			return true
		}
		at = open + 1
		if !atCellEdge(data, open-1, -1, delimiter) {
			continue
		}
		visit(from, open)
		closing := closingQuote(data, at)
		if closing < 0 {
			return false
		}
		at = closing + 1
		if !atCellEdge(data, at, 1, delimiter) && bytes.IndexByte(data[open:at], '\n') >= 0 {
			return false
		}
		from = at
	}
}

// closingQuote returns the position of the next quote that is not doubled, or -1.
func closingQuote(data []byte, from int) int {
	for {
		at := indexFrom(data, from, '"')
		if at < 0 || data[at+1] != '"' {
			return at
		}
		from = at + 2
	}
}

func indexFrom(data []byte, from int, b byte) int {
	if i := bytes.IndexByte(data[from:], b); i >= 0 {
		return from + i
	}
	return -1
}

// atCellEdge reports whether only spaces lie between i and the edge of its cell.
func atCellEdge(data []byte, i, step int, delimiter byte) bool {
	for ; i >= 0 && data[i] != delimiter && data[i] != '\n'; i += step {
		if data[i] != ' ' && data[i] != '\r' {
			return false
		}
	}
	return true
}

// cells is a run of whole rows, split but not copied.
type cells struct {
	data []byte  // with padding after it
	ends []int32 // cell i lies between ends[i] and ends[i+1], both excluded

	hasQuotes bool
}

// split finds the cells of data, as far as its quotes allow.
func (c *cells) split(data []byte, delimiter byte) {
	c.data = data[:len(data)+padding]
	c.ends = append(c.ends[:0], -1)
	outsideQuotes(data, delimiter, func(from, to int) {
		c.hasQuotes = from > 0
		if to-from == 1 && data[from] == delimiter {
			c.ends = append(c.ends, int32(from)) // between two quoted cells
		} else {
			c.ends = appendEnds(c.ends, c.data, from, to, delimiter)
		}
	})
	if delimiter == ' ' {
		// A run of spaces is one delimiter, so that columns may be aligned.
		c.ends = slices.DeleteFunc(c.ends, func(end int32) bool {
			return end >= 0 && data[end] == ' ' && (end == 0 || data[end-1] == ' ' || data[end-1] == '\n')
		})
	}
}

// rowLength counts the cells of the row that starts at a cell, or returns 0 past
// the last whole row. It is quick when the row has the expected length.
func (c *cells) rowLength(first, expected int) int {
	last := first + expected
	if last < len(c.ends) && int(c.ends[last]) == indexFrom(c.data, int(c.ends[first])+1, '\n') {
		return expected
	}
	for i, end := range c.ends[first+1:] {
		if c.data[end] == '\n' {
			return i + 1
		}
	}
	return 0
}

// raw returns a view of a cell as written, valid until the buffer is used again.
func (c *cells) raw(i int) string { return unsafeString(c.data[c.ends[i]+1 : c.ends[i+1]]) }

// unsafeString returns bytes as a string that is valid only until they change.
func unsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// unquote returns a raw cell's clean text.
func unquote(cell string) string {
	cell = trimPadding(cell)
	if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		cell = cell[1 : len(cell)-1]
		if strings.IndexByte(cell, '"') >= 0 {
			cell = strings.ReplaceAll(cell, `""`, `"`)
		}
	}
	// Exports write ="0042" to stop a spreadsheet from dropping the zeros.
	if len(cell) >= 3 && cell[:2] == `="` && strings.IndexByte(cell[2:], '"') == len(cell)-3 {
		cell = cell[2 : len(cell)-1]
	}
	return reading.Clean(cell)
}

func trimPadding(cell string) string {
	for cell != "" && cell[0] == ' ' {
		cell = cell[1:]
	}
	for cell != "" && (cell[len(cell)-1] == ' ' || cell[len(cell)-1] == '\r') {
		cell = cell[:len(cell)-1]
	}
	return cell
}
