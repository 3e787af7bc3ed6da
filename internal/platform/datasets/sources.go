package datasets

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/datasets/db"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// Source is the query that a dataset is refreshed from.
type Source struct {
	Connection string `json:"connection"`
	Query      string `json:"query" doc:"One SELECT. It runs in a read-only transaction."`
	Mode       string `json:"mode,omitempty" enum:"replace,append,update" doc:"As for an upload."`
	Time       string `json:"time,omitempty"`
	ID         string `json:"id,omitempty"`
}

const noSource = "dataset %q has no source: give it one with PUT /datasets/%[1]s/source"

func sourceOf(row db.DatasetSource) Source {
	return Source{row.Connection, row.Query, row.Mode, row.TimeColumn, row.IDColumn}
}

// SaveSource sets a dataset's query, once its database has accepted it. It reads no rows.
func (s *Service) SaveSource(ctx context.Context, by access.User, name string, source Source) (Source, error) {
	source.Mode = cmp.Or(source.Mode, Replace)
	if err := cmp.Or(by.Require(access.Develop), refusal.CheckName("a dataset", name), checkMode(source.Mode)); err != nil {
		return Source{}, err
	}
	query, err := s.prepare(ctx, source)
	if err != nil {
		return Source{}, err
	}
	query.conn.Close(ctx)
	return source, pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		if _, err := q.LockDataset(ctx, name); err != nil {
			return err
		}
		if err := q.SaveSource(ctx, db.SaveSourceParams{
			Dataset: name, Connection: source.Connection, Query: source.Query, Mode: source.Mode,
			TimeColumn: source.Time, IDColumn: source.ID, UpdatedBy: by.Name,
		}); err != nil {
			return err
		}
		return audit.Record(ctx, tx, by.Name, "source.saved", "datasets/"+name, audit.Detail{"source": source})
	})
}

// Source returns a dataset's query.
func (s *Service) Source(ctx context.Context, by access.User, name string) (Source, error) {
	if err := by.Require(access.Read); err != nil {
		return Source{}, err
	}
	row, err := s.q.Source(ctx, name)
	return sourceOf(row), refusal.IfNoRows(err, noSource, name)
}

// DeleteSource stops a dataset being refreshed. Its versions stay.
func (s *Service) DeleteSource(ctx context.Context, by access.User, name string) error {
	if err := by.Require(access.Develop); err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if _, err := db.New(tx).DeleteSource(ctx, name); err != nil {
			return refusal.IfNoRows(err, noSource, name)
		}
		return audit.Record(ctx, tx, by.Name, "source.deleted", "datasets/"+name, audit.Detail{})
	})
}

// Refresh runs a dataset's query, and treats its rows as an upload.
func (s *Service) Refresh(ctx context.Context, by access.User, name string, asOf table.Month, confirm bool) (Result, error) {
	if err := by.Require(access.Develop); err != nil {
		return Result{}, err
	}
	row, err := s.q.Source(ctx, name)
	if err != nil {
		return Result{}, refusal.IfNoRows(err, noSource, name)
	}
	return s.refresh(ctx, by.Name, row, Upload{AsOf: asOf, Confirm: confirm})
}

// RefreshOnSchedule refreshes a dataset if it has a source. It confirms nothing.
func (s *Service) RefreshOnSchedule(ctx context.Context, name string) error {
	row, err := s.q.Source(ctx, name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err == nil {
		_, err = s.refresh(ctx, access.Scheduler, row, Upload{})
	}
	return err
}

func (s *Service) refresh(ctx context.Context, actor string, row db.DatasetSource, u Upload) (Result, error) {
	queryCtx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	query, err := s.prepare(queryCtx, sourceOf(row))
	if err != nil {
		return Result{}, err
	}
	types := query.types(row.TimeColumn)
	rows, pipe := io.Pipe()
	var writer sync.WaitGroup
	writer.Go(func() {
		defer query.conn.Close(ctx)
		pipe.CloseWithError(query.writeCSV(queryCtx, pipe))
	})
	u.Mode, u.Time, u.ID = row.Mode, row.TimeColumn, row.IDColumn
	u.queryTypes = types
	result, err := s.upload(ctx, []string{actor, row.UpdatedBy}, row.Dataset, u, rows)
	cancel()
	rows.Close()
	writer.Wait()
	return result, err
}
