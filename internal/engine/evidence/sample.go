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
	binary, logOdds       bool
	eta, prediction, y, w []float64
	entities              metrics.Clusters
	exposure              []float64
	shift                 float64
}

// sorted also returns each row's place in the input. Equal scores keep their order.
func (in Input) sorted() (sample, []int32) {
	order := metrics.Order(in.Scores)
	logOdds := in.Binary || in.Fraction
	all := sample{in.Binary, logOdds, in.Scores, metrics.Predictions(logOdds, in.Scores), in.Y, in.W, in.Entities, in.Exposure, in.Shift}
	return all.take(order), order
}

func (s sample) take(rows []int32) sample {
	return sample{
		binary:     s.binary,
		logOdds:    s.logOdds,
		eta:        table.Gather(s.eta, rows),
		prediction: table.Gather(s.prediction, rows),
		y:          table.Gather(s.y, rows),
		w:          table.Gather(s.w, rows),
		entities:   table.Gather(s.entities, rows),
		exposure:   table.Gather(s.exposure, rows),
		shift:      s.shift,
	}
}

// entitiesOf returns the entities of a range of the rows.
func (s sample) entitiesOf(from, to int) metrics.Clusters {
	if s.entities == nil {
		return nil
	}
	return s.entities[from:to]
}

// by gives the result for each level of the rows.
func (s sample) by(f table.Factor) []record.Slice {
	var found []record.Slice
	for _, g := range f.Groups(table.Sequence(len(s.y))) {
		slice, _ := s.take(g.Rows).summarise(g.Name)
		found = append(found, slice)
	}
	return found
}

// summarise gives the figures of the whole sample, and its performance.
func (s sample) summarise(name string) (record.Slice, metrics.Estimate) {
	performance := s.performance()
	b := s.band(0, len(s.y))
	result := record.Slice{
		Name: name, Rows: b.Rows, Bads: b.Bads, Predicted: b.Predicted, Unshifted: b.Unshifted, Observed: b.Observed, Interval: b.Interval,
		Scores:      s.scores(s.eta),
		AUCInterval: record.Interval{Low: math.NaN(), High: math.NaN()},
	}
	if s.binary {
		low, high := performance.Interval()
		result.AUCInterval = record.Interval{Low: math.Max(low, 0), High: math.Min(high, 1)}
	}
	return result, performance
}

// scores scores any model on the sample's rows, given its linear scores.
func (s sample) scores(eta []float64) metrics.Scores {
	return metrics.ScoresOf(s.binary, s.y, s.w, metrics.Scored(s.binary, s.logOdds, eta))
}

// band sums up a range of the rows.
func (s sample) band(from, to int) record.Band {
	y, w := s.y[from:to], s.w[from:to]
	b := record.Band{Rows: len(y), Predicted: stat.Mean(s.prediction[from:to], w), Observed: stat.Mean(y, w)}
	if s.binary {
		b.Bads = int(floats.Sum(y))
		b.Low, b.High = metrics.Wilson(b.Observed, s.entitiesOf(from, to).RateRows(y, w))
	} else {
		b.Low, b.High = s.entitiesOf(from, to).Mean(y, w).Interval()
		if s.logOdds {
			b.Low, b.High = max(b.Low, 0), min(b.High, 1)
		}
	}
	if s.shift != 0 {
		unshifted := make([]float64, len(y))
		for i, eta := range s.eta[from:to] {
			unshifted[i] = metrics.Logistic(eta - s.shift)
		}
		b.Unshifted = stat.Mean(unshifted, w)
	}
	return b
}

// performance estimates the AUC, or the mean squared error of a numeric outcome.
func (s sample) performance() metrics.Estimate {
	if s.binary {
		return s.entities.AUC(s.y, s.w, s.eta)
	}
	squares := s.residuals()
	floats.Mul(squares, squares)
	return s.entities.Mean(squares, s.w)
}

func (s sample) residuals() []float64 {
	return floats.SubTo(make([]float64, len(s.y)), s.y, s.prediction)
}

// against scores the baseline, and estimates the loss that the model saves on it.
func (s sample) against(baseline []float64) (scores metrics.Scores, lift, se float64) {
	loss := metrics.RowLogLoss
	if !s.binary {
		loss = func(y, prediction float64) float64 { return (y - prediction) * (y - prediction) }
	}
	theirs := metrics.Scored(s.binary, s.logOdds, baseline)
	ours := metrics.Scored(s.binary, s.logOdds, s.eta)
	saved := make([]float64, len(s.y))
	for i, y := range s.y {
		saved[i] = loss(y, theirs[i]) - loss(y, ours[i])
	}
	mean := s.entities.Mean(saved, s.w)
	return s.scores(baseline), mean.Value, math.Sqrt(mean.Variance)
}

func (s sample) addCalibration(e *record.Evidence) {
	e.Slope, e.Intercept = s.calibrationLine()
	variance := s.entities.SlopeVariance(s.logOdds, s.y, s.w, s.eta, e.Slope, e.Intercept)
	e.SlopeInterval.Low, e.SlopeInterval.High = metrics.Estimate{Value: e.Slope, Variance: variance}.Interval()
}

// calibrationLine regresses the outcome on the linear score (Cox 1958).
func (s sample) calibrationLine() (slope, intercept float64) {
	switch {
	case s.logOdds:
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
