package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// pair sets the facts of two runs beside each other, by name, in the order
// that they first appear.
func pair(head []string, a, b []Fact) sheet {
	s, at := sheet{labels: 3, head: head}, map[string]int{}
	for side, facts := range [][]Fact{a, b} {
		for _, f := range facts {
			if _, seen := at[f.Name]; !seen {
				at[f.Name] = len(s.rows)
				s.add(false, f.Name, words.Undefined, words.Undefined)
			}
			s.rows[at[f.Name]].cells[1+side] = f.Value
		}
	}
	return s
}

// outline is a run in a dozen lines.
func outline(r *record.Result) (facts []Fact) {
	add := func(name, value string) { facts = append(facts, Fact{Name: name, Value: value}) }
	add("Selected", words.Capital(candidateName(r.Chosen())))
	add("Variables", words.Whole(len(r.Selected.Variables)-interactions(r.Model)))
	add("Development rows", words.Whole(r.Rows.Development))
	add("Folds compared", words.Whole(r.Selected.Folds))
	for _, m := range metricsOf(r) {
		add("Mean "+m.Label+" over folds", score(m, m.Of(r.Chosen().Standing.Means)))
	}
	if b := r.Backtest; b != nil {
		add("Backtest "+leadMetric(r).Label, scoreWithInterval(leadMetric(r), b.Slice))
	}
	add("Stability (Jaccard)", words.Fixed(r.Stability.Jaccard, 2))
	if h := r.Holdout; h != nil {
		add("Holdout", heldOut(h))
		for _, m := range metricsOf(r) {
			add("Holdout "+m.Label, scoreWithInterval(m, h.Slice))
		}
		add("Predicted and observed", level(r, h.Predicted)+" and "+level(r, h.Observed))
		add("Calibration slope", words.Fixed(h.Slope, 2))
		add("Score PSI", shift(r.Drift.Score.Holdout))
	}
	add("Notices", words.Whole(len(r.Notices)))
	return facts
}

func outlineCaption(a, b *record.Result) string {
	if a.Holdout != nil && b.Holdout != nil && heldOut(a.Holdout) == heldOut(b.Holdout) {
		return "Each run is tested on its own holdout. The two are of the same size and period."
	}
	return "Each run is tested on its own rows, so a difference may come from the rows and not from the models."
}

func shares(r *record.Result) (facts []Fact) {
	for _, v := range r.Model.Explanation {
		facts = append(facts, Fact{Name: v.Variable, Value: words.Rate(v.Share) + ", " + directions[v.Direction]})
	}
	return facts
}

// bothByMonth charts two runs' leading metric in each month that they tested, if they can share an axis.
func bothByMonth(names []string, runs ...*record.Result) chart.Plot {
	m := leadMetric(runs[0])
	plot := chart.Plot{Label: m.Label + " by month", Wide: true, X: chart.Axis{Title: "Month", Kind: chart.Month}, Y: chart.Axis{Title: m.Label}}
	for side, r := range runs {
		if leadMetric(r).Name != m.Name || r.Vintages == nil || len(tests(r)) == 0 {
			return chart.Plot{}
		}
		points := map[string]chart.Point{}
		for _, t := range monthlyTests(r) {
			for _, s := range t.Months {
				p := scorePoint(m, s)
				p.X += math.Copysign(0.08, float64(side)-0.5) // so that neither interval hides the other
				points[s.Name] = p
			}
		}
		byMonth := slices.SortedFunc(maps.Values(points), func(p, q chart.Point) int { return cmp.Compare(p.X, q.X) })
		plot.Series = append(plot.Series, chart.Series{Key: chart.Key{Name: names[side], Colour: chart.Palette[side]}, Mark: chart.Joined, Points: byMonth})
	}
	return plot
}
