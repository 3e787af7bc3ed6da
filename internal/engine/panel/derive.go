package panel

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Keys names the columns that make a table a panel.
type Keys struct {
	Entity string `json:"entity"`
	Time   string `json:"time"`
}

// Derive adds to t the named derived columns and all that they are made from, with a column for each
// call on an entity's past. It keeps those that an earlier call has added. A fault is a *DefinitionError.
func (k Keys) Derive(all expression.Set, t *table.Table, names ...string) (_ *table.Table, err error) {
	set := all.WithOrigins(names...)
	if len(set.History()) == 0 {
		return set.AddTo(t)
	}
	d := deriver{Keys: k}
	if d.table, err = all.For(k.Entity, k.Time).AddTo(t); err != nil {
		return nil, err
	}
	for _, name := range set.Names() {
		for _, h := range set.Expression(name).History() {
			if err := d.addPast(h); err != nil {
				return nil, &expression.DefinitionError{Name: name, Err: err}
			}
		}
		if d.table, err = set.For(name).AddTo(d.table); err != nil {
			return nil, err
		}
	}
	return d.table, nil
}

// deriver finds the entities once, and only if some call is still to be computed.
type deriver struct {
	Keys
	table *table.Table
	panel *Panel
}

func (d *deriver) addPast(h expression.History) error {
	if c := d.table.ByName()[h.Name()]; c != nil {
		if c.Derived {
			return nil
		}
		return fmt.Errorf("the values of %s are named %q, and the data has such a column already; use that column, or rename it", h, h.Name())
	}
	source, err := d.table.Column(h.Column)
	if err != nil {
		return err
	}
	if d.panel == nil {
		if d.panel, err = d.of(d.table); err != nil {
			return err
		}
	}
	c, err := d.panel.Past(h, source)
	if err != nil {
		return err
	}
	c.Derived = true
	d.table = &table.Table{Columns: append(slices.Clip(d.table.Columns), c)}
	return nil
}

func (k Keys) of(t *table.Table) (*Panel, error) {
	entity, err := t.Column(k.Entity)
	if err != nil {
		return nil, err
	}
	time, err := t.Column(k.Time)
	if err != nil {
		return nil, err
	}
	months, err := time.Months()
	if err != nil {
		return nil, err
	}
	return New(entity, months)
}
