package scoring_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ballast-risk/ballast/internal/testkit"
	"github.com/ballast-risk/ballast/scoring"
)

// registry stands in for a server, for the outages and the passing of time
// that the test against a real one, in internal/platform/api, cannot arrange.
type registry struct {
	sync.Mutex
	version      int
	expires      time.Time
	file, sent   []byte
	interference roundTrip
}

type roundTrip func(*http.Request) (*http.Response, error)

func newRegistry() *registry {
	file := must(os.ReadFile(cardFile))
	return &registry{version: 1, expires: time.Now().Add(24 * time.Hour), file: file, sent: file}
}

func (r *registry) change(change func()) {
	r.Lock()
	defer r.Unlock()
	change()
}

func (r *registry) RoundTrip(request *http.Request) (*http.Response, error) {
	r.Lock()
	interference := r.interference
	reply, etag := httptest.NewRecorder(), fmt.Sprintf(`"%d"`, r.version)
	reply.Header().Set("ETag", etag)
	switch {
	case strings.HasSuffix(request.URL.Path, "/export"):
		reply.Body.Write(r.sent)
	case request.Header.Get("If-None-Match") == etag:
		reply.WriteHeader(http.StatusNotModified)
	default:
		const format = `{"version": %d, "state": "approved", "sha256": "%x", "expires_at": %q}`
		fmt.Fprintf(reply, format, r.version, sha256.Sum256(r.file), r.expires.Format(time.RFC3339))
	}
	r.Unlock()
	if interference != nil {
		return interference(request)
	}
	return reply.Result(), nil
}

func answer(status int, body string) roundTrip {
	return func(*http.Request) (*http.Response, error) {
		reply := httptest.NewRecorder()
		reply.Header().Set("Location", "/elsewhere")
		reply.WriteHeader(status)
		reply.Body.WriteString(body)
		return reply.Result(), nil
	}
}

func config(r *registry) scoring.Config {
	return scoring.Config{Server: "https://ballast.example.com", Token: "t", Model: "pd", Transport: r, Logger: slog.New(slog.DiscardHandler)}
}

func follow(t testing.TB, r *registry) *scoring.Follower {
	f := must(scoring.Follow(t.Context(), config(r)))
	t.Cleanup(f.Close)
	return f
}

// after lets simulated time pass, and then expects a version to score, or an error.
func after(t *testing.T, wait time.Duration, f *scoring.Follower, version int, want error) {
	t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	got, err := f.Predict(applicants(1)[0])
	if got.Version != version || !errors.Is(err, want) {
		t.Fatalf("got version %d and %v, want %d and %v", got.Version, err, version, want)
	}
}

func TestAnOutageStopsScoringAfterMaxAgeAndUntilItEnds(t *testing.T) {
	for name, outage := range map[string]roundTrip{
		"no connection": func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") },
		"no answer": func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		},
		"no database":    answer(503, `{"code": "unavailable", "detail": "the database cannot be reached"}`),
		"a proxy's 404":  answer(404, "404 page not found"),
		"a proxy's page": answer(200, "<html>"),
		"a redirect":     answer(302, ""),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRegistry()
				f := follow(t, r)
				after(t, 10*time.Minute, f, 1, nil)
				r.change(func() { r.interference = outage })
				after(t, 5*time.Minute, f, 1, nil)
				after(t, time.Second, f, 0, scoring.ErrUnconfirmed)
				r.change(func() { r.interference = nil })
				after(t, 40*time.Second, f, 1, nil)
			})
		})
	}
}

func TestAnOutageNeitherUndoesARevocationNorDelaysAnExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry()
		f := follow(t, r)
		r.change(func() { r.interference = answer(410, `{"code": "gone", "detail": "revoked"}`) })
		after(t, 10*time.Second, f, 0, scoring.ErrWithdrawn)
		r.change(func() { r.interference = answer(502, "") })
		after(t, time.Minute, f, 0, scoring.ErrWithdrawn)

		r.change(func() { r.version, r.expires, r.interference = 2, time.Now().Add(time.Minute), nil })
		after(t, 10*time.Second, f, 2, nil)
		r.change(func() { r.interference = answer(502, "") })
		after(t, 49*time.Second, f, 2, nil)
		after(t, time.Second, f, 0, scoring.ErrWithdrawn)
	})
}

func TestAFileThatIsNotTheApprovedOneIsNeverUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRegistry()
		f := follow(t, r)
		r.change(func() { r.version, r.sent = 2, []byte(" "+string(r.file)) }) // a whole model, with another hash
		_, err := scoring.Follow(t.Context(), config(r))
		testkit.Equal(t, "refusal", err != nil && strings.Contains(err.Error(), "SHA-256"), true)
		after(t, 5*time.Minute, f, 1, nil)
		after(t, time.Second, f, 0, scoring.ErrUnconfirmed)
		r.change(func() { r.sent = r.file })
		after(t, 10*time.Second, f, 2, nil)
		f.Close()
		after(t, time.Minute, f, 0, scoring.ErrClosed)
	})
}

func TestABadConfigIsRefused(t *testing.T) {
	for words, spoil := range map[string]func(*scoring.Config){
		"Server":   func(c *scoring.Config) { c.Server = "ballast.example.com" },
		"Token":    func(c *scoring.Config) { c.Token = "\n" },
		"Model":    func(c *scoring.Config) { c.Model = "" },
		"MaxAge":   func(c *scoring.Config) { c.Every = time.Hour },
		"positive": func(c *scoring.Config) { c.Every = -1 },
	} {
		c := config(newRegistry())
		spoil(&c)
		if _, err := scoring.Follow(t.Context(), c); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", words, err)
		}
	}
}
