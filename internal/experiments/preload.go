package experiments

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
)

// invited is how many other runners may prepare a large run while its lead does.
const invited = 15

// invite has idle runners prepare a run alongside its lead. They share that work if its columns stay stored.
func (w *Worker) invite(ctx context.Context, r db.Run) error {
	size, err := w.datasets.Size(ctx, r.Dataset, *r.DatasetVersion)
	if err != nil || size.Bytes <= w.inviteOver {
		return err
	}
	return pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		_, err := jobs.Queue.InsertManyTx(ctx, tx, slices.Repeat([]river.InsertManyParams{{Args: jobs.Preload{Run: r.ID}}}, invited))
		return err
	})
}

// Preloader returns the worker that prepares a run for the tasks that it is about to have.
func (w *Worker) Preloader() river.Worker[jobs.Preload] { return preloader{tasks: w} }

type preloader struct {
	river.WorkerDefaults[jobs.Preload]
	tasks *Worker
}

func (preloader) Timeout(*river.Job[jobs.Preload]) time.Duration { return -1 }

func (p preloader) Work(ctx context.Context, job *river.Job[jobs.Preload]) error {
	w := p.tasks
	r, err := w.q.Run(ctx, job.Args.Run)
	// Once a run is cut, its own tasks bring runners to it.
	if err != nil || r.State != Running || r.SplitBy != "" {
		return err
	}
	defer w.occupy()()
	working, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		defer stop()
		for now := r; now.State == Running; now, _ = w.q.Run(working, r.ID) { // a failure gives no state, and so ends it
			time.Sleep(renewal)
		}
	}()
	if _, err = w.prepare(working, r); working.Err() != nil {
		return nil
	}
	return err
}
