package validation

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// A segmented run is an ordinary run for each segment, and one more of all the rows. That
// pooled model is what the cards must beat, and it scores the rows that have no card.

// part is the input of one of those runs.
type part struct {
	input
	name string
	rows []int32 // the place of each of its rows in the whole's plan
}

// divide returns the parts of a run, which without segments is one.
func (in input) divide() ([]part, error) {
	if in.spec.Segments.By == "" {
		return []part{{input: in, name: record.Others}}, nil
	}
	names, notices, err := in.plan.Segments(in.spec, in.table)
	if err != nil {
		return nil, err
	}
	in.notes = slices.Concat(in.notes, notices)
	return in.parts(names)
}

// parts makes the input of each named segment, and last that of the pooled model.
func (in input) parts(names []string) ([]part, error) {
	by := in.spec.Segments.By
	rowsOf := map[string][]int32{}
	for _, g := range in.table.ByName()[by].Factor().Groups(in.plan.Included) {
		rowsOf[g.Name] = g.Rows
	}
	var parts []part
	for _, name := range names {
		p := part{name: name, input: input{spec: in.spec.InSegment()}}
		if rowsOf[name] == nil {
			return nil, fmt.Errorf("the data has no row where %s is %q; start a full retrain instead", by, name)
		}
		t := in.table.Take(rowsOf[name])
		var err error
		p.plan, err = in.plan.Within(p.spec, t, rowsOf[name])
		if err != nil {
			return nil, in.segmentError(name, err)
		}
		p.rows = table.Gather(rowsOf[name], p.plan.Source)
		p.table = t.Move(p.plan.Source)
		p.measures = measures{table.Gather(in.exposure, p.rows), table.Gather(in.incumbent, p.rows), in.grades}
		parts = append(parts, p)
	}
	pooled := part{name: record.Others, input: in, rows: in.plan.Included}
	pooled.spec = in.spec.Pooled()
	return append(parts, pooled), nil
}

// segmentError says in which segment an error arose.
func (in input) segmentError(segment string, err error) error {
	if err == nil || segment == record.Others {
		return err
	}
	return fmt.Errorf("where %s is %q: %w", in.spec.Segments.By, segment, err)
}

// scoredBy returns those of the whole's rows that a part scores.
func scoredBy(parts []part, k int, rows []int32) []int32 {
	partOf := slices.Repeat([]int{len(parts) - 1}, len(parts[len(parts)-1].rows))
	for j, card := range parts[:len(parts)-1] {
		for _, row := range card.rows {
			partOf[row] = j
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return partOf[row] != k })
}

// concludeSegments concludes each part, with one move to a long-run rate for all, and joins them.
func (run *Prepared) concludeSegments(ctx context.Context) (_ *Result, err error) {
	in, parts := run.input, run.parts
	fits := make([]chosen, len(parts))
	for k, p := range parts {
		fits[k], err = p.choose(ctx, &run.grids[k].Trials)
		if err != nil {
			return nil, in.segmentError(p.name, err)
		}
	}
	last := len(parts) - 1
	fits[last].rows = scoredBy(parts, last, in.plan.Final.Train)
	shift := longRun(in.spec.Calibrate.Rate, fits...)
	return in.join(parts, func(k int) (*Result, error) { return parts[k].build(ctx, fits[k], shift) })
}

// join makes one model of the parts' results, and gathers the evidence on the whole.
func (in input) join(parts []part, resultOf func(part int) (*Result, error)) (*Result, error) {
	results := make([]*Result, len(parts))
	cards := make([]model.Part, len(parts))
	segmentation := &record.Segmentation{}
	for k, p := range parts {
		r, err := resultOf(k)
		if err != nil {
			return nil, in.segmentError(p.name, err)
		}
		r.Spec = in.spec
		if r.Kept != nil && p.name != record.Others {
			r.Kept.File = nil // the whole holds it
		}
		results[k] = r
		cards[k] = model.Part{Name: p.name, Model: r.Model}
		segmentation.Parts = append(segmentation.Parts, record.Segment{Name: p.name, Result: r.Result})
	}
	pooled := results[len(parts)-1]
	r := &Result{Result: new(*pooled.Result), Plan: in.plan, Table: in.table}
	r.Segments = segmentation
	r.Benchmark = nil
	r.Stability.Variables = nil
	r.WarmStart = record.WarmStart{}
	var err error
	r.Model, err = model.Join(in.spec, cards, in.table, in.plan.Final.Train, in.plan.W)
	if err != nil {
		return nil, err
	}
	r.Selected.Variables = variablesOf(r.Model)
	if err := in.test(r); err != nil {
		return nil, err
	}
	r.Scores.Segments, err = r.Model.SegmentsOf(in.table, in.plan.Included)
	if err != nil {
		return nil, err
	}
	in.joinFolds(r, parts, results)
	in.testSegments(r, parts, pooled)

	in.completeReference(r.Result)
	pooledTestNotices := evidence.Notices(pooled.Result)
	r.Notices = slices.DeleteFunc(slices.Clone(pooled.Notices), func(n notice.Notice) bool { return slices.Contains(pooledTestNotices, n) })
	r.Notices = append(r.Notices, evidence.Notices(r.Result)...)
	for _, card := range segmentation.Cards() {
		r.Notices = append(r.Notices, evidence.InSegment(in.spec.Segments.By, card.Name, card.Result.Notices, r.Notices)...)
	}
	r.Findings = evidence.Findings(r.Result)
	return r, nil
}

// testSegments sets the whole, and each card, against the pooled model on the holdout.
func (in input) testSegments(r *Result, parts []part, pooled *Result) {
	against := func(rows []int32) *record.Paired {
		if len(rows) == 0 {
			return nil
		}
		theirs := metrics.Predictions(in.plan.Fraction(), table.Gather(pooled.Scores.Model, rows))
		test, _ := evidence.Paired(in.scored(r, rows), theirs) // nil where too few rows can tell
		return test
	}
	r.Segments.Test = against(in.plan.Holdout)
	for k := range r.Segments.Parts {
		segment := &r.Segments.Parts[k]
		rows := scoredBy(parts, k, in.plan.Holdout)
		sample := in.scored(r, rows)
		sample.Shift = r.Shift()
		segment.Served = evidence.Summarise(segment.Name, sample)
		if segment.Name != record.Others {
			segment.Test = against(rows)
		}
	}
}

// joinFolds gives the whole a backtest and tuning folds: the pooled model's, with each card's own scores for its rows.
func (in input) joinFolds(r *Result, parts []part, results []*Result) {
	r.Scores.Tuning = overlay(parts, results, func(r *Result) []train.Scored { return r.Scores.Tuning })
	r.Scores.Backtest = overlay(parts, results, func(r *Result) []train.Scored {
		if !evidence.HasUsableBacktest(r.Result) {
			return nil
		}
		return r.Scores.Backtest
	})
	if r.Scores.Backtest == nil {
		r.BacktestFolds = nil
	}
	in.judgeFolds(r)
}

// minCovered is the share of the pooled model's tested rows that the cards must have tested too, to speak for the whole.
const minCovered = 0.8

// overlay rescores the pooled model's folds by the cards' folds, and drops the rows that their card did not test.
func overlay(parts []part, results []*Result, foldsOf func(*Result) []train.Scored) (joined []train.Scored) {
	last := len(parts) - 1
	scores := slices.Repeat([]float64{math.NaN()}, len(parts[last].rows))
	for k, p := range slices.Backward(parts) {
		for _, row := range p.rows {
			scores[row] = math.NaN()
		}
		rows, tested, _ := train.Pool(foldsOf(results[k]))
		for i, row := range rows {
			scores[p.rows[row]] = tested[i]
		}
	}
	var covered, all int
	for _, s := range foldsOf(results[last]) {
		rows := slices.DeleteFunc(slices.Clone(s.Fold.Test), func(row int32) bool { return math.IsNaN(scores[row]) })
		fold := &train.Fold{Fold: split.Fold{Test: rows, Summary: s.Fold.Summary}}
		joined = append(joined, train.Scored{Fold: fold, Scores: table.Gather(scores, rows), Baseline: s.Baseline})
		covered += len(rows)
		all += len(s.Fold.Test)
	}
	if float64(covered) < minCovered*float64(all) {
		return nil
	}
	return joined
}
