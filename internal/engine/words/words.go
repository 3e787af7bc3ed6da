// Package words writes numbers, times and lists for people, alike in notices,
// the command line, the report and the pages.
package words

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Undefined stands for a NaN.
const Undefined = "–"

// Fixed writes a number with thousands separators and so many decimals.
func Fixed(v float64, decimals int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return Undefined
	}
	text := strconv.FormatFloat(math.Abs(v), 'f', decimals, 64)
	whole, _, _ := strings.Cut(text, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	if v < 0 && strings.ContainsAny(text, "123456789") {
		return "-" + text
	}
	return text
}

// Whole writes 1,200.
func Whole(n int) string { return Fixed(float64(n), 0) }

// Digits writes a number of any size to so many significant digits, or to the
// nearest whole number if that is finer.
func Digits(v float64, digits int) string {
	size := math.Abs(v)
	switch {
	case size == 0 || math.IsNaN(v) || math.IsInf(v, 0):
		return Fixed(v, 0)
	case size < 1e-4 || size >= 1e15:
		return strconv.FormatFloat(v, 'g', digits, 64)
	}
	return Fixed(v, max(0, digits-1-int(math.Floor(math.Log10(size)))))
}

// Percent writes a share as 12.5%, to three digits at most.
func Percent(share float64) string {
	if math.IsNaN(share) {
		return Undefined
	}
	return Short(100*share, 3) + "%"
}

// Rate writes a share as 12.0%. It keeps its decimals, so that a column of them lines up.
func Rate(share float64) string {
	if math.IsNaN(share) {
		return Undefined
	}
	if share != 0 && share < 0.01 {
		return Digits(100*share, 2) + "%"
	}
	return Fixed(100*share, 1) + "%"
}

// MeanOutcome writes a bad rate, or the mean of a numeric outcome.
func MeanOutcome(v float64, binary bool) string {
	if binary {
		return Rate(v)
	}
	return Digits(v, 4)
}

// Metric writes an AUC, a PSI or the like to three decimals, and a large one to fewer.
func Metric(v float64) string {
	if math.Abs(v) >= 10 {
		return Digits(v, 4)
	}
	return Fixed(v, 3)
}

// Short is Digits without the zeros that end its decimals.
func Short(v float64, digits int) string { return Trim(Digits(v, digits)) }

// Trim drops the zeros that end a number's decimals.
func Trim(number string) string {
	if !strings.Contains(number, ".") || strings.Contains(number, "e") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// Count writes "1 row" or "1,200 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Whole(n) + " " + noun
}

// Period writes "2024-01 to 2024-03", or one month alone.
func Period[T interface{ String() string }](from, to T) string {
	if from.String() == to.String() {
		return from.String()
	}
	return from.String() + " to " + to.String()
}

// List writes "a, b and c", and cuts a long list short.
func List(items []string) string {
	const most = 12
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), Count(len(items)-most+1, "other"))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Capital starts a text with a capital letter.
func Capital(s string) string {
	if s == "" {
		return s
	}
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

// Spaced writes a key such as elastic_net as words.
func Spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// Moment writes a time alike for every reader.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Megabytes writes a size to three digits.
func Megabytes(bytes int64) string { return Digits(float64(bytes)/1e6, 3) + " MB" }
