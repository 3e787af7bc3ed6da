package results

import (
	"encoding/gob"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
)

// Format 1 of the packed result is that of release 0.1.0. It listed the final fit
// as the last fold, and kept fits and standings apart from their candidates. The
// types here are its parts that differ from package record's.

type packed1 struct {
	Spec, Model []byte
	Result      result1
}

type result1 struct {
	Rows       record.Waterfall
	Vintages   []record.Vintage
	Folds      []record.Fold
	Candidates []*record.Candidate
	Fits       [][]fit1 // by fold, then candidate
	Standings  []record.Standing
	Selected   record.Selection
	Benchmark  *record.Benchmark

	Holdout, Tested *record.Evidence
	Drift           record.Drift
	Reference       record.Reference
	Stability       record.Stability // the last of a variable's effects is the final fit's
	Notices         []notice.Notice
	Legacy          struct {
		Terms        []record.FittedTerm
		Coefficients []float64
		Weight       float64
	}
}

type fit1 struct {
	Fit struct {
		Status                    string
		KKT, TrainLoss, Intercept float64
		Coefficients              []float64
		Size, Scale               float64
		Variables, Outliers       int
		StandardErrors            []float64
		Separating                []int
		Trace                     []record.TracePoint
	}
	Test metrics.Scores
}

func decodeFormat1(d *gob.Decoder) (*record.Result, error) {
	var old packed1
	if err := d.Decode(&old); err != nil {
		return nil, err
	}
	p := packed{Spec: old.Spec, Model: old.Model, Result: old.Result.migrate()}
	r, err := p.open()
	if err != nil {
		return nil, err
	}
	r.Scheme = r.Spec.Validation.Scheme
	r.Findings = evidence.Findings(r) // that release worked them out as it drew the report
	return r, nil
}

func (old result1) migrate() record.Result {
	final := len(old.Folds) - 1
	r := record.Result{
		Revision: 1, Rows: old.Rows, Vintages: old.Vintages, Folds: old.Folds[:final], Final: old.Folds[final],
		Candidates: old.Candidates, Selected: old.Selected, Benchmark: old.Benchmark, Holdout: old.Holdout, Tested: old.Tested,
		Drift: old.Drift, Reference: old.Reference, Stability: old.Stability, Notices: old.Notices,
		WarmStart: record.WarmStart{Terms: old.Legacy.Terms, Weight: old.Legacy.Weight},
	}
	for i, c := range r.Candidates {
		c.Standing = old.Standings[i]
		c.Final = old.Fits[final][i].migrate()
		for _, fits := range old.Fits[:final] {
			c.Folds = append(c.Folds, fits[i].migrate())
		}
	}
	for i := range r.Stability.Variables {
		h := &r.Stability.Variables[i]
		h.FinalEffect = h.Effects[final]
		h.Effects = h.Effects[:final]
	}
	for j, b := range old.Legacy.Coefficients {
		r.WarmStart.Terms[j].Coefficient = b
	}
	return r
}

func (old fit1) migrate() record.Fit {
	f := old.Fit
	return record.Fit{
		Status: f.Status, Selectable: f.Status == "converged" || f.Status == "stopped", KKT: f.KKT, TrainLoss: f.TrainLoss,
		Intercept: f.Intercept, Coefficients: f.Coefficients, StandardErrors: record.NewStandardErrors(f.StandardErrors),
		Size: f.Size, Variables: f.Variables, Scale: f.Scale, Separating: f.Separating, Outliers: f.Outliers, Trace: f.Trace, Test: old.Test,
	}
}
