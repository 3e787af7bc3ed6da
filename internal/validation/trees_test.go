package validation

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const (
	onlyTrees = "grid: [{method: trees, rounds: 30, learning_rate: 0.2}]"
	withTrees = "grid: [{method: lasso, lambda: {count: 12}}, {method: trees, rounds: 30, depth: [1, 3], learning_rate: 0.2}]"
)

// bentLoans has the same risk at both ends of x4, which no line can follow.
func bentLoans() *table.Table {
	data := usualLoans()
	bad, x4 := columnOf(data, "bad").Floats(), columnOf(data, "x4").Floats()
	set(data, "bad", func(row int) float64 {
		if math.Abs(x4[row]) > 1.3 && row%3 > 0 {
			return 1
		}
		return bad[row]
	})
	return data
}

// LightGBM and XGBoost reach 0.693 and 0.695 with these settings, rows and variables.
func TestTreesOnLendingClub(t *testing.T) {
	r := runLendingClub(t, "validation: {folds: 0, holdout_months: 6}", "grid: [{method: trees, rounds: 200, depth: 4, learning_rate: 0.05}]")
	if r.Holdout.AUC < 0.69 {
		t.Errorf("the holdout's AUC is %.4f", r.Holdout.AUC)
	}
}

func TestTreesAreSelectedOnlyWhereAllowed(t *testing.T) {
	alone, r := run(t, bentLoans(), datedSpec), run(t, bentLoans(), datedSpec, withTrees)
	testkit.Equal(t, "the model beside a benchmark", string(r.Model.JSON()), string(alone.Model.JSON()))
	if b := r.Benchmark; b.AUCLead.Low <= 0 || r.Candidate(b.Candidate).Standing.Mean >= r.Chosen().Standing.Mean {
		t.Errorf("the trees do not lead: %+v", b.AUCLead)
	}

	r = run(t, bentLoans(), datedSpec, withTrees, "select: {allow_trees: true}")
	testkit.Equal(t, "method", r.Chosen().Method, spec.Trees)
	testkit.Equal(t, "status", r.Chosen().Final.Status, string(solver.Stopped))
	testkit.Equal(t, "the file's holdout AUC", r.Holdout.AUC, r.Benchmark.Holdout.AUC)
	testkit.Near(t, "the last round's loss", r.Benchmark.Rounds[29].WatchedLoss, r.Chosen().Standing.Means.LogLoss, 1e-12)
	testkit.Equal(t, "variables with drift", len(r.Drift.Variables), len(r.Model.Predictors))
	for name, sign := range map[string]float64{"x1": 1, "x2": -1} {
		h := r.Stability.Variables[slices.Index(r.Selected.Variables, name)]
		if h.Chosen != 4 || h.SignFlips != 0 || h.Effects[0]*sign <= 0 {
			t.Errorf("history = %+v", h)
		}
	}
}

func TestTreesSeeNoLeakAuditOrExcludedColumn(t *testing.T) {
	data := usualLoans()
	bad := columnOf(data, "bad").Floats()
	set(data, "x5", func(row int) float64 { return bad[row] })
	r := run(t, data, datedSpec, onlyTrees, "columns: {time: month, audit: [x2]}", `features: {include: ["x*"], exclude: [x1]}`)
	if got := slices.Sorted(slices.Values(r.Selected.Variables)); !slices.Equal(got, []string{"x3", "x4"}) {
		t.Errorf("the trees use %v", got)
	}
	wantNotice(t, r.Notices, features.CodeLeak, "x5")
}

func TestTreesLearnNothingFromTestRows(t *testing.T) {
	const grid = "grid: [{method: trees, learning_rate: 0.3, early_stopping: 5, bin_top: 1}]"
	data := usualLoans()
	want := run(t, data, datedSpec, grid)
	data = want.Table
	before := trialsOf(t, data, datedSpec, grid)
	// These rows are in the order of the plan, so all that follow the first fold's training can be spoilt.
	for _, name := range []string{"x1", "x2", "x3"} {
		x := columnOf(data, name).Floats()
		for row := want.Folds[0].TrainRows; row < len(x); row++ {
			x[row] *= -3
		}
	}
	a, b := before[0].Folds[0].Trees, trialsOf(t, data, datedSpec, grid)[0].Folds[0].Trees
	if !slices.Equal(a.Rounds, b.Rounds) || len(a.Rounds) != len(a.Trees)+5 {
		t.Errorf("%d trees of %d rounds, and then %d of %d", len(a.Trees), len(a.Rounds), len(b.Trees), len(b.Rounds))
	}
}

func TestTreesFollowRulesAndBinTop(t *testing.T) {
	lines := []string{datedSpec, "grid: [{method: trees, bin_top: 1}]", `features: {include: ["x*"], rules: {x4: {sign: negative}, x2: {cuts: [-1, 1]}}}`}
	r := run(t, bentLoans(), lines...)
	cuts := map[string]int{}
	for _, v := range trialsOf(t, bentLoans(), lines...)[0].Final.Trees.Variables {
		cuts[v.Name] = len(v.Cuts)
	}
	if cuts["x1"] != 9 || cuts["x2"] != 2 || cuts["x5"] < 62 {
		t.Errorf("cuts = %v", cuts)
	}
	probe := tableOf(numbers("x4", -3, -2, -1, 0, 1, 2, 3))
	for _, name := range []string{"x1", "x2", "x3", "x5"} {
		probe.Columns = append(probe.Columns, numbers(name, make([]float64, 7)...))
	}
	eta, err := r.Model.Predict(probe, table.Sequence(7))
	if slices.Reverse(eta); err != nil || !slices.IsSorted(eta) || eta[0] == eta[6] {
		t.Errorf("as x4 falls, the scores are %v (%v)", eta, err)
	}
}

func TestTreesTakeAWeightAsThatManyCopies(t *testing.T) {
	weighted := usualLoans()
	var copies []int32
	set(weighted, "w", func(row int) float64 {
		copies = append(copies, slices.Repeat([]int32{int32(row)}, row%4)...)
		return float64(row % 4)
	})
	want := run(t, weighted.Take(copies), datedSpec, onlyTrees)
	got := run(t, weighted, datedSpec, onlyTrees, "columns: {time: month, weight: w}")
	byWeight := trialsOf(t, weighted, datedSpec, onlyTrees, "columns: {time: month, weight: w}")[0].Final.Trees.Variables
	for j, v := range trialsOf(t, weighted.Take(copies), datedSpec, onlyTrees)[0].Final.Trees.Variables {
		testkit.Equal(t, "the cuts of "+v.Name+" agree", slices.Equal(byWeight[j].Cuts, v.Cuts), true)
	}
	testkit.Near(t, "log loss", got.Tested.LogLoss, want.Tested.LogLoss, 1e-6)
}

// With 5% bad, Hessians grow with the risk, so cuts crowd towards high x1.
func TestCutsFollowTheHessian(t *testing.T) {
	variables := trialsOf(t, loans(1, 18, 600, -3.5, 1), undatedSpec, allRows, onlyTrees)[0].Final.Trees.Variables
	cuts := variables[slices.IndexFunc(variables, func(v features.Variable) bool { return v.Name == "x1" })].Cuts
	if middle := cuts[len(cuts)/2]; middle < 0.3 {
		t.Errorf("the middle cut is %v, and the median is 0", middle)
	}
}

// The cross-fit and the backtest have more folds than there are cores, and each needs the fit to its own rows.
func TestTreesAreRefittedToEveryFoldOnAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := run(t, usualLoans(), datedSpec, onlyTrees)
	testkit.Equal(t, "the cross-fitted rows", r.Calibration.Rows, r.Rows.Development)
	testkit.Equal(t, "the months of the backtest", len(r.Scores.Backtest), len(r.Plan.Backtest))
	for _, threads := range []int{3, 16} {
		runtime.GOMAXPROCS(threads)
		testkit.Equal(t, "the result on other threads", printed(run(t, usualLoans(), datedSpec, onlyTrees)) == printed(r), true)
	}
}

func TestTreesIgnoreThreadsAndSparseStorage(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	modelOf := func(sparse bool) string {
		data := usualLoans()
		c := columnOf(data, "x1")
		var rows []int32
		var values []float64
		for row, x := range c.Floats() {
			if math.Abs(x) < 1 {
				c.Floats()[row] = 0
			} else {
				rows, values = append(rows, int32(row)), append(values, x)
			}
		}
		if sparse {
			*c = *table.NewSparse(c.Name, c.Len(), rows, values)
		}
		return string(run(t, data, undatedSpec, "grid: [{method: trees, rounds: 20, subsample: 0.7, column_subsample: 0.7}]").Model.JSON())
	}
	want := modelOf(false)
	runtime.GOMAXPROCS(5)
	testkit.Equal(t, "the model on five threads", modelOf(false) == want, true)
	testkit.Equal(t, "the model of a sparse column", modelOf(true) == want, true)
}

func TestTreesOnTinyUglyTablesGiveAModelOrARefusal(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.IntRange(2, 60).Draw(r, "rows")
		column := func(name string, values ...float64) *table.Column {
			return numbers(name, rapid.SliceOfN(rapid.SampledFrom(values), n, n).Draw(r, name)...)
		}
		y, outcome := column("y", 0, 1), "outcome: {column: y}"
		if rapid.Bool().Draw(r, "numeric") {
			y, outcome = column("y", 0, 1, rapid.SampledFrom([]float64{-3, 1e-300, 1e12, 1e150}).Draw(r, "outlier")), "outcome: {column: y, type: numeric}"
		}
		data := tableOf(y, column("w", 1, 1e-6, 1e6), column("a", 0, 1, math.NaN(), -1, 1e100, 5e-324), column("b", 7, math.NaN()),
			texts("c", rapid.SliceOfN(rapid.SampledFrom([]string{"", "p", "q"}), n, n).Draw(r, "c")...))
		settings := rapid.SampledFrom([]string{"l2: 0, min_child_weight: 0, learning_rate: 1", "early_stopping: 1", "subsample: 0.01", "bin_top: 2", "gamma: 1e9"})
		result, err := Run(t.Context(), parse(t, outcome, "columns: {weight: w}", "features: {rules: {a: {special: [-1], sign: positive}}}",
			"validation: {folds: 2}", "grid: {method: trees, rounds: 10, "+settings.Draw(r, "settings")+"}"), data, Options{})
		if err == nil {
			if _, err := model.Parse(result.Model.JSON()); err != nil {
				r.Fatal(err)
			}
		}
	})
}
