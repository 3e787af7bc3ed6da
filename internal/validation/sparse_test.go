package validation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// sparseTable generates rare flags and amounts. x0 to x4 carry signal, x5 is a copy of x0, and x6 is a leak.
func sparseTable(rows, columns int) *table.Table {
	r, y := rand.New(rand.NewPCG(3, 3)), make([]float64, rows)
	at, values := make([][]int32, columns), make([][]float64, columns)
	for i := range rows {
		eta := r.NormFloat64() - 1.5
		for j := range columns {
			if j != 5 && j != 6 && r.Float64() < 0.02+0.2*float64(max(0, 5-j))/5 {
				x := float64(1 + r.IntN(3))
				at[j], values[j] = append(at[j], int32(i)), append(values[j], x)
				eta += x * float64(max(0, 5-j)) / 10
			}
		}
		if eta > 0 {
			y[i], at[6], values[6] = 1, append(at[6], int32(i)), append(values[6], 1)
		}
	}
	at[5], values[5] = slices.Clone(at[0]), slices.Clone(values[0])
	data := tableOf(numbers("bad", y...))
	for j := range columns {
		data.Columns = append(data.Columns, table.NewSparse(fmt.Sprint("x", j), rows, at[j], values[j]))
	}
	return data
}

const sparseSpec = "name: sparse\noutcome: {column: bad}\n"

// Stored sparsely these columns go to coordinate descent, and written out they do not.
func TestASparseRunEqualsADenseOne(t *testing.T) {
	const grid = "grid: [{method: lasso, lambda: {count: 6, min_ratio: 0.05}}]"
	written := sparseTable(2000, 250)
	for j, c := range written.Columns {
		written.Columns[j] = numbers(c.Name, c.Floats()...)
	}
	got, want := run(t, sparseTable(2000, 250), sparseSpec+grid), run(t, written, sparseSpec+grid)

	testkit.Equal(t, "variables", fmt.Sprint(got.Selected.Variables), fmt.Sprint(want.Selected.Variables))
	testkit.Equal(t, "dropped", fmt.Sprint(got.Model.Dropped), fmt.Sprint(want.Model.Dropped))
	testkit.Equal(t, "notices", fmt.Sprint(got.Notices), fmt.Sprint(want.Notices))
	wantNotice(t, got.Notices, "leak", "x6")
	wantNotice(t, got.Notices, features.CodeTwin, "x5")
	testkit.Near(t, "holdout log loss", got.Holdout.LogLoss, want.Holdout.LogLoss, 1e-5) // the slope comes from folds fitted to the tolerance
	testkit.Near(t, "tested log loss", got.Tested.LogLoss, want.Tested.LogLoss, 1e-4)
	for j, v := range want.Drift.Variables {
		testkit.Near(t, "drift of "+v.Variable, got.Drift.Variables[j].Holdout.Value, v.Holdout.Value, 1e-12)
	}
}

func TestWhatWideDataCannotTakeIsRefused(t *testing.T) {
	for lines, want := range map[string]string{
		"grid: [{method: rls}]":                          "takes up to 2,000 terms",
		"features: {encoding: woe}":                      "written out in full",
		"grid: [{method: ridge, lambda: {count: 5000}}]": "leave out ridge",
	} {
		_, err := Run(t.Context(), parse(t, sparseSpec+lines), sparseTable(400, 5200), Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", lines, err)
		}
	}
}
