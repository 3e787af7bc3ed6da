package monitoring_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	pgtest.Main(m)
}

// server is the API and a runner, with one experiment's name in mind.
type server struct {
	*app.App
	t                                  *testing.T
	pool                               *pgxpool.Pool
	name                               string
	admin, modeller, validator, client apitest.Client
}

func newServer(t *testing.T, name string) *server {
	s := &server{t: t, pool: pgtest.New(t), name: name}
	s.App, s.admin = s.process()
	var err error
	s.admin.Token, err = s.CreateAdmin(t.Context())
	s.check(err)
	s.modeller, s.validator, s.client = s.admin.NewUser(access.Modeller), s.admin.NewUser(access.Validator), s.admin.NewUser(access.Client)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Work(ctx) }()
	t.Cleanup(func() {
		stop()
		s.check(<-stopped)
	})
	return s
}

// process starts another API on the same database. It flushes only when told to.
func (s *server) process() (*app.App, apitest.Client) {
	a, err := app.Open(s.t.Context(), s.pool.Config().ConnString(), pgtest.Keys)
	s.check(err)
	s.t.Cleanup(a.Close)
	listening := httptest.NewServer(api.New(a.Services))
	s.t.Cleanup(listening.Close)
	return a, apitest.Client{T: s.t, URL: listening.URL + api.Prefix, Token: s.client.Token}
}

func (s *server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) await(what string, done func() bool) {
	s.t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			s.t.Fatal("gave up waiting for ", what)
		}
	}
}

// finish waits for the newest run, and returns the version that it registered.
func (s *server) finish() int {
	s.t.Helper()
	var runs page.Of[experiments.Run]
	s.modeller.Expect(200, "GET /experiments/"+s.name+"/runs?limit=1", "", &runs)
	run := runs.Items[0]
	s.modeller.AwaitRun(fmt.Sprint(run.ID))
	s.modeller.Expect(200, fmt.Sprint("GET /runs/", run.ID), "", &run)
	return *run.ModelVersion
}

func (s *server) retrain() int {
	s.t.Helper()
	s.modeller.Expect(202, "POST /experiments/"+s.name+"/runs", "")
	return s.finish()
}

func (s *server) version(n int) string { return fmt.Sprintf("/models/%s/versions/%d", s.name, n) }

func (s *server) champion() string { return "/models/" + s.name + "/aliases/champion" }

func (s *server) promote(n int) {
	s.t.Helper()
	s.validator.Expect(201, "POST "+s.version(n)+"/reviews", `{"decision": "approve", "override": "The test needs a champion."}`)
	s.validator.Expect(200, "PUT "+s.champion(), fmt.Sprintf(`{"version": %d, "accept_new_inputs": true}`, n))
}

// report waits until the champion has been checked on the latest data.
func (s *server) report() (r monitoring.Report) {
	s.t.Helper()
	s.check(s.Monitoring.Sweep(s.t.Context()))
	s.await("a check", func() bool {
		return pgtest.Count(s.t, s.pool, "check_stamps JOIN model_checks USING (model) WHERE stamp = checked") == 1
	})
	s.modeller.Expect(200, "GET "+s.champion()+"/monitoring", "", &r)
	return r
}

func (s *server) alerts(query string) []monitoring.Alert {
	s.t.Helper()
	var found page.Of[monitoring.Alert]
	s.modeller.Expect(200, "GET /alerts?limit=500&"+query, "", &found)
	return found.Items
}
