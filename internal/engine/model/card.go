package model

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Trained says which rows shaped a card, so that a run that keeps its bins can tell that its own holdout did not.
type Trained struct {
	Through table.Month `json:"through,omitempty"` // the last month, if the rows are dated
	Split   string      `json:"split,omitempty"`   // the settings that chose the holdout, unless it is the latest months
}

// Card returns the variables that have bins of points in a segment's card, the strongest first.
// The card of a model without segments is that of Others.
func (m *Model) Card(segment string) (card []features.Kept) {
	ranked := m.explanationOf(segment)
	if len(m.Explanation) == 0 && segment == Others { // an imported table, which has only its own order
		for _, p := range m.Predictors {
			ranked = append(ranked, Explanation{Variable: p.Name})
		}
	}
	for _, x := range ranked {
		p := m.InCard(segment, x.Variable)
		if !p.Classed() {
			continue
		}
		k := features.Kept{Variable: p.Variable}
		for _, d := range m.Derived {
			if d.Name == p.Name {
				k.Formula = d.Expression
			}
		}
		for bin := range p.Bins {
			k.Risk = append(k.Risk, p.ofBin(bin))
		}
		card = append(card, k)
	}
	return card
}

// InCard returns a variable of a segment's card, or nil if that has none of the name.
func (m *Model) InCard(segment, name string) *Predictor {
	j := slices.IndexFunc(m.Predictors, func(p Predictor) bool { return p.Name == name && (m.Segments == nil || p.Segment == segment) })
	if j < 0 {
		return nil
	}
	return &m.Predictors[j]
}

// Adds returns the points of a card's bin or, unless the outcome is binary, what it adds to the linear score.
func (m *Model) Adds(p *Predictor, bin int) float64 {
	if m.Scorecard == nil {
		return p.ofBin(bin)
	}
	points, _ := m.Points(p, bin)
	return points + 0 // which turns -0 into 0
}

// roundPoints moves each bin to whole points. The base takes up what that adds on average, and is rounded too.
func (m *Model) roundPoints() {
	factor := m.Scorecard.factor()
	for j := range m.Predictors {
		p := &m.Predictors[j]
		flags := make([]float64, len(p.Bins))
		for bin, b := range p.Bins {
			whole := math.Round(factor*p.ofBin(bin)) / factor
			flags[bin] = whole - p.Coefficient*b.WoE
			added := (whole - p.ofBin(bin)) * b.Rows / p.Weight()
			p.Average += added
			m.Intercept -= added
		}
		p.Flags = flags
	}
	m.Intercept += (m.Scorecard.exact(m.Intercept) - m.Scorecard.Score(m.Intercept)) / factor
}

// AgainstOwnTrend reports whether a number's points are monotone, and yet run against the
// bad rates of its own bins. Other variables then explain its trend, and more.
func (p *Predictor) AgainstOwnTrend() bool {
	direction := p.direction()
	if p.Encoding != features.Steps || p.Interaction || direction == ByBin {
		return false
	}
	// The Cochran-Armitage test for a trend in proportions, with the points as its scores.
	var rows, bads, mean float64
	ranges := p.Bins[:len(p.Cuts)+1]
	for bin, b := range ranges {
		rows += b.Rows
		bads += b.Bads
		mean += b.Rows * p.ofBin(bin)
	}
	mean /= rows
	var trend, spread float64
	for bin, b := range ranges {
		d := p.ofBin(bin) - mean
		trend += b.Bads * d
		spread += b.Rows * d * d
	}
	rate := bads / rows
	return trend < -2*math.Sqrt(rate*(1-rate)*spread)
}
