package model_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// A second predictor of dti comes early in the list, so that no later one has its input's place.
func TestTwoPredictorsCanShareAnInput(t *testing.T) {
	m := small()
	m.Predictors = slices.Insert(m.Predictors, 1, m.Predictors[0])
	m.Tests = nil
	m = must(model.Parse(m.JSON()))
	if want := small().Inputs(); !slices.Equal(m.Inputs(), want) {
		t.Fatalf("inputs = %v, want %v", m.Inputs(), want)
	}

	const eta = -3 + 2.5 + 2.5 - 0.5 + 0.8
	data := must(table.New(
		table.NewNumbers("dti", []float64{25}), table.NewNumbers("income", []float64{1}), table.NewStrings("purpose", []string{"car"})))
	near(t, "a table's score", must(m.Predict(data, table.Sequence(1)))[0], eta, 1e-14)
	prediction := must(m.ScoreRecords(records(data)))[0].Prediction
	near(t, "a record's prediction", prediction, metrics.Logistic(eta), 1e-14)
	var text bytes.Buffer
	must(m.WriteScores(&text, data, false))
	if got := parseCSV(text.String())[1][0]; got != table.FormatNumber(prediction) {
		t.Errorf("the CSV has %s, want %v", got, prediction)
	}

	_, err := m.ScoreRecords(decode(`[{"income": 1, "purpose": "car"}]`))
	if refusal, _ := errors.AsType[*model.InputError](err); refusal == nil || len(refusal.Faults) != 1 {
		t.Errorf("one absent field gives %v", err)
	}
	for format, declaration := range map[string]string{"sql": `nullif(trim(a."dti"`, "pmml": `<DataField name="dti"`} {
		if n := strings.Count(export(m, format), declaration); n != 1 {
			t.Errorf("the %s declares dti %d times", format, n)
		}
	}
}

func TestDomainsAreWhatDevelopmentHeld(t *testing.T) {
	domains := small().Domains()
	if dti := domains["dti"].Range; dti.Min != 10 || dti.Max != 30 {
		t.Errorf("dti spans %v", dti)
	}
	if levels := domains["purpose"].Levels; !slices.Equal(levels, []string{"car", "home"}) {
		t.Errorf("purpose has the levels %q", levels)
	}
}
