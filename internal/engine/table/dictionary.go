package table

import (
	"slices"
	"strings"
)

// Dictionary numbers distinct strings in order of arrival. Its zero value is ready.
type Dictionary struct {
	Levels []string
	codes  map[string]int32
}

// NewDictionary makes room for about so many levels, which spares a column of ids the growing of a map.
func NewDictionary(levels int) Dictionary {
	levels = min(levels, 1<<18) // the count may be far too high
	return Dictionary{Levels: make([]string, 0, levels), codes: make(map[string]int32, levels)}
}

// Code returns the index of s in Levels, adding it if new, or -1 if s is empty.
// It keeps a copy of s, never s itself.
func (d *Dictionary) Code(s string) int32 { return d.code(s, true) }

func (d *Dictionary) code(s string, borrowed bool) int32 {
	if s == "" {
		return -1
	}
	if code, ok := d.codes[s]; ok {
		return code
	}
	if d.codes == nil {
		d.codes = map[string]int32{}
	}
	if borrowed {
		s = strings.Clone(s)
	}
	code := int32(len(d.Levels))
	d.codes[s] = code
	d.Levels = append(d.Levels, s)
	return code
}

// WithUsedLevels returns the table without the levels that no row has, so that a few rows of ids hold on to no others.
func (t *Table) WithUsedLevels() *Table {
	columns := slices.Clone(t.Columns)
	for j, c := range columns {
		if c.Type != Text {
			continue
		}
		cells := make([]string, c.Len())
		for row := range cells {
			cells[row] = c.String(row)
		}
		columns[j] = NewStrings(c.Name, cells)
	}
	return &Table{Columns: columns}
}

// Recode rewrites codes, which index levels, to index d.Levels.
func (d *Dictionary) Recode(codes []int32, levels []string) {
	to := make([]int32, 1+len(levels))
	to[0] = -1
	for i, level := range levels {
		to[1+i] = d.code(level, false)
	}
	for i, code := range codes {
		codes[i] = to[1+code]
	}
}
