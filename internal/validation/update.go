package validation

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Update moves a parent's coefficients by the months that have left the holdout
// since it was fitted, and tests the result on the present holdout.
func Update(ctx context.Context, s *spec.Spec, t *table.Table, o Options, parent *record.Result) (*Result, error) {
	if err := train.CanUpdate(s, parent); err != nil {
		return nil, err
	}
	in, err := newInput(s.Updating(), t, o)
	if err != nil {
		return nil, err
	}
	u, err := train.FitUpdate(ctx, in.spec, in.table, in.plan, parent)
	if err != nil {
		return nil, err
	}
	r, err := in.conclude(ctx, &u.Trials)
	if err != nil {
		return nil, err
	}
	learned := train.Fold{Fold: in.plan.Fold(split.FinalName, u.Learned, nil), Features: u.Final.Features}
	r.Final = learned.Record()
	r.WarmStart.Weight = u.ParentWeight + u.NewWeight
	r.Selected.Why = fmt.Sprintf("This is an online update. Its variables are its parent's, "+
		"and its coefficients have been moved by %s of %s, which carry %s of the weight.",
		words.Count(r.Final.TrainRows, "row"), words.Period(r.Final.TrainFrom, r.Final.TrainTo),
		words.Percent(1-u.ParentWeight/r.WarmStart.Weight))
	inherit(r.Result, parent)
	return r, nil
}

// inherit keeps the parent's evidence on the choice of variables, which an update does not make again.
func inherit(r, parent *record.Result) {
	r.Stability.Jaccard = parent.Stability.Jaccard
	r.Stability.Nogueira = parent.Stability.Nogueira
	frequencies := map[string]*float64{}
	for _, x := range parent.Model.Explanation {
		frequencies[x.Variable] = x.Frequency
	}
	for i, x := range r.Model.Explanation {
		r.Model.Explanation[i].Frequency = frequencies[x.Variable]
	}
	inheritLeaks(r, parent)
}

// inheritLeaks keeps the parent's leak notices on the variables that are still used.
func inheritLeaks(r, parent *record.Result) {
	for _, n := range parent.Notices {
		if n.Code == features.CodeLeak && slices.Contains(r.Selected.Variables, n.Column) && !slices.Contains(r.Notices, n) {
			r.Notices = append(r.Notices, n)
		}
	}
}
