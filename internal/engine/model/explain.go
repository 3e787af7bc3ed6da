package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The directions of a variable's effect on the prediction.
const (
	Positive = "positive"
	Negative = "negative"
	ByBin    = "by_bin" // levels, blanks alone, or ranges that rise and fall
)

// Explanation is the part that one selected variable plays in development.
type Explanation struct {
	Variable  string `json:"variable"`
	Family    string `json:"family,omitempty"`
	Direction string `json:"direction"`
	// Effect is the standard deviation of its contribution to the linear score,
	// and Share is that over the sum for all variables.
	Effect float64 `json:"effect"`
	Share  float64 `json:"share"`
	VIF    float64 `json:"vif,omitempty"` // 0 where there are too many variables to measure it
	IV     float64 `json:"iv,omitempty"`
	// Frequency is the share of folds that chose it; nil without folds.
	Frequency *float64 `json:"frequency"`
	Sentence  string   `json:"sentence"`
}

func (m *Model) explain(s *spec.Spec, valueSD, vif []float64) []Explanation {
	all := make([]Explanation, len(m.Predictors))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		all[j] = Explanation{
			Variable: p.Name, Family: s.Features.Rule(p.Name).Family, Direction: p.direction(),
			Effect: p.effect(valueSD[j]), VIF: vif[j], IV: p.IV, Sentence: m.sentence(p, valueSD[j]),
		}
	}
	return byShare(all)
}

// byShare gives each effect its share of their sum, and puts the largest first.
func byShare(all []Explanation) []Explanation {
	total := 0.0
	for _, x := range all {
		total += x.Effect
	}
	for j := range all {
		if total > 0 {
			all[j].Share = all[j].Effect / total
		}
	}
	slices.SortStableFunc(all, func(a, b Explanation) int { return cmp.Compare(b.Share, a.Share) })
	return all
}

func (p *Predictor) direction() string {
	rises, falls := false, false
	if p.Encoding == features.Linear {
		rises, falls = p.Coefficient > 0, p.Coefficient < 0
	}
	rounding := 0.0 // by which WoE bins of the same whole points can differ
	if p.Encoding == features.WoE && p.Flags != nil {
		rounding = 1e-12
	}
	for bin := range p.Cuts {
		step := p.ofBin(bin+1) - p.ofBin(bin)
		rises, falls = rises || step > rounding, falls || step < -rounding
	}
	if p.Profile != nil {
		rises, falls = p.trend()
	}
	switch {
	case rises == falls:
		return ByBin
	case rises:
		return Positive
	}
	return Negative
}

// effect is the standard deviation of the contribution, by the law of total
// variance: that between bins plus that within them.
// valueSD is of a linear term, or under trees of the
// contribution about its bin's mean.
func (p *Predictor) effect(valueSD float64) float64 {
	total := p.Weight()
	variance := 0.0
	for bin, b := range p.Bins {
		d := p.ofBin(bin) - p.Average
		variance += b.Rows / total * d * d
	}
	switch p.Encoding {
	case features.Linear:
		return math.Hypot(math.Sqrt(variance), p.Coefficient*valueSD)
	case features.Binned:
		return math.Hypot(math.Sqrt(variance), valueSD)
	}
	return math.Sqrt(variance)
}

func (m *Model) sentence(p *Predictor, valueSD float64) string {
	if p.Encoding == features.Linear && p.Coefficient != 0 {
		step := twoDigits(valueSD)
		// Only a number of two values reaches the Bhatia-Davis bound on its variance,
		// (max - mean)(mean - min), and it moves from one value to the other.
		r := p.Range
		if valueSD*valueSD*p.Weight() > (1-1e-9)*(r.Max-p.Fill)*(p.Fill-r.Min)*p.Bins[0].Rows {
			step = twoDigits(r.Max - r.Min)
		}
		text := fmt.Sprintf("A rise of %s in %s %s.", table.FormatNumber(step), p.Name, m.change(p.Coefficient*step))
		if len(p.Flags) > 0 && p.Flags[p.Missing()] != 0 {
			text += fmt.Sprintf(" A blank, against the mean, %s.", m.change(p.Flags[p.Missing()]))
		}
		return text
	}
	if p.Interaction {
		return fmt.Sprintf("Where %s, this row %s.", p.Name, m.change(p.ofBin(1)-p.ofBin(0)))
	}
	// A handful of rows should not speak for the variable, unless nothing else does.
	lowest, highest := p.extremes(0.01 * p.Weight())
	if p.ofBin(lowest) == p.ofBin(highest) {
		lowest, highest = p.extremes(0)
	}
	change := m.change(p.ofBin(highest) - p.ofBin(lowest))
	if p.Profile != nil {
		change += " on average"
	}
	return fmt.Sprintf("A move in %s from %s to %s %s.", p.Name, p.phrase(lowest), p.phrase(highest), change)
}

// extremes returns the bins that contribute least and most, of those with more
// than so many rows.
func (p *Predictor) extremes(rows float64) (lowest, highest int) {
	lowest = max(0, slices.IndexFunc(p.Bins, func(b features.Bin) bool { return b.Rows > rows }))
	highest = lowest
	for bin, b := range p.Bins {
		switch {
		case b.Rows <= rows:
		case p.ofBin(bin) < p.ofBin(lowest):
			lowest = bin
		case p.ofBin(bin) > p.ofBin(highest):
			highest = bin
		}
	}
	return lowest, highest
}

// phrase names a bin inside a sentence.
func (p *Predictor) phrase(bin int) string {
	cuts := p.Cuts
	label := p.Bins[bin].Label
	switch {
	case bin == p.Missing():
		return "blank"
	case p.Type == table.Text:
		return "“" + label + "”"
	case bin == 0 && len(cuts) == 0:
		return "present"
	case bin == 0 && strings.HasSuffix(label, "]"): // only an imported table closes a range on the right
		return strings.TrimSuffix(strings.TrimPrefix(label, "(-inf, "), "]") + " or less"
	case bin == len(cuts) && strings.HasPrefix(label, "("):
		return "over " + strings.TrimSuffix(label[1:], ", inf)")
	case bin == 0:
		return "under " + table.FormatNumber(cuts[0])
	case bin == len(cuts):
		return table.FormatNumber(cuts[bin-1]) + " or more"
	}
	return label
}

// change words a change in the linear score.
func (m *Model) change(by float64) string {
	verb := "raises"
	if by < 0 {
		verb = "lowers"
	}
	switch {
	case m.Outcome.Type == spec.Fraction:
		return fmt.Sprintf("%s the log odds of the predicted %s by %s", verb, m.Outcome.Column, table.FormatNumber(twoDigits(math.Abs(by))))
	case m.Scorecard == nil:
		return fmt.Sprintf("%s the predicted %s by %s", verb, m.Outcome.Column, table.FormatNumber(twoDigits(math.Abs(by))))
	case by > math.Ln2:
		return "multiplies the odds of a bad outcome by " + table.FormatNumber(twoDigits(math.Exp(by)))
	}
	return fmt.Sprintf("%s the odds of a bad outcome by %s%%", verb, table.FormatNumber(twoDigits(100*math.Abs(math.Expm1(by)))))
}

// twoDigits rounds to two significant digits.
func twoDigits(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 2, 64), 64)
	return x
}

// trend is the direction of a profile, which is seldom quite monotone: it has
// one where the order of the ranges explains half of its variance.
func (p *Predictor) trend() (rises, falls bool) {
	var order, rows []float64
	for bin, b := range p.Bins[:len(p.Cuts)+1] {
		order = append(order, float64(bin))
		rows = append(rows, b.Rows)
	}
	r := stat.Correlation(order, p.Profile[:len(order)], rows)
	return len(p.Cuts) > 0 && r > math.Sqrt2/2, len(p.Cuts) > 0 && r < -math.Sqrt2/2
}
