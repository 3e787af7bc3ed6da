package validation

import "slices"

// Metric is one of the Scores.
type Metric struct {
	Name  string // in specs and files
	Label string // in a sentence
	Loss  bool   // whether lower is better

	place int // among the fields of Scores
}

var (
	binaryMetrics = []Metric{
		{"auc", "AUC", false, 0},
		{"ks", "KS", false, 1},
		{"log_loss", "log loss", true, 2},
		{"brier", "Brier score", true, 3},
	}
	numericMetrics = []Metric{
		{"mse", "MSE", true, 4},
		{"mae", "MAE", true, 5},
		{"r2", "R2", false, 6},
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

func (m Metric) field(s *Scores) *float64 {
	return [...]*float64{&s.AUC, &s.KS, &s.LogLoss, &s.Brier, &s.MSE, &s.MAE, &s.R2}[m.place]
}

// behind is how much worse a is than b.
func (m Metric) behind(a, b float64) float64 {
	if m.Loss {
		return a - b
	}
	return -(a - b)
}
