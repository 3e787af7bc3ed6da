package app

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// startPgBouncer puts a pooler in session mode, with its default settings, before the cluster's
// Postgres. It returns the URL of Ballast's database there, without the database's name.
func (c *cluster) startPgBouncer() string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	direct, err := url.Parse(c.database)
	must(c.t, err)
	sockets := direct.Query().Get("host")
	// It refuses to be root, and must reach Postgres's socket, so it runs as the owner of that.
	var owner syscall.Stat_t
	must(c.t, syscall.Stat(sockets, &owner))
	must(c.t, errors.Join(os.Chmod(c.dir, 0o711), os.Chmod(filepath.Dir(c.dir), 0o711)))
	dir, err := os.MkdirTemp("/tmp", "ballast-test-")
	must(c.t, err)
	c.t.Cleanup(func() { os.RemoveAll(dir) })
	must(c.t, os.Chown(dir, int(owner.Uid), -1))
	settings := filepath.Join(dir, "pgbouncer.ini")
	must(c.t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
pooled = host=%[1]s dbname=postgres user=ballast
warehouse = host=%[1]s dbname=warehouse user=ballast
[pgbouncer]
pool_mode = session
auth_type = any
default_pool_size = 40
unix_socket_dir = %[2]s
`, sockets, dir), 0o644))

	pooler := exec.Command(program, settings)
	if os.Geteuid() == 0 {
		pooler.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	if err := pooler.Start(); err != nil {
		c.t.Fatalf("%v; `make pgbouncer` installs it", err)
	}
	c.t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	address := "postgres:///?port=6432&user=ballast&host=" + dir + "&dbname="
	await(c.t, "PgBouncer", func() bool {
		conn, err := pgx.Connect(c.t.Context(), address+"pooled")
		return err == nil && conn.Close(c.t.Context()) == nil
	})
	return address
}

func TestEverythingWorksBehindPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 0, 0)
	pgtest.Exec(t, c.pool, "CREATE DATABASE warehouse")
	pgtest.Exec(t, c.pool, "ALTER DATABASE postgres SET default_transaction_isolation = serializable")
	direct, pooler := c.database, c.startPgBouncer()
	c.database = pooler + "pooled"
	admin := c.spawn("api", "--listen", "127.0.0.1:0").client(c.admin)
	c.spawn("runner")

	_, validator := approveAModel(admin)
	validator.Expect(202, "POST /models/pd/versions/1/reproductions", "")
	await(t, "the reproduction", func() bool { return pgtest.Count(t, c.pool, "reproductions WHERE state = 'matched'") == 1 })
	if pgtest.Count(t, pgtest.Open(t, c.database), "pg_settings WHERE name = 'transaction_isolation' AND setting = 'read committed'") != 1 {
		t.Error("the session's settings did not pass the pooler")
	}

	admin.Expect(200, "PUT /connections/warehouse", `{"url": "`+pooler+`warehouse"}`)
	for _, own := range []string{c.database, direct} {
		if reply := admin.Expect(422, "PUT /connections/own", `{"url": "`+own+`"}`); !strings.Contains(reply.Body, "leads to Ballast") {
			t.Errorf("%s: %s", own, reply.Body)
		}
	}
}
