package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// condition is one column of the model's population. A row need not carry the column.
type condition struct {
	warning Reason
	values  *table.Spellings
}

func (m *Model) linkPopulation() {
	m.conditions = nil
	for _, column := range slices.Sorted(maps.Keys(m.Population)) {
		c := condition{values: table.NewSpellings(m.Population[column])}
		var listed []string
		for _, value := range m.Population[column] {
			listed = append(listed, cmp.Or(value, "blank"))
		}
		c.warning = Reason{column, column + " is outside the model's population, which has only " + words.List(listed)}
		m.conditions = append(m.conditions, c)
	}
}

// check warns a row whose value, which is empty if blank, is not of the population.
func (c *condition) check(r *Result, value string) {
	if !c.values.Has(c.values.Respell(value)) {
		r.Warnings = append(r.Warnings, c.warning)
	}
}

// checkRecords warns the records that are outside the population.
func (m *Model) checkRecords(results []Result, records []map[string]any) {
	for _, c := range m.conditions {
		for i, record := range records {
			field, carried := record[c.warning.Variable]
			field = jsonValue(field)
			if field != nil {
				c.check(&results[i], reading.Clean(fmt.Sprint(field)))
			} else if carried {
				c.check(&results[i], "")
			}
		}
	}
}

// checkRows does the same for the rows of a table that start at from.
func (b *batch) checkRows(results []Result, from int) {
	if b.inFilter != nil {
		b.warnOfFilter(results, b.inFilter[from:][:len(results)])
	}
	for k, column := range b.population {
		if column == nil {
			continue
		}
		for i := range results {
			b.conditions[k].check(&results[i], column.String(from+i))
		}
	}
}
