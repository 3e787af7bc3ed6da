package report

import (
	"cmp"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
)

// Score writes a metric as finely as differences in it matter.
func Score(m validation.Metric, v float64) string {
	if isLoss(m) {
		return words.Digits(v, 4)
	}
	return three(v)
}

// isLoss says whether lower is better.
func isLoss(m validation.Metric) bool { return m.Name != "auc" && m.Name != "ks" && m.Name != "r2" }

// scoreWithInterval adds the 95% interval of an AUC, where there is one.
func scoreWithInterval(m validation.Metric, s validation.Slice) string {
	if m.Name == "auc" && s.AUCInterval.Low < s.AUCInterval.High {
		return three(s.AUC) + " (95% interval " + interval(s.AUCInterval, three) + ")"
	}
	return Score(m, m.Of(s.Scores))
}

// heldOut says how many rows some evidence has, and of which months.
func heldOut(e *validation.Evidence) string {
	if e.From == 0 {
		return words.Count(e.Rows, "row")
	}
	return words.Count(e.Rows, "row") + " from " + words.Period(e.From, e.To)
}

func scoreCells(r *validation.Result, s validation.Scores) []string {
	var cells []string
	for _, m := range metricsOf(r) {
		cells = append(cells, Score(m, m.Of(s)))
	}
	return cells
}

func scoreHeads(r *validation.Result) []string {
	var heads []string
	for _, m := range metricsOf(r) {
		heads = append(heads, Capital(m.Label))
	}
	return heads
}

// leadMetric is the figure that people ask for first.
func leadMetric(r *validation.Result) validation.Metric {
	return validation.MetricNamed(either(r, "auc", "r2"))
}

// secondMetric is the one that they ask for next.
func secondMetric(r *validation.Result) validation.Metric {
	return validation.MetricNamed(either(r, "ks", "mae"))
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
	return either(r, Percent(v), words.Digits(v, 4))
}

func levelName(r *validation.Result) string {
	return either(r, "bad rate", "mean "+r.Spec.Outcome.Column)
}

// Percent keeps its decimals, so that a column of them lines up.
func Percent(share float64) string {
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

// Capital starts a text with a capital letter.
func Capital(s string) string {
	if s == "" {
		return s
	}
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

// Spaced writes a key such as elastic_net as words.
func Spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

var methodNames = map[string]string{spec.L1MinusL2: "L1 minus L2", spec.RLS: "RLS"}

// pathName names a candidate's method, with what tells it from others of that method.
func pathName(c validation.Candidate) string {
	parts := []string{cmp.Or(methodNames[c.Method], Spaced(c.Method))}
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
		return Capital(f.Name)
	case r.Spec.Validation.Scheme == spec.WalkForward:
		return f.TestFrom.String()
	}
	return "Fold " + f.Name
}

// Moment writes a time alike for every reader.
func Moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
