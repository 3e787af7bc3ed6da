package app

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/results"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
)

func TestPlainHTTPStaysOnLoopbackUnlessAskedFor(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := (Front{}).Listen(address); err == nil || !strings.Contains(err.Error(), "--tls-cert") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestTLSServesTheGivenCertificate(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer donor.Close()
	pair, dir := donor.TLS.Certificates[0], t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	front := Front{TLSCert: filepath.Join(dir, "cert.pem"), TLSKey: filepath.Join(dir, "key.pem")}
	must(t, os.WriteFile(front.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600))
	if _, err := front.Listen("127.0.0.1:0"); err == nil {
		t.Fatal("it listened without a key")
	}
	must(t, os.WriteFile(front.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	listener, err := front.Listen("127.0.0.1:0")
	must(t, err)

	// A request that is in flight when the server is told to stop still gets its answer.
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		stopped <- serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stop()
			fmt.Fprint(w, r.TLS.Version >= tls.VersionTLS12)
		}))
	}()
	response, err := donor.Client().Get(listener.URL())
	must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "true" || <-stopped != nil {
		t.Errorf("got %s", body)
	}
}

func TestOnlyATrustedProxyIsBelieved(t *testing.T) {
	front := Front{TrustedProxy: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
	handler := front.identify(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, clientOf(r), " ", r.Header.Get("X-Forwarded-Proto"))
	}))
	for _, c := range []struct{ peer, forwarded, want string }{
		{"198.51.100.7:1", "203.0.113.5", "198.51.100.7 "},
		{"192.0.2.1:1", "203.0.113.5", "203.0.113.5 https"},
		{"192.0.2.1:1", "198.51.100.7, 203.0.113.5, 192.0.2.2", "203.0.113.5 https"},
		{"[::ffff:192.0.2.1]:1", "unknown", "192.0.2.1 https"},
	} {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.RemoteAddr, r.Header = c.peer, http.Header{"X-Forwarded-For": {c.forwarded}, "X-Forwarded-Proto": {"https"}}
		if handler.ServeHTTP(w, r); w.Body.String() != c.want {
			t.Errorf("%+v: got %q", c, w.Body)
		}
	}
}

func TestOneClientPastTheRateLeavesOthersAlone(t *testing.T) {
	handler := Front{RateLimit: 2}.limit(http.NotFoundHandler())
	from := func(peer string) *httptest.ResponseRecorder {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.RemoteAddr = peer
		handler.ServeHTTP(w, r)
		return w
	}
	passed := 0
	for ; passed < 100 && from("192.0.2.1:1").Code == http.StatusNotFound; passed++ {
	}
	if passed < 2 || passed == 100 || from("192.0.2.2:1").Code != http.StatusNotFound {
		t.Errorf("%d requests passed", passed)
	}
}

func TestProbesAndMetricsFollowTheDatabase(t *testing.T) {
	c := newCluster(t, 0, 0)
	api := c.spawn("api", "--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0")
	user := apitest.Client{T: t, URL: *api.url.Load(), Token: c.admin}
	prometheus := apitest.Client{T: t, URL: strings.TrimSuffix(api.metrics, "/metrics")}
	user.Expect(http.StatusNotFound, "GET /runs/7", "")
	metrics := prometheus.Expect(http.StatusOK, "GET /metrics", "").Body
	for _, line := range []string{`ballast_request_seconds_count{route="GET /api/v1/runs/:id",status="404"} 1`, "ballast_runs_queued 0", "ballast_database_up 1"} {
		if !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %s", line)
		}
	}

	c.stopKeeping()
	c.killPostgres(syscall.SIGINT)
	await(t, "the outage", func() bool { return prometheus.Send("GET /readyz", "").Status == http.StatusServiceUnavailable })
	prometheus.Expect(http.StatusOK, "GET /livez", "")
	user.Expect(http.StatusServiceUnavailable, "GET /runs/7", "")
	if !strings.Contains(prometheus.Expect(http.StatusOK, "GET /metrics", "").Body, "ballast_database_up 0") {
		t.Error("the metrics hide the outage")
	}
}

// up starts a Local, and returns the admin's client or the reason why it did not start.
func up(t *testing.T, l Local) (admin apitest.Client, stop func(), err error) {
	l.Listen, l.Durability = "127.0.0.1:0", postgres.Throwaway
	ctx, cancel := context.WithCancel(t.Context())
	urls, stopped := make(chan string, 1), make(chan error, 1)
	go func() {
		stopped <- l.Run(ctx, func(_ context.Context, _ *App, url string) error { urls <- url; return nil })
	}()
	select {
	case err = <-stopped:
		cancel()
	case admin.URL = <-urls:
		stop = sync.OnceFunc(func() { cancel(); must(t, <-stopped) })
		t.Cleanup(stop)
		var token []byte
		token, err = os.ReadFile(filepath.Join(l.Dir, AdminTokenFile))
		admin.T, admin.Token = t, strings.TrimSpace(string(token))
	}
	return admin, stop, err
}

func TestARestoredBackupServesAndRetrainsAsBefore(t *testing.T) {
	old, fresh, backup := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "ballast.dump")
	admin, stop, err := up(t, Local{Dir: old})
	must(t, err)
	modeller, validator := approveAModel(admin)
	validator.Expect(200, "PUT /models/pd/aliases/champion", `{"version": 1}`)
	state := func() (all string) {
		for _, path := range []string{"/models/pd/aliases/champion", "/runs/1/files/" + results.Report, "/runs/1/files/" + results.Fits, "/datasets/loans/versions"} {
			all += validator.Expect(200, "GET "+path, "").Body
		}
		return all
	}
	before := state()
	must(t, Backup(t.Context(), old, backup))
	stop()
	if err := Backup(t.Context(), old, backup); err == nil {
		t.Error("a backup of a stopped server claimed to succeed")
	}
	if _, _, err := up(t, Local{Dir: old, Restore: backup}); err == nil || !strings.Contains(err.Error(), "new folder") {
		t.Errorf("restoring over a database: %v", err)
	}

	whole, err := os.ReadFile(backup)
	must(t, err)
	must(t, os.WriteFile(backup+".cut", whole[:len(whole)/2], 0o600))
	if _, _, err := up(t, Local{Dir: fresh, Restore: backup + ".cut"}); err == nil {
		t.Fatal("half a backup was accepted")
	}
	admin, _, err = up(t, Local{Dir: fresh, Restore: backup})
	must(t, err)
	modeller.URL, validator.URL = admin.URL, admin.URL
	var audit struct{ OK bool }
	if validator.Expect(200, "GET /audit/verify", "", &audit); !audit.OK || state() != before {
		t.Errorf("the restored server differs; its audit log is sound: %v", audit.OK)
	}
	modeller.Expect(202, "POST /experiments/pd/runs", "")
	modeller.AwaitRun("2")
	if !strings.Contains(before, modeller.Expect(200, "GET /runs/2/files/"+results.Fits, "").Body) {
		t.Error("the restored data fits differently")
	}
}
