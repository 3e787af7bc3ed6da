package metrics

import (
	"math"
	"slices"
)

// Scores is how well one model predicts some rows. The first four are for a
// binary outcome and the rest for a numeric one; an undefined score is NaN.
type Scores struct {
	AUC, KS, LogLoss, Brier float64
	MSE, MAE, R2            float64
}

// NoScores returns scores that are all undefined.
func NoScores() Scores {
	nan := math.NaN()
	return Scores{nan, nan, nan, nan, nan, nan, nan}
}

// Scorer scores any number of models on the same rows.
type Scorer struct {
	y, w     []float64
	ranker   *Ranker // nil for a numeric outcome
	variance float64
}

// NewScorer takes the rows' outcomes and weights.
func NewScorer(binary bool, y, w []float64) Scorer {
	if binary {
		return Scorer{ranker: NewRanker(y, w)}
	}
	return Scorer{y: y, w: w, variance: Variance(y, w)}
}

// Scores takes a model's predictions of a number. For a binary outcome it takes its log odds,
// with the log loss and the Brier score, which a solver gets from the same pass.
func (r Scorer) Scores(eta []float64, logLoss, brier float64) Scores {
	s := NoScores()
	if r.ranker != nil {
		s.AUC, s.KS = r.ranker.Rank(eta)
		s.LogLoss = logLoss
		s.Brier = brier
		return s
	}
	s.MSE, s.MAE = Errors(r.y, r.w, eta)
	if r.variance > 0 {
		s.R2 = 1 - s.MSE/r.variance
	}
	return s
}

// Scored turns linear scores into what Scores and ScoresOf take: a fraction's log odds become its predictions.
func Scored(binary, logOdds bool, eta []float64) []float64 {
	return Predictions(logOdds && !binary, eta)
}

// ScoresOf scores one model, given its log odds of a binary outcome or its predictions of any other.
func ScoresOf(binary bool, y, w, eta []float64) Scores {
	var logLoss, brier float64
	if binary {
		logLoss = LogLoss(y, w, eta)
		brier = Brier(y, w, eta)
	}
	return NewScorer(binary, y, w).Scores(eta, logLoss, brier)
}

// Metric is one of the Scores.
type Metric struct {
	Name  string // in specs and files
	Label string // in a sentence
	Loss  bool   // whether lower is better

	field func(*Scores) *float64
}

var (
	binaryMetrics = []Metric{
		{"auc", "AUC", false, func(s *Scores) *float64 { return &s.AUC }},
		{"ks", "KS", false, func(s *Scores) *float64 { return &s.KS }},
		{"log_loss", "log loss", true, func(s *Scores) *float64 { return &s.LogLoss }},
		{"brier", "Brier score", true, func(s *Scores) *float64 { return &s.Brier }},
	}
	numericMetrics = []Metric{
		{"mse", "MSE", true, func(s *Scores) *float64 { return &s.MSE }},
		{"mae", "MAE", true, func(s *Scores) *float64 { return &s.MAE }},
		{"r2", "R2", false, func(s *Scores) *float64 { return &s.R2 }},
	}
	allMetrics = slices.Concat(binaryMetrics, numericMetrics)
)

// ForOutcome lists the metrics of a type of outcome, in the order of the files.
func ForOutcome(binary bool) []Metric {
	if binary {
		return slices.Clone(binaryMetrics)
	}
	return slices.Clone(numericMetrics)
}

// Named returns the metric that a checked spec selects by.
func Named(name string) Metric {
	return allMetrics[slices.IndexFunc(allMetrics, func(m Metric) bool { return m.Name == name })]
}

// Of returns the metric's value among the scores.
func (m Metric) Of(s Scores) float64 { return *m.field(&s) }

// At is Of for a loop over many scores, which it does not copy.
func (m Metric) At(s *Scores) float64 { return *m.field(s) }

// Shortfall is how much worse the value a is than b.
func (m Metric) Shortfall(a, b float64) float64 {
	if m.Loss {
		return a - b
	}
	return -(a - b)
}

// MeanScores averages each score over those in which it is defined.
func MeanScores(all []Scores) Scores {
	var means Scores
	values := make([]float64, len(all))
	for _, m := range allMetrics {
		for i := range all {
			values[i] = m.At(&all[i])
		}
		*m.field(&means), _ = MeanAndError(slices.DeleteFunc(values, math.IsNaN))
	}
	return means
}
