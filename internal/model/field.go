package model

import (
	"math"

	"github.com/ballast-risk/ballast/internal/table"
)

// Field reads one predictor of a record that has been scored, as its cell in a
// file would be read: a number, which is NaN if blank, or a level, which is empty if blank.
func (m *Model) Field(p *Predictor, record map[string]any) (number float64, level string) {
	raw := record[p.Name]
	v, _ := m.valueOf(p, raw)
	switch {
	case v.Bin == p.Missing() && !v.Unseen:
		return math.NaN(), ""
	case p.Type == table.Text:
		level, _ = p.levelOf(raw)
	}
	return v.number, level
}

// FarOutside reports whether a number would be warned of for lying far outside the development range.
func (p *Predictor) FarOutside(x float64) bool {
	return p.Range != nil && p.warning(value{Input: p.Number(x), number: x}) == p.wording.outside
}
