package model

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Line turns a score into log odds: Intercept + Slope * score, or Blank where there is no score.
type Line struct{ Slope, Intercept, Blank float64 }

// PointsLine is the line of scores that follow a scaling.
func PointsLine(scaling spec.Scorecard) Line {
	card := Scorecard(scaling)
	return Line{Slope: -1 / card.factor(), Intercept: card.Score(0) / card.factor()}
}

// FromLine makes the model of one column of scores. It cannot score until Adopt has finished it.
func FromLine(s *spec.Spec, column string, line Line) *Model {
	v := features.Variable{
		Name: column, Type: table.Number, Encoding: features.Linear,
		Bins: []features.Bin{{Label: "(-inf, inf)"}, {Label: blankLabel}},
	}
	m := newModel(s, &features.Fold{}, linearKind, line.Intercept)
	m.Predictors = []Predictor{{Variable: v, Coefficient: line.Slope, Flags: []float64{0, line.Blank - line.Intercept}}}
	return m
}

// Adopt returns a model that scores as m does, with what a fitted one knows of its development
// rows: each bin's counts, the ranges, the averages behind reasons, and the explanation.
// The encoder has m's variables as its predictors, and y and w are by its rows.
func (m *Model) Adopt(s *spec.Spec, e *features.Encoder, y, w []float64, rows []int32) *Model {
	adopted := newModel(s, &features.Fold{}, linearKind, m.Intercept)
	adopted.Scorecard = m.Scorecard
	var valueSD []float64
	for _, p := range m.Predictors {
		p.Bins = slices.Clone(p.Bins)
		p.Flags = slices.Clone(p.Flags)
		p.Reason = s.Features.Rule(p.Name).Reason
		p.spellAs(e.Column(p.Name))
		valueSD = append(valueSD, p.measure(e.Column(p.Name), y, w, rows))
		adopted.Predictors = append(adopted.Predictors, p)
	}
	adopted.finish(s, e, &features.Fold{}, valueSD, rows)
	return adopted
}

// spellAs gives levels the column's spelling. Scoring takes either, but counts of drift compare them exactly.
func (p *Predictor) spellAs(c *table.Column) {
	if p.Type != table.Text {
		return
	}
	spellings := table.NewSpellings(slices.Sorted(slices.Values(c.Levels())))
	listed := map[string]bool{}
	for _, b := range p.Bins {
		for _, level := range b.Levels {
			listed[level] = true
		}
	}
	for bin := range p.Bins {
		levels := slices.Clone(p.Bins[bin].Levels)
		for i, level := range levels {
			if theirs := spellings.Respell(level); theirs != "" && !listed[theirs] {
				levels[i] = theirs
				listed[theirs] = true
			}
		}
		slices.Sort(levels)
		p.Bins[bin].Levels = levels
	}
}

// measure counts the rows in each bin, and returns the standard deviation of a linear term.
func (p *Predictor) measure(c *table.Column, y, w []float64, rows []int32) (valueSD float64) {
	for bin := range p.Bins {
		p.Bins[bin].Rows, p.Bins[bin].Bads = 0, 0
	}
	reader := p.Reader(c)
	span := features.Range{Min: math.Inf(1), Max: math.Inf(-1)}
	var sum float64
	var values, weights []float64 // of the ordinary numbers
	for _, row := range rows {
		in := reader.At(row)
		p.Bins[in.Bin].Rows += w[row]
		if p.Classed() {
			p.Bins[in.Bin].Bads += w[row] * y[row]
		}
		sum += w[row] * p.Contribution(in)
		if p.Type == table.Number && in.Bin <= len(p.Cuts) {
			x := c.Float(int(row))
			span = features.Range{Min: min(span.Min, x), Max: max(span.Max, x)}
			values = append(values, in.Value)
			weights = append(weights, w[row])
		}
	}
	p.Average = sum / p.Weight()
	if values == nil {
		return 0
	}
	p.Range = &span
	if p.Encoding != features.Linear {
		return 0
	}
	// A blank stands at the mean, as in a fitted model, and its flag keeps its points as they were.
	mean, variance := stat.PopMeanVariance(values, weights)
	for bin := 1; bin < len(p.Flags); bin++ {
		p.Flags[bin] += p.Coefficient * (p.Fill - mean)
	}
	p.Fill = mean
	return math.Sqrt(max(variance, 0) * p.Bins[0].Rows / p.Weight())
}

// PointsHash names an imported table by what it gives each bin, whatever its layout, its counts and the order of its variables.
func (m *Model) PointsHash() string {
	lines := []string{fmt.Sprint(m.Intercept)}
	for _, p := range m.Predictors {
		for bin := range p.Bins {
			lines = append(lines, fmt.Sprintf("%q %q %v %v", p.Name, p.fullLabel(bin), p.Coefficient, p.ofBin(bin)))
		}
	}
	slices.Sort(lines)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))
}
