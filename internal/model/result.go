package model

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/table"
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

// value is one input of one row, with its raw number if it has one.
type value struct {
	features.Input
	number, contribution float64
}

// tooLarge says whether a contribution could overflow the score.
func tooLarge(contribution float64) bool { return !(math.Abs(contribution) < 1e290) }

// linearScore adds up a row, and gives each value its contribution.
func (m *Model) linearScore(values []value) float64 {
	if m.Kind == treesKind {
		return m.scoreTrees(values)
	}
	eta := m.Intercept
	for j := range values {
		values[j].contribution = m.Predictors[j].Contribution(values[j].Input)
		eta += values[j].contribution
	}
	return eta
}

// score fills in r from one value for each predictor, reusing r's storage.
func (m *Model) score(r *Result, values []value) {
	var top [maxReasons]struct {
		predictor int
		excess    float64
	}
	eta := m.linearScore(values)
	if r.Reasons == nil {
		r.Reasons, r.Warnings = make([]Reason, 0, maxReasons), []Reason{}
	}
	r.Reasons, r.Warnings = r.Reasons[:0], r.Warnings[:0]
	for j, v := range values {
		p, c := &m.Predictors[j], v.contribution
		if text := p.warning(v); text != "" {
			r.Warnings = append(r.Warnings, Reason{p.Name, text})
		}
		// An excess that is only rounding, as of a value at the mean, is no reason.
		if excess := c - p.Average; excess > top[maxReasons-1].excess && excess > 1e-12*math.Abs(c) {
			k := maxReasons - 1
			for ; k > 0 && excess > top[k-1].excess; k-- {
				top[k] = top[k-1]
			}
			top[k].predictor, top[k].excess = j, excess
		}
	}
	r.Prediction = m.prediction(eta)
	if m.Scorecard == nil {
		return
	}
	if r.Score == nil {
		r.Score = new(float64)
	}
	*r.Score, r.Grade = m.Scorecard.Score(eta), m.Scorecard.Grades[m.Scorecard.Grade(r.Prediction)].Name
	for _, t := range top {
		if t.excess > 0 {
			p := &m.Predictors[t.predictor]
			r.Reasons = append(r.Reasons, Reason{p.Name, p.reason(values[t.predictor].Input)})
		}
	}
}

// wording holds a predictor's reasons and warnings, written once.
type wording struct {
	reasons                []string // by bin
	unseen, blank, outside string
	// A number's ordinary values contribute typical on average. One that adds no
	// more is a reason only for being present, where blanks are safer.
	typical float64
	present string
}

func (p *Predictor) word() {
	w := wording{unseen: p.Name + " has a level that was not seen in development"}
	for bin := range p.Bins {
		w.reasons = append(w.reasons, p.Name+" is "+p.state(bin))
	}
	if p.Bins[p.Missing()].Rows == 0 {
		w.blank = p.Name + " is blank, as it never was in development"
	}
	if r := p.Range; r != nil {
		rows := 0.0
		for bin, b := range p.Bins[:len(p.Cuts)+1] {
			rows, w.typical = rows+b.Rows, w.typical+b.Rows*p.ofBin(bin)
		}
		w.typical, w.present = w.typical/rows, p.Name+" is present"
		w.outside = fmt.Sprintf("%s is far outside its development range, %s to %s", p.Name, table.FormatNumber(r.Min), table.FormatNumber(r.Max))
	}
	p.wording = w
}

// state describes a bin as a reason for more risk.
func (p *Predictor) state(bin int) string {
	b := p.Bins[bin]
	switch {
	case bin == p.Missing():
		return "blank"
	case p.Type == table.Text && bin == p.Unseen:
		return "uncommon"
	case len(b.Levels) > 1:
		return "one of " + b.Label
	case p.Type == table.Text, bin > len(p.Cuts):
		return b.Label
	}
	if direction := p.direction(); direction != ByBin {
		// Under trees, an interaction can make a reason of a value on the safer side.
		if p.Profile == nil && direction == Positive || p.Profile != nil && p.isHigh(bin) {
			return "high"
		}
		return "low"
	}
	if bin == 0 || bin == len(p.Cuts) {
		return p.phrase(bin)
	}
	return "in " + b.Label
}

func (p *Predictor) reason(in features.Input) string {
	switch {
	case p.Reason != "":
		return p.Reason
	case p.Profile == nil && p.Range != nil && in.Bin <= len(p.Cuts) && p.Contribution(in) <= p.wording.typical:
		return p.wording.present
	}
	return p.wording.reasons[in.Bin]
}

// warning is not empty for a value unlike any in development. A number is far
// outside when it passes the range by more than half of the range's width.
func (p *Predictor) warning(v value) string {
	switch r := p.Range; {
	case v.Unseen:
		return p.wording.unseen
	case v.Bin == p.Missing():
		return p.wording.blank
	case r != nil && v.Bin <= len(p.Cuts):
		if margin := (r.Max - r.Min) / 2; v.number < r.Min-margin || v.number > r.Max+margin {
			return p.wording.outside
		}
	}
	return ""
}
