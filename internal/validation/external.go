package validation

import (
	"math"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// concludeExternal gathers the evidence on a model that was built elsewhere. It stands as a run's one candidate, with no folds.
func (in input) concludeExternal(x *train.External) (*Result, error) {
	r := &Result{Result: in.newRecord(), Plan: in.plan, Table: in.table}
	r.Model = x.Model
	r.ExternalSHA256 = x.SHA256
	r.Final = in.plan.Final.Summary
	r.Selected = record.Selection{Candidate: 1, Variables: variablesOf(r.Model), Why: "It was built elsewhere, and Ballast has chosen none of its variables."}
	nan, variables := math.NaN(), len(r.Selected.Variables)
	r.Candidates = []*record.Candidate{{
		ID: 1, Method: record.External, Alpha: nan, Lambda: nan,
		Final: record.Fit{
			Status: record.External, Selectable: true, KKT: nan, TrainLoss: nan, Scale: 1,
			Intercept: r.Model.Intercept, Variables: variables, Test: metrics.NoScores(),
		},
		Standing: record.Standing{Means: metrics.NoScores(), Mean: nan, SE: nan, Gap: nan, GapSE: nan, Variables: variables},
	}}
	r.Stability = record.Stability{Jaccard: nan, Nogueira: nan, Overlap: nan}
	for _, name := range r.Selected.Variables {
		r.Stability.Variables = append(r.Stability.Variables, record.History{Variable: name, Selected: true, Frequency: nan, FinalEffect: nan})
	}
	if err := in.test(r); err != nil {
		return nil, err
	}
	in.finish(r, x.Notices)
	return r, nil
}
