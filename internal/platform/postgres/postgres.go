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
	"sync"
	"time"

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

// sessionSettings are a statement because poolers refuse them as start-up parameters. Work done under
// a lock must see what the last holder committed. The timeout is for a transaction that no heartbeat
// can end, and is long because an upload computes inside one.
const sessionSettings = `SET default_transaction_isolation = 'read committed';
	SELECT set_config(name, '10min', false) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout' AND setting = '0'`

// DB is one process's connections to the database.
type DB struct {
	Pool *pgxpool.Pool
	// Reserved is for the short reads that scoring waits for, which work that fills Pool then cannot delay.
	Reserved *pgxpool.Pool

	heartbeat *pgxpool.Pool
	stop      context.CancelFunc
	beating   sync.WaitGroup
}

// Connect opens the database at url, and leaves its schema as it is.
func Connect(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || misread(config.ConnConfig) {
		// The parser's message may quote the password.
		return nil, errors.New("the database URL is not valid: " + urlHint)
	}
	config.MaxConns = max(config.MaxConns, minPoolSize)
	nameSessions(config.ConnConfig)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	}
	d := &DB{}
	if d.Pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	d.Reserved = d.smallPool(ctx, reservedSize)
	d.heartbeat = d.smallPool(ctx, 1)

	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	d.stop = stop
	if err := d.heartbeat.Ping(ctx); err != nil {
		d.Close()
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	d.beating.Go(func() { keepBeating(beating, d.heartbeat) })
	return d, nil
}

func (d *DB) smallPool(ctx context.Context, size int32) *pgxpool.Pool {
	config := d.Pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	pool, _ := pgxpool.NewWithConfig(ctx, config) // fails only on a size under 1
	return pool
}

// Close closes every connection.
func (d *DB) Close() {
	d.Pool.Close()
	d.Reserved.Close()
	d.stop()
	d.beating.Wait()
	d.heartbeat.Close()
}

// urlHint is the way out of an invalid URL.
const urlHint = "write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, percent-encoding any mark in the password"

// misread reports whether a mark in a URL's password has put the rest of that
// password in the host or the database, which errors and logs quote.
func misread(c *pgx.ConnConfig) bool {
	return strings.Contains(c.Database, "@") || strings.Contains(c.Host, "@") && !filepath.IsAbs(c.Host)
}

// WithSession calls f on a connection of its own, whose locks end when f returns or the process dies.
func WithSession(ctx context.Context, pool *pgxpool.Pool, f func(*pgx.Conn) error) error {
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	// It is idle while f works. Postgres has had this setting since version 14.
	if _, err := conn.Exec(ctx, "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"); err != nil {
		return err
	}
	return f(conn)
}

// Migrate runs Ballast's and River's migrations, and then finish, under one
// lock, since any number of processes may start at once.
func (d *DB) Migrate(ctx context.Context, finish ...func(context.Context) error) error {
	return WithSession(ctx, d.Pool, func(holder *pgx.Conn) error {
		if err := takeMigrationLock(ctx, holder); err != nil {
			return err
		}
		if err := migrate(ctx, d.Pool); err != nil {
			return fmt.Errorf("opening the database: %w", err)
		}
		for _, step := range finish {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

// takeMigrationLock polls, because a statement that waited would hold a snapshot, and so keep old rows from being erased.
func takeMigrationLock(ctx context.Context, holder *pgx.Conn) error {
	for {
		var taken bool
		if err := holder.QueryRow(ctx, "SELECT pg_try_advisory_lock($1)", migrationLock).Scan(&taken); err != nil || taken {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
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
