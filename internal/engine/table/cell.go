package table

import (
	"math"
	"regexp"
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

// FromFloat32 returns the number that a float32 was made from: the one with the fewest
// digits that rounds to it, as pandas and Postgres print it. Widened, 0.35 would be 0.3499999940395355.
func FromFloat32(f float32) float64 {
	v := float64(f)
	if v == math.Trunc(v) && math.Abs(v) <= 1<<24 || math.IsNaN(v) {
		return v
	}
	// No two decimals of up to six digits round to one float32, so the first that fits is the one.
	for scale := 10.0; scale <= 1e10 && math.Abs(v*scale) < 1e6; scale *= 10 {
		if short := math.Round(v*scale) / scale; float32(short) == f {
			return short
		}
	}
	var digits [32]byte
	v, _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], v, 'e', -1, 32)), 64) // its own digits always parse
	return v
}

// AreWidened reports whether numbers are float32 values that were widened, as release
// 0.1.0 read them. What is joined to them, or scored by a model of them, is widened too.
func AreWidened(values []float64) bool {
	widened := false
	for _, v := range values {
		if float64(float32(v)) != v && !math.IsNaN(v) {
			return false
		}
		widened = widened || v > math.Floor(v) && FromFloat32(float32(v)) != v
	}
	return widened
}

// signedID is an id that starts like a formula, but can call no function and reach no other file.
var signedID = regexp.MustCompile(`^[-+@][\pL\pN_./-]*=*$`)

// SafeID is SafeCell for an id, which must join back to its row. It leaves one such as -AB12 alone.
func SafeID(id string) string {
	safe := SafeCell(id)
	if safe != id && signedID.MatchString(id) {
		return id
	}
	return safe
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
