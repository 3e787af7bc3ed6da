package experiments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
)

// A runner holds a task by renewing a lease on its row. River alone would take
// an hour to notice that a runner had died.
const (
	renewal   = 500 * time.Millisecond // also how often progress is written
	maxLosses = 5
)

// lead is the number of the task that begins and ends a run.
const lead = 0

// claim is a task in the hands of one job.
type claim struct {
	jobs.Task
	job int64
}

// enqueue hands a task to a new job. Any earlier job can no longer write to it.
func enqueue(ctx context.Context, tx pgx.Tx, t jobs.Task, losses int) error {
	inserted, err := jobs.Queue.InsertTx(ctx, tx, t, nil)
	if err != nil {
		return err
	}
	return db.New(tx).QueueTask(ctx, db.QueueTaskParams{RunID: t.Run, Number: t.Number, JobID: inserted.Job.ID, Losses: losses})
}

func renew(ctx context.Context, q *db.Queries, c claim, progress float64) (held bool, err error) {
	rows, err := q.RenewLease(ctx, db.RenewLeaseParams{RunID: c.Run, Number: c.Number, JobID: c.job, Progress: progress, LeaseSeconds: jobs.Lease.Seconds()})
	return rows > 0, err
}

// keepLease renews a lease until ctx ends, or calls lost if the run has ended
// or the task has gone to another job.
func (s *Service) keepLease(ctx context.Context, c claim, progress func() float64, lost func()) {
	failing := false
	jobs.Renew(ctx, renewal, func(attempt context.Context) {
		held, err := renew(attempt, s.q, c, progress())
		if held {
			err = s.q.UpdateProgress(attempt, c.Run)
		} else if err == nil {
			lost()
		}
		if err != nil && !failing {
			slog.Warn("could not renew a lease", "run", c.Run, "task", c.Number, "error", err)
		}
		failing = err != nil
	})
}

// ifHeld calls f with the run and the task locked, provided that the task is
// unfinished and still the job's. So a late result changes nothing.
func (s *Service) ifHeld(ctx context.Context, c claim, f func(pgx.Tx, db.Run, db.LockTaskRow) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		// Else a machine that vanished here would hold the locks until TCP gave up.
		if _, err := tx.Exec(ctx, "SET LOCAL idle_in_transaction_session_timeout = '20s'"); err != nil {
			return err
		}
		q := db.New(tx)
		r, err := q.LockRun(ctx, c.Run)
		if err != nil {
			return err
		}
		t, err := q.LockTask(ctx, db.LockTaskParams{RunID: c.Run, Number: c.Number})
		switch {
		case errors.Is(err, pgx.ErrNoRows):
			return nil
		case err != nil || t.JobID != c.job || t.State == "done":
			return err
		}
		return f(tx, r, t)
	})
}

// Sweep queues again each task whose runner has died. Any number of runners may call it at once.
func (s *Service) Sweep(ctx context.Context) error {
	tasks, err := s.q.UnleasedTasks(ctx)
	for batch := range slices.Chunk(tasks, 1000) {
		err = errors.Join(err, s.sweep(ctx, batch))
	}
	return err
}

func (s *Service) sweep(ctx context.Context, tasks []db.UnleasedTasksRow) error {
	ids := make([]int64, len(tasks))
	for i, t := range tasks {
		ids[i] = t.JobID
	}
	var listed *river.JobListResult
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		listed, err = jobs.Queue.JobListTx(ctx, tx, river.NewJobListParams().IDs(ids...).First(len(ids)))
		return err
	})
	if err != nil {
		return err
	}
	// A runner may have taken a job and died before it could claim the task.
	waiting := map[int64]bool{}
	for _, job := range listed.Jobs {
		waiting[job.ID] = job.State == rivertype.JobStateAvailable || job.AttemptedAt != nil && time.Since(*job.AttemptedAt) < jobs.Lease
	}
	for _, seen := range tasks {
		if seen.State == Queued && waiting[seen.JobID] {
			continue
		}
		c := claim{jobs.Task{Run: seen.RunID, Number: seen.Number}, seen.JobID}
		err = errors.Join(err, s.ifHeld(ctx, c, func(tx pgx.Tx, r db.Run, t db.LockTaskRow) error {
			if t.State == Running && !t.Lapsed {
				return nil // its runner is alive after all
			}
			if err := dropJob(ctx, tx, c.job); err != nil {
				return err
			}
			return retry(ctx, tx, r, t, "its runner stopped answering, as one does that runs out of memory; see the runners' logs, and try fewer rows, columns or candidates")
		}))
	}
	return err
}

// retry queues a locked task again, unless it has been lost too often.
func retry(ctx context.Context, tx pgx.Tx, r db.Run, t db.LockTaskRow, reason string) error {
	slog.Warn("a task was interrupted", "run", r.ID, "task", t.Number, "times", t.Losses+1, "reason", reason)
	interruptions.Inc()
	if t.Losses+1 < maxLosses {
		return enqueue(ctx, tx, jobs.Task{Run: r.ID, Number: t.Number}, t.Losses+1)
	}
	return fail(ctx, tx, r, fmt.Sprintf("the run was tried %d times, and the last time %s", maxLosses, reason))
}

// dropTasks stops and forgets all the tasks of a locked run.
func dropTasks(ctx context.Context, tx pgx.Tx, run int64) error {
	q := db.New(tx)
	ids, err := q.UnfinishedJobs(ctx, run)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = dropJob(ctx, tx, ids[i])
	}
	if err != nil {
		return err
	}
	return q.DeleteTasks(ctx, run)
}

func dropJob(ctx context.Context, tx pgx.Tx, id int64) error {
	if _, err := jobs.Queue.JobCancelTx(ctx, tx, id); !errors.Is(err, river.ErrNotFound) {
		return err
	}
	return nil
}
