package report

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
)

// score writes a metric as finely as differences in it matter.
func score(m validation.Metric, v float64) string {
	switch m.Name {
	case "auc", "ks", "r2":
		return words.Fixed(v, 3)
	}
	return words.Digits(v, 4)
}

func scoreCells(r *validation.Result, s validation.Scores) []string {
	var cells []string
	for _, m := range metricsOf(r) {
		cells = append(cells, score(m, m.Of(s)))
	}
	return cells
}

func scoreHeads(r *validation.Result) []string {
	var heads []string
	for _, m := range metricsOf(r) {
		heads = append(heads, capital(m.Label))
	}
	return heads
}

// leadMetric is the figure that people ask for first.
func leadMetric(r *validation.Result) validation.Metric {
	return validation.MetricNamed(either(r, "auc", "r2"))
}

// either picks by the type of outcome.
func either[T any](r *validation.Result, binary, numeric T) T {
	if r.Spec.Outcome.Binary() {
		return binary
	}
	return numeric
}

// level writes a bad rate, or a mean outcome.
func level(r *validation.Result, v float64) string {
	return either(r, percent(v), words.Digits(v, 4))
}

func levelName(r *validation.Result) string {
	return either(r, "bad rate", "mean "+r.Spec.Outcome.Column)
}

// percent keeps its decimals, so that a column of them lines up.
func percent(share float64) string {
	if math.IsNaN(share) {
		return words.Undefined
	}
	if share != 0 && share < 0.01 {
		return words.Digits(100*share, 2) + "%"
	}
	return words.Fixed(100*share, 1) + "%"
}

func three(v float64) string { return words.Fixed(v, 3) }

func pValue(p float64) string {
	if p < 0.001 {
		return "< 0.001"
	}
	return three(p)
}

func interval(i validation.Interval, write func(float64) string) string {
	if math.IsNaN(i.Low + i.High) {
		return words.Undefined
	}
	return write(i.Low) + " to " + write(i.High)
}

func capital(s string) string {
	if s == "" {
		return s
	}
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// pathName names a candidate's method, with what tells it from others of that method.
func pathName(c validation.Candidate) string {
	parts := []string{spaced(c.Method)}
	if c.Method == spec.ElasticNet && !math.IsNaN(c.Alpha) {
		parts = append(parts, "alpha "+words.Trim(words.Digits(c.Alpha, 3)))
	}
	return strings.Join(append(parts, c.Settings...), ", ")
}

func candidateName(c validation.Candidate) string {
	if math.IsNaN(c.Lambda) {
		return pathName(c)
	}
	return pathName(c) + ", lambda " + words.Digits(c.Lambda, 3)
}

// foldName is a fold's first test month where those tell folds apart, and else its number.
func foldName(r *validation.Result, f validation.Fold) string {
	switch {
	case f.TestRows == 0:
		return capital(f.Name)
	case r.Spec.Validation.Scheme == spec.WalkForward:
		return f.TestFrom.String()
	}
	return "Fold " + f.Name
}
