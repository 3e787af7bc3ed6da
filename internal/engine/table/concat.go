package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Concat stacks tables that have the same columns, in the first one's order.
// A column that is blank in one table takes its type from the others.
func Concat(tables ...*Table) (*Table, error) {
	if len(tables) == 0 {
		return &Table{}, nil
	}
	parts := map[string][]*Column{}
	for _, t := range tables {
		for _, c := range t.Columns {
			parts[c.Name] = append(parts[c.Name], c.Load())
		}
	}
	for _, t := range tables {
		for _, c := range t.Columns {
			if len(parts[c.Name]) != len(tables) {
				return nil, fmt.Errorf("column %q is in only some of the files; give each file the same columns", c.Name)
			}
		}
	}
	columns := make([]*Column, len(parts))
	failures := make([]error, len(parts))
	parallel.For(len(columns), func(j int) {
		columns[j], failures[j] = stack(parts[tables[0].Columns[j].Name])
	})
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	return &Table{Columns: columns}, nil
}

func stack(parts []*Column) (*Column, error) {
	typed, err := firstWithValues(parts)
	if err != nil {
		return nil, err
	}
	whole := &Column{Name: typed.Name, Type: typed.Type}
	whole.sparse = !slices.ContainsFunc(parts, func(c *Column) bool { return !c.sparse })
	for _, c := range parts {
		whole.length += c.length
	}
	if whole.Type == Text {
		whole.codes = make([]int32, 0, whole.length)
	} else if !whole.sparse {
		whole.values = make([]float64, 0, whole.length)
	}
	var dictionary Dictionary
	start := 0
	for _, c := range parts {
		if c.Type != whole.Type {
			c = Blank(c.Name, whole.Type, c.length)
		}
		switch {
		case whole.Type == Text:
			whole.codes = append(whole.codes, c.codes...)
			dictionary.Recode(whole.codes[start:], c.levels)
		case whole.sparse:
			for _, row := range c.rows {
				whole.rows = append(whole.rows, int32(start)+row)
			}
			whole.values = append(whole.values, c.values...)
		default:
			whole.values = append(whole.values, c.Floats()...)
		}
		start += c.length
	}
	whole.levels = dictionary.Levels
	return whole, nil
}

// firstWithValues returns the part that decides the type, which the others
// must share unless they are blank.
func firstWithValues(parts []*Column) (*Column, error) {
	var first *Column
	for _, c := range parts {
		switch {
		case c.IsBlank():
		case first == nil:
			first = c
		case c.Type != first.Type:
			return nil, fmt.Errorf("column %q is of type %s in one file (%q) and %s in another (%q); mend the file, or read both with the same entry in `types`",
				c.Name, first.Type, first.example(), c.Type, c.example())
		}
	}
	return cmp.Or(first, parts[0]), nil
}

// example returns the first value of a column that is not blank.
func (c *Column) example() string {
	row := 0
	for c.Missing(row) {
		row++
	}
	return c.String(row)
}
