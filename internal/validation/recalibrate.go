package validation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Recalibrate gives a parent's log odds a new slope and intercept, and the spec's long-run rate. The
// result ranks every row as the parent does, and is tested on the present holdout.
func Recalibrate(ctx context.Context, s *spec.Spec, t *table.Table, o Options, parent *record.Result) (*Result, error) {
	if err := train.CanRecalibrate(s, parent); err != nil {
		return nil, err
	}
	in, err := newInput(parent.Spec.RecalibratedUnder(s), t, o)
	if err != nil {
		return nil, err
	}
	scores, err := parent.Model.Predict(in.table, in.plan.Included)
	if err != nil {
		return nil, fmt.Errorf("the data no longer suits the parent: %w; start a full retrain instead", err)
	}
	floats.AddConst(-parent.Shift(), scores)
	line, err := train.Recalibrate(in.spec, in.plan, parent, scores)
	if err != nil {
		return nil, err
	}
	var longRun *record.LongRun
	if rate := in.spec.Calibrate.Rate; rate > 0 {
		floats.Scale(line.Slope, scores)
		floats.AddConst(line.Intercept, scores)
		rows := in.plan.Final.Train
		longRun = train.LongRun(rate, table.Gather(scores, rows), table.Gather(in.plan.W, rows))
	}
	recalibrated := in.recalibrated
	if parent.Segments != nil {
		recalibrated = in.recalibratedSegments
	}
	r, err := recalibrated(parent, line, longRun)
	return r, cmp.Or(err, ctx.Err())
}

// recalibratedSegments puts every card through the one line, which keeps the ranking between segments too.
func (in input) recalibratedSegments(parent *record.Result, line record.Recalibration, longRun *record.LongRun) (*Result, error) {
	var names []string
	for _, card := range parent.Segments.Cards() {
		names = append(names, card.Name)
	}
	parts, err := in.parts(names)
	if err != nil {
		return nil, err
	}
	return in.join(parts, func(k int) (*Result, error) {
		return parts[k].recalibrated(parent.Segments.Parts[k].Result, line, longRun)
	})
}

// recalibrated puts a parent through a line and to a long-run rate, and gathers the evidence on it.
func (in input) recalibrated(parent *record.Result, line record.Recalibration, longRun *record.LongRun) (_ *Result, err error) {
	r := &Result{Result: in.carriedOver(parent, line), Plan: in.plan, Table: in.table}
	r.LongRun = longRun
	r.Model, err = parent.Model.Rescaled(line.Slope, line.Intercept-line.Slope*parent.Shift()+r.Shift())
	if err != nil {
		return nil, err
	}
	if err := in.test(r); err != nil {
		return nil, err
	}
	in.finish(r)
	inheritLeaks(r.Result, parent)
	return r, nil
}

// carriedOver starts a record with the parent's fit and its case for the variables, but none of its folds.
func (in input) carriedOver(parent *record.Result, line record.Recalibration) *record.Result {
	fit := *parent.Chosen()
	fit.Folds = nil
	fit.Standing.Means = metrics.NoScores()
	r := in.newRecord()
	r.Final = in.plan.Final.Summary
	r.Final.Terms = parent.Final.Terms
	r.Candidates = []*record.Candidate{&fit}
	r.Selected = record.Selection{Candidate: fit.ID, Variables: parent.Selected.Variables, Why: whyRecalibrated(line)}
	if in.spec.Scorecard.Round {
		r.Selected.Why += " Its points are then rounded again, which can swap rows whose scores are close."
	}
	r.Recalibration = &line
	r.Calibration = record.Calibration{
		Slope:     line.Slope * cmp.Or(parent.Calibration.Slope, 1),
		Intercept: line.Intercept + line.Slope*parent.Calibration.Intercept,
		Rows:      line.Rows,
	}
	r.Stability = parent.Stability
	r.Stability.Variables = slices.Clone(parent.Stability.Variables)
	for i := range r.Stability.Variables {
		r.Stability.Variables[i].Effects = nil
	}
	r.WarmStart = parent.WarmStart
	r.WarmStart.Terms = slices.Clone(parent.WarmStart.Terms)
	for i := range r.WarmStart.Terms {
		r.WarmStart.Terms[i].Coefficient *= line.Slope
	}
	return r
}

func whyRecalibrated(line record.Recalibration) string {
	const lead = "This is a recalibration, which ranks every row as its parent does. "
	if line.Rows == 0 {
		return lead + "Too few new outcomes are known, so only its long-run rate has changed."
	}
	return lead + fmt.Sprintf("The parent's log odds are multiplied by %s and moved by %s, to fit %s of %s.",
		words.Fixed(line.Slope, 2), words.Fixed(line.Intercept, 2), words.Count(line.Rows, "row"), words.Period(line.From, line.To))
}
