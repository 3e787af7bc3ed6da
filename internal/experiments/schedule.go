package experiments

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/spec"
)

// Fire starts one run of each experiment that is due at now, however many of
// its firings have passed. Any number of runners may call it at once.
func (s *Service) Fire(ctx context.Context, now time.Time) error {
	for {
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return s.fireOne(ctx, tx, now) })
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (s *Service) fireOne(ctx context.Context, tx pgx.Tx, now time.Time) error {
	q := db.New(tx)
	name, err := q.LockDueExperiment(ctx, now)
	if err != nil {
		return err
	}
	e, err := q.Experiment(ctx, name)
	if err != nil {
		return err
	}
	next := nextFiring(scheduleOf(e.Spec), now)
	if err := q.UpdateExperiment(ctx, db.UpdateExperimentParams{Name: name, Revision: e.Revision, NextFiring: next}); err != nil {
		return err
	}
	_, err = s.start(ctx, tx, db.CreateRunParams{
		Experiment: name, Revision: e.Revision, Dataset: e.Dataset, StartedBy: access.Scheduler, ScheduledFor: e.NextFiring,
	})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // a slow clock brought back a firing that has had its run
	}
	return err
}

// scheduleOf returns a stored spec's schedule, or nil. A spec that this build
// cannot parse has none: its last firing makes a run that fails and says why.
func scheduleOf(text string) *spec.Schedule {
	if sp, err := parse(text); err == nil {
		return sp.Schedule
	}
	return nil
}

func nextFiring(schedule *spec.Schedule, after time.Time) *time.Time {
	if schedule != nil {
		if next := schedule.Next(after); !next.IsZero() {
			return &next
		}
	}
	return nil
}
