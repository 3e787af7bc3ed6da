package validation

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Conclude selects a candidate and gathers the evidence. It may be called once,
// when every task's fits are in.
func (run *Prepared) Conclude(ctx context.Context) (*Result, error) {
	p, g, s, e := run.plan, run.grid, run.grid.spec, run.grid.encoder
	k, chosen, err := settle(ctx, s.Select, g)
	if err != nil {
		return nil, err
	}
	for _, f := range k.folds {
		p.folds[f].Compared = true
	}
	r := &Result{
		Spec: s, Rows: p.rows, Vintages: p.vintages, Folds: p.folds, Candidates: g.candidates, Fits: g.fits, Standings: k.standings,
		Selected: Selection{Candidate: chosen.candidate + 1, Folds: len(k.folds), Why: chosen.why},
	}
	if len(k.folds) > 0 {
		r.Selected.Best = k.best + 1
	}
	parallel.Do(func() { p.testFolds(r, e) }, func() {
		if err = p.describe(r, e); err == nil {
			err = p.testModel(r, e)
		}
	})
	if err != nil {
		return nil, err
	}

	p.completeReference(r)

	if chosen.notice != "" {
		p.notices.Add(chosen.notice, "", "%s", chosen.why)
	}
	p.noteContest(k)
	p.noteImplausible(r)
	p.noteHoldout(r)
	r.Notices = append(r.Notices, run.notes...)
	r.Notices = append(r.Notices, p.notices...)
	return r, ctx.Err()
}

// fitsOf returns one candidate's fit on each split.
func fitsOf(all [][]Fit, c int) []Fit {
	fits := make([]Fit, len(all))
	for k := range fits {
		fits[k] = all[k][c]
	}
	return fits
}

// describe makes the model, and says what became of each variable.
func (p *plan) describe(r *Result, e *features.Encoder) error {
	fits, final := fitsOf(r.Fits, r.Selected.Candidate-1), p.final()
	fit := fits[len(fits)-1]
	if !fit.Status.Selectable() {
		return p.spec.Errorf("outcome.column", "not even an intercept can be fitted: the fit ended as %s; look for extreme outcomes or weights", fit.Status)
	}
	if n := fit.Trees; n != nil {
		r.Model = model.NewTrees(p.spec, e, final.features, n.Result, n.variables, final.train, p.w)
		r.Model.Dropped = append(r.Model.Dropped, n.unused(final.features)...)
	} else {
		r.Model = model.New(p.spec, e, final.features, fit.Intercept, fit.Coefficients, final.train)
		r.Model.Dropped = append(r.Model.Dropped, p.unused(e, r.Candidates[r.Selected.Candidate-1], fit)...)
	}
	r.Selected.Variables = make([]string, len(r.Model.Explanation))
	for i, v := range r.Model.Explanation {
		r.Selected.Variables[i] = v.Variable
	}
	r.Stability = stability(p.splits, fits, r.Selected.Variables)
	for i := range r.Model.Explanation {
		if frequency := r.Stability.Variables[i].Frequency; !math.IsNaN(frequency) {
			r.Model.Explanation[i].Frequency = &frequency
		}
	}
	return nil
}

// testModel scores every row that passes the filter, for drift and the holdout.
func (p *plan) testModel(r *Result, e *features.Encoder) error {
	eta, err := r.Model.Predict(p.table, p.all[:p.rows.Read-p.rows.Filtered])
	if err != nil {
		return err
	}
	rows, null := p.holdoutRows(), r.Fits[len(r.Fits)-1][len(r.Candidates)-1]
	sorted, rising := byScore(rows, eta)
	r.Holdout = p.evidence(sorted, rising, slices.Repeat([]float64{null.Intercept}, len(rows)))
	r.Drift, r.Reference = p.drift(eta, r.Selected.Variables)
	r.held = labelled{rows, table.Gather(p.y, rows), table.Gather(p.w, rows)}
	r.Benchmark = p.benchmark(r, e, table.Gather(eta, rows))
	return nil
}

// testFolds pools the selected candidate's scores on each fold's test rows.
func (p *plan) testFolds(r *Result, e *features.Encoder) {
	fits, nulls := fitsOf(r.Fits, r.Selected.Candidate-1), fitsOf(r.Fits, len(r.Candidates)-1)
	folds := len(fits) - 1
	rows, eta, baseline := make([][]int32, folds), make([][]float64, folds), make([][]float64, folds)
	parallel.For(folds, func(k int) {
		if s := p.splits[k]; fits[k].Status.Selectable() {
			rows[k], eta[k], baseline[k] = s.test, linearScores(e, s, fits[k]), slices.Repeat([]float64{nulls[k].Intercept}, len(s.test))
		}
	})
	pooled := slices.Concat(eta...)
	order := metrics.Order(pooled)
	r.Tested = p.evidence(table.Gather(slices.Concat(rows...), order), table.Gather(pooled, order), table.Gather(slices.Concat(baseline...), order))
}

// linearScores scores a split's test rows by one of its fits.
func linearScores(e *features.Encoder, s split, fit Fit) []float64 {
	if fit.Trees != nil {
		return fit.Trees.scores(e, s.test)
	}
	eta := slices.Repeat([]float64{fit.Intercept}, len(s.test))
	s.features.EachTerm(func(j int, v *features.Variable) {
		if b, term := fit.Coefficients[j], &s.features.Terms[j]; b != 0 {
			for i, in := range e.Reader(v).Inputs(s.test) {
				eta[i] += b * term.Of(in)
			}
		}
	})
	return eta
}
