package validation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// topL1 is the strength of bin_top's lasso, against that which zeroes every term.
const topL1 = 0.02

// pilot is a quick fit whose Hessians say where finer cuts are worth most.
var pilot = boost.Settings{Rounds: 12, Depth: 3, LearningRate: 0.3, L2: 10, MinChildWeight: 5, RowShare: 1, ColumnShare: 1}

// Ensemble is the trees of one fit. Their watched rows are those that early
// stopping held back, or else the fold's test rows.
type Ensemble struct {
	*boost.Result
	variables []features.Variable // those in use
}

// scores gives the linear score of any ascending rows.
func (n *Ensemble) scores(e *features.Encoder, rows []int32) []float64 {
	return boost.NewScorer(n.Intercept, n.Trees).Predict(e.Columns(n.variables, rows), len(rows))
}

// trees is the fitter of every entry of boosted trees.
type trees struct {
	*task
	entries []spec.Entry
	fits    [][]Fit // by split, so far
}

func (g *grid) addTrees(index int, e spec.Entry) {
	t := &trees{task: g.task}
	for _, f := range g.fitters {
		if other, ok := f.(*trees); ok {
			t = other
		}
	}
	t.entries = append(t.entries, e)
	g.add(t, index, e, Candidate{Alpha: math.NaN(), Lambda: math.NaN()})
}

func (t *trees) polish(context.Context, int, *Fit) error { return nil }

// fit works ahead by as many splits as keep the cores busy, because whole fits
// share them better than the parts of one do.
func (t *trees) fit(ctx context.Context, k int) ([]Fit, error) {
	if k < len(t.fits) {
		return t.fits[k], nil
	}
	n := len(t.entries)
	splits := min(len(t.splits)-k, (runtime.GOMAXPROCS(0)+n-1)/n)
	strongest, errs := make([][]string, splits), make([]error, splits*n)
	for i := range splits {
		t.fits = append(t.fits, make([]Fit, n))
		if slices.ContainsFunc(t.entries, func(e spec.Entry) bool { return e.BinTop > 0 }) {
			strongest[i], errs[i] = t.strongest(ctx, k+i)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	parallel.For(splits*n, func(job int) {
		i, c := job/n, job%n
		top := strongest[i][:min(len(strongest[i]), t.entries[c].BinTop)]
		t.fits[k+i][c], errs[job] = t.fitOne(ctx, t.splits[k+i], t.entries[c], top)
	})
	return t.fits[k], cmp.Or(errs...)
}

// strongest ranks the numbers that a lasso chooses in a split, by their standardised coefficients.
func (t *trees) strongest(ctx context.Context, k int) (names []string, err error) {
	largest, err := t.problems[k].LargestL1(ctx, false)
	if err != nil {
		return nil, err
	}
	fits, err := new(solver.Batch).Fit(ctx, t.problems[k], []solver.Candidate{{L1: topL1 * largest, Tolerance: 1e-4}})
	if err != nil {
		return nil, err
	}
	fold, sizes := t.splits[k].features, map[string]float64{}
	fold.EachTerm(func(j int, v *features.Variable) {
		if b := fits[0].Coefficients[j]; b != 0 && v.Range != nil && fold.Terms[j].Bin == features.ValueTerm {
			names, sizes[v.Name] = append(names, v.Name), math.Abs(b*fold.Terms[j].SD)
		}
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	return names, nil
}

func (t *trees) fitOne(ctx context.Context, s split, e spec.Entry, top []string) (Fit, error) {
	nan := math.NaN()
	fit := Fit{Test: noScores(), Fit: solver.Fit{
		Status: solver.NoData, KKT: nan, TrainLoss: nan, Intercept: nan, Scale: 1, Coefficients: make([]float64, len(s.features.Terms)),
	}}
	train, watched := s.train, s.test
	if e.EarlyStopping > 0 {
		kept := solver.Unwatched(len(train))
		train, watched = train[:kept], train[kept:]
	}
	if !solver.Varies(t.y, train) {
		return fit, nil
	}
	variables, err := t.cut(ctx, s.features.Variables, train, top)
	if err != nil {
		return fit, err
	}
	fit.Trees, err = t.boost(ctx, variables, train, watched, boost.Settings{
		Rounds: e.Rounds, Depth: e.Depth, LearningRate: e.LearningRate, L2: e.L2.Of("*"), Gamma: e.Gamma, MinChildWeight: *e.MinChildWeight,
		RowShare: e.Subsample, ColumnShare: e.ColumnSubsample, Patience: e.EarlyStopping, Seed: t.spec.Validation.Seed,
	})
	if err != nil {
		return fit, err
	}
	fit.Status, fit.TrainLoss, fit.Intercept, fit.Variables = solver.Stopped, fit.Trees.TrainLoss, fit.Trees.Intercept, len(fit.Trees.Used)
	for range boost.Splits(fit.Trees.Trees) {
		fit.Size++
	}
	if !metrics.Finite(fit.TrainLoss) {
		fit.Status = solver.Diverged
	} else if len(s.test) > 0 {
		fit.Test = scoresOf(t.spec.Outcome.Binary(), fit.Trees.scores(t.encoder, s.test), table.Gather(t.y, s.test), table.Gather(t.w, s.test))
	}
	return fit, nil
}

// cut bins the variables at quantiles of the Hessian, which for squared loss is
// the weight. The top ones get deciles of the weight.
func (t *trees) cut(ctx context.Context, variables []features.Variable, train []int32, top []string) ([]features.Variable, error) {
	rows := features.Spread(train, cutRows)
	weights, hessians := table.Gather(t.w, rows), table.Gather(t.w, rows)
	deciles := t.encoder.ForTrees(variables, rows, weights, features.Deciles)
	if t.spec.Outcome.Binary() && solver.Varies(t.y, rows) {
		rough, err := t.boost(ctx, deciles, rows, nil, pilot)
		if err != nil {
			return nil, err
		}
		for i, eta := range rough.scores(t.encoder, rows) {
			_, _, curvature := kernel.LogisticAt(eta, 0)
			hessians[i] *= curvature
		}
	}
	binned := t.encoder.ForTrees(variables, rows, hessians, features.Fine)
	for j, v := range variables {
		if slices.Contains(top, v.Name) {
			binned[j] = deciles[j]
		}
	}
	return binned, nil
}

func (t *trees) boost(ctx context.Context, variables []features.Variable, train, watched []int32, s boost.Settings) (*Ensemble, error) {
	rows := slices.Concat(train, watched)
	result, err := boost.Fit(ctx, boost.Problem{
		Columns: t.encoder.Columns(variables, train, watched), Y: table.Gather(t.y, rows), W: table.Gather(t.w, rows),
		Train: len(train), Binary: t.spec.Outcome.Binary(),
	}, s)
	if err != nil {
		return nil, err
	}
	n := &Ensemble{Result: result}
	for _, j := range result.Used {
		n.variables = append(n.variables, variables[j])
	}
	return n, nil
}
