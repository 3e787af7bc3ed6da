package population

import (
	"maps"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

func (r reader) readMonths() error {
	const key = "columns.time"
	if r.spec.Columns.Time == "" {
		return nil
	}
	c, err := Column(r.spec, r.table, key, r.spec.Columns.Time)
	if err != nil {
		return err
	}
	r.Months, err = c.Months()
	if err != nil {
		return r.spec.Errorf(key, "%v", err)
	}
	return nil
}

func (r reader) filter() error {
	rows := r.spec.Rows
	for _, name := range slices.Sorted(maps.Keys(rows.Where)) {
		c, err := Column(r.spec, r.table, "rows.where."+name, name)
		if err != nil {
			return err
		}
		values := valuesOf(c)
		keep := values.listed(rows.Where[name])
		r.noteAbsent("rows.where", values, rows.Where[name])
		r.drop(func(row int) bool { return !keep[values.at(row)] })
	}
	if err := r.filterByCondition(); err != nil {
		return err
	}
	if !r.Dated() {
		return nil
	}
	undated := r.drop(func(row int) bool { return r.Months[row] == 0 })
	if undated > 0 {
		r.Notices.Add("no_month", r.spec.Columns.Time, "Left out %s with no date.", words.Count(undated, "row"))
	}
	r.drop(func(row int) bool { return r.Months[row] < rows.From || rows.To != 0 && r.Months[row] > rows.To })
	return nil
}

// drop filters out the rows for which out is true, and counts those that were still in.
func (r reader) drop(out func(row int) bool) (dropped int) {
	for row, sample := range r.Samples {
		if sample != Filtered && out(row) {
			r.Samples[row] = Filtered
			dropped++
		}
	}
	return dropped
}

// values is a column as text, to be matched against the values that a spec lists.
type values struct {
	column *table.Column
	codes  []int32
	levels []string // the blank is level 0

	spellings *table.Spellings // of a column with few levels; nil for any other
}

func valuesOf(c *table.Column) values {
	f := c.Factor()
	v := values{column: c, codes: f.Codes, levels: append([]string{""}, f.Levels...)}
	if len(f.Levels) <= table.MostCodes {
		v.spellings = table.NewSpellings(f.Levels)
	}
	return v
}

// at returns a row's level.
func (v values) at(row int) int32 { return v.codes[row] + 1 }

// spell writes a spec's value as the column would, so that 1.0 finds 1, and true finds True, t or 1.
func (v values) spell(value string) string {
	x, err := strconv.ParseFloat(value, 64)
	if err == nil && v.column.Type == table.Number {
		return table.FormatNumber(x)
	}
	if v.spellings != nil {
		return v.spellings.Respell(value)
	}
	return value
}

// listed reports, for each level, whether it is in the list.
func (v values) listed(list []string) []bool {
	set := map[string]bool{}
	for _, value := range list {
		set[v.spell(value)] = true
	}
	found := make([]bool, len(v.levels))
	for i, level := range v.levels {
		found[i] = set[level]
	}
	return found
}

// noteAbsent tells of listed values that never occur. It does not refuse them,
// because a rare value may be missing from one month's extract alone.
func (r reader) noteAbsent(key string, v values, list []string) {
	for _, value := range list {
		if len(v.levels) == 1 || slices.Contains(v.levels, v.spell(value)) {
			continue
		}
		closest := nearest.Name(value, slices.Sorted(slices.Values(v.levels[1:])))
		r.Notices.Add("absent_value", v.column.Name, "%s lists %q, which no row of %s has; the nearest value is %q.",
			key, value, v.column.Name, closest)
	}
}
