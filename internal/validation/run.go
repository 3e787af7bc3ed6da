// Package validation runs an experiment: it divides the rows into folds and a
// holdout, fits the grid, selects a candidate and gathers the evidence on it.
// docs/validation.md has the rules.
package validation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/formats"
	"github.com/ballast-risk/ballast/internal/model"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
)

// Options is what a caller knows beyond the spec and the table. All are optional.
type Options struct {
	Observed map[table.Month]Observation // without it, the table is one upload
	Notes    []formats.Note              // from reading the file; they become notices
	Progress func(done, total int)       // counts fits
}

// Run carries out an experiment. It reorders t's rows in place, and its result
// depends on the order of neither the rows nor a text column's levels.
func Run(ctx context.Context, s *spec.Spec, t *table.Table, o Options) (*Result, error) {
	r, err := Prepare(ctx, s, t, o)
	if err != nil {
		return nil, err
	}
	if err := r.FitAll(ctx, o.Progress); err != nil {
		return nil, err
	}
	return r.Conclude(ctx)
}

// Prepared is a run that is ready to be fitted: all at once, or task by task on
// several machines, with the same result.
type Prepared struct {
	plan  *plan
	grid  *grid
	tasks [][]piece
	notes []formats.Note
}

// Prepare does what comes before the fitting. It reorders t as Run does.
func Prepare(ctx context.Context, s *spec.Spec, t *table.Table, o Options) (*Prepared, error) {
	p, err := newPlan(s, t, o.Observed)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	y, w := p.y[:p.rows.Development], p.w[:p.rows.Development]
	e, err := features.NewEncoder(t, s, y, w, len(y))
	if err != nil {
		return nil, err
	}
	if err := p.fitFeatures(ctx, e); err != nil {
		return nil, err
	}
	g, err := newGrid(ctx, &task{spec: s, encoder: e, y: y, w: w, splits: p.splits, density: density(t)})
	if err != nil {
		return nil, err
	}
	return &Prepared{plan: p, grid: g, tasks: g.cut(taskSeconds), notes: o.Notes}, nil
}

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
	together(func() { p.testFolds(r, e) }, func() {
		if err = p.describe(r, e); err == nil {
			err = p.testModel(r, e)
		}
	})
	if err != nil {
		return nil, err
	}

	p.completeReference(r)

	if chosen.notice != "" {
		p.note(chosen.notice, "", "%s", chosen.why)
	}
	p.noteContest(k)
	p.noteImplausible(r)
	p.noteHoldout(r)
	for _, note := range run.notes {
		r.Notices = append(r.Notices, Notice(note))
	}
	r.Notices = append(r.Notices, p.notices...)
	return r, ctx.Err()
}

// fitFeatures learns each split's preprocessing from its own training rows.
func (p *plan) fitFeatures(ctx context.Context, e *features.Encoder) error {
	for k := range p.splits {
		if err := ctx.Err(); err != nil {
			return err
		}
		fold := e.Fit(p.splits[k].train)
		p.splits[k].features = fold
		for _, t := range fold.Terms {
			p.folds[k].Terms = append(p.folds[k].Terms, Term{t.Name, t.Variable, t.SD})
		}
	}
	for _, notice := range e.Notices {
		p.notices = append(p.notices, Notice(notice))
	}
	p.noteConstants()
	p.noteTwins(p.final().features.Terms)
	return nil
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
	rows, baseline := p.holdoutRows(), r.Fits[len(r.Fits)-1][len(r.Candidates)-1]
	r.Holdout = p.evidence(score(rows, table.Gather(eta, rows), baseline))
	r.Drift, r.Reference = p.drift(eta, r.Selected.Variables)
	r.held = labelled{rows, table.Gather(p.y, rows), table.Gather(p.w, rows)}
	r.Benchmark = p.benchmark(r, e, table.Gather(eta, rows))
	return nil
}

// testFolds pools the selected candidate's scores on each fold's test rows.
func (p *plan) testFolds(r *Result, e *features.Encoder) {
	fits, baselines := fitsOf(r.Fits, r.Selected.Candidate-1), fitsOf(r.Fits, len(r.Candidates)-1)
	tested := make([][]scored, len(fits)-1)
	parallel.For(len(tested), func(k int) {
		if s := p.splits[k]; fits[k].Status.Selectable() {
			tested[k] = score(s.test, linearScores(e, s, fits[k]), baselines[k])
		}
	})
	r.Tested = p.evidence(slices.Concat(tested...))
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

func score(rows []int32, eta []float64, baseline Fit) []scored {
	all := make([]scored, len(rows))
	for i, row := range rows {
		all[i] = scored{eta[i], baseline.Intercept, row}
	}
	return all
}

// together does independent jobs on every core.
func together(jobs ...func()) { parallel.For(len(jobs), func(i int) { jobs[i]() }) }
