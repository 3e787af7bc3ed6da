package formats

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// cellRange is a rectangle of cells, with rows from 1 and columns from 0.
type cellRange struct{ top, bottom, left, right int }

// splitAddress reads an address such as B7. Its column counts from 1, and is 0 if there is none.
func splitAddress(address string) (column int, row string, ok bool) {
	for i := range len(address) {
		if isDigit(address[i]) {
			return column, address[i:], true
		}
		if address[i] < 'A' || address[i] > 'Z' {
			return 0, "", false
		}
		column = min(column, sheetColumns)*26 + int(address[i]-'A') + 1
	}
	return column, "", true
}

// readMerge notes the range of the mergeCell element that has just opened.
func (c *sheetCursor) readMerge() error {
	for name, value := c.tags.nextAttribute(); name != ""; name, value = c.tags.nextAttribute() {
		from, to, isRange := strings.Cut(value, ":")
		if name != "ref" || !isRange {
			continue
		}
		left, topText, _ := splitAddress(from)
		right, bottomText, _ := splitAddress(to)
		top, topErr := strconv.Atoi(topText)
		bottom, bottomErr := strconv.Atoi(bottomText)
		if left == 0 || topErr != nil || bottomErr != nil {
			return errBadCell
		}
		c.merged = append(c.merged, cellRange{top, bottom, left - 1, right - 1})
	}
	return nil
}

// mergedCells gives every cell of a merged range the value that the range shows, which a
// sheet stores in the first cell alone.
type mergedCells struct {
	ahead  []cellRange // by their first row
	values []string    // for each column, that of the range that covers it
	until  []int       // and that range's last row
}

func newMergedCells(ranges []cellRange, width int) *mergedCells {
	slices.SortFunc(ranges, func(a, b cellRange) int { return cmp.Compare(a.top, b.top) })
	return &mergedCells{ahead: ranges, values: make([]string, width), until: make([]int, width)}
}

// fill returns a row of data with its covered cells filled in. Rows must come in order.
// A range that starts in a title, the header or a total covers nothing.
func (m *mergedCells) fill(number int, row []string) []string {
	row = extendTo(row, len(m.values))
	for ; len(m.ahead) > 0 && m.ahead[0].top <= number; m.ahead = m.ahead[1:] {
		r := m.ahead[0]
		if r.top < number || r.left >= len(m.values) {
			continue
		}
		value := strings.Clone(row[r.left])
		for j := r.left; j <= min(r.right, len(m.values)-1) && m.until[j] < number; j++ {
			m.values[j] = value
			m.until[j] = r.bottom
		}
	}
	for j, until := range m.until {
		if until >= number {
			row[j] = m.values[j]
		}
	}
	return row
}
