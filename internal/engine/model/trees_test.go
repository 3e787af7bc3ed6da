package model_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// grow fits trees to a table whose last column is the outcome. It returns the
// model as read back from its file, and the fit's own score of each row.
func grow(lines string, data *table.Table, rounds int) (*model.Model, []float64) {
	s := must(spec.Parse([]byte("name: test\n" + lines)))
	s.Scorecard.Round = false // a spec refuses it with trees
	y, rows := data.Columns[len(data.Columns)-1].Floats(), table.Sequence(data.Rows())
	w := slices.Repeat([]float64{1}, len(y))
	e := must(features.NewEncoder(data, s, y, w, len(y)))
	fold := e.Fit(rows)
	variables := e.ForTrees(fold.Variables, rows, w, features.Fine)
	fit := must(boost.Fit(context.Background(), boost.Problem{Columns: e.Columns(variables, rows), Y: y, W: w, Train: len(y), LogOdds: s.Outcome.LogOdds()},
		boost.Settings{Rounds: rounds, Depth: 3, LearningRate: 0.3, L2: 1, MinChildWeight: 1, RowShare: 1, ColumnShare: 1}))
	var used []features.Variable
	for _, j := range fit.Used {
		used = append(used, variables[j])
	}
	scores := boost.NewScorer(fit.Intercept, fit.Trees).Predict(e.Columns(used, rows), len(rows))
	return must(model.Parse(model.NewTrees(s, e, fold, fit, used, rows, w).JSON())), scores
}

func TestTheFileScoresAsTheTreesDid(t *testing.T) {
	for name, lines := range awkwardSpecs {
		_, data := awkward(lines)
		m, want := grow(lines, data, 12)
		if got := must(m.Predict(data, table.Sequence(data.Rows()))); !slices.Equal(got, want) {
			t.Errorf("%s: the model's scores are not the fit's", name)
		}
		for row, r := range must(m.ScoreRecords(records(data))) {
			if r.Score != nil {
				near(t, fmt.Sprint(name, ": row ", row), *r.Score, m.Scorecard.Score(want[row]), 0)
			} else {
				near(t, fmt.Sprint(name, ": row ", row), r.Prediction, metrics.Predictions(m.LogOdds(), want[row:row+1])[0], 0)
			}
		}
	}
}

// The bad rate is 10%, but 60% where dti is high and the home is rented. So each
// is a reason only by TreeSHAP's half share of their joint effect.
func TestTreesGiveReasonsAndAnExplanation(t *testing.T) {
	var dti, y []float64
	var housing []string
	for i := range 800 {
		high, rents, bad := i%2, i/2%2, 0.0
		if i/4%10 < 1+5*high*rents {
			bad = 1
		}
		dti, housing, y = append(dti, float64(10+20*high)), append(housing, []string{"own", "rent"}[rents]), append(y, bad)
	}
	m, _ := grow("outcome: {column: y}\nfeatures: {rules: {housing: {reason: Rents the home}}}",
		must(table.New(table.NewNumbers("dti", dti), table.NewStrings("housing", housing), table.NewNumbers("y", y))), 12)
	results := must(m.ScoreRecords(decode(`[{"dti": 30, "housing": "rent"}, {"dti": 30, "housing": "own"}, {"dti": 10, "housing": "own"}]`)))
	for i, want := range [][]string{{"Rents the home", "dti is high"}, {"dti is high"}, nil} {
		var got []string
		for _, reason := range results[i].Reasons {
			got = append(got, reason.Text)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("record %d has the reasons %q, want %q", i, got, want)
		}
	}
	near(t, "prediction", results[0].Prediction, 0.6, 0.01)
	for _, e := range m.Explanation {
		near(t, e.Variable+"'s share", e.Share, 0.5, 0.15)
		if want := map[string]string{"dti": model.Positive, "housing": model.ByBin}[e.Variable]; e.Direction != want {
			t.Errorf("%s has the direction %s, want %s", e.Variable, e.Direction, want)
		}
	}

	if err := m.Export(io.Discard, "scorecard"); err == nil || !strings.Contains(err.Error(), "sql or pmml") {
		t.Errorf("exporting a scorecard: %v", err)
	}
	m.Trees[0][0].Right = 0
	if _, err := model.Parse(m.JSON()); err == nil || !strings.Contains(err.Error(), "its trees") {
		t.Errorf("reading a tree with a loop: %v", err)
	}
}
