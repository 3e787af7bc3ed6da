package validation

import "slices"

// Metric is one of the Scores.
type Metric struct {
	Name  string // in specs and files
	Label string // in a sentence

	field func(*Scores) *float64
	sign  float64 // 1 where lower is better, and -1 where higher is
}

var (
	binaryMetrics = []Metric{
		{"auc", "AUC", func(s *Scores) *float64 { return &s.AUC }, -1},
		{"ks", "KS", func(s *Scores) *float64 { return &s.KS }, -1},
		{"log_loss", "log loss", func(s *Scores) *float64 { return &s.LogLoss }, 1},
		{"brier", "Brier score", func(s *Scores) *float64 { return &s.Brier }, 1},
	}
	numericMetrics = []Metric{
		{"mse", "MSE", func(s *Scores) *float64 { return &s.MSE }, 1},
		{"mae", "MAE", func(s *Scores) *float64 { return &s.MAE }, 1},
		{"r2", "R2", func(s *Scores) *float64 { return &s.R2 }, -1},
	}
	allMetrics = slices.Concat(binaryMetrics, numericMetrics)
)

// Metrics lists the metrics of a type of outcome, in the order of the files.
func Metrics(binary bool) []Metric {
	if binary {
		return slices.Clone(binaryMetrics)
	}
	return slices.Clone(numericMetrics)
}

// MetricNamed returns the metric that a checked spec selects by.
func MetricNamed(name string) Metric {
	return allMetrics[slices.IndexFunc(allMetrics, func(m Metric) bool { return m.Name == name })]
}

// Of returns the metric's value among the scores.
func (m Metric) Of(s Scores) float64 { return *m.field(&s) }
