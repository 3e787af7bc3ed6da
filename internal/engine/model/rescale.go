package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
)

// Rescaled returns a model whose linear score is intercept + slope times m's. The slope is positive, so the
// two rank alike. A segmented model is rescaled part by part, and joined again.
func (m *Model) Rescaled(slope, intercept float64) (*Model, error) {
	scaled, err := Parse(m.JSON()) // a deep copy
	if err != nil {
		return nil, err
	}
	scaled.Intercept = intercept + slope*m.Intercept
	if m.Kind == treesKind {
		scaled.Trees = boost.Scale(m.Trees, slope)
	}
	for j := range scaled.Predictors {
		p := &scaled.Predictors[j]
		p.Coefficient *= slope
		p.Average *= slope
		floats.Scale(slope, p.Flags)
		floats.Scale(slope, p.Profile)
	}
	if m.Scorecard != nil && m.Scorecard.Round {
		scaled.roundPoints()
	}
	for i := range scaled.Explanation {
		x := &scaled.Explanation[i]
		p := &scaled.Predictors[slices.IndexFunc(scaled.Predictors, func(p Predictor) bool { return p.Name == x.Variable })]
		x.Effect *= slope
		if slope != 1 {
			x.Sentence = scaled.sentence(p, p.valueSD(x.Effect))
		}
	}
	scaled.prepareTrees()
	if err := scaled.prepare(); err != nil {
		return nil, err
	}
	scaled.Tests = scaled.testVectors()
	return scaled, nil
}

// valueSD is the inverse of effect, for a linear term.
func (p *Predictor) valueSD(effect float64) float64 {
	if p.Encoding != features.Linear || p.Coefficient == 0 {
		return 0
	}
	between := p.effect(0)
	return math.Sqrt(max(0, effect*effect-between*between)) / math.Abs(p.Coefficient)
}
