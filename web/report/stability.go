package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// mostHistories keeps the heat map of a wide model to a page.
const mostHistories = 40

func heatmap(r *record.Result) chart.Heatmap {
	h := chart.Heatmap{Label: "Each variable's part in each fold", Zero: "Not used", Undefined: "Not available in the fold"}
	for _, f := range append(slices.Clone(r.Folds), r.Final) {
		h.Columns = append(h.Columns, foldName(r, f))
	}
	for _, v := range r.Stability.Variables[:min(len(r.Stability.Variables), mostHistories)] {
		h.Rows = append(h.Rows, v.Variable)
		h.Values = append(h.Values, append(slices.Clone(v.Effects), v.FinalEffect))
		note := v.Tally()
		if v.SignFlips > 0 {
			note = words.Count(v.SignFlips, "flip") + ", " + note
		}
		h.Notes = append(h.Notes, note)
	}
	return h
}

func heatmapTitle(r *record.Result) string {
	if treesSelected(r) {
		return "Gains fold by fold"
	}
	if hasSteps(r) {
		return "Effects fold by fold"
	}
	return "Coefficients fold by fold"
}

func heatmapCaption(r *record.Result) string {
	text := "The standardised coefficient of each variable's leading term, under the selected settings. At the right is how many folds chose any of its terms, and how many flip its sign."
	if r.Spec.Features.Encoding == spec.WoE {
		text += " Signs are the variable's, not its WoE's: blue where larger values lower the risk."
	}
	if hasSteps(r) {
		text = "The standard deviation of what each variable adds, since its bins differ from fold to fold. Blue where larger values only lower the prediction. " +
			"At the right is how many folds chose it, and how many turn it round."
	}
	if treesSelected(r) {
		text = "Each variable's share of the trees' gain, negative where larger values mostly lower the prediction. At the right is how many folds split on it."
	}
	if n := len(r.Stability.Variables); n > mostHistories {
		text += fmt.Sprintf(" The first %d of %s are shown.", mostHistories, words.Count(n, "variable"))
	}
	return text
}

func stabilityText(r *record.Result) string {
	s := r.Stability
	if math.IsNaN(s.Jaccard) {
		return "There are too few folds to measure how the selection changes."
	}
	text := "The folds' selections have a mean Jaccard overlap of " + words.Fixed(s.Jaccard, 2)
	text += ", where 1 means that they never change."
	if !math.IsNaN(s.Nogueira) {
		text += " Their Nogueira index is " + words.Fixed(s.Nogueira, 2) + ": it discounts overlap by chance, so it is low where nearly every variable is chosen."
	}
	return fmt.Sprintf("%s Neighbouring folds share %s of their training rows, and shared rows make a selection look steadier.", text, words.Percent(s.Overlap))
}

func driftPlot(r *record.Result) chart.Plot {
	plot := chart.Plot{Label: "Score PSI by month", Wide: true, X: monthAxis(r), Y: chart.Axis{Title: "PSI of the score", Include: []float64{0.1}}}
	for _, alert := range []struct {
		level metrics.Level
		chart.Key
	}{
		{metrics.Green, chart.Key{Name: "No alert", Colour: chart.Sky}},
		{metrics.Amber, chart.Key{Name: "Amber: 0.10 or more", Colour: chart.Orange}},
		{metrics.Red, chart.Key{Name: "Red: 0.25 or more", Colour: chart.Vermilion}},
	} {
		s := chart.Series{Key: alert.Key, Mark: chart.Bars}
		for i, month := range r.Drift.Months {
			if index := r.Drift.Score.Months[i]; index.Level == alert.level {
				s.Points = append(s.Points, chart.Point{X: float64(month), Y: index.Value, Tip: month.String() + ": " + shift(index)})
			}
		}
		plot.Series = append(plot.Series, s)
	}
	return plot
}

// mostMonths is how far back the drift of variables is drawn.
const mostMonths = 24

// inputDrift colours only alerts, since a thin month has a large CSI by chance.
func inputDrift(r *record.Result) chart.Heatmap {
	h := chart.Heatmap{Label: "CSI by variable and month", Zero: "No alert"}
	from := max(0, len(r.Drift.Months)-mostMonths)
	for _, month := range r.Drift.Months[from:] {
		h.Columns = append(h.Columns, month.String())
	}
	for _, v := range r.Drift.Variables {
		if months := v.Months[from:]; slices.ContainsFunc(months, alerts) && len(h.Rows) < mostHistories {
			values := make([]float64, len(months))
			for i, index := range months {
				if alerts(index) {
					values[i] = index.Value
				}
			}
			h.Rows = append(h.Rows, v.Variable)
			h.Values = append(h.Values, values)
			h.Notes = append(h.Notes, shift(v.Holdout))
		}
	}
	return h
}

func alerts(i record.Index) bool { return i.Level != "" && i.Level != metrics.Green }

func shift(i record.Index) string {
	if !alerts(i) {
		return words.Metric(i.Value)
	}
	return words.Metric(i.Value) + " (" + string(i.Level) + ")"
}
