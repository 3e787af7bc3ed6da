package experiments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/build"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

// patience is how long a finished task's result waits for the database to come back.
const patience = 10 * time.Minute

// Worker carries out the tasks of runs for River, one at a time.
type Worker struct {
	river.WorkerDefaults[jobs.Task]
	*Service
	// Monitor, if set, brings a model's alerts up to date with its data. A scheduled run
	// calls it, so that routine approval never gets ahead of a check that would hold it.
	Monitor func(ctx context.Context, model string) error

	build      string
	memory     int64
	inviteOver int64 // the bytes of data from which other runners prepare alongside the lead
	openOver   int64 // and from which a scorecard reads its columns only as it needs them
	engine     func(context.Context, *spec.Spec, *table.Table, validation.Options) (*validation.Prepared, error)

	busy     sync.Mutex
	kept     *prepared // the run of the last task, which the next is likely to share
	lastUsed time.Time
}

// Worker returns a worker that fits as `ballast run` does, and refuses a run
// that would need more than so many bytes.
func (s *Service) Worker(memory int64) *Worker {
	return &Worker{
		Service: s, build: build.Name(), memory: memory, engine: validation.Prepare,
		inviteOver: largeTable, openOver: min(largeTable, memory/4),
	}
}

// Timeout lets a task take as long as it needs while it renews its lease.
func (*Worker) Timeout(*river.Job[jobs.Task]) time.Duration { return -1 }

// ending stores what a task achieved. It is called with the run and the task
// locked, and perhaps again if the transaction fails.
type ending func(context.Context, pgx.Tx, db.Run) error

// Work claims a task, carries it out, and commits the result together with the job's end.
func (w *Worker) Work(ctx context.Context, job *river.Job[jobs.Task]) error {
	defer w.occupy()()
	c := claim{job.Args, job.ID}
	var r db.Run
	err := w.persist(ctx, c, func(ctx context.Context, tx pgx.Tx, _ db.Run, _ db.LockTaskRow) (err error) {
		if _, err = renew(ctx, db.New(tx), c, 0); err == nil {
			r, err = db.New(tx).BeginRun(ctx, c.Run)
		}
		return err
	})
	if err != nil || r.ID == 0 {
		return err // if nil: cancelled, or handed to another job
	}

	working, stop := context.WithCancel(ctx)
	defer stop()
	leased, release := context.WithCancel(context.WithoutCancel(ctx))
	defer release()
	var percent atomic.Int64
	go w.keepLease(leased, c, func() float64 { return float64(percent.Load()) / 100 }, stop)

	log, began := slog.With("run", r.ID, "task", c.Number, "experiment", r.Experiment), time.Now()
	log.Info("task started")
	end, failure := w.carryOut(working, r, c.Number, func(done, total int) { percent.Store(int64(100 * done / max(total, 1))) })
	commit := func(f func(context.Context, pgx.Tx, db.Run, db.LockTaskRow) error) error {
		return w.persist(ctx, c, func(ctx context.Context, tx pgx.Tx, r db.Run, t db.LockTaskRow) error {
			if _, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job); err != nil {
				return err
			}
			return f(ctx, tx, r, t)
		})
	}
	if failure == nil {
		failure = commit(func(ctx context.Context, tx pgx.Tx, r db.Run, _ db.LockTaskRow) error { return end(ctx, tx, r) })
	}
	if failure == nil {
		taskSeconds.WithLabelValues("done").Observe(time.Since(began).Seconds())
		log.Info("task done", "seconds", time.Since(began).Round(time.Millisecond).Seconds())
		return nil
	}

	w.kept = nil
	taskSeconds.WithLabelValues("stopped").Observe(time.Since(began).Seconds())
	log.Warn("task stopped", "reason", failure)
	stopping := ctx.Err() != nil
	return commit(func(ctx context.Context, tx pgx.Tx, r db.Run, t db.LockTaskRow) error {
		switch _, refused := errors.AsType[*refusal.Error](failure); {
		case stopping: // which is no fault of the run
			return enqueue(ctx, tx, c.Task, t.Losses)
		case refused:
			return fail(ctx, tx, r, failure.Error())
		}
		return retry(ctx, tx, r, t, "it met this: "+failure.Error())
	})
}

// occupy keeps Rest away until the function that it returns is called.
func (w *Worker) occupy() (release func()) {
	w.busy.Lock()
	return func() {
		w.lastUsed = time.Now()
		w.busy.Unlock()
	}
}

// persist is ifHeld, tried again while the database is out of reach. Once ctx
// has ended it still tries once, so that a runner that is stopping keeps its books.
func (w *Worker) persist(ctx context.Context, c claim, f func(context.Context, pgx.Tx, db.Run, db.LockTaskRow) error) error {
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return postgres.Retry(ctx, patience, func() error {
		return w.ifHeld(steady, c, func(tx pgx.Tx, r db.Run, t db.LockTaskRow) error { return f(steady, tx, r, t) })
	})
}

// carryOut returns a refusal for what would fail again, and any other error for what might not.
func (w *Worker) carryOut(ctx context.Context, r db.Run, task int, progress func(done, total int)) (end ending, err error) {
	defer recoverAs(&err, r.ID)
	defer parallel.Catch(&err)
	if task == lead {
		return w.lead(ctx, r, progress)
	}
	return w.follow(ctx, r, task, progress)
}

// recoverAs, when deferred, turns a panic into a refusal, so that the runner lives on.
func recoverAs(err *error, run int64) {
	if p := recover(); p != nil {
		slog.Error("a run panicked", "run", run, "panic", p, "stack", string(debug.Stack()))
		cause, _, _ := strings.Cut(fmt.Sprint(p), "\n")
		*err = refusal.Invalid.Errorf("a fault in Ballast stopped the run (%s); please report it, with the runner's log", cause)
	}
}
