package table

import (
	"fmt"
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Days returns t's calendar date, in its own zone, as days since 1970-01-01.
func Days(t time.Time) float64 {
	year, month, day := t.Date()
	return float64(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// FormatDate writes days since 1970-01-01 as YYYY-MM-DD.
func FormatDate(days float64) string { return midnight(days).Format(time.DateOnly) }

func midnight(days float64) time.Time {
	return time.Unix(int64(math.Floor(days))*secondsPerDay, 0).UTC()
}

// Month counts calendar months since January of year 0. Zero is no month.
type Month int32

// MonthOf returns t's calendar month, in its own zone.
func MonthOf(t time.Time) Month { return Month(t.Year()*12 + int(t.Month()) - 1) }

// ParseMonth reads YYYY-MM.
func ParseMonth(s string) (Month, error) {
	t, err := time.Parse("2006-01", s)
	if err != nil || t.Year() == 0 {
		return 0, fmt.Errorf("%q is not a month; write it as YYYY-MM, such as 2024-03", s)
	}
	return MonthOf(t), nil
}

// Days returns the month's first day, as days since 1970-01-01.
func (m Month) Days() float64 {
	return Days(time.Date(int(m/12), time.Month(m%12+1), 1, 0, 0, 0, 0, time.UTC))
}

// String writes YYYY-MM, or nothing for no month.
func (m Month) String() string {
	if m == 0 {
		return ""
	}
	return fmt.Sprintf("%04d-%02d", m/12, m%12+1)
}

// MarshalText writes the month as String does.
func (m Month) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (m *Month) UnmarshalText(text []byte) (err error) {
	*m = 0
	if len(text) > 0 {
		*m, err = ParseMonth(string(text))
	}
	return err
}

// Months returns each row's month, or 0 where it is missing. The column holds
// dates, or months written as 202403, 20240331 or 2024-03.
func (c *Column) Months() ([]Month, error) {
	c = c.Load()
	months := make([]Month, c.length)
	seen := map[float64]Month{}
	previous := math.NaN()
	for row := range months {
		if c.Missing(row) {
			previous = math.NaN()
			continue
		}
		key := c.key(row)
		if key == previous {
			months[row] = months[row-1]
			continue
		}
		month, ok := seen[key]
		if !ok {
			if month = c.month(row); month <= 0 {
				return nil, c.notAMonth(row)
			}
			seen[key] = month
		}
		months[row], previous = month, key
	}
	return months, nil
}

// notAMonth offers a declared type only for a number that it would make a date of.
func (c *Column) notAMonth(row int) error {
	remedy := "name a column of dates, or write this one as 2024-03-25 or 2024-03"
	if c.Type == Number && IsDayCount(c.Float(row)) {
		remedy = "if it counts days or seconds as SAS or a spreadsheet does, give the column the type date in `types`"
	}
	return fmt.Errorf("column %q, data row %d: %q is not a date or a month; %s", c.Name, row+1, c.String(row), remedy)
}

// The counts that can stand for a date.
const (
	FirstSASDay = 7305 // 1980-01-01, counted from 1960; lower numbers are more often years or ages
	// LastSpreadsheetDay is 2099-12-31, counted from 1899-12-30.
	LastSpreadsheetDay = 73050
	// FirstSASSecond is 2020-01-01, counted from 1960. From 1970 it is 2030, so a higher count is SAS's.
	FirstSASSecond = 1_893_456_000
	LastSASSecond  = 4_418_063_999 // the end of 2099
)

// IsDayCount reports whether a number may be a date of SAS or a spreadsheet.
func IsDayCount(v float64) bool {
	return v >= FirstSASDay && v <= LastSpreadsheetDay || v >= FirstSASSecond && v <= LastSASSecond
}

// key is equal for the equal values of a column.
func (c *Column) key(row int) float64 {
	if c.Type == Text {
		return float64(c.codes[row])
	}
	return c.Float(row)
}

func (c *Column) month(row int) Month {
	if c.Type == Date {
		return MonthOf(midnight(c.Float(row)))
	}
	for _, layout := range []string{"200601", "20060102", "2006-01", time.DateOnly} {
		// The range of years keeps amounts and ids from passing as months.
		if t, err := time.Parse(layout, c.String(row)); err == nil && t.Year() >= 1900 && t.Year() < 2200 {
			return MonthOf(t)
		}
	}
	return 0
}
