// Package erasures removes people, by id, from all that the server stores, and deletes datasets.
// Models and the audit log stay whole. docs/guides/datasets.md has the rules.
package erasures

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/erasures/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const maxIDs, maxReasonBytes = 10_000, 1000

// Done is the state in which an erasure ends.
const Done = "done"

// Service takes requests for erasure, and carries them out.
type Service struct {
	pool     *pgxpool.Pool
	q        *db.Queries
	datasets *datasets.Service
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, data *datasets.Service) *Service {
	return &Service{pool, db.New(pool), data}
}

// Request names the people to erase.
type Request struct {
	IDs     []string `json:"ids"`
	Reason  string   `json:"reason"`
	Dataset string   `json:"dataset,omitempty"` // empty for every dataset
}

// Erasure is the record of a request. It holds no id.
type Erasure struct {
	ID          int64      `json:"id"`
	State       string     `json:"state" enum:"queued,done"`
	Reason      string     `json:"reason"`
	Dataset     string     `json:"dataset" doc:"Empty for every dataset."`
	People      int        `json:"people" doc:"How many ids it was given."`
	Decisions   int        `json:"decisions"`
	DatasetRows int        `json:"dataset_rows" doc:"A row counts once for each version that held it."`
	Predictions int        `json:"predictions" doc:"Lines of runs' predictions.csv."`
	Datasets    []string   `json:"datasets" nullable:"false" doc:"Those that lost rows."`
	Unsearched  []string   `json:"unsearched" nullable:"false" doc:"The datasets that have no id column, so that no one can be found in them."`
	RequestedBy string     `json:"requested_by"`
	CreatedAt   time.Time  `json:"created_at"`
	FinishedAt  *time.Time `json:"finished_at"`
}

func subject(id int64) string { return fmt.Sprint("erasures/", id) }

// Erase deletes the people's decisions at once, and leaves the rest to a runner, which needs only their ids' hashes.
func (s *Service) Erase(ctx context.Context, by access.User, r Request) (e Erasure, err error) {
	if err := by.Require(access.Administer); err != nil {
		return e, err
	}
	if r, err = r.checked(); err != nil {
		return e, err
	}
	if r.Dataset != "" {
		if _, err := s.datasets.Version(ctx, by, r.Dataset, datasets.Latest); err != nil {
			return e, refusal.Setting("dataset", "there is no dataset named %q that has held data", r.Dataset)
		}
	}
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		deleted, err := decisions.Erase(ctx, tx, r.IDs, r.Dataset)
		if err != nil {
			return err
		}
		row, err := db.New(tx).CreateErasure(ctx, db.CreateErasureParams{
			Reason: r.Reason, Dataset: r.Dataset, People: len(r.IDs), Decisions: deleted, RequestedBy: by.Name,
		})
		if err != nil {
			return err
		}
		e = Erasure(row)
		if err := datasets.Ban(ctx, tx, e.ID, r.IDs); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "erasure.requested", subject(e.ID),
			audit.Detail{"reason": e.Reason, "dataset": e.Dataset, "people": e.People, "decisions": e.Decisions})
	})
	return e, err
}

// checked cleans the ids as a file's cells are, and takes them out of the reason.
func (r Request) checked() (Request, error) {
	ids := make([]string, len(r.IDs))
	for i, id := range r.IDs {
		ids[i] = reading.Clean(id)
	}
	r.Reason = strings.TrimSpace(r.Reason)
	switch {
	case len(ids) == 0 || len(ids) > maxIDs:
		return r, refusal.Setting("ids", "give from 1 to %d ids", maxIDs)
	case slices.ContainsFunc(ids, func(id string) bool { return id == "" || len(id) > decisions.MaxIDBytes }):
		return r, refusal.Setting("ids", "each id must have from 1 to %d bytes", decisions.MaxIDBytes)
	case r.Reason == "" || len(r.Reason) > maxReasonBytes:
		return r, refusal.Setting("reason", "give a `reason` of up to %d bytes, such as the request's reference", maxReasonBytes)
	}
	r.IDs = slices.Compact(slices.Sorted(slices.Values(ids)))
	for _, id := range r.IDs {
		r.Reason = without(r.Reason, id)
	}
	return r, nil
}

// without replaces an id wherever it stands in a text as a word of its own.
func without(text, id string) string {
	if !strings.Contains(text, id) {
		return text
	}
	word := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(id, "\uFFFD")) + `($|[^\pL\pN])`)
	// Twice, since two that are side by side share the mark between them.
	return word.ReplaceAllString(word.ReplaceAllString(text, "$1…$2"), "$1…$2")
}

// Erasure returns one erasure.
func (s *Service) Erasure(ctx context.Context, by access.User, id int64) (Erasure, error) {
	if err := by.Require(access.Administer); err != nil {
		return Erasure{}, err
	}
	row, err := s.q.Erasure(ctx, id)
	return Erasure(row), refusal.IfNoRows(err, "there is no erasure %d", id)
}

// Erasures lists the erasures, newest first.
func (s *Service) Erasures(ctx context.Context, by access.User, r page.Request) (page.Of[Erasure], error) {
	if err := by.Require(access.Administer); err != nil {
		return page.Of[Erasure]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]db.Erasure, error) {
		return s.q.Erasures(ctx, db.ErasuresParams{Before: before, Size: size})
	}, func(row db.Erasure) (Erasure, int64) { return Erasure(row), row.ID })
}

// DeleteDataset deletes the rows of every version of a dataset, and its runs' predictions.
func (s *Service) DeleteDataset(ctx context.Context, by access.User, name string) error {
	if err := by.Require(access.Administer); err != nil {
		return err
	}
	if _, err := s.datasets.Dataset(ctx, by, name); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if err := datasets.Delete(ctx, tx, name); err != nil {
			return err
		}
		if err := experiments.LeaveDataset(ctx, tx, name); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "dataset.deleted", "datasets/"+name, audit.Detail{})
	})
}

// Sweep carries out the queued erasures, unless another runner is at it. One that is cut short is taken up again.
func (s *Service) Sweep(ctx context.Context) error {
	queued, err := s.q.QueuedErasures(ctx)
	if err != nil || len(queued) == 0 {
		return err
	}
	return postgres.WithSession(ctx, s.pool, func(session *pgx.Conn) error {
		if held, err := db.New(session).HoldErasures(ctx); err != nil || !held {
			return err
		}
		for _, id := range queued {
			if err := s.carryOut(ctx, id); err != nil {
				return fmt.Errorf("erasure %d: %w", id, err)
			}
		}
		return nil
	})
}

func (s *Service) carryOut(ctx context.Context, id int64) error {
	e, err := s.q.Erasure(ctx, id)
	if err != nil || e.State == Done {
		return err
	}
	names, err := s.datasets.AfterUploads(ctx)
	if err != nil {
		return err
	}
	unsearched := []string{}
	for _, name := range names {
		if e.Dataset != "" && e.Dataset != name {
			continue
		}
		searched, err := s.eraseFrom(ctx, id, name)
		if err != nil {
			return err
		}
		if !searched {
			unsearched = append(unsearched, name)
		}
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		e, err := db.New(tx).EndErasure(ctx, db.EndErasureParams{ID: id, Unsearched: unsearched})
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, access.Runner, "erasure.done", subject(id),
			audit.Detail{"dataset_rows": e.DatasetRows, "predictions": e.Predictions, "unsearched": e.Unsearched})
	})
}

// eraseFrom changes a dataset and its runs together, or neither.
func (s *Service) eraseFrom(ctx context.Context, id int64, dataset string) (searched bool, err error) {
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		erased, err := datasets.Erase(ctx, tx, id, dataset)
		if err != nil {
			return err
		}
		searched = erased.Searched
		counts := db.CountErasedParams{ID: id, DatasetRows: erased.Rows, Datasets: []string{}}
		if erased.Rows > 0 {
			counts.Datasets = []string{dataset}
		}
		if counts.Predictions, err = experiments.ErasePredictions(ctx, tx, dataset, erased); err != nil {
			return err
		}
		if err := experiments.EraseFromErrors(ctx, tx, dataset, erased); err != nil {
			return err
		}
		if err := db.New(tx).CountErased(ctx, counts); err != nil || erased.Rows == 0 {
			return err
		}
		return audit.Record(ctx, tx, access.Runner, "dataset.erased", "datasets/"+dataset, audit.Detail{"erasure": id, "sha256": erased.Hashes})
	})
	return searched, err
}

// Summary says what an erasure has removed.
func (e Erasure) Summary() string {
	text := fmt.Sprintf("It removed %s, %s from datasets' versions and %s.",
		words.Count(e.Decisions, "logged decision"), words.Count(e.DatasetRows, "row"), words.Count(e.Predictions, "stored prediction"))
	if len(e.Unsearched) > 0 {
		text += " It could not search " + words.List(e.Unsearched) + ", for want of an id column."
	}
	return text
}
