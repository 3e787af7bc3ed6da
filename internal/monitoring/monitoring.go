// Package monitoring watches the versions that aliases serve: on each new month
// of their dataset, and on each day's live scores. docs/monitoring.md has the rules.
package monitoring

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/datasets"
	"github.com/ballast-risk/ballast/internal/gates"
	"github.com/ballast-risk/ballast/internal/jobs"
	"github.com/ballast-risk/ballast/internal/model"
	"github.com/ballast-risk/ballast/internal/monitoring/db"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
)

const cachedBaselines = 256

// Service checks versions and keeps their alerts.
type Service struct {
	pool      *pgxpool.Pool
	q         *db.Queries
	queue     *jobs.Queue
	datasets  *datasets.Service
	registry  *registry.Service
	baselines *lru.Cache[version, *baseline]
	now       func() time.Time

	mu        sync.Mutex
	unflushed map[liveDay][]int64
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, queue *jobs.Queue, data *datasets.Service, models *registry.Service) *Service {
	baselines, _ := lru.New[version, *baseline](cachedBaselines) // fails only for a size under 1
	return &Service{
		pool: pool, q: db.New(pool), queue: queue, datasets: data, registry: models,
		baselines: baselines, now: time.Now, unflushed: map[liveDay][]int64{},
	}
}

// version names one version of a model.
type version = db.MonitorParams

// Keep stores what a version will be compared with, in the transaction that registers it.
func Keep(ctx context.Context, tx pgx.Tx, number int, r *validation.Result) error {
	text, err := json.Marshal(r.Spec)
	if err != nil {
		return err
	}
	reference, err := json.Marshal(r.Reference)
	if err != nil {
		return err
	}
	return db.New(tx).CreateMonitor(ctx, db.CreateMonitorParams{
		Model: r.Spec.Name, Version: number, Dataset: r.Spec.Dataset, Spec: string(text), Reference: reference, Dated: r.Spec.Columns.Time != "",
	})
}

// baseline is all that was fixed when a version was approved, so it is never stale.
type baseline struct {
	validation.Reference
	spec   *spec.Spec
	model  *model.Model
	limits gates.Thresholds
	fields []field // by Distributions
}

func (s *Service) baseline(ctx context.Context, v version) (*baseline, error) {
	if b, ok := s.baselines.Get(v); ok {
		return b, nil
	}
	row, err := s.q.Monitor(ctx, v)
	if err != nil {
		return nil, err
	}
	m, limits, err := s.registry.AsApproved(ctx, v.Model, v.Version)
	if err != nil {
		return nil, err
	}
	b := &baseline{model: m, limits: limits}
	b.spec, err = spec.Parse([]byte(row.Spec))
	if err := errors.Join(err, json.Unmarshal(row.Reference, &b.Reference)); err != nil {
		return nil, err
	}
	b.fields = fieldsOf(m, b.Reference)
	s.baselines.Add(v, b)
	return b, nil
}

// Report is the latest check of a version.
type Report struct {
	Model          string     `json:"model"`
	Version        int        `json:"version"`
	Dataset        string     `json:"dataset"`
	DatasetVersion int        `json:"dataset_version" doc:"The one that was checked; 0 before the first check."`
	CheckedAt      *time.Time `json:"checked_at"`
	Level          Level      `json:"level" enum:"waiting,too_few_rows,green,amber,red" doc:"The worst of each measure's latest verdict."`
	Note           string     `json:"note,omitempty" doc:"Why there are no months, or why they are out of date."`
	Months         []Month    `json:"months" nullable:"false" doc:"Those after the version's holdout, the oldest first."`
}

// Report returns the latest check of a version, or of the version behind an alias.
func (s *Service) Report(ctx context.Context, by access.User, ref registry.Ref) (Report, error) {
	if err := by.Require(access.Read); err != nil {
		return Report{}, err
	}
	v, err := s.find(ctx, ref)
	if err != nil {
		return Report{}, err
	}
	row, err := s.q.Monitor(ctx, v)
	if err != nil {
		return Report{}, refusal.IfNoRows(err, "model %q has no version %d", v.Model, v.Version)
	}
	r := Report{Model: v.Model, Version: v.Version, Dataset: row.Dataset, DatasetVersion: row.Checked, CheckedAt: row.CheckedAt}
	if err := json.Unmarshal(row.Months, &r.Months); err != nil {
		return Report{}, err
	}
	r.Level = latestLevel(monthReadings(r.Months))
	switch {
	case row.Error != "":
		r.Level, r.Note = Red, row.Error
	case !row.Dated:
		r.Note = "The spec has no time column, so only live scores are monitored."
	case row.Queued > row.Checked:
		r.Note = "A check on the dataset's latest version is under way."
	case row.Checked == 0:
		r.Note = "Not checked yet: checks start when a runner finds the version behind an alias."
	case len(r.Months) == 0:
		r.Note = "The dataset has no month after those that the version was tested on."
	}
	return r, nil
}

func (s *Service) find(ctx context.Context, ref registry.Ref) (v version, err error) {
	v = version{Model: ref.Model, Version: ref.Version}
	if ref.Alias != "" {
		v.Version, err = s.q.AliasedVersion(ctx, db.AliasedVersionParams{Model: ref.Model, Alias: ref.Alias})
	}
	return v, refusal.IfNoRows(err, "model %q has no alias %q", ref.Model, ref.Alias)
}
