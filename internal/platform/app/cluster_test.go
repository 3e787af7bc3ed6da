package app

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
)

var programs string // their folder

var buildPrograms = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "ballast-test-"); err != nil {
		return err
	}
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", programs, "../../../cmd/api", "../../../cmd/runner").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
})

func TestMain(m *testing.M) {
	pgtest.Main(m)
	os.RemoveAll(programs)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// await polls until done, which a busy machine may delay.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			t.Fatal("still waiting for", what)
		}
	}
}

// cluster is the real programs on a private Postgres.
type cluster struct {
	t             *testing.T
	dir, database string
	pool          *pgxpool.Pool
	apis, runners []*process
	admin, key    string
	stopKeeping   func() // lets Postgres stay down
}

func newCluster(t *testing.T, apis, runners int) *cluster {
	c := &cluster{t: t, dir: t.TempDir(), key: secrets.NewKey()}
	must(t, buildPrograms())
	server, err := postgres.Start(t.Context(), filepath.Join(c.dir, postgresDir), postgres.Throwaway)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	kept := make(chan error, 1)
	go func() { kept <- server.Keep(ctx) }()
	c.stopKeeping = sync.OnceFunc(func() {
		stop()
		if err := <-kept; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(server.Stop)
	t.Cleanup(c.stopKeeping)
	c.database = server.URL("postgres")
	a, err := Open(t.Context(), c.database, nil)
	must(t, err)
	t.Cleanup(a.Close)
	c.pool = a.pool
	c.admin, err = a.CreateAdmin(t.Context())
	must(t, err)

	for range apis {
		c.apis = append(c.apis, c.spawn("api", "--listen", "127.0.0.1:0"))
	}
	for range runners {
		c.runners = append(c.runners, c.spawn("runner"))
	}
	return c
}

func (c *cluster) postgresStart() (at time.Time, err error) {
	c.pool.Reset()
	err = c.pool.QueryRow(c.t.Context(), "SELECT pg_postmaster_start_time()").Scan(&at)
	return at, err
}

// killPostgres must be called while the server is up, so that its pid file is its own.
func (c *cluster) killPostgres(signal syscall.Signal) {
	text, err := os.ReadFile(filepath.Join(c.dir, postgresDir, "data", "postmaster.pid"))
	must(c.t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	must(c.t, err)
	must(c.t, syscall.Kill(pid, signal))
}

func (c *cluster) restartPostgres(signal syscall.Signal) {
	before, err := c.postgresStart()
	must(c.t, err)
	c.killPostgres(signal)
	await(c.t, "Postgres to restart", func() bool {
		at, err := c.postgresStart()
		return err == nil && at.After(before)
	})
}

// process is one program, which can be stopped and started again.
type process struct {
	*cluster
	args    []string
	cmd     *exec.Cmd
	ended   chan error
	url     atomic.Pointer[string] // an API's, while it is up
	metrics string                 // its URL

	mu  sync.Mutex
	log []string
}

func (c *cluster) spawn(args ...string) *process {
	p := &process{cluster: c, args: args}
	p.start()
	c.t.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if c.t.Failed() {
			c.t.Logf("the log of a %s ends:\n%s", args[0], strings.Join(p.log[max(0, len(p.log)-15):], "\n"))
		}
	})
	return p
}

// start returns once the program is at work.
func (p *process) start() {
	cmd, ready, ended := exec.Command(filepath.Join(programs, p.args[0]), p.args[1:]...), make(chan struct{}), make(chan error, 1)
	cmd.Env = []string{urlVariable + "=" + p.database, secrets.KeyVariable + "=" + p.key, "BALLAST_LOG_FORMAT=json"}
	stderr, err := cmd.StderrPipe()
	must(p.t, err)
	must(p.t, cmd.Start())
	p.cmd, p.ended = cmd, ended
	go func() {
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			var entry struct{ Msg, URL string }
			_ = json.Unmarshal(lines.Bytes(), &entry) // a crash's trace is only kept
			p.mu.Lock()
			p.log = append(p.log, lines.Text())
			p.mu.Unlock()
			if entry.Msg == "serving metrics" {
				p.metrics = entry.URL
			}
			if entry.Msg == "serving" || entry.Msg == "waiting for runs" {
				p.url.Store(&entry.URL)
				close(ready)
			}
		}
		ended <- cmd.Wait()
		close(ended)
	}()
	select {
	case <-ready:
	case err := <-ended:
		p.t.Fatalf("%s did not start: %v\n%s", p.args[0], err, strings.Join(p.log, "\n"))
	}
}

// stop fails the test if the program had ended by itself, or takes SIGTERM badly.
func (p *process) stop(signal syscall.Signal) {
	p.url.Store(nil)
	err := p.cmd.Process.Signal(signal)
	select {
	case exit := <-p.ended:
		if err != nil || signal == syscall.SIGTERM && exit != nil {
			p.t.Errorf("%s, on %v: %v, %v", p.args[0], signal, err, exit)
		}
	case <-time.After(time.Minute):
		p.t.Errorf("%s did not stop; killing it: %v, %v", p.args[0], p.cmd.Process.Kill(), <-p.ended)
	}
}

func (p *process) restart(signal syscall.Signal) {
	p.stop(signal)
	p.start()
}

// busy reports whether a runner's log ends in the middle of a task.
func (p *process) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := p.log[len(p.log)-1]
	return strings.Contains(last, "task started") || strings.Contains(last, "run prepared")
}
