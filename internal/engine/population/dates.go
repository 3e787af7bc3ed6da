package population

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// CheckDates refuses the dates that would mature months too soon: any in the future and,
// where the latest date stands for the observation date, a stray one. The engine has no
// clock, so the caller says what today is. Other faults of the time column are left to Read.
func CheckDates(s *spec.Spec, t *table.Table, observed map[table.Month]Observation, today time.Time) error {
	if err := CheckAsOf(s.Outcome.AsOf, today); err != nil {
		return s.Errorf("outcome.as_of", "%v", err)
	}
	asOf := s.Outcome.AsOf
	for _, month := range slices.Sorted(maps.Keys(observed)) {
		o := observed[month]
		if err := CheckAsOf(o.AsOf, today); err != nil {
			return s.Errorf("dataset", "the upload of %s has a wrong `as_of`: %v", month, err)
		}
		asOf = max(s.Outcome.AsOf, o.AsOf) // that of the latest month
	}
	t, err := s.WithDerived(t, s.Columns.Time)
	if err != nil {
		return err
	}
	if err := CheckTimes(t, s.Columns.Time, s.Columns.ID, asOf, today); err != nil {
		return s.Errorf("columns.time", "%v", err)
	}
	return nil
}

// currentMonth is tomorrow's, since the data's zone may be ahead of this machine's.
func currentMonth(today time.Time) table.Month { return table.MonthOf(today.AddDate(0, 0, 1)) }

// CheckAsOf refuses an observation date that has not come.
func CheckAsOf(asOf table.Month, today time.Time) error {
	if asOf > currentMonth(today) {
		return fmt.Errorf("%s is in the future, so no outcome can have been observed then; give the month of the extract", asOf)
	}
	return nil
}

// CheckTimes refuses a row that is dated in the future or, without asOf, far after all the others.
func CheckTimes(t *table.Table, timeColumn, idColumn string, asOf table.Month, today time.Time) error {
	columns := t.ByName()
	times := columns[timeColumn]
	if times == nil {
		return nil
	}
	months, _ := times.Months() // none if the column holds no dates
	describe := func(row int) string {
		place := fmt.Sprintf("column %q, data row %d", times.Name, row+1)
		if ids := columns[idColumn]; ids != nil {
			place += usererr.NameID(ids.String(row))
		}
		return place + ": " + times.String(row)
	}
	current := currentMonth(today)
	if row := slices.IndexFunc(months, func(m table.Month) bool { return m > current }); row >= 0 {
		return fmt.Errorf("%s is in the future; correct the date, or take the row out", describe(row))
	}
	if asOf != 0 {
		return nil
	}
	last, ok := lastBeforeStrays(months)
	if !ok {
		return nil
	}
	row := slices.IndexFunc(months, func(m table.Month) bool { return m > last })
	return fmt.Errorf("%s is %s after %s, where nearly all rows end, and would make outcomes count as known too soon; "+
		"correct the date or, if it is right, say in `as_of` when the outcomes were observed",
		describe(row), words.Count(int(months[row]-last), "month"), last)
}

// lastBeforeStrays returns the month after which come only a gap, unlike those just before it,
// and then far fewer rows than a month has.
func lastBeforeStrays(months []table.Month) (last table.Month, ok bool) {
	const (
		fewestRows   = 20 // with fewer, nothing is usual
		recentMonths = 12
	)
	if len(months) == 0 {
		return 0, false
	}
	rowsIn := make([]int, slices.Max(months)+1)
	for _, m := range months {
		rowsIn[m]++
	}
	var present []table.Month
	for m := 1; m < len(rowsIn); m++ {
		if rowsIn[m] > 0 {
			present = append(present, table.Month(m))
		}
	}
	dated := len(months) - rowsIn[0]
	before := 0
	for i := 1; i < len(present); i++ {
		before += rowsIn[present[i-1]]
		recent := present[max(0, i-recentMonths):i]
		usualGap := table.Month(1)
		usualRows := rowsIn[recent[0]]
		for k := 1; k < len(recent); k++ {
			usualGap = max(usualGap, recent[k]-recent[k-1])
			usualRows += rowsIn[recent[k]]
		}
		usualRows /= len(recent)
		after := dated - before
		if before >= fewestRows && present[i]-present[i-1] > 2*usualGap && after <= max(1, usualRows/4) {
			return present[i-1], true
		}
	}
	return 0, false
}
