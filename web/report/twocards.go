package report

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// variablePair is one variable in two cards. It is nil in a card that lacks it.
type variablePair struct {
	name        string
	before, now *model.Predictor
}

// What can become of a variable.
const (
	sameBins = "same bins"
	rebinned = "new bins"
	added    = "added"
	dropped  = "dropped"
)

// cardPredictors returns those of a segment's card, the strongest first.
func cardPredictors(m *model.Model, segment string) (card []*model.Predictor) {
	for _, k := range m.Card(segment) {
		card = append(card, m.InCard(segment, k.Name))
	}
	return card
}

// pairVariables follows the new card's order, and ends with the variables that it has dropped.
func pairVariables(before, now []*model.Predictor) (pairs []variablePair) {
	for _, p := range now {
		pairs = append(pairs, variablePair{name: p.Name, now: p})
	}
	for _, p := range before {
		if k := slices.IndexFunc(now, func(q *model.Predictor) bool { return q.Name == p.Name && q.Type == p.Type }); k >= 0 {
			pairs[k].before = p
		} else {
			pairs = append(pairs, variablePair{name: p.Name, before: p})
		}
	}
	return pairs
}

func (v variablePair) state() string {
	switch {
	case v.before == nil:
		return added
	case v.now == nil:
		return dropped
	}
	if n := len(v.overlaps()); n == len(v.before.Bins) && n == len(v.now.Bins) {
		return sameBins
	}
	return rebinned
}

// overlap is a bin of each card, of which both hold some value.
type overlap struct{ before, now int }

// overlaps tries a value of every range, special value and level of either card.
func (v variablePair) overlaps() (all []overlap) {
	a, b := v.before, v.now
	add := func(o overlap) {
		if !slices.Contains(all, o) {
			all = append(all, o)
		}
	}
	if a.Type == table.Text {
		for _, bin := range slices.Concat(b.Bins, a.Bins) {
			for _, level := range bin.Levels {
				add(overlap{a.Level(level).Bin, b.Level(level).Bin})
			}
		}
		add(overlap{a.Unseen, b.Unseen})
	} else {
		rangeOf := func(p *model.Predictor, from float64) int {
			bin, _ := slices.BinarySearch(p.Cuts, math.Nextafter(from, math.Inf(1)))
			return bin
		}
		for _, from := range slices.Sorted(slices.Values(slices.Concat([]float64{math.Inf(-1)}, a.Cuts, b.Cuts))) {
			add(overlap{rangeOf(a, from), rangeOf(b, from)})
		}
		for _, x := range slices.Concat(b.Special, a.Special) {
			add(overlap{a.Number(x).Bin, b.Number(x).Bin})
		}
	}
	add(overlap{a.Missing(), b.Missing()})
	return all
}

// rows sets a variable's points in the two cards side by side. It leaves out bins that no row fell in.
func (c keptCard) rows(v variablePair) sheet {
	switch v.state() {
	case added:
		return bins(c.now, v.now)
	case dropped:
		return bins(c.before, v.before)
	}
	s := sheet{labels: 1, head: []string{"Value", "Champion", "Now", "Change"}}
	if v.state() == rebinned {
		s = sheet{labels: 2, head: []string{"Champion's bin", "Bin now", "Champion", "Now", "Change"}}
	}
	for _, o := range v.overlaps() {
		if v.before.Bins[o.before].Rows+v.now.Bins[o.now].Rows == 0 {
			continue
		}
		labels := []string{binLabel(v.before, o.before), binLabel(v.now, o.now)}
		change := c.now.Adds(v.now, o.now) - c.before.Adds(v.before, o.before)
		s.add(false, append(labels[2-s.labels:], adds(c.before, v.before, o.before), adds(c.now, v.now, o.now), signed(c.now, change))...)
	}
	return s
}

// signed writes a change in what a bin adds.
func signed(m *model.Model, change float64) string {
	text := words.Digits(change, 2)
	if m.Scorecard != nil {
		text = pointsText(m.Scorecard, change)
	}
	if change > 0 && words.Trim(text) != "0" {
		return "+" + text
	}
	return text
}
