package features

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	minDates       = 20   // fewer numbers could pass for dates by chance
	laterShare     = 0.05 // of a column's dates; fewer that follow their row's month may be slips
	furthestMonths = 480  // how far from its row's month a counted date may lie
	// minTracking is the least correlation with the rows' months that tells a count of days from an amount.
	minTracking = 0.2
	daysInMonth = 365.2425 / 12
)

var namedAsDate = names.HasWords(`date|dt|datetime|timestamp|(d|day|time|year|at|on)$`, "日期", "时间")

// calendars are the ways in which programs count time: the month of 0, and the units in a month.
var calendars = []struct{ origin, perMonth float64 }{
	{1900 * 12, daysInMonth},              // spreadsheets
	{1970 * 12, daysInMonth},              // Unix days
	{1970 * 12, daysInMonth * 86_400},     // Unix seconds
	{1970 * 12, daysInMonth * 86_400_000}, // Unix milliseconds
	{0, 1.0 / 12},                         // years
}

// dateTest finds dates that are held as numbers, on a sample of rows.
type dateTest struct {
	rows   []int32
	months []table.Month // by place in rows; nil in undated data
}

func newDateTest(time *table.Column, development int) (*dateTest, error) {
	d := &dateTest{rows: Spread(table.Sequence(development), 2*leakSample)}
	if time == nil {
		return d, nil
	}
	var err error
	d.months, err = time.Take(d.rows).Months()
	return d, err
}

// check returns the evidence that a number is a date which may follow the decision, or "".
func (d *dateTest) check(c *table.Column) string {
	if _, _, sparse := c.Sparse(); sparse || c.Type != table.Number {
		return ""
	}
	x, own := make([]float64, 0, len(d.rows)), make([]float64, 0, len(d.months))
	values := c.Floats()
	for i, row := range d.rows {
		v := values[row]
		if v > 0 && v != 99991231 && v != 999912 { // the rest stand for no date
			x = append(x, v)
			if d.months != nil {
				own = append(own, float64(d.months[i]))
			}
		}
	}
	if len(x) < minDates {
		return ""
	}
	months := writtenMonths(x)
	if d.months == nil {
		if months == nil {
			return ""
		}
		return "its numbers are dates, and without columns.time nothing shows that they come before the decision"
	}
	if months == nil {
		months = countedMonths(x, own, namedAsDate(c.Name))
	}
	return tooManyLater("its numbers are dates, and %s of them", months, own)
}

// checkDates is check for a column of dates, which a derived column may be made from.
func (d *dateTest) checkDates(c *table.Column) string {
	if d.months == nil {
		return ""
	}
	read, _ := c.Take(d.rows).Months() // dates always have months
	var months, own []float64
	for i, month := range read {
		if month > 0 && month < 9999*12 { // the rest stand for no date
			months = append(months, float64(month))
			own = append(own, float64(d.months[i]))
		}
	}
	return tooManyLater("%s of its dates", months, own)
}

// tooManyLater words the share of months that follow their row's own, or returns "" if it is small.
func tooManyLater(subject string, months, own []float64) string {
	later := 0.0
	for i, month := range months {
		if month > own[i] {
			later++
		}
	}
	if later <= laterShare*float64(len(months)) {
		return ""
	}
	return fmt.Sprintf(subject, words.Percent(later/float64(len(months)))) + " are later than their row's month"
}

// writtenMonths reads numbers such as 202403 and 20240331, or returns nil if they are not all such.
func writtenMonths(x []float64) []float64 {
	if x[0] < 190001 {
		return nil
	}
	read, err := table.NewNumbers("", x).Months()
	if err != nil || slices.Min(read) == slices.Max(read) {
		return nil
	}
	months := make([]float64, len(read))
	for i, month := range read {
		months[i] = float64(month)
	}
	return months
}

// countedMonths reads numbers by the first calendar that puts them near their rows' own months, or
// returns nil. An amount can lie in the same range, so without a date's name they must also
// follow those months and rise with them.
func countedMonths(x, own []float64, named bool) []float64 {
	earliest := -12.0
	if named {
		earliest = -furthestMonths
	}
	for _, calendar := range calendars {
		// A few days are taken off, so that months of uneven length never make a date later than it is.
		monthOf := func(v float64) float64 { return math.Floor(calendar.origin + v/calendar.perMonth - 0.15) }
		strays := 0
		for i := 0; i < len(x) && 100*strays <= len(x); i++ {
			gap := monthOf(x[i]) - own[i]
			if gap < earliest || gap > furthestMonths {
				strays++
			}
		}
		if 100*strays > len(x) || !named && !(stat.Correlation(x, own, nil) >= minTracking) {
			continue
		}
		months := make([]float64, len(x))
		for i, v := range x {
			months[i] = monthOf(v)
		}
		return months
	}
	return nil
}
