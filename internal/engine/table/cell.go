package table

import (
	"math"
	"strconv"
	"strings"
)

// FormatNumber returns the shortest text that reads back as v, without an
// exponent unless v is very large or very small.
func FormatNumber(v float64) string {
	switch size := math.Abs(v); {
	case size == 0:
		return "0"
	case size < 1e-6 || size >= 1e21:
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// SafeCell puts an apostrophe before text that a spreadsheet would run as a
// formula. Signed numbers are left alone.
func SafeCell(s string) string {
	trimmed := strings.TrimLeft(s, " ")
	if trimmed == "" || !strings.ContainsAny(trimmed[:1], "=+-@\t\r\n") {
		return s
	}
	if _, err := strconv.ParseFloat(s, 64); err == nil && strings.Trim(s, "+-.0123456789eE") == "" {
		return s
	}
	return "'" + s
}
