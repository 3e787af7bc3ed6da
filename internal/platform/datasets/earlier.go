package datasets

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// earlierValues gives the reader of a file the columns of the version that the file joins,
// so that it spells and types their values alike.
type earlierValues struct {
	store
	version Version
	renames []string

	mu      sync.Mutex
	whole   *block
	columns map[string]*table.Column
	err     error // the first failure, which the reader has no way to report
}

// column returns a text column's levels, or the last part of any other, or nil if there are no values.
func (e *earlierValues) column(ctx context.Context, name string) *table.Column {
	e.mu.Lock()
	defer e.mu.Unlock()
	c, loaded := e.columns[name]
	if loaded {
		return c
	}
	for _, described := range e.version.Columns {
		named := described.Name == name || c == nil && slices.Contains(described.namesInFile(e.renames), name)
		if named && !described.Blank {
			var err error
			c, err = e.loadColumn(ctx, described)
			e.err = cmp.Or(e.err, err)
		}
	}
	e.columns[name] = c
	return c
}

func (e *earlierValues) loadColumn(ctx context.Context, c Column) (*table.Column, error) {
	if c.Type == table.Text && c.Name == e.version.ID {
		return table.Blank(c.Name, c.Type, 0), nil // 042 and 42 may be two ids
	}
	if e.whole == nil {
		whole, err := e.store.whole(ctx, e.version)
		if err != nil {
			return nil, err
		}
		e.whole = &whole
	}
	b := *e.whole
	if c.Type != table.Text {
		b.parts = b.parts[len(b.parts)-1:]
		b.size = b.parts[0].RowCount
	}
	t, err := e.load(ctx, b, []Column{c})
	if err != nil {
		return nil, err
	}
	if c.Type == table.Text {
		return table.NewStrings(c.Name, t.Columns[0].Levels()), nil
	}
	return t.Columns[0], nil
}
