package train

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// maxUpdatedTerms bounds an update, which keeps a square matrix of them.
const maxUpdatedTerms = 2000

// CanUpdate refuses a parent that an online update under this spec could not carry on from.
func CanUpdate(s *spec.Spec, parent *record.Result) error {
	n := len(parent.WarmStart.Terms)
	switch {
	case parent.Segments != nil:
		return fmt.Errorf("the parent has segments, and an online update moves only one scorecard; recalibrate it, or %s", retrainInstead)
	case parent.Model.Trees != nil:
		return fmt.Errorf("the parent is made of trees, which have no coefficients to update; %s", retrainInstead)
	case n > maxUpdatedTerms:
		return fmt.Errorf("the parent has %s, and an online update takes at most %s; %s",
			words.Count(n, "term"), words.Whole(maxUpdatedTerms), retrainInstead)
	}
	return checkSameSetup(s, parent)
}

const retrainInstead = "start a full retrain instead"

// checkSameSetup refuses a spec that gives a parent no later months of the same kind to learn from and be tested on.
func checkSameSetup(s *spec.Spec, parent *record.Result) error {
	switch {
	case s.External.Given() || parent.Spec.External.Given():
		return errors.New("an external model is neither updated nor recalibrated here; change it in the spec, and start a run")
	case s.Columns.Time == "":
		return s.Errorf("columns.time", "an online update or a recalibration learns from new months, so it needs a time column; %s", retrainInstead)
	case s.Validation.HoldoutMonths != nil && *s.Validation.HoldoutMonths == 0:
		return s.Errorf("validation.holdout_months", "an online update or a recalibration is tested on the holdout, so this cannot be 0")
	}
	was, outcome := parent.Spec, s.Outcome
	outcome.AsOf = was.Outcome.AsOf
	for _, key := range []struct {
		name     string
		now, was any
	}{
		{"dataset", s.Dataset, was.Dataset}, {"outcome", outcome, was.Outcome}, {"rows.where", s.Rows.Where, was.Rows.Where},
		{"columns.time", s.Columns.Time, was.Columns.Time}, {"columns.weight", s.Columns.Weight, was.Columns.Weight},
		{spec.SegmentsKey, s.Segments.By, was.Segments.By},
		{"read.missing", s.Read.Missing, was.Read.Missing}, {"derive", s.Derive, was.Derive}, {"rows.filter", s.Rows.Filter, was.Rows.Filter},
	} {
		if fmt.Sprint(key.now) != fmt.Sprint(key.was) { // as text, so that an empty list equals none
			return s.Errorf(key.name, "has changed since the parent was fitted, so its rows and the new ones would not be alike; %s", retrainInstead)
		}
	}
	return nil
}

// Update is a parent's coefficients, moved by the months that have left the holdout
// since it was fitted. Its variables and their preprocessing are the parent's.
type Update struct {
	Trials               // one candidate, and no folds
	Learned      []int32 // the rows that it learned from
	NewWeight    float64 // theirs, less what has been forgotten
	ParentWeight float64 // what the parent counts for beside them

	parent *record.Result
	unit   float64 // the parent's typical error; 1 where scores are log odds
}

// FitUpdate carries on from a parent. The spec is from Spec.Updating, and the
// table has the plan's rows, in the plan's order.
func FitUpdate(ctx context.Context, s *spec.Spec, t *table.Table, plan *split.Plan, parent *record.Result) (*Update, error) {
	t, err := parent.Model.WithDerived(t)
	if err != nil {
		return nil, fmt.Errorf("the data no longer suits the parent: %w; start a full retrain instead", err)
	}
	frozen, err := parentFeatures(t, parent)
	if err != nil {
		return nil, err
	}
	d, err := newData(s, parent.Spec, t, plan)
	if err != nil {
		return nil, err
	}
	d.Final = &Fold{plan.Final, frozen}
	u := &Update{Trials: Trials{Data: d}, parent: parent, unit: 1}
	if err := u.chooseRows(); err != nil {
		return nil, err
	}
	if cells := len(u.Learned) * len(frozen.Terms); cells > features.MaxCells {
		return nil, fmt.Errorf("the new rows have %s cells, and an online update takes at most %s; start a full retrain instead",
			words.Whole(cells), words.Whole(features.MaxCells))
	}
	online := u.setUp()
	fit, err := online.Fit(ctx, solverSettings(s.Grid[0], s.Validation.Seed))
	if err != nil {
		return nil, err
	}
	if !fit.Status.Selectable() {
		return nil, s.Errorf("update", "the fit ended as %s; lower update.learning_rate, or start a full retrain", fit.Status)
	}
	u.noteJumps(fit)
	u.NewWeight = floats.Sum(online.W)
	u.ParentWeight = online.Memory
	u.Candidates = []*Trial{{
		ID: 1, Method: s.Grid[0].Method, Solver: s.Grid[0].Solver, Alpha: math.NaN(), Lambda: math.NaN(),
		Final: Fit{Fit: fit, Test: metrics.NoScores()},
	}}
	u.Baseline = u.baseline(online.Loss)
	return u, nil
}

// parentFeatures returns the parent's preprocessing, if the table still suits it.
func parentFeatures(t *table.Table, parent *record.Result) (*features.Fold, error) {
	fold := &features.Fold{Dropped: parent.Model.Dropped}
	for _, d := range parent.Model.Derived {
		if _, inSpec := parent.Spec.Derive[d.Name]; !inSpec {
			fold.Derived = append(fold.Derived, d)
		}
	}
	for _, term := range parent.WarmStart.Terms {
		fold.Terms = append(fold.Terms, features.Term{
			Name: term.Name, Variable: term.Variable, Bin: term.Bin, Values: term.Values, Mean: term.Mean, SD: term.SD,
			Penalty: term.Penalty, Sign: term.Sign, MaxAbs: term.MaxAbs, IV: term.IV, Twin: -1,
		})
	}
	for _, p := range parent.Model.Predictors {
		c, err := t.Column(p.Name)
		if err != nil {
			return nil, fmt.Errorf("the parent needs %q: %w", p.Name, err)
		}
		if c.Type != p.Type {
			return nil, fmt.Errorf("the parent needs %q as %s, and the data now holds it as %s; start a full retrain instead",
				p.Name, p.Type, c.Type)
		}
		fold.Variables = append(fold.Variables, p.Variable)
	}
	return fold, nil
}

// setUp weighs the parent and each new row by 2^(-age / half-life).
func (u *Update) setUp() solver.Online {
	_, last := u.plan.Period(u.Learned)
	decay := func(m table.Month) float64 { return math.Exp2(-float64(last-m) / u.Spec.Update.HalfLifeMonths) }
	fold := u.Final.Features
	o := solver.Online{
		Loss:   losses.Named(u.Spec.Grid[0].Loss).New(losses.HuberDeviations * u.unit),
		Terms:  fold.Terms,
		Unit:   u.unit,
		Y:      table.Gather(u.Y, u.Learned),
		W:      table.Gather(u.W, u.Learned),
		Parent: solver.Fit{Intercept: u.parent.Model.Intercept - u.parent.Shift()},
		Memory: u.parent.WarmStart.Weight * decay(u.parent.Reference.Fitted),
	}
	for _, term := range u.parent.WarmStart.Terms {
		o.Parent.Coefficients = append(o.Parent.Coefficients, term.Coefficient)
	}
	if u.parent.Spec.Scorecard.Round { // its intercept has taken up the rounding, which these coefficients lack
		for _, p := range u.parent.Model.Predictors {
			o.Parent.Intercept += p.Average
		}
		for _, term := range u.parent.WarmStart.Terms {
			o.Parent.Intercept -= term.Coefficient * term.Mean
		}
	}
	for i, row := range u.Learned {
		o.W[i] *= decay(u.plan.Months[row])
	}
	// Even a parent that is all but forgotten must count for a row, or a term that the new rows lack has no value.
	o.Memory = max(o.Memory, stat.Mean(o.W, nil))

	readers := make([]*features.Reader, len(fold.Terms))
	byName := map[string]*features.Reader{}
	fold.EachTerm(func(j int, v *features.Variable) {
		if byName[v.Name] == nil {
			byName[v.Name] = u.Encoder.Reader(v)
		}
		readers[j] = byName[v.Name]
	})
	o.Fill = func(i int, terms []float64) {
		for j := range terms {
			terms[j] = fold.Terms[j].Of(readers[j].At(u.Learned[i]))
		}
	}
	return o
}

// baseline is the intercept-only model that a retrain would be set against.
func (u *Update) baseline(loss solver.Loss) *Trial {
	nan := math.NaN()
	mean := stat.Mean(table.Gather(u.Y, u.Final.Train), table.Gather(u.W, u.Final.Train))
	fit := solver.Fit{
		Status: solver.Converged, TrainLoss: nan, Scale: 1,
		Intercept: loss.Link(mean), Coefficients: make([]float64, len(u.Final.Features.Terms)),
	}
	return &Trial{
		ID: 2, Entry: 1, Method: record.InterceptOnly, Solver: spec.Auto, Alpha: nan, Lambda: nan,
		Final: Fit{Fit: fit, Test: metrics.NoScores()},
	}
}
