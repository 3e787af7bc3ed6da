package table

import (
	"cmp"
	"slices"
)

// blankLevel names the group of blanks.
const blankLevel = "(blank)"

// Factor gives each row one of some named levels.
type Factor struct {
	Codes   []int32 // an index into Levels, or -1 for a blank
	Levels  []string
	Ordered bool // the levels rise; otherwise their order means nothing
}

// Factor returns the column's values as levels of text.
func (c *Column) Factor() Factor {
	text := c.AsText()
	return Factor{Codes: text.Codes(), Levels: text.Levels()}
}

// Group is the rows that share a level.
type Group struct {
	Name string
	Rows []int32
}

// Groups splits some rows by their level. The groups are in the order of an
// ordered factor, and else by name. Each keeps its rows in the order given.
func (f Factor) Groups(rows []int32) []Group {
	names := append([]string{blankLevel}, f.Levels...)
	sorted, ends := SortByKey(rows, len(names), func(row int32) int { return int(f.Codes[row]) + 1 })
	var groups []Group
	start := int32(0)
	for level, end := range ends {
		if end > start {
			groups = append(groups, Group{cmp.Or(names[level], blankLevel), sorted[start:end]})
		}
		start = end
	}
	if !f.Ordered {
		slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	return groups
}

// SortByKey is a stable counting sort of rows on keys in [0, keys). It also
// returns where each key's rows end.
func SortByKey(rows []int32, keys int, key func(row int32) int) (sorted, ends []int32) {
	next := make([]int32, keys+1)
	found := make([]int32, len(rows))
	for i, row := range rows {
		found[i] = int32(key(row))
		next[found[i]+1]++
	}
	for k := range keys {
		next[k+1] += next[k]
	}
	sorted = make([]int32, len(rows))
	for i, k := range found {
		sorted[next[k]] = rows[i]
		next[k]++
	}
	return sorted, next[:keys]
}
