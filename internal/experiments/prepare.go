package experiments

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
	"github.com/ballast-risk/ballast/internal/experiments/db"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/validation"
)

const (
	// keepFor is how long an idle runner holds a run's data.
	keepFor = time.Minute
	// A table over largeTable bytes is worth collecting the garbage for, and leaving in the database where a spec allows that.
	largeTable = 256 << 20
)

// prepared is a run with its data loaded, ready for any of its tasks.
type prepared struct {
	*validation.Prepared // nil for a run that has a parent
	run                  int64
	spec                 *spec.Spec
	data                 *datasets.Data
	specSHA256           string
	fitted               int // how many of its tasks were fitted here
}

func (s *Service) revision(ctx context.Context, r db.Run) (db.RevisionRow, *spec.Spec, error) {
	revision, err := s.q.Revision(ctx, db.RevisionParams{Experiment: r.Experiment, Revision: r.Revision})
	if err != nil {
		return revision, nil, err
	}
	sp, err := parse(revision.Spec)
	return revision, sp, err
}

// prepare readies a run under its revision of the spec, and keeps it for the run's next task.
func (w *Worker) prepare(ctx context.Context, r db.Run) (*prepared, error) {
	if w.kept != nil && w.kept.run == r.ID {
		w.kept.data.ReadUnder(ctx)
		return w.kept, nil
	}
	w.kept = nil
	revision, sp, err := w.revision(ctx, r)
	if err != nil {
		return nil, err
	}
	champion, err := w.championOf(ctx, r, sp)
	if err != nil {
		return nil, err
	}
	p, err := w.prepareWith(ctx, r, sp, champion, w.team(ctx, r.ID, preparing))
	if err != nil {
		return nil, err
	}
	p.specSHA256 = revision.SHA256
	if r.Parent == nil {
		w.kept = p
	}
	return p, nil
}

// prepareWith refuses a run that cannot fit in memory: before loading if its table
// alone would not, and else before fitting. The team may be nil.
func (w *Worker) prepareWith(
	ctx context.Context, r db.Run, sp *spec.Spec, champion *record.Champion, team *parallel.Team,
) (_ *prepared, err error) {
	defer parallel.Catch(&err)
	size, err := w.datasets.Size(ctx, r.Dataset, *r.DatasetVersion)
	if err != nil {
		return nil, err
	}
	// Preparing adds vectors and ranks, and no run does with less than a quarter more.
	load, least := w.datasets.Load, train.Memory{Rows: size.Bytes + size.Bytes/4}
	if size.Bytes > w.openOver && !size.Sparse && r.Parent == nil && train.SuitsStored(sp) {
		load, least = w.datasets.Open, train.StoredMemory(size.Rows)
	}
	if err := w.admit(least); err != nil {
		return nil, err
	}
	tidy := func() {
		if size.Bytes > largeTable {
			debug.FreeOSMemory()
		}
	}
	tidy()
	data, err := load(ctx, sp, *r.DatasetVersion)
	if err != nil {
		return nil, err
	}
	if err := population.CheckDates(sp, data.Table, data.Observed, time.Now()); err != nil {
		return nil, refusal.Invalid.Wrap(err)
	}
	tidy()
	if r.Parent != nil {
		return &prepared{run: r.ID, spec: sp, data: data}, nil
	}
	options := runOptions(data)
	options.Champion = champion
	data.ShareWith(team)
	run, err := w.engine(ctx, sp, data.Table, options)
	data.ShareWith(nil)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), refusal.Invalid.Wrap(err))
	}
	need := run.Memory()
	if err := w.admit(need); err != nil {
		return nil, err
	}
	slog.Info("run prepared", "run", r.ID, "tasks", run.Tasks(), "memory", need.Total())
	return &prepared{Prepared: run, run: r.ID, spec: sp, data: data}, nil
}

// runOptions hands over a table that was loaded for this run alone.
func runOptions(data *datasets.Data) validation.Options {
	return validation.Options{Observed: data.Observed, Notes: data.Notes, Consume: true}
}

func (w *Worker) admit(need train.Memory) error { return refusal.TooLarge.Wrap(need.Check(w.memory)) }

// Rest frees the data of a run that has had no task here for a while.
func (w *Worker) Rest(now time.Time) {
	if !w.busy.TryLock() {
		return
	}
	defer w.busy.Unlock()
	if !w.lastUsed.IsZero() && now.Sub(w.lastUsed) > keepFor {
		w.kept, w.lastUsed = nil, time.Time{}
		debug.FreeOSMemory()
	}
}
