package model

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
)

// Result is one scored row. A numeric outcome has no score, grade or reasons.
type Result struct {
	ID         any      `json:"id"` // as it was given, or nil
	Prediction float64  `json:"prediction"`
	Score      *float64 `json:"score"`
	Grade      string   `json:"grade,omitempty"`
	Reasons    []Reason `json:"reasons"`  // the strongest first
	Warnings   []Reason `json:"warnings"` // inputs unlike any in development
}

// Reason says something of one variable.
type Reason struct {
	Variable string `json:"variable"`
	Text     string `json:"text"`
}

const maxReasons = 4

// value is one row as a predictor has encoded it, with its raw number if it has one.
type value struct {
	features.Input
	number float64
}

// tooLarge says whether a contribution could overflow the score.
func tooLarge(contribution float64) bool { return !(math.Abs(contribution) < 1e290) }

// blockRows is how many rows to score together: fewer for a very wide model.
func (m *Model) blockRows() int {
	return max(1, min(256, 1<<17/(1+max(len(m.inputs), len(m.Predictors)))))
}

// score fills in the results of a block of rows, reusing their storage. It asks
// once for each predictor's values, and keeps none.
func (m *Model) score(results []Result, valuesOf func(predictor int) []value) {
	for i := range results {
		r := &results[i]
		if r.Reasons == nil {
			r.Reasons, r.Warnings = make([]Reason, 0, maxReasons), []Reason{}
		}
		r.Reasons, r.Warnings = r.Reasons[:0], r.Warnings[:0]
	}
	tops := make([]topReasons, len(results))
	addUp := m.addUpLinear
	if m.Kind == treesKind {
		addUp = m.addUpTrees
	}
	etas := addUp(tops, func(j int) []value {
		values := valuesOf(j)
		m.Predictors[j].warn(results, values)
		return values
	})
	for i, eta := range etas {
		r := &results[i]
		r.Prediction = m.prediction(eta)
		if m.Scorecard == nil {
			continue
		}
		r.Grade = m.Scorecard.Grades[m.Scorecard.Grade(r.Prediction)].Name
		r.Score = &etas[i] // whose storage is free now, which saves an allocation for each row
		*r.Score = m.Scorecard.Score(eta)
		for _, t := range tops[i] {
			if t.excess > 0 {
				p := &m.Predictors[t.predictor]
				r.Reasons = append(r.Reasons, Reason{p.Name, p.reason(t.bin, t.contribution)})
			}
		}
	}
}

// addUpLinear returns the rows' linear scores, and finds their top contributions.
func (m *Model) addUpLinear(tops []topReasons, valuesOf func(predictor int) []value) []float64 {
	etas := slices.Repeat([]float64{m.Intercept}, len(tops))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		for i, v := range valuesOf(j) {
			c := p.Contribution(v.Input)
			etas[i] += c
			excess := c - p.Average
			if excess > tops[i].least() {
				tops[i].insert(candidateReason{j, v.Bin, c, excess})
			}
		}
	}
	return etas
}

// addUpTrees does the same for trees, whose contributions are SHAP values.
func (m *Model) addUpTrees(tops []topReasons, valuesOf func(predictor int) []value) []float64 {
	rows := len(tops)
	bins := make([]uint8, rows*len(m.Predictors))
	for j := range m.Predictors {
		for i, v := range valuesOf(j) {
			bins[j*rows+i] = uint8(v.Bin)
		}
	}
	if m.Scorecard != nil {
		contributions := m.explainer.Explain(bins, rows)
		for j := range m.Predictors {
			for i, c := range contributions[j*rows:][:rows] {
				excess := c - m.Predictors[j].Average
				if excess > tops[i].least() {
					tops[i].insert(candidateReason{j, int(bins[j*rows+i]), c, excess})
				}
			}
		}
	}
	return m.scorer.Score(bins, rows)
}

// candidateReason is a contribution that exceeds its predictor's average.
type candidateReason struct {
	predictor, bin       int
	contribution, excess float64
}

// topReasons is a row's strongest candidate reasons so far, in order.
type topReasons [maxReasons]candidateReason

func (t *topReasons) least() float64 { return t[maxReasons-1].excess }

func (t *topReasons) insert(c candidateReason) {
	// An excess that is only rounding, as of a value at the mean, is no reason.
	if c.excess <= 1e-12*math.Abs(c.contribution) {
		return
	}
	k := maxReasons - 1
	for ; k > 0 && c.excess > t[k-1].excess; k-- {
		t[k] = t[k-1]
	}
	t[k] = c
}
