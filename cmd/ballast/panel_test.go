package main

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/examples"
	"github.com/ballast-risk/ballast/internal/engine/book"
)

func TestScoringAPanelComputesThePastAsTheRunDid(t *testing.T) {
	data := save(t, "panel.csv", string(book.CSV(book.Accounts(book.Options{Rows: 1080, Months: 36, Seed: 1, End: sampleEnd}))))
	out := t.TempDir()
	succeed(t, "run", save(t, "spec.yaml", examples.Behavioural), "--data", data, "--out", out, "--predictions")
	if report := contents(t, filepath.Join(out, "report.html")); !strings.Contains(report, "Vintage curves") || !strings.Contains(report, "Opened 2024-01 to 2024-06") {
		t.Error("the report has no vintage curves")
	}
	model := filepath.Join(out, "model.json")
	if got := invoke(t, "score", model, "--data", data); got.code == 0 || !strings.Contains(got.stderr, "utilisation_mean_last_6") || !strings.Contains(got.stderr, "--panel") {
		t.Errorf("without the past, scoring gives %+v", got)
	}
	predictions := func(text string) (column []string) {
		lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, line := range lines[1:] {
			column = append(column, line[slices.Index(lines[0], "prediction")])
		}
		return column
	}
	scored := predictions(succeed(t, "score", model, "--data", data, "--panel").stdout)
	compared := 0
	for row, want := range predictions(contents(t, filepath.Join(out, "predictions.csv"))) {
		if want == "" {
			continue
		}
		compared++
		if scored[row] != want {
			t.Fatalf("row %d scores %s, and the run had %s", row+1, scored[row], want)
		}
	}
	if 10*compared < 9*len(scored) {
		t.Errorf("only %d of %d rows were compared", compared, len(scored))
	}
}
