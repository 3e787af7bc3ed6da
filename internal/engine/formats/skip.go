package formats

import (
	"cmp"
	"slices"
	"strings"
)

// rowKind tells data from the other rows that people put in a table.
type rowKind uint8

const (
	dataRow rowKind = iota
	blankRow
	totalRow
	headerRow
	remarkRow
	rowKinds
)

var skipNotes = [rowKinds]struct{ code, what string }{
	blankRow:  {"blank_rows", "blank"},
	totalRow:  {"total_rows", "totals"},
	headerRow: {"repeated_header", "the header again"},
	remarkRow: {"remark_rows", "a remark"},
}

var totalLabels = []string{
	"total", "totals", "grand total", "subtotal", "sub-total", "sum", "summe", "gesamt", "totale", "totaal", "total général",
	"итого", "合计", "总计", "小计", "合計", "總計", "합계",
}

// classifyRow classifies a row below the header. It asks only for the clean cells that it needs.
func (l *layout) classifyRow(length int, cell func(int) string) rowKind {
	nextFilled := func(j int) int {
		for j < length && cell(j) == "" {
			j++
		}
		return j
	}
	at := nextFilled(0)
	if at == length {
		return blankRow
	}
	width := len(l.names)
	if at >= width || width == 1 {
		return dataRow
	}
	label := cell(at)
	if l.isTotal(label, at, min(length, width), cell) {
		return totalRow
	}
	if at < len(l.header) && length >= len(l.header) && label == l.header[at] {
		j := at
		for j < len(l.header) && cell(j) == l.header[j] {
			j++
		}
		if j == len(l.header) {
			return headerRow
		}
	}
	alone := nextFilled(at+1) == length
	if !alone && length*2 > width {
		return dataRow
	}
	prose := strings.Contains(label, ": ") || strings.Count(label, " ") >= 3
	remark := alone && length < width || width > 2 && (prose || alone && l.holdsValues[at])
	if remark && classifyCell(l.options, label) == wordCell {
		return remarkRow
	}
	return dataRow
}

// isTotal wants more than the word, since Total is also an employer: the word
// stands where a number or date should, or the row has no other text.
func (l *layout) isTotal(label string, at, length int, cell func(int) string) bool {
	isTotalLabel := func(word string) bool {
		word = strings.TrimSuffix(word, ":")
		return slices.ContainsFunc(totalLabels, func(t string) bool { return len(t) == len(word) && strings.EqualFold(t, word) })
	}
	if l.holdsValues[at] {
		return isTotalLabel(label) || strings.Contains(label, " ") && slices.ContainsFunc(strings.Fields(label), isTotalLabel)
	}
	if !isTotalLabel(label) || label == l.totalCategory {
		return false
	}
	for j := at + 1; j < length; j++ {
		if classifyCell(l.options, cell(j)) == wordCell {
			return false
		}
	}
	return true
}

// findTotalCategory looks for a full row that starts with Total and has data below
// it. There the word is a category, as a loss may be Total or Partial.
func (l *layout) findTotalCategory(body [][]string) {
	label := ""
	for _, row := range body {
		kind := l.classifyRow(len(row), func(j int) string { return row[j] })
		switch {
		case kind == dataRow && label != "":
			l.totalCategory = label
			return
		case kind == totalRow && strings.EqualFold(row[0], "total") && !slices.Contains(row[:min(len(row), len(l.names))], ""):
			label = row[0]
		}
	}
}

// skippedRow is a row that holds no data.
type skippedRow struct {
	number int32
	kind   rowKind
}

type skipTally struct{ count, first int }

func (t *skipTally) add(later skipTally) {
	t.first = cmp.Or(t.first, later.first)
	t.count += later.count
}

// skip records rows, which must come in the file's order.
func (l *layout) skip(rows ...skippedRow) {
	for _, row := range rows {
		l.skips[row.kind].add(skipTally{1, int(row.number)})
		l.skipped = append(l.skipped, row.number)
	}
}

// finish returns the table, with a note for each kind of row that was skipped.
func (l *layout) finish() *rawTable {
	for kind, tally := range l.skips {
		n := skipNotes[kind]
		switch {
		case tally.count == 1:
			l.note(n.code, "Skipped row %d (%s).", tally.first, n.what)
		case tally.count > 1:
			l.note(n.code, "Skipped %d rows (%s), the first being row %d.", tally.count, n.what, tally.first)
		}
	}
	return &l.rawTable
}
