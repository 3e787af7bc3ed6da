// Package train fits a spec's candidates on the folds of a plan. Linear models,
// trees and online updates all give Trials, which is all that later stages see.
package train

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Data is the development rows, with the preprocessing that each fold has learned.
type Data struct {
	Spec    *spec.Spec
	Encoder *features.Encoder
	Y, W    []float64
	Folds   []*Fold
	Final   *Fold
	Notices notice.List // about the predictors

	table *table.Table
	plan  *split.Plan
}

// Fold is a division of the rows, with the preprocessing that its training rows gave.
type Fold struct {
	split.Fold
	Features *features.Fold
}

// Prepare learns each fold's preprocessing from its own training rows. The table
// has the plan's rows, in the plan's order.
func Prepare(ctx context.Context, s *spec.Spec, t *table.Table, plan *split.Plan) (*Data, error) {
	d, err := newData(s, s, t, plan)
	if err != nil {
		return nil, err
	}
	learned := d.learn(ctx, append(slices.Clone(plan.Folds), plan.Final))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	d.Folds = learned[:len(plan.Folds)]
	d.Final = learned[len(plan.Folds)]
	d.Notices = slices.Clone(d.Encoder.Notices)
	d.noteConstants()
	d.noteTwins()
	return d, ctx.Err()
}

// learn fits each fold's preprocessing. It gives no fold if ctx ends.
func (d *Data) learn(ctx context.Context, folds []split.Fold) []*Fold {
	learned := make([]*Fold, len(folds))
	// Together, folds of steps would each hold a byte for every column and classed row.
	if d.table.IsStored() || d.Spec.Features.Encoding != spec.Steps {
		rows := make([][]int32, len(folds))
		for k, fold := range folds {
			rows[k] = fold.Train
		}
		for k, fitted := range d.Encoder.FitTogether(rows) {
			learned[k] = &Fold{folds[k], fitted}
		}
	} else {
		parallel.For(len(folds), func(k int) {
			if ctx.Err() == nil {
				learned[k] = &Fold{folds[k], d.Encoder.Fit(folds[k].Train)}
			}
		})
	}
	if ctx.Err() != nil {
		return nil
	}
	return learned
}

// newData has no folds yet. Its predictors are those of the spec encoding.
func newData(s, encoding *spec.Spec, t *table.Table, plan *split.Plan) (*Data, error) {
	n := len(plan.Development)
	d := &Data{Spec: s, Y: plan.Y[:n], W: plan.W[:n], table: t, plan: plan}
	var err error
	d.Encoder, err = features.NewEncoder(t, encoding, d.Y, d.W, n)
	if err != nil {
		return nil, err
	}
	d.Encoder.Entities = plan.Entities
	return d, nil
}

// Record returns the fold's summary with its terms.
func (f *Fold) Record() record.Fold {
	summary := f.Summary
	for _, t := range f.Features.Terms {
		summary.Terms = append(summary.Terms, record.Term{Name: t.Name, Variable: t.Variable, SD: t.SD})
	}
	return summary
}

// Scores gives the linear score of some rising rows, by a fit to a fold.
func (d *Data) Scores(f *Fold, fit *Fit, rows []int32) []float64 {
	if fit.Trees != nil {
		return fit.Trees.scores(d.Encoder, rows)
	}
	eta := slices.Repeat([]float64{fit.Intercept}, len(rows))
	points := map[*features.Variable][]float64{} // by bin, of steps, which share one look at the rows
	f.Features.EachTerm(func(j int, v *features.Variable) {
		b, term := fit.Coefficients[j], &f.Features.Terms[j]
		switch {
		case b == 0:
		case term.Values != nil:
			if points[v] == nil {
				points[v] = make([]float64, len(term.Values))
			}
			floats.AddScaled(points[v], b, term.Values)
		default:
			for i, in := range d.Encoder.Reader(v).Inputs(rows) {
				eta[i] += b * term.Of(in)
			}
		}
	})
	for k := range f.Features.Variables {
		v := &f.Features.Variables[k]
		if byBin := points[v]; byBin != nil {
			for i, bin := range d.Encoder.Reader(v).AppendBins(nil, rows) {
				eta[i] += byBin[bin]
			}
		}
	}
	return eta
}

// scored turns linear scores into what a scorer takes.
func (d *Data) scored(eta []float64) []float64 {
	return metrics.Scored(d.Spec.Outcome.Binary(), d.Spec.Outcome.LogOdds(), eta)
}

// scorer scores fits on a fold's test rows.
func (d *Data) scorer(f *Fold) metrics.Scorer {
	return metrics.NewScorer(d.Spec.Outcome.Binary(), table.Gather(d.Y, f.Test), table.Gather(d.W, f.Test))
}
