package validation

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// Reclassed is a run's card with one variable classed anew.
type Reclassed struct {
	Model         *model.Model
	Rows          int            // that both were fitted to
	Before, After metrics.Scores // on those rows
}

// Reclass shows what a rule for one variable would do to a run's card, given the run's own table.
// It fits and scores the training rows alone, so that trying bins spends none of the holdout.
func Reclass(ctx context.Context, run *record.Result, t *table.Table, o Options, variable string, rule spec.Rule) (*Reclassed, error) {
	in, err := newInput(run.Spec.WithRule(variable, rule), t, o)
	if err != nil {
		return nil, err
	}
	s := in.spec
	if s.Segments.By != "" { // the run is then the pooled model's
		s = s.Pooled()
	}
	m, err := train.Refit(ctx, s, in.table, in.plan, run)
	if err != nil {
		return nil, err
	}
	r := &Reclassed{Model: m, Rows: len(in.plan.Final.Train)}
	r.Before, err = in.trainingScores(run.Model, run.Shift())
	if err != nil {
		return nil, err
	}
	r.After, err = in.trainingScores(m, run.Shift())
	return r, err
}

// trainingScores judges a model on the rows of the final fit, without its move to a long-run rate.
func (in input) trainingScores(m *model.Model, shift float64) (metrics.Scores, error) {
	rows := in.plan.Final.Train
	eta, err := m.Predict(in.table, rows)
	if err != nil {
		return metrics.Scores{}, err
	}
	floats.AddConst(-shift, eta)
	scored := metrics.Scored(in.plan.Binary, in.plan.LogOdds, eta)
	return metrics.ScoresOf(in.plan.Binary, table.Gather(in.plan.Y, rows), table.Gather(in.plan.W, rows), scored), nil
}
