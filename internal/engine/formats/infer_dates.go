package formats

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

var orderNames = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// asDates converts the column in the order of day and month that parses the most rows.
// A column that is declared to be dates may also hold them as numbers.
func (t *columnTyper) asDates(declared bool) conversion {
	levels := t.Levels()
	dates := make([]date, len(levels))
	parsed := make([]bool, len(levels))
	var needsOrder, hasShortYear, hasTime, hasSerial bool
	for i, level := range levels {
		dates[i], parsed[i] = parseDate(level)
		if parsed[i] {
			needsOrder = needsOrder || dates[i].order == ""
			hasShortYear = hasShortYear || dates[i].shortYear
			hasTime = hasTime || dates[i].hasTime
		}
	}
	inOrder := func(order string) conversion {
		c := t.convert(table.Date, func(i int) (float64, bool) {
			if parsed[i] {
				return dates[i].days(order)
			}
			v, ok := parsePlain(levels[i], '.')
			if !ok || !declared {
				return 0, false
			}
			if days, ok := serialDays(v); ok {
				hasSerial = true
				return days, true
			}
			return compactDays(v)
		})
		c.expected = "a date"
		if needsOrder {
			c.steps = []string{orderNames[order]}
			c.expected = "a date with the " + orderNames[order] + " (see `date_order`)"
		}
		return c
	}
	c := inOrder(cmp.Or(t.options.DateOrder, "dmy"))
	if needsOrder && t.options.DateOrder == "" {
		c = t.betterOrder(c, inOrder("mdy"))
	}
	if hasShortYear {
		c.steps = append(c.steps, fmt.Sprintf("two-digit years run from %d to %d", twoDigitYears, twoDigitYears+99))
	}
	if hasTime {
		c.steps = append(c.steps, "times of day dropped")
	}
	if hasSerial {
		c.steps = append(c.steps, "numbers are a spreadsheet's day numbers")
	}
	return c
}

// betterOrder returns the conversion that parses more rows. A tie is ambiguous if their dates differ.
func (t *columnTyper) betterOrder(dayFirst, monthFirst conversion) conversion {
	if monthFirst.validRows > dayFirst.validRows {
		return monthFirst
	}
	level := firstDifference(dayFirst, monthFirst)
	if monthFirst.validRows == dayFirst.validRows && level >= 0 {
		dayFirst.ambiguity = usererr.AmbiguousCell.Errorf("date_order",
			"%s may be %s or %s, and no other cell tells which; set `date_order` to day first (dmy) or month first (mdy)",
			t.describeCell(level), table.FormatDate(dayFirst.values[level]), table.FormatDate(monthFirst.values[level]))
	}
	return dayFirst
}

// dateName matches the names of columns that surely hold dates.
var dateName = regexp.MustCompile(
	`(?i:(^|[^a-z])(date|datum|issued|opened|originated)$|^date[^a-z]|_(dt?|at|on)$)|[a-z]Date$|日期`)

// findNumericDates makes dates of a column in which every number reads as 202403
// or 20240331, or, given a date's name, as a spreadsheet's day number.
func (t *columnTyper) findNumericDates() {
	_, _, sparse := t.Sparse()
	if sparse || t.IsBlank() || idName.MatchString(t.Name) {
		return
	}
	const otherwise = " If they are not, give the column the type number in `types`."
	if t.convertAll(compactDays) {
		t.note("converted", "Read as dates written YYYYMM or YYYYMMDD."+otherwise)
	} else if dateName.MatchString(t.Name) && t.convertAll(serialDays) {
		t.note("converted", "Read as dates written as a spreadsheet's day numbers."+otherwise)
	}
}

// convertAll turns the numbers into dates, if it can turn every one.
func (t *columnTyper) convertAll(toDays func(float64) (float64, bool)) bool {
	values := t.Floats()
	for _, v := range values {
		if _, ok := toDays(v); !ok && !math.IsNaN(v) {
			return false
		}
	}
	for i, v := range values {
		if days, ok := toDays(v); ok {
			values[i] = days
		}
	}
	t.Column = table.NewDates(t.Name, values)
	return true
}
