// Package validation runs an experiment: it divides the rows into folds and a
// holdout, fits the grid, selects a candidate and gathers the evidence on it.
// docs/validation.md has the rules.
package validation

import (
	"cmp"
	"context"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Options is what a caller knows beyond the spec and the table. All are optional.
type Options struct {
	Observed map[table.Month]Observation // without it, the table is one upload
	Notes    []notice.Notice             // from reading the file; they become notices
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
	notes []notice.Notice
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

// fitFeatures learns each split's preprocessing from its own training rows.
func (p *plan) fitFeatures(ctx context.Context, e *features.Encoder) error {
	for k := range p.splits {
		if err := ctx.Err(); err != nil {
			return err
		}
		fold := e.Fit(p.splits[k].train)
		p.splits[k].features = fold
		p.folds[k].Terms = termsOf(fold)
	}
	p.notices = append(p.notices, e.Notices...)
	p.noteConstants()
	p.noteTwins(p.final().features.Terms)
	return nil
}

func termsOf(fold *features.Fold) (terms []Term) {
	for _, t := range fold.Terms {
		terms = append(terms, Term{t.Name, t.Variable, t.SD})
	}
	return terms
}
