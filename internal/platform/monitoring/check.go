package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// Sweep enqueues a check of each served version whose dataset has changed. That
// covers uploads, refreshes and moves of aliases alike, and none need know of it.
func (s *Service) Sweep(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		due, err := db.New(tx).QueueDue(ctx)
		for i := 0; i < len(due) && err == nil; i++ {
			_, err = jobs.Queue.InsertTx(ctx, tx, jobs.Check(due[i]), nil)
		}
		return err
	})
}

// Worker carries out checks for River.
type Worker struct {
	river.WorkerDefaults[jobs.Check]
	service *Service
}

// Worker returns the worker of checks.
func (s *Service) Worker() *Worker { return &Worker{service: s} }

// Timeout allows for the largest dataset.
func (*Worker) Timeout(*river.Job[jobs.Check]) time.Duration { return 30 * time.Minute }

// Work judges every month afresh, since any may have been restated. A job that
// is repeated, or overtaken by a later one, changes nothing.
func (w *Worker) Work(ctx context.Context, job *river.Job[jobs.Check]) error {
	s, v, checking := w.service, version{Model: job.Args.Model, Version: job.Args.Version}, job.Args.DatasetVersion
	b, err := s.baseline(ctx, v)
	if err != nil {
		return err
	}
	months, failure := s.measureMonths(ctx, b, checking)
	if _, refused := errors.AsType[*refusal.Error](failure); failure != nil && !refused {
		return failure
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		last, err := q.LockMonitor(ctx, db.LockMonitorParams(v))
		if err != nil || last.Checked >= checking {
			return err
		}
		check := db.SaveCheckParams{Model: v.Model, Version: v.Version, Checked: checking, Months: last.Months}
		if failure == nil {
			check.Months, err = json.Marshal(months)
		} else {
			check.Error = fmt.Sprintf("Version %d of dataset %q cannot be checked: %v.", checking, b.spec.Dataset, failure)
			err = json.Unmarshal(last.Months, &months)
		}
		if err != nil {
			return err
		}
		if err := q.SaveCheck(ctx, check); err != nil {
			return err
		}
		readings := monthReadings(months)
		if failure != nil {
			readings = append(readings, reading{signal{kind: "data"}, s.today(), Red, func() string { return check.Error }})
		}
		if err := syncAlerts(ctx, tx, v, "", readings); err != nil {
			return err
		}
		return audit.Record(ctx, tx, access.Runner, "version.checked", subject(v), audit.Detail{"dataset_version": checking, "level": latestLevel(readings)})
	})
}

// measureMonths returns a refusal for what would fail again, and any other error for what might not.
func (s *Service) measureMonths(ctx context.Context, b *baseline, datasetVersion int) ([]Month, error) {
	columns := population.Columns(b.spec)
	for _, input := range b.model.Inputs() {
		columns = append(columns, input.Name)
	}
	data, err := s.datasets.Load(ctx, b.spec, datasetVersion, columns...)
	if err != nil {
		return nil, err
	}
	months, err := b.months(data.Table, data.Observed)
	return months, refusal.Invalid.Wrap(err)
}

func subject(v version) string { return registry.Subject(v.Model, v.Version) }
