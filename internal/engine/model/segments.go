package model

import (
	"errors"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// A segmented model is one list of predictors, of which each counts only for the rows of its own segment.
// The first, the router, counts for all. It has a bin for each value of the segments' column,
// which says whose card applies and adds that card's intercept, less the model's.

// Others names the rows that have no card of their own, and the pooled model that scores them.
const Others = "(other)"

// Segments describes the cards of a segmented model.
type Segments struct {
	By    string `json:"by"`
	Cards []Card `json:"cards"` // the pooled model is the last

	cardOf []int // by the router's bin
}

// Card is one segment's part of a model.
type Card struct {
	Segment string  `json:"segment"`
	Share   float64 `json:"share"` // of the training rows, that it scores
	// Excess is how far its mean linear score lies above that of all the training rows. It is 0 for the pooled model.
	Excess      float64       `json:"excess"`
	Explanation []Explanation `json:"explanation"`
}

func (m *Model) router() *Predictor { return &m.Predictors[0] }

func (m *Model) isRouter(p *Predictor) bool { return m.Segments != nil && p == m.router() }

// explanationOf returns that of a segment's card, or nil if it has none.
func (m *Model) explanationOf(segment string) []Explanation {
	cards := []Card{{Segment: Others, Explanation: m.Explanation}}
	if m.Segments != nil {
		cards = m.Segments.Cards
	}
	for _, card := range cards {
		if card.Segment == segment {
			return card.Explanation
		}
	}
	return nil
}

// linkSegments finds the card of each of the router's bins, and of each predictor.
func (m *Model) linkSegments() error {
	s := m.Segments
	if s == nil {
		if slices.ContainsFunc(m.Predictors, func(p Predictor) bool { return p.Segment != "" }) {
			return errors.New("a predictor has a segment, and the model has none")
		}
		return nil
	}
	place := func(name string) int {
		return slices.IndexFunc(s.Cards, func(c Card) bool { return c.Segment == name })
	}
	pooled := place(Others)
	if m.Kind != linearKind || pooled < 0 || len(m.Predictors) == 0 || m.router().Name != s.By {
		return errors.New("its segments do not suit its predictors")
	}
	router := m.router()
	s.cardOf = slices.Repeat([]int{pooled}, len(router.Bins))
	for bin, b := range router.Bins[:router.Missing()] {
		if card := place(b.Label); card >= 0 && b.Rows > 0 {
			s.cardOf[bin] = card
		}
	}
	for j := 1; j < len(m.Predictors); j++ {
		p := &m.Predictors[j]
		p.card = place(p.Segment)
		if p.card < 0 {
			return errors.New("a predictor's segment has no scorecard")
		}
	}
	return nil
}

// routed wraps a source of some rows' values, so that it marks those of another segment than the predictor's.
func (m *Model) routed(valuesOf func(*Predictor) []value) func(*Predictor) []value {
	if m.Segments == nil {
		return valuesOf
	}
	var cards []int
	for _, v := range valuesOf(m.router()) {
		cards = append(cards, m.Segments.cardOf[v.Bin])
	}
	return func(p *Predictor) []value {
		values := valuesOf(p)
		for i := range values {
			v := &values[i]
			v.otherSegment = p.Segment != "" && cards[i] != p.card
			if m.isRouter(p) && v.Bin != p.Missing() {
				v.Unseen = p.Bins[v.Bin].Rows == 0 // which holds for a number too
			}
		}
		return values
	}
}

// excess is how far a contribution lies above the average. A card's variables are set against
// their own segment, so the router answers for the gap between that segment and the whole.
func (m *Model) excess(p *Predictor, bin int, contribution float64) float64 {
	if m.isRouter(p) {
		return m.Segments.Cards[m.Segments.cardOf[bin]].Excess
	}
	return contribution - p.Average
}

// inSegment spells out, as branches on the router's column, 1 for the rows of a predictor's segment and 0 for the rest.
func (m *Model) inSegment(p *Predictor) []branch {
	return m.router().branches(func(in features.Input) float64 {
		if m.Segments.cardOf[in.Bin] == p.card {
			return 1
		}
		return 0
	})
}

// SegmentsOf names the card that scores each of some ascending rows. It is nil unless the model has segments.
func (m *Model) SegmentsOf(t *table.Table, rows []int32) (*table.Column, error) {
	if m.Segments == nil {
		return nil, nil
	}
	b, err := m.bind(t)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, card := range m.Segments.Cards {
		names = append(names, card.Segment)
	}
	return table.NewText(m.Segments.By, b.cardsOf(rows), names), nil
}

// cardsOf returns the card of each of some ascending rows, or nil if the model has no segments.
func (b *batch) cardsOf(rows []int32) []int32 {
	if b.Segments == nil {
		return nil
	}
	cards := make([]int32, len(rows))
	for i, in := range b.readers[b.router()].Inputs(rows) {
		cards[i] = int32(b.Segments.cardOf[in.Bin])
	}
	return cards
}

// explainSegments gives each variable one explanation for the whole model. Its effect is the root of its mean square
// over the cards, and it has a direction only if they agree. The router's is the spread of the segments' mean scores.
func (m *Model) explainSegments() []Explanation {
	s := m.Segments
	all := []Explanation{{Variable: s.By, Direction: ByBin, Sentence: "The value of " + s.By + " chooses the scorecard."}}
	leading := map[string]float64{}
	for _, card := range s.Cards {
		all[0].Effect += card.Share * card.Excess * card.Excess
		for _, x := range card.Explanation {
			i := slices.IndexFunc(all, func(known Explanation) bool { return known.Variable == x.Variable })
			if i < 0 {
				i = len(all)
				all = append(all, Explanation{Variable: x.Variable, Family: x.Family, Direction: x.Direction})
			}
			variance := card.Share * x.Effect * x.Effect
			all[i].Effect += variance
			if all[i].Direction != x.Direction {
				all[i].Direction = ByBin
			}
			if all[i].Sentence == "" || i > 0 && variance > leading[x.Variable] {
				leading[x.Variable] = variance
				all[i].Sentence = "In the scorecard for " + card.Segment + ": " + x.Sentence
			}
		}
	}
	for i := range all {
		all[i].Effect = math.Sqrt(all[i].Effect)
	}
	return byShare(all)
}

// withSegments adds to a points table a column that says for whose rows each line counts. It is empty for all.
func (m *Model) withSegments(lines [][]string) [][]string {
	if m.Segments == nil {
		return lines
	}
	cells := []string{"segment", ""} // the header, and the base
	for j := range m.Predictors {
		p := &m.Predictors[j]
		cells = append(cells, slices.Repeat([]string{table.SafeCell(p.Segment)}, len(p.Bins))...)
	}
	for i := range lines {
		lines[i] = append(lines[i], cells[i])
	}
	return lines
}
