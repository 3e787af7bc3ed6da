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
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/selection"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// conclude runs the stages that follow the fitting.
func (in input) conclude(ctx context.Context, trials *train.Trials) (*Result, error) {
	c, err := in.choose(ctx, trials)
	if err != nil {
		return nil, err
	}
	return in.build(ctx, c, longRun(in.spec.Calibrate.Rate, c))
}

// chosen is a selected and calibrated fit.
type chosen struct {
	selection.Choice
	trials      *train.Trials
	calibration record.Calibration
	calibrated  *train.Trial
	rows        []int32 // the training rows that it will score once served
}

func (in input) choose(ctx context.Context, trials *train.Trials) (c chosen, err error) {
	c = chosen{trials: trials, rows: trials.Final.Train}
	c.Choice, err = selection.Select(ctx, in.spec.Select, trials)
	if err != nil {
		return c, err
	}
	c.calibration, err = trials.Calibrate(ctx, c.Selected)
	c.calibrated = c.Selected.Calibrated(c.calibration)
	return c, err
}

// longRun finds the one move that takes some fits, together, to a long-run rate. It is nil for a rate of 0.
func longRun(rate float64, fits ...chosen) *record.LongRun {
	if rate == 0 {
		return nil
	}
	var scores, w []float64
	for _, c := range fits {
		scores = append(scores, c.trials.Scores(c.trials.Final, &c.calibrated.Final, c.rows)...)
		w = append(w, table.Gather(c.trials.W, c.rows)...)
	}
	return train.LongRun(rate, scores, w)
}

// build makes the model of a chosen fit, and gathers the evidence on it.
func (in input) build(ctx context.Context, c chosen, longRun *record.LongRun) (*Result, error) {
	trials, choice := c.trials, c.Choice
	r := &Result{Result: in.recordOf(trials, choice), Plan: in.plan, Table: in.table}
	r.Calibration = c.calibration
	r.LongRun = longRun
	served := c.calibrated.Shifted(r.Shift())
	var modelErr, foldsErr error
	parallel.Do(
		func() { foldsErr = in.testFolds(ctx, r, trials, choice.Selected) },
		func() { modelErr = in.buildAndTest(r, trials, served) },
	)
	if err := cmp.Or(modelErr, foldsErr); err != nil {
		return nil, err
	}
	in.benchmark(r, trials, choice)
	in.finish(r, trials.Notices, choice.Notices)
	r.WarmStart = trials.WarmStart(served, floats.Sum(r.Reference.Prediction().Weights))
	return r, ctx.Err()
}

// finish adds what follows from a tested model, with any notices from its fitting.
func (in input) finish(r *Result, fitting ...[]notice.Notice) {
	in.completeReference(r.Result)
	r.Notices = slices.Concat(in.notes, in.plan.Notices, slices.Concat(fitting...), evidence.Notices(r.Result))
	r.Findings = evidence.Findings(r.Result)
}

// newRecord writes down the rows.
func (in input) newRecord() *record.Result {
	return &record.Result{
		Revision: record.EngineRevision,
		Spec:     in.spec,
		Rows:     in.plan.Waterfall(),
		Vintages: in.plan.Vintages,
		Latest:   in.plan.Latest,
		Kept:     in.kept,
		Scheme:   in.plan.Scheme,

		VintageCurves: in.plan.Curves,
	}
}

// recordOf adds the fits and the choice.
func (in input) recordOf(trials *train.Trials, choice selection.Choice) *record.Result {
	r := in.newRecord()
	r.Final = trials.Final.Record()
	r.Selected = record.Selection{Candidate: choice.Selected.ID, Folds: len(choice.Compared), Why: choice.Why}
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

// buildAndTest makes the model, and tests it.
func (in input) buildAndTest(r *Result, trials *train.Trials, served *train.Trial) (err error) {
	r.Model, err = trials.Model(served)
	if err != nil {
		return err
	}
	in.noteTrained(r.Model)
	r.Selected.Variables = variablesOf(r.Model)
	r.Stability = selection.Stability(trials.Data, served, r.Selected.Variables)
	explainFrequencies(r.Model, r.Stability)
	return in.test(r)
}

// variablesOf names a model's variables, the largest share first.
func variablesOf(m *model.Model) []string {
	names := make([]string, len(m.Explanation))
	for i, x := range m.Explanation {
		names[i] = x.Variable
	}
	return names
}

// test scores every row that passes the filter with a result's model, and judges the holdout.
func (in input) test(r *Result) (err error) {
	r.Scores.Model, err = r.Model.Predict(in.table, in.plan.Included)
	if err != nil {
		return err
	}
	holdout := in.plan.Holdout
	baseline := train.Baseline(in.plan, in.plan.Final.Train)
	if r.LongRun != nil {
		baseline = metrics.Logit(r.LongRun.Rate)
	}
	sample := in.grouped(holdout, table.Gather(r.Scores.Model, holdout), slices.Repeat([]float64{baseline}, len(holdout)))
	sample.Shift = r.Shift()
	r.Holdout = evidence.Evaluate(sample)
	in.testIncumbent(r)
	in.describeGrades(r)

	predictions := metrics.Predictions(in.plan.LogOdds, r.Scores.Model)
	if in.spec.Features.Interactions > 0 { // whose columns the table lacks
		in.table, err = r.Model.WithDerived(in.table)
		if err != nil {
			return err
		}
	}
	in.testFairness(r, sample)
	variables := in.columns(r.Selected.Variables)
	r.Drift, r.Reference.Distributions = evidence.Drift(in.plan.Population, in.plan.Final.Train, r.Model, predictions, variables)
	return nil
}

// testFolds replays the selected recipe on the latest months, and judges that and its tuning folds.
func (in input) testFolds(ctx context.Context, r *Result, trials *train.Trials, selected *train.Trial) (err error) {
	r.Scores.Backtest, err = trials.Backtest(ctx, selected, r.Calibration)
	if err != nil {
		return err
	}
	for k := range r.Scores.Backtest {
		s := &r.Scores.Backtest[k]
		floats.AddConst(r.Shift(), s.Scores)
		s.Baseline += r.Shift()
		r.BacktestFolds = append(r.BacktestFolds, s.Fold.Summary)
	}
	r.Scores.Tuning = trials.Tuning(selected)
	in.judgeFolds(r)
	return nil
}

// judged is the evidence on the test rows of some folds.
type judged struct {
	Evidence *record.Evidence
	Latest   record.Slice // of the backtest
}

// judgeFolds judges the scores of the backtest and of the tuning folds. Two runners may take one each.
func (in input) judgeFolds(r *Result) {
	judges := []func(*Result) judged{in.judgeBacktest, in.judgeTuning}
	found := parallel.Share(in.table.Team(), "judge", parallel.For, len(judges), func(i int) judged { return judges[i](r) })
	r.Backtest, r.BacktestLatest = found[0].Evidence, found[0].Latest
	r.Tested = found[1].Evidence
}

func (in input) judgeBacktest(r *Result) (j judged) {
	sample := in.sample(train.Pool(r.Scores.Backtest))
	sample.Shift = r.Shift()
	j.Evidence = evidence.Evaluate(sample)
	if j.Evidence != nil {
		j.Latest = evidence.Latest(sample, j.Evidence.Months)
	}
	return j
}

func (in input) judgeTuning(r *Result) judged {
	return judged{Evidence: evidence.Evaluate(in.grouped(train.Pool(r.Scores.Tuning)))}
}

// benchmark sets the best trees, if there are any, beside the model on the holdout.
func (in input) benchmark(r *Result, trials *train.Trials, choice selection.Choice) {
	trees := choice.Benchmark(in.spec.Select, trials)
	if trees == nil {
		return
	}
	r.Benchmark = &record.Benchmark{Candidate: trees.ID, Rounds: trees.Rounds(), Trees: len(trees.Final.Trees.Trees)}
	holdout := in.plan.Holdout
	ours := table.Gather(r.Scores.Model, holdout)
	theirs := ours
	if trees != choice.Selected {
		theirs = trials.Scores(trials.Final, &trees.Final, holdout)
	}
	r.Benchmark.Holdout, r.Benchmark.AUCLead = evidence.Compare(in.sample(holdout, ours, nil), theirs)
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

// completeReference adds what is known only once the model has been tested.
func (in input) completeReference(r *record.Result) {
	ref := &r.Reference
	ref.Fitted = in.plan.Final.Summary.TrainTo
	ref.Tested = ref.Fitted
	ref.Goods = in.plan.GoodsWeight
	ref.Shift = r.Shift()
	if r.Holdout != nil {
		ref.Tested = max(ref.Fitted, r.Holdout.To)
	}
	test := cmp.Or(r.Holdout, r.Tested)
	if test != nil && test.Performance.Variance < math.Inf(1) {
		ref.Performance = test.Performance
	}
}
