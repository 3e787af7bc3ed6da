package model

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

func newModel(s *spec.Spec, f *features.Fold, kind string, intercept float64) *Model {
	m := &Model{
		Kind: kind, Name: s.Name, ID: s.Columns.ID, Read: s.Read, Population: s.Rows.Where,
		Outcome:    Outcome{s.Outcome.Name(), s.Outcome.Type},
		Intercept:  intercept,
		Predictors: []Predictor{},
		Dropped:    append([]features.Dropped{}, f.Dropped...),
	}
	m.Read.Types, m.Read.Only = nil, nil // the inputs have their own types
	if s.Outcome.Binary() {
		m.Scorecard = new(Scorecard(s.Scorecard))
	}
	return m
}

// New makes the model of one fit on rows. Variables with no coefficient but 0
// are left out, so a client need not send them.
func New(s *spec.Spec, e *features.Encoder, f *features.Fold, intercept float64, coefficients []float64, rows []int32) *Model {
	m := newModel(s, f, linearKind, intercept)
	var valueSD []float64
	f.EachTerm(func(j int, v *features.Variable) {
		t := f.Terms[j]
		b := coefficients[j]
		if b == 0 {
			return
		}
		if len(m.Predictors) == 0 || m.Predictors[len(m.Predictors)-1].Name != v.Name {
			m.Predictors = append(m.Predictors, Predictor{Variable: *v, Reason: s.Features.Rule(v.Name).Reason})
			valueSD = append(valueSD, 0)
		}
		p := &m.Predictors[len(m.Predictors)-1]
		p.Average += b * t.Mean
		if t.Bin == features.ValueTerm && t.Values == nil {
			p.Coefficient = b
			valueSD[len(valueSD)-1] = t.SD
			return
		}
		if p.Flags == nil {
			p.Flags = make([]float64, len(v.Bins))
		}
		for bin := range p.Flags {
			p.Flags[bin] += b * t.Of(features.Input{Bin: bin})
		}
	})
	if s.Scorecard.Round {
		m.roundPoints()
	}
	m.finish(s, e, f, valueSD, rows)
	return m
}

// SetTrained records which rows shaped the model.
func (m *Model) SetTrained(t Trained) {
	m.Trained = &t
	m.Format = m.leastFormat()
}

func (m *Model) finish(s *spec.Spec, e *features.Encoder, f *features.Fold, valueSD []float64, rows []int32) {
	m.keepDerived(s, f.Derived, e.Column, rows)
	m.Format = m.leastFormat()
	if err := m.prepare(); err != nil {
		panic(fmt.Sprintf("a fitted model does not suit its own columns: %v", err))
	}
	m.Explanation = m.explain(s, valueSD, m.varianceInflation(e, rows))
	m.Tests = m.testVectors()
}
