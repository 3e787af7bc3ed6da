// Package postgres opens and migrates Ballast's database, and can run a
// private server to hold it.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/ballast-risk/ballast/migrations"
)

const (
	migrationLock = 0x62616c6c617374 // "ballast"

	// minPoolSize leaves room for a runner to renew its lease while uploads
	// hold connections.
	minPoolSize = 12
)

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("the database URL is not valid: write it as postgres://USER:PASSWORD@HOST:5432/DATABASE")
	}
	config.MaxConns = max(config.MaxConns, minPoolSize)
	// Work done under a lock must see what the last holder committed.
	config.ConnConfig.RuntimeParams["default_transaction_isolation"] = "read committed"
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	return pool, nil
}

// migrate runs Ballast's and River's migrations under one lock, since any
// number of processes may start at once.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	holder, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer holder.Close(context.WithoutCancel(ctx)) // releases the lock
	if _, err := holder.Exec(ctx, "SELECT pg_advisory_lock($1)", migrationLock); err != nil {
		return err
	}

	ours, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), migrations.Files)
	if err != nil {
		return err
	}
	defer ours.Close()
	if _, err := ours.Up(ctx); err != nil {
		return err
	}
	current, known, err := ours.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its schema is at step %d and this build knows only %d: run a newer Ballast", current, known)
	}

	rivers, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = rivers.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
