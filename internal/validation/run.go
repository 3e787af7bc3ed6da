// Package validation runs an experiment through the engine's stages: population,
// split, train, selection and evidence. docs/reference/validation.md has the rules.
package validation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/split"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// Options is what a caller knows beyond the spec and the table. All are optional.
type Options struct {
	Observed map[table.Month]population.Observation // without it, the table is one upload
	Notes    []notice.Notice                        // from reading the file; they become notices
	Progress func(done, total int)                  // counts fits
	Memory   int64                                  // the bytes that Run may use; 0 for no limit
	Champion *record.Champion                       // the card that features.bins.keep names
	// Consume says that the caller is done with the table. The run then takes over its
	// storage, and leaves it empty. Otherwise the run works on a copy.
	Consume bool
}

// Result is a run's record, with the rows that it was made from.
type Result struct {
	*record.Result
	Plan   *split.Plan
	Table  *table.Table // the plan's rows, in the plan's order
	Scores Scores
}

// Scores is the linear scores behind a run's evidence.
type Scores struct {
	Model            []float64 // by Plan.Included
	Tuning, Backtest []train.Scored
	Segments         *table.Column // the card that gave each of Model; nil without segments
}

// Run carries out an experiment. Its result depends on the order of neither the
// table's rows nor a text column's levels.
func Run(ctx context.Context, s *spec.Spec, t *table.Table, o Options) (*Result, error) {
	run, err := Prepare(ctx, s, t, o)
	if err != nil {
		return nil, err
	}
	if err := run.Memory().Check(cmp.Or(o.Memory, math.MaxInt64)); err != nil {
		return nil, err
	}
	if err := run.FitAll(ctx, o.Progress); err != nil {
		return nil, err
	}
	return run.Conclude(ctx)
}

// Prepared is a run whose grids are ready to be fitted.
type Prepared struct {
	input input
	parts []part        // one for each segment and then the pooled model's; or the input alone
	grids []*train.Grid // by part

	external *train.External // in place of both, for a model that was built elsewhere
}

// Prepare does what comes before the fitting.
func Prepare(ctx context.Context, s *spec.Spec, t *table.Table, o Options) (*Prepared, error) {
	in, err := newInput(s, t, o)
	if err != nil {
		return nil, err
	}
	run := &Prepared{input: in}
	if s.External.Given() {
		run.external, err = train.Adopt(ctx, s, in.table, in.plan)
		return run, err
	}
	run.parts, err = in.divide()
	if err != nil {
		return nil, err
	}
	for k := range run.parts {
		p := &run.parts[k]
		data, err := train.Prepare(ctx, p.spec, p.table, p.plan)
		if err != nil {
			return nil, in.segmentError(p.name, err)
		}
		p.kept, err = p.keep(data, o.Champion, p.name)
		if err != nil {
			return nil, err
		}
		grid, err := train.NewGrid(ctx, data)
		if err != nil {
			return nil, in.segmentError(p.name, err)
		}
		run.grids = append(run.grids, grid)
	}
	return run, nil
}

// Conclude selects a candidate and gathers the evidence. It may be called once,
// when every task's fits are in.
func (run *Prepared) Conclude(ctx context.Context) (r *Result, err error) {
	switch {
	case run.external != nil:
		r, err = run.input.concludeExternal(run.external)
	case len(run.parts) > 1:
		r, err = run.concludeSegments(ctx)
	default:
		r, err = run.parts[0].conclude(ctx, &run.grids[0].Trials)
		if err == nil {
			err = run.parts[0].searchAlternatives(ctx, r, run.grids[0])
		}
	}
	if err != nil {
		return nil, err
	}
	run.input.regrade(r)
	return r, nil
}

// Plan lays out how a run would use a table's rows, and fits nothing.
func Plan(s *spec.Spec, t *table.Table, observed map[table.Month]population.Observation) (*split.Plan, error) {
	t, err := s.WithDerived(t)
	if err != nil {
		return nil, err
	}
	if _, err := s.Predictors(t); err != nil { // a misspelt column is the first thing to tell of
		return nil, err
	}
	rows, err := population.Read(s, t, observed)
	if err != nil {
		return nil, err
	}
	return split.New(s, t, rows)
}

// input is what a run starts from.
type input struct {
	spec  *spec.Spec
	plan  *split.Plan
	table *table.Table // in the plan's order
	notes []notice.Notice
	kept  *record.Kept
	measures
}

func newInput(s *spec.Spec, raw *table.Table, o Options) (input, error) {
	t, err := s.WithDerived(raw)
	if err != nil {
		return input{}, err
	}
	plan, err := Plan(s, t, o.Observed)
	if err != nil {
		return input{}, err
	}
	o.Notes = slices.Concat(o.Notes, population.DerivedNotices(s, t))
	arrange := t.Take
	if o.Consume {
		arrange = t.Move
		defer func() { raw.Columns = nil }()
	}
	in := input{spec: s, plan: plan, table: arrange(plan.Source), notes: o.Notes}
	err = in.readMeasures()
	return in, err
}
