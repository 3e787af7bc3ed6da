package validation

import (
	"errors"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// regrade counts the applicants whom the model grades otherwise than the champion that it
// started from. That needs no outcomes, so the latest rows count too.
func (in input) regrade(r *Result) {
	if r.Kept == nil || !in.plan.Binary {
		return
	}
	r.Kept = new(*r.Kept) // a pooled model shares it
	theirs, err := in.championScores(r.Kept.File)
	if err != nil {
		r.Kept.Ungraded = err.Error() // a column that has gone must not stop the run that does without it
		return
	}
	for _, sample := range []population.Sample{population.Holdout, population.Immature} {
		rows := in.plan.Rows(sample)
		if len(rows) == 0 {
			continue
		}
		before := evidence.Rate(r.Model.Scorecard, table.Gather(theirs, rows))
		now := evidence.Rate(r.Model.Scorecard, table.Gather(r.Scores.Model, rows))
		found := evidence.Regrading(before, now, table.Gather(in.plan.W, rows))
		found.Sample = sample.String()
		r.Kept.Regraded = append(r.Kept.Regraded, found)
	}
}

// championScores returns a model file's log odds, by Plan.Included.
func (in input) championScores(file []byte) ([]float64, error) {
	champion, err := model.Parse(file)
	if err != nil {
		return nil, err
	}
	if champion.Scorecard == nil {
		return nil, errors.New("its outcome is not binary")
	}
	t, err := champion.WithPast(in.table)
	if err != nil {
		return nil, err
	}
	return champion.Predict(t, in.plan.Included)
}
