// Package pgtest gives each test a fresh database on a real, private Postgres.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

// migrated is the database that New copies, which is quicker than migrating.
const migrated = "migrated"

var (
	dir       string
	server    *postgres.Server
	start     = sync.OnceValue(startServer)
	databases atomic.Int64
)

// Main is the TestMain of a package that uses pgtest. It removes the server,
// which starts when a test first needs it.
func Main(m *testing.M) {
	m.Run()
	if server != nil {
		server.Stop()
	}
	os.RemoveAll(dir)
}

// New returns a pool on a new database with Ballast's schema.
func New(t testing.TB) *pgxpool.Pool {
	t.Helper()
	return Open(t, create(t, migrated))
}

// Open returns a pool on a database, which it migrates.
func Open(t testing.TB, url string) *pgxpool.Pool {
	t.Helper()
	database, err := postgres.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Close)
	if err := database.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return database.Pool
}

// Keys encrypt the tests' secrets.
var Keys, _ = secrets.ParseKeys(secrets.NewKey())

// Empty returns the URL of a new database with no tables.
func Empty(t testing.TB) string {
	t.Helper()
	return create(t, "template0")
}

// Exec runs SQL that must succeed.
func Exec(t testing.TB, pool *pgxpool.Pool, sql string) {
	t.Helper()
	if _, err := pool.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

// Count returns the number of rows in "SELECT FROM from".
func Count(t testing.TB, pool *pgxpool.Pool, from string) (n int) {
	t.Helper()
	if err := pool.QueryRow(t.Context(), "SELECT count(*) FROM "+from).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func create(t testing.TB, template string) string {
	t.Helper()
	if err := start(); err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprint("test_", databases.Add(1))
	if err := copyDatabase(t.Context(), template, name); err != nil {
		t.Fatal(err)
	}
	return server.URL(name)
}

func copyDatabase(ctx context.Context, template, name string) error {
	conn, err := pgx.Connect(ctx, server.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template)
	return err
}

func startServer() (err error) {
	ctx := context.Background()
	if dir, err = os.MkdirTemp("", "ballast-test-"); err != nil {
		return err
	}
	if server, err = postgres.Start(ctx, dir, postgres.Throwaway); err != nil {
		return err
	}
	if err := copyDatabase(ctx, "template0", migrated); err != nil {
		return err
	}
	return Migrate(ctx, server.URL(migrated))
}

// Migrate brings a database's schema up to date.
func Migrate(ctx context.Context, url string) error {
	database, err := postgres.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer database.Close()
	return database.Migrate(ctx)
}
