package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// condition is one column of the model's population. A row need not carry the column.
type condition struct {
	warning Reason
	values  map[string]bool // by plainSpelling
}

func (m *Model) linkPopulation() {
	m.conditions = nil
	for _, column := range slices.Sorted(maps.Keys(m.Population)) {
		c := condition{values: map[string]bool{}}
		var listed []string
		for _, value := range m.Population[column] {
			c.values[plainSpelling(value)] = true
			listed = append(listed, cmp.Or(value, "blank"))
		}
		c.warning = Reason{column, column + " is outside the model's population, which has only " + words.List(listed)}
		m.conditions = append(m.conditions, c)
	}
}

// plainSpelling is the same for the ways to write one number or one boolean.
func plainSpelling(value string) string {
	if x, err := strconv.ParseFloat(value, 64); err == nil {
		return table.FormatNumber(x)
	}
	return cmp.Or(map[string]string{"true": "1", "false": "0"}[strings.ToLower(value)], value)
}

// check warns a row whose value, which is empty if blank, is not of the population.
func (c *condition) check(r *Result, value string) {
	if !c.values[plainSpelling(value)] {
		r.Warnings = append(r.Warnings, c.warning)
	}
}

// checkRecords warns the records that are outside the population.
func (m *Model) checkRecords(results []Result, records []map[string]any) {
	for _, c := range m.conditions {
		for i, record := range records {
			field, carried := record[c.warning.Variable]
			if field != nil {
				c.check(&results[i], formats.Clean(fmt.Sprint(field)))
			} else if carried {
				c.check(&results[i], "")
			}
		}
	}
}

// checkRows does the same for the rows of a table that start at from.
func (b *batch) checkRows(results []Result, from int) {
	for k, column := range b.population {
		if column == nil {
			continue
		}
		for i := range results {
			b.conditions[k].check(&results[i], column.String(from+i))
		}
	}
}
