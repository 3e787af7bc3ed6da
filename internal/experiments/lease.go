package experiments

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/experiments/db"
)

// A runner holds a run by renewing a lease on its row. River alone would take
// an hour to notice that a runner had died.
const (
	lease     = 20 * time.Second
	renewal   = 500 * time.Millisecond // also how often progress is written
	maxLosses = 3
)

// keepLease renews a run's lease until ctx ends, or calls lost if the run has
// been cancelled or handed to another job.
func (s *Service) keepLease(ctx context.Context, r db.Run, progress func() float64, lost func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewal):
		}
		held, err := s.q.RenewLease(ctx, db.RenewLeaseParams{ID: r.ID, JobID: r.JobID, Progress: progress(), LeaseSeconds: lease.Seconds()})
		switch {
		case err == nil && held == 0:
			lost()
		case err != nil && ctx.Err() == nil:
			slog.Warn("could not renew a lease", "run", r.ID, "error", err)
		}
	}
}

// ifHeld calls f with the run locked, provided that it is still active under
// the same job. So a late result changes nothing.
func (s *Service) ifHeld(ctx context.Context, r db.Run, f func(pgx.Tx, db.Run) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		current, err := db.New(tx).LockRun(ctx, r.ID)
		if err != nil || current.JobID != r.JobID || !active(current) {
			return err
		}
		return f(tx, current)
	})
}

// Sweep queues again each run whose runner has died. Any number of runners may call it at once.
func (s *Service) Sweep(ctx context.Context) error {
	runs, err := s.q.UnleasedRuns(ctx)
	for _, r := range runs {
		err = errors.Join(err, s.sweep(ctx, r))
	}
	return err
}

func (s *Service) sweep(ctx context.Context, r db.Run) error {
	if r.State == Queued {
		// A runner may have taken the job and died before it could claim the run.
		job, err := s.queue.JobGet(ctx, r.JobID)
		if err != nil && !errors.Is(err, river.ErrNotFound) {
			return err
		}
		if err == nil && (job.State == rivertype.JobStateAvailable || job.AttemptedAt != nil && time.Since(*job.AttemptedAt) < lease) {
			return nil
		}
	}
	return s.ifHeld(ctx, r, func(tx pgx.Tx, current db.Run) error {
		if current.State != r.State || r.State == Running && current.LeaseUntil.After(*r.LeaseUntil) {
			return nil // its runner is alive after all
		}
		if err := s.dropJob(ctx, tx, current); err != nil {
			return err
		}
		return s.retry(ctx, tx, current, "its runner stopped answering, as one does that runs out of memory; see the runners' logs, and try fewer rows, columns or candidates")
	})
}

// retry queues a locked run again, unless it has been lost too often.
func (s *Service) retry(ctx context.Context, tx pgx.Tx, r db.Run, reason string) error {
	slog.Warn("a run was interrupted", "run", r.ID, "times", r.Losses+1, "reason", reason)
	if r.Losses+1 < maxLosses {
		return s.enqueue(ctx, tx, r.ID, r.Losses+1)
	}
	return fail(ctx, tx, r, fmt.Sprintf("the run was tried %d times, and the last time %s", maxLosses, reason))
}

func fail(ctx context.Context, tx pgx.Tx, r db.Run, reason string) error {
	// Postgres refuses such bytes in text, and the run must end whatever its reason quotes.
	reason = strings.ReplaceAll(strings.ToValidUTF8(reason, "?"), "\x00", "?")
	r.State, r.Error = Failed, &reason
	_, err := end(ctx, tx, access.Runner, r)
	return err
}

func (s *Service) dropJob(ctx context.Context, tx pgx.Tx, r db.Run) error {
	if _, err := s.queue.JobCancelTx(ctx, tx, r.JobID); !errors.Is(err, river.ErrNotFound) {
		return err
	}
	return nil
}
