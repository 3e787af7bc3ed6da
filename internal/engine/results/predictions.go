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
	return slices.Concat(PredictionParts(r, slices.Clone)...)
}

// PredictionParts gives PredictionsCSV in parts of whole lines. It returns what pack makes
// of each, which must be a copy. So the file need never be held at once.
func PredictionParts(r *validation.Result, pack func(lines []byte) []byte) [][]byte {
	const linesPerTask, tasksPerPart = 1 << 14, 16
	const linesPerPart = linesPerTask * tasksPerPart
	header, cellsOf := predictionLines(r)
	n := len(r.Plan.Source)
	places := make([]int32, n)
	for i, source := range r.Plan.Source {
		places[source] = int32(i)
	}
	ids := r.Table.ByName()[r.Spec.Columns.ID]
	lines := make([][]byte, tasksPerPart)
	var joined []byte
	return parallel.Share(r.Table.Team(), "predictions", parallel.InTurn, (n+linesPerPart-1)/linesPerPart, func(number int) []byte {
		first := number * linesPerPart
		part := places[first:min(n, first+linesPerPart)]
		var own *table.Column
		if ids != nil {
			own = ids.Take(part)
		}
		parallel.For(len(lines), func(k int) {
			b := row(lines[k][:0])
			from, to := min(len(part), k*linesPerTask), min(len(part), (k+1)*linesPerTask)
			addCells := cellsOf(part[from:to])
			for line := from; line < to; line++ {
				b = b.whole(first + line + 1)
				if own != nil {
					b = b.text(cell(own.String(line)))
				}
				b = addCells(b, line-from)
			}
			lines[k] = b
		})
		joined = joined[:0]
		if number == 0 {
			joined = append(joined, header...)
		}
		for _, some := range lines {
			joined = append(joined, some...)
		}
		return pack(joined)
	})
}

// predictionLines returns the file's header, and how to add the cells that follow the number and id of the k-th of some rows.
func predictionLines(r *validation.Result) (header row, cellsOf func(rows []int32) func(b row, k int) row) {
	plan := r.Plan
	n := len(plan.Source)
	backtest, tuning := byRow(r.Scores.Backtest, n), byRow(r.Scores.Tuning, n)
	folds := make([]int16, n) // plus 1
	names := []string{""}
	for _, s := range r.Scores.Tuning {
		for _, i := range s.Fold.Test {
			folds[i] = int16(len(names))
		}
		names = append(names, s.Fold.Summary.Name)
	}
	predicted := func(score float64) float64 {
		if plan.LogOdds && !math.IsNaN(score) {
			return metrics.Logistic(score)
		}
		return score
	}

	header = header.text("row")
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
	return header.text(own...).end(), func(rows []int32) func(b row, k int) row {
		// The rows are far apart in memory, which serves them several times faster to a loop for each column.
		months, samples, entities := table.Gather(plan.Months, rows), table.Gather(plan.Samples, rows), table.Gather(plan.Entities, rows)
		y, w := table.Gather(plan.Y, rows), table.Gather(plan.W, rows)
		backtest, tuning, folds := table.Gather(backtest, rows), table.Gather(tuning, rows), table.Gather(folds, rows)
		served := slices.Repeat([]float64{math.NaN()}, len(rows))
		for k, i := range rows {
			if int(i) < len(r.Scores.Model) {
				served[k] = r.Scores.Model[i]
			}
		}
		var month table.Month
		monthText := month.String()
		return func(b row, k int) row {
			if plan.Dated() && months[k] != month {
				month, monthText = months[k], months[k].String()
			}
			b = b.text(monthText, samples[k].String()).number(y[k]).number(w[k])
			b = b.number(predicted(served[k])).number(predicted(backtest[k])).text(names[folds[k]]).number(predicted(tuning[k]))
			if entities == nil {
				b = b.text("")
			} else {
				b = b.whole(int(entities[k]) + 1)
			}
			switch i := int(rows[k]); {
			case segments == nil:
			case i < segments.Len():
				b = b.text(cell(segments.String(i)))
			default:
				b = b.text("")
			}
			return b.end()
		}
	}
}

// byRow gives each of n rows its score, or NaN.
func byRow(scored []train.Scored, n int) []float64 {
	scores := slices.Repeat([]float64{math.NaN()}, n)
	for _, s := range scored {
		for i, row := range s.Fold.Test {
			scores[row] = s.Scores[i]
		}
	}
	return scores
}
