package train

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Scored is a fold's test rows, scored by a fit that never saw them.
type Scored struct {
	Fold     *Fold
	Scores   []float64 // linear, by Fold.Test
	Baseline float64   // the linear score of the intercept-only model

	fit *Fit
}

// Pool joins the rows of several folds.
func Pool(scored []Scored) (rows []int32, scores, baseline []float64) {
	for _, s := range scored {
		rows = append(rows, s.Fold.Test...)
		scores = append(scores, s.Scores...)
		baseline = append(baseline, slices.Repeat([]float64{s.Baseline}, len(s.Scores))...)
	}
	return rows, scores, baseline
}

// Tuning scores the tuning folds' test rows by a trial's own fits.
func (t *Trials) Tuning(trial *Trial) []Scored { return t.score(t.Folds, trial.Folds) }

// score leaves out the folds whose fits failed.
func (d *Data) score(folds []*Fold, fits []Fit) []Scored {
	scored := make([]Scored, len(folds))
	parallel.For(len(folds), func(k int) {
		if fits[k].Status.Selectable() {
			fold := folds[k]
			scored[k] = Scored{Fold: fold, Scores: d.Scores(fold, &fits[k], fold.Test), Baseline: d.BaselineScore(fold), fit: &fits[k]}
		}
	})
	return slices.DeleteFunc(scored, func(s Scored) bool { return s.Fold == nil })
}

// BaselineScore is the linear score that predicts the mean outcome of a fold's training rows. It leaves
// out train_only ones if it can: a baseline at their level would be too easy to beat on tests that have none.
func (d *Data) BaselineScore(f *Fold) float64 { return Baseline(d.plan, f.Train) }

// Baseline is the same for any rows of a plan.
func Baseline(plan *split.Plan, rows []int32) float64 {
	if testable := plan.TestableAmong(rows); table.Varies(plan.Y, testable) {
		rows = testable
	}
	var sum, weight float64
	for _, row := range rows {
		sum += plan.W[row] * plan.Y[row]
		weight += plan.W[row]
	}
	if plan.LogOdds {
		return metrics.Logit(sum / weight)
	}
	return sum / weight
}

// Backtest scores the plan's backtest by a trial's recipe: fitted to the outcomes
// that were known at the time, and given the model's calibration slope.
func (t *Trials) Backtest(ctx context.Context, trial *Trial, c record.Calibration) ([]Scored, error) {
	folds := make([]*Fold, len(t.plan.Backtest))
	fits := make([]Fit, len(folds))
	var unfitted []int
	for k, fold := range t.plan.Backtest {
		if same, fit := t.fitTo(trial, fold.Train); same != nil {
			folds[k] = &Fold{fold, same.Features}
			fits[k] = *fit
		} else {
			unfitted = append(unfitted, k)
		}
	}
	if len(unfitted) > 0 {
		learned := t.learn(ctx, table.Gather(t.plan.Backtest, unfitted))
		refits, err := trial.refit(ctx, learned, refitOptions{scalePenalty: len(t.Candidates) > 1})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, k := range unfitted {
			folds[k] = learned[i]
			fits[k] = refits[i]
		}
	}
	scored := t.score(folds, fits)
	if c.Applied() {
		parallel.For(len(scored), func(k int) {
			s := scored[k]
			floats.Scale(c.Slope, s.Scores)
			floats.AddConst(t.interceptKeepingMean(c.Slope, s.Fold, s.fit), s.Scores)
		})
	}
	return scored, nil
}

// fitTo returns a fit that the trial already has to just these rows, with its fold.
func (t *Trials) fitTo(trial *Trial, rows []int32) (*Fold, *Fit) {
	if slices.Equal(t.Final.Train, rows) {
		return t.Final, &trial.Final
	}
	for k, fold := range t.Folds {
		if slices.Equal(fold.Train, rows) {
			return fold, &trial.Folds[k]
		}
	}
	return nil, nil
}
