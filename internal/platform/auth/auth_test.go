package auth

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

func TestMain(m *testing.M) {
	cost = bcrypt.MinCost
	pgtest.Main(m)
}

const name, password = "validator-1", "café under the stairs"

var admin = access.User{Name: "admin-1", Roles: []string{access.Admin}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// fixture has an admin and a validator.
type fixture struct {
	*Service
	t     *testing.T
	token string
}

func newFixture(t *testing.T) fixture {
	pool := pgtest.New(t)
	s := New(pool, pool, pgtest.Keys)
	must(s.CreateUser(t.Context(), Operator, admin))
	return fixture{s, t, must(s.CreateUser(t.Context(), admin, access.User{Name: name, Roles: []string{access.Validator}})).Token}
}

func (f fixture) code() string {
	return strings.TrimPrefix(must(f.CreateLink(f.t.Context(), admin, name)).Path, LinkPath)
}

// setUp gives the validator a password, and returns the session that did so.
func (f fixture) setUp() string {
	secret := must(f.UseLink(f.t.Context(), f.code())).Secret
	expect(f.t, "setting a password", f.SetPassword(f.t.Context(), secret, "", password), nil)
	return secret
}

func TestALinkWorksOnce(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	replaced, code := f.code(), f.code()
	expect(t, "a replaced link", errorOf(f.UseLink(ctx, replaced)), refusal.Unauthenticated)
	var uses atomic.Int32
	var browsers sync.WaitGroup
	for range 8 {
		browsers.Go(func() {
			if errorOf(f.UseLink(ctx, code)) == nil {
				uses.Add(1)
			}
		})
	}
	if browsers.Wait(); uses.Load() != 1 {
		t.Errorf("it worked %d times", uses.Load())
	}
	code = f.code()
	pgtest.Exec(t, f.pool, "UPDATE sign_in_links SET expires_at = now()")
	expect(t, "an expired link", errorOf(f.UseLink(ctx, code)), refusal.Unauthenticated)
}

func TestPasswordsAndSessions(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	expect(t, "no password yet", errorOf(f.SignIn(ctx, name, "")), errWrongPassword)
	first := f.setUp()
	for _, attempt := range [][2]string{{name, "wrong"}, {"nobody", password}, {"a\x00\xff", password}, {name, strings.Repeat("x", 999)}} {
		expect(t, attempt[0], errorOf(f.SignIn(ctx, attempt[0], attempt[1])), errWrongPassword)
	}
	// Another keyboard may compose the accent differently.
	second := must(f.SignIn(ctx, " Validator-1", "cafe\u0301 under the stairs")).Secret
	if v := must(f.Resume(ctx, second)); v.Name != name || v.NeedsNoPassword || v.Credential != "session 2, by password" {
		t.Errorf("got %+v", v)
	}
	if v := must(f.Resume(ctx, first)); v.NeedsNoPassword || v.Credential != "session 1, by a link issued by admin-1" {
		t.Errorf("got %+v", v)
	}

	const next = "a longer one than before"
	for _, bad := range [][2]string{{"", next}, {password, "too short"}, {password, strings.Repeat("x", 73)}} {
		expect(t, bad[1], f.SetPassword(ctx, first, bad[0], bad[1]), refusal.Invalid)
	}
	expect(t, "a change", f.SetPassword(ctx, first, password, next), nil)
	expect(t, "the other session", errorOf(f.Resume(ctx, second)), errNoSession)
	expect(t, "the old password", errorOf(f.SignIn(ctx, name, password)), errWrongPassword)
	expect(t, "signing out", f.SignOut(ctx, first), nil)
	expect(t, "once signed out", errorOf(f.Resume(ctx, first)), errNoSession)

	third := must(f.SignIn(ctx, name, next)).Secret
	pgtest.Exec(t, f.pool, "UPDATE sessions SET expires_at = now()")
	expect(t, "an expired session", errorOf(f.Resume(ctx, third)), errNoSession)
}

func TestWrongPasswordsAreThrottledAcrossServers(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	f.setUp()
	for _, who := range []string{name, "nobody"} {
		var checked atomic.Int32
		var attempts sync.WaitGroup
		for range 2 * maxAttempts {
			attempts.Go(func() {
				if errors.Is(errorOf(New(f.pool, f.pool, pgtest.Keys).SignIn(ctx, who, "wrong")), errWrongPassword) {
					checked.Add(1)
				}
			})
		}
		if attempts.Wait(); checked.Load() != maxAttempts {
			t.Errorf("%s had %d tries", who, checked.Load())
		}
	}
	expect(t, "the right password", errorOf(f.SignIn(ctx, strings.ToUpper(name), password)), refusal.Throttled)
	pgtest.Exec(t, f.pool, "UPDATE password_attempts SET resets_at = now()")
	expect(t, "after the wait", errorOf(f.SignIn(ctx, name, password)), nil)
}

func TestTokensStopOneByOneOnEveryServer(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	other := New(f.pool, f.pool, pgtest.Keys)
	user := must(other.Authenticate(ctx, f.token))
	laptop := must(f.CreateToken(ctx, user, name, TokenRequest{Name: "laptop"})).Token
	expect(t, "the same name", errorOf(f.CreateToken(ctx, user, name, TokenRequest{Name: "laptop"})), refusal.Conflict)
	expect(t, "for another", errorOf(f.CreateToken(ctx, user, admin.Name, TokenRequest{Name: "x"})), refusal.Forbidden)
	expect(t, "another's", f.RevokeToken(ctx, user, admin.Name, DefaultToken), refusal.Forbidden)
	client := access.User{Name: name, Roles: []string{access.Client}}
	expect(t, "as a client", errorOf(f.CreateToken(ctx, client, name, TokenRequest{Name: "x"})), refusal.Forbidden)
	if tokens := must(f.Tokens(ctx, user, name, page.Request{})).Items; len(tokens) != 2 || tokens[0].IssuedBy != admin.Name || tokens[1].IssuedBy != name {
		t.Errorf("got %+v", tokens)
	}

	must(other.Authenticate(ctx, laptop))
	expect(t, "revoking", f.RevokeToken(ctx, user, name, "laptop"), nil)
	expect(t, "the revoked token", errorOf(other.Authenticate(ctx, laptop)), refusal.Unauthenticated)
	expect(t, "the other token", errorOf(other.Authenticate(ctx, f.token)), nil)

	soon := time.Now().Add(300 * time.Millisecond)
	brief := must(f.CreateToken(ctx, user, name, TokenRequest{"laptop", &soon})).Token
	_, _ = other.Authenticate(ctx, brief) // cached, unless the machine is very slow
	time.Sleep(time.Until(soon))
	expect(t, "the expired token", errorOf(other.Authenticate(ctx, brief)), refusal.Unauthenticated)
}

func TestRolesChangeAtOnceAndDisablingRevokesEverything(t *testing.T) {
	f, ctx := newFixture(t), t.Context()
	session, code := f.setUp(), f.code()
	must(f.Authenticate(ctx, f.token))
	must(f.UpdateUser(ctx, admin, name, Change{Roles: []string{access.Viewer}}))
	if must(f.Authenticate(ctx, f.token)).Can(access.Review) || must(f.Resume(ctx, session)).Can(access.Review) {
		t.Error("the old role remains")
	}
	for _, disabled := range []bool{true, false} {
		must(f.UpdateUser(ctx, admin, name, Change{Disabled: &disabled}))
		expect(t, "the token", errorOf(f.Authenticate(ctx, f.token)), refusal.Unauthenticated)
		expect(t, "the session", errorOf(f.Resume(ctx, session)), refusal.Unauthenticated)
		expect(t, "the link", errorOf(f.UseLink(ctx, code)), refusal.Unauthenticated)
		expect(t, "the password", errorOf(f.SignIn(ctx, name, password)), refusal.Unauthenticated)
	}
	if n := pgtest.Count(t, f.pool, "audit_log WHERE action = 'user.changed' AND actor = 'admin-1'"); n != 3 {
		t.Errorf("%d of 3 changes were audited", n)
	}
	expect(t, "no roles", errorOf(f.UpdateUser(ctx, admin, name, Change{Roles: []string{}})), refusal.Invalid)
	expect(t, "disabling the last admin", errorOf(f.UpdateUser(ctx, admin, admin.Name, Change{Disabled: new(true)})), refusal.Conflict)
	expect(t, "demoting the last admin", errorOf(f.UpdateUser(ctx, admin, admin.Name, Change{Roles: []string{access.Viewer}})), refusal.Conflict)
}

func TestNoSecretIsStored(t *testing.T) {
	f := newFixture(t)
	for _, secret := range []string{f.token, f.setUp(), f.code(), password} {
		for _, table := range []string{"users", "tokens", "sessions", "sign_in_links", "audit_log"} {
			holds := " t WHERE strpos(t::text, '" + secret + "') + strpos(t::text, encode('" + secret + "', 'hex')) > 0"
			if pgtest.Count(t, f.pool, table+holds) > 0 {
				t.Errorf("%s holds %q", table, secret)
			}
		}
	}
}
