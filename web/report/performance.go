package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// test is evidence with the rows that it is about.
type test struct {
	chart.Key
	*validation.Evidence
}

// tests lists the evidence that the run has, the holdout's first.
func tests(r *validation.Result) []test {
	all := []test{{holdout, r.Holdout}, {chart.Key{Name: "Folds, pooled", Colour: foldTest.Colour}, r.Tested}}
	return slices.DeleteFunc(all, func(t test) bool { return t.Evidence == nil })
}

func sliceHeads(r *validation.Result, name string) []string {
	heads := slices.Concat([]string{name, "Rows"}, either(r, []string{"Bads"}, nil), []string{"Predicted", "Observed", "95% interval"}, scoreHeads(r))
	return append(heads, either(r, []string{"AUC interval"}, nil)...)
}

func sliceCells(r *validation.Result, name string, s validation.Slice) []string {
	write := func(v float64) string { return level(r, v) }
	return slices.Concat(
		[]string{name, words.Whole(s.Rows)}, either(r, []string{words.Whole(s.Bads)}, nil),
		[]string{write(s.Predicted), write(s.Observed), interval(s.Interval, write)},
		scoreCells(r, s.Scores), either(r, []string{interval(s.AUCInterval, three)}, nil))
}

func overall(r *validation.Result) sheet {
	s := sheet{Labels: 1, Head: sliceHeads(r, "Tested on")}
	for _, t := range tests(r) {
		s.add(false, sliceCells(r, t.Name, t.Slice)...)
	}
	return s
}

func againstBaseline(r *validation.Result) string {
	t, m := tests(r)[0], validation.MetricNamed(either(r, "log_loss", "mse"))
	return fmt.Sprintf("%s: a model with no variables has %s %s, against this one's %s.",
		t.Name, m.Label, score(m, m.Of(t.Baseline)), score(m, m.Of(t.Scores)))
}

func foldSheet(r *validation.Result) sheet {
	s := sheet{Labels: 4, Head: slices.Concat([]string{"Fold", "Trained on", "Tested on", "Status", "Test rows", "Variables"}, scoreHeads(r))}
	for k, f := range testedFolds(r) {
		fit := r.Fits[k][selected(r)]
		status, trained, tested := spaced(string(fit.Status)), words.Period(f.TrainFrom, f.TrainTo), words.Period(f.TestFrom, f.TestTo)
		if !f.Compared {
			status += ", not compared"
		}
		if r.Spec.Validation.Scheme != spec.WalkForward {
			trained, tested = words.Count(f.TrainRows, "row"), cmp.Or(words.List(f.Regions), "its own share")
		}
		s.add(false, append([]string{f.Name, trained, tested, status, words.Whole(f.TestRows), words.Whole(fit.Variables)}, scoreCells(r, fit.Test)...)...)
	}
	s.add(true, append([]string{"Mean", "", "", "", "", ""}, scoreCells(r, r.Standings[selected(r)].Means)...)...)
	return s
}

// byMonth charts how well the model ranks, and how near its level is, in each tested month.
func byMonth(r *validation.Result) (quality, levels chart.Plot) {
	m, x := leadMetric(r), monthAxis(r)
	quality = chart.Plot{Label: m.Label + " by month", X: x, Y: chart.Axis{Title: m.Label, Include: []float64{either(r, 0.5, 0)}}}
	levels = chart.Plot{Label: "Predicted and observed by month", X: x, Y: levelAxis(r, capital(levelName(r)))}
	for _, t := range tests(r) {
		scores, observed := chart.Series{Key: t.Key, Mark: chart.Dots}, chart.Series{Key: t.Key, Mark: chart.Dots}
		predicted := chart.Series{Key: chart.Key{Name: "Predicted", Colour: chart.Ink}}
		for _, s := range t.Months {
			month, _ := table.ParseMonth(s.Name) // a slice by month is named by it
			at, lead := float64(month), s.Name+", "+words.Count(s.Rows, "row")+": "
			tip := lead + "predicted " + level(r, s.Predicted) + ", observed " + level(r, s.Observed)
			scores.Points = append(scores.Points, chart.Point{X: at, Y: m.Of(s.Scores), Low: s.AUCInterval.Low, High: s.AUCInterval.High, Tip: lead + score(m, m.Of(s.Scores))})
			observed.Points = append(observed.Points, chart.Point{X: at, Y: s.Observed, Low: s.Low, High: s.High, Tip: tip})
			predicted.Points = append(predicted.Points, chart.Point{X: at, Y: s.Predicted})
		}
		quality.Series, levels.Series = append(quality.Series, scores), append(levels.Series, observed, predicted)
	}
	return quality, levels
}

func diagonal(name string, from, to float64) chart.Series {
	return chart.Series{Key: chart.Key{Name: name, Colour: chart.Slate}, Mark: chart.Dashed, Points: []chart.Point{{X: from, Y: from}, {X: to, Y: to}}}
}

func curve(key chart.Key, points []validation.Point) chart.Series {
	s := chart.Series{Key: key, Tip: key.Name}
	for _, p := range points {
		s.Points = append(s.Points, chart.Point{X: p.X, Y: p.Y})
	}
	return s
}

func roc(r *validation.Result) chart.Plot {
	p := chart.Plot{Label: "ROC curve", X: chart.Axis{Title: "Goods declined", Kind: chart.Percent}, Y: chart.Axis{Title: "Bads declined", Kind: chart.Percent}}
	for _, t := range tests(r) {
		p.Series = append(p.Series, curve(t.Key, t.ROC))
	}
	p.Series = append(p.Series, diagonal("Chance", 0, 1))
	return p
}

func residuals(r *validation.Result) chart.Plot {
	p := chart.Plot{Label: "Quantiles of the residuals", X: chart.Axis{Title: "Rows with this residual or less", Kind: chart.Percent}, Y: chart.Axis{Title: "Observed less predicted " + r.Spec.Outcome.Column}}
	for _, t := range tests(r) {
		p.Series = append(p.Series, curve(t.Key, t.ResidualQuantiles))
	}
	return p
}

func calibration(r *validation.Result) chart.Plot {
	t := tests(r)[0]
	bands, lo, hi := chart.Series{Key: t.Key, Mark: chart.Joined}, 0.0, t.Predicted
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
	s := sheet{Labels: 1, Head: []string{"Grade", "Rows", "Bads", "Predicted", "Observed", "p"}}
	for _, g := range t.Grades {
		s.add(g.P < 0.05, g.Name, words.Whole(g.Rows), words.Whole(g.Bads), percent(g.Predicted), percent(g.Observed), pValue(g.P))
	}
	return s
}

func approvals(t test) chart.Plot {
	s := chart.Series{Key: t.Key, Mark: chart.Joined}
	for _, c := range t.Cutoffs {
		tip := fmt.Sprintf("From a score of %s: %s approved, of which %s are bad", words.Fixed(c.Score, 0), percent(c.Approved), percent(c.BadRate))
		s.Points = append(s.Points, chart.Point{X: c.Approved, Y: c.BadRate, Tip: tip})
	}
	return chart.Plot{
		Label: "Bad rate by approval rate", Series: []chart.Series{s},
		X: chart.Axis{Title: "Approved", Kind: chart.Percent, Include: []float64{0}},
		Y: chart.Axis{Title: "Bad rate of the approved", Kind: chart.Percent, Include: []float64{0}},
	}
}

func cutoffs(t test) sheet {
	s := sheet{Head: []string{"Score from", "PD up to", "Approved", "Bad rate", "Bads declined"}}
	for _, c := range t.Cutoffs {
		s.add(false, words.Fixed(c.Score, 0), percent(c.PD), percent(c.Approved), percent(c.BadRate), percent(c.BadsCaught))
	}
	return s
}

// breakdown is a long table of results, which is shown on demand.
type breakdown struct {
	Title string
	sheet
}

func breakdowns(r *validation.Result) []breakdown {
	var all []breakdown
	add := func(t test, column string, groups []validation.Slice) {
		if len(groups) == 0 {
			return
		}
		b := breakdown{fmt.Sprintf("%s by %s (%s)", t.Name, column, words.Count(len(groups), "group")), sheet{Labels: 1, Head: sliceHeads(r, column)}}
		for _, g := range groups {
			b.add(false, sliceCells(r, g.Name, g)...)
		}
		all = append(all, b)
	}
	t := tests(r)
	if len(t[0].Cutoffs) > 0 {
		all = append(all, breakdown{t[0].Name + " by cut-off", cutoffs(t[0])})
	}
	add(t[0], r.Spec.Columns.Time, t[0].Months)
	add(t[0], r.Spec.Columns.Region, t[0].Regions)
	if len(t) > 1 && r.Spec.Validation.Scheme == spec.LeaveRegionOut {
		add(t[1], r.Spec.Columns.Region, t[1].Regions)
	}
	for _, audit := range t[0].Audit {
		add(t[0], audit.Column, audit.Groups)
	}
	return all
}
