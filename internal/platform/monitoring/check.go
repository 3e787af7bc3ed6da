package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// restatedMonths is how long a replaced version is still checked after its last month is due to mature, since outcomes get corrected.
const restatedMonths = 12

// Sweep enqueues a check of each model whose data or aliases have changed. That
// covers uploads, refreshes and moves of aliases alike, and none need know of it.
func (s *Service) Sweep(ctx context.Context) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		due, err := db.New(tx).QueueDue(ctx)
		for i := 0; i < len(due) && err == nil; i++ {
			_, err = jobs.Queue.InsertTx(ctx, tx, jobs.Check{Model: due[i]}, nil)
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

// Work checks a model.
func (w *Worker) Work(ctx context.Context, job *river.Job[jobs.Check]) error {
	return w.service.Check(ctx, job.Args.Model)
}

// versionCheck is one version's part of a check.
type versionCheck struct {
	*monitor
	baseline *baseline
	fresh    []Month
	failure  error // why the data cannot be checked
}

// Check judges a model's versions afresh on the latest data, since any month may have been
// restated. A call that is repeated, or overtaken by a later one, changes nothing.
func (s *Service) Check(ctx context.Context, model string) error {
	stamp, err := s.q.DueStamp(ctx, model)
	if err != nil || stamp == 0 {
		return err
	}
	h, err := readHistory(ctx, s.q, model)
	if err != nil {
		return err
	}
	checks, err := s.followed(ctx, model, h)
	if err != nil {
		return err
	}
	for _, alike := range bySpec(checks) {
		if err := s.dateMissedMonths(ctx, model, h, alike[0]); err != nil {
			return err
		}
		if err := s.measureMonths(ctx, h, alike); err != nil {
			return err
		}
	}
	return s.change(ctx, model, func(c *change) error {
		if c.checked >= stamp {
			return nil
		}
		if err := c.saveArrivals(ctx, h.arrivals); err != nil {
			return err
		}
		if err := c.conclude(ctx, checks, s.now()); err != nil {
			return err
		}
		return c.EndCheck(ctx, db.EndCheckParams{Model: model, Checked: stamp})
	})
}

// followed returns the versions to check: those in use, and those whose months may yet mature or be corrected.
func (s *Service) followed(ctx context.Context, model string, h *history) (checks []*versionCheck, err error) {
	served := h.served()
	for _, m := range h.monitors {
		b, err := s.baseline(ctx, version{Model: model, Version: m.Version})
		if err != nil {
			return nil, err
		}
		settled := h.lastUsed(m.Version) + table.Month(b.spec.Outcome.KnownAfterMonths) + restatedMonths
		if h.inUse(m.Version) || monthOf(s.now()) <= settled || m.awaitsOutcomes(served) {
			checks = append(checks, &versionCheck{monitor: m, baseline: b})
		}
	}
	return checks, nil
}

// dateMissedMonths notes the months of the uploads that no check saw, as when no runner was
// up, so that the version which served a month does not depend on when it was checked.
func (s *Service) dateMissedMonths(ctx context.Context, model string, h *history, f *versionCheck) error {
	missed := db.UploadsBetweenParams{Model: model, Dataset: f.Dataset, Before: f.Latest}
	for _, m := range h.monitors {
		if m.Dataset == f.Dataset && len(h.arrivals) > 0 { // the checks of release 0.1.0 noted none
			missed.After = max(missed.After, m.Checked)
		}
	}
	uploads, err := s.q.UploadsBetween(ctx, missed)
	for _, upload := range uploads {
		data, err := s.datasets.Load(ctx, f.baseline.spec, upload.Version, f.baseline.spec.Columns.Time)
		if refused(err) {
			continue
		}
		if err != nil {
			return err
		}
		h.noteArrival(data.Observed, upload.CreatedAt)
	}
	return err
}

// refused reports whether an error would be the same next time.
func refused(err error) bool {
	_, ok := errors.AsType[*refusal.Error](err)
	return ok
}

// bySpec groups the versions that read the data alike, so that it is loaded once for them all.
func bySpec(checks []*versionCheck) map[string][]*versionCheck {
	groups := map[string][]*versionCheck{}
	for _, f := range checks {
		groups[f.baseline.specText] = append(groups[f.baseline.specText], f)
	}
	return groups
}

// measureMonths measures versions that share a spec. It returns only an error that might not happen again.
func (s *Service) measureMonths(ctx context.Context, h *history, alike []*versionCheck) (err error) {
	defer parallel.Catch(&err)
	first := alike[0]
	columns := population.Columns(first.baseline.spec)
	for _, f := range alike {
		for _, input := range f.baseline.model.PanelColumns() {
			columns = append(columns, input.Name)
		}
	}
	data, err := s.datasets.OpenIfLarge(ctx, first.baseline.spec, first.Latest, columns...)
	if refused(err) {
		for _, f := range alike {
			f.failure = err
		}
		return nil
	}
	if err != nil {
		return err
	}
	h.noteArrival(data.Observed, first.UploadedAt)
	served := h.served()
	for _, f := range alike {
		var last table.Month // none while it is in use
		if !h.inUse(f.Version) {
			last = f.lastMonth(served)
		}
		f.fresh, f.failure = f.baseline.months(data.Table, data.Observed, last)
	}
	return nil
}

// lastMonth is the latest that the version served, was checked on or was tested on.
func (f *versionCheck) lastMonth(served map[table.Month][]int) table.Month {
	last := f.baseline.Tested
	for _, m := range f.months {
		last = max(last, m.Month)
	}
	for month, versions := range served {
		if slices.Contains(versions, f.Version) {
			last = max(last, month)
		}
	}
	return last
}

func (c *change) saveArrivals(ctx context.Context, arrivals map[table.Month]time.Time) error {
	rows := db.AddArrivalsParams{Model: c.model}
	for month, at := range arrivals {
		rows.Months = append(rows.Months, month.String())
		rows.Times = append(rows.Times, at)
	}
	return c.AddArrivals(ctx, rows)
}

// conclude stores the checks and raises their alerts. It reads the history again, which another check may have added to.
func (c *change) conclude(ctx context.Context, checks []*versionCheck, now time.Time) error {
	h, err := readHistory(ctx, c.Queries, c.model)
	if err != nil {
		return err
	}
	for _, f := range checks {
		i := slices.IndexFunc(h.monitors, func(m *monitor) bool { return m.Version == f.Version })
		if err := c.save(ctx, h.monitors[i], f, monthOf(now)); err != nil {
			return err
		}
	}
	// The most harmful is raised last, which puts it first among the newest.
	for _, kinds := range [][]string{driftKinds, outcomeKinds} {
		read := func(last *Alert) []reading {
			readings := h.readings(kinds, last)
			withdrawFuture(last, readings, monthOf(now).String())
			return readings
		}
		if err := c.syncAlerts(ctx, "", kinds, read); err != nil {
			return err
		}
	}
	return c.syncAlerts(ctx, "", dataKinds, func(*Alert) []reading { return h.dataReadings(now.UTC().Format(time.DateOnly)) })
}

func (c *change) save(ctx context.Context, m *monitor, f *versionCheck, present table.Month) error {
	level := Red
	if f.failure == nil {
		m.Error = ""
		m.months = mergeMonths(m.months, f.fresh, present)
		level = latestLevel(monthReadings(m.Version, m.months))
	} else {
		why := usererr.WithoutIDs(f.failure.Error()) // an alert repeats it, in the audit log and in mail
		m.Error = fmt.Sprintf("Version %d of dataset %q cannot be checked: %s.", f.Latest, f.baseline.spec.Dataset, why)
	}
	if m.Checked != f.Latest {
		c.entries = append(c.entries, entry{access.Runner, "version.checked", m.Version, audit.Detail{"dataset_version": f.Latest, "level": level}})
	}
	months, err := json.Marshal(m.months)
	if err != nil {
		return err
	}
	return c.SaveCheck(ctx, db.SaveCheckParams{Model: c.model, Version: m.Version, Checked: f.Latest, Error: m.Error, Months: months})
}
