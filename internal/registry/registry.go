// Package registry keeps models' versions, the policies and reviews that approve
// them, and the aliases that serve them. docs/guides/governance.md has the rules.
package registry

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/registry/db"
)

const (
	cachedModels = 256
	day          = 24 * time.Hour
	noModel      = "there is no model named %q: the first successful run of that experiment makes it"
	noAlias      = "model %q has no alias %q"
)

// Service is the registry.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
	// parsed is keyed by hash, so it is never stale.
	parsed *lru.Cache[string, *parsedModel]
}

// New returns the service on a database.
func New(pool *pgxpool.Pool) *Service {
	parsed, _ := lru.New[string, *parsedModel](cachedModels) // fails only for a size under 1
	return &Service{pool, db.New(pool), parsed}
}

// change calls f while a model is locked, so that its policy, reviews and
// aliases change one at a time.
func (s *Service) change(ctx context.Context, name string, f func(*change) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		c := newChange(tx)
		if err := c.LockModel(ctx, name); err != nil {
			return err
		}
		if err := f(c); err != nil {
			return err
		}
		return c.record(ctx)
	})
}

// changeVersion is change, for one version.
func (s *Service) changeVersion(ctx context.Context, name string, number int, f func(*change, Version) error) error {
	return s.change(ctx, name, func(c *change) error {
		v, err := find(ctx, c.Queries, Ref{Model: name, Version: number})
		if err != nil {
			return err
		}
		return f(c, v)
	})
}
