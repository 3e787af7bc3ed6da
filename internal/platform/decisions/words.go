package decisions

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Summary describes the settings to a reader.
func (s Settings) Summary(alias string) string {
	kept := "Decisions are kept for " + words.Count(s.KeepDays, "day") + "."
	switch {
	case !s.Log:
		return fmt.Sprintf("The decision log of %s is off. %s", alias, kept)
	case s.Shadow == nil:
		return fmt.Sprintf("The decision log of %s is on, with no shadow. %s", alias, kept)
	}
	return fmt.Sprintf("The decision log of %s is on, with version %d in the shadow. %s", alias, *s.Shadow, kept)
}

// Summary gives the prediction, the score and the grade.
func (d Decision) Summary() string { return summary(d.Prediction, d.Score, d.Grade) }

// InputLines writes each input as "name: value", in order of name, with text in quotes.
func (d Decision) InputLines() (lines []string) {
	var inputs map[string]any
	decoder := json.NewDecoder(bytes.NewReader(d.Inputs))
	decoder.UseNumber()
	if decoder.Decode(&inputs) != nil {
		return []string{string(d.Inputs)}
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		switch value := inputs[name].(type) {
		case nil:
			lines = append(lines, name+": blank")
		case string:
			lines = append(lines, fmt.Sprintf("%s: %q", name, value))
		default:
			lines = append(lines, fmt.Sprintf("%s: %v", name, value))
		}
	}
	return lines
}

// Summary gives the prediction, the score and the grade, or why there are none.
func (s ShadowScore) Summary() string {
	if s.Prediction == nil {
		return "not scored, because " + s.Error
	}
	return summary(*s.Prediction, s.Score, s.Grade)
}

func summary(prediction float64, score *float64, grade string) string {
	if score == nil {
		return "prediction " + words.Digits(prediction, 4)
	}
	return fmt.Sprintf("PD %s, score %s, grade %s", words.Rate(prediction), words.Fixed(*score, 0), grade)
}

// Sentences describe a comparison to a reader.
func (c Comparison) Sentences() (lines []string) {
	if c.Scored > 0 {
		lines = append(lines, fmt.Sprintf("On its latest %s, it predicted %s on average where version %d predicted %s. The two differ by %s on average, and their correlation is %s.",
			words.Count(c.Scored, "record"), words.Digits(metrics.OrNaN(c.MeanShadow), 3), c.Version, words.Digits(metrics.OrNaN(c.MeanServed), 3),
			words.Digits(metrics.OrNaN(c.MeanGap), 3), words.Metric(metrics.OrNaN(c.Correlation))))
	}
	if c.Failed > 0 {
		lines = append(lines, fmt.Sprintf("It could not score %s. One failure was: %s.", words.Count(c.Failed, "record"), c.Error))
	}
	o := c.Outcomes
	if o == nil || o.Gain == nil {
		return append(lines, "Too few of its records have outcomes to say which is better.")
	}
	return append(lines, fmt.Sprintf("On %s with outcomes, its %s is %s against %s (p = %s).", words.Count(o.Served.Rows, "row"),
		strings.ToUpper(o.Served.Metric), words.Metric(metrics.OrNaN(o.Shadow.Value)), words.Metric(metrics.OrNaN(o.Served.Value)), words.Fixed(metrics.OrNaN(o.P), 3)))
}
