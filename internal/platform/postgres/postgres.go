// Package postgres opens and migrates Ballast's database, and can run a
// private server to hold it.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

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

	// minPoolSize leaves room for a runner to renew its lease while its other
	// jobs hold connections.
	minPoolSize  = 12
	reservedSize = 4
)

// Open connects to the database at url and brings its schema up to date.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || Misread(config.ConnConfig) {
		// The parser's message may quote the password.
		return nil, errors.New("the database URL is not valid: " + URLHint)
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

// URLHint is the way out of an invalid URL.
const URLHint = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, percent-encoding any mark in the password"

// Misread reports whether a mark in a URL's password has put the rest of that
// password in the host or the database, which errors and logs quote.
func Misread(c *pgx.ConnConfig) bool {
	return strings.Contains(c.Database, "@") || strings.Contains(c.Host, "@") && !filepath.IsAbs(c.Host)
}

// Reserve returns a small second pool on a database. It is for the short reads
// that scoring waits for, which work that fills the first then cannot delay.
func Reserve(ctx context.Context, pool *pgxpool.Pool) (*pgxpool.Pool, error) {
	config := pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = reservedSize, 0, 0
	return pgxpool.NewWithConfig(ctx, config)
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
