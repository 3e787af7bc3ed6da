package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// TestVector is a made-up record and its prediction, for checking a port.
type TestVector struct {
	Record     map[string]any `json:"record"`
	Prediction float64        `json:"prediction"`
}

// testVectors makes records that between them reach every bin of every predictor
// of a raw field, and try each source. Each input starts at another place, to mix the cases.
func (m *Model) testVectors() []TestVector {
	probes := make([][]any, len(m.inputs))
	count := 1
	for k, in := range m.inputs {
		for _, p := range in.predictors {
			probes[k] = append(probes[k], p.probes()...)
		}
		if in.source != nil {
			probes[k] = append(probes[k], in.source.probes()...)
		}
		count = max(count, len(probes[k]))
	}
	tests := []TestVector{}
	for i := range count {
		record := map[string]any{}
		for k, in := range m.inputs {
			record[in.Name] = probes[k][(i+k)%len(probes[k])]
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
	switch {
	case p.Range != nil:
		values = append(values, p.Range.Min)
		if p.Encoding == features.Linear {
			values = append(values, p.Fill, p.Range.Max)
		}
	case len(p.Cuts) > 0: // an imported table has no range
		values = append(values, p.Cuts[0]-1-math.Abs(p.Cuts[0]))
	default:
		values = append(values, 0.0, 1.0)
	}
	for _, x := range slices.Concat(p.Cuts, p.Special) {
		values = append(values, x)
	}
	return values
}

// probes lists a blank and some values of a source. Most are not blank, since one blank makes a whole expression so.
func (s *Source) probes() []any {
	values := []any{nil}
	switch {
	case s.Type == table.Date:
		return append(values, "2000-01-31", "2012-02-29", "2019-07-15", "2024-12-01", "1987-06-30", "2021-03-01")
	case s.Range != nil:
		for _, share := range []float64{0, 0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 1} {
			values = append(values, float64((1-share)*s.Range.Min)+float64(share*s.Range.Max))
		}
		return values
	case s.Type == table.Number:
		return append(values, 0.0, 1.0)
	}
	for _, level := range s.Levels {
		values = append(values, level)
	}
	return append(values, "an unseen level")
}

func (m *Model) runTests() error {
	for i, test := range m.Tests {
		results, err := m.ScoreRecords([]map[string]any{test.Record})
		if err != nil {
			return fmt.Errorf("test vector %d: %w", i+1, err)
		}
		got := results[0].Prediction
		if math.Abs(got-test.Prediction) > 1e-9*max(1, math.Abs(got)) {
			return fmt.Errorf("test vector %d predicts %v, not %v", i+1, got, test.Prediction)
		}
	}
	return nil
}
