package pages_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestALinkIsSpentByItsButtonAlone(t *testing.T) {
	s := newSite(t)
	link, c := s.link(access.Viewer), s.stranger()
	c.get(link).is(http.StatusOK)
	c.get("/runs").is(http.StatusSeeOther)
	c.post(link).leadsTo("/")
	c.get("/").says("viewer-1", "Choose a password")
	s.stranger().post(link).is(http.StatusUnauthorized).says("has been used")
}

func TestTheCookieIsSecureWhereTheConnectionIs(t *testing.T) {
	s := newSite(t)
	for proto, want := range map[string]http.Cookie{
		"http":  {Name: "ballast_session"},
		"https": {Name: "__Host-ballast_session", Secure: true},
	} {
		got, err := http.ParseSetCookie(s.stranger().send("POST "+s.link(access.Viewer), "", "X-Forwarded-Proto", proto).header.Get("Set-Cookie"))
		check(t, err)
		if got.Name != want.Name || got.Secure != want.Secure || !got.HttpOnly || got.SameSite != http.SameSiteLaxMode {
			t.Errorf("over %s the cookie is %s", proto, got)
		}
	}
}

func TestSigningInLeadsOnlyToThisSite(t *testing.T) {
	s := newSite(t)
	for next, want := range map[string]string{
		"/runs?state=failed": "/runs?state=failed", "": "/", "https://example.com": "/", "//example.com": "/",
		`/\example.com`: "/", "/\t/example.com": "/", "javascript:x": "/",
	} {
		s.stranger().post(s.link(access.Viewer), "next", next).leadsTo(want)
	}
}

func TestSigningOutEndsTheSessionOnTheServer(t *testing.T) {
	s := newSite(t)
	c := s.stranger()
	cookie, err := http.ParseSetCookie(c.post(s.link(access.Viewer)).header.Get("Set-Cookie"))
	check(t, err)
	kept := cookie.Name + "=" + cookie.Value
	s.stranger().send("GET /runs", "", "Cookie", kept).is(http.StatusOK)
	c.post("/sign-out").leadsTo("/sign-in")
	s.stranger().send("GET /runs", "", "Cookie", kept).is(http.StatusSeeOther)
}

func TestAnAdminBringsAUserInAndShutsThemOut(t *testing.T) {
	s := newSite(t)
	admin, newcomer := s.as(access.Admin), s.stranger()
	admin.post("/users", "name", "second-validator").says("“Roles” is empty").holds(`value="second-validator"`)
	added := admin.post("/users", "name", "validator-2", "roles", "validator").body
	token := regexp.MustCompile(`ballast_\w+`).FindString(added)
	newcomer.post(signInLink.FindString(added)).leadsTo("/")
	newcomer.send("GET /api/v1/me", "", "Authorization", "Bearer "+token).is(http.StatusOK)

	newcomer.post("/account/password", "password", "one long password", "again", "another long password").says("differ")
	newcomer.post("/account/tokens/default/revoke").leadsTo("/account")
	newcomer.get("/account").says("Revoked the token default.")
	newcomer.send("GET /api/v1/me", "", "Authorization", "Bearer "+token).is(http.StatusUnauthorized)

	admin.post("/users/validator-2/roles", "roles", "viewer").is(http.StatusSeeOther)
	newcomer.post("/models/pd/policy").is(http.StatusForbidden)
	admin.post("/users/validator-2/disabled?disabled=true").is(http.StatusSeeOther)
	newcomer.get("/runs").is(http.StatusSeeOther)
}

func TestAnAdminSeesWhatHasStoppedWorking(t *testing.T) {
	s := newSite(t)
	admin := s.as(access.Admin)
	admin.post("/webhooks", "name", "chat", "url", s.url+"/nowhere").says("untried")
	admin.post("/webhooks", "name", "chat", "url", s.url+"/elsewhere").says("already a webhook")
	admin.post("/webhooks/chat/ping").leadsTo("/webhooks/chat")
	pgtest.Exec(t, s.pool, `UPDATE webhook_deliveries SET attempts = 1, attempted_at = now();
		UPDATE tokens SET expires_at = now() WHERE user_name = 'viewer-1'`)
	admin.get("/").says("Needs you failing The webhook chat does not deliver")
	admin.get("/webhooks/chat").says("ping retrying")
	admin.get("/users/viewer-1").says("expired")

	// A user who has lost their password is asked for another.
	admin.post("/account/password", "password", "one long password", "again", "one long password").leadsTo("/account")
	if strings.Contains(admin.get("/").text(), "Choose a password") {
		t.Error("a user who has just chosen a password is asked for one")
	}
	s.as(access.Admin).get("/").says("Choose a password")
}
