package jobs

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// River takes an hour to notice that a job's runner has died. So a runner keeps
// moving the job's attempted_at forward, and a job whose time stands still is lost.
// The jobs on TaskQueue are left out, since their own rows say when they are lost.
const renewal = time.Second

// Lease is how long a job or a task stays a runner's without being renewed.
const Lease = 10 * time.Second

// Leases returns the middleware that renews the lease of each job while it is worked.
func Leases(pool *pgxpool.Pool) river.WorkerMiddlewareFunc {
	return func(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
		if job.Queue != TaskQueue {
			working, stop := context.WithCancel(ctx)
			defer stop()
			go keepLease(working, pool, job)
		}
		return work(ctx)
	}
}

func keepLease(ctx context.Context, pool *pgxpool.Pool, job *rivertype.JobRow) {
	const renew = "UPDATE river_job SET attempted_at = now() WHERE id = $1 AND attempt = $2 AND state = 'running'"
	Renew(ctx, renewal, func(attempt context.Context) {
		_, _ = pool.Exec(attempt, renew, job.ID, job.Attempt) // at worst the job is done twice, which it allows
	})
}

// Renew calls renew after each pause until ctx ends. Each call has a time limit,
// since a connection that has gone silent must not outlast the lease.
func Renew(ctx context.Context, pause time.Duration, renew func(attempt context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), Lease/3)
		renew(attempt)
		cancel()
	}
}

// Rescue queues again each job whose lease has lapsed. Later attempts wait as
// River's retries do, so that a job that kills its runners does so ever less often.
func Rescue(ctx context.Context, pool *pgxpool.Pool) error {
	rescued, err := pool.Exec(ctx, `
		UPDATE river_job SET state = 'available', max_attempts = greatest(max_attempts, attempt + 1),
			scheduled_at = now() + make_interval(secs => power(attempt - 1, 4))
		WHERE state = 'running' AND queue <> $1 AND attempted_at < now() - $2::interval`, TaskQueue, Lease)
	if rescued.RowsAffected() > 0 {
		slog.Warn("queued again the jobs of a runner that has stopped", "jobs", rescued.RowsAffected())
	}
	return err
}
