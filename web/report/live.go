package report

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// whenLive says what to expect of the model in use, which the backtest shows and the holdout may not.
func whenLive(r *record.Result) string {
	b, m := r.Backtest, leadMetric(r)
	wait := r.Spec.Outcome.KnownAfterMonths
	switch {
	case r.Revision == 1 || len(r.Folds) == 0:
		return ""
	case r.Vintages == nil:
		return "The data has no months, so nothing here shows how the model will fare on later ones."
	case b == nil || math.IsNaN(m.Of(b.Scores)):
		return fmt.Sprintf("What to expect when live is not known: the book is too young or too thin for a backtest that waits %s for outcomes.",
			words.Count(wait, "month"))
	}
	backtest := fmt.Sprintf("a backtest of %s, in which each month was scored by a fit to the outcomes known by then", words.Period(b.From, b.To))
	share := evidence.BacktestShare(r)
	if !evidence.HasUsableBacktest(r) {
		return fmt.Sprintf("What to expect when live is not known. The %s is %s in %s. But its fits had %s of this model's rows and it tested %s, "+
			"which is too little to go by.", m.Label, score(m, m.Of(b.Scores)), backtest, words.Percent(share), words.Count(b.Rows, "row"))
	}
	text := fmt.Sprintf("When live, expect an %s of about %s. That is from %s. It %s.",
		m.Label, scoreWithInterval(m, b.Slice), backtest, predictedAndObserved(r, b))
	if share < smallBacktest {
		text += fmt.Sprintf(" Those fits had only %s of this model's rows, so the model may do somewhat better.", words.Percent(share))
	}
	return text
}

// smallBacktest is the share of the model's rows under which a reader is told that the backtest's fits were smaller.
const smallBacktest = 0.6

// predictedAndObserved completes a sentence whose subject is a model.
func predictedAndObserved(r *record.Result, e *record.Evidence) string {
	text := fmt.Sprintf("predicted a %s of %s, and %s was observed", levelName(r), level(r, e.Predicted), level(r, e.Observed))
	if r.Reference.Goods > 0 {
		text += fmt.Sprintf(" once goods are reweighted to the stated bad rate (%s in the book itself)", words.Rate(evidence.BookRate(r, e.Observed)))
	}
	switch {
	case e.Expected() < e.Low:
		text += ", which is significantly more"
	case e.Expected() > e.High:
		text += ", which is significantly less"
	}
	return text
}

// holdoutOptimism says why the holdout flatters a model whose outcomes take time to be known.
func holdoutOptimism(r *record.Result) string {
	wait := r.Spec.Outcome.KnownAfterMonths
	if r.Holdout == nil || wait == 0 || r.Holdout.From > r.Final.TrainTo+table.Month(wait) {
		return ""
	}
	return fmt.Sprintf(" The holdout is optimistic: it follows straight on from the training months, whereas a live model is at least %s older.",
		words.Count(wait, "month"))
}

// calibrationText says how the model differs from the selected fit.
func calibrationText(r *record.Result) string {
	switch c := r.Calibration; {
	case r.Recalibration != nil: // the reason for its selection says all
	case c.Applied():
		return fmt.Sprintf("The model is that fit with its log odds multiplied by %s, their slope on %s of development that were cross-fitted.",
			words.Fixed(c.Slope, 2), words.Count(c.Rows, "row"))
	case c.Why != "":
		return "The fit was not calibrated, because " + c.Why + "."
	}
	return ""
}

// backtestPicture lays the backtest's fits out in time.
func backtestPicture(r *record.Result) chart.Spans {
	c := chart.Spans{Label: "The training and test months of the backtest", X: monthAxis(r)}
	for _, f := range r.BacktestFolds {
		c.Rows = append(c.Rows, chart.Row{Name: f.TestFrom.String(), Note: rowCounts(f), Spans: monthSpans(f, backtest)})
	}
	return c
}
