package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

// severalBuilds marks a run whose tasks met another build, which might cut it
// otherwise. One runner then fits all of it.
const severalBuilds = "several"

// lead fits a small run, cuts a large one into tasks, or concludes one whose tasks are done.
func (w *Worker) lead(ctx context.Context, r db.Run, progress func(done, total int)) (end ending, err error) {
	if r.DatasetVersion == nil {
		if r.DatasetVersion, err = w.pinDataset(ctx, r); err != nil {
			return nil, err
		}
	}
	if earlier, err := sameRun(ctx, w.q, r); err != nil || earlier != nil {
		return func(ctx context.Context, tx pgx.Tx, r db.Run) error { return succeed(ctx, tx, r, nil, earlier) }, err
	}
	if r.ScheduledFor != nil && w.Monitor != nil {
		if err := w.Monitor(ctx, r.Experiment); err != nil {
			return nil, err
		}
	}
	uncut := r.Parent == nil && r.SplitBy == ""
	if uncut {
		if err := w.invite(ctx, r); err != nil {
			return nil, err
		}
	}
	p, err := w.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	if uncut && p.Tasks() > 1 {
		return w.split(p.Tasks()), nil
	}
	if r.SplitBy == w.build && p.fitted < p.Tasks() && p.data.IsOpened() { // so others have prepared it too
		if err := w.call(ctx, jobs.Preload{Run: r.ID, Conclude: true}); err != nil {
			return nil, err
		}
		p.data.ShareWith(w.team(ctx, r.ID, concluding))
	}
	result, err := w.result(ctx, r, p, progress)
	if err != nil {
		return nil, err
	}
	return w.conclude(ctx, r, p, result)
}

// result takes a run's fits from its tasks, or else makes them, and selects. That uses p up.
func (w *Worker) result(ctx context.Context, r db.Run, p *prepared, progress func(done, total int)) (_ *validation.Result, err error) {
	w.kept = nil
	switch {
	case r.Parent != nil:
		return w.update(ctx, r, p.spec, p.data)
	case r.SplitBy == w.build:
		err = w.collect(ctx, p)
	default:
		err = p.FitAll(ctx, progress)
	}
	if err != nil {
		return nil, err
	}
	result, err := p.Conclude(ctx)
	return result, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
}

// pinDataset gives a scheduled run fresh data, and keeps it to that version from then on.
func (w *Worker) pinDataset(ctx context.Context, r db.Run) (*int, error) {
	_, sp, err := w.revision(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := w.datasets.RefreshOnSchedule(ctx, r.Dataset); err != nil {
		return nil, fmt.Errorf("refreshing dataset %q: %w", r.Dataset, err)
	}
	latest, err := w.datasets.Check(ctx, sp)
	if err != nil {
		return nil, err
	}
	return w.q.PinDataset(ctx, db.PinDatasetParams{ID: r.ID, DatasetVersion: &latest})
}

// sameRun returns the run that a firing would only repeat, or nil.
func sameRun(ctx context.Context, q *db.Queries, r db.Run) (*int64, error) {
	if r.ScheduledFor == nil {
		return nil, nil
	}
	id, err := q.SameRun(ctx, db.SameRunParams{Experiment: r.Experiment, Revision: r.Revision, DatasetVersion: r.DatasetVersion})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &id, err
}

func (w *Worker) split(tasks int) ending {
	return func(ctx context.Context, tx pgx.Tx, r db.Run) error {
		for n := 1; n <= tasks; n++ {
			if err := enqueue(ctx, tx, jobs.Task{Run: r.ID, Number: n}, 0); err != nil {
				return err
			}
		}
		if err := db.New(tx).SplitRun(ctx, db.SplitRunParams{ID: r.ID, SplitBy: w.build}); err != nil {
			return err
		}
		return db.New(tx).FinishTask(ctx, db.FinishTaskParams{RunID: r.ID, Number: lead})
	}
}

// follow fits one task of a large run. The last to finish calls the lead back.
func (w *Worker) follow(ctx context.Context, r db.Run, task int, progress func(done, total int)) (ending, error) {
	if r.SplitBy != w.build {
		slog.Warn("the runners differ in their builds, so one will fit the whole run", "run", r.ID, "here", w.build, "there", r.SplitBy)
		return unsplit, nil
	}
	p, err := w.prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	fits, err := p.FitTask(ctx, task-1, progress)
	if err != nil {
		return nil, err
	}
	p.fitted++
	fits = compressor.EncodeAll(fits, nil)
	return func(ctx context.Context, tx pgx.Tx, r db.Run) error {
		q := db.New(tx)
		if err := q.FinishTask(ctx, db.FinishTaskParams{RunID: r.ID, Number: task, Fits: fits}); err != nil {
			return err
		}
		if others, err := q.UnfinishedJobs(ctx, r.ID); err != nil || len(others) > 0 {
			return err
		}
		return enqueue(ctx, tx, jobs.Task{Run: r.ID, Number: lead}, 0)
	}, nil
}

func unsplit(ctx context.Context, tx pgx.Tx, r db.Run) error {
	if err := dropTasks(ctx, tx, r.ID); err != nil {
		return err
	}
	if err := db.New(tx).SplitRun(ctx, db.SplitRunParams{ID: r.ID, SplitBy: severalBuilds}); err != nil {
		return err
	}
	return enqueue(ctx, tx, jobs.Task{Run: r.ID, Number: lead}, 0)
}

func (w *Worker) collect(ctx context.Context, p *prepared) error {
	for n := 1; n <= p.Tasks(); n++ {
		fits, err := w.q.TaskFits(ctx, db.TaskFitsParams{RunID: p.run, Number: n})
		if err == nil {
			fits, err = decompressor.DecodeAll(fits, nil)
		}
		if err == nil {
			err = p.Accept(fits)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
