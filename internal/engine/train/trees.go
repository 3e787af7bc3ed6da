package train

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// cutRows is how many training rows set the cuts of a variable.
const cutRows = 20_000

// topL1 is the strength of bin_top's lasso, against that which zeroes every term.
const topL1 = 0.02

// pilot is a quick fit whose Hessians say where finer cuts are worth most.
var pilot = boost.Settings{Rounds: 12, Depth: 3, LearningRate: 0.3, L2: 10, MinChildWeight: 5, RowShare: 1, ColumnShare: 1}

// Ensemble is the trees of one fit. Their watched rows are those that early
// stopping held back, or else the fold's test rows.
type Ensemble struct {
	*boost.Result
	Variables []features.Variable // those in use
}

// scores gives the linear score of any ascending rows.
func (n *Ensemble) scores(e *features.Encoder, rows []int32) []float64 {
	return boost.NewScorer(n.Intercept, n.Trees).Predict(e.Columns(n.Variables, rows), len(rows))
}

// trees is the fitter of every entry of boosted trees.
type trees struct {
	grid    *Grid
	entries []spec.Entry
}

func (g *Grid) addTrees(index int, e spec.Entry) {
	t := &trees{grid: g}
	for _, f := range g.fitters {
		if other, ok := f.(*trees); ok {
			t = other
		}
	}
	t.entries = append(t.entries, e)
	g.add(t, index, e, &Trial{Alpha: math.NaN(), Lambda: math.NaN(), refit: g.refitTrees(e)})
}

// refitTrees fits an entry to other folds. Its penalties are on sums over rows, and so need no scaling.
func (g *Grid) refitTrees(e spec.Entry) refitter {
	return func(ctx context.Context, folds []*Fold, _ refitOptions) ([]Fit, error) {
		untested := make([]*Fold, len(folds)) // trees can watch only development rows
		for k, fold := range folds {
			untested[k] = &Fold{Fold: split.Fold{Train: fold.Train}, Features: fold.Features}
		}
		r := &treesRun{trees: trees{g, []spec.Entry{e}}, chain: g.problems(untested)}
		for len(r.chain) > 0 {
			if err := r.fitBatch(ctx); err != nil {
				return nil, err
			}
		}
		return slices.Concat(r.fitted...), nil
	}
}

func (*trees) grain() grain { return grain{candidates: 1, folds: 1, independent: true} }

func (t *trees) cost(c int, rows, terms float64) float64 {
	return 1.5e-10 * rows * (terms + 20) * float64(t.entries[c].Rounds*t.entries[c].Depth)
}

// treesRun fits some entries of trees along a chain.
type treesRun struct {
	trees
	chain  []problem // those still to be fitted
	fitted [][]Fit   // those still to be returned
}

func (t *trees) start(candidates interval, chain []problem) run {
	return &treesRun{trees: trees{t.grid, t.entries[candidates.from:candidates.to]}, chain: chain}
}

func (r *treesRun) next(ctx context.Context) ([]Fit, error) {
	if len(r.fitted) == 0 {
		if err := r.fitBatch(ctx); err != nil {
			return nil, err
		}
	}
	fits := r.fitted[0]
	r.fitted = r.fitted[1:]
	return fits, nil
}

// fitBatch fits as many folds at once as keep the cores busy, because whole
// fits share them better than the parts of one do.
func (r *treesRun) fitBatch(ctx context.Context) error {
	n := len(r.entries)
	batch := r.chain[:min(len(r.chain), (runtime.GOMAXPROCS(0)+n-1)/n)]
	r.chain = r.chain[len(batch):]
	fitted := make([][]Fit, len(batch))
	strongest := make([][]string, len(batch))
	for k, p := range batch {
		fitted[k] = make([]Fit, n)
		if !slices.ContainsFunc(r.entries, func(e spec.Entry) bool { return e.BinTop > 0 }) {
			continue
		}
		var err error
		strongest[k], err = r.grid.strongestNumbers(ctx, p)
		if err != nil {
			return err
		}
	}
	errs := make([]error, len(batch)*n)
	parallel.For(len(errs), func(job int) {
		k, c := job/n, job%n
		top := strongest[k][:min(len(strongest[k]), r.entries[c].BinTop)]
		fitted[k][c], errs[job] = r.grid.fitTrees(ctx, batch[k].Fold, r.entries[c], top)
	})
	r.fitted = append(r.fitted, fitted...)
	return cmp.Or(errs...)
}

// strongestNumbers ranks the numbers that a lasso chooses in a fold, by their standardised coefficients.
func (g *Grid) strongestNumbers(ctx context.Context, p problem) (names []string, err error) {
	largest, err := g.workspace.LargestL1(ctx, p.solver, false)
	if err != nil {
		return nil, err
	}
	lasso := solver.New(solver.Settings{}, &g.workspace)
	fits, err := lasso.Fit(ctx, p.solver, []solver.Candidate{{L1: topL1 * largest, Tolerance: 1e-4}})
	if err != nil {
		return nil, err
	}
	sizes := map[string]float64{}
	p.Features.EachTerm(func(j int, v *features.Variable) {
		b := fits[0].Coefficients[j]
		term := p.Features.Terms[j]
		if b != 0 && v.Range != nil && term.Bin == features.ValueTerm {
			if sizes[v.Name] == 0 {
				names = append(names, v.Name)
			}
			sizes[v.Name] += math.Abs(b * term.SD)
		}
	})
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	return names, nil
}

func (d *Data) fitTrees(ctx context.Context, f *Fold, e spec.Entry, top []string) (Fit, error) {
	nan := math.NaN()
	fit := Fit{Test: metrics.NoScores(), Fit: solver.Fit{
		Status: solver.NoData, KKT: nan, TrainLoss: nan, Intercept: nan, Scale: 1, Coefficients: make([]float64, len(f.Features.Terms)),
	}}
	train, watched := f.Train, f.Test
	if e.EarlyStopping > 0 {
		kept := solver.RowsBeforeValidation(len(train))
		train, watched = train[:kept], train[kept:]
	}
	if !table.Varies(d.Y, train) {
		return fit, nil
	}
	variables, err := d.binForTrees(ctx, f.Features.Screened().Variables, train, top)
	if err != nil {
		return fit, err
	}
	fit.Trees, err = d.boost(ctx, variables, train, watched, boost.Settings{
		Rounds: e.Rounds, Depth: e.Depth, LearningRate: e.LearningRate, L2: e.L2.Of("*"), Gamma: e.Gamma, MinChildWeight: *e.MinChildWeight,
		RowShare: e.Subsample, ColumnShare: e.ColumnSubsample, Patience: e.EarlyStopping, Seed: d.Spec.Validation.Seed,
	})
	if err != nil {
		return fit, err
	}
	fit.Status = solver.Stopped
	fit.TrainLoss = fit.Trees.TrainLoss
	fit.Intercept = fit.Trees.Intercept
	fit.Variables = len(fit.Trees.Used)
	for range boost.Splits(fit.Trees.Trees) {
		fit.Size++
	}
	if !metrics.Finite(fit.TrainLoss) {
		fit.Status = solver.Diverged
	} else if len(f.Test) > 0 {
		eta := fit.Trees.scores(d.Encoder, f.Test)
		fit.Test = metrics.ScoresOf(d.Spec.Outcome.Binary(), table.Gather(d.Y, f.Test), table.Gather(d.W, f.Test), d.scored(eta))
	}
	return fit, nil
}

// binForTrees bins the variables at quantiles of the Hessian, which for squared loss is
// the weight. The top ones get deciles of the weight.
func (d *Data) binForTrees(ctx context.Context, variables []features.Variable, train []int32, top []string) ([]features.Variable, error) {
	rows := features.Spread(train, cutRows)
	weights := table.Gather(d.W, rows)
	hessians := slices.Clone(weights)
	deciles := d.Encoder.ForTrees(variables, rows, weights, features.Deciles)
	if d.Spec.Outcome.LogOdds() && table.Varies(d.Y, rows) {
		rough, err := d.boost(ctx, deciles, rows, nil, pilot)
		if err != nil {
			return nil, err
		}
		for i, eta := range rough.scores(d.Encoder, rows) {
			_, _, curvature := kernel.LogisticAt(eta, 0)
			hessians[i] *= curvature
		}
	}
	binned := d.Encoder.ForTrees(variables, rows, hessians, features.Fine)
	for j, v := range variables {
		if slices.Contains(top, v.Name) {
			binned[j] = deciles[j]
		}
	}
	return binned, nil
}

func (d *Data) boost(ctx context.Context, variables []features.Variable, train, watched []int32, s boost.Settings) (*Ensemble, error) {
	rows := slices.Concat(train, watched)
	result, err := boost.Fit(ctx, boost.Problem{
		Columns: d.Encoder.Columns(variables, train, watched), Y: table.Gather(d.Y, rows), W: table.Gather(d.W, rows),
		Train: len(train), LogOdds: d.Spec.Outcome.LogOdds(),
	}, s)
	if err != nil {
		return nil, err
	}
	n := &Ensemble{Result: result}
	for _, j := range result.Used {
		n.Variables = append(n.Variables, variables[j])
	}
	return n, nil
}

// Rounds describes the trees of a trial's final fit. Without early stopping that
// fit watches no rows, so its watched loss is the mean over the folds' test rows.
func (t *Trial) Rounds() []record.Round {
	var rounds []record.Round
	for i, round := range t.Final.Trees.Rounds {
		if math.IsNaN(round.WatchedLoss) {
			round.WatchedLoss = meanTestLoss(t.Folds, i)
		}
		rounds = append(rounds, record.Round(round))
	}
	return rounds
}

func meanTestLoss(folds []Fit, round int) float64 {
	var losses []float64
	for _, fit := range folds {
		if fit.Trees != nil && round < len(fit.Trees.Rounds) {
			losses = append(losses, fit.Trees.Rounds[round].WatchedLoss)
		}
	}
	mean, _ := metrics.MeanAndError(slices.DeleteFunc(losses, math.IsNaN))
	return mean
}
