package validation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// maxUpdatedTerms bounds an update, which keeps a square matrix of them.
const maxUpdatedTerms = 2000

// Legacy is what an online update takes over from a linear model.
type Legacy struct {
	Terms        []features.Term // those with a coefficient, as they were standardised and bounded
	Coefficients []float64
	Weight       float64 // of the rows that the model rests on, less what has been forgotten
}

func (p *plan) legacy(r *Result) Legacy {
	chosen := r.Selected.Candidate - 1
	l := Legacy{Weight: floats.Sum(r.Reference.Distributions[0].Weights)}
	for j, b := range r.Fits[len(r.Fits)-1][chosen].Coefficients {
		if t := p.final().features.Terms[j]; b != 0 {
			if bound := r.Candidates[chosen].setting.MaxAbs; bound > 0 && (t.MaxAbs == 0 || bound < t.MaxAbs) {
				t.MaxAbs = bound
			}
			t.Twin = -1
			l.Terms, l.Coefficients = append(l.Terms, t), append(l.Coefficients, b)
		}
	}
	return l
}

// CanUpdate refuses a parent that an online update under this spec could not carry on from.
func CanUpdate(s *spec.Spec, parent *Result) error {
	const wayOut = "start a full retrain instead"
	switch n := len(parent.Legacy.Terms); {
	case s.Columns.Time == "":
		return s.Errorf("columns.time", "an online update learns from new months, so it needs a time column; %s", wayOut)
	case s.Validation.HoldoutMonths != nil && *s.Validation.HoldoutMonths == 0:
		return s.Errorf("validation.holdout_months", "an online update is tested on the holdout, so this cannot be 0")
	case parent.Model.Trees != nil:
		return fmt.Errorf("the parent is made of trees, which have no coefficients to update; %s", wayOut)
	case n > maxUpdatedTerms:
		return fmt.Errorf("the parent has %s, and an online update takes at most %s; %s", words.Count(n, "term"), words.Whole(maxUpdatedTerms), wayOut)
	}
	was, outcome := parent.Spec, s.Outcome
	outcome.AsOf = was.Outcome.AsOf
	for _, key := range []struct {
		name     string
		now, was any
	}{
		{"dataset", s.Dataset, was.Dataset}, {"outcome", outcome, was.Outcome}, {"rows.where", s.Rows.Where, was.Rows.Where},
		{"columns.time", s.Columns.Time, was.Columns.Time}, {"columns.weight", s.Columns.Weight, was.Columns.Weight},
		{"read.missing", s.Read.Missing, was.Read.Missing},
	} {
		if fmt.Sprint(key.now) != fmt.Sprint(key.was) { // as text, so that an empty list equals none
			return s.Errorf(key.name, "has changed since the parent was fitted, so its rows and the new ones would not be alike; %s", wayOut)
		}
	}
	return nil
}

// update is a plan whose final fit carries on from a parent's.
type update struct {
	*plan
	parent  *Result
	fold    *features.Fold
	encoder *features.Encoder
	learned []int32 // the rows that it learns from
	unit    float64 // the parent's typical error; 1 for a binary outcome
}

// Update moves a parent's coefficients by the months that have left the holdout
// since it was fitted, and tests the result on the present holdout. The
// variables and their preprocessing stay the parent's. It reorders t as Run does.
func Update(ctx context.Context, s *spec.Spec, t *table.Table, o Options, parent *Result) (*Result, error) {
	if err := CanUpdate(s, parent); err != nil {
		return nil, err
	}
	p, err := newPlan(s.Updating(), t, o.Observed)
	if err != nil {
		return nil, err
	}
	u := &update{plan: p, parent: parent, unit: 1}
	for _, step := range []func() error{u.freeze, u.chooseRows} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if cells := len(u.learned) * len(u.fold.Terms); cells > features.MaxCells {
		return nil, fmt.Errorf("the new rows have %s cells, and an online update takes at most %s; start a full retrain instead", words.Whole(cells), words.Whole(features.MaxCells))
	}
	online := u.pose()
	fit, err := online.Fit(ctx, u.spec.Grid[0], s.Validation.Seed)
	if err != nil {
		return nil, err
	}
	if !fit.Status.Selectable() {
		return nil, s.Errorf("update", "the fit ended as %s; lower update.learning_rate, or start a full retrain", fit.Status)
	}
	u.noteJumps(fit)
	r, err := (&Prepared{plan: p, grid: u.grid(online.Loss, fit), notes: o.Notes}).Conclude(ctx)
	if err == nil {
		u.inherit(r, online)
	}
	return r, err
}

// freeze makes the parent's variables the final fit's.
func (u *update) freeze() (err error) {
	m := u.parent.Model
	u.fold = &features.Fold{Terms: u.parent.Legacy.Terms, Dropped: m.Dropped}
	for _, p := range m.Predictors {
		c, err := u.table.Column(p.Name)
		if err != nil {
			return fmt.Errorf("the parent needs %q: %w", p.Name, err)
		}
		if c.Type != p.Type {
			return fmt.Errorf("the parent needs %q as %s, and the data now holds it as %s; start a full retrain instead", p.Name, p.Type, c.Type)
		}
		u.fold.Variables = append(u.fold.Variables, p.Variable)
	}
	u.splits[0].features = u.fold
	u.encoder, err = features.NewEncoder(u.table, u.parent.Spec, u.y, u.w, u.rows.Development)
	return err
}

func (u *update) pose() solver.Online {
	_, last := u.spanOf(u.learned)
	kept := func(m table.Month) float64 { return math.Exp2(-float64(last-m) / u.spec.Update.HalfLifeMonths) }
	o := solver.Online{
		Loss: losses.Named(u.spec.Grid[0].Loss).New(losses.HuberDeviations * u.unit), Terms: u.fold.Terms, Unit: u.unit, Y: table.Gather(u.y, u.learned), W: table.Gather(u.w, u.learned),
		Parent: solver.Fit{Intercept: u.parent.Model.Intercept, Coefficients: u.parent.Legacy.Coefficients},
		Memory: u.parent.Legacy.Weight * kept(u.parent.Reference.Fitted),
	}
	for i, row := range u.learned {
		o.W[i] *= kept(u.months[row])
	}
	// Even a parent that is all but forgotten must count for a row, or a term that the new rows lack has no value.
	o.Memory = max(o.Memory, stat.Mean(o.W, nil))
	readers, byName := make([]*features.Reader, len(o.Terms)), map[string]*features.Reader{}
	u.fold.EachTerm(func(j int, v *features.Variable) {
		if byName[v.Name] == nil {
			byName[v.Name] = u.encoder.Reader(v)
		}
		readers[j] = byName[v.Name]
	})
	o.Fill = func(i int, terms []float64) {
		for j := range terms {
			terms[j] = o.Terms[j].Of(readers[j].At(u.learned[i]))
		}
	}
	return o
}

// grid holds the update, and the intercept-only model that a retrain would be set against.
func (u *update) grid(loss solver.Loss, fit solver.Fit) *grid {
	nan, e, window := math.NaN(), u.spec.Grid[0], u.final().train
	null := solver.Fit{
		Status: solver.Converged, TrainLoss: nan, Scale: 1, Coefficients: make([]float64, len(u.fold.Terms)),
		Intercept: loss.Link(stat.Mean(table.Gather(u.y, window), table.Gather(u.w, window))),
	}
	return &grid{
		task: &task{spec: u.spec, encoder: u.encoder, splits: u.splits},
		candidates: []Candidate{
			{ID: 1, Method: e.Method, Solver: e.Solver, Alpha: nan, Lambda: nan},
			{ID: 2, Entry: 1, Method: InterceptOnly, Solver: spec.Auto, Alpha: nan, Lambda: nan},
		},
		fits: [][]Fit{{{Fit: fit, Test: noScores()}, {Fit: null, Test: noScores()}}},
	}
}

// inherit records what was learned from, and keeps the parent's evidence on
// the choice of variables, which the update did not make again.
func (u *update) inherit(r *Result, o solver.Online) {
	final := u.describeFold(Fold{Name: "final", Terms: termsOf(u.fold)}, u.learned, nil)
	r.Folds, r.Legacy.Weight = []Fold{final}, o.Memory+floats.Sum(o.W)
	r.Selected.Why = fmt.Sprintf("This is an online update. Its variables are its parent's, and its coefficients have been moved by %s of %s, which carry %s of the weight.",
		words.Count(final.TrainRows, "row"), words.Period(final.TrainFrom, final.TrainTo), words.Percent(1-o.Memory/r.Legacy.Weight))
	r.Stability.Jaccard, r.Stability.Nogueira = u.parent.Stability.Jaccard, u.parent.Stability.Nogueira
	for i := range r.Model.Explanation {
		x := &r.Model.Explanation[i]
		was := slices.IndexFunc(u.parent.Model.Explanation, func(p model.Explanation) bool { return p.Variable == x.Variable })
		x.Frequency = u.parent.Model.Explanation[was].Frequency
	}
	for _, n := range u.parent.Notices {
		if n.Code == features.CodeLeak && slices.Contains(r.Selected.Variables, n.Column) && !slices.Contains(r.Notices, n) {
			r.Notices = append(r.Notices, n)
		}
	}
}
