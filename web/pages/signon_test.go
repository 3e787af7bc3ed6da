package pages_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/auth/oidctest"
	"github.com/ballast-risk/ballast/internal/platform/mail/smtptest"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestFromAMailThroughSingleSignOnToAnApprovalInABrowser(t *testing.T) {
	s := newSite(t).withExperiment()
	s.url = strings.Replace(s.url, "127.0.0.1", "localhost", 1) // so that the provider is another site, as cookies see it
	idp, server := oidctest.Start(t), smtptest.Start(t, nil, false)
	_, err := s.Auth.TurnOnSignOn(t.Context(), auth.Operator, auth.SignOn{
		Issuer: idp.Issuer(), ClientID: idp.ClientID, Site: s.url,
		Roles:  map[string][]string{access.Admin: {hostile}, access.Validator: {"model-risk"}},
		People: map[string]string{"validator-1": "s1"}, Systems: []string{"modeller-1"},
	}, idp.ClientSecret, registry.RestartAgreements)
	check(t, err)
	b := s.browser()

	b.open("/users")
	idp.Expect("s2", "admin-2", hostile)
	b.press("Continue with single sign-on")
	b.sees("admin-2", hostile, "Tokens only", "suspended", "unconfirmed")
	b.press("validator-1")
	b.fill("email", "validator-1@example.com")
	b.press("Save the address")
	b.open("/mail")
	b.fill("url", "smtp://"+server.Address+"?tls=off")
	b.fill("from", "ballast@example.com")
	b.press("Save the settings")
	b.sees("Mail goes through " + server.Address)
	b.signOut()
	idp.Expect("s1", "", "model-risk")
	b.press("Continue with single sign-on")
	b.signOut()

	server.Refuse(451) // River tries again after a second
	s.withRun()
	letter := server.Take(1)[0]
	if letter.To[0] != "s1@example.com" || !strings.Contains(letter.Body, "Version 1 of pd awaits review") {
		t.Fatalf("got %+v", letter)
	}
	_, path, _ := strings.Cut(strings.TrimSpace(letter.Body), s.url)
	b.open(path)
	idp.Expect("s1", "", "model-risk")
	b.press("Continue with single sign-on")
	b.fill("comment", "Sound.")
	b.press("Approve")
	b.sees("Approved version 1")
	late := registry.NewFinding{Title: hostile, Severity: registry.Low, Owner: "validator-1", Due: time.Now().AddDate(0, 0, -3).Format(time.DateOnly)}
	_, err = s.Registry.RaiseFinding(t.Context(), user(access.Validator), "pd", late)
	check(t, err)
	_, findings, _ := strings.Cut(strings.TrimSpace(server.Take(1)[0].Body), s.url)
	b.open(findings)
	b.sees(hostile, "overdue")

	idp.SetDown(true)
	c := s.stranger()
	c.get(auth.ProviderPath).says("cannot be reached", "emergency link")
	link, err := s.Auth.EmergencyLink(t.Context(), auth.Operator, "validator-1", "The provider is down.")
	check(t, err)
	c.post(link.Path).leadsTo("/")
	c.post(path+"/reviews", "decision", "renew", "comment", "Sound.").is(http.StatusForbidden).says("identity provider")
	c.post(path+"/reviews", "decision", "revoke", "comment", "Unsound.").leadsTo(path)
	c.get(path).says("It is revoked")
	c.get("/audit?q=approved").says("by single sign-on")
	c.get("/audit?q=revoked").says("by an emergency link")
}
