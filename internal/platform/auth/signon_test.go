package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth/oidctest"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/secrets"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// signOnFixture has settings, not yet in force, under which the validator is the subject s1.
type signOnFixture struct {
	fixture
	idp      *oidctest.Provider
	settings SignOn
	restarts int
}

func newSignOnFixture(t *testing.T) *signOnFixture {
	idp := oidctest.Start(t)
	return &signOnFixture{fixture: newFixture(t), idp: idp, settings: SignOn{
		Issuer: idp.Issuer(), ClientID: idp.ClientID, Site: "https://ballast.example.com/",
		Roles:  map[string][]string{access.Admin: {"it"}, access.Validator: {"model-risk"}, access.Viewer: {"audit", "it"}},
		People: map[string]string{name: "s1"},
	}}
}

func (f *signOnFixture) apply(c SignOn) error {
	return errorOf(f.TurnOnSignOn(f.t.Context(), Operator, c, f.idp.ClientSecret, func(context.Context, pgx.Tx) ([]string, error) {
		f.restarts++
		return nil, nil
	}))
}

func (f *signOnFixture) on() *signOnFixture {
	must(0, f.apply(f.settings))
	return f
}

// visit follows a URL to the provider, and returns the state and code that it sends the browser back with.
func (f *signOnFixture) visit(address string) (state, code string) {
	response, err := providerClient.Get(address)
	must(0, err)
	defer response.Body.Close()
	back := must(response.Location())
	testkit.Equal(f.t, "the way back", back.Host+back.Path, "ballast.example.com"+CallbackPath)
	return back.Query().Get("state"), back.Query().Get("code")
}

func (f *signOnFixture) signOn(subject, username string, groups ...string) (Session, error) {
	f.idp.Expect(subject, username, groups...)
	attempt := must(f.BeginSignOn(f.t.Context()))
	state, code := f.visit(attempt.URL)
	return f.FinishSignOn(f.t.Context(), attempt.Secret, state, code)
}

func (f *signOnFixture) user(session Session) access.User {
	return must(f.Resume(f.t.Context(), session.Secret)).User
}

// validator signs in, and issues a token.
func (f *signOnFixture) validator() (Session, string) {
	session := must(f.signOn("s1", "renamed", "model-risk"))
	return session, must(f.CreateToken(f.t.Context(), f.user(session), name, TokenRequest{Name: "own"})).Token
}

// wait moves the database's idea of people on by some minutes.
func (f *signOnFixture) wait(minutes int) {
	must(f.pool.Exec(f.t.Context(), `UPDATE users SET confirmed_until = confirmed_until - $1::interval, recheck_at = recheck_at - $1::interval`,
		time.Duration(minutes)*time.Minute))
	f.Service = New(f.pool, f.pool, pgtest.Keys) // whose cache is as empty as time would leave it
}

func (f *signOnFixture) admits(what string, session Session, token string, want error) {
	f.t.Helper()
	expect(f.t, what+", the session", errorOf(f.Resume(f.t.Context(), session.Secret)), want)
	expect(f.t, what+", the token", errorOf(f.Authenticate(f.t.Context(), token)), want)
}

func (f *signOnFixture) logged(where string) int {
	return pgtest.Count(f.t, f.pool, "audit_log WHERE "+where)
}

func TestAPersonIsAnIssuerAndASubject(t *testing.T) {
	f := newSignOnFixture(t).on()
	linked := f.user(must(f.signOn("s1", "renamed", "model-risk", "canteen")))
	if linked.Name != name || strings.Join(linked.Roles, " ") != "validator" || linked.RequireVouched() != nil {
		t.Errorf("the linked person is %+v", linked)
	}
	for i, c := range []struct{ username, want string }{
		{"viewer-1@example.com", "viewer-1"}, {"VIEWER-1", "VIEWER-1-"}, {"admin-1", "admin-1-"}, {"(operator)", "operator"},
		{"审计", "person-"}, {strings.Repeat("x", 200), strings.Repeat("x", 50) + "-"},
	} {
		subject := "new" + string(rune('a'+i))
		got := f.user(must(f.signOn(subject, c.username, "it")))
		if strings.HasSuffix(c.want, "-") {
			got.Name = got.Name[:len(got.Name)-8]
		}
		testkit.Equal(t, "the name and roles of "+c.username, got.Name+" "+strings.Join(got.Roles, " "), c.want+" admin viewer")
	}
	testkit.Equal(t, "the name after a change of username", f.user(must(f.signOn("newa", "other", "audit"))).Name, "viewer-1")
	testkit.Equal(t, "the address", must(f.User(t.Context(), Operator, "viewer-1")).Email, "newa@example.com")

	expect(t, "no group with a role", errorOf(f.signOn("stranger", "stranger", "canteen")), refusal.Forbidden)
	testkit.Equal(t, "strangers' accounts", pgtest.Count(t, f.pool, "users WHERE subject = 'stranger'"), 0)
	expect(t, "an admin giving a role", errorOf(f.UpdateUser(t.Context(), admin, "viewer-1", Change{Roles: []string{access.Validator}})), refusal.Conflict)
	must(f.UpdateUser(t.Context(), admin, name, Change{Disabled: new(true)}))
	expect(t, "a disabled person", errorOf(f.signOn("s1", "", "model-risk")), refusal.Forbidden)
	testkit.Equal(t, "refusals on record", f.logged("action = 'sign_in.failed'"), 2)
}

func TestOnlyTheAnswerToThisBrowsersAttemptSignsIn(t *testing.T) {
	f, ctx := newSignOnFixture(t).on(), t.Context()
	try := func(edit func(url.Values)) (Attempt, string, string) {
		f.idp.Expect("s1", "", "model-risk")
		attempt := must(f.BeginSignOn(ctx))
		address := must(url.Parse(attempt.URL))
		query := address.Query()
		edit(query)
		address.RawQuery = query.Encode()
		state, code := f.visit(address.String())
		return attempt, state, code
	}
	for _, parameter := range []string{"state", "nonce", "code_challenge"} {
		attempt, state, code := try(func(q url.Values) { q.Set(parameter, "another") })
		expect(t, "another "+parameter, errorOf(f.FinishSignOn(ctx, attempt.Secret, state, code)), refusal.Unauthenticated)
	}
	attempt, state, code := try(func(q url.Values) { testkit.Equal(t, "the PKCE method", q.Get("code_challenge_method"), "S256") })
	expect(t, "no cookie", errorOf(f.FinishSignOn(ctx, "", stateOf(""), code)), refusal.Unauthenticated)
	must(f.FinishSignOn(ctx, attempt.Secret, state, code))
	expect(t, "a used code", errorOf(f.FinishSignOn(ctx, attempt.Secret, state, code)), refusal.Unauthenticated)

	for what, rewrite := range map[string]func(map[string]any){
		"no ID token": func(reply map[string]any) { delete(reply, "id_token") },
		"a bad signature": func(reply map[string]any) {
			if token, ok := reply["id_token"].(string); ok {
				reply["id_token"] = token[:len(token)-8] + "AAAAAAAA"
			}
		},
	} {
		f.idp.Rewrite(rewrite)
		expect(t, what, errorOf(f.signOn("s1", "", "model-risk")), refusal.Unauthenticated)
	}
	f.idp.Rewrite(nil)
	f.idp.FastForward(-time.Hour)
	expect(t, "an expired ID token", errorOf(f.signOn("s1", "", "model-risk")), refusal.Unauthenticated)
}

func TestSomeoneRemovedAtTheProviderLosesAccess(t *testing.T) {
	f, ctx := newSignOnFixture(t).on(), t.Context()
	session, token := f.validator()
	var refreshes atomic.Int32
	f.idp.Rewrite(func(reply map[string]any) {
		if reply["access_token"] != nil {
			refreshes.Add(1)
		}
		delete(reply, "id_token") // as a provider may, which leaves the UserInfo endpoint
	})
	for range 4 {
		f.wait(5)
		var servers sync.WaitGroup
		for range 3 {
			servers.Go(func() { expect(t, "a recheck", f.Recheck(ctx), nil) })
		}
		servers.Wait()
	}
	f.idp.Rewrite(nil)
	testkit.Equal(t, "refreshes by three servers in 20 minutes", refreshes.Load(), 4)
	f.admits("after 20 minutes", session, token, nil)

	f.idp.SetGroups("s1", "audit")
	f.wait(5)
	must(0, f.Recheck(ctx))
	testkit.Equal(t, "the token's roles after a move", strings.Join(must(f.Authenticate(ctx, token)).Roles, " "), "viewer")

	for what, remove := range map[string]func(){
		"out of every group": func() { f.idp.SetGroups("s1") },
		"removed":            func() { f.idp.Remove("s1") },
		"with a lost key":    func() { pgtest.Exec(t, f.pool, "UPDATE secrets SET value = '' WHERE name LIKE 'users/%'") },
	} {
		session = must(f.signOn("s1", "", "model-risk"))
		f.admits("after signing in again", session, token, nil)
		remove()
		f.wait(5)
		must(0, f.Recheck(ctx))
		f.admits(what, session, token, refusal.Unauthenticated)
		testkit.Equal(t, "refresh tokens kept", pgtest.Count(t, f.pool, "secrets WHERE name LIKE 'users/%'"), 0)
	}
	testkit.Equal(t, "withdrawals on record", f.logged("action = 'user.withdrawn' AND actor = '(provider)'"), 3)
}

func TestANewRefreshTokenIsKeptEvenIfItsReplyIsNoGood(t *testing.T) {
	f := newSignOnFixture(t).on()
	f.validator()
	f.idp.Rewrite(func(reply map[string]any) { reply["refresh_token"], reply["id_token"] = "the next", "broken" })
	f.wait(5)
	if f.Recheck(t.Context()) == nil {
		t.Error("a broken ID token passed")
	}
	testkit.Equal(t, "the refresh token", string(must(f.keys.Get(t.Context(), f.pool, secrets.OfPerson(name)))), "the next")
	testkit.Equal(t, "secrets in the clear", pgtest.Count(t, f.pool, "secrets WHERE position('the next' IN value) > 0"), 0)
	testkit.Equal(t, "people confirmed anew", pgtest.Count(t, f.pool, "users WHERE confirmed_until > now() + interval '11 minutes'"), 0)
}

func TestAnOutageEndsAccessInTimeAndLeavesAnEmergencyLink(t *testing.T) {
	f, ctx := newSignOnFixture(t).on(), t.Context()
	session, token := f.validator()
	client := must(f.CreateUser(ctx, admin, access.User{Name: "client-1", Roles: []string{access.Client}})).Token
	f.idp.SetDown(true)
	f.wait(14)
	expect(t, "a recheck", f.Recheck(ctx), errProviderDown)
	f.admits("after 14 minutes", session, token, nil)
	f.wait(1)
	f.admits("after 15 minutes", session, token, refusal.Unauthenticated)
	expect(t, "a client", errorOf(f.Authenticate(ctx, client)), nil)
	expect(t, "signing in", errorOf(f.BeginSignOn(ctx)), refusal.Conflict)

	expect(t, "an admin's emergency link", errorOf(f.EmergencyLink(ctx, admin, name, "Outage.")), refusal.Forbidden)
	expect(t, "no reason", errorOf(f.EmergencyLink(ctx, Operator, name, " ")), refusal.Invalid)
	link := must(f.EmergencyLink(ctx, Operator, name, "Outage."))
	emergency := must(f.UseLink(ctx, strings.TrimPrefix(link.Path, LinkPath)))
	testkit.Near(t, "the session's minutes", time.Until(emergency.ExpiresAt).Minutes(), 60, 1)
	by := f.user(emergency)
	expect(t, "judging", by.RequireVouched(), refusal.Forbidden)
	expect(t, "a token", errorOf(f.CreateToken(ctx, by, name, TokenRequest{Name: "kept"})), refusal.Forbidden)
	expect(t, "a password", f.SetPassword(ctx, emergency.Secret, "", password), refusal.Conflict)
	testkit.Equal(t, "entries", f.logged("action = 'link.emergency' AND detail->>'reason' = 'Outage.' OR detail->>'credential' LIKE '%emergency link'"), 2)

	f.idp.SetDown(false)
	must(0, f.Recheck(ctx))
	f.admits("once the provider is back", session, token, nil)
}

func TestNoOneElseHoldsAPersonsCredential(t *testing.T) {
	f, ctx := newSignOnFixture(t), t.Context()
	local := must(f.UseLink(ctx, f.code()))
	must(0, f.SetPassword(ctx, local.Secret, "", password))
	code := f.code()
	system := must(f.CreateUser(ctx, admin, access.User{Name: "on-call", Roles: []string{access.Validator}})).Token
	leaver := must(f.CreateUser(ctx, admin, access.User{Name: "viewer-1", Roles: []string{access.Viewer}})).Token
	f.settings.Systems = []string{"on-call"}
	session, own := f.on().validator()

	f.admits("what the account had before", local, f.token, refusal.Unauthenticated)
	expect(t, "its link", errorOf(f.UseLink(ctx, code)), refusal.Unauthenticated)
	expect(t, "its password", errorOf(f.SignIn(ctx, name, password)), refusal.Conflict)
	expect(t, "an admin's link", errorOf(f.CreateLink(ctx, admin, name)), refusal.Conflict)
	expect(t, "an admin's token", errorOf(f.CreateToken(ctx, admin, name, TokenRequest{Name: "spare"})), refusal.Forbidden)
	expect(t, "an admin's replacement", errorOf(f.ReplaceToken(ctx, admin, name)), refusal.Forbidden)
	expect(t, "an admin's provider", errorOf(f.TurnOnSignOn(ctx, admin, f.settings, "", nil)), refusal.Forbidden)
	expect(t, "an admin turning it off", f.TurnOffSignOn(ctx, admin, "Why not."), refusal.Forbidden)
	invented := must(f.CreateUser(ctx, admin, access.User{Name: "validator-2", Roles: []string{access.Validator}})).Token
	expect(t, "an invented validator", errorOf(f.Authenticate(ctx, invented)), refusal.Unauthenticated)
	expect(t, "an unlisted account", errorOf(f.Authenticate(ctx, leaver)), refusal.Unauthenticated)
	expect(t, "a system judging", must(f.Authenticate(ctx, system)).RequireVouched(), refusal.Forbidden)
	expect(t, "a person's own token judging", must(f.Authenticate(ctx, own)).RequireVouched(), nil)

	must(0, f.TurnOffSignOn(ctx, Operator, "Moving."))
	f.admits("with no provider to end them", session, own, refusal.Unauthenticated)
	expect(t, "an account that was suspended", errorOf(f.Authenticate(ctx, leaver)), nil)
	testkit.Equal(t, "secrets kept", pgtest.Count(t, f.pool, "secrets"), 0)
	meanwhile := must(f.ReplaceToken(ctx, admin, name)).Token
	must(f.UpdateUser(ctx, admin, "validator-2", Change{Disabled: new(true)}))
	must(f.on().signOn("s1", "", "model-risk"))
	expect(t, "an admin's token from while it was off", errorOf(f.Authenticate(ctx, meanwhile)), refusal.Unauthenticated)
}

func TestSettingsThatWouldBeUnsafeAreRefused(t *testing.T) {
	f := newSignOnFixture(t)
	refused := func(words string, edit func(*SignOn)) {
		t.Helper()
		c := f.settings
		edit(&c)
		if err := f.apply(c); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	testkit.Equal(t, "plain HTTP off the machine is refused", requireTLS("", "http://192.0.2.1") != nil, true)
	refused("`site`", func(c *SignOn) { c.Site = "http://ballast.example.com" })
	refused("`site`", func(c *SignOn) { c.Site += "pages" })
	refused("no provider answers", func(c *SignOn) { c.Issuer += "/other" })
	refused("role admin", func(c *SignOn) { c.Roles = nil })
	refused(`did you mean "validator"`, func(c *SignOn) { c.Roles = map[string][]string{"admin": {"it"}, "validater": {"x"}} })
	refused("put validator-1 under", func(c *SignOn) { c.People = nil })
	refused("no user named", func(c *SignOn) { c.Systems = []string{"nobody"} })
	refused("a person has only one", func(c *SignOn) { c.People = map[string]string{name: "s1", admin.Name: "s1"} })
	expect(t, "the settings after refusals", errorOf(f.SignOn(t.Context(), admin)), refusal.NotFound)
	expect(t, "the validator's token after refusals", errorOf(f.Authenticate(t.Context(), f.token)), nil)

	session, token := f.on().validator()
	f.on().admits("after the same settings again", session, token, nil)
	testkit.Equal(t, "restarts", f.restarts, 1)
	refused("stays one person's", func(c *SignOn) { c.People = map[string]string{name: "s2"} })
	refused("cannot be among", func(c *SignOn) { c.People, c.Systems = nil, []string{name} })

	// The same subject at another provider is someone else, until the operator says otherwise.
	f.idp = oidctest.Start(t)
	f.settings.Issuer, f.settings.ClientID = f.idp.Issuer(), f.idp.ClientID
	f.settings.People = map[string]string{name: "t1"}
	f.on().admits("under another provider", session, token, refusal.Unauthenticated)
	testkit.Equal(t, "restarts", f.restarts, 2)
	testkit.Equal(t, "s1 there", f.user(must(f.signOn("s1", "viewer-1", "audit"))).Name, "viewer-1")
	testkit.Equal(t, "t1 there", f.user(must(f.signOn("t1", "", "audit"))).Name, name)
}

func TestTheDefaultScopesAreThoseThatTheProviderLists(t *testing.T) {
	for listed, want := range map[string]string{
		`["openid", "email", "profile"]`:                  "openid profile email",
		`["offline_access", "groups", "phone", "openid"]`: "openid groups offline_access",
		`null`: "openid profile email offline_access",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintf(w, `{"issuer": %[1]q, "authorization_endpoint": %[1]q, "token_endpoint": %[1]q, "scopes_supported": %s}`, "http://"+r.Host, listed)
		}))
		defer server.Close()
		p := must(discover(t.Context(), SignOn{Issuer: server.URL}.withDefaults(), "secret"))
		testkit.Equal(t, listed, strings.Join(p.oauth.Scopes, " "), want)
	}
}
