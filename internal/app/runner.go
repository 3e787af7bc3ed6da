package app

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const (
	tick = time.Second
	// concurrentRuns is 1 because a run uses every core.
	concurrentRuns = 1
)

// Work carries out runs, fires schedules and recovers lost runs until ctx ends.
// A run that is under way then goes back to the queue.
func (a *App) Work(ctx context.Context) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, a.Experiments.Worker())
	client, err := river.NewClient(riverpgxv5.New(a.pool), &river.Config{
		Workers:       workers,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: concurrentRuns}},
		FetchCooldown: 10 * time.Millisecond,
		Logger:        slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	for ctx.Err() == nil {
		// River's periodic jobs would forget a firing that fell while no runner was up.
		if err := errors.Join(a.Experiments.Fire(ctx, time.Now()), a.Experiments.Sweep(ctx)); err != nil && ctx.Err() == nil {
			slog.Error("could not check schedules and leases", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(tick):
		}
	}
	return client.Stop(context.WithoutCancel(ctx))
}
