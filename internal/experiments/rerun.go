package experiments

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

// runner is the user as whom a worker reads earlier results.
var runner = access.User{Name: access.Runner, Roles: []string{access.Viewer}}

// Rerun fits a finished run again in this process, and stores nothing. It takes the
// resolved spec from the run's result, since the spec's text would get today's defaults.
func (w *Worker) Rerun(ctx context.Context, id int64) (again registry.Rerun, err error) {
	defer w.occupy()()
	defer recoverAs(&err, id)
	defer parallel.Catch(&err)
	r, err := w.q.Run(ctx, id)
	if err != nil {
		return again, err
	}
	if err := pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error { return checkIntact(ctx, tx, r, "") }); err != nil {
		return again, err
	}
	stored, err := w.Result(ctx, runner, id)
	if err != nil {
		return again, err
	}
	w.kept = nil // one run's data at a time
	var champion *record.Champion
	if stored.Kept != nil {
		champion = &stored.Kept.Champion
	}
	p, err := w.prepareWith(ctx, r, stored.Spec, champion, nil)
	if err != nil {
		return again, err
	}
	r.SplitBy = "" // its tasks are gone
	result, err := w.result(ctx, r, p, nil)
	if err != nil {
		return again, err
	}
	return registry.Rerun{Model: result.Model, Table: result.Table, Build: w.build}, nil
}
