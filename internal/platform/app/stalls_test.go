package app

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func (p *process) client(token string) apitest.Client {
	return apitest.Client{T: p.t, URL: *p.url.Load(), Token: token}
}

// approveAModel makes version 1 of the model pd.
func approveAModel(admin apitest.Client) (modeller, validator apitest.Client) {
	modeller, validator = admin.NewUser("modeller"), admin.NewUser("validator")
	modeller.Expect(201, "POST /datasets/loans/versions?time=issued", extract(0))
	modeller.Expect(201, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: default, known_after_months: 12},
		columns: {time: issued, id: loan_id}, validation: {folds: 2}, grid: {method: unpenalized}}`)
	modeller.Expect(202, "POST /experiments/pd/runs", "")
	modeller.AwaitRun("1")
	validator.Expect(201, "POST /models/pd/versions/1/reviews", `{"decision": "approve", "comment": "Sound.", "override": "It is a test."}`)
	return modeller, validator
}

// holdLock takes a lock, and returns the transaction that holds it.
func (c *cluster) holdLock(statement string) pgx.Tx {
	tx, err := c.pool.Begin(c.t.Context())
	must(c.t, err)
	c.t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(c.t.Context(), statement)
	must(c.t, err)
	return tx
}

func (c *cluster) awaitBlocked(sessions int) {
	await(c.t, "sessions to wait for a lock", func() bool {
		return pgtest.Count(c.t, c.pool, "pg_stat_activity WHERE wait_event_type = 'Lock'") >= sessions
	})
}

// The bound is on purpose a time: it is the promise in docs/guides/operations.md.
func TestAFrozenAPIDelaysARevocationByAtMostTwentySeconds(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 2, 1)
	frozen, live := c.apis[0], c.apis[1]
	_, validator := approveAModel(live.client(c.admin))
	// An upload computes for longer than a silence inside its transaction, and must be left alone.
	busy := c.holdLock("SELECT FROM datasets FOR UPDATE")

	// Each of these writes takes the audit log's lock in turn, and keeps it.
	const writes = 6
	log := c.holdLock("SELECT FROM audit_head FOR UPDATE")
	var sent errgroup.Group
	for _, name := range "abcdef"[:writes] {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, *frozen.url.Load()+"/users",
			strings.NewReader(`{"name": "`+string(name)+`", "roles": ["viewer"]}`))
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+c.admin)
		sent.Go(func() error {
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			if response.StatusCode != http.StatusServiceUnavailable {
				t.Errorf("a write of the frozen process gave %s", response.Status)
			}
			return response.Body.Close()
		})
	}
	c.awaitBlocked(writes)
	must(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(frozen.cmd.Process.Pid, nil, syscall.WUNTRACED, nil) // its threads can run on for a moment
	must(t, err)
	began := time.Now()
	must(t, log.Rollback(t.Context()))
	thaw := time.AfterFunc(20*time.Second, func() { _ = frozen.cmd.Process.Signal(syscall.SIGCONT) })
	validator.Expect(201, "POST /models/pd/versions/1/reviews", `{"decision": "revoke", "comment": "Unfit."}`)
	t.Log("the revocation took", time.Since(began))
	if !thaw.Stop() {
		t.Error("that is over 20 seconds")
	}

	must(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	must(t, sent.Wait())
	must(t, busy.Commit(t.Context()))
	await(t, "the thawed process to write", func() bool {
		return frozen.client(c.admin).Send("POST /users", `{"name": "a", "roles": ["viewer"]}`).Status == http.StatusCreated
	})
}

// River alone would take an hour, which await does not allow.
func TestAKilledRunnersWebhookAndCheckAreTakenUp(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1, 1)
	admin := c.apis[0].client(c.admin)
	_, validator := approveAModel(admin)
	var requests atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); requests.Add(1) == 1 {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(receiver.Close)
	admin.Expect(201, "PUT /webhooks/chat", `{"url": "`+receiver.URL+`", "events": ["run.failed"]}`)

	data := c.holdLock("LOCK TABLE dataset_parts")
	validator.Expect(200, "PUT /models/pd/aliases/champion", `{"version": 1}`)
	admin.Expect(202, "POST /webhooks/chat/ping", "")
	await(t, "both jobs to begin", func() bool {
		return requests.Load() == 1 && pgtest.Count(t, c.pool, "river_job WHERE kind = 'check' AND state = 'running'") == 1
	})
	await(t, "both leases to be renewed", func() bool {
		return pgtest.Count(t, c.pool, "river_job WHERE state = 'running' AND attempted_at > created_at + interval '2 seconds'") == 2
	})
	c.runners[0].restart(syscall.SIGKILL)
	must(t, data.Rollback(t.Context()))
	await(t, "both jobs to be done again", func() bool {
		return pgtest.Count(t, c.pool, "river_job WHERE kind IN ('check', 'webhook') AND state = 'completed' AND attempt = 2") == 2
	})
	if pgtest.Count(t, c.pool, "webhook_deliveries WHERE state = 'delivered'") != 1 || pgtest.Count(t, c.pool, "monitors WHERE checked = 1") != 1 {
		t.Error("the jobs ended without their work")
	}
}
