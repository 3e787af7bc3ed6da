package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// How a reproduction ends.
const (
	Matched  = "matched"
	Differed = "differed"
	Failed   = "failed"
)

// tolerance allows for the rounding of another kind of processor, in a linear score of size 1 or less.
const tolerance = 1e-6

// Reproduction is one attempt to fit a version again from its stored data and spec.
type Reproduction struct {
	ID          int64      `json:"id"`
	Model       string     `json:"model"`
	Version     int        `json:"version"`
	State       string     `json:"state" enum:"queued,running,matched,differed,failed"`
	Detail      string     `json:"detail"`
	SHA256      string     `json:"sha256" doc:"Of the model.json that it made."`
	Build       string     `json:"build" doc:"That made it."`
	RequestedBy string     `json:"requested_by"`
	CreatedAt   time.Time  `json:"created_at"`
	FinishedAt  *time.Time `json:"finished_at"`
}

// Reproduce asks a runner to fit a version again, unless one has been asked already.
func (s *Service) Reproduce(ctx context.Context, by access.User, name string, number int) (_ Reproduction, err error) {
	if err := by.Require(access.Promote); err != nil {
		return Reproduction{}, err
	}
	var row db.Reproduction
	err = s.changeVersion(ctx, name, number, func(c *change, v Version) error {
		if row, err = c.UnfinishedReproduction(ctx, db.UnfinishedReproductionParams{Model: name, Version: number}); !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		if row, err = c.CreateReproduction(ctx, db.CreateReproductionParams{Model: name, Version: number, RequestedBy: by.Name}); err != nil {
			return err
		}
		c.add(v.event(by.Name, "reproduction.requested", audit.Detail{"id": row.ID}))
		_, err = jobs.Queue.InsertTx(ctx, c.tx, jobs.Reproduce{ID: row.ID}, nil)
		return err
	})
	return Reproduction(row), err
}

// Reproductions lists the attempts to reproduce a version, newest first.
func (s *Service) Reproductions(ctx context.Context, by access.User, name string, number int, r page.Request) (page.Of[Reproduction], error) {
	if _, err := s.Version(ctx, by, Ref{Model: name, Version: number}); err != nil {
		return page.Of[Reproduction]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Reproduction, error) {
		return s.q.Reproductions(ctx, db.ReproductionsParams{Model: name, Version: number, Before: before, Size: size})
	}, func(row db.Reproduction) (Reproduction, int64) { return Reproduction(row), row.ID })
}

// Rerun is a run carried out again.
type Rerun struct {
	Model *model.Model
	Table *table.Table
	Build string
}

// Reproducer carries out reproductions for River.
type Reproducer struct {
	river.WorkerDefaults[jobs.Reproduce]
	s     *Service
	rerun func(ctx context.Context, run int64) (Rerun, error)
}

// Reproducer returns the worker. rerun fits a run again, and stores nothing.
func (s *Service) Reproducer(rerun func(ctx context.Context, run int64) (Rerun, error)) *Reproducer {
	return &Reproducer{s: s, rerun: rerun}
}

// Timeout lets a reproduction take as long as its run did.
func (*Reproducer) Timeout(*river.Job[jobs.Reproduce]) time.Duration { return -1 }

// Work holds a lock for as long as it runs. Should the runner die, the lock
// goes with its session, which is how a sweep can tell.
func (w *Reproducer) Work(ctx context.Context, job *river.Job[jobs.Reproduce]) error {
	return postgres.WithSession(ctx, w.s.pool, func(session *pgx.Conn) error {
		if held, err := db.New(session).HoldReproduction(ctx, int(job.Args.ID)); err != nil || !held {
			return err
		}
		r, err := w.s.q.StartReproduction(ctx, job.Args.ID)
		if err != nil {
			return err
		}
		err = w.attempt(ctx, &r)
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			r.State, r.Detail = Failed, "It could not be run again: "+refused.Error()
		} else if err != nil && ctx.Err() == nil {
			slog.Error("a reproduction failed", "id", r.ID, "error", err)
			r.State, r.Detail = Failed, "The runner failed, and its log says why."
		}
		return w.s.changeVersion(ctx, r.Model, r.Version, func(c *change, v Version) error { return c.endReproduction(ctx, v, r) })
	})
}

func (w *Reproducer) attempt(ctx context.Context, r *db.Reproduction) error {
	v, err := find(ctx, w.s.q, Ref{Model: r.Model, Version: r.Version})
	if err != nil {
		return err
	}
	if v.Lineage.EngineRevision != record.EngineRevision {
		r.State, r.Detail = Failed, otherRevision(v.Lineage)
		return nil
	}
	stored, err := w.s.parse(ctx, v)
	if err != nil {
		return err
	}
	again, err := w.rerun(ctx, v.Lineage.Run)
	if err != nil {
		return err
	}
	r.SHA256, r.Build = hash(again.Model.JSON()), again.Build
	if r.SHA256 == v.SHA256 {
		r.State, r.Detail = Matched, "model.json is the same, byte for byte."
	} else {
		r.State, r.Detail = difference(stored.Model, again)
	}
	return nil
}

// otherRevision says why a version is not fitted again: another revision of the
// engine would find another model, and that would be no fault of the version.
func otherRevision(l Lineage) string {
	use := "the build that made it, " + l.Build
	if release := record.FirstBuildOf(l.EngineRevision); release != "" {
		use = fmt.Sprintf("Ballast %s, or %s", release, use)
	}
	return fmt.Sprintf("It was not fitted again, because engine revision %d made it and this runner has revision %d. To reproduce it, use %s.",
		l.EngineRevision, record.EngineRevision, use)
}

// difference judges a model whose bytes are not those of the stored one by how it scores.
func difference(stored *model.Model, again Rerun) (state, detail string) {
	if !slices.Equal(stored.Inputs(), again.Model.Inputs()) {
		return Differed, fmt.Sprintf("It uses %s, where the version uses %s.", inputNames(again.Model), inputNames(stored))
	}
	rows := table.Sequence(again.Table.Rows())
	was, wasErr := stored.Predict(again.Table, rows)
	is, isErr := again.Model.Predict(again.Table, rows)
	if err := errors.Join(wasErr, isErr); err != nil {
		return Differed, fmt.Sprintf("Its bytes differ, and the two cannot be compared: %v.", err)
	}
	largest := 0.0
	for i := range was {
		largest = max(largest, math.Abs(is[i]-was[i])/max(1, math.Abs(was[i])))
	}
	state = Differed
	if largest <= tolerance {
		state = Matched
	}
	return state, fmt.Sprintf("Its bytes differ. Over %s, the largest difference in the linear score is %.2g; up to %g counts as a match.",
		words.Count(len(rows), "row"), largest, tolerance)
}

func inputNames(m *model.Model) string {
	var names []string
	for _, input := range m.Inputs() {
		names = append(names, input.Name)
	}
	if names == nil {
		return "no variable"
	}
	return words.List(names)
}

func (c *change) endReproduction(ctx context.Context, v Version, r db.Reproduction) error {
	ended, err := c.EndReproduction(ctx, db.EndReproductionParams{ID: r.ID, State: r.State, Detail: r.Detail, SHA256: r.SHA256, Build: r.Build})
	if ended > 0 {
		e := v.event(access.Runner, "reproduction."+r.State, audit.Detail{"id": r.ID, "detail": r.Detail, "build": r.Build})
		e.wrote = []string{fmt.Sprint(v.subject(), "/reproductions/", r.ID)}
		c.add(e)
	}
	return err
}

func (s *Service) endLostReproductions(ctx context.Context) error {
	running, err := s.q.RunningReproductions(ctx)
	for _, r := range running {
		err = errors.Join(err, s.changeVersion(ctx, r.Model, r.Version, func(c *change, v Version) error {
			if free, err := c.ReproductionIsFree(ctx, int(r.ID)); err != nil || !free {
				return err
			}
			r.State, r.Detail = Failed, "Its runner stopped. Ask again."
			return c.endReproduction(ctx, v, r)
		}))
	}
	return err
}
