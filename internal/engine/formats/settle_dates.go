package formats

import (
	"fmt"
	"math"
	"regexp"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

var orderNames = map[string]string{"dmy": "day first", "mdy": "month first", "ymd": "year first"}

// asDates reads the column in the order that fits it best. A column that is
// declared to be dates may also hold them as numbers.
func (s *settler) asDates(declared bool) reading {
	levels := s.Levels()
	dates, parsed := make([]date, len(levels)), make([]bool, len(levels))
	var unordered, shortYear, timed, serial bool
	for i, level := range levels {
		if dates[i], parsed[i] = parseDate(level); parsed[i] {
			d := dates[i]
			unordered, shortYear, timed = unordered || d.order == "", shortYear || d.shortYear, timed || d.timed
		}
	}
	inOrder := func(order string) reading {
		r := s.read(func(i int) (float64, bool) {
			if parsed[i] {
				return dates[i].days(order)
			}
			v, ok := parsePlain(levels[i], '.')
			if !ok || !declared {
				return 0, false
			}
			if days, ok := serialDays(v); ok {
				serial = true
				return days, true
			}
			return compactDays(v)
		})
		r.expected = "a date"
		if unordered {
			r.how, r.expected = []string{orderNames[order]}, "a date with the "+orderNames[order]+" (see `date_order`)"
		}
		return r
	}
	var r reading
	if order := s.options.DateOrder; order != "" {
		r = inOrder(order)
	} else if r = inOrder("dmy"); unordered {
		other := inOrder("mdy")
		if level := firstDifference(r, other); other.fit > r.fit {
			r = other
		} else if other.fit == r.fit && level >= 0 {
			r.doubt = s.refusal(usererr.AmbiguousCell, "date_order", level, "may be %s or %s, and no other cell tells which; set `date_order` to day first (dmy) or month first (mdy)",
				table.FormatDate(r.values[level]), table.FormatDate(other.values[level]))
		}
	}
	if shortYear {
		r.how = append(r.how, fmt.Sprintf("two-digit years run from %d to %d", twoDigitYears, twoDigitYears+99))
	}
	if timed {
		r.how = append(r.how, "times of day dropped")
	}
	if serial {
		r.how = append(r.how, "numbers are a spreadsheet's day numbers")
	}
	return r
}

// dateName matches the names of columns that surely hold dates.
var dateName = regexp.MustCompile(`(?i:(^|[^a-z])(date|datum|issued|opened|originated)$|^date[^a-z]|_(dt?|at|on)$)|[a-z]Date$|日期`)

// findNumericDates makes dates of a column in which every number reads as 202403
// or 20240331, or, given a date's name, as a spreadsheet's day number.
func (s *settler) findNumericDates() {
	if _, _, sparse := s.Sparse(); sparse || s.IsBlank() || idName.MatchString(s.Name) {
		return
	}
	const otherwise = " If they are not, give the column the type number in `types`."
	if s.convertAll(compactDays) {
		s.note("converted", "Read as dates written YYYYMM or YYYYMMDD."+otherwise)
	} else if dateName.MatchString(s.Name) && s.convertAll(serialDays) {
		s.note("converted", "Read as dates written as a spreadsheet's day numbers."+otherwise)
	}
}

// convertAll turns the numbers into dates, if it can turn every one.
func (s *settler) convertAll(toDays func(float64) (float64, bool)) bool {
	values := s.Floats()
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
	s.Column = table.NewDates(s.Name, values)
	return true
}
