package model

import (
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Input is a raw field that a client sends, or a column that a file must have.
// Any number of predictors and derived columns may use it.
type Input struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
	Past string     `json:"past,omitempty" doc:"How a client computes it from the entity's earlier months, if it must."`
}

// input is an Input with what it takes to read and check it. A derived column has only its predictors.
type input struct {
	Input
	blanks     []features.Case // the values that stand for a blank
	predictors []*Predictor    // those that use it
	source     *Source         // nil unless a derived column reads it
	domain     Domain
	spellings  *table.Spellings // of text
}

// linkInputs lists the inputs, in the order of their first use, and then the derived
// columns. It points each predictor at its own.
func (m *Model) linkInputs() {
	m.columns = make([]input, 0, len(m.Predictors))
	places := make(map[Input]int, len(m.Predictors))
	place := func(column Input) int {
		if _, found := places[column]; !found {
			places[column] = len(m.columns)
			m.columns = append(m.columns, input{Input: column})
		}
		return places[column]
	}
	for j := range m.Predictors {
		if p := &m.Predictors[j]; !m.derived.Has(p.Name) {
			place(Input{Name: p.Name, Type: p.Type})
		}
	}
	m.watchers = nil
	for i := range m.Sources {
		source := &m.Sources[i]
		_, predicts := places[source.Input]
		k := place(source.Input)
		m.columns[k].source = source
		if watcher := source.watcher(); watcher != nil && !predicts {
			watcher.input = k
			m.watchers = append(m.watchers, watcher)
		}
	}
	raw := len(m.columns)
	for i, d := range m.Derived {
		place(Input{Name: d.Name, Type: m.programs[i].Type()})
	}
	for j := range m.Predictors {
		p := &m.Predictors[j]
		p.input = places[Input{Name: p.Name, Type: p.Type}]
		m.columns[p.input].predictors = append(m.columns[p.input].predictors, p)
	}
	m.inputs = m.columns[:raw]
	m.bindPrograms()
	numberBlanks := blankNumbers(m.Read.Missing)
	for k := range m.inputs {
		in := &m.inputs[k]
		in.blanks = numberBlanks
		in.learnDomain(m.Read.Missing)
	}
}

// blankNumbers turns read.missing into tests, for JSON records and exports. In a
// file, package formats has made such values blank already.
func blankNumbers(missing []string) (numbers []features.Case) {
	for _, word := range missing {
		x, err := strconv.ParseFloat(word, 64)
		if err == nil && !tooLarge(x) {
			numbers = append(numbers, features.Case{Test: features.IsEqual, Number: x})
		}
	}
	return numbers
}

// Inputs lists the fields that the model needs, each once.
func (m *Model) Inputs() []Input {
	inputs := make([]Input, len(m.inputs))
	for k, in := range m.inputs {
		inputs[k] = in.Input
	}
	return inputs
}

// Domain is what an input held in development.
type Domain struct {
	Levels []string        // of text, sorted
	Range  *features.Range // of a number's ordinary values, if it had any
}

// Domains returns the domain of each input, by its name.
func (m *Model) Domains() map[string]Domain {
	domains := make(map[string]Domain, len(m.inputs))
	for _, in := range m.inputs {
		domains[in.Name] = in.domain
	}
	return domains
}

// learnDomain sets what the input held in development, and so how its values may be spelt.
func (in *input) learnDomain(missing []string) {
	d := &in.domain
	for _, p := range in.predictors {
		for _, b := range p.Bins {
			d.Levels = append(d.Levels, b.Levels...)
		}
		d.Range = union(d.Range, p.Range)
	}
	if in.source != nil {
		d.Levels = append(d.Levels, in.source.Levels...)
		d.Range = union(d.Range, in.source.Range)
	}
	slices.Sort(d.Levels)
	d.Levels = slices.Compact(d.Levels)
	if in.Type == table.Date {
		in.blanks = []features.Case{{Test: features.IsAmong, Levels: append([]string{""}, missing...)}}
	}
	if in.Type == table.Text {
		in.spellings = table.NewSpellings(d.Levels)
		in.blanks = []features.Case{{Test: features.IsAmong, Levels: slices.Concat([]string{""}, missing, in.spellings.Blanks())}}
	}
}

func union(a, b *features.Range) *features.Range {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return &features.Range{Min: min(a.Min, b.Min), Max: max(a.Max, b.Max)}
}

// ReadOptions reads a file as the development data was read, and only the
// columns that scoring needs.
func (m *Model) ReadOptions() reading.Options {
	o := m.Read
	o.Types = map[string]table.Type{}
	o.KeepBlank = m.ID == ""
	if m.ID != "" {
		o.Types[m.ID] = table.Text
		o.Only = []string{m.ID}
	}
	for _, c := range m.conditions {
		o.Types[c.warning.Variable] = table.Text
		o.Only = append(o.Only, c.warning.Variable)
	}
	byName := make(map[string]*input, len(m.inputs))
	for k, in := range m.inputs {
		o.Types[in.Name] = in.Type
		o.Only = append(o.Only, in.Name)
		byName[in.Name] = &m.inputs[k]
	}
	o.Earlier = func(name string) *table.Column {
		if in := byName[name]; in != nil {
			return in.examples()
		}
		return nil
	}
	return o
}

// isBlank reports whether a value stands for a blank.
func (in *input) isBlank(raw features.Raw) bool {
	for k := range in.blanks {
		if in.blanks[k].Holds(raw) {
			return true
		}
	}
	return false
}

// firstOverflow returns the place of the first number that would overflow the score, or -1.
func (in *input) firstOverflow(numbers []float64) int {
	first := -1
	for _, p := range in.predictors {
		for i, x := range numbers {
			// The product alone clears nearly every number, without encoding it.
			if tooLarge(p.Coefficient*x) && tooLarge(p.Contribution(p.lookup.Number(x))) {
				first = i
				numbers = numbers[:i]
				break
			}
		}
	}
	return first
}

// respell returns a level as development spelt it, or "" if it stands for a blank.
func (in *input) respell(level string) string {
	if in.spellings.Has(level) {
		return level
	}
	if slices.Contains(in.spellings.Blanks(), level) {
		return ""
	}
	return in.spellings.Respell(level)
}

// isFlag reports whether a number ran from 0 to 1 in development, so that it may be sent as a boolean.
func (in *input) isFlag() bool {
	return in.domain.Range != nil && *in.domain.Range == features.Range{Min: 0, Max: 1}
}

// examples returns values that the input held in development.
func (in *input) examples() *table.Column {
	if in.Type == table.Text && (in.predictors != nil || in.domain.Levels != nil) {
		return table.NewStrings(in.Name, in.domain.Levels)
	}
	if r := in.domain.Range; r != nil {
		return table.NewNumbers(in.Name, []float64{r.Min, r.Max})
	}
	return nil
}
