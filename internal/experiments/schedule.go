package experiments

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const shownFirings = 5

// Pause stops an experiment's schedule from firing. Runs can still be started by hand.
func (s *Service) Pause(ctx context.Context, by access.User, name string) (Experiment, error) {
	return s.setPaused(ctx, by, name, true, "schedule.paused")
}

// Resume lets a schedule fire again. It does not make up for the firings that it missed.
func (s *Service) Resume(ctx context.Context, by access.User, name string) (Experiment, error) {
	return s.setPaused(ctx, by, name, false, "schedule.resumed")
}

func (s *Service) setPaused(ctx context.Context, by access.User, name string, paused bool, action string) (Experiment, error) {
	if err := by.Require(access.Develop); err != nil {
		return Experiment{}, err
	}
	var e db.ExperimentRow
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		q := db.New(tx)
		if err := q.LockExperiment(ctx, name); err != nil {
			return err
		}
		if e, err = q.Experiment(ctx, name); err != nil || e.Paused == paused {
			return refusal.IfNoRows(err, noExperiment, name)
		}
		e.Paused, e.NextFiring = paused, nil
		if !paused {
			e.NextFiring = nextFiring(scheduleOf(e.Spec), time.Now())
		}
		if err := q.UpdateExperiment(ctx, db.UpdateExperimentParams{Name: name, Revision: e.Revision, Paused: paused, NextFiring: e.NextFiring}); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, action, "experiments/"+name, audit.Detail{})
	})
	return experimentOf(e), err
}

// Upcoming lists the experiments that fire soonest.
func (s *Service) Upcoming(ctx context.Context, by access.User, limit int) (upcoming []Experiment, err error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	rows, err := s.q.Upcoming(ctx, limit)
	for _, row := range rows {
		upcoming = append(upcoming, experimentOf(db.ExperimentRow(row)))
	}
	return upcoming, err
}

// firingsFrom lists the next few firings of a stored spec, given the first.
func firingsFrom(next *time.Time, text string) []time.Time {
	firings := []time.Time{}
	if next == nil {
		return firings
	}
	for schedule := scheduleOf(text); next != nil && len(firings) < shownFirings; next = nextFiring(schedule, *next) {
		firings = append(firings, next.UTC())
	}
	return firings
}

// Fire starts one run of each experiment that is due at now, however many of
// its firings have passed. Any number of runners may call it at once.
func (s *Service) Fire(ctx context.Context, now time.Time) error {
	for {
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return fireOne(ctx, tx, now) })
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func fireOne(ctx context.Context, tx pgx.Tx, now time.Time) error {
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
	_, err = startRun(ctx, tx, db.CreateRunParams{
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
