// Package report shows a run to a validator: as one HTML file that opens
// offline, and as sections that a page can hold.
package report

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/web/chart"
)

//go:embed report.css
var ownCSS string

// CSS styles the sections and their charts.
var CSS = ownCSS + chart.CSS

// Write writes the whole report. The same result gives the same bytes.
func Write(w io.Writer, r *validation.Result) error {
	return document(r).Render(context.Background(), w)
}

type section struct {
	id, title string
	body      func(*validation.Result) templ.Component
	shown     bool
}

// sections lists the parts that this run has something to say in.
func sections(r *validation.Result) []section {
	return slices.DeleteFunc([]section{
		{"verdict", "Verdict", verdictSection, true},
		{"data", "Data and folds", dataSection, true},
		{"performance", "Performance", performanceSection, len(tests(r)) > 0},
		{"selection", "Selection", selectionSection, len(r.Folds) > 1},
		{"trees", "Boosted trees", treesSection, r.Benchmark != nil},
		{"stability", "Stability", stabilitySection, len(r.Folds) > 1 && len(r.Stability.Variables) > 0},
		{"variables", "Variables", variablesSection, len(r.Model.Predictors) > 0},
		{"dropped", "Left out", droppedSection, len(r.Model.Dropped) > 0},
		{"limits", "Limits and settings", limitsSection, true},
	}, func(s section) bool { return !s.shown })
}

// sheet is a table of text. Its first Labels columns are words, and the rest figures.
type sheet struct {
	Labels int
	Head   []string
	Rows   []line
	Meters []float64 // if any, drawn after the first rows
}

type line struct {
	Cells  []string
	Marked bool
}

func (s *sheet) add(marked bool, cells ...string) { s.Rows = append(s.Rows, line{cells, marked}) }

// fact is a named figure, with a note on how to read it.
type fact struct{ Name, Value, Note string }

func metricsOf(r *validation.Result) []validation.Metric {
	return validation.Metrics(r.Spec.Outcome.Binary())
}

// selected is the index of the selected candidate.
func selected(r *validation.Result) int { return r.Selected.Candidate - 1 }

// testedFolds leaves out the final fit.
func testedFolds(r *validation.Result) []validation.Fold { return r.Folds[:len(r.Folds)-1] }

// settings writes the spec with a line for each top-level key, which is valid YAML.
func settings(r *validation.Result) (string, error) {
	var keys map[string]json.RawMessage
	data, err := json.Marshal(r.Spec)
	if err == nil {
		err = json.Unmarshal(data, &keys)
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		fmt.Fprintf(&text, "%s: %s\n", key, keys[key])
	}
	return text.String(), err
}
