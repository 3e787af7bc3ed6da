package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/api"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/auth/oidctest"
	"github.com/ballast-risk/ballast/internal/platform/mail/smtptest"
)

func TestSettingUpMailAndSingleSignOn(t *testing.T) {
	dir := t.TempDir()
	admin, stop := serve(t, dir)
	t.Setenv("BALLAST_SERVER", admin.URL)
	t.Setenv("BALLAST_TOKEN", admin.Token)
	system := admin.NewUser("modeller").Token
	idp, server := oidctest.Start(t), smtptest.Start(t, nil, false)
	site := strings.TrimSuffix(admin.URL, api.Prefix)
	settings := fmt.Sprintf("issuer: %s\nclient_id: %s\nsite: %s\nscopes: [groups]\nroles: {admin: [it]}\n", idp.Issuer(), idp.ClientID, site)
	whole := save(t, "sso.yaml", settings+"systems: [modeller-1]\n")
	secretFile := "--secret-file=" + save(t, "secret", idp.ClientSecret+"\r\n")
	expect := func(code int, words string, line ...string) {
		t.Helper()
		if got := invoke(t, line...); got.code != code || !strings.Contains(got.stdout+got.stderr, words) {
			t.Errorf("%v: got %+v, want %q", line, got, words)
		}
	}

	expect(exitFailed, "mail is off", "mail", "test", "team@example.com")
	expect(0, "Mail goes through", "mail", "on", "--from=ballast@example.com", "--url-file", save(t, "url", "smtp://"+server.Address+"?tls=off\n"))
	expect(exitFailed, "not a mail address", "mail", "address", "modeller-1", "nowhere")
	expect(0, "goes to modeller-1@example.com", "mail", "address", "modeller-1", "modeller-1@example.com")
	expect(0, "Queued", "mail", "test", "team@example.com")
	server.Take(1)
	expect(0, "to team@example.com", "mail", "log")
	expect(0, "Mail is off", "mail", "off")

	expect(exitUsage, "ballast sso on --help", "sso", "on")
	expect(exitFailed, "isuer", "sso", "on", "--dir", dir, save(t, "sso.yaml", "isuer: x"))
	expect(exitFailed, "more than one", "sso", "on", "--dir", dir, save(t, "sso.yaml", settings+"---\nsystems: []"))
	expect(exitFailed, "--secret-file", "sso", "on", "--dir", dir, whole)
	expect(exitFailed, "put modeller-1 under", "sso", "on", "--dir", dir, secretFile, save(t, "sso.yaml", settings))
	expect(0, site+"/sign-in/callback", "sso", "on", "--dir", dir, secretFile, whole)
	expect(exitFailed, "neither a person", "sso", "show")
	expect(0, "groups_claim: groups", "sso", "show", "--token", system)
	expect(0, site+"/sign-in/link?secret=", "sso", "emergency", "admin", "--dir", dir, "--reason=The provider is down.")

	// Someone signs in and is removed. Saving the settings makes them due, and a server's first pass finds out.
	idp.Expect("s1", "", "it")
	jar, _ := cookiejar.New(nil)
	home, err := (&http.Client{Jar: jar}).Get(site + auth.ProviderPath)
	if err != nil || home.Body.Close() != nil || home.Request.URL.Path != "/" {
		t.Fatalf("signing in ended at %v: %v", home, err)
	}
	idp.Remove("s1")
	expect(0, "is on", "sso", "on", "--dir", dir, whole)
	stop()
	restarted, _ := serve(t, dir)
	restarted.Expect(401, "GET /me", "")
	restarted.Token = system
	for start := time.Now(); !strings.Contains(restarted.Expect(200, "GET /audit", "").Body, "user.withdrawn"); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			t.Fatal("the server did not ask the provider again")
		}
	}
	expect(0, "is off", "sso", "off", "--dir", dir, "--reason=Trying it.")
	restarted.Token = admin.Token
	restarted.Expect(200, "GET /me", "")
}
