package results

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/internal/validation"
)

// The figures are recomputed here from the file alone, the AUC by counting pairs.
func TestPredictionsGiveEveryFigureAgain(t *testing.T) {
	s, err := spec.Parse([]byte(book.Spec))
	testkit.Equal(t, "error", err, nil)
	loans := book.Generate(book.Options{Rows: 9000, Months: 60, Seed: 1, End: 12 * 2025})
	r, err := validation.Run(t.Context(), s, loans, validation.Options{})
	testkit.Equal(t, "error", err, nil)
	lines := records(t, PredictionsCSV(r))
	testkit.Equal(t, "header", strings.Join(lines[0], ","),
		"row,loan_id,month,sample,outcome,weight,prediction,backtest_prediction,fold,fold_prediction,entity")

	ids, _ := loans.Column("loan_id")
	counts := map[string]int{"read": len(lines) - 1}
	for i, line := range lines[1:] {
		counts[line[3]]++
		testkit.Equal(t, "row and id", line[0]+line[1], strconv.Itoa(i+1)+ids.String(i))
	}
	var summary struct {
		Rows              map[string]int
		Holdout, Backtest struct{ AUC, Predicted float64 }
	}
	testkit.Equal(t, "error", json.Unmarshal(filesOf(t, r.Result)[Summary], &summary), nil)
	for sample, n := range summary.Rows {
		testkit.Equal(t, sample, counts[sample], n)
	}
	check := func(name string, column int, sample string, auc, predicted float64) {
		var byClass [2][]float64
		for _, line := range lines[1:] {
			if p, err := strconv.ParseFloat(line[column], 64); err == nil && (sample == "" || line[3] == sample) {
				class, _ := strconv.Atoi(line[4])
				byClass[class] = append(byClass[class], p)
			}
		}
		right := 0.0
		for _, bad := range byClass[1] {
			for _, good := range byClass[0] {
				right += float64(cmp.Compare(bad, good)+1) / 2
			}
		}
		testkit.Near(t, name+" AUC", right/float64(len(byClass[0])*len(byClass[1])), auc, 1e-6)
		testkit.Near(t, name+" mean", stat.Mean(slices.Concat(byClass[0], byClass[1]), nil), predicted, 1e-12)
	}
	check("holdout", 6, "holdout", summary.Holdout.AUC, summary.Holdout.Predicted)
	check("backtest", 7, "", summary.Backtest.AUC, summary.Backtest.Predicted)
	check("folds", 9, "", r.Tested.AUC, r.Tested.Predicted)
}
