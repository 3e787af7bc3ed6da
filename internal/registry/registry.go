// Package registry keeps models' versions, their reviews and their aliases, and
// serves the approved ones.
package registry

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/access"
	"github.com/ballast-risk/ballast/internal/audit"
	"github.com/ballast-risk/ballast/internal/page"
	"github.com/ballast-risk/ballast/internal/refusal"
	"github.com/ballast-risk/ballast/internal/registry/db"
)

// The states of a version.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
	Revoked  = "revoked"
)

const cachedModels = 256

// Service is the registry.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
	// parsed is keyed by hash, so it is never stale. States and aliases are read for every request.
	parsed *lru.Cache[string, *parsedModel]
}

// New returns the service on a database.
func New(pool *pgxpool.Pool) *Service {
	parsed, _ := lru.New[string, *parsedModel](cachedModels) // fails only for a size under 1
	return &Service{pool, db.New(pool), parsed}
}

// Model is a named series of versions.
type Model struct {
	Name    string `json:"name"`
	Version int    `json:"version" doc:"The latest, whatever its state."`
}

// Lineage is what a version was made from.
type Lineage struct {
	Run            int64  `json:"run"`
	Dataset        string `json:"dataset"`
	DatasetVersion int    `json:"dataset_version"`
	DataSHA256     string `json:"data_sha256"`
	SpecRevision   int    `json:"spec_revision"`
	SpecSHA256     string `json:"spec_sha256"`
	Build          string `json:"build"`
}

// Version is the record of one model.json.
type Version struct {
	Name         string    `json:"name"`
	Version      int       `json:"version"`
	State        string    `json:"state" enum:"pending,approved,rejected,revoked"`
	SHA256       string    `json:"sha256" doc:"Of model.json."`
	Lineage      Lineage   `json:"lineage"`
	Contributors []string  `json:"contributors,omitempty" doc:"Those who had a hand in it, and so may not approve it. Shown to staff."`
	CreatedAt    time.Time `json:"created_at"`
}

func versionOf(row db.VersionRow) (Version, error) {
	v := Version{Name: row.Model, Version: row.Version, State: row.State, SHA256: row.SHA256, Contributors: row.Contributors, CreatedAt: row.CreatedAt}
	err := json.Unmarshal(row.Lineage, &v.Lineage)
	return v, err
}

func (v Version) subject() string { return fmt.Sprintf("models/%s/versions/%d", v.Name, v.Version) }

// Register adds a pending version, in the transaction that ends its run.
func Register(ctx context.Context, tx pgx.Tx, name string, document []byte, lineage Lineage, contributors []string) (int, error) {
	q := db.New(tx)
	number, err := q.NextVersion(ctx, name)
	if err != nil {
		return 0, err
	}
	sum := sha256.Sum256(document)
	v := Version{Name: name, Version: number, SHA256: hex.EncodeToString(sum[:])}
	origin, _ := json.Marshal(lineage) // strings and whole numbers
	if err := q.CreateVersion(ctx, db.CreateVersionParams{
		Model: name, Version: number, SHA256: v.SHA256, Document: document, Lineage: origin, Contributors: contributors,
	}); err != nil {
		return 0, err
	}
	return number, audit.Record(ctx, tx, access.Runner, "version.registered", v.subject(), audit.Detail{"sha256": v.SHA256, "lineage": lineage})
}

// Models lists the models by name.
func (s *Service) Models(ctx context.Context, by access.User, r page.Request) (page.Of[Model], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Model]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.Model, error) {
		return s.q.Models(ctx, db.ModelsParams{After: after, Size: size})
	}, func(row db.Model) (Model, string) { return Model(row), row.Name })
}

// Model returns one model.
func (s *Service) Model(ctx context.Context, by access.User, name string) (Model, error) {
	if err := by.Require(access.Read); err != nil {
		return Model{}, err
	}
	row, err := s.q.Model(ctx, name)
	return Model(row), refusal.IfNoRows(err, "there is no model named %q: the first successful run of that experiment makes it", name)
}

// Versions lists a model's versions, newest first: all, or those in one state.
func (s *Service) Versions(ctx context.Context, by access.User, name, state string, r page.Request) (page.Of[Version], error) {
	if _, err := s.Model(ctx, by, name); err != nil {
		return page.Of[Version]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]Version, error) {
		rows, err := s.q.Versions(ctx, db.VersionsParams{Model: name, State: state, Before: before, Size: size})
		versions := make([]Version, len(rows))
		for i := 0; i < len(rows) && err == nil; i++ {
			versions[i], err = versionOf(db.VersionRow(rows[i]))
		}
		return versions, err
	}, func(v Version) (Version, int64) { return v, int64(v.Version) })
}

// Ref names a version: by its Alias if there is one, else by its number.
type Ref struct {
	Model   string
	Version int
	Alias   string
}

func find(ctx context.Context, q *db.Queries, ref Ref) (Version, error) {
	if ref.Alias != "" {
		row, err := q.AliasVersion(ctx, db.AliasVersionParams{Model: ref.Model, Alias: ref.Alias})
		if err != nil {
			return Version{}, refusal.IfNoRows(err, "model %q has no alias %q", ref.Model, ref.Alias)
		}
		return versionOf(db.VersionRow(row))
	}
	row, err := q.Version(ctx, db.VersionParams{Model: ref.Model, Version: ref.Version})
	if err != nil {
		return Version{}, refusal.IfNoRows(err, "model %q has no version %d", ref.Model, ref.Version)
	}
	return versionOf(row)
}

// change calls f on a version while its model is locked, so that reviews and
// moves of aliases happen one at a time.
func (s *Service) change(ctx context.Context, name string, number int, f func(pgx.Tx, Version) error) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if err := q.LockModel(ctx, name); err != nil {
			return err
		}
		v, err := find(ctx, q, Ref{Model: name, Version: number})
		if err != nil {
			return err
		}
		return f(tx, v)
	})
}
