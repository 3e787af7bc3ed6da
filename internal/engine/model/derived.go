package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Source is an input that derived columns read, with what it held in development.
type Source struct {
	Input
	Rows   int             `json:"rows"`
	Blanks int             `json:"blanks"`
	Levels []string        `json:"levels,omitempty"` // sorted; none if there were many
	Range  *features.Range `json:"range,omitempty"`  // of a number
}

// mostSourceLevels keeps free text and ids, which may be personal, out of model.json.
const mostSourceLevels = 100

// keepDerived stores the derived columns that the predictors need, of the spec's and the fold's own.
func (m *Model) keepDerived(s *spec.Spec, own []expression.Definition, column func(string) *table.Column, rows []int32) {
	all, err := expression.NewSet(slices.Concat(s.Derived().Definitions(), own))
	if err != nil {
		panic(fmt.Sprintf("a fit made a column that cannot be derived: %v", err))
	}
	var used []string
	for j := range m.Predictors {
		used = append(used, m.Predictors[j].Name)
	}
	needed := all.For(used...)
	m.Derived = needed.Definitions()
	for _, name := range needed.Sources() {
		m.Sources = append(m.Sources, describeSource(column(name).Load(), rows))
	}
	m.keepPast(s, all, needed, column)
	// A filter on the time says when the model was developed, and not for whom.
	known := slices.Concat(used, needed.Names(), needed.Sources())
	unknown := func(name string) bool { return name == s.Columns.Time || !slices.Contains(known, name) }
	if filter := s.Rows.Condition(); filter != nil && !slices.ContainsFunc(filter.Columns(), unknown) {
		m.Filter = s.Rows.Filter
	}
}

func describeSource(c *table.Column, rows []int32) Source {
	s := Source{Input: Input{Name: c.Name, Type: c.Type}, Rows: len(rows)}
	seen := make([]bool, len(c.Levels()))
	span := features.Range{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, row := range rows {
		switch {
		case c.Missing(int(row)):
			s.Blanks++
		case c.Type == table.Text:
			seen[c.Codes()[row]] = true
		case c.Type == table.Number:
			x := c.Float(int(row))
			span = features.Range{Min: min(span.Min, x), Max: max(span.Max, x)}
		}
	}
	if span.Min <= span.Max {
		s.Range = &span
	}
	for code, level := range c.Levels() {
		if seen[code] {
			s.Levels = append(s.Levels, level)
		}
	}
	if len(s.Levels) > mostSourceLevels {
		s.Levels = nil
	}
	slices.Sort(s.Levels)
	return s
}

// watcher returns a predictor that adds nothing, and is there to warn of values unlike those of
// development. It is nil for dates and for text of many levels, of which new ones are to be expected.
func (s *Source) watcher() *Predictor {
	known := features.Bin{Rows: float64(s.Rows - s.Blanks), Levels: s.Levels}
	blanks := features.Bin{Rows: float64(s.Blanks)}
	p := &Predictor{Variable: features.Variable{Name: s.Name, Type: s.Type, Encoding: features.Binned, Range: s.Range}}
	switch {
	case s.Range != nil:
		p.Bins = []features.Bin{known, blanks}
	case s.Levels != nil:
		p.Bins = []features.Bin{known, {}, blanks}
		p.Unseen = 1
	default:
		return nil
	}
	p.prepare()
	return p
}

// compileDerived checks the derived columns against their sources, and keeps their programs.
func (m *Model) compileDerived() (err error) {
	m.derived, err = expression.NewSet(m.Derived)
	if err != nil {
		return err
	}
	if !slices.Equal(m.derived.Definitions(), m.Derived) {
		return errors.New("its derived columns are out of order")
	}
	types := expression.Types{}
	for _, s := range m.Sources {
		types[s.Name] = s.Type
	}
	programs, err := m.derived.Compile(types)
	if err != nil {
		return err
	}
	m.programs = nil
	for _, p := range programs {
		m.programs = append(m.programs, boundProgram{Program: p})
	}
	for j := range m.Predictors {
		p := &m.Predictors[j]
		if given, ok := types[p.Name]; ok && given != p.Type {
			return fmt.Errorf("%q has two types", p.Name)
		}
		if m.Filter != "" {
			types[p.Name] = p.Type
		}
	}
	m.filter = boundProgram{}
	if m.Filter == "" {
		return nil
	}
	condition, err := expression.Parse(m.Filter)
	if err != nil {
		return err
	}
	m.filter.Program, err = condition.CompileCondition(types)
	return err
}

// boundProgram is a program with the places in Model.columns of the columns that it reads.
type boundProgram struct {
	*expression.Program
	places []int
}

func (m *Model) bindPrograms() {
	bind := func(p *boundProgram) {
		for _, name := range p.Columns() {
			p.places = append(p.places, slices.IndexFunc(m.columns, func(c input) bool { return c.Name == name }))
		}
	}
	for i := range m.programs {
		bind(&m.programs[i])
	}
	if m.filter.Program != nil {
		bind(&m.filter)
	}
}

// derive appends the derived columns to those of the inputs. It also returns each row's
// value of the filter, if the model has one.
func (m *Model) derive(columns []*table.Column, rows int) (all []*table.Column, inFilter []float64) {
	if len(m.programs) == 0 && m.filter.Program == nil {
		return columns, nil
	}
	byName := make(map[string]*table.Column, len(m.columns))
	for _, c := range columns {
		byName[c.Name] = c
	}
	for i, name := range m.derived.Names() {
		c := m.programs[i].Evaluate(name, byName, rows)
		c.Derived = true
		byName[name] = c
		columns = append(columns, c)
	}
	if m.filter.Program != nil {
		inFilter = m.filter.Evaluate("", byName, rows).Floats()
	}
	return columns, inFilter
}

// WithDerived returns t with the model's own derived columns, in place of any of the same names.
func (m *Model) WithDerived(t *table.Table) (*table.Table, error) {
	if len(m.Derived) == 0 {
		return t, nil
	}
	b, err := m.bind(t)
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(slices.Clone(t.Columns), func(c *table.Column) bool { return m.derived.Has(c.Name) })
	return &table.Table{Columns: append(kept, b.columns[len(m.inputs):]...)}, nil
}

// warnOfFilter warns the rows for which the filter is not true.
func (m *Model) warnOfFilter(results []Result, inFilter []float64) {
	for i, holds := range inFilter {
		if holds != 1 {
			results[i].Warnings = append(results[i].Warnings, Reason{"", "the row is outside the model's population, where " + m.Filter})
		}
	}
}
