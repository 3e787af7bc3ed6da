package app

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestAFailedRestoreLeavesItsFolderEmpty(t *testing.T) {
	t.Parallel()
	c, dir, backup := newCluster(t, 0, 0), t.TempDir(), filepath.Join(t.TempDir(), "ballast.dump")
	must(t, writeSecret(filepath.Join(c.dir, DatabaseURLFile), c.database))
	for _, step := range []struct{ sql, refusal string }{
		{"INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)", "newer Ballast"},
		{"ALTER TABLE audit_head RENAME TO other", "not a backup of Ballast"},
	} {
		pgtest.Exec(t, c.pool, step.sql)
		must(t, Backup(t.Context(), c.dir, backup))
		if _, _, err := up(t, Local{Dir: dir, Restore: backup}); err == nil || !strings.Contains(err.Error(), step.refusal) {
			t.Errorf("got %v, want %q", err, step.refusal)
		}
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	if err := (Local{Dir: dir, Restore: backup, Listen: taken.Addr().String()}).Run(t.Context(), nil); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("on a port in use: %v", err)
	}
	if left, err := os.ReadDir(filepath.Join(dir, postgresDir)); err != nil || len(left) > 0 {
		t.Errorf("the folder holds %v, %v", left, err)
	}
}

func TestAFullDiskIsNamed(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1, 0)
	if err := postgres.Dump(t.Context(), filepath.Join(c.dir, postgresDir), c.database, fullDisk{}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("a backup gave %v", err)
	}
	// A small disk of its own would need root, so the test raises Postgres's error for one.
	modeller := c.apis[0].client(c.admin).NewUser("modeller")
	pgtest.Exec(t, c.pool, `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
		CREATE TRIGGER no_room BEFORE INSERT ON chunks EXECUTE FUNCTION no_room()`)
	var problem struct{ Code, Detail string }
	modeller.Expect(507, "POST /datasets/loans/versions", "x,y\n1,2\n", &problem)
	if problem.Code != "disk_full" || !strings.Contains(problem.Detail, "the database's disk is full") {
		t.Errorf("an upload gave %+v", problem)
	}
}
