package model

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/panel"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Past says how the inputs that come from an entity's earlier months were computed.
// A client sends those values, so scoring needs none of this.
type Past struct {
	panel.Keys
	Columns []Input                 `json:"columns"`           // the raw ones that they come from
	Derived []expression.Definition `json:"derived,omitempty"` // those of the steps between that the model itself does not have
}

// keepPast marks the sources that are calls on an entity's past, and stores what they are made from.
func (m *Model) keepPast(s *spec.Spec, all, own expression.Set, column func(string) *table.Column) {
	calls := own.History()
	if len(calls) == 0 {
		return
	}
	m.Past = &Past{Keys: s.Columns.Keys()}
	read := []string{m.Past.Entity, m.Past.Time}
	for _, h := range calls {
		i := slices.IndexFunc(m.Sources, func(source Source) bool { return source.Name == h.Name() })
		m.Sources[i].Past = h.Describe(m.Past.Entity)
		read = append(read, h.Column)
	}
	steps := all.WithOrigins(read...)
	m.Past.Derived = slices.DeleteFunc(steps.Definitions(), func(d expression.Definition) bool { return own.Has(d.Name) })
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(read, all.Origins(read...))))) {
		if c := column(name); !c.Derived {
			m.Past.Columns = append(m.Past.Columns, Input{Name: name, Type: c.Type})
		}
	}
}

// Definitions lists every derived column that the model rests on, those behind its Past included.
func (m *Model) Definitions() []expression.Definition {
	if m.Past == nil {
		return m.Derived
	}
	return slices.Concat(m.Past.Derived, m.Derived)
}

// PanelColumns lists the raw columns that a panel needs to be scored, once WithPast has added the rest.
func (m *Model) PanelColumns() []Input {
	columns := slices.DeleteFunc(m.Inputs(), func(in Input) bool { return in.Past != "" })
	if m.Past != nil {
		for _, c := range m.Past.Columns {
			if !slices.Contains(columns, c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// PanelReadOptions is ReadOptions for a file that WithPast is to complete.
func (m *Model) PanelReadOptions() reading.Options {
	o := m.ReadOptions()
	for _, in := range m.Inputs() {
		if in.Past != "" {
			delete(o.Types, in.Name)
			o.Only = slices.DeleteFunc(o.Only, func(name string) bool { return name == in.Name })
		}
	}
	for _, c := range m.PanelColumns() {
		if _, listed := o.Types[c.Name]; !listed {
			o.Types[c.Name] = c.Type
			o.Only = append(o.Only, c.Name)
		}
	}
	return o
}

// WithPast returns t with the inputs that come from each entity's earlier rows, in place of any of the same names.
func (m *Model) WithPast(t *table.Table) (*table.Table, error) {
	if m.Past == nil {
		return t, nil
	}
	all, err := expression.NewSet(m.Definitions())
	if err != nil {
		return nil, err
	}
	isPast := func(c *table.Column) bool {
		return slices.ContainsFunc(m.Sources, func(s Source) bool { return s.Name == c.Name && s.Past != "" })
	}
	// Another spec may have derived columns of the same names in other ways.
	raw := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return c.Derived || isPast(c) || all.Has(c.Name) })
	derived, err := m.Past.Derive(all, &table.Table{Columns: raw}, all.Names()...)
	if err != nil {
		return nil, err
	}
	past := slices.DeleteFunc(derived.Columns, func(c *table.Column) bool { return !isPast(c) })
	return &table.Table{Columns: append(slices.DeleteFunc(slices.Clone(t.Columns), isPast), past...)}, nil
}
