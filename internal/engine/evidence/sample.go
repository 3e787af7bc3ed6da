package evidence

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// sample is tested rows from the lowest score to the highest. Sorting once
// serves every curve, and leaves every group of the rows sorted too.
type sample struct {
	binary                bool
	eta, prediction, y, w []float64
}

// sorted also returns each row's place in the input. Equal scores keep their order.
func (in Input) sorted() (sample, []int32) {
	order := metrics.Order(in.Scores)
	eta := table.Gather(in.Scores, order)
	return sample{in.Binary, eta, metrics.Predictions(in.Binary, eta), table.Gather(in.Y, order), table.Gather(in.W, order)}, order
}

func (s sample) take(rows []int32) sample {
	return sample{s.binary, table.Gather(s.eta, rows), table.Gather(s.prediction, rows), table.Gather(s.y, rows), table.Gather(s.w, rows)}
}

// by gives the result for each level of the rows.
func (s sample) by(f table.Factor) []record.Slice {
	var found []record.Slice
	for _, g := range f.Groups(table.Sequence(len(s.y))) {
		found = append(found, s.take(g.Rows).slice(g.Name))
	}
	return found
}

func (s sample) slice(name string) record.Slice {
	b := s.band(0, len(s.y))
	result := record.Slice{
		Name: name, Rows: b.Rows, Bads: b.Bads, Predicted: b.Predicted, Observed: b.Observed, Interval: b.Interval,
		Scores:      metrics.ScoresOf(s.binary, s.y, s.w, s.eta),
		AUCInterval: record.Interval{Low: math.NaN(), High: math.NaN()},
	}
	if s.binary {
		low, high := metrics.DeLong(s.y, s.w, s.eta).Interval()
		result.AUCInterval = record.Interval{Low: math.Max(low, 0), High: math.Min(high, 1)}
	}
	return result
}

// band sums up a range of the rows.
func (s sample) band(from, to int) record.Band {
	y, w := s.y[from:to], s.w[from:to]
	b := record.Band{Rows: len(y), Predicted: stat.Mean(s.prediction[from:to], w), Observed: stat.Mean(y, w)}
	if s.binary {
		b.Bads = int(floats.Sum(y))
		b.Low, b.High = metrics.Wilson(b.Observed, metrics.EffectiveRows(w))
	} else {
		b.Low, b.High = metrics.EstimateMean(y, w).Interval()
	}
	return b
}

// performance estimates the AUC, or the mean squared error of a numeric outcome.
func (s sample) performance() metrics.Estimate {
	if s.binary {
		return metrics.DeLong(s.y, s.w, s.eta)
	}
	squares := s.residuals()
	floats.Mul(squares, squares)
	return metrics.EstimateMean(squares, s.w)
}

func (s sample) residuals() []float64 { return floats.SubTo(make([]float64, len(s.y)), s.y, s.eta) }

// against scores the baseline, and estimates the loss that the model saves on it.
func (s sample) against(baseline []float64) (scores metrics.Scores, lift, se float64) {
	loss := metrics.RowLogLoss
	if !s.binary {
		loss = func(y, eta float64) float64 { return (y - eta) * (y - eta) }
	}
	saved := make([]float64, len(s.y))
	for i, y := range s.y {
		saved[i] = loss(y, baseline[i]) - loss(y, s.eta[i])
	}
	mean := metrics.EstimateMean(saved, s.w)
	return metrics.ScoresOf(s.binary, s.y, s.w, baseline), mean.Value, math.Sqrt(mean.Variance)
}

// calibrationLine regresses the outcome on the linear score (Cox 1958).
func (s sample) calibrationLine() (slope, intercept float64) {
	switch {
	case s.binary:
		return metrics.Calibration(s.y, s.w, s.eta)
	case s.eta[0] == s.eta[len(s.eta)-1]:
		return math.NaN(), math.NaN()
	}
	meanEta, meanY := stat.Mean(s.eta, s.w), stat.Mean(s.y, s.w)
	var cross, square float64
	for i, eta := range s.eta {
		cross += s.w[i] * (eta - meanEta) * (s.y[i] - meanY)
		square += s.w[i] * (eta - meanEta) * (eta - meanEta)
	}
	return cross / square, meanY - cross/square*meanEta
}
