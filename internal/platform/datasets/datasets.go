// Package datasets keeps immutable versions of users' data, as compressed
// columns that versions share wherever they are unchanged.
package datasets

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// Service stores and loads datasets.
type Service struct {
	pool *pgxpool.Pool
	q    *db.Queries
	keys secrets.Keys

	cache cache
	turn  *semaphore.Weighted // see InTurn
}

// New returns the service on a database.
func New(pool *pgxpool.Pool, keys secrets.Keys) *Service {
	return &Service{pool: pool, q: db.New(pool), keys: keys, turn: semaphore.NewWeighted(1)}
}

// Latest stands for a dataset's newest version.
const Latest = 0

// Dataset is a named series of versions.
type Dataset struct {
	Name      string    `json:"name"`
	Version   int       `json:"version" doc:"The latest; 0 before the first."`
	RowCount  int       `json:"rows"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Version is a dataset as one upload left it.
type Version struct {
	Dataset      string          `json:"dataset"`
	Version      int             `json:"version"`
	Rows         int             `json:"rows"`
	SHA256       string          `json:"sha256" doc:"Of the stored values and their observation dates, not of the file."`
	Mode         string          `json:"mode"`
	Months       MonthChanges    `json:"months" doc:"What the upload did to them. Empty without a time column."`
	Time         string          `json:"time,omitempty"`
	ID           string          `json:"id,omitempty"`
	Read         formats.Options `json:"read"`
	Notices      []notice.Notice `json:"notices"`
	Confirmed    bool            `json:"confirmed" doc:"It was stored with a change that is often a mistake, which its author confirmed."`
	Columns      []Column        `json:"columns"`
	Contributors []string        `json:"contributors" doc:"Everyone who wrote this version or an earlier one."`
	CreatedBy    string          `json:"created_by"`
	CreatedAt    time.Time       `json:"created_at"`
	ErasedRows   int             `json:"erased_rows,omitempty" doc:"Taken out since it was stored. Its rows and sha256 are of what is left."`
	ErasedAt     *time.Time      `json:"erased_at,omitempty"`
}

// Datasets lists the datasets by name.
func (s *Service) Datasets(ctx context.Context, by access.User, r page.Request) (page.Of[Dataset], error) {
	if err := by.Require(access.Read); err != nil {
		return page.Of[Dataset]{}, err
	}
	return page.ByName(r, func(after string, size int) ([]db.DatasetsRow, error) {
		return s.q.Datasets(ctx, db.DatasetsParams{After: after, Size: size})
	}, func(row db.DatasetsRow) (Dataset, string) { return Dataset(row), row.Name })
}

// Dataset returns one dataset.
func (s *Service) Dataset(ctx context.Context, by access.User, name string) (Dataset, error) {
	if err := by.Require(access.Read); err != nil {
		return Dataset{}, err
	}
	row, err := s.q.Dataset(ctx, name)
	return Dataset(row), refusal.IfNoRows(err, "there is no dataset named %q", name)
}

// Versions lists a dataset's versions, newest first.
func (s *Service) Versions(ctx context.Context, by access.User, name string, r page.Request) (page.Of[Version], error) {
	if _, err := s.Dataset(ctx, by, name); err != nil {
		return page.Of[Version]{}, err
	}
	return page.Newest(r, func(before int64, size int) ([]Version, error) {
		rows, err := s.q.Versions(ctx, db.VersionsParams{Dataset: name, Before: before, Size: size})
		return page.Convert(rows, err, versionOf)
	}, func(v Version) (Version, int64) { return v, int64(v.Version) })
}

// Version returns one version, or the Latest.
func (s *Service) Version(ctx context.Context, by access.User, name string, version int) (Version, error) {
	if err := by.Require(access.Read); err != nil {
		return Version{}, err
	}
	return findVersion(ctx, s.q, name, version)
}

func findVersion(ctx context.Context, q *db.Queries, name string, version int) (Version, error) {
	row, err := q.Version(ctx, db.VersionParams{Dataset: name, Version: version})
	switch {
	case err == nil:
		return versionOf(row)
	case version == Latest:
		return Version{}, refusal.IfNoRows(err, "dataset %q has no data yet: upload a file to it first", name)
	}
	return Version{}, refusal.IfNoRows(err, "dataset %q has no version %d", name, version)
}

func versionOf(row db.DatasetVersion) (Version, error) {
	v := Version{
		Dataset: row.Dataset, Version: row.Version, Rows: row.RowCount, SHA256: row.SHA256, Mode: row.Mode,
		Time: row.TimeColumn, ID: row.IDColumn, Contributors: row.Contributors, CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt,
		ErasedRows: row.ErasedRows, ErasedAt: row.ErasedAt,
	}
	err := errors.Join(
		json.Unmarshal(row.Columns, &v.Columns), json.Unmarshal(row.ReadOptions, &v.Read),
		json.Unmarshal(row.Notices, &v.Notices), json.Unmarshal(row.Months, &v.Months),
	)
	v.Confirmed = slices.ContainsFunc(v.Notices, func(n notice.Notice) bool { return n.Code == confirmedChange })
	return v, err
}

func insertVersion(ctx context.Context, q *db.Queries, v *Version) (err error) {
	// None of these types can fail to marshal.
	columns, _ := json.Marshal(v.Columns)
	read, _ := json.Marshal(v.Read)
	notices, _ := json.Marshal(v.Notices)
	months, _ := json.Marshal(v.Months)
	v.CreatedAt, err = q.CreateVersion(ctx, db.CreateVersionParams{
		Dataset: v.Dataset, Version: v.Version, RowCount: v.Rows, SHA256: v.SHA256, Mode: v.Mode, TimeColumn: v.Time, IDColumn: v.ID,
		Columns: columns, ReadOptions: read, Notices: notices, Contributors: v.Contributors, CreatedBy: v.CreatedBy, Months: months,
	})
	if err != nil {
		return err
	}
	return q.SetLatest(ctx, db.SetLatestParams{Name: v.Dataset, Version: v.Version})
}
