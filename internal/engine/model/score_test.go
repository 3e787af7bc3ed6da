package model_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestARecordGetsPointsAGradeAndReasonsAboveAverage(t *testing.T) {
	results := must(small().ScoreRecords(decode(`[
		{"id": 9007199254740993, "dti": 25, "income": 1, "purpose": " car ", "extra": []},
		{"dti": null, "income": 3, "purpose": "home"}]`)))
	first, second := results[0], results[1]
	near(t, "prediction", first.Prediction, 1/(1+math.Exp(0.2)), 1e-15) // -3 + 2.5 - 0.5 + 0.8
	near(t, "score", *first.Score, 487.1229+0.2*28.8539, 1e-4)          // the offset and factor of 600 at 50:1, 20 to double
	// The excesses over the averages 2.1, -1.5 and 0.2 are 0.4, 1 and 0.6.
	want := []model.Reason{{"income", "income is low"}, {"purpose", "purpose is car"}, {"dti", "Debt is high"}}
	if !slices.Equal(first.Reasons, want) || first.Grade != "G" || len(first.Warnings) > 0 || first.ID.(interface{ String() string }).String() != "9007199254740993" {
		t.Errorf("result = %+v", first)
	}
	near(t, "prediction with a blank", second.Prediction, 1/(1+math.Exp(2.1)), 1e-15) // -3 + 2 + 0.4 - 1.5
	if !slices.Equal(second.Reasons, []model.Reason{{"dti", "dti is blank"}}) || second.Grade != "E" || second.ID != nil {
		t.Errorf("result = %+v", second)
	}
}

func TestPointsDoubleTheOddsAndGradesIncludeTheirLowerEdge(t *testing.T) {
	s := small().Scorecard
	near(t, "score at 50:1", s.Score(-math.Log(50)), 600, 1e-12)
	near(t, "score at 100:1", s.Score(-math.Log(100)), 620, 1e-12)
	for pd, want := range map[float64]string{0: "A", 0.0099: "A", 0.01: "B", 0.32: "G", 1: "G"} {
		if got := s.Grades[s.Grade(pd)].Name; got != want {
			t.Errorf("grade of %v = %s, want %s", pd, got, want)
		}
	}
}

func TestALowValueIsNotCalledHighWhereOnlyBlanksAreSafer(t *testing.T) {
	data := must(table.New(table.NewNumbers("late", []float64{1, 3, math.NaN(), math.NaN()}), table.NewNumbers("y", []float64{0, 1, 0, 1})))
	m := build("outcome: {column: y}", data, 0, func(t features.Term) float64 { return map[string]float64{"late": 0.1, "late:missing": -2}[t.Name] })
	results := must(m.ScoreRecords(records(data)))
	if low, high := results[0].Reasons[0].Text, results[1].Reasons[0].Text; low != "late is present" || high != "late is high" {
		t.Fatalf("reasons = %q and %q", low, high)
	}
}

func TestAReasonListsNoLevelsWhereTheyAreTooManyToShow(t *testing.T) {
	var levels []string
	var y []float64
	for i := range 400 {
		if levels, y = append(levels, "safe"), append(y, float64(i%10/9)); i < 180 {
			levels, y = append(levels, string(rune('a'+i%9))), append(y, float64(i/9%2))
		}
	}
	data := must(table.New(table.NewStrings("x", levels), table.NewNumbers("y", y)))
	m := build("outcome: {column: y}\nfeatures: {encoding: woe, bins: {max: 2}}", data, 0, func(features.Term) float64 { return -1 })
	if got := must(m.ScoreRecords(decode(`[{"x": "i"}]`)))[0].Reasons; !slices.Equal(got, []model.Reason{{"x", "x is in a riskier group"}}) {
		t.Fatalf("reasons = %q", got)
	}
}

func TestOnlyTheFourStrongestReasonsAreGiven(t *testing.T) {
	var columns []*table.Column
	for _, name := range []string{"3", "1", "6", "2", "5", "4", "y"} {
		columns = append(columns, table.NewNumbers(name, []float64{0, 1}))
	}
	data := must(table.New(columns...))
	m := build("outcome: {column: y}", data, 0, func(t features.Term) float64 { return must(strconv.ParseFloat(t.Name, 64)) })
	var got string
	for _, reason := range must(m.ScoreRecords(records(data)))[1].Reasons {
		got += reason.Variable
	}
	if got != "6543" {
		t.Fatalf("reasons = %s, want 6543", got)
	}
}

func TestInputsUnlikeDevelopmentAreScoredWithWarnings(t *testing.T) {
	results := must(small().ScoreRecords(decode(`[{"dti": 41, "income": null, "purpose": "boat"}, {"dti": 40, "income": 1, "purpose": "car"}]`)))
	want := []model.Reason{
		{"dti", "dti is far outside its development range, 10 to 30"},
		{"income", "income is blank, as it never was in development"},
		{"purpose", "purpose has a level that was not seen in development"},
	}
	if !slices.Equal(results[0].Warnings, want) || len(results[1].Warnings) > 0 {
		t.Fatalf("warnings = %v and %v", results[0].Warnings, results[1].Warnings)
	}
}

func TestEveryBadFieldIsNamed(t *testing.T) {
	_, err := small().ScoreRecords(decode(`[
		{"dti": 1, "income": 1, "purpose": "car"}, {"dti": "secret", "purpose": 5}, {"dti": 1e999, "income": 1e308, "purpose": true}]`))
	refusal, _ := errors.AsType[*model.InputError](err)
	want := []model.Fault{
		{1, "dti", "must be a number or null"}, {1, "income", "is absent; send null if it is not known"}, {1, "purpose", "must be a string or null"},
		{2, "dti", "is too large to score"}, {2, "income", "is too large to score"}, {2, "purpose", "must be a string or null"},
	}
	if refusal == nil || !slices.Equal(refusal.Faults, want) {
		t.Fatalf("error = %#v", err)
	}
}

func TestCodesAndFlagsMayComeUnquoted(t *testing.T) {
	data := must(table.New(table.NewStrings("term", []string{"36", "60", "36"}), table.NewStrings("owner", []string{"FALSE", "TRUE", "FALSE"}),
		table.NewNumbers("y", []float64{0, 1, 0})))
	m := build("outcome: {column: y, type: numeric}", data, 0, func(features.Term) float64 { return 1 })
	for _, r := range must(m.ScoreRecords(decode(`[{"term": 60, "owner": true}, {"term": 60.0, "owner": "TRUE"}, {"term": "60.0", "owner": "True"}]`))) {
		if r.Prediction != 2 || r.Score != nil || len(r.Warnings)+len(r.Reasons) > 0 {
			t.Errorf("result = %+v", r)
		}
	}
	resaved := must(table.New(table.NewStrings("term", []string{"60.0", "60", "060"}), table.NewStrings("owner", []string{"True", "false", "true"})))
	if got := must(m.Predict(resaved, table.Sequence(3))); !slices.Equal(got, []float64{2, 1, 2}) {
		t.Errorf("a re-saved file scores %v", got)
	}
}

func TestARowHasOneScoreHoweverItArrives(t *testing.T) {
	for name, lines := range awkwardSpecs {
		m, data := awkward(lines)
		all := records(data)
		batch, eta := must(m.ScoreRecords(all)), must(m.Predict(data, table.Sequence(data.Rows())))
		slices.Reverse(data.Columns)
		var text bytes.Buffer
		must(m.WriteScores(&text, data, false))
		lines := parseCSV(text.String())
		column := slices.Index(lines[0], "prediction")
		for row, want := range batch {
			predicted := eta[row]
			if m.LogOdds() {
				predicted = metrics.Logistic(predicted)
			}
			alone, line := must(m.ScoreRecords(all[row : row+1]))[0], lines[1+row]
			if !reflect.DeepEqual(alone, want) || predicted != want.Prediction || must(strconv.ParseFloat(line[column], 64)) != want.Prediction {
				t.Fatalf("%s, row %d: %v in a batch, %v alone, %v predicted, %v in CSV", name, row, want, alone, predicted, line)
			}
			for k, reason := range want.Reasons {
				if got := line[column+3+k]; got != table.SafeCell(reason.Text) || got[0] == '=' {
					t.Fatalf("%s, row %d: reason %q in CSV, and %q", name, row, got, reason.Text)
				}
			}
		}
	}
}

func TestCSVKeepsIdsAndCountsWarnings(t *testing.T) {
	data := must(table.New(table.NewStrings("id", []string{"0042", "=x"}), table.NewNumbers("dti", []float64{20, 20}),
		table.Blank("income", table.Text, 2), table.NewStrings("purpose", []string{"car", "home"})))
	var text bytes.Buffer
	warnings := must(small().WriteScores(&text, data, false))
	lines := parseCSV(text.String())
	if strings.Join(lines[0], ",") != "id,prediction,score,grade,reason_1,reason_2,reason_3,reason_4" ||
		lines[1][0] != "0042" || lines[1][4] != "purpose is car" || lines[2][0] != "'=x" || lines[2][4] != "" {
		t.Errorf("CSV = %q", lines)
	}
	if want := "income is blank, as it never was in development (2 of 2 rows)"; len(warnings) != 2 ||
		!strings.Contains(warnings[0], "apostrophe") || warnings[1] != want {
		t.Errorf("warnings = %q", warnings)
	}
}

func TestABadTableIsRefusedBeforeAnyOutput(t *testing.T) {
	income, purpose := table.NewNumbers("income", []float64{1}), table.NewStrings("purpose", []string{"car"})
	for want, columns := range map[string][]*table.Column{
		`lacks "dti" and "purpose"`: {income},
		`"dti" is of type text`:     {income, purpose, table.NewStrings("dti", []string{"high"})},
		`data row 1, column "dti"`:  {income, purpose, table.NewNumbers("dti", []float64{1e308})},
	} {
		var text bytes.Buffer
		if _, err := small().WriteScores(&text, must(table.New(columns...)), false); err == nil || !strings.Contains(err.Error(), want) || text.Len() > 0 {
			t.Errorf("error = %v, want %s", err, want)
		}
	}
}

func TestTheExplanationGivesDirectionSizeAndShare(t *testing.T) {
	m := small()
	// Contributions in development: dti 1, 3, 2, 2.4; income -1, -1, -2, -2; purpose 0, 0.8, 0, 0.
	effects := []float64{math.Sqrt(0.53), 0.5, 0.8 * math.Sqrt(3.0/16)}
	for j, want := range [][3]string{
		{"dti", model.Positive, "A rise of 7.1 in dti multiplies the odds of a bad outcome by 2. A blank, against the mean, raises the odds of a bad outcome by 49%."},
		{"income", model.Negative, "A rise of 2 in income lowers the odds of a bad outcome by 63%."},
		{"purpose", model.ByBin, "A move in purpose from “home” to “car” multiplies the odds of a bad outcome by 2.2."},
	} {
		e := m.Explanation[j]
		if got := [3]string{e.Variable, e.Direction, e.Sentence}; got != want {
			t.Errorf("explanation = %q, want %q", got, want)
		}
		near(t, "effect", e.Effect, effects[j], 1e-12)
		near(t, "share", e.Share, effects[j]/(effects[0]+effects[1]+effects[2]), 1e-12)
	}
	if len(m.Inputs()) != 3 || !slices.Equal(m.ReadOptions().Only, []string{"id", "dti", "income", "purpose"}) {
		t.Errorf("inputs = %v, read = %v", m.Inputs(), m.ReadOptions())
	}
}

func TestVIFOfTwoVariablesAndOfCopies(t *testing.T) {
	a, y := table.NewNumbers("a", []float64{1, 2, 3, 4}), table.NewNumbers("y", []float64{0, 1, 0, 1})
	vif := func(b ...float64) float64 {
		data := must(table.New(a, table.NewNumbers("b", b), y))
		return build("outcome: {column: y}", data, 0, func(features.Term) float64 { return 1 }).Explanation[0].VIF
	}
	near(t, "VIF", vif(1, 3, 2, 4), 1/(1-0.64), 1e-6) // r = 4/5
	if got := vif(1, 2, 3, 4); got < 1e6 {
		t.Errorf("VIF of a copy = %v", got)
	}
}

func BenchmarkScore(b *testing.B) {
	m, data := awkward(awkwardSpecs["woe"])
	one := records(data)[:1]
	b.Run("record", func(b *testing.B) {
		for b.Loop() {
			must(m.ScoreRecords(one))
		}
	})
	b.Run("3000 rows to CSV", func(b *testing.B) {
		for b.Loop() {
			must(m.WriteScores(io.Discard, data, false))
		}
	})
}
