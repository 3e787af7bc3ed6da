package results

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Predictions names the file with a line for each row, which a run writes on request.
const Predictions = "predictions.csv"

// PredictionsCSV has what a run made of each row that it read, in the order read.
// A validator can recompute the holdout, the backtest and the tuning folds from it.
func PredictionsCSV(r *validation.Result) []byte {
	plan := r.Plan
	n := len(plan.Source)
	backtest, _ := byRow(r.Scores.Backtest, n)
	tuning, folds := byRow(r.Scores.Tuning, n)
	model := append(slices.Clone(r.Scores.Model), slices.Repeat([]float64{math.NaN()}, n-len(r.Scores.Model))...)
	model = metrics.Predictions(plan.LogOdds, model)
	backtest = metrics.Predictions(plan.LogOdds, backtest)
	tuning = metrics.Predictions(plan.LogOdds, tuning)

	header := row(nil).text("row")
	ids := r.Table.ByName()[r.Spec.Columns.ID]
	own := []string{"month", "sample", "outcome", "weight", "prediction", "backtest_prediction", "fold", "fold_prediction", "entity"}
	segments := r.Scores.Segments
	if segments != nil {
		own = append(own, "segment")
	}
	if ids != nil {
		name := ids.Name
		for name == "row" || slices.Contains(own, name) {
			name += "_id"
		}
		header = header.text(cell(name))
	}
	places := make([]int, n)
	for i, source := range plan.Source {
		places[source] = i
	}
	addLine := func(b row, source int) row {
		i := places[source]
		b = b.whole(source + 1)
		if ids != nil {
			b = b.text(cell(ids.String(i)))
		}
		var month table.Month
		if plan.Dated() {
			month = plan.Months[i]
		}
		b = b.text(month.String(), plan.Samples[i].String()).number(plan.Y[i]).number(plan.W[i])
		b = b.number(model[i]).number(backtest[i]).text(folds[i]).number(tuning[i])
		if plan.Entities == nil {
			b = b.text("")
		} else {
			b = b.whole(int(plan.Entities[i]) + 1)
		}
		switch {
		case segments == nil:
		case i < segments.Len():
			b = b.text(cell(segments.String(i)))
		default:
			b = b.text("")
		}
		return b.end()
	}
	const linesPerPart = 1 << 14
	parts := make([]row, (n+linesPerPart-1)/linesPerPart)
	parallel.For(len(parts), func(k int) {
		for source := k * linesPerPart; source < min(n, (k+1)*linesPerPart); source++ {
			parts[k] = addLine(parts[k], source)
		}
	})
	return slices.Concat(append([]row{header.text(own...).end()}, parts...)...)
}

// byRow gives each of n rows its score and its fold's name, or NaN and nothing.
func byRow(scored []train.Scored, n int) (scores []float64, folds []string) {
	scores = slices.Repeat([]float64{math.NaN()}, n)
	folds = make([]string, n)
	for _, s := range scored {
		for i, row := range s.Fold.Test {
			scores[row] = s.Scores[i]
			folds[row] = s.Fold.Summary.Name
		}
	}
	return scores, folds
}
