package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

const (
	mostProxies      = 10
	mostAlternatives = 10
)

func twoDecimals(v float64) string { return words.Fixed(v, 2) }

func withInterval(v, low, high float64) string {
	if !(low < high) {
		return twoDecimals(v)
	}
	return fmt.Sprintf("%s (%s)", twoDecimals(v), interval(record.Interval{Low: low, High: high}, twoDecimals))
}

func worstText(c record.Audited) string {
	if c.Worst == nil {
		return fmt.Sprintf("There are too few rows to compare the groups of %s: it takes two of %d.", c.Column, evidence.MinGroupRows)
	}
	return evidence.DisparityText(c.Column, *c.Worst)
}

// ratioPlot draws the large groups with the lowest ratios, as many as there are colours.
func ratioPlot(f *record.Fairness, c record.Audited) chart.Plot {
	plot := chart.Plot{
		Label: "Approval ratio by " + c.Column, Wide: true,
		X: chart.Axis{Title: "All rows approved", Kind: chart.Percent},
		Y: chart.Axis{Title: "Over the most favoured group", Include: []float64{0.7, 1}},
	}
	groups := slices.DeleteFunc(slices.Clone(c.Groups), func(g record.AuditedGroup) bool { return g.Rows < evidence.MinGroupRows })
	if len(groups) > len(chart.Palette) {
		middle := len(f.Cutoffs) / 2
		slices.SortStableFunc(groups, func(a, b record.AuditedGroup) int {
			return cmp.Compare(a.Approvals[middle].Rate, b.Approvals[middle].Rate)
		})
		groups = groups[:len(chart.Palette)]
	}
	for i, g := range groups {
		line := chart.Series{Key: chart.Key{Name: g.Name, Colour: chart.Palette[i]}, Mark: chart.Joined}
		for k, a := range g.Approvals {
			tip := fmt.Sprintf("%s: %s approved, a ratio of %s", g.Name, words.Rate(a.Rate), withInterval(a.Ratio, a.Low, a.High))
			line.Points = append(line.Points, chart.Point{X: f.Cutoffs[k].Share, Y: a.Ratio, Low: a.Low, High: a.High, Tip: tip})
		}
		plot.Series = append(plot.Series, line)
	}
	plot.Series = append(plot.Series, chart.Threshold(chart.Key{Name: "Four fifths", Colour: chart.Slate}, evidence.FourFifths))
	return plot
}

// accuracyByGroup says whether the model ranks and predicts as well in each group.
func accuracyByGroup(r *record.Result, column int) sheet {
	b := r.Holdout.Audit[column]
	s := sheet{labels: 1, head: []string{b.Column, "Rows", "AUC", "Observed over expected"}}
	for _, g := range b.Groups {
		s.add(false, g.Name, words.Whole(g.Rows), withInterval(g.AUC, g.AUCInterval.Low, g.AUCInterval.High), withInterval(g.ObservedOverExpected()))
		s.last().faint = isThin(r, g)
	}
	return s
}

func ratioSheet(f *record.Fairness, c record.Audited) sheet {
	s := sheet{labels: 1, head: []string{c.Column, "All approved", "Cut-off PD", "Group approved", "Ratio"}}
	for _, g := range c.Groups {
		for k, a := range g.Approvals {
			cut := f.Cutoffs[k]
			s.add(a.High < evidence.FourFifths, g.Name, words.Percent(cut.Share), words.Rate(cut.PD), words.Rate(a.Rate), withInterval(a.Ratio, a.Low, a.High))
			s.last().faint = g.Rows < evidence.MinGroupRows
		}
	}
	return s
}

func proxySheet(f *record.Fairness) sheet {
	s := sheet{labels: 2, head: []string{"Variable", "Tells best", "AUC"}}
	for _, p := range f.Proxies[:min(len(f.Proxies), mostProxies)] {
		s.add(p.AUC >= evidence.ProxyAUC, evidence.ProxyName(p), p.Column+" "+p.Group, twoDecimals(p.AUC))
	}
	return s
}

func searchText(r *record.Result) string {
	f := r.Fairness
	switch a := f.Fairest(); {
	case f.Alternatives == nil:
		return "No alternative was searched for. That takes a model without segments that this run fitted, two tuning folds, and two large groups in them."
	case a == nil:
		return fmt.Sprintf("Of %s, none that is within one standard error of the selected one has a clearly better worst ratio.",
			words.Count(len(f.Alternatives)-1, "other fit"))
	default:
		return fmt.Sprintf("There is a less discriminatory alternative: %s has a worst ratio of %s on the tuning folds, against %s, and is within one standard error. "+
			"It was picked from many, so run it to test it on the holdout.", evidence.AlternativeName(*a), twoDecimals(a.Ratio), twoDecimals(f.Alternatives[0].Ratio))
	}
}

func alternativeName(r *record.Result, a record.Alternative) string {
	if a.Without != "" {
		return "Without " + a.Without
	}
	return fmt.Sprintf("%d: %s", a.Candidate, candidateName(r.Candidate(a.Candidate)))
}

// tradeOff draws accuracy against disparity.
func tradeOff(r *record.Result) chart.Plot {
	m := metrics.Named(r.Spec.Select.Metric)
	const grid, dropped, better, selected = 0, 1, 2, 3
	series := []chart.Series{
		grid:     {Key: chart.Key{Name: "Other candidates", Colour: chart.Slate}, Mark: chart.Dots},
		dropped:  {Key: chart.Key{Name: "Without one variable", Colour: chart.Sky}, Mark: chart.Dots},
		better:   {Key: chart.Key{Name: "Less discriminatory", Colour: chart.Green}, Mark: chart.Dots},
		selected: {Key: chart.Key{Name: "Selected", Colour: chart.Vermilion}, Mark: chart.Dots},
	}
	for i, a := range r.Fairness.Alternatives {
		kind := grid
		switch {
		case i == 0:
			kind = selected
		case a.LessDiscriminatory:
			kind = better
		case a.Without != "":
			kind = dropped
		}
		tip := fmt.Sprintf("%s: %s %s, worst ratio %s", alternativeName(r, a), m.Label, words.Digits(a.Mean, 4), twoDecimals(a.Ratio))
		series[kind].Points = append(series[kind].Points, chart.Point{X: a.Ratio, Y: a.Mean, Tip: tip})
	}
	return chart.Plot{
		Label: "Accuracy against disparity", Wide: true,
		X: chart.Axis{Title: "Worst approval ratio; 1 is parity"}, Y: chart.Axis{Title: "Mean " + m.Label},
		Series: slices.DeleteFunc(series, func(s chart.Series) bool { return s.Points == nil }),
	}
}

// alternativeSheet lists the selected fit, any that are less discriminatory, and then those with the best ratios.
func alternativeSheet(r *record.Result) sheet {
	all := slices.Clone(r.Fairness.Alternatives)
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(all[1:], func(a, b record.Alternative) int {
		return cmp.Or(rank[a.LessDiscriminatory]-rank[b.LessDiscriminatory], cmp.Compare(b.Ratio, a.Ratio))
	})
	s := sheet{labels: 2, head: []string{"Fit", "Least approved", "Worst ratio", "Mean " + metrics.Named(r.Spec.Select.Metric).Label, "Behind by", "Standard error"}}
	for _, a := range all[:min(len(all), mostAlternatives+1)] {
		s.add(a.LessDiscriminatory, alternativeName(r, a), a.Column+" "+a.Group, twoDecimals(a.Ratio),
			words.Digits(a.Mean, 4), words.Fixed(a.Gap, 5), words.Fixed(a.GapSE, 5))
	}
	s.rows[0].cells[0] += " (selected)"
	return s
}
