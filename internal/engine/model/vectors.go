package model

import (
	"fmt"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// TestVector is a made-up record and its prediction, for checking a port.
type TestVector struct {
	Record     map[string]any `json:"record"`
	Prediction float64        `json:"prediction"`
}

// testVectors makes records that between them reach every bin of every
// predictor. Each predictor starts at another place, to mix the cases.
func (m *Model) testVectors() []TestVector {
	probes, count := make([][]any, len(m.Predictors)), 1
	for j := range m.Predictors {
		probes[j] = m.Predictors[j].probes()
		count = max(count, len(probes[j]))
	}
	tests := []TestVector{}
	for i := range count {
		record := map[string]any{}
		for j, p := range m.Predictors {
			record[p.Name] = probes[j][(i+j)%len(probes[j])]
		}
		if results, err := m.ScoreRecords([]map[string]any{record}); err == nil {
			tests = append(tests, TestVector{record, results[0].Prediction})
		}
	}
	return tests
}

// probes lists a raw value for each bin, each cut itself, and a blank.
func (p *Predictor) probes() []any {
	values := []any{nil}
	if p.Type == table.Text {
		for _, b := range p.Bins {
			if len(b.Levels) > 0 {
				values = append(values, b.Levels[0])
			}
		}
		return append(values, "an unseen level")
	}
	if r := p.Range; r != nil {
		values = append(values, r.Min)
		if p.Encoding == features.Linear {
			values = append(values, p.Fill, r.Max)
		}
	}
	for _, list := range [][]float64{p.Cuts, p.Special} {
		for _, x := range list {
			values = append(values, x)
		}
	}
	return values
}

func (m *Model) runTests() error {
	for i, test := range m.Tests {
		results, err := m.ScoreRecords([]map[string]any{test.Record})
		if err != nil {
			return fmt.Errorf("test vector %d: %w", i+1, err)
		}
		if got := results[0].Prediction; math.Abs(got-test.Prediction) > 1e-9*max(1, math.Abs(got)) {
			return fmt.Errorf("test vector %d predicts %v, not %v", i+1, got, test.Prediction)
		}
	}
	return nil
}
