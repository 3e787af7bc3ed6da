// Package experiments keeps specs and their schedules, and carries out their runs.
package experiments

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

const noExperiment = "there is no experiment named %q: save a spec under that name first"

// Service manages experiments and their runs.
type Service struct {
	pool     *pgxpool.Pool
	q        *db.Queries
	datasets *datasets.Service
	registry *registry.Service
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, data *datasets.Service, models *registry.Service) *Service {
	return &Service{pool, db.New(pool), data, models}
}

// Experiment is the latest revision of a spec.
type Experiment struct {
	Name         string      `json:"name"`
	Revision     int         `json:"revision"`
	Dataset      string      `json:"dataset"`
	Spec         string      `json:"spec"`
	Paused       bool        `json:"paused"`
	NextFiring   *time.Time  `json:"next_firing" doc:"Null without a schedule, and while it is paused."`
	NextFirings  []time.Time `json:"next_firings" nullable:"false" doc:"The next five."`
	ScheduleNote string      `json:"schedule_note,omitempty" doc:"What may be unexpected in the schedule."`
}

func experimentOf(row db.ExperimentRow) Experiment {
	e := Experiment{
		Name: row.Name, Revision: row.Revision, Dataset: row.Dataset, Spec: row.Spec, Paused: row.Paused,
		NextFiring: row.NextFiring, NextFirings: firingsFrom(row.NextFiring, row.Spec),
	}
	if schedule := scheduleOf(row.Spec); schedule != nil {
		e.ScheduleNote = schedule.Remark()
	}
	return e
}

// Revision is a spec as it was once saved.
type Revision struct {
	Revision  int       `json:"revision"`
	Dataset   string    `json:"dataset"`
	Spec      string    `json:"spec"`
	SHA256    string    `json:"sha256"`
	CreatedBy string    `json:"created_by"`
	CreatedAt time.Time `json:"created_at"`
}

// Save makes a spec an experiment's next revision, unless it is the latest
// already, and reports whether the experiment is new.
func (s *Service) Save(ctx context.Context, by access.User, name string, text []byte) (saved Experiment, created bool, err error) {
	return s.saveAfter(ctx, by, name, text, anyRevision)
}

const anyRevision = 0

func overtaken(latest int) error {
	return refusal.Conflict.Errorf("the spec has changed since you read it, so nothing was done: start again from revision %d", latest)
}

// saveAfter is Save, for a text that is an edit of one revision and must not replace a later one.
func (s *Service) saveAfter(ctx context.Context, by access.User, name string, text []byte, edited int) (saved Experiment, created bool, err error) {
	sp, err := s.checkColumns(ctx, by, name, text)
	if err != nil {
		return saved, false, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.LockExperiment(ctx, name); err != nil {
			return err
		}
		old, err := q.Experiment(ctx, name)
		if created = errors.Is(err, pgx.ErrNoRows); !created && (err != nil || old.Spec == string(text)) {
			saved = experimentOf(old)
			return err
		}
		if edited != anyRevision && edited != old.Revision {
			return overtaken(old.Revision)
		}
		next := nextFiring(sp.Schedule, time.Now())
		if before := scheduleOf(old.Spec); old.Paused {
			next = nil
		} else if before != nil && sp.Schedule != nil && *before == *sp.Schedule {
			// An edit that leaves the schedule alone must not lose a firing that is due.
			next = cmp.Or(old.NextFiring, next)
		}
		saved = experimentOf(db.ExperimentRow{Name: name, Revision: old.Revision + 1, Dataset: sp.Dataset, Spec: string(text), Paused: old.Paused, NextFiring: next})
		hash := fmt.Sprintf("%x", sha256.Sum256(text))
		if err := q.CreateRevision(ctx, db.CreateRevisionParams{
			Experiment: name, Revision: saved.Revision, Spec: saved.Spec, SHA256: hash, Dataset: sp.Dataset,
			OutcomeColumn: sp.Outcome.Column, TimeColumn: sp.Columns.Time, IDColumn: sp.Columns.ID, CreatedBy: by.Name,
		}); err != nil {
			return err
		}
		if err := q.UpdateExperiment(ctx, db.UpdateExperimentParams{Name: name, Revision: saved.Revision, Paused: old.Paused, NextFiring: next}); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "spec.saved", "experiments/"+name, audit.Detail{"revision": saved.Revision, "sha256": hash})
	})
	return saved, created, err
}

// checkColumns parses a spec, and sets it against its dataset's columns if that has data yet.
func (s *Service) checkColumns(ctx context.Context, by access.User, name string, text []byte) (*spec.Spec, error) {
	if err := by.Require(access.Develop); err != nil {
		return nil, err
	}
	sp, err := spec.ParseNew(text)
	switch {
	case err != nil:
		return nil, refusal.Invalid.Wrap(err)
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return nil, refusal.Invalid.Errorf("the spec is not UTF-8 text: save it as UTF-8")
	case sp.Name != name:
		return nil, refusal.Invalid.Wrap(sp.Errorf("name", "is %q, but the experiment is %q; make them the same", sp.Name, name))
	case sp.Dataset == "":
		return nil, refusal.Invalid.Wrap(sp.Errorf("dataset", "is required on a server; name the dataset to fit, as in `dataset: loans`"))
	}
	if err := checkKeep(sp); err != nil {
		return nil, err
	}
	if err := population.CheckAsOf(sp.Outcome.AsOf, time.Now()); err != nil {
		return nil, refusal.Invalid.Wrap(sp.Errorf("outcome.as_of", "%v", err))
	}
	if _, err := s.datasets.Check(ctx, sp); err != nil && !errors.Is(err, refusal.NotFound) {
		return nil, err
	}
	return sp, nil
}

func parse(text string) (*spec.Spec, error) {
	sp, err := spec.Parse([]byte(text))
	return sp, refusal.Invalid.Wrap(err)
}

// Experiments lists the experiments by name.
func (s *Service) Experiments(ctx context.Context, by access.User, r page.Request) (page.Of[Experiment], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Experiment]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.ExperimentsRow, error) {
		return s.q.Experiments(ctx, db.ExperimentsParams{After: after, Size: size})
	}, func(row db.ExperimentsRow) (Experiment, string) { return experimentOf(db.ExperimentRow(row)), row.Name })
}

// Experiment returns one experiment.
func (s *Service) Experiment(ctx context.Context, by access.User, name string) (Experiment, error) {
	if err := by.Require(access.Read); err != nil {
		return Experiment{}, err
	}
	row, err := s.q.Experiment(ctx, name)
	return experimentOf(row), refusal.IfNoRows(err, noExperiment, name)
}

// latest returns an experiment and its spec.
func (s *Service) latest(ctx context.Context, by access.User, name string) (Experiment, *spec.Spec, error) {
	e, err := s.Experiment(ctx, by, name)
	if err != nil {
		return e, nil, err
	}
	sp, err := parse(e.Spec)
	return e, sp, err
}

// Revisions lists an experiment's specs, newest first.
func (s *Service) Revisions(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Revision], error) {
	if _, err := s.Experiment(ctx, by, name); err != nil {
		return page.Of[Revision]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.RevisionsRow, error) {
		return s.q.Revisions(ctx, db.RevisionsParams{Experiment: name, Before: before, Size: size})
	}, func(row db.RevisionsRow) (Revision, int64) { return Revision(row), int64(row.Revision) })
}
