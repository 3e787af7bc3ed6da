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
	number       float64
	otherSegment bool // the row is of another segment, so the predictor does not count
}

// tooLarge says whether a contribution could overflow the score.
func tooLarge(contribution float64) bool { return !(math.Abs(contribution) < 1e290) }

// blockRows is how many rows to score together: fewer for a very wide model.
func (m *Model) blockRows() int {
	return max(1, min(256, 1<<17/(1+max(len(m.columns), len(m.Predictors)))))
}

// score fills in the results of a block of rows, reusing their storage. It asks
// once for each predictor's values, and keeps none.
func (m *Model) score(results []Result, withReasons bool, valuesOf func(*Predictor) []value) {
	for i := range results {
		r := &results[i]
		if r.Reasons == nil && withReasons {
			r.Reasons = make([]Reason, 0, maxReasons)
			r.Warnings = []Reason{}
		}
		r.Reasons, r.Warnings = r.Reasons[:0], r.Warnings[:0]
	}
	valuesOf = m.routed(valuesOf)
	for _, watcher := range m.watchers {
		watcher.warn(results, valuesOf(watcher))
	}
	var tops []topReasons
	if withReasons && m.Scorecard != nil {
		tops = make([]topReasons, len(results))
	}
	addUp := m.addUpLinear
	if m.Kind == treesKind {
		addUp = m.addUpTrees
	}
	etas := addUp(len(results), tops, func(j int) []value {
		values := valuesOf(&m.Predictors[j])
		m.Predictors[j].warn(results, values)
		return values
	})
	m.snapToPoints(etas)
	for i, eta := range etas {
		r := &results[i]
		r.Prediction = m.prediction(eta)
		if m.Scorecard == nil {
			continue
		}
		r.Grade = m.Scorecard.Grades[m.Scorecard.Grade(r.Prediction)].Name
		r.Score = &etas[i] // whose storage is free now, which saves an allocation for each row
		*r.Score = m.Scorecard.Score(eta)
	}
	for i := range tops {
		for k, t := range tops[i].best {
			if tops[i].isMaterial(k) {
				p := &m.Predictors[t.predictor]
				results[i].Reasons = append(results[i].Reasons, Reason{p.Name, p.reason(t.bin, t.contribution)})
			}
		}
	}
}

// addUpLinear returns the rows' linear scores, and finds their top contributions unless tops is nil.
func (m *Model) addUpLinear(rows int, tops []topReasons, valuesOf func(predictor int) []value) []float64 {
	etas := slices.Repeat([]float64{m.Intercept}, rows)
	for j := range m.Predictors {
		p := &m.Predictors[j]
		for i, v := range valuesOf(j) {
			if v.otherSegment {
				continue
			}
			c := p.Contribution(v.Input)
			etas[i] += c
			if tops == nil {
				continue
			}
			excess := m.excess(p, v.Bin, c)
			tops[i].total += excess
			if excess > tops[i].least() {
				tops[i].insert(m.Predictors, candidateReason{j, v.Bin, c, excess})
			}
		}
	}
	return etas
}

// addUpTrees does the same for trees, whose contributions are SHAP values.
func (m *Model) addUpTrees(rows int, tops []topReasons, valuesOf func(predictor int) []value) []float64 {
	bins := make([]uint8, rows*len(m.Predictors))
	for j := range m.Predictors {
		for i, v := range valuesOf(j) {
			bins[j*rows+i] = uint8(v.Bin)
		}
	}
	if tops != nil {
		contributions := m.explainer.Explain(bins, rows)
		for j := range m.Predictors {
			for i, c := range contributions[j*rows:][:rows] {
				excess := c - m.Predictors[j].Average
				tops[i].total += excess
				if excess > tops[i].least() {
					tops[i].insert(m.Predictors, candidateReason{j, int(bins[j*rows+i]), c, excess})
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

// topReasons is a row's strongest candidate reasons so far, in order, each with a text of its own.
type topReasons struct {
	best  [maxReasons]candidateReason
	total float64 // how far the row's linear score lies above the average
}

// materialExcess raises the odds by 3.5%, which is one point where 20 double them.
const materialExcess = math.Ln2 / 20

// isMaterial reports whether the k-th candidate is a reason. A row that many small contributions
// make riskier than the average still gets the largest.
func (t *topReasons) isMaterial(k int) bool {
	return t.best[k].excess >= materialExcess || k == 0 && t.total >= materialExcess
}

func (t *topReasons) least() float64 { return t.best[maxReasons-1].excess }

func (t *topReasons) insert(predictors []Predictor, c candidateReason) {
	k := t.placeOfText(predictors, c)
	if c.excess <= t.best[k].excess {
		return
	}
	for ; k > 0 && c.excess > t.best[k-1].excess; k-- {
		t.best[k] = t.best[k-1]
	}
	t.best[k] = c
}

// placeOfText returns the place of the candidate that c would replace: one with the same text, or else the last.
func (t *topReasons) placeOfText(predictors []Predictor, c candidateReason) int {
	p := &predictors[c.predictor]
	if p.Reason == "" { // only a rule's text is shared, as the others name their variable
		return maxReasons - 1
	}
	text := p.reason(c.bin, c.contribution)
	for k, other := range t.best {
		if other.excess > 0 && predictors[other.predictor].reason(other.bin, other.contribution) == text {
			return k
		}
	}
	return maxReasons - 1
}
