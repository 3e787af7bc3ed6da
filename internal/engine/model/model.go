// Package model is the portable model: all that is needed to score and explain,
// with no training data, as one file.
//
// A row is scored in four steps. Its inputs, the raw fields, are read and
// checked once each (inputs.go, with records.go for JSON and batch.go for tables).
// Derived columns are computed from them (derived.go).
// Each predictor encodes the column that it uses, as features.Variable.Cases defines.
// The scorer, linear or trees, then adds up the encoded values (score.go).
package model

import (
	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// Model is a fitted model. Its methods are safe to call concurrently.
type Model struct {
	Format  int             `json:"format"`
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	Outcome Outcome         `json:"outcome"`
	ID      string          `json:"id,omitempty"` // the column that names a row
	Read    reading.Options `json:"read,omitzero"`
	// Population is the spec's rows.where: the values that some columns had in every training row.
	Population map[string][]string `json:"population,omitempty"`
	Trained    *Trained            `json:"trained,omitempty"`
	// Filter is the spec's rows.filter, if it reads only columns that the model has.
	Filter string `json:"filter,omitempty"`

	// Derived is the columns that the model computes, each from Sources and those before it.
	Derived []expression.Definition `json:"derived,omitempty"`
	Sources []Source                `json:"sources,omitempty"`
	Past    *Past                   `json:"past,omitempty"`

	Segments *Segments `json:"segments,omitempty"`

	// The linear score is Intercept plus each predictor's contribution, or a leaf of each tree.
	Intercept  float64      `json:"intercept"`
	Predictors []Predictor  `json:"predictors"`
	Trees      []boost.Tree `json:"trees,omitempty"`
	Scorecard  *Scorecard   `json:"scorecard,omitempty"` // nil unless the outcome is binary

	Explanation []Explanation      `json:"explanation"` // the largest share first
	Dropped     []features.Dropped `json:"dropped"`
	Tests       []TestVector       `json:"tests"`

	columns    []input // the inputs, and then the derived columns
	inputs     []input // the start of columns
	derived    expression.Set
	programs   []boundProgram // by Derived
	filter     boundProgram   // its Program is nil without a Filter
	watchers   []*Predictor   // of the sources that no predictor uses
	conditions []condition
	scorer     *boost.Scorer
	explainer  *boost.Explainer
}

const (
	linearKind = "linear"
	treesKind  = "trees"
)

// Outcome is what the model predicts.
type Outcome struct {
	Column string `json:"column"`
	Type   string `json:"type"`
}

// Predictor is a fitted transform of one column, with its coefficients in the data's units.
type Predictor struct {
	features.Variable
	Coefficient float64   `json:"coefficient"`       // of the value
	Flags       []float64 `json:"flags,omitempty"`   // the coefficient of each bin's flag
	Profile     []float64 `json:"profile,omitempty"` // under trees, the mean contribution of each bin
	Average     float64   `json:"average"`           // the mean contribution in development
	Reason      string    `json:"reason,omitempty"`
	Segment     string    `json:"segment,omitempty"` // for whose rows alone it counts; empty for all

	input   int // the place of its column in Model.columns
	card    int // the place of its Segment among the cards
	lookup  *features.Lookup
	wording wording
}

// Contribution is what an encoded value adds to the linear score; under trees, on average.
func (p *Predictor) Contribution(in features.Input) float64 {
	if p.Profile != nil {
		return p.Profile[in.Bin]
	}
	// The conversion forbids a fused multiply-add, so processors agree.
	c := float64(p.Coefficient * in.Value)
	if len(p.Flags) > 0 {
		c += p.Flags[in.Bin]
	}
	return c
}

// ofBin is the contribution of a bin; of a linear variable's first, at its mean.
func (p *Predictor) ofBin(bin int) float64 { return p.Contribution(p.Binned(bin)) }

// prepare derives what scoring needs and the file does not hold.
func (m *Model) prepare() error {
	if err := m.compileDerived(); err != nil {
		return err
	}
	if err := m.linkSegments(); err != nil {
		return err
	}
	m.linkInputs()
	m.linkPopulation()
	for j := range m.Predictors {
		m.Predictors[j].prepare()
	}
	return nil
}

func (p *Predictor) prepare() {
	p.lookup = p.Lookup()
	p.wording = newWording(p)
}

// LogOdds reports whether the linear score is the log odds of the prediction, as for a binary outcome or a fraction.
func (m *Model) LogOdds() bool { return m.Scorecard != nil || m.Outcome.Type == spec.Fraction }

// prediction turns a linear score into a probability, a fraction or the number predicted.
func (m *Model) prediction(eta float64) float64 {
	if !m.LogOdds() {
		return eta
	}
	return metrics.Logistic(eta)
}
