package validation

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// sample is tested rows from the lowest score to the highest. Sorting once
// serves every curve, and leaves every group of the rows sorted too.
type sample struct {
	binary                bool
	eta, prediction, y, w []float64
}

func (b *book) sample(rows []int32, eta []float64) sample {
	binary := b.spec.Outcome.Binary()
	return sample{binary, eta, predictions(binary, eta), table.Gather(b.y, rows), table.Gather(b.w, rows)}
}

// predictions turns linear scores into probabilities, or leaves them as the numbers predicted.
func predictions(binary bool, eta []float64) []float64 {
	if !binary {
		return eta
	}
	pd := make([]float64, len(eta))
	for i := range eta {
		pd[i] = metrics.Logistic(eta[i])
	}
	return pd
}

// byScore returns some rows from the lowest score to the highest, and their scores.
func byScore(rows []int32, eta []float64) ([]int32, []float64) {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Compare(eta[i], eta[j]) })
	return rows, table.Gather(eta, rows)
}

// evidence judges the rising scores of rows that the model had not seen, beside
// those of the intercept-only model.
func (p *plan) evidence(rows []int32, eta, baseline []float64) *Evidence {
	if len(rows) == 0 {
		return nil
	}
	s := p.sample(rows, eta)

	e, card := &Evidence{}, new(model.Scorecard(p.spec.Scorecard))
	jobs := []func(){
		func() { e.Slice = s.slice("") },
		func() { e.Performance = s.performance() },
		func() { e.Slope, e.Intercept = s.calibrationLine() },
		func() { e.Baseline, e.Lift, e.LiftSE = s.against(baseline) },
		func() {
			if e.Calibration = s.tenths(); s.binary {
				e.ROC, e.Grades, e.Cutoffs = s.roc(), s.grades(card), s.cutoffs(card)
			} else {
				e.ResidualQuantiles = s.residualQuantiles()
			}
		},
	}
	if p.dated() {
		months := table.Gather(p.months, rows)
		e.From, e.To = slices.Min(months), slices.Max(months)
		jobs = append(jobs, func() { e.Months = s.by(monthValues(months, e.From, e.To)) })
	}
	if name := p.spec.Columns.Region; name != "" {
		jobs = append(jobs, func() { e.Regions = s.by(labelValues(p.columns[name], rows)) })
	}
	e.Audit = make([]Breakdown, len(p.spec.Columns.Audit))
	for i, name := range p.spec.Columns.Audit {
		jobs = append(jobs, func() { e.Audit[i] = Breakdown{name, s.by(auditValues(p.columns[name], rows))} })
	}
	parallel.Do(jobs...)
	return e
}

// by gives the result for each value of the rows.
func (s sample) by(v values) []Slice {
	var found []Slice
	for _, g := range groupRows(v, table.Sequence(len(s.y))) {
		part := sample{s.binary, table.Gather(s.eta, g.rows), table.Gather(s.prediction, g.rows), table.Gather(s.y, g.rows), table.Gather(s.w, g.rows)}
		found = append(found, part.slice(g.name))
	}
	return found
}

func (s sample) slice(name string) Slice {
	b, nan := s.band(0, len(s.y)), math.NaN()
	result := Slice{
		Name: name, Rows: b.Rows, Bads: b.Bads, Scores: scoresOf(s.binary, s.eta, s.y, s.w), AUCInterval: Interval{nan, nan},
		Predicted: b.Predicted, Observed: b.Observed, Interval: b.Interval,
	}
	if s.binary {
		lo, hi := metrics.DeLong(s.y, s.w, s.eta).Interval()
		result.AUCInterval = Interval{math.Max(lo, 0), math.Min(hi, 1)}
	}
	return result
}

// band sums up a range of the rows. A bad rate gets Wilson's interval, which
// stays honest where there are few bads or none.
func (s sample) band(from, to int) Band {
	y, w := s.y[from:to], s.w[from:to]
	b := Band{Rows: len(y), Predicted: stat.Mean(s.prediction[from:to], w), Observed: stat.Mean(y, w)}
	if !s.binary {
		b.Low, b.High = EstimateMean(y, w).Interval()
		return b
	}
	const z = 1.959963984540054
	n, rate := effectiveRows(w), b.Observed
	centre, half := rate+z*z/(2*n), z*math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	b.Bads, b.Low, b.High = int(floats.Sum(y)), max(0, (centre-half)/(1+z*z/n)), min(1, (centre+half)/(1+z*z/n))
	return b
}

// effectiveRows is how many equally weighted rows would be as precise.
func effectiveRows(w []float64) float64 {
	total := floats.Sum(w)
	return total * total / floats.Dot(w, w)
}

// EstimateMean returns a weighted mean with its variance, which needs two rows.
func EstimateMean(x, w []float64) metrics.Estimate {
	mean, total, n := stat.Mean(x, w), floats.Sum(w), float64(len(x))
	if n < 2 {
		return metrics.Estimate{Value: mean, Variance: math.NaN()}
	}
	squares := 0.0
	for i := range x {
		d := w[i] / total * (x[i] - mean)
		squares += d * d
	}
	return metrics.Estimate{Value: mean, Variance: squares * n / (n - 1)}
}

// against scores the baseline, and estimates the loss that the model saves on it.
func (s sample) against(baseline []float64) (scores Scores, lift, se float64) {
	loss := metrics.RowLogLoss
	if !s.binary {
		loss = func(y, eta float64) float64 { return (y - eta) * (y - eta) }
	}
	saved := make([]float64, len(s.y))
	for i, y := range s.y {
		saved[i] = loss(y, baseline[i]) - loss(y, s.eta[i])
	}
	mean := EstimateMean(saved, s.w)
	return scoresOf(s.binary, baseline, s.y, s.w), mean.Value, math.Sqrt(mean.Variance)
}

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
