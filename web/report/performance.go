package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// test is evidence with the rows that it is about.
type test struct {
	chart.Key
	*record.Evidence
}

// tests lists the evidence that the run has, the holdout's first.
func tests(r *record.Result) []test {
	all := []test{{holdout, r.Holdout}, {backtest, r.Backtest}, {chart.Key{Name: "Folds, pooled", Colour: foldTest.Colour}, r.Tested}}
	return slices.DeleteFunc(all, func(t test) bool { return t.Evidence == nil })
}

// monthlyTests leaves out the tuning folds where a backtest shows the months as they would have been.
func monthlyTests(r *record.Result) []test {
	return slices.DeleteFunc(tests(r), func(t test) bool { return t.Evidence == r.Tested && evidence.HasUsableBacktest(r) })
}

func sliceHeads(r *record.Result, name string) []string {
	heads := slices.Concat([]string{name, "Rows"}, either(r, []string{"Bads"}, nil), []string{"Predicted", observedHead(r), "95% interval"}, scoreHeads(r))
	return append(heads, either(r, []string{"AUC interval"}, nil)...)
}

// observedHead does not call a rate observed that a stated bad rate has reweighted.
func observedHead(r *record.Result) string {
	if r.Reference.Goods > 0 {
		return "Reweighted"
	}
	return "Observed"
}

func sliceCells(r *record.Result, name string, s record.Slice) []string {
	write := func(v float64) string { return level(r, v) }
	return slices.Concat(
		[]string{name, words.Whole(s.Rows)}, either(r, []string{words.Whole(s.Bads)}, nil),
		[]string{write(s.Predicted), write(s.Observed), interval(s.Interval, write)},
		scoreCells(r, s.Scores), either(r, []string{interval(s.AUCInterval, words.Metric)}, nil))
}

func overall(r *record.Result) sheet {
	s := sheet{labels: 1, head: sliceHeads(r, "Tested on")}
	for _, t := range tests(r) {
		s.add(false, sliceCells(r, t.Name, t.Slice)...)
	}
	return s
}

func againstBaseline(r *record.Result) string {
	t := tests(r)[0]
	m := metrics.Named(either(r, "log_loss", "mse"))
	return fmt.Sprintf("%s: a model with no variables has %s %s, against this one's %s.",
		t.Name, m.Label, score(m, m.Of(t.Baseline)), score(m, m.Of(t.Scores)))
}

// foldSheet follows one candidate through the folds.
func foldSheet(r *record.Result, c *record.Candidate) sheet {
	s := sheet{labels: 4, head: slices.Concat([]string{"Fold", "Trained on", "Tested on", "Status", "Test rows"}, either(r, []string{"Bads"}, nil), []string{"Variables"}, scoreHeads(r))}
	for k, f := range r.Folds {
		fit := c.Folds[k]
		status := words.Spaced(fit.Status)
		trained := words.Period(f.TrainFrom, f.TrainTo)
		tested := words.Period(f.TestFrom, f.TestTo)
		if !f.Compared {
			status += ", not compared"
		}
		if r.Scheme != spec.WalkForward {
			trained, tested = words.Count(f.TrainRows, "row"), cmp.Or(words.List(f.Regions), "its own share")
		}
		if f.Purged > 0 {
			trained += ", less " + words.Whole(f.Purged) + " purged"
		}
		s.add(false, slices.Concat([]string{f.Name, trained, tested, status, words.Whole(f.TestRows)},
			either(r, []string{words.Whole(f.TestBads)}, nil), []string{words.Whole(fit.Variables)}, scoreCells(r, fit.Test))...)
	}
	means := make([]string, len(s.head)-len(metricsOf(r)))
	means[0] = "Mean"
	s.add(true, append(means, scoreCells(r, c.Standing.Means)...)...)
	return s
}

// monthDots has a series of dots for each test, and one for the thin months of either.
func monthDots(r *record.Result, point func(record.Slice) chart.Point) (all []chart.Series) {
	few := chart.Series{Key: chart.Key{Name: words.Capital(thinName(r)), Colour: chart.Slate}, Mark: chart.Dots}
	for _, t := range monthlyTests(r) {
		dots := chart.Series{Key: t.Key, Mark: chart.Dots}
		for _, s := range t.Months {
			p := point(s)
			if t.Evidence == r.Holdout && r.Backtest != nil {
				p.X += 0.25 // the backtest has the same months, and would hide these
			}
			if isThin(r, s) {
				few.Points = append(few.Points, p)
			} else {
				dots.Points = append(dots.Points, p)
			}
		}
		all = append(all, dots)
	}
	return append(all, few)
}

func scoreByMonth(r *record.Result, m metrics.Metric) chart.Plot {
	return chart.Plot{
		Label: m.Label + " by month", X: monthAxis(r), Y: scoreAxis(m),
		Series: monthDots(r, func(s record.Slice) chart.Point { return scorePoint(m, s) }),
	}
}

// scoreAxis keeps in view what a model of no worth would score, or a loss of 0.
func scoreAxis(m metrics.Metric) chart.Axis {
	if m.Name == "auc" {
		return chart.Axis{Title: m.Label, Include: []float64{0.5}}
	}
	return chart.Axis{Title: m.Label, Include: []float64{0}}
}

func levelByMonth(r *record.Result) chart.Plot {
	plot := chart.Plot{Label: "Predicted and observed by month", X: monthAxis(r), Y: levelAxis(r, words.Capital(levelName(r)))}
	for _, t := range monthlyTests(r) {
		line := chart.Series{Key: predicted, Mark: chart.Joined}
		if len(t.Months) > 1 {
			line.Mark = chart.Line
		}
		for _, s := range t.Months {
			line.Points = append(line.Points, chart.Point{X: monthOf(s), Y: s.Predicted})
		}
		plot.Series = append(plot.Series, line)
	}
	plot.Series = append(plot.Series, monthDots(r, func(s record.Slice) chart.Point {
		return chart.Point{X: monthOf(s), Y: s.Observed, Low: s.Low, High: s.High, Tip: levelTip(r, s)}
	})...)
	return plot
}

func levelTip(r *record.Result, s record.Slice) string {
	return s.Name + ", " + words.Count(s.Rows, "row") + ": predicted " + level(r, s.Predicted) + ", observed " + level(r, s.Observed)
}

// monthOf places a slice by month, which is named by it.
func monthOf(s record.Slice) float64 {
	month, _ := table.ParseMonth(s.Name)
	return float64(month)
}

// scorePoint is one month's score, with its interval if it is an AUC.
func scorePoint(m metrics.Metric, s record.Slice) chart.Point {
	p := chart.Point{X: monthOf(s), Y: m.Of(s.Scores), Tip: s.Name + ", " + words.Count(s.Rows, "row") + ": " + scoreWithInterval(m, s)}
	if m.Name == "auc" {
		p.Low, p.High = s.AUCInterval.Low, s.AUCInterval.High
	}
	return p
}

func diagonal(name string, from, to float64) chart.Series {
	return chart.Series{Key: chart.Key{Name: name, Colour: chart.Slate}, Mark: chart.Dashed, Points: []chart.Point{{X: from, Y: from}, {X: to, Y: to}}}
}

func curve(key chart.Key, points []record.Point) chart.Series {
	s := chart.Series{Key: key, Tip: key.Name}
	for _, p := range points {
		s.Points = append(s.Points, chart.Point{X: p.X, Y: p.Y})
	}
	return s
}

func roc(r *record.Result) chart.Plot {
	p := chart.Plot{Label: "ROC curve", X: chart.Axis{Title: "Goods declined", Kind: chart.Percent}, Y: chart.Axis{Title: "Bads declined", Kind: chart.Percent}}
	for _, t := range tests(r) {
		p.Series = append(p.Series, curve(t.Key, t.ROC))
	}
	p.Series = append(p.Series, diagonal("Chance", 0, 1))
	return p
}

func residuals(r *record.Result) chart.Plot {
	p := chart.Plot{Label: "Quantiles of the residuals", Wide: r.Vintages != nil, X: chart.Axis{Title: "Rows with this residual or less", Kind: chart.Percent}, Y: chart.Axis{Title: "Observed less predicted " + r.Spec.Outcome.Column}}
	for _, t := range tests(r) {
		p.Series = append(p.Series, curve(t.Key, t.ResidualQuantiles))
	}
	return p
}

func calibration(r *record.Result) chart.Plot {
	t := tests(r)[0]
	bands := chart.Series{Key: t.Key, Mark: chart.Joined}
	lo := 0.0
	hi := t.Predicted
	if !r.Spec.Outcome.Binary() {
		lo = t.Predicted
	}
	for _, b := range t.Calibration {
		tip := fmt.Sprintf("%s: predicted %s, observed %s", words.Count(b.Rows, "row"), level(r, b.Predicted), level(r, b.Observed))
		bands.Points = append(bands.Points, chart.Point{X: b.Predicted, Y: b.Observed, Low: b.Low, High: b.High, Tip: tip})
		lo, hi = min(lo, b.Predicted), max(hi, b.Predicted)
	}
	return chart.Plot{
		Label: "Calibration", X: levelAxis(r, "Predicted "+levelName(r)), Y: levelAxis(r, "Observed "+levelName(r)),
		Series: []chart.Series{diagonal("Ideal", lo, hi), bands},
	}
}

func grades(t test) sheet {
	s := sheet{labels: 1, head: []string{"Grade", "Rows", "Bads", "Predicted", "Observed", "95% interval", "p"}}
	for _, g := range t.Grades {
		s.add(g.Rows >= evidence.MinRows && g.P < 0.05, g.Name, words.Whole(g.Rows), words.Whole(g.Bads), words.Rate(g.Predicted), words.Rate(g.Observed), interval(g.Interval, words.Rate), pValue(g.P))
		s.last().faint = g.Rows < evidence.MinRows
	}
	return s
}

func approvals(r *record.Result, t test) chart.Plot {
	s := chart.Series{Key: t.Key, Mark: chart.Joined}
	for _, c := range t.Cutoffs {
		tip := fmt.Sprintf("From a score of %s: %s approved, of which %s are bad", words.Fixed(c.Score, 0), words.Rate(c.Approved), words.Rate(c.BadRate))
		s.Points = append(s.Points, chart.Point{X: c.Approved, Y: c.BadRate, Tip: tip})
	}
	return chart.Plot{
		Label: "Bad rate by approval rate", Wide: r.Vintages == nil, Series: []chart.Series{s},
		X: chart.Axis{Title: "Approved", Kind: chart.Percent, Include: []float64{0}},
		Y: chart.Axis{Title: "Bad rate of the approved", Kind: chart.Percent, Include: []float64{0}},
	}
}
