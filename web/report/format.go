package report

import (
	"cmp"
	"math"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// score writes a metric as finely as differences in it matter.
func score(m metrics.Metric, v float64) string {
	if m.Loss {
		return words.Digits(v, 4)
	}
	return words.Metric(v)
}

// scoreWithInterval adds the 95% interval of an AUC, where there is one.
func scoreWithInterval(m metrics.Metric, s record.Slice) string {
	if m.Name == "auc" && s.AUCInterval.Low < s.AUCInterval.High {
		return words.Metric(s.AUC) + " (95% interval " + interval(s.AUCInterval, words.Metric) + ")"
	}
	return score(m, m.Of(s.Scores))
}

// heldOut says how many rows some evidence has, and of which months.
func heldOut(e *record.Evidence) string {
	if e.From == 0 {
		return words.Count(e.Rows, "row")
	}
	return words.Count(e.Rows, "row") + " from " + words.Period(e.From, e.To)
}

func scoreCells(r *record.Result, s metrics.Scores) []string {
	var cells []string
	for _, m := range metricsOf(r) {
		cells = append(cells, score(m, m.Of(s)))
	}
	return cells
}

func scoreHeads(r *record.Result) []string {
	var heads []string
	for _, m := range metricsOf(r) {
		heads = append(heads, words.Capital(m.Label))
	}
	return heads
}

// leadMetric is the figure that people ask for first.
func leadMetric(r *record.Result) metrics.Metric {
	return metrics.Named(either(r, "auc", "r2"))
}

// secondMetric is the one that they ask for next.
func secondMetric(r *record.Result) metrics.Metric {
	return metrics.Named(either(r, "ks", "mae"))
}

// either picks by the type of outcome.
func either[T any](r *record.Result, binary, numeric T) T {
	if r.Spec.Outcome.Binary() {
		return binary
	}
	return numeric
}

// byLink picks by whether the model's linear score is the log odds of its prediction.
func byLink(r *record.Result, logOdds, identity string) string {
	if r.Spec.Outcome.LogOdds() {
		return logOdds
	}
	return identity
}

// level writes a bad rate, or a mean outcome.
func level(r *record.Result, v float64) string {
	return words.MeanOutcome(v, r.Spec.Outcome.Binary())
}

func levelName(r *record.Result) string {
	return either(r, "bad rate", "mean "+r.Spec.Outcome.Column)
}

func pValue(p float64) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return words.Metric(p)
}

func interval(i record.Interval, write func(float64) string) string {
	if math.IsNaN(i.Low + i.High) {
		return words.Undefined
	}
	return write(i.Low) + " to " + write(i.High)
}

var methodNames = map[string]string{spec.L1MinusL2: "L1 minus L2", spec.RLS: "RLS"}

// pathName names a candidate's method, with what tells it from others of that method.
func pathName(c *record.Candidate) string {
	parts := []string{cmp.Or(methodNames[c.Method], words.Spaced(c.Method))}
	if c.Method == spec.ElasticNet && !math.IsNaN(c.Alpha) {
		parts = append(parts, "alpha "+words.Short(c.Alpha, 3))
	}
	return strings.Join(append(parts, c.Settings...), ", ")
}

func candidateName(c *record.Candidate) string {
	if math.IsNaN(c.Lambda) {
		return pathName(c)
	}
	return pathName(c) + ", lambda " + words.Digits(c.Lambda, 3)
}

// foldName is a fold's first test month where those tell folds apart, and else its number.
func foldName(r *record.Result, f record.Fold) string {
	switch {
	case f.TestRows == 0:
		return words.Capital(f.Name)
	case r.Scheme == spec.WalkForward:
		return f.TestFrom.String()
	}
	return "Fold " + f.Name
}
