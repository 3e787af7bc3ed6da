package table

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
)

// Table is a list of columns with distinct names and one length.
type Table struct {
	Columns []*Column
}

// New makes a table, checking the columns' names and lengths.
func New(columns ...*Column) (*Table, error) {
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		if seen[c.Name] {
			return nil, fmt.Errorf("two columns are named %q; rename one", c.Name)
		}
		seen[c.Name] = true
		if first := columns[0]; c.length != first.length {
			return nil, fmt.Errorf("column %q has %d rows, but %q has %d", c.Name, c.length, first.Name, first.length)
		}
	}
	return &Table{Columns: columns}, nil
}

// Rows returns the number of rows.
func (t *Table) Rows() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return t.Columns[0].length
}

// Names returns the columns' names in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Column finds a column by its exact name.
func (t *Table) Column(name string) (*Column, error) {
	for _, c := range t.Columns {
		if c.Name == name {
			return c, nil
		}
	}
	return nil, NoColumn(name, t.Names())
}

// ByName indexes the columns, for a caller that will look up many.
func (t *Table) ByName() map[string]*Column {
	columns := make(map[string]*Column, len(t.Columns))
	for _, c := range t.Columns {
		columns[c.Name] = c
	}
	return columns
}

// NoColumn is the error for a name that is not among names.
func NoColumn(name string, names []string) error {
	if len(names) == 0 {
		return fmt.Errorf("the data has no column %q", name)
	}
	return fmt.Errorf("the data has no column %q; did you mean %q?", name, nearest.Name(name, names))
}
