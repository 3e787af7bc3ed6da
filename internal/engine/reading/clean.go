// Package reading holds the rules that a file's cell and a record's field are both read by: the options,
// the cleaning of text and the forms of a date. It stands apart from package formats so that scoring needs no reader of files.
package reading

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Clean removes what a cell's author cannot see: padding, a second spelling of
// an accent or a space, and the bare separators that re-saving leaves after a row.
func Clean(cell string) string {
	if isCleanASCII(cell) {
		return cell
	}
	cell = strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\x1a' || r == '\u200b' || r == '\ufeff'
	})
	if strings.Trim(cell, ",;") == "" {
		return ""
	}
	return norm.NFC.String(strings.ReplaceAll(cell, "\u00a0", " "))
}

// isCleanASCII is a quick test that passes most cells that are clean already.
func isCleanASCII(cell string) bool {
	for i := range len(cell) {
		if cell[i] >= utf8.RuneSelf {
			return false
		}
	}
	return cell == "" || cell[0] > ',' && cell[0] != ';' && cell[len(cell)-1] > ' '
}
