package model_test

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Each variable has a mean of 0 and a coefficient of 1, so its value is its excess.
func TestReasonsAreMaterialAndEachTextIsGivenOnce(t *testing.T) {
	variables := strings.Fields("late_30 a late_60 b c d")
	data := &table.Table{}
	for _, name := range variables {
		data.Columns = append(data.Columns, table.NewNumbers(name, []float64{-1, 1}))
	}
	data.Columns = append(data.Columns, table.NewNumbers("y", []float64{0, 1}))
	m := build("outcome: {column: y}\nfeatures: {rules: {late_*: {reason: Late}}}", data, 0, func(features.Term) float64 { return 1 })
	for want, values := range map[string][]float64{
		"late_60 a b c": {0.5, 0.7, 0.9, 0.3, 0.2, 0.1},
		"late_30 a b c": {0.9, 0.7, 0.8, 0.3, 0.2, 0.1},
		"a b":           {0.002, 0.7, 0, 0.035, 0.034, -1}, // one point is ln(2)/20, or 0.0347
		"":              {0.002, 0.01, 0, 0, 0, 0},
		"b":             {0.01, 0.01, 0.01, 0.02, 0.01, 0.01},
	} {
		record := map[string]any{}
		for j, name := range variables {
			record[name] = values[j]
		}
		var got []string
		for _, r := range must(m.ScoreRecords([]map[string]any{record}))[0].Reasons {
			got = append(got, r.Variable)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%v: the reasons are %q, want %q", values, got, want)
		}
	}
}
