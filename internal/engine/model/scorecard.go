package model

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Scorecard turns the risk of a bad outcome into points and a grade.
type Scorecard spec.Scorecard

// factor is the points for one unit of log odds.
func (s *Scorecard) factor() float64 { return s.PDO / math.Ln2 }

// Score returns the points for a linear score, the log odds of a bad outcome; more
// is safer. The scaling is that of Siddiqi, Credit Risk Scorecards (2006):
//
//	score = Points + PDO/ln 2 * (ln(good-to-bad odds) - ln Odds)
func (s *Scorecard) Score(eta float64) float64 { return s.rounded(s.exact(eta)) }

// rounded clears the last digits of points that are meant to be whole.
func (s *Scorecard) rounded(points float64) float64 {
	if !s.Round {
		return points
	}
	return math.Round(points) + 0 // which turns -0 into 0
}

// snapToPoints gives rows of the same whole points the same linear score. Sums in different orders
// differ in their last digits, and a cut-off or an AUC would then tell such rows apart.
func (m *Model) snapToPoints(etas []float64) {
	s := m.Scorecard
	if s == nil || !s.Round {
		return
	}
	for i, eta := range etas {
		etas[i] = (s.Points-s.Score(eta))/s.factor() - math.Log(s.Odds)
	}
}

func (s *Scorecard) exact(eta float64) float64 {
	return s.Points - s.factor()*(math.Log(s.Odds)+eta)
}

// Grade returns the index in Grades of a probability of default.
func (s *Scorecard) Grade(pd float64) int {
	last := len(s.Grades) - 1
	for i, g := range s.Grades[:last] {
		if pd < g.Below {
			return i
		}
	}
	return last
}

// Points returns what a bin of a predictor adds to the score, and for a linear
// variable's own values what each unit adds to that. The score starts from
// Scorecard.Score(Intercept). The outcome must be binary.
func (m *Model) Points(p *Predictor, bin int) (points, perUnit float64) {
	factor := m.Scorecard.factor()
	if p.Encoding == features.Linear && bin == 0 {
		return -factor * p.Contribution(features.Input{}), -factor * p.Coefficient
	}
	return m.Scorecard.rounded(-factor * p.ofBin(bin)), 0
}

// writeScorecard writes a CSV row for each bin. Its points have every digit, so
// they add up to the model's own score.
func (m *Model) writeScorecard(w io.Writer) error {
	if m.Kind == treesKind {
		return errors.New("trees have no points scorecard, as what one variable adds depends on the others; " +
			"export the model as sql or pmml")
	}
	if m.Scorecard == nil {
		return errors.New("a points scorecard needs a binary outcome, and this model predicts a number; export it as sql or pmml")
	}
	rows := [][]string{
		{"variable", "bin", "rows", "bad_rate", "woe", "points", "points_per_unit"},
		{"(base)", "", "", "", "", table.FormatNumber(m.Scorecard.Score(m.Intercept)), ""},
	}
	for j := range m.Predictors {
		p := &m.Predictors[j]
		for bin, b := range p.Bins {
			points, perUnit := m.Points(p, bin)
			woe := p.Encoding == features.WoE
			rows = append(rows, []string{
				table.SafeCell(p.Name), table.SafeCell(p.fullLabel(bin)), table.FormatNumber(b.Rows),
				cellIf(p.Classed() && b.Rows > 0, b.Bads/b.Rows), cellIf(woe, b.WoE),
				table.FormatNumber(points), cellIf(perUnit != 0, perUnit),
			})
		}
	}
	return csv.NewWriter(w).WriteAll(m.withSegments(rows))
}

// fullLabel says all that a reader needs to place a value in a bin.
func (p *Predictor) fullLabel(bin int) string {
	b := p.Bins[bin]
	switch {
	case len(b.Levels) > 0 && bin != p.Unseen:
		return joinLevels(b.Levels)
	case bin == 0 && p.Clip != nil:
		return fmt.Sprintf("%s[%s, %s]", clippedPrefix, table.FormatNumber(p.Clip.Min), table.FormatNumber(p.Clip.Max))
	}
	return b.Label
}

func cellIf(defined bool, x float64) string {
	if !defined {
		return ""
	}
	return table.FormatNumber(x)
}
