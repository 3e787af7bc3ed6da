package validation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/selection"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// conclude runs the stages that follow the fitting.
func (in input) conclude(ctx context.Context, trials *train.Trials) (*Result, error) {
	choice, err := selection.Select(ctx, in.spec.Select, trials)
	if err != nil {
		return nil, err
	}
	r := in.newRecord(trials, choice)
	parallel.Do(
		func() { r.Tested = in.testFolds(trials, choice.Selected) },
		func() { err = in.buildAndTest(r, trials, choice) },
	)
	if err != nil {
		return nil, err
	}
	in.completeReference(r)
	r.WarmStart = trials.WarmStart(choice.Selected, floats.Sum(r.Reference.Prediction().Weights))
	r.Notices = slices.Concat(in.notes, in.plan.Notices, trials.Notices, choice.Notices, evidence.Notices(r))
	r.Findings = evidence.Findings(r)
	return &Result{Result: r, Plan: in.plan, Table: in.table}, ctx.Err()
}

// newRecord writes down the rows, the fits and the choice.
func (in input) newRecord(trials *train.Trials, choice selection.Choice) *record.Result {
	r := &record.Result{
		Revision: record.EngineRevision,
		Spec:     in.spec,
		Rows:     in.plan.Waterfall(),
		Vintages: in.plan.Vintages,
		Final:    trials.Final.Record(),
		Selected: record.Selection{Candidate: choice.Selected.ID, Folds: len(choice.Compared), Why: choice.Why},
	}
	if choice.Best != nil {
		r.Selected.Best = choice.Best.ID
	}
	for _, fold := range trials.Folds {
		r.Folds = append(r.Folds, fold.Record())
	}
	for _, k := range choice.Compared {
		r.Folds[k].Compared = true
	}
	for _, t := range trials.All() {
		r.Candidates = append(r.Candidates, t.Record(choice.Standings[t]))
	}
	return r
}

// buildAndTest makes the model, and scores every row that passes the filter with it.
func (in input) buildAndTest(r *record.Result, trials *train.Trials, choice selection.Choice) (err error) {
	r.Model, err = trials.Model(choice.Selected)
	if err != nil {
		return err
	}
	r.Selected.Variables = make([]string, len(r.Model.Explanation))
	for i, x := range r.Model.Explanation {
		r.Selected.Variables[i] = x.Variable
	}
	r.Stability = selection.Stability(trials.Data, choice.Selected, r.Selected.Variables)
	explainFrequencies(r.Model, r.Stability)

	scores, err := r.Model.Predict(in.table, in.plan.Included)
	if err != nil {
		return err
	}
	holdout := in.plan.Holdout
	baseline := trials.Scores(trials.Final, &trials.Baseline.Final, holdout)
	byScore := sortedByScore(holdout, scores)
	r.Holdout = evidence.Evaluate(in.sample(byScore, table.Gather(scores, byScore), baseline))

	predictions := metrics.Predictions(in.plan.Binary, scores)
	r.Drift, r.Reference.Distributions = evidence.Drift(in.plan.Population, in.plan.Final.Train, r.Model, predictions, in.columns(r.Selected.Variables))

	if trees := choice.Benchmark(in.spec.Select, trials); trees != nil {
		b := &record.Benchmark{Candidate: trees.ID, Rounds: trees.Rounds(), Trees: len(trees.Final.Trees.Trees)}
		ours := in.sample(holdout, table.Gather(scores, holdout), baseline)
		b.Holdout, b.AUCLead = evidence.Compare(ours, trials.Scores(trials.Final, &trees.Final, holdout))
		r.Benchmark = b
	}
	return nil
}

// sortedByScore fixes the order of rows with equal scores, on which the last digits of their sums depend.
func sortedByScore(rows []int32, scores []float64) []int32 {
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Compare(scores[i], scores[j]) })
	return rows
}

// explainFrequencies adds to a model how often the folds chose each of its variables.
func explainFrequencies(m *model.Model, s record.Stability) {
	frequencies := map[string]*float64{}
	for _, h := range s.Variables {
		frequencies[h.Variable] = metrics.Defined(h.Frequency)
	}
	for i, x := range m.Explanation {
		m.Explanation[i].Frequency = frequencies[x.Variable]
	}
}

// testFolds pools a candidate's scores on each fold's test rows.
func (in input) testFolds(trials *train.Trials, t *train.Trial) *record.Evidence {
	rows := make([][]int32, len(trials.Folds))
	scores := make([][]float64, len(rows))
	baseline := make([][]float64, len(rows))
	parallel.For(len(rows), func(k int) {
		if !t.Folds[k].Status.Selectable() {
			return
		}
		fold := trials.Folds[k]
		rows[k] = fold.Test
		scores[k] = trials.Scores(fold, &t.Folds[k], fold.Test)
		baseline[k] = trials.Scores(fold, &trials.Baseline.Folds[k], fold.Test)
	})
	return evidence.Evaluate(in.sample(slices.Concat(rows...), slices.Concat(scores...), slices.Concat(baseline...)))
}

// sample joins the scores of some rows to their outcomes, weights and groups.
func (in input) sample(rows []int32, scores, baseline []float64) evidence.Input {
	s := evidence.Input{
		Binary:   in.plan.Binary,
		Scores:   scores,
		Baseline: baseline,
		Y:        table.Gather(in.plan.Y, rows),
		W:        table.Gather(in.plan.W, rows),
		Months:   table.Gather(in.plan.Months, rows),
		Card:     new(model.Scorecard(in.spec.Scorecard)),
	}
	if name := in.spec.Columns.Region; name != "" {
		s.Region = in.table.ByName()[name].Take(rows)
	}
	for _, c := range in.columns(in.spec.Columns.Audit) {
		s.Audit = append(s.Audit, c.Take(rows))
	}
	return s
}

// columns returns columns that the plan has found.
func (in input) columns(names []string) []*table.Column {
	byName := in.table.ByName()
	columns := make([]*table.Column, len(names))
	for j, name := range names {
		columns[j] = byName[name]
	}
	return columns
}

// completeReference adds what is known only once the model has been tested.
func (in input) completeReference(r *record.Result) {
	ref := &r.Reference
	ref.Fitted = in.plan.Final.Summary.TrainTo
	ref.Tested = ref.Fitted
	ref.Goods = in.plan.GoodsWeight
	if r.Holdout != nil {
		ref.Tested = r.Holdout.To
	}
	test := cmp.Or(r.Holdout, r.Tested)
	if test != nil && test.Performance.Variance < math.Inf(1) {
		ref.Performance = test.Performance
	}
}
