package validation

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

const blankName = "(blank)"

// values is a column as levels of text. Level 0 is the blank.
type values struct {
	column  *table.Column
	codes   []int32 // each one less than its level
	levels  []string
	ordered bool // the levels rise; otherwise their order means nothing
}

func valuesOf(c *table.Column) values {
	text := c.AsText()
	return values{column: c, codes: text.Codes(), levels: append([]string{""}, text.Levels()...)}
}

func (v values) at(row int) int32 { return v.codes[row] + 1 }

// spell writes a spec's value as the column would, so that 1.0 finds 1.
func (v values) spell(value string) string {
	if x, err := strconv.ParseFloat(value, 64); err == nil && v.column.Type == table.Number {
		return table.FormatNumber(x)
	}
	return value
}

// among reports, for each level, whether the spec lists it.
func (v values) among(listed []string) []bool {
	set := map[string]bool{}
	for _, value := range listed {
		set[v.spell(value)] = true
	}
	found := make([]bool, len(v.levels))
	for i, level := range v.levels {
		found[i] = set[level]
	}
	return found
}

// namedRows is the rows that share a value.
type namedRows struct {
	name string
	rows []int32
}

// groupRows splits rows by their value, in order of level or else of name.
func groupRows(v values, rows []int32) []namedRows {
	sorted, ends := sortByKey(rows, len(v.levels), func(row int32) int { return int(v.at(int(row))) })
	var groups []namedRows
	start := int32(0)
	for level, end := range ends {
		if end > start {
			groups = append(groups, namedRows{cmp.Or(v.levels[level], blankName), sorted[start:end]})
		}
		start = end
	}
	if !v.ordered {
		slices.SortStableFunc(groups, func(x, y namedRows) int { return cmp.Compare(x.name, y.name) })
	}
	return groups
}

func monthValues(months []table.Month, from, to table.Month) values {
	v := values{codes: make([]int32, len(months)), levels: []string{""}, ordered: true}
	for m := from; m <= to; m++ {
		v.levels = append(v.levels, m.String())
	}
	for i, m := range months {
		v.codes[i] = int32(m - from)
	}
	return v
}

// The most groups that a column is reported by.
const (
	mostLevels = 100
	mostValues = 12
	bands      = 5
)

// labelValues takes each value of some rows as a group, and pools the smallest
// where there are too many to read.
func labelValues(c *table.Column, rows []int32) values {
	v := valuesOf((&table.Table{Columns: []*table.Column{c}}).Take(rows).Columns[0])
	if len(v.levels) <= mostLevels {
		return v
	}
	groups := groupRows(v, table.Sequence(len(rows)))
	if len(groups) <= mostLevels {
		return v
	}
	slices.SortStableFunc(groups, func(x, y namedRows) int { return len(y.rows) - len(x.rows) })
	pooled := values{codes: make([]int32, len(rows)), levels: []string{""}}
	for g, group := range groups {
		if g < mostLevels-1 {
			pooled.levels = append(pooled.levels, group.name)
		}
		for _, i := range group.rows {
			pooled.codes[i] = int32(min(g, mostLevels-1))
		}
	}
	pooled.levels = append(pooled.levels, "(other)")
	return pooled
}

// auditValues is labelValues, but cuts a quantity such as age into fifths.
func auditValues(c *table.Column, rows []int32) values {
	if c.Type == table.Text {
		return labelValues(c, rows)
	}
	x := table.Gather(c.Floats(), rows)
	sorted := slices.DeleteFunc(slices.Clone(x), math.IsNaN)
	slices.Sort(sorted)
	groups := bands
	if len(slices.Compact(slices.Clone(sorted))) <= mostValues {
		groups = len(sorted)
	}
	format := table.FormatNumber
	if c.Type == table.Date {
		format = table.FormatDate
	}
	v := values{codes: make([]int32, len(x)), levels: []string{""}, ordered: true}
	var tops []float64
	from := 0
	for _, to := range steps(sorted, slices.Repeat([]float64{1}, len(sorted)), groups) {
		label := format(sorted[from])
		if sorted[to-1] != sorted[from] {
			label += " to " + format(sorted[to-1])
		}
		v.levels, tops, from = append(v.levels, label), append(tops, sorted[to-1]), to
	}
	for i, value := range x {
		if v.codes[i] = -1; !math.IsNaN(value) {
			level, _ := slices.BinarySearch(tops, value)
			v.codes[i] = int32(level)
		}
	}
	return v
}
