package datasets

import (
	"context"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
)

// MonthChanges is what an upload did to a dataset's months. Each list is in order.
type MonthChanges struct {
	Added    []table.Month `json:"added,omitempty"`
	Restated []table.Month `json:"restated,omitempty" doc:"Their values, or the month in which they were observed, changed."`
	Dropped  []table.Month `json:"dropped,omitempty"`
}

// noteMonth adds a month to one of the lists. Rows without a date belong to none.
func noteMonth(months *[]table.Month, month table.Month) {
	if month != 0 {
		*months = append(*months, month)
	}
}

// String writes "adds 2024-03; restates 2023-01 to 2024-02", or "" if no month changed.
func (c MonthChanges) String() string {
	var clauses []string
	add := func(verb string, months []table.Month) {
		if len(months) > 0 {
			clauses = append(clauses, verb+" "+describeMonths(months))
		}
	}
	add("adds", c.Added)
	add("restates", c.Restated)
	add("drops", c.Dropped)
	return strings.Join(clauses, "; ")
}

// describeMonths names the periods, or counts the months if they have many gaps, as a thin book's do.
func describeMonths(months []table.Month) string {
	const mostPeriods = 6
	if all := periods(months); len(all) <= mostPeriods {
		return words.List(all)
	}
	return words.Count(len(months), "month") + " from " + words.Period(months[0], months[len(months)-1])
}

// periods joins months that follow one another.
func periods(months []table.Month) (all []string) {
	first := 0
	for i, month := range months {
		if i+1 == len(months) || months[i+1] != month+1 {
			all = append(all, words.Period(months[first], month))
			first = i + 1
		}
	}
	return all
}

// MonthRows counts one month's rows.
type MonthRows struct {
	Month table.Month
	Rows  int
}

// Months lists a version's months in order. There are none until the dataset has a time column.
func (s *Service) Months(ctx context.Context, by access.User, name string, version int) (months []MonthRows, err error) {
	v, err := s.Version(ctx, by, name, version)
	if err != nil {
		return nil, err
	}
	rows, err := s.q.MonthRows(ctx, db.MonthRowsParams{Dataset: name, Version: v.Version})
	for _, row := range rows {
		months = append(months, MonthRows{table.Month(row.Month), row.RowCount})
	}
	return months, err
}
