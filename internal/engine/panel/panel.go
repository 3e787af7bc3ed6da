// Package panel follows entities, such as accounts, through a table that has a row for each in
// each month. Looking forward gives a row's outcome, and looking back gives its past.
package panel

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// Panel is a table's rows by entity. A row with no entity or no month is in none.
type Panel struct {
	Months []table.Month // by row
	// Entities has each one's rows, by month. They are in the order of their names, so that
	// no sum over them depends on the order of the table.
	Entities [][]int32
}

// New refuses an entity with two rows in one month, which would have no one past or future.
func New(entity *table.Column, months []table.Month) (*Panel, error) {
	p := &Panel{Months: months}
	rows := slices.DeleteFunc(table.Sequence(len(months)), func(row int32) bool { return months[row] == 0 || entity.Missing(int(row)) })
	if len(rows) == 0 {
		return p, nil
	}
	rows, _ = table.SortByKey(rows, int(slices.Max(months))+1, func(row int32) int { return int(months[row]) })
	for _, g := range entity.Factor().Groups(rows) {
		for i, row := range g.Rows[1:] {
			if before := g.Rows[i]; months[before] == months[row] {
				return nil, fmt.Errorf("data rows %d and %d are of one %s%s in %s; a panel has at most one row for each entity in each month",
					before+1, row+1, entity.Name, usererr.NameID(g.Name), months[row])
			}
		}
		p.Entities = append(p.Entities, g.Rows)
	}
	return p, nil
}

// Between counts the months from one row to another.
func (p *Panel) Between(earlier, later int32) int { return int(p.Months[later] - p.Months[earlier]) }
