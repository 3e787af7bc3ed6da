package formats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

var orderNames = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// asDates converts the column in the order of day and month that parses the most rows.
// A column that is declared to be dates may also hold them as numbers.
func (t *columnTyper) asDates(declared bool) conversion {
	levels := t.Levels()
	dates := make([]reading.Date, len(levels))
	parsed := make([]bool, len(levels))
	var needsOrder, hasShortYear, hasTime bool
	mayLeadWithYear := true
	for i, level := range levels {
		dates[i], parsed[i] = reading.ParseDate(level)
		if !parsed[i] && declared {
			dates[i], parsed[i] = reading.DeclaredDate(level)
		}
		if parsed[i] {
			mayLeadWithYear = mayLeadWithYear && (dates[i].Order != "" || dates[i].MayLeadWithYear)
			needsOrder = needsOrder || dates[i].Order == ""
			hasShortYear = hasShortYear || dates[i].ShortYear
			hasTime = hasTime || dates[i].HasTime
		}
	}
	var count dayCount
	if declared {
		count = findDayCount(levels)
	}
	inOrder := func(order string) conversion {
		c := t.convert(table.Date, func(i int) (float64, bool) {
			if parsed[i] {
				return dates[i].Days(order)
			}
			v, ok := parsePlain(levels[i], '.')
			if !ok || !declared {
				return 0, false
			}
			if days, ok := reading.CompactDays(v); ok {
				return days, true
			}
			if count.toDays != nil {
				return count.toDays(v)
			}
			return reading.OrdinalDays(levels[i])
		})
		c.expected = "a date" + count.doubt
		if needsOrder {
			c.steps = []string{orderNames[order]}
			c.expected = "a date with the " + orderNames[order] + " (see `date_order`)"
		}
		return c
	}
	c := inOrder(cmp.Or(t.options.DateOrder, "dmy"))
	if needsOrder && t.options.DateOrder == "" {
		c = t.betterOrder(c, inOrder("mdy"))
		if mayLeadWithYear {
			c = t.doubtYear(c, inOrder("ymd"), dates)
		}
	}
	if hasShortYear {
		c.steps = append(c.steps, fmt.Sprintf("two-digit years run from %d to %d", reading.TwoDigitYears, reading.TwoDigitYears+99))
	}
	if hasTime {
		c.steps = append(c.steps, "times of day dropped")
	}
	if count.toDays != nil {
		c.steps = append(c.steps, "numbers are "+count.name)
	}
	return c
}

// dayCount is a way to write a date as one number.
type dayCount struct {
	name   string
	toDays func(float64) (float64, bool)
	doubt  string // why the numbers cannot be read
}

// findDayCount tells from a column's greatest number what its numbers count.
func findDayCount(levels []string) dayCount {
	greatest := 0.0
	for _, level := range levels {
		v, _ := parsePlain(level, '.')
		if _, compact := reading.CompactDays(v); !compact {
			greatest = max(greatest, v)
		}
	}
	switch {
	case greatest >= table.FirstSASDay*reading.SecondsPerDay && !table.IsDayCount(greatest):
		return dayCount{doubt: " (it may count from 1960, as in SAS, or from 1970; export the column as 2024-03-25)"}
	case !table.IsDayCount(greatest):
		return dayCount{}
	case greatest < reading.SpreadsheetEpoch:
		return dayCount{name: "SAS's days since 1960", toDays: reading.SASDays}
	case greatest < table.FirstSASSecond:
		return dayCount{name: "a spreadsheet's day numbers", toDays: reading.SerialDays}
	}
	return dayCount{name: "SAS's seconds since 1960", toDays: reading.SASSeconds}
}

// doubtYear makes a column such as 22-01-16 ambiguous if it reads as well with the year first,
// unless its first numbers spread over the days of a month while its last stay in a few years.
func (t *columnTyper) doubtYear(yearLast, yearFirst conversion, dates []reading.Date) conversion {
	if yearFirst.validRows < yearLast.validRows || yearFirst.validRows == 0 {
		return yearLast
	}
	if yearFirst.validRows == yearLast.validRows && (firstDifference(yearLast, yearFirst) < 0 || leadsWithDays(dates)) {
		return yearLast
	}
	level := 0
	for dates[level].Order != "" || math.IsNaN(yearFirst.values[level]) {
		level++
	}
	yearFirst.ambiguity = usererr.AmbiguousCell.Errorf("date_order",
		"%s may start or end with its year; set `date_order` to year first (ymd, which gives %s), day first (dmy) or month first (mdy)",
		t.describeCell(level), table.FormatDate(yearFirst.values[level]))
	return yearFirst
}

func leadsWithDays(dates []reading.Date) bool {
	firsts, lasts := map[int]bool{}, map[int]bool{}
	for _, d := range dates {
		if d.MayLeadWithYear {
			firsts[d.Parts[0]] = true
			lasts[d.Parts[2]] = true
		}
	}
	days := slices.Sorted(maps.Keys(firsts))
	const fewestDays, leastSpan = 8, 20
	// The first or the last days of months also take only a few values.
	monthEdges := lasts[1] && len(lasts) == 1 || lasts[30] || lasts[31]
	return len(days) >= max(fewestDays, 2*len(lasts)) && days[len(days)-1]-days[0] >= leastSpan && !monthEdges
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

var monthName = regexp.MustCompile(`(?i)(^|[^a-z])(month|period|vintage|cohort|yyyymm|yyyymmdd|ym|yearmonth)$`)

// findNumericDates makes dates of a column in which every number reads as 202403
// or 20240331, or, given a date's name, as a spreadsheet's day number.
func (t *columnTyper) findNumericDates() {
	_, _, sparse := t.Sparse()
	if sparse || t.IsBlank() || idName.MatchString(t.Name) {
		return
	}
	const otherwise = " If they are not, give the column the type number in `types`."
	if t.convertAll(reading.CompactDays) {
		t.note("converted", "Read as dates written YYYYMM or YYYYMMDD."+otherwise)
	} else if dateName.MatchString(t.Name) && t.convertAll(reading.SerialDays) {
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
	// A format with types would have stored dates as dates, so its numbers need another sign of it.
	named := !t.options.Query && (dateName.MatchString(t.Name) || monthName.MatchString(t.Name))
	if t.file.hasTypes && !named && !expects(t.options, t.Name, table.Date) {
		return false
	}
	for i, v := range values {
		if days, ok := toDays(v); ok {
			values[i] = days
		}
	}
	t.Column = table.NewDates(t.Name, values)
	return true
}
