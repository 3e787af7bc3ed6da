package experiments

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
)

// invited is how many other runners may prepare or conclude a large run alongside its lead.
const invited = 15

// invite has idle runners prepare a run alongside its lead. They share that work if its columns stay stored.
func (w *Worker) invite(ctx context.Context, r db.Run) error {
	size, err := w.datasets.Size(ctx, r.Dataset, *r.DatasetVersion)
	if err != nil || size.Bytes <= w.inviteOver {
		return err
	}
	return w.call(ctx, jobs.Preload{Run: r.ID})
}

func (w *Worker) call(ctx context.Context, job jobs.Preload) error {
	return pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		_, err := jobs.Queue.InsertManyTx(ctx, tx, slices.Repeat([]river.InsertManyParams{{Args: job}}, invited))
		return err
	})
}

// Preloader returns the worker that answers those invitations.
func (w *Worker) Preloader() river.Worker[jobs.Preload] { return preloader{tasks: w} }

type preloader struct {
	river.WorkerDefaults[jobs.Preload]
	tasks *Worker
}

func (preloader) Timeout(*river.Job[jobs.Preload]) time.Duration { return -1 }

func (p preloader) Work(ctx context.Context, job *river.Job[jobs.Preload]) error {
	w := p.tasks
	r, err := w.q.Run(ctx, job.Args.Run)
	if err != nil || r.State != Running {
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
	switch {
	case job.Args.Conclude:
		err = w.helpConclude(working, r)
	case r.SplitBy == "": // once a run is cut, its own tasks bring runners to it
		_, err = w.prepare(working, r)
	}
	if working.Err() != nil {
		return nil
	}
	return err
}

// helpConclude takes a share of the lead's work, if the run is prepared here already. The lead stores the result.
func (w *Worker) helpConclude(ctx context.Context, r db.Run) (err error) {
	defer parallel.Catch(&err)
	p := w.kept
	if p == nil || p.run != r.ID || r.SplitBy != w.build || !p.data.IsOpened() {
		return nil
	}
	p.data.ReadUnder(ctx)
	p.data.ShareWith(w.team(ctx, r.ID, concluding))
	result, err := w.result(ctx, r, p, nil)
	if err == nil {
		_, err = packFiles(r.ID, result)
	}
	return err
}
