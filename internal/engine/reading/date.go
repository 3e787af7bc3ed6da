package reading

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Date is a cell that has the shape of a date or a month.
type Date struct {
	Parts           [3]int
	Order           string // of the parts, or "" where only the column can tell, as in 02/03/2024
	ShortYear       bool
	MayLeadWithYear bool // as 22-01-16 may, and 3/2/24 may not
	HasTime         bool // a time of day other than midnight was dropped
}

// TwoDigitYears is the first year that two digits can mean.
const TwoDigitYears = 1950

var (
	timeOfDay = regexp.MustCompile(`^\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?[ A-Za-z]{0,9}(?:[+-]\d\d:?(?:\d\d)?(?: [A-Z]{3,4})?)?$`)
	// unusualTime is a time without colons: Oracle's 01.45.00.000 PM, Db2's -13.45.00 or ISO 8601's basic T134500.
	unusualTime = regexp.MustCompile(`^(.*\d)(?:[ -](\d\d?)\.(\d\d)\.(\d\d)|T(\d\d)(\d\d)(\d\d))([^-/\d].*|-\d\d:?\d\d)?$`)
	zoneName    = regexp.MustCompile(`[ \[][A-Za-z]+(/[A-Za-z_-]+)+\]?$`)
	quarter     = regexp.MustCompile(`^(?:(\d{4})[ -]?Q([1-4])|Q([1-4])[ -/]?(\d{4}))$`)
	// ignoredDateWords are the words of a date that carry no part of it.
	ignoredDateWords = map[string]bool{
		"st": true, "nd": true, "rd": true, "th": true, "of": true, "m": true,
		"年": true, "月": true, "日": true, "년": true, "월": true, "일": true,
	}
	monthNames = map[string]int{"sept": 9}
)

func init() {
	for m := time.January; m <= time.December; m++ {
		name := strings.ToLower(m.String())
		monthNames[name] = int(m)
		monthNames[name[:3]] = int(m)
	}
	for d := time.Sunday; d <= time.Saturday; d++ {
		name := strings.ToLower(d.String())
		ignoredDateWords[name] = true
		ignoredDateWords[name[:3]] = true
	}
}

// ParseDate reads a clean cell. The date is kept as written, whatever its time and zone.
func ParseDate(cell string) (Date, bool) {
	var d Date
	if len(cell) > 64 {
		return d, false
	}
	cell = usualTime(width.Fold.String(cell))
	timed := strings.Contains(cell, ":")
	cell, hasTime, ok := cutTime(cell)
	if !ok {
		return d, false
	}
	d.HasTime = hasTime
	numbers, month, ok := dateWords(cell)
	if !ok {
		return d, false
	}
	if len(numbers) == 1 && len(numbers[0]) == 8 && timed { // 20240315T134500
		numbers = []string{numbers[0][:4], numbers[0][4:6], numbers[0][6:]}
	}
	// The year is the last number, unless the first has four digits.
	year := len(numbers) - 1
	if len(numbers[0]) == 4 {
		year = 0
	}
	d.ShortYear = len(numbers[year]) == 2
	if !d.ShortYear && len(numbers[year]) != 4 {
		return d, false
	}
	var p [3]int
	for i, s := range numbers {
		if i != year && len(s) > 2 {
			return d, false
		}
		p[i], _ = strconv.Atoi(s) // it holds only digits
	}
	d.Order = "ymd"
	switch {
	case month > 0 && len(numbers) == 1 && (!d.ShortYear || !isDigit(cell[0])): // Mar-24; 15-Mar may lack the year, not the day
		d.Parts = [3]int{p[0], month, 1}
	case month > 0 && len(numbers) == 2: // 15 Mar 2024
		d.Parts = [3]int{p[year], month, p[1-year]}
	case month == 0 && len(numbers) == 2 && p[year] >= 1900 && p[year] < 2200: // 2024-03
		d.Parts = [3]int{p[year], p[1-year], 1}
	case month == 0 && len(numbers) == 3 && year == 0: // 2024-03-15
		d.Parts = p
	case month == 0 && len(numbers) == 3: // 02/03/2024
		d.Parts = p
		d.Order = ""
		d.MayLeadWithYear = d.ShortYear && len(numbers[0]) == 2
	default:
		return d, false
	}
	return d, true
}

// usualTime writes any time of day with colons, and without the name of a zone.
func usualTime(cell string) string {
	const shortest = len("20240315T134500")
	if len(cell) < shortest || !isDigit(cell[0]) {
		return cell
	}
	if last := cell[len(cell)-1]; !isDigit(last) && strings.Contains(cell, "/") {
		cell = zoneName.ReplaceAllString(cell, "")
	}
	if strings.Count(cell, ":") > 1 {
		return cell
	}
	return unusualTime.ReplaceAllString(cell, "$1 $2$5:$3$6:$4$7$8")
}

// cutTime removes any time of day from a cell, and reports whether it was later than midnight.
// ok is false if the cell has a colon but no valid time.
func cutTime(cell string) (day string, hasTime, ok bool) {
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		return cell, false, true
	}
	// The time follows a T or a space, or in SAS's 01MAR2024:10:30:00 a colon.
	separator := colon
	beforeHour := len(strings.TrimRight(cell[:colon], "0123456789")) - 1
	if beforeHour >= 0 && (cell[beforeHour] == 'T' || cell[beforeHour] == ' ') && colon-beforeHour <= 3 {
		separator = beforeHour
	}
	clock := cell[separator+1:]
	afterZeros := strings.TrimLeft(clock, "0:.,")
	return cell[:separator], afterZeros != "" && isDigit(afterZeros[0]), timeOfDay.MatchString(clock)
}

// dateWords splits a cell into at most three numbers and a named month, or 0.
func dateWords(cell string) (numbers []string, month int, ok bool) {
	numbers = make([]string, 0, 3)
	for cell != "" {
		end := strings.IndexFunc(cell, func(r rune) bool { return r < '0' || r > '9' })
		if end == 0 {
			end = strings.IndexFunc(cell, func(r rune) bool { return !unicode.IsLetter(r) })
		}
		if end < 0 {
			end = len(cell)
		}
		word := strings.ToLower(cell[:end])
		switch {
		case word == "":
			return nil, 0, false
		case isDigit(word[0]) && len(numbers) < 3:
			numbers = append(numbers, word)
		case monthNames[word] > 0 && month == 0:
			month = monthNames[word]
		case !ignoredDateWords[word]:
			return nil, 0, false
		}
		cell = strings.TrimLeft(cell[end:], "-/., '")
	}
	return numbers, month, len(numbers) > 0
}

// Days returns the date, taking its parts in the given order unless it has its own.
func (d Date) Days(order string) (float64, bool) {
	if d.Order != "" {
		order = d.Order
	}
	part := func(letter byte) int { return d.Parts[strings.IndexByte(order, letter)] }
	year := part('y')
	if d.ShortYear {
		year = TwoDigitYears + (year+100-TwoDigitYears%100)%100
	}
	return calendarDays(year, part('m'), part('d'))
}

func calendarDays(year, month, day int) (float64, bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return table.Days(t), year > 0 && int(t.Month()) == month && t.Day() == day
}

// CompactDays reads 202403 and 20240331. The range of years keeps out most amounts.
func CompactDays(v float64) (float64, bool) {
	if v < 1e6 && v == float64(int(v)) {
		v = v*100 + 1
	}
	if !(v >= 1900_00_00 && v < 2100_00_00) || v != float64(int(v)) {
		return 0, false
	}
	n := int(v)
	return calendarDays(n/10000, n/100%100, n%100)
}

// The numbers that count days and seconds.
const (
	SecondsPerDay = 24 * 60 * 60
	// The numbers of 1970-01-01.
	SpreadsheetEpoch = 25569
	sasEpoch         = 3653
)

// SerialDays reads a spreadsheet's day number, from 1970 to 2099. Lower numbers
// are as likely to count from another day, as SAS's do.
func SerialDays(v float64) (float64, bool) {
	return float64(int(v) - SpreadsheetEpoch), v >= SpreadsheetEpoch && v < table.LastSpreadsheetDay+1
}

// SASDays reads SAS's count of days since 1960, from 1900 on.
func SASDays(v float64) (float64, bool) {
	const first = -21914
	return math.Floor(v) - sasEpoch, v >= first
}

// SASSeconds reads SAS's count of seconds since 1960, from 1980 on.
func SASSeconds(v float64) (float64, bool) {
	return math.Floor(v/SecondsPerDay) - sasEpoch, v >= table.FirstSASDay*SecondsPerDay
}

// OrdinalDays reads a year and the day in it, as in 2024075, which SAS calls Julian.
func OrdinalDays(digits string) (float64, bool) {
	t, err := time.Parse("2006002", digits)
	return table.Days(t), err == nil && t.Year() >= 1900 && t.Year() < 2100
}

// DeclaredDate reads the forms that are dates only where a column is said to hold dates:
// a quarter, as its first month, and eight digits that end in the year.
func DeclaredDate(cell string) (Date, bool) {
	if quarter.MatchString(cell) {
		var year, q int
		_, err := fmt.Sscan(quarter.ReplaceAllString(cell, "$1$4 $2$3"), &year, &q)
		return Date{Parts: [3]int{year, 3*q - 2, 1}, Order: "ymd"}, err == nil
	}
	v, err := strconv.ParseUint(cell, 10, 64)
	_, yearFirst := CompactDays(float64(v))
	if len(cell) != 8 || err != nil || cell[0] != '0' && yearFirst || cell[4:6] != "19" && cell[4:6] != "20" {
		return Date{}, false
	}
	return ParseDate(cell[:2] + "/" + cell[2:4] + "/" + cell[4:])
}

func isDigit(b byte) bool { return b-'0' < 10 }
