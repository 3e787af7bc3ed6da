package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/jobs"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/results"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/validation"
)

// Worker carries out runs for River.
type Worker struct {
	river.WorkerDefaults[jobs.Run]
	*Service
	build  string
	engine func(context.Context, *spec.Spec, *table.Table, validation.Options) (*validation.Result, error)
}

// Worker returns a worker that fits as `ballast run` does.
func (s *Service) Worker() *Worker {
	return &Worker{Service: s, build: build(), engine: validation.Run}
}

// Timeout lets a run take as long as it needs while it renews its lease.
func (*Worker) Timeout(*river.Job[jobs.Run]) time.Duration { return -1 }

// outcome is what a successful run leaves.
type outcome struct {
	files        map[string][]byte
	lineage      registry.Lineage
	contributors []string
}

// Work claims a run, fits it, and commits the result together with the job's end.
func (w *Worker) Work(ctx context.Context, job *river.Job[jobs.Run]) error {
	// The bookkeeping must happen even while the runner is stopping.
	steady := context.WithoutCancel(ctx)
	r, err := w.q.ClaimRun(steady, db.ClaimRunParams{ID: job.Args.ID, JobID: job.ID, LeaseSeconds: lease.Seconds()})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil // cancelled, or handed to another job
	}
	if err != nil {
		return err
	}
	slog.Info("run started", "run", r.ID, "experiment", r.Experiment)
	began := time.Now()
	out, failure := w.fitUnderLease(ctx, r)
	if failure == nil {
		slog.Info("run fitted", "run", r.ID, "took", time.Since(began).Round(time.Millisecond))
	} else {
		slog.Warn("run stopped", "run", r.ID, "reason", failure)
	}

	return w.ifHeld(steady, r, func(tx pgx.Tx, r db.Run) (err error) {
		if _, err := river.JobCompleteTx[*riverpgxv5.Driver](steady, tx, job); err != nil {
			return err
		}
		switch _, refused := errors.AsType[*refusal.Error](failure); {
		case failure == nil:
			return succeed(steady, tx, r, out)
		case ctx.Err() != nil: // the runner is stopping, which is no fault of the run
			return w.enqueue(steady, tx, r.ID, r.Losses)
		case refused:
			return fail(steady, tx, r, failure.Error())
		}
		return w.retry(steady, tx, r, "it met this: "+failure.Error())
	})
}

func (w *Worker) fitUnderLease(ctx context.Context, r db.Run) (out outcome, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var percent atomic.Int64
	go w.keepLease(ctx, r, func() float64 { return float64(percent.Load()) / 100 }, cancel)
	defer func() {
		if p := recover(); p != nil {
			slog.Error("a run panicked", "run", r.ID, "panic", p, "stack", string(debug.Stack()))
			cause, _, _ := strings.Cut(fmt.Sprint(p), "\n")
			err = refusal.Invalid.Errorf("a fault in Ballast stopped the run (%s); please report it, with the runner's log", cause)
		}
	}()
	// The last hundredth stands for storing the result.
	return w.fit(ctx, r, func(done, total int) { percent.Store(int64(99 * done / max(total, 1))) })
}

// fit returns a refusal for what would fail again, and any other error for what might not.
func (w *Worker) fit(ctx context.Context, r db.Run, progress func(done, total int)) (out outcome, err error) {
	revision, err := w.q.Revision(ctx, db.RevisionParams{Experiment: r.Experiment, Revision: r.Revision})
	if err != nil {
		return out, err
	}
	authors, err := w.q.Authors(ctx, db.AuthorsParams{Experiment: r.Experiment, Revision: r.Revision})
	if err != nil {
		return out, err
	}
	sp, err := parse(revision.Spec)
	if err != nil {
		return out, err
	}
	data, err := w.loadData(ctx, r, sp)
	if err != nil {
		return out, err
	}
	result, err := w.engine(ctx, sp, data.Table, validation.Options{Observed: data.Observed, Notes: data.Notes, Progress: progress})
	if err == nil {
		out.files, err = results.Files(result)
	}
	if err != nil {
		return out, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	}
	out.contributors = access.Union(data.Version.Contributors, authors, []string{r.StartedBy})
	out.lineage = registry.Lineage{
		Run: r.ID, Dataset: r.Dataset, DatasetVersion: data.Version.Version, DataSHA256: data.Version.SHA256,
		SpecRevision: r.Revision, SpecSHA256: revision.SHA256, Build: w.build,
	}
	return out, nil
}

// loadData gives a scheduled run fresh data, and keeps it to that version if it is tried again.
func (w *Worker) loadData(ctx context.Context, r db.Run, sp *spec.Spec) (*datasets.Data, error) {
	if r.DatasetVersion != nil {
		return w.datasets.Load(ctx, sp, *r.DatasetVersion)
	}
	if err := w.datasets.RefreshOnSchedule(ctx, r.Dataset); err != nil {
		return nil, fmt.Errorf("refreshing dataset %q: %w", r.Dataset, err)
	}
	data, err := w.datasets.Load(ctx, sp, datasets.Latest)
	if err != nil {
		return nil, err
	}
	return data, w.q.PinDataset(ctx, db.PinDatasetParams{ID: r.ID, JobID: r.JobID, DatasetVersion: &data.Version.Version})
}

func succeed(ctx context.Context, tx pgx.Tx, r db.Run, out outcome) error {
	if err := saveFiles(ctx, db.New(tx), r.ID, out.files); err != nil {
		return err
	}
	version, err := registry.Register(ctx, tx, r.Experiment, out.files[results.Model], out.lineage, out.contributors)
	if err != nil {
		return err
	}
	r.State, r.Progress, r.ModelVersion = Succeeded, 1, &version
	_, err = end(ctx, tx, access.Runner, r)
	return err
}
