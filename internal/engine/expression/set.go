package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Definition is a derived column, as a spec and model.json hold it.
type Definition struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// DefinitionError is a fault in one derived column.
type DefinitionError struct {
	Name string
	Err  error
}

func (e *DefinitionError) Error() string { return fmt.Sprintf("derived column %q: %v", e.Name, e.Err) }
func (e *DefinitionError) Unwrap() error { return e.Err }

// Set is derived columns that may use each other. Its errors are *DefinitionError, and its zero value is empty.
type Set struct {
	names  []string // each after those that it uses
	byName map[string]*Expression
}

// NewSet parses definitions that have distinct names. It keeps their order as far as it can.
func NewSet(definitions []Definition) (Set, error) {
	s := Set{byName: make(map[string]*Expression, len(definitions))}
	for _, d := range definitions {
		e, err := Parse(d.Expression)
		if err != nil {
			return Set{}, &DefinitionError{d.Name, err}
		}
		s.byName[d.Name] = e
	}
	placed := map[string]bool{}
	var place func(name string, path []string) error
	place = func(name string, path []string) error {
		if !s.Has(name) || placed[name] {
			return nil
		}
		if start := slices.Index(path, name); start >= 0 {
			circle := strings.Join(append(path[start:], name), " uses ")
			return &DefinitionError{name, fmt.Errorf("it depends on itself (%s); a derived column needs a name of its own", circle)}
		}
		for _, used := range s.uses(name) {
			if err := place(used, append(path, name)); err != nil {
				return err
			}
		}
		placed[name] = true
		s.names = append(s.names, name)
		return nil
	}
	for _, d := range definitions {
		if err := place(d.Name, nil); err != nil {
			return Set{}, err
		}
	}
	return s, nil
}

// uses lists the columns that a derived column reads, and those whose past it reads.
func (s Set) uses(name string) []string {
	e := s.byName[name]
	columns := e.Columns()
	for _, h := range e.history {
		columns = append(columns, h.Column)
	}
	return columns
}

// Names lists the derived columns, each after those that it uses.
func (s Set) Names() []string { return s.names }

// Has reports whether a column is derived.
func (s Set) Has(name string) bool { return s.byName[name] != nil }

// Expression returns that of a derived column.
func (s Set) Expression(name string) *Expression { return s.byName[name] }

// Definitions lists the derived columns in the order of Names.
func (s Set) Definitions() (definitions []Definition) {
	for _, name := range s.names {
		definitions = append(definitions, Definition{name, s.byName[name].source})
	}
	return definitions
}

// Origins lists every column, raw or derived, that the named ones are made from, at any remove.
// It includes a column of which only the past is read.
func (s Set) Origins(names ...string) []string { return s.reach(names, s.uses) }

// For returns the derived columns that it takes to compute the named ones from one row.
func (s Set) For(names ...string) Set {
	needed := map[string]*Expression{}
	for _, name := range slices.Concat(names, s.reach(names, func(name string) []string { return s.byName[name].columns })) {
		if s.Has(name) {
			needed[name] = s.byName[name]
		}
	}
	return Set{slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return needed[name] == nil }), needed}
}

func (s Set) reach(from []string, uses func(name string) []string) (found []string) {
	seen := map[string]bool{}
	for open := slices.Clone(from); len(open) > 0; open = open[1:] {
		if !s.Has(open[0]) {
			continue
		}
		for _, name := range uses(open[0]) {
			if !seen[name] {
				seen[name] = true
				found = append(found, name)
				open = append(open, name)
			}
		}
	}
	return found
}

// Sources lists the columns that the set reads and does not derive, in the order of their first use.
func (s Set) Sources() []string {
	return slices.DeleteFunc(s.reach(s.names, func(name string) []string { return s.byName[name].columns }), s.Has)
}

// Compile returns a program for each of Names. It adds their types to those given.
func (s Set) Compile(types Types) ([]*Program, error) {
	programs := make([]*Program, len(s.names))
	for i, name := range s.names {
		p, err := s.byName[name].Compile(types)
		if err != nil {
			return nil, &DefinitionError{name, err}
		}
		programs[i] = p
		types[name] = p.Type()
	}
	return programs, nil
}

// AddTo returns a table with t's columns, and then the derived ones that an earlier call has not added.
// It refuses a derived column that has the name of a raw one.
func (s Set) AddTo(t *table.Table) (*table.Table, error) {
	if len(s.names) == 0 {
		return t, nil
	}
	columns := t.ByName()
	for _, name := range s.names {
		if c := columns[name]; c != nil && !c.Derived {
			return nil, &DefinitionError{name, errors.New("the data has a column of this name already; give the derived one another")}
		}
	}
	programs, err := s.Compile(TypesOf(t))
	if err != nil {
		return nil, err
	}
	extended := &table.Table{Columns: slices.Clone(t.Columns)}
	for i, name := range s.names {
		if columns[name] == nil {
			columns[name] = programs[i].Evaluate(name, columns, t.Rows())
			columns[name].Derived = true
			extended.Columns = append(extended.Columns, columns[name])
		}
	}
	return extended, nil
}
