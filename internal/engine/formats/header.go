package formats

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// headRows is how many rows are looked at to find a table's layout.
const headRows = 200

// headRows reaches past a declared header.
func (o Options) headRows() int {
	if o.HeaderRow == nil {
		return headRows
	}
	return headRows + *o.HeaderRow
}

// layout is where a table lies in a sheet of cells, be it CSV or xlsx.
type layout struct {
	options Options
	header  []string // as written; nil if there is none
	unnamed []bool
	valued  []bool // the columns that hold mostly numbers or dates
	level   string // a word for "total" that this table uses as a category
	skips   [rowKinds]skipTally
	grid
}

// headRow is one of a sheet's first rows.
type headRow struct {
	cells         []string
	filled        int
	values, words int // in the valued columns
}

// findLayout finds the header among a sheet's first rows of clean cells.
func findLayout(cells [][]string, o Options) (*layout, error) {
	l := &layout{options: o, grid: grid{laidOut: true}}
	rows := l.survey(cells)
	widest := 0
	for _, row := range rows {
		widest = max(widest, row.filled)
	}
	if widest == 0 {
		return nil, errNoRows
	}
	top := slices.IndexFunc(rows, func(row headRow) bool { return row.filled*2 > widest })
	at := findHeader(rows, top)
	if o.HeaderRow != nil {
		if at = *o.HeaderRow - 1; at >= len(rows) || at >= 0 && rows[at].filled == 0 {
			return nil, usererr.InvalidSetting.Errorf("header_row", "`header_row` is %d, but that row is empty; count rows from 1, as a spreadsheet does", at+1)
		}
	}
	body := top
	if at >= 0 {
		l.header, top, body = rows[at].cells, at, at+1
		if !utf8.ValidString(strings.Join(l.header, " ")) {
			return nil, notUTF8(at + 1)
		}
	}
	if title := slices.IndexFunc(rows[:top], func(row headRow) bool { return row.filled > 0 }); title >= 0 {
		text := quote(strings.TrimSpace(strings.Join(rows[title].cells, " ")))
		if at < 0 && o.HeaderRow == nil {
			return nil, usererr.InvalidFile.Errorf("", "row %d (%s) has too few cells to name the columns, and row %d holds values; set `delimiter`, or `header_row` (0 for none)", title+1, text, top+1)
		}
		l.note("title_rows", "The table starts in row %d. Skipped what is above it, from %s. Set `header_row` if that is wrong.", top+1, text)
	}
	if at < 0 && o.HeaderRow == nil {
		l.note("no_header", "Row %d holds values, so the columns are named column_1 and so on. Set `header_row` if it holds names.", top+1)
	}
	if at >= 0 && body+1 < len(rows) && isSubheader(rows[body]) && rows[body+1].values > 0 {
		body++
		l.note("second_header", "Skipped row %d, which holds units or a second set of names.", body)
	}
	l.firstRow = body + 1
	var groups []string
	if at > 0 && rows[at-1].filled > 1 && rows[at-1].values == 0 {
		groups = rows[at-1].cells
	}
	l.nameColumns(tableWidth(l.header, cells[body:]), groups)
	l.header = l.header[:extent(l.header)]
	l.valued = append(l.valued, make([]bool, max(0, len(l.names)-len(l.valued)))...)
	l.findTotalLevel(cells[body:])
	if l.decimal.mark = l.findDecimal(cells[body:]); l.decimal.mark == ',' && o.Decimal == "" {
		l.note("decimal_comma", "Read the comma as the decimal mark. Set `decimal` if that is wrong.")
	}
	return l, checkShape(0, len(l.names))
}

// survey finds the valued columns from the later rows, and counts each row's cells.
func (l *layout) survey(cells [][]string) []headRow {
	kinds := make([][]cellKind, len(cells))
	var filled []int
	for i, row := range cells {
		kinds[i] = make([]cellKind, len(row))
		for j, cell := range row {
			kinds[i][j] = l.options.kindOf(cell)
		}
		if slices.Contains(kinds[i], valueCell) {
			filled = append(filled, i)
		}
	}
	var balance []int
	if len(filled) > 0 {
		for _, row := range kinds[filled[0]:] {
			balance = append(balance, make([]int, max(0, len(row)-len(balance)))...)
			for j, kind := range row {
				balance[j] += [...]int{valueCell: 1, wordCell: -1}[kind]
			}
		}
	}
	for _, b := range balance {
		l.valued = append(l.valued, b > 0)
	}
	rows := make([]headRow, len(cells))
	for i, row := range cells {
		rows[i].cells = row
		for j, cell := range row {
			if cell != "" {
				rows[i].filled++
			}
			switch {
			case j >= len(l.valued) || !l.valued[j]:
			case kinds[i][j] == valueCell:
				rows[i].values++
			case kinds[i][j] == wordCell:
				rows[i].words++
			}
		}
	}
	return rows
}

// findHeader returns the row of names, or -1. That is the first full row, unless
// a better row of names follows it, as below export details or group names.
func findHeader(rows []headRow, top int) int {
	const reach = 20
	at, fullest := top, rows[top].filled
	for i := top + 1; i < min(len(rows), top+reach); i++ {
		row := rows[i]
		belowGroups := i == at+1 && row.words > 1 && (repeats(rows[at].cells) > repeats(row.cells) || areNumbered(rows[at].cells) && repeats(row.cells) == 0)
		belowDetails := rows[i-1].filled == 0 && (row.words > 1 || rows[at].words == 0) && !slices.Equal(row.cells, rows[at].cells)
		if row.values == 0 && row.words > 0 && (row.filled > fullest || row.filled == fullest && (belowGroups || belowDetails)) {
			at = i
		}
		fullest = max(fullest, row.filled)
	}
	if rows[at].values > 0 && rows[at].words == 0 {
		return -1
	}
	return at
}

func repeats(cells []string) int {
	return len(cells) - len(slices.Compact(slices.Sorted(slices.Values(cells))))
}

// areNumbered reports whether most names are stand-ins such as X1, X2 and X3.
func areNumbered(names []string) bool {
	stems := make([]string, len(names))
	for j, name := range names {
		stems[j] = strings.TrimRight(name, "0123456789")
	}
	return repeats(stems)*2 >= len(names)
}

// isSubheader finds a second row of names, or one of units with blanks or dashes
// for the columns that have none. One stray word in a row of data is neither.
func isSubheader(row headRow) bool {
	dashes := 0
	for _, cell := range row.cells {
		if cell == "-" {
			dashes++
		}
	}
	onlyUnits := row.filled > 0 && row.filled == row.words+dashes && len(row.cells) > 1
	return row.values == 0 && (row.words > 1 || onlyUnits)
}

// tableWidth leaves out the last columns where they have no name and no values.
func tableWidth(header []string, body [][]string) int {
	width := extent(header)
	for _, row := range body {
		if header == nil {
			header = row
		}
		width = max(width, extent(row[:min(len(row), len(header))]))
	}
	return width
}

// extent counts the cells up to the last one that is filled.
func extent(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}
