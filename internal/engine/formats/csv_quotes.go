package formats

import (
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// checkQuotes refuses a row in which a quoted cell holds what look like other rows. That
// happens when one cell starts with a stray quote and a later one, such as 12", ends in one.
func (r *csvReader) checkQuotes(b *chunkBuffers, number, first, length int) error {
	for j := range length {
		cell := b.raw(first + j)
		if strings.IndexByte(cell, '\n') >= 0 && r.holdsRows(strings.Split(strings.Trim(cell, "\" \r"), "\n"), j) {
			return usererr.InvalidFile.Errorf("",
				"row %d opens a quote in cell %d that would swallow the rows below it, up to row %d; "+
					"remove the quote, or quote the whole cell and double the quote inside it",
				number, j+1, number+strings.Count(cell, "\n"))
		}
	}
	return nil
}

// holdsRows reports whether the lines of a cell in some column are the end of one row and the
// start of another, or include several whole rows. An address with commas is neither.
func (r *csvReader) holdsRows(lines []string, column int) bool {
	width := len(r.names)
	values := 0
	// fits reports whether a line has the columns in [from, to), with no word where values belong.
	fits := func(line string, from, to int) bool {
		if strings.Count(line, string(r.delimiter)) != to-from-1 {
			return false
		}
		for k, cell := range strings.Split(line, string(r.delimiter)) {
			kind := classifyCell(r.options, reading.Clean(cell))
			if r.holdsValues[from+k] && kind == wordCell {
				return false
			}
			if kind == valueCell {
				values++
			}
		}
		return true
	}
	last := len(lines) - 1
	if column < width && fits(lines[0], column, width) && fits(lines[last], 0, column+1) && values > 0 {
		return true
	}
	values = 0
	whole := 0
	for _, line := range lines[1:last] {
		if fits(line, 0, width) {
			whole++
		}
	}
	return width > 1 && whole >= 2 && values >= whole
}

// quotesNames reports whether a file starts as R's write.csv starts one, with every name in quotes.
func quotesNames(head []byte, delimiter byte) bool {
	var c cells
	c.split(head, delimiter)
	for j := range c.rowLength(0, 1) {
		if !strings.HasPrefix(c.raw(j), `"`) {
			return false
		}
	}
	return true
}

// bareCells says which cells of a column have no quotes, in a file whose writer quotes its text.
type bareCells struct{ na, other bool }

// onlyNA reports whether NA is the only one. That is how R writes a missing value; the region is "NA".
func (b bareCells) onlyNA() bool { return b.na && !b.other }

func findBareCells(rawLevels [][]string) (found bareCells) {
	for _, level := range slices.Concat(rawLevels...) {
		switch level = trimPadding(level); {
		case level == "NA":
			found.na = true
		case level == `"NA"`, level != "" && level[0] != '"':
			return bareCells{other: true}
		}
	}
	return found
}
