// Package oidctest runs an OpenID Connect provider on loopback, for tests.
package oidctest

import (
	"encoding/json"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/oauth2-proxy/mockoidc"
)

// Provider signs in whoever Expect named last. It checks the client's secret and PKCE.
type Provider struct {
	*mockoidc.MockOIDC

	mu      sync.Mutex
	people  map[string]*mockoidc.MockUser
	down    bool
	rewrite func(reply map[string]any)
}

// Start returns a provider that stops with the test.
func Start(t testing.TB) *Provider {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := mockoidc.NewServer(nil)
	check(err)
	p := &Provider{MockOIDC: server, people: map[string]*mockoidc.MockUser{}}
	check(server.AddMiddleware(p.intercept))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	check(server.Start(listener, nil))
	t.Cleanup(func() { check(server.Server.Close()) })
	return p
}

func (p *Provider) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch {
		case p.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case p.rewrite != nil && r.URL.Path == mockoidc.TokenEndpoint:
			recorded := httptest.NewRecorder()
			next.ServeHTTP(recorded, r)
			var reply map[string]any
			_ = json.Unmarshal(recorded.Body.Bytes(), &reply) // it always answers in JSON
			p.rewrite(reply)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(recorded.Code)
			_ = json.NewEncoder(w).Encode(reply) // only a client that has gone refuses
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (p *Provider) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// Expect says who signs in next. Their address is SUBJECT@example.com.
func (p *Provider) Expect(subject, username string, groups ...string) {
	p.locked(func() {
		p.people[subject] = &mockoidc.MockUser{
			Subject: subject, PreferredUsername: username, Email: subject + "@example.com", EmailVerified: true, Groups: groups,
		}
		p.QueueUser(p.people[subject])
	})
}

// SetGroups changes the groups of someone who has signed in.
func (p *Provider) SetGroups(subject string, groups ...string) {
	p.locked(func() { p.people[subject].Groups = groups })
}

// Remove ends a person's grants.
func (p *Provider) Remove(subject string) {
	p.locked(func() {
		maps.DeleteFunc(p.SessionStore.Store, func(_ string, s *mockoidc.Session) bool { return s.User.ID() == subject })
	})
}

// SetDown starts or ends an outage.
func (p *Provider) SetDown(down bool) { p.locked(func() { p.down = down }) }

// Rewrite has f, unless it is nil, edit each reply of the token endpoint.
func (p *Provider) Rewrite(f func(reply map[string]any)) { p.locked(func() { p.rewrite = f }) }
