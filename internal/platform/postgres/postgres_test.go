package postgres_test

import (
	"bufio"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/migrations"
)

// parentOf makes the test binary a process that starts a server and waits to be killed.
const parentOf = "BALLAST_TEST_PARENT_OF"

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentOf); dir != "" {
		server, err := postgres.Start(context.Background(), dir, postgres.Throwaway)
		fmt.Println(err)
		if err == nil {
			fmt.Println(server.Keep(context.Background()))
		}
		return
	}
	pgtest.Main(m)
}

func start(t *testing.T, dir string) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), dir, postgres.Throwaway)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func TestServersMigratingAtOnceRunEachStepOnce(t *testing.T) {
	url := pgtest.Empty(t)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return pgtest.Migrate(t.Context(), url) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	steps, _ := fs.Glob(migrations.Files, "*.sql")
	if got := pgtest.Count(t, pgtest.Open(t, url), "goose_db_version WHERE version_id > 0"); got != len(steps) {
		t.Errorf("%d steps ran, want %d", got, len(steps))
	}
}

func TestNewerSchemaIsRefused(t *testing.T) {
	pool := pgtest.New(t)
	pgtest.Exec(t, pool, "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)")
	if err := pgtest.Migrate(t.Context(), pool.Config().ConnString()); err == nil || !strings.Contains(err.Error(), "newer Ballast") {
		t.Errorf("got %v", err)
	}
}

func TestServerKeepsItsDataUnderALongPrivatePath(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "home, sweet", strings.Repeat("long", 40))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	server := start(t, dir)
	url := server.URL("postgres")
	pgtest.Exec(t, pgtest.Open(t, url), "CREATE TABLE kept AS SELECT 1")
	if _, err := postgres.Start(t.Context(), dir, postgres.Throwaway); err == nil || !strings.Contains(err.Error(), "another Ballast") {
		t.Errorf("a second server on the directory: %v", err)
	}
	server.Stop()

	server = start(t, dir)
	if got := pgtest.Count(t, pgtest.Open(t, url), "kept"); got != 1 {
		t.Errorf("%d rows after a restart, want 1", got)
	}
	server.Stop()

	version := filepath.Join(dir, "data", "PG_VERSION")
	if err := os.WriteFile(version, []byte("7\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := postgres.Start(t.Context(), dir, postgres.Throwaway); err == nil || !strings.Contains(err.Error(), "needs Postgres 7") {
		t.Errorf("data of another version: %v", err)
	}
	if _, err := os.Stat(version); err != nil {
		t.Errorf("data of another version must be left alone: %v", err)
	}
}

func TestServerStopsWhenItsParentIsKilled(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), parentOf+"="+dir)
	output, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Fatal(line)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	// The directory stays locked for as long as any process of the old server lives.
	start(t, dir).Stop()
}
