package formats

import "strings"

// decimalHint decides a column in which every cell, like 1,234, fits either mark.
type decimalHint struct {
	mark           byte // or 0 where the file gives no reason to prefer one
	defaultToPoint bool // with no mark, 1.234 is still taken as written
}

// plainMark returns the mark that a reader may parse by, or 0 for whole numbers only.
func (h decimalHint) plainMark() byte {
	if h.mark == 0 && h.defaultToPoint {
		return '.'
	}
	return h.mark
}

// findDecimal returns the declared mark, or the only one that the first rows use,
// or 0. It looks at every column, so that the mark does not depend on which are read.
func (l *layout) findDecimal(body [][]string) byte {
	if l.options.Decimal != "" {
		return l.options.Decimal[0]
	}
	var found byte
	for j := range l.names {
		var cells []string
		for _, row := range body {
			if l.holdsValues[j] && j < len(row) {
				cells = append(cells, row[j])
			}
		}
		mark := decimalOf(cells)
		if found == 0 {
			found = mark
		} else if mark != 0 && mark != found {
			return 0
		}
	}
	return found
}

// decimalOf returns the mark that a column's cells show, or 0.
func decimalOf(cells []string) byte {
	var ifGrouped byte // the decimal mark if a cell such as 1.200 has a thousands separator
	hasHundreds := false
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			hasHundreds = hasHundreds || len(cell) == 3 && allDigits(cell)
			continue
		}
		_, point := parseNumber(cell, '.')
		_, comma := parseNumber(cell, ',')
		switch {
		case point && !comma:
			return '.'
		case comma && !point:
			return ','
		case point && strings.HasSuffix(cell, "0"):
			ifGrouped = '.'
			if strings.Contains(cell, ".") {
				ifGrouped = ','
			}
		}
	}
	// Whatever wrote 1.200 for 1.2 would have written 965.000, not 965.
	if hasHundreds {
		return ifGrouped
	}
	return 0
}
