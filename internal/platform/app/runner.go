package app

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

// Runner is a runner's settings. With the zero value it caches and removes nothing.
type Runner struct {
	CacheMB  uint32 `name:"cache-mb" env:"BALLAST_CACHE_MB" default:"512" help:"Keep up to so many MB of compressed columns in memory, and at most a twentieth of it."`
	KeepDays uint16 `env:"BALLAST_KEEP_DAYS" placeholder:"N" help:"Remove the rows of dataset versions that were superseded N days ago and made no model. By default nothing is removed."`
}

// Run is Work under these settings.
func (r Runner) Run(ctx context.Context, a *App) error {
	a.Datasets.Cache(min(int64(r.CacheMB)*1e6, debug.SetMemoryLimit(-1)/20))
	ctx, stop := context.WithCancel(ctx)
	var pruner sync.WaitGroup
	defer pruner.Wait()
	defer stop()
	if r.KeepDays > 0 {
		pruner.Go(func() {
			every(ctx, time.Hour, "remove old data", func(ctx context.Context, now time.Time) error {
				return a.Experiments.Prune(ctx, now.AddDate(0, 0, -int(r.KeepDays)))
			})
		})
	}
	return a.Work(ctx)
}

// Work carries out jobs, fires schedules and recovers lost tasks until ctx ends.
// A task that is under way then goes back to the queue.
func (a *App) Work(ctx context.Context) error {
	workers, tasks := river.NewWorkers(), a.Experiments.Worker(debug.SetMemoryLimit(-1))
	tasks.Monitor = a.Monitoring.Check
	river.AddWorker(workers, tasks)
	river.AddWorker(workers, tasks.Preloader())
	river.AddWorker(workers, a.Registry.Reproducer(tasks.Rerun))
	river.AddWorker(workers, a.Monitoring.Worker())
	river.AddWorker(workers, a.Webhooks.Worker())
	a.Mail.AddWorkers(workers)
	client, err := river.NewClient(riverpgxv5.New(a.pool), &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			jobs.TaskQueue: {MaxWorkers: 1}, river.QueueDefault: {MaxWorkers: 1}, webhooks.Queue: {MaxWorkers: 8},
			jobs.MailQueue: {MaxWorkers: 1},
		},
		Middleware:    []rivertype.Middleware{jobs.Leases(a.pool)},
		FetchCooldown: 10 * time.Millisecond,
		Logger:        slog.New(warnings{slog.Default().Handler()}),
	})
	if err != nil {
		return err
	}
	if err := postgres.Retry(ctx, startTimeout, func() error { return client.Start(ctx) }); err != nil && ctx.Err() == nil {
		return err
	}

	var loops sync.WaitGroup
	loop := func(period time.Duration, purpose string, pass func(context.Context, time.Time) error) {
		loops.Go(func() { every(ctx, period, purpose, pass) })
	}
	// River's periodic jobs would forget a firing that fell while no runner was up.
	loop(time.Second, "fire schedules", a.Experiments.Fire)
	loop(time.Second, "recover lost tasks", func(ctx context.Context, now time.Time) error {
		tasks.Rest(now)
		return a.Experiments.Sweep(ctx)
	})
	loop(time.Second, "recover lost jobs", func(ctx context.Context, _ time.Time) error { return jobs.Rescue(ctx, a.pool) })
	loop(time.Second, "record expiries", a.Registry.Sweep)
	loop(time.Second/5, "queue checks of live models", func(ctx context.Context, _ time.Time) error { return a.Monitoring.Sweep(ctx) })
	loop(time.Second, "erase people", func(ctx context.Context, _ time.Time) error { return a.Erasures.Sweep(ctx) })
	loop(time.Hour, "delete old decisions", a.Decisions.Expire)
	loops.Wait()
	return client.Stop(context.WithoutCancel(ctx))
}

// every makes a pass now and after each period, until ctx ends. A pass that
// fails is made again soon, and a run of failures is logged once a minute.
func every(ctx context.Context, period time.Duration, purpose string, pass func(context.Context, time.Time) error) {
	var logged time.Time
	for ctx.Err() == nil {
		wait := period
		if err := pass(ctx, time.Now()); err != nil && ctx.Err() == nil {
			wait = min(period, time.Minute)
			if time.Since(logged) >= time.Minute {
				slog.Error("could not "+purpose, "error", err)
				logged = time.Now()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

// warnings passes on only warnings and errors.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
