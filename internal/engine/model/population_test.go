package model_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestRowsOutsideThePopulationAreWarned(t *testing.T) {
	data := must(table.New(table.NewNumbers("term", []float64{36, 36}), table.NewNumbers("dti", []float64{10, 30}),
		table.NewNumbers("y", []float64{0, 1})))
	m := build("outcome: {column: y}\nrows: {where: {term: [36]}}", data, 0, func(features.Term) float64 { return 0.1 })
	if m.Format != 2 || small().Format != 1 || bytes.Contains(small().JSON(), []byte("population")) || len(m.Inputs()) != 1 {
		t.Fatalf("the formats are %d and %d, and the inputs %v", m.Format, small().Format, m.Inputs())
	}
	for term, want := range map[any]int{36.0: 0, json.Number("36.0"): 0, " 36": 0, 60.0: 1, "60": 1, nil: 1} {
		results := must(m.ScoreRecords([]map[string]any{{"dti": 20.0}, {"dti": 20.0, "term": term}}))
		if len(results[0].Warnings) != 0 || len(results[1].Warnings) != want || results[0].Prediction != results[1].Prediction {
			t.Errorf("term %v: %+v", term, results)
		}
	}
	for file, want := range map[string][]string{
		"dti\n20\n21\n":                   nil,
		"dti,term\n20,36\n20,60\n21,60\n": {"term is outside the model's population, which has only 36 (2 of 3 rows)"},
	} {
		rows, _, err := formats.Read(t.Context(), strings.NewReader(file), m.ReadOptions())
		if err != nil {
			t.Fatal(err)
		}
		if got := must(m.WriteScores(io.Discard, rows, false)); !slices.Equal(got, want) {
			t.Errorf("%q: warnings = %q, want %q", file, got, want)
		}
	}
}
