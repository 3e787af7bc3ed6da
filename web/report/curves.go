package report

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// vintageCurves charts how a panel's events build up as its entities age.
func vintageCurves(r *record.Result) chart.Plot {
	p := chart.Plot{
		Label: "Vintage curves", Wide: true,
		X: chart.Axis{Title: "Months on book", Kind: chart.Count, Include: []float64{0}},
		Y: chart.Axis{Title: "Have had the event", Kind: chart.Percent, Include: []float64{0}},
	}
	for i, c := range r.VintageCurves {
		name := "Opened " + words.Period(c.From, c.To)
		if c.Existing {
			name = "Open in " + c.From.String()
		}
		s := chart.Series{Key: chart.Key{Name: name, Colour: chart.Palette[i%len(chart.Palette)]}, Mark: chart.Joined}
		for _, point := range c.Points {
			tip := fmt.Sprintf("%s: %s after %s, with %s of %s at risk",
				name, words.Rate(point.Rate), words.Count(point.MonthsOnBook, "month"), words.Whole(point.AtRisk), words.Whole(c.Entities))
			s.Points = append(s.Points, chart.Point{X: float64(point.MonthsOnBook), Y: point.Rate, Tip: tip})
		}
		p.Series = append(p.Series, s)
	}
	window := chart.Series{Key: chart.Key{Name: "The window", Colour: chart.Slate}, Mark: chart.Rule}
	window.Points = []chart.Point{{X: float64(r.Spec.Outcome.WithinMonths)}}
	p.Series = append(p.Series, window)
	return p
}

func vintageCurvesCaption(r *record.Result) string {
	return fmt.Sprintf("The share in which %s has held, by the months since each %s's first row. A window that ends while the curves are still steep misses many events.",
		r.Spec.Outcome.Event, r.Spec.Columns.Entity)
}
