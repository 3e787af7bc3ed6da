package webhooks

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/webhooks/db"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var admin = access.User{Name: "admin-1", Roles: []string{access.Admin}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func (s *Service) log(t *testing.T, name string) []Delivery {
	return must(s.Deliveries(t.Context(), admin, name, page.Request{})).Items
}

// The vector is from the tests of the Standard Webhooks libraries.
func TestTheSignatureIsTheStandards(t *testing.T) {
	header := must(sign("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", db.PendingDeliveryRow{
		MessageID: "msg_p5jXN8AQM9LWM0D4loKWxJek", Payload: []byte(`{"test": 2432232314}`),
	}, time.Unix(1614265330, 0)))
	if header.Get("webhook-signature") != "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=" || header.Get("webhook-timestamp") != "1614265330" {
		t.Errorf("got %v", header)
	}
}

func TestAddressesAndTargets(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1": true, "::1": true, "10.1.2.3": true, "192.0.2.1": true, "fd12::1": true,
		"169.254.0.1": false, "::ffff:169.254.0.1": false, "fe80::1%eth0": false, "0.0.0.0": false, "::": false, "224.0.0.1": false, metadata[0].String(): false,
	} {
		if err := checkAddress(netip.MustParseAddr(address)); (err == nil) != allowed {
			t.Errorf("%s: got %v", address, err)
		}
	}
	for _, target := range []Target{{URL: "example.com/x"}, {URL: "file:///x"}, {URL: "http://[fe80::1]/"}, {"https://example.com", []string{"run.fail"}}} {
		if err := target.check(); !errors.Is(err, refusal.Invalid) {
			t.Errorf("%v: got %v", target, err)
		}
	}
}

type atOnce struct{}

func (atOnce) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(50 * time.Millisecond) }

func TestACommittedEventIsSignedAndRetriedUntilItArrives(t *testing.T) {
	ctx, s := t.Context(), New(pgtest.New(t), pgtest.Keys)
	type request struct {
		header http.Header
		body   []byte
	}
	requests := make(chan request, 10)
	url := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if requests <- (request{r.Header, must(io.ReadAll(r.Body))}); len(requests) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	secret := must(s.Save(ctx, admin, "all", Target{URL: url + "/old"})).Secret
	if again := must(s.Save(ctx, admin, "all", Target{URL: url + "/hush"})); again.Secret != "" {
		t.Error("the secret was shown again")
	}
	must(s.Save(ctx, admin, "alerts", Target{url, []string{AlertRaised}}))
	for _, end := range []error{errors.New("rolled back"), nil} {
		if err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			must(0, Emit(ctx, tx, AliasMoved, map[string]int{"version": 2}))
			return end
		}); !errors.Is(err, end) {
			t.Fatal(err)
		}
	}

	// Of these, an attempt prunes the one that is over 90 days old.
	pgtest.Exec(t, s.pool, `INSERT INTO webhooks VALUES ('quiet', '', '{}');
		INSERT INTO webhook_deliveries (webhook, event, payload, state, attempted_at)
		SELECT 'quiet', 'ping', '{}', 'delivered', now() - make_interval(days => age) FROM unnest('{89, 91}'::int[]) age`)

	deliver(t, &worker{Service: s, client: newClient(timeLimit)})
	log := s.log(t, "all")
	if len(log) != 1 || log[0].State != delivered || log[0].Attempts != 2 || log[0].Outcome != "200 OK" || len(s.log(t, "alerts")) != 0 {
		t.Fatalf("got %+v", log)
	}
	if kept := s.log(t, "quiet"); len(kept) != 1 {
		t.Errorf("kept %+v", kept)
	}
	for range 2 {
		r := <-requests
		if err := must(standard.NewWebhook(secret)).Verify(r.body, r.header); err != nil || r.header.Get("webhook-id") != log[0].ID ||
			!strings.HasPrefix(string(r.body), `{"data":{"version":2},"timestamp":"`) || !strings.HasSuffix(string(r.body), `"type":"alias.moved"}`) {
			t.Errorf("%v: %v %s", err, r.header, r.body)
		}
	}
	if pgtest.Count(t, s.pool, "audit_log WHERE detail::text ~ 'hush|whsec'") > 0 {
		t.Error("the audit log holds a secret")
	}
}

func TestRedirectsAndSilenceAreFailures(t *testing.T) {
	ctx, s := t.Context(), New(pgtest.New(t), pgtest.Keys)
	var followed atomic.Bool
	elsewhere := listen(t, func(http.ResponseWriter, *http.Request) { followed.Store(true) })
	for i, c := range []struct {
		limit   time.Duration
		handler http.HandlerFunc
		outcome string
	}{
		{timeLimit, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}, "not followed"},
		{50 * time.Millisecond, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body); <-r.Context().Done() }, "Timeout"},
	} {
		must(s.Save(ctx, admin, "hook", Target{URL: listen(t, c.handler) + "/hush"}))
		must(s.Ping(ctx, admin, "hook"))
		w := worker{Service: s, client: newClient(c.limit)}
		for attempt, state := range []string{pending, failed} {
			err := w.Work(ctx, &river.Job[job]{JobRow: &rivertype.JobRow{Attempt: attempt + 1, MaxAttempts: 2}, Args: job{int64(i + 1)}})
			if d := s.log(t, "hook")[0]; err == nil || d.State != state || !strings.Contains(d.Outcome, c.outcome) || strings.Contains(d.Outcome, "hush") {
				t.Errorf("got %v, %+v", err, d)
			}
		}
	}
	if followed.Load() {
		t.Error("a redirect was followed")
	}

	must(s.Ping(ctx, admin, "hook"))
	must(0, s.Delete(ctx, admin, "hook"))
	if err := s.Worker().Work(ctx, &river.Job[job]{Args: job{3}}); err != nil {
		t.Errorf("a deleted webhook's delivery: %v", err)
	}
}
