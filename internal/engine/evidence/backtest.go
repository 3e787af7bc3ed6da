package evidence

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// minTrainingShare is the share of the model's rows under which a backtest's fits
// are too unlike it to be held against it.
const minTrainingShare = 0.25

// BacktestShare is the mean size of the backtest's fits, as a share of the model's, weighted by the rows that each scored.
func BacktestShare(r *record.Result) float64 {
	var trained, tested float64
	for _, f := range r.BacktestFolds {
		trained += float64(f.TestRows) * float64(f.TrainRows)
		tested += float64(f.TestRows)
	}
	return trained / tested / float64(r.Final.TrainRows)
}

// HasUsableBacktest reports whether a run has a backtest that says what to expect of its model.
func HasUsableBacktest(r *record.Result) bool {
	return r.Backtest != nil && BacktestShare(r) >= minTrainingShare && !Thin(r.Spec.Outcome.Binary(), r.Backtest.Slice)
}

// BookRate undoes outcome.population_bad_rate: it turns a reweighted bad rate into the book's own.
func BookRate(r *record.Result, reweighted float64) float64 {
	return reweighted / (reweighted + (1-reweighted)/r.Reference.Goods)
}

// Latest sums up the last three months of some dated rows, or as many more as it takes to hold 100 events.
func Latest(in Input, months []record.Slice) record.Slice {
	const minMonths, minEvents = 3, 100
	var from table.Month
	var rows, bads int
	for i, month := range slices.Backward(months) {
		from, _ = table.ParseMonth(month.Name)
		rows += month.Rows
		bads += month.Bads
		if len(months)-i >= minMonths && events(in.Binary, rows, bads) >= minEvents {
			break
		}
	}
	latest := slices.DeleteFunc(table.Sequence(len(in.Y)), func(i int32) bool { return in.Months[i] < from })
	sample, _ := in.take(latest).sorted()
	slice, _ := sample.summarise(words.Period(from, slices.Max(in.Months)))
	return slice
}

// events is metrics.Events, or every row of a numeric outcome.
func events(binary bool, rows, bads int) int {
	if binary {
		return metrics.Events(rows, bads)
	}
	return rows
}
