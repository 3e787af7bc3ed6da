// Package monitoring watches what a model's aliases serve and have served: on each month
// of its dataset, and on each day's live scores. docs/guides/monitoring.md has the rules.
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

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/registry"
)

const cachedBaselines = 256

// Service checks versions and keeps their alerts.
type Service struct {
	pool      *pgxpool.Pool
	q         *db.Queries
	reserved  *db.Queries
	datasets  *datasets.Service
	registry  *registry.Service
	baselines *lru.Cache[version, *baseline]
	now       func() time.Time

	mu        sync.Mutex
	unflushed map[liveDay][]int64
}

// New returns the service on a database. What a score waits for is read through reserved.
func New(pool, reserved *pgxpool.Pool, data *datasets.Service, models *registry.Service) *Service {
	baselines, _ := lru.New[version, *baseline](cachedBaselines) // fails only for a size under 1
	return &Service{
		pool: pool, q: db.New(pool), reserved: db.New(reserved), datasets: data, registry: models,
		baselines: baselines, now: time.Now, unflushed: map[liveDay][]int64{},
	}
}

// version names one version of a model.
type version = db.MonitorParams

// Keep stores what a version will be compared with, in the transaction that registers it.
func Keep(ctx context.Context, tx pgx.Tx, number int, r *record.Result) error {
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
	record.Reference
	spec     *spec.Spec
	specText string
	model    *model.Model
	limits   gates.Thresholds
	fields   []field // by Distributions
}

func (s *Service) baseline(ctx context.Context, v version) (*baseline, error) {
	if b, ok := s.baselines.Get(v); ok {
		return b, nil
	}
	row, err := s.reserved.Monitor(ctx, v)
	if err != nil {
		return nil, err
	}
	m, limits, err := s.registry.AsApproved(ctx, v.Model, v.Version)
	if err != nil {
		return nil, err
	}
	b := &baseline{specText: row.Spec, model: m, limits: limits}
	b.spec, err = spec.Parse([]byte(row.Spec))
	if err := errors.Join(err, json.Unmarshal(row.Reference, &b.Reference)); err != nil {
		return nil, err
	}
	b.fields = fieldsOf(m, b.Reference)
	s.baselines.Add(v, b)
	return b, nil
}
