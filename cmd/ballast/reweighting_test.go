package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func TestAReweightedRunShowsTheBooksOwnRateAndFailsAGate(t *testing.T) {
	loans := generatedLoans(t, 6000)
	run := func(outcome string) (printed string, holdout map[string]any) {
		out := t.TempDir()
		spec := save(t, "spec.yaml", "{name: pd, outcome: {column: default, known_after_months: 12"+outcome+"}, columns: {time: issued}, "+
			"features: {include: [dti]}, validation: {holdout_months: 12}, grid: [{method: unpenalized}]}")
		printed = succeed(t, "run", spec, "--data", loans, "--out", out).stdout
		var summary struct{ Holdout map[string]any }
		testkit.Equal(t, "error", json.Unmarshal([]byte(contents(t, filepath.Join(out, "summary.json"))), &summary), nil)
		return printed, summary.Holdout
	}
	_, plain := run("")
	printed, reweighted := run(", population_bad_rate: 0.005")
	own := plain["observed"].(float64)
	testkit.Near(t, "the book's own rate", reweighted["observed_in_book"].(float64), own, 1e-9)
	for _, want := range []string{"(" + words.Rate(own) + " in the book itself)", "Reweighting"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the run does not say %q:\n%s", want, printed)
		}
	}
}
