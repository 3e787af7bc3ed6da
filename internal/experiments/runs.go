package experiments

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
)

// The states of a run.
const (
	Queued    = "queued"
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

const (
	noRun       = "there is no run %d"
	mostFailing = 100
)

// Run is one retrain.
type Run struct {
	ID             int64      `json:"id"`
	State          string     `json:"state" enum:"queued,running,succeeded,failed,cancelled"`
	Progress       float64    `json:"progress" doc:"From 0 to 1."`
	Error          *string    `json:"error" doc:"Why it failed."`
	ModelVersion   *int       `json:"model_version" doc:"The version that it registered."`
	SameAs         *int64     `json:"same_as" doc:"For a firing with no new data and no new spec: the run that it would have repeated."`
	Parent         *int       `json:"parent,omitempty" doc:"For an online update or a recalibration: the version that it starts from."`
	Recalibration  bool       `json:"recalibration,omitempty" doc:"It only recalibrates its parent."`
	Experiment     string     `json:"experiment"`
	Revision       int        `json:"revision"`
	Dataset        string     `json:"dataset"`
	DatasetVersion *int       `json:"dataset_version"`
	StartedBy      string     `json:"started_by"`
	ScheduledFor   *time.Time `json:"scheduled_for"`
	CreatedAt      time.Time  `json:"created_at"`
	StartedAt      *time.Time `json:"started_at"`
	FinishedAt     *time.Time `json:"finished_at"`
}

func runOf(r db.Run) Run {
	return Run{
		r.ID, r.State, r.Progress, r.Error, r.ModelVersion, r.SameAs, r.Parent, r.Recalibration, r.Experiment, r.Revision, r.Dataset, r.DatasetVersion,
		r.StartedBy, r.ScheduledFor, r.CreatedAt, r.StartedAt, r.FinishedAt,
	}
}

// Start queues a run of an experiment's latest spec on its dataset's latest version.
func (s *Service) Start(ctx context.Context, by access.User, name string) (run Run, err error) {
	if err := by.Require(access.Develop); err != nil {
		return run, err
	}
	return s.startLatest(ctx, by, name, nil, false)
}

func (s *Service) startLatest(ctx context.Context, by access.User, name string, parent *int, recalibration bool) (run Run, err error) {
	e, sp, err := s.latest(ctx, by, name)
	if err != nil {
		return run, err
	}
	version, err := s.datasets.Check(ctx, sp)
	if errors.Is(err, refusal.NotFound) {
		return run, refusal.Conflict.Wrap(err) // the experiment itself was found
	}
	if err != nil {
		return run, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		run, err = startRun(ctx, tx, db.CreateRunParams{
			Experiment: name, Revision: e.Revision, Dataset: e.Dataset, DatasetVersion: &version, StartedBy: by.Name,
			Parent: parent, Recalibration: recalibration,
		})
		return err
	})
	return run, err
}

func startRun(ctx context.Context, tx pgx.Tx, params db.CreateRunParams) (Run, error) {
	row, err := db.New(tx).CreateRun(ctx, params)
	if err != nil {
		return Run{}, err
	}
	if err := enqueue(ctx, tx, jobs.Task{Run: row.ID, Number: lead}, 0); err != nil {
		return Run{}, err
	}
	return runOf(row), audit.Record(ctx, tx, row.StartedBy, "run.started", subject(row), audit.Detail{
		"experiment": row.Experiment, "revision": row.Revision, "scheduled_for": row.ScheduledFor,
	})
}

// endRun gives a locked run the final state, error and result that it carries, and stops its tasks.
func endRun(ctx context.Context, tx pgx.Tx, actor string, r db.Run) (Run, error) {
	if err := dropTasks(ctx, tx, r.ID); err != nil {
		return Run{}, err
	}
	r, err := db.New(tx).EndRun(ctx, db.EndRunParams{ID: r.ID, State: r.State, Error: r.Error, ModelVersion: r.ModelVersion, SameAs: r.SameAs, Progress: r.Progress})
	if err != nil {
		return Run{}, err
	}
	// The error stays with the run, where an erasure can reach it, since it may quote an id.
	return runOf(r), audit.Record(ctx, tx, actor, "run."+r.State, subject(r), audit.Detail{"model_version": r.ModelVersion, "same_as": r.SameAs})
}

func succeed(ctx context.Context, tx pgx.Tx, r db.Run, version *int, sameAs *int64) error {
	r.State, r.Progress, r.ModelVersion, r.SameAs = Succeeded, 1, version, sameAs
	_, err := endRun(ctx, tx, access.Runner, r)
	return err
}

func fail(ctx context.Context, tx pgx.Tx, r db.Run, reason string) error {
	// Postgres refuses such bytes in text, and the run must end whatever its reason quotes.
	reason = strings.ReplaceAll(strings.ToValidUTF8(reason, "?"), "\x00", "?")
	r.State, r.Error = Failed, &reason
	// The reason stays out of the event, since it may quote cells of the data.
	if err := webhooks.Emit(ctx, tx, webhooks.RunFailed, map[string]any{"run": r.ID, "experiment": r.Experiment}); err != nil {
		return err
	}
	_, err := endRun(ctx, tx, access.Runner, r)
	return err
}

func subject(r db.Run) string { return fmt.Sprint("runs/", r.ID) }

// Cancel ends a run that has not finished, and stops its tasks.
func (s *Service) Cancel(ctx context.Context, by access.User, id int64) (run Run, err error) {
	if err := by.Require(access.Develop); err != nil {
		return run, err
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		row, err := db.New(tx).LockRun(ctx, id)
		if err != nil {
			return refusal.IfNoRows(err, noRun, id)
		}
		if row.FinishedAt != nil {
			return refusal.Conflict.Errorf("run %d has already ended, as %s", id, row.State)
		}
		row.State = Cancelled
		run, err = endRun(ctx, tx, by.Name, row)
		return err
	})
	return run, err
}

// Run returns one run.
func (s *Service) Run(ctx context.Context, by access.User, id int64) (Run, error) {
	if err := by.Require(access.Read); err != nil {
		return Run{}, err
	}
	row, err := s.q.Run(ctx, id)
	return runOf(row), refusal.IfNoRows(err, noRun, id)
}

// Runs lists runs, newest first. An empty experiment or state means any.
func (s *Service) Runs(ctx context.Context, by access.User, experiment, state string, r page.Request) (page.Of[Run], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Run]{}, err
	}
	if experiment != "" {
		if _, err := s.Experiment(ctx, by, experiment); err != nil {
			return page.Of[Run]{}, err
		}
	}
	return page.Newest(r, func(before int64, size int) ([]db.Run, error) {
		return s.q.Runs(ctx, db.RunsParams{Experiment: experiment, State: state, Before: before, Size: size})
	}, func(row db.Run) (Run, int64) { return runOf(row), row.ID })
}

// Failing lists the newest of the failed runs whose experiments have not succeeded since.
func (s *Service) Failing(ctx context.Context, by access.User) (runs []Run, err error) {
	if err := by.Require(access.Read); err != nil {
		return nil, err
	}
	rows, err := s.q.Failing(ctx, mostFailing)
	for _, row := range rows {
		runs = append(runs, runOf(row))
	}
	return runs, err
}
