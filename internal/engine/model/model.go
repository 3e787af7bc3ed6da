// Package model is the portable model: all that is needed to score and explain,
// with no training data, as one file.
package model

import (
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Model is a fitted model. Its methods are safe to call concurrently.
type Model struct {
	Format  int             `json:"format"`
	Kind    string          `json:"kind"`
	Name    string          `json:"name"`
	Outcome Outcome         `json:"outcome"`
	ID      string          `json:"id,omitempty"` // the column that names a row
	Read    formats.Options `json:"read,omitzero"`

	// The linear score is Intercept plus each predictor's contribution, or a leaf of each tree.
	Intercept  float64      `json:"intercept"`
	Predictors []Predictor  `json:"predictors"`
	Trees      []boost.Tree `json:"trees,omitempty"`
	Scorecard  *Scorecard   `json:"scorecard,omitempty"` // nil for a numeric outcome

	Explanation []Explanation      `json:"explanation"` // the largest share first
	Dropped     []features.Dropped `json:"dropped"`
	Tests       []TestVector       `json:"tests"`

	blankNumbers []float64 // those, such as -999, that Read.Missing lists
	scorer       *boost.Scorer
	explainer    *boost.Explainer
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

// Predictor is a selected variable with its coefficients, in the data's units.
type Predictor struct {
	features.Variable
	Coefficient float64   `json:"coefficient"`       // of the value
	Flags       []float64 `json:"flags,omitempty"`   // the coefficient of each bin's flag
	Profile     []float64 `json:"profile,omitempty"` // under trees, the mean contribution of each bin
	Average     float64   `json:"average"`           // the mean contribution in development
	Reason      string    `json:"reason,omitempty"`

	wording wording
}

// Contribution is what an input adds to the linear score; under trees, on average.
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
func (m *Model) prepare() {
	for _, word := range m.Read.Missing {
		if x, err := strconv.ParseFloat(word, 64); err == nil && !tooLarge(x) {
			m.blankNumbers = append(m.blankNumbers, x)
		}
	}
	for j := range m.Predictors {
		m.Predictors[j].word()
	}
}

// Input is a column that the model needs.
type Input struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
}

// Inputs lists the columns that the model needs.
func (m *Model) Inputs() []Input {
	inputs := make([]Input, len(m.Predictors))
	for j, p := range m.Predictors {
		inputs[j] = Input{p.Name, p.Type}
	}
	return inputs
}

// ReadOptions reads a file as the development data was read, and only the
// columns that scoring needs.
func (m *Model) ReadOptions() formats.Options {
	o := m.Read
	o.Types, o.KeepBlank = map[string]table.Type{}, m.ID == ""
	if m.ID != "" {
		o.Types[m.ID], o.Only = table.Text, []string{m.ID}
	}
	for _, p := range m.Predictors {
		o.Types[p.Name], o.Only = p.Type, append(o.Only, p.Name)
	}
	return o
}

// prediction turns a linear score into a probability, or the number predicted.
func (m *Model) prediction(eta float64) float64 {
	if m.Scorecard == nil {
		return eta
	}
	return metrics.Logistic(eta)
}
