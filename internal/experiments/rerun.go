package experiments

import (
	"context"

	"github.com/ballast-risk/ballast/internal/registry"
)

// Rerun fits a finished run again in this process, from its stored data and spec, and stores nothing.
func (w *Worker) Rerun(ctx context.Context, id int64) (again registry.Rerun, err error) {
	defer w.occupy()()
	defer recoverAs(&err, id)
	r, err := w.q.Run(ctx, id)
	if err != nil {
		return again, err
	}
	p, err := w.prepare(ctx, r)
	if err != nil {
		return again, err
	}
	r.SplitBy = "" // its tasks are gone
	result, err := w.result(ctx, r, p, nil)
	if err != nil {
		return again, err
	}
	return registry.Rerun{Model: result.Model, Table: p.data.Table, Build: w.build}, nil
}
