package formats

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// missingMarkers stand for "no value" among numbers or dates. Among text they are
// levels like any other: NA may be North America.
var missingMarkers = append([]string{
	"na", "n/a", "nan", "null", "none", "nil", "nat", "n.a.", "<na>", `\n`, ".", "-", "--", "–", "—", "?",
	"missing", "(missing)", "<missing>", "(null)", "<null>", "[null]", "(blank)", "#na",
}, table.SpreadsheetErrors...)

// isSASLetter finds SAS's special missing values, .A to .Z and ._, without their dot, as SAS prints them.
func isSASLetter(cell string) bool {
	return len(cell) == 1 && (cell[0] >= 'A' && cell[0] <= 'Z' || cell[0] == '_')
}

func isMissingMarker(cell string) bool {
	if len(cell) == 2 && cell[0] == '.' {
		return isSASLetter(strings.ToUpper(cell[1:]))
	}
	return slices.ContainsFunc(missingMarkers, func(m string) bool { return len(m) == len(cell) && strings.EqualFold(m, cell) })
}

// cellKind is what one clean cell looks like, before its column has a type.
type cellKind int

const (
	emptyCell cellKind = iota // or a missing marker
	valueCell                 // a number or a date
	wordCell
)

func classifyCell(o Options, cell string) cellKind {
	if cell == "" || isMissingMarker(cell) || slices.Contains(o.Missing, cell) {
		return emptyCell
	}
	for _, mark := range []byte{'.', ','} {
		if n, ok := parseNumber(cell, mark); ok && n.unit == "" {
			return valueCell
		}
	}
	if _, ok := reading.ParseDate(cell); ok {
		return valueCell
	}
	return wordCell
}

// quote shows the start of a cell in a message.
func quote(cell string) string {
	const most = 60
	if utf8.RuneCountInString(cell) > most {
		return fmt.Sprintf("%.*q…", most, cell)
	}
	return fmt.Sprintf("%q", cell)
}

func notUTF8(row int) error {
	return usererr.InvalidFile.Errorf("encoding",
		"row %d is not UTF-8 text; set `encoding` to the file's, such as windows-1252, gbk or shift_jis, or save it as UTF-8",
		row)
}

func isDigit(b byte) bool { return b-'0' < 10 }
