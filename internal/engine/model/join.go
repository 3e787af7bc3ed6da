package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Part is the linear model of one segment.
type Part struct {
	Name string
	*Model
}

// Join makes one model of the segments' own and the pooled one, which comes last
// and is named Others. The rows are the training rows of the whole, and w has each row's weight.
func Join(s *spec.Spec, parts []Part, t *table.Table, rows []int32, w []float64) (*Model, error) {
	pooled := parts[len(parts)-1]
	columns := t.ByName()
	m := newModel(s, &features.Fold{}, linearKind, pooled.Intercept)
	m.Trained = pooled.Trained
	m.Segments = &Segments{By: s.Segments.By}
	m.Predictors = []Predictor{newRouter(columns[s.Segments.By], rows, w)}
	m.router().Reason = s.Features.Rule(s.Segments.By).Reason
	var derived []expression.Definition // by a fit, and not by the spec
	for _, part := range parts {
		var names map[string]string
		derived, names = part.addDerived(s, derived)
		card := Card{Segment: part.Name, Explanation: slices.Clone(part.Explanation)}
		for i, x := range card.Explanation {
			card.Explanation[i].Variable = cmp.Or(names[x.Variable], x.Variable)
		}
		m.Segments.Cards = append(m.Segments.Cards, card)
		for _, p := range part.Predictors {
			p.Name = cmp.Or(names[p.Name], p.Name)
			p.Segment = part.Name
			m.Predictors = append(m.Predictors, p)
		}
	}
	m.keepDerived(s, derived, func(name string) *table.Column { return columns[name] }, rows)
	if err := m.linkSegments(); err != nil {
		return nil, err
	}
	m.weighCards(parts)
	m.Format = m.leastFormat()
	if err := m.prepare(); err != nil {
		return nil, err
	}
	m.Explanation = m.explainSegments()
	m.Dropped = slices.DeleteFunc(slices.Clone(pooled.Dropped), func(d features.Dropped) bool {
		return slices.ContainsFunc(m.Predictors, func(p Predictor) bool { return p.Name == d.Variable })
	})
	m.Tests = m.testVectors()
	return m, nil
}

// addDerived appends the columns that a part's fit derived, such as interactions. One whose
// name another card has defined otherwise gets a new name, which it returns by the old.
func (p Part) addDerived(s *spec.Spec, known []expression.Definition) (all []expression.Definition, names map[string]string) {
	names = map[string]string{}
	for _, d := range p.Derived {
		if _, inSpec := s.Derive[d.Name]; inSpec || slices.Contains(known, d) {
			continue
		}
		for name := d.Name; slices.ContainsFunc(known, func(other expression.Definition) bool { return other.Name == d.Name }); {
			d.Name += " in card " + p.Name
			names[name] = d.Name
		}
		known = append(known, d)
	}
	return known, names
}

// newRouter gives each value that some rows have a bin of its own. A number's are special values.
func newRouter(c *table.Column, rows []int32, w []float64) Predictor {
	weights := map[string]float64{}
	numbers := map[float64]bool{}
	for _, row := range rows {
		weights[c.String(int(row))] += w[row]
		if c.Type == table.Number && !c.Missing(int(row)) {
			numbers[c.Float(int(row))] = true
		}
	}
	v := features.Variable{Name: c.Name, Type: c.Type, Encoding: features.OneHot, Bins: []features.Bin{{Label: "(unseen)"}}}
	if c.Type == table.Number {
		v.Encoding = features.Linear
		v.Special = slices.Sorted(maps.Keys(numbers))
		v.Range = &features.Range{Min: slices.Min(v.Special), Max: slices.Max(v.Special)}
		for _, x := range v.Special {
			label := table.FormatNumber(x)
			v.Bins = append(v.Bins, features.Bin{Label: label, Rows: weights[label]})
		}
	} else {
		for _, level := range slices.Sorted(maps.Keys(weights)) {
			if level != "" {
				v.Bins = append(v.Bins, features.Bin{Label: level, Levels: []string{level}, Rows: weights[level]})
			}
		}
	}
	v.Bins = append(v.Bins, features.Bin{Label: blankLabel, Rows: weights[""]})
	return Predictor{Variable: v, Flags: make([]float64, len(v.Bins))}
}

// weighCards gives the router each card's intercept, and each card its share and its excess.
func (m *Model) weighCards(parts []Part) {
	router, cards := m.router(), m.Segments.Cards
	for bin, k := range m.Segments.cardOf {
		share := router.Bins[bin].Rows / router.Weight()
		router.Flags[bin] = parts[k].Intercept - m.Intercept
		router.Average += share * router.Flags[bin]
		cards[k].Share += share
	}
	mean := 0.0
	for k, part := range parts {
		mean += cards[k].Share * part.meanScore()
	}
	for k, part := range parts[:len(parts)-1] {
		cards[k].Excess = part.meanScore() - mean
	}
}

// meanScore is the mean linear score of the training rows.
func (m *Model) meanScore() float64 {
	mean := m.Intercept
	for j := range m.Predictors {
		mean += m.Predictors[j].Average
	}
	return mean
}
