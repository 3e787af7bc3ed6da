package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Input is a raw field that a client sends, or a column that a file must have.
// Any number of predictors may use it.
type Input struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
}

// input is an Input with what it takes to read and check it.
type input struct {
	Input
	blanks     []features.Case // the values that stand for a blank
	predictors []*Predictor    // those that use it
}

// linkInputs lists the inputs, in the order of their first use, and points each predictor at its own.
func (m *Model) linkInputs() {
	numberBlanks, textBlanks := blankCases(m.Read.Missing)
	places := make(map[Input]int, len(m.Predictors))
	m.inputs = make([]input, 0, len(m.Predictors))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		field := Input{p.Name, p.Type}
		place, found := places[field]
		if !found {
			place = len(m.inputs)
			places[field] = place
			in := input{Input: field, blanks: numberBlanks}
			if field.Type == table.Text {
				in.blanks = textBlanks
			}
			m.inputs = append(m.inputs, in)
		}
		p.input = place
		m.inputs[place].predictors = append(m.inputs[place].predictors, p)
	}
}

// blankCases turns read.missing into tests, for JSON records and exports. In a
// file, package formats has made such values blank already.
func blankCases(missing []string) (numbers, text []features.Case) {
	for _, word := range missing {
		x, err := strconv.ParseFloat(word, 64)
		if err == nil && !tooLarge(x) {
			numbers = append(numbers, features.Case{Test: features.IsEqual, Number: x})
		}
	}
	return numbers, []features.Case{{Test: features.IsAmong, Levels: slices.Concat([]string{""}, missing)}}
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
		var d Domain
		for _, p := range in.predictors {
			for _, b := range p.Bins {
				d.Levels = append(d.Levels, b.Levels...)
			}
			d.Range = union(d.Range, p.Range)
		}
		slices.Sort(d.Levels)
		d.Levels = slices.Compact(d.Levels)
		domains[in.Name] = d
	}
	return domains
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
func (m *Model) ReadOptions() formats.Options {
	o := m.Read
	o.Types = map[string]table.Type{}
	o.KeepBlank = m.ID == ""
	if m.ID != "" {
		o.Types[m.ID] = table.Text
		o.Only = []string{m.ID}
	}
	for _, in := range m.inputs {
		o.Types[in.Name] = in.Type
		o.Only = append(o.Only, in.Name)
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

// spelling undoes what saving a file does to a level: spreadsheets and data
// frames each have their own case for true, and write 36 as 36.0 beside blanks.
func (in *input) spelling(level string) string {
	whole := strings.TrimSuffix(level, ".0")
	suspect := whole != level || isBoolean(level)
	if !suspect || in.hasLevel(level) {
		return level
	}
	if known, ok := in.findLevel(func(l string) bool { return strings.EqualFold(l, whole) }); ok {
		return known
	}
	return level
}

func (in *input) hasLevel(level string) bool {
	return slices.ContainsFunc(in.predictors, func(p *Predictor) bool { return !p.lookup.Level(level).Unseen })
}

// findLevel returns the first level of development that matches.
func (in *input) findLevel(match func(string) bool) (level string, ok bool) {
	for _, p := range in.predictors {
		for _, b := range p.Bins {
			for _, level := range b.Levels {
				if match(level) {
					return level, true
				}
			}
		}
	}
	return "", false
}

func isBoolean(level string) bool {
	return strings.EqualFold(level, "true") || strings.EqualFold(level, "false")
}

func isNumeric(level string) bool {
	_, err := strconv.ParseFloat(level, 64)
	return err == nil
}
