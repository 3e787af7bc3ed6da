package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// wording holds a predictor's reasons and warnings, written once.
type wording struct {
	reasons                []string // by bin
	unseen, blank, outside string
	// A number's ordinary values contribute typical on average. One that adds no
	// more is a reason only for being present, where blanks are safer.
	typical float64
	present string
	// A number is far outside when it passes its range by over half the range's width,
	// or is under half the size of any in a range that does not reach 0.
	low, high float64
}

func newWording(p *Predictor) wording {
	w := wording{unseen: p.Name + " has a level that was not seen in development", low: math.Inf(-1), high: math.Inf(1)}
	for bin := range p.Bins {
		w.reasons = append(w.reasons, p.Name+" is "+p.describe(bin))
	}
	if p.Interaction {
		w.reasons[1] = p.Name
	}
	if p.Bins[p.Missing()].Rows == 0 && p.Weight() > 0 { // an imported table may count no rows
		w.blank = p.Name + " is blank, as it never was in development"
	}
	if p.Range == nil {
		return w
	}
	var rows, total float64
	for bin, b := range p.Bins[:len(p.Cuts)+1] {
		rows += b.Rows
		total += b.Rows * p.ofBin(bin)
	}
	w.typical = total / rows
	w.present = p.Name + " is present"
	margin := (p.Range.Max - p.Range.Min) / 2
	w.low, w.high = p.Range.Min-margin, p.Range.Max+margin
	if p.Range.Min > 0 {
		w.low = max(w.low, p.Range.Min/2)
	}
	if p.Range.Max < 0 {
		w.high = min(w.high, p.Range.Max/2)
	}
	w.outside = fmt.Sprintf("%s is far outside its development range, %s to %s",
		p.Name, table.FormatNumber(p.Range.Min), table.FormatNumber(p.Range.Max))
	return w
}

// describe words a bin as a reason for more risk.
func (p *Predictor) describe(bin int) string {
	b := p.Bins[bin]
	switch {
	case bin == p.Missing():
		return "blank"
	case p.Type == table.Text && bin == p.Unseen:
		return "uncommon"
	case slices.ContainsFunc(b.Levels, func(level string) bool { return !strings.Contains(b.Label, level) }):
		if strings.HasSuffix(b.Label, " more") {
			return "in a riskier group" // the label is cut short, and may lack the row's own level
		}
		return "in the range " + b.Label
	case len(b.Levels) > 1:
		return "one of " + b.Label
	case p.Type == table.Text:
		return b.Label
	case bin > len(p.Cuts):
		return table.FormatNumber(p.Special[bin-len(p.Cuts)-1])
	}
	direction := p.direction()
	if direction != ByBin {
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

// reason words a contribution above the average. A rule's text is about the
// value, so it would be untrue of a blank, or of a value no riskier than most.
func (p *Predictor) reason(bin int, contribution float64) string {
	switch {
	case p.Profile == nil && p.Range != nil && bin <= len(p.Cuts) && contribution <= p.wording.typical:
		return p.wording.present
	case p.Reason != "" && bin != p.Missing():
		return p.Reason
	}
	return p.wording.reasons[bin]
}

// warn gives a warning to each row whose value is unlike any in development.
func (p *Predictor) warn(results []Result, values []value) {
	w := &p.wording
	missing := p.Missing()
	for i := range values {
		var text string
		v := &values[i]
		switch {
		case v.otherSegment:
		case v.Unseen:
			text = w.unseen
		case v.Bin == missing:
			text = w.blank
		case p.FarOutside(v.number):
			text = w.outside
		}
		if text != "" {
			results[i].Warnings = append(results[i].Warnings, Reason{p.Name, text})
		}
	}
}

// FarOutside reports whether an ordinary number lies far outside the development range.
func (p *Predictor) FarOutside(x float64) bool {
	return (x < p.wording.low || x > p.wording.high) && !slices.Contains(p.Special, x)
}

// isHigh says whether a range is in the upper half of a number's rows.
func (p *Predictor) isHigh(bin int) bool {
	balance := 0.0
	for other, b := range p.Bins[:len(p.Cuts)+1] {
		balance += b.Rows * float64(min(1, max(-1, bin-other)))
	}
	return balance > 0
}
