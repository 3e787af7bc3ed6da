package report

import (
	"fmt"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// A kind of row keeps its colour throughout the report.
var (
	development = chart.Key{Name: "Development", Colour: chart.Blue}
	holdout     = chart.Key{Name: "Holdout", Colour: chart.Orange}
	mature      = chart.Key{Name: "Mature", Colour: chart.Blue}
	immature    = chart.Key{Name: "Not yet mature", Colour: chart.Grey}
	training    = chart.Key{Name: "Training", Colour: chart.Blue}
	waiting     = chart.Key{Name: "Outcomes not yet known", Colour: chart.Grey}
	predicted   = chart.Key{Name: "Predicted", Colour: chart.Ink}
	backtest    = chart.Key{Name: "Backtest", Colour: chart.Purple}
	foldTest    = chart.Key{Name: "Test", Colour: chart.Green}
)

func waterfall(r *record.Result) chart.Spans {
	w := r.Rows
	c := chart.Spans{Label: "From rows read to rows used", X: chart.Axis{Title: "Rows", Kind: chart.Count}}
	step := func(name string, colour chart.Colour, from, rows int) {
		c.Rows = append(c.Rows, chart.Row{Name: name, Note: words.Whole(rows), Spans: []chart.Span{
			{Key: chart.Key{Colour: colour}, From: float64(from), To: float64(from + rows), Tip: name + ": " + words.Count(rows, "row")},
		}})
	}
	step("Read", chart.Slate, 0, w.Read)
	step("Filtered out", chart.Grey, w.Read-w.Filtered, w.Filtered)
	step(immature.Name, immature.Colour, w.Development+w.Holdout+w.Purged+w.UnknownOutcome, w.Immature)
	step("Outcome unknown", chart.Grey, w.Development+w.Holdout+w.Purged, w.UnknownOutcome)
	if w.Purged > 0 {
		step("Purged", chart.Grey, w.Development+w.Holdout, w.Purged)
	}
	step(holdout.Name, holdout.Colour, w.Development, w.Holdout)
	step(development.Name, development.Colour, 0, w.Development)
	return c
}

// vintages charts the rows, and the outcome, of each month.
func vintages(r *record.Result) (rows, outcome chart.Plot) {
	x := monthAxis(r)
	rows = chart.Plot{Label: "Rows by month", X: x, Y: chart.Axis{Title: "Rows", Kind: chart.Count}}
	outcome = chart.Plot{Label: "Outcome by month", X: x, Y: levelAxis(r, words.Capital(levelName(r)))}
	for _, key := range []chart.Key{development, holdout, mature, immature} {
		counts, means := chart.Series{Key: key, Mark: chart.Bars}, chart.Series{Key: key, Mark: chart.Bars}
		for _, v := range r.Vintages {
			if vintageKey(r, v) != key {
				continue
			}
			month := float64(v.Month)
			counts.Points = append(counts.Points, chart.Point{X: month, Y: float64(v.Rows), Tip: fmt.Sprintf("%s: %s, %s with an outcome", v.Month, words.Count(v.Rows, "row"), words.Whole(v.Known))})
			if v.Mature {
				means.Points = append(means.Points, chart.Point{X: month, Y: v.Mean, Tip: fmt.Sprintf("%s: %s in %s", v.Month, level(r, v.Mean), words.Count(v.Known, "row"))})
			}
			outcome.X.Include = append(outcome.X.Include, month)
		}
		rows.Series = append(rows.Series, counts)
		outcome.Series = append(outcome.Series, means)
	}
	return rows, outcome
}

func vintageKey(r *record.Result, v record.Vintage) chart.Key {
	switch {
	case !v.Mature:
		return immature
	case v.Holdout:
		return holdout
	case r.Final.Name == "": // nothing has been set aside
		return mature
	}
	return development
}

func monthAxis(r *record.Result) chart.Axis {
	return chart.Axis{Title: "Month (" + r.Spec.Columns.Time + ")", Kind: chart.Month}
}

func levelAxis(r *record.Result, title string) chart.Axis {
	return chart.Axis{Title: title, Kind: either(r, chart.Percent, chart.Linear)}
}

// foldsPicture lays the folds out in time, or by their rows where they ignore time.
func foldsPicture(r *record.Result) chart.Spans {
	c := chart.Spans{Label: "The training and test rows of each fold", X: monthAxis(r)}
	timed := r.Vintages != nil && r.Scheme != spec.KFold
	if !timed {
		c.X = chart.Axis{Title: "Rows", Kind: chart.Count}
	}
	add := func(name string, f record.Fold, tested chart.Key) {
		row := chart.Row{Name: name}
		row.Note = rowCounts(f)
		if timed {
			row.Spans = monthSpans(f, tested)
		} else {
			row.Spans = []chart.Span{rowSpan(training, 0, f.TrainRows), rowSpan(tested, f.TrainRows, f.TestRows)}
		}
		c.Rows = append(c.Rows, row)
	}
	for _, f := range r.Folds {
		add("Fold "+f.Name, f, foldTest)
	}
	final := r.Final
	if h := r.Holdout; h != nil {
		final.TestFrom, final.TestTo, final.TestRows = h.From, h.To, h.Rows
	}
	add("The model", final, holdout)
	return c
}

func rowCounts(f record.Fold) string {
	return words.Whole(f.TrainRows) + " / " + words.Whole(f.TestRows)
}

func monthSpans(f record.Fold, tested chart.Key) []chart.Span {
	return []chart.Span{months(training, f.TrainFrom, f.TrainTo), months(waiting, f.TrainTo+1, f.TestFrom-1), months(tested, f.TestFrom, f.TestTo)}
}

func months(key chart.Key, from, to table.Month) chart.Span {
	if from == 0 || to < from {
		return chart.Span{}
	}
	return chart.Span{Key: key, From: float64(from) - 0.5, To: float64(to) + 0.5, Tip: key.Name + ": " + words.Period(from, to)}
}

func rowSpan(key chart.Key, from, rows int) chart.Span {
	return chart.Span{Key: key, From: float64(from), To: float64(from + rows), Tip: key.Name + ": " + words.Count(rows, "row")}
}

func foldsCaption(r *record.Result) string {
	return map[string]string{
		spec.WalkForward:    "Each fold trains only on months before its test.",
		spec.KFold:          "Development rows are assigned at random to folds, each tested by a fit to the others.",
		spec.LeaveRegionOut: "Each fold tests a group of regions with a fit that never saw them.",
	}[r.Scheme] + purging(r) + " At the right are training and test rows."
}

func purging(r *record.Result) string {
	if r.Spec.Columns.Entity == "" {
		return ""
	}
	return " No outcome of one " + r.Spec.Columns.Entity + " is on both sides of a fold."
}
