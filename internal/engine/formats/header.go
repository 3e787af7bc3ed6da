package formats

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// headRows is how many rows are looked at to find a table's layout.
const headRows = 200

// headRowsOf reaches past a declared header.
func headRowsOf(o Options) int {
	if o.HeaderRow == nil {
		return headRows
	}
	return headRows + *o.HeaderRow
}

// layout is where a table lies in a sheet of cells, be it CSV or xlsx.
type layout struct {
	options       Options
	header        []string // as written; nil if there is none
	unnamed       []bool
	holdsValues   []bool // the columns that hold mostly numbers or dates
	totalCategory string // a word for "total" that this table uses as a category
	skips         [rowKinds]skipTally
	rawTable
}

// headRow is one of a sheet's first rows.
type headRow struct {
	cells         []string
	filled        int
	values, words int // in the columns that hold values
}

// findLayout finds the header among a sheet's first rows of clean cells.
func findLayout(cells [][]string, o Options) (*layout, error) {
	l := &layout{options: o, rawTable: rawTable{mayEndInTotal: true}}
	rows := l.profileRows(cells)
	header, err := l.locateHeader(rows)
	if err != nil {
		return nil, err
	}
	var groups []string
	if header > 0 && rows[header-1].filled > 1 && rows[header-1].values == 0 {
		groups = rows[header-1].cells
	}
	body := cells[l.firstRow-1:]
	l.nameColumns(tableWidth(l.header, body), groups)
	l.header = l.header[:filledWidth(l.header)]
	l.hasNames = header >= 0
	l.holdsValues = extendTo(l.holdsValues, len(l.names))
	l.findTotalCategory(body)
	l.decimal.mark = l.findDecimal(body)
	if l.decimal.mark == ',' && o.Decimal == "" {
		l.note("decimal_comma", "Read the comma as the decimal mark. Set `decimal` if that is wrong.")
	}
	return l, checkShape(0, len(l.names))
}

// queryLayout is that of a database's reply: a row of names, and then only data.
func queryLayout(header []string, o Options) *layout {
	l := &layout{options: o, header: header, rawTable: rawTable{firstRow: 2, hasTypes: true, decimal: decimalHint{mark: '.'}}}
	l.nameColumns(len(header), nil)
	return l
}

// locateHeader sets the layout's header and first row of data. It returns the header's index, or -1 for none.
func (l *layout) locateHeader(rows []headRow) (int, error) {
	widest := 0
	for _, row := range rows {
		widest = max(widest, row.filled)
	}
	if widest == 0 {
		return 0, errNoRows
	}
	top := slices.IndexFunc(rows, func(row headRow) bool { return row.filled*2 > widest })
	header := guessHeader(rows, top)
	declared := l.options.HeaderRow
	if declared != nil {
		header = *declared - 1
		if header >= len(rows) || header >= 0 && rows[header].filled == 0 {
			return 0, usererr.InvalidSetting.Errorf("header_row",
				"`header_row` is %d, but that row is empty; count rows from 1, as a spreadsheet does", *declared)
		}
	}
	body := top
	if header >= 0 {
		top = header
		body = header + 1
		l.header = rows[header].cells
		if !utf8.ValidString(strings.Join(l.header, " ")) {
			return 0, notUTF8(header + 1)
		}
	}
	noneFound := header < 0 && declared == nil
	title := slices.IndexFunc(rows[:top], func(row headRow) bool { return row.filled > 0 })
	if title >= 0 {
		text := quote(strings.TrimSpace(strings.Join(rows[title].cells, " ")))
		if noneFound {
			return 0, usererr.InvalidFile.Errorf("",
				"row %d (%s) has too few cells to name the columns, and row %d holds values; "+
					"set `delimiter`, or `header_row` (0 for none)", title+1, text, top+1)
		}
		l.note("title_rows", "The table starts in row %d. Skipped what is above it, from %s. Set `header_row` if that is wrong.",
			top+1, text)
	}
	if noneFound {
		l.note("no_header",
			"Row %d holds values, so the columns are named column_1 and so on. Set `header_row` if it holds names.", top+1)
	}
	if header >= 0 && body+1 < len(rows) && isSubheader(rows[body]) && rows[body+1].values > 0 {
		l.note("second_header", "Skipped row %d, which holds units or a second set of names.", body+1)
		body++
	}
	l.firstRow = body + 1
	return header, nil
}

// profileRows finds the columns that hold values, and counts each row's cells.
func (l *layout) profileRows(cells [][]string) []headRow {
	kinds := make([][]cellKind, len(cells))
	for i, row := range cells {
		kinds[i] = make([]cellKind, len(row))
		for j, cell := range row {
			kinds[i][j] = classifyCell(l.options, cell)
		}
	}
	l.holdsValues = findValueColumns(kinds)
	rows := make([]headRow, len(cells))
	for i, row := range cells {
		rows[i].cells = row
		for j, cell := range row {
			if cell != "" {
				rows[i].filled++
			}
			if j >= len(l.holdsValues) || !l.holdsValues[j] {
				continue
			}
			switch kinds[i][j] {
			case valueCell:
				rows[i].values++
			case wordCell:
				rows[i].words++
			}
		}
	}
	return rows
}

// findValueColumns marks the columns with more values than words, from the first row that has a value.
func findValueColumns(kinds [][]cellKind) []bool {
	first := slices.IndexFunc(kinds, func(row []cellKind) bool { return slices.Contains(row, valueCell) })
	if first < 0 {
		return nil
	}
	var valuesLessWords []int
	for _, row := range kinds[first:] {
		valuesLessWords = extendTo(valuesLessWords, len(row))
		for j, kind := range row {
			switch kind {
			case valueCell:
				valuesLessWords[j]++
			case wordCell:
				valuesLessWords[j]--
			}
		}
	}
	holdsValues := make([]bool, len(valuesLessWords))
	for j, n := range valuesLessWords {
		holdsValues[j] = n > 0
	}
	return holdsValues
}

// extendTo appends zero values to a slice that is shorter than length.
func extendTo[T any](s []T, length int) []T { return append(s, make([]T, max(0, length-len(s)))...) }

// guessHeader returns the row of names, or -1. That is the first full row, unless
// a better row of names follows it, as below export details or group names.
func guessHeader(rows []headRow, top int) int {
	const rowsToTry = 20
	header := top
	mostFilled := rows[top].filled
	for i := top + 1; i < min(len(rows), top+rowsToTry); i++ {
		row, best := rows[i], rows[header]
		belowGroups := i == header+1 && row.words > 1 && areGroupNames(best.cells, row.cells)
		belowDetails := rows[i-1].filled == 0 && (row.words > 1 || best.words == 0) && !slices.Equal(row.cells, best.cells)
		onlyNames := row.values == 0 && row.words > 0
		if onlyNames && (row.filled > mostFilled || row.filled == mostFilled && (belowGroups || belowDetails)) {
			header = i
		}
		mostFilled = max(mostFilled, row.filled)
	}
	if rows[header].values > 0 && rows[header].words == 0 {
		return -1
	}
	return header
}

// areGroupNames reports whether a row names the columns less well than the row below it does.
func areGroupNames(row, below []string) bool {
	return repeats(row) > repeats(below) || areNumbered(row) && repeats(below) == 0
}

// repeats counts the cells that repeat another.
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
	width := filledWidth(header)
	for _, row := range body {
		if header == nil {
			header = row
		}
		width = max(width, filledWidth(row[:min(len(row), len(header))]))
	}
	return width
}

// filledWidth counts the cells up to the last one that is filled.
func filledWidth(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}
