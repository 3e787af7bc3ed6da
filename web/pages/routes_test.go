package pages_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/web/pages"
)

// Who may open a page, spelt out so that a change to a permission shows here.
var (
	anyone     access.Permission // even without signing in
	signedIn   = access.Permission{"admin", "modeller", "validator", "viewer", "client"}
	staff      = access.Permission{"admin", "modeller", "validator", "viewer"}
	promoters  = access.Permission{"modeller", "validator"}
	modellers  = access.Permission{"modeller"}
	validators = access.Permission{"validator"}
	admins     = access.Permission{"admin"}
)

type route struct {
	pattern string
	who     access.Permission
}

var routes = []route{
	{"GET /assets/ballast.css", anyone},
	{"GET /assets/icon.svg", anyone},
	{"GET /sign-in", anyone},
	{"POST /sign-in", anyone},
	{"GET /sign-in/link", anyone},
	{"POST /sign-in/link", anyone},
	{"GET /sign-in/provider", anyone},
	{"GET /sign-in/callback", anyone},
	{"POST /sign-out", anyone},
	{"GET /", signedIn},
	{"GET /reference", signedIn},

	{"GET /datasets", staff},
	{"GET /datasets/:name", staff},
	{"GET /datasets/:name/versions/:n", staff},
	{"POST /datasets/:name/refresh", modellers},
	{"POST /datasets/:name/versions/:n/revert", modellers},
	{"GET /datasets/:name/draft", modellers},
	{"POST /datasets/:name/draft", modellers},
	{"GET /upload", modellers},
	{"POST /upload", modellers},
	{"GET /upload/preview", modellers},
	{"POST /upload/preview", modellers},

	{"GET /experiments", staff},
	{"GET /experiments/:name", staff},
	{"GET /experiments/:name/vintages", staff},
	{"GET /experiments/:name/revisions", staff},
	{"GET /experiments/:name/spec", modellers},
	{"POST /experiments/:name/spec", modellers},
	{"POST /experiments/:name/check", modellers},
	{"POST /experiments/:name/runs", modellers},
	{"POST /experiments/:name/paused", modellers},
	{"POST /experiments/:name/updates", modellers},
	{"POST /experiments/:name/recalibrations", modellers},
	{"GET /runs", staff},
	{"GET /runs/:id", staff},
	{"POST /runs/:id/cancel", modellers},
	{"GET /runs/:id/candidates/:n", staff},
	{"GET /runs/:id/files/:file", staff},
	{"GET /runs/:id/bins", modellers},
	{"POST /runs/:id/bins/preview", modellers},
	{"POST /runs/:id/bins", modellers},
	{"GET /compare", staff},

	{"GET /models", staff},
	{"GET /models/:name", staff},
	{"GET /models/:name/stability", staff},
	{"GET /models/:name/monitoring", staff},
	{"GET /models/:name/track-record", staff},
	{"POST /models/:name/monitoring/:id", promoters},
	{"GET /models/:name/inventory", staff},
	{"POST /models/:name/inventory", validators},
	{"GET /models/:name/findings", staff},
	{"POST /models/:name/findings", validators},
	{"POST /models/:name/findings/:id/close", validators},
	{"GET /models/:name/decisions", staff},
	{"POST /models/:name/decisions", promoters},
	{"GET /models/:name/decisions/:alias", staff},
	{"POST /models/:name/decisions/:alias", validators},
	{"GET /models/:name/policy", staff},
	{"POST /models/:name/policy", validators},
	{"POST /models/:name/policy/:id", validators},
	{"GET /models/:name/aliases", staff},
	{"GET /models/:name/aliases/:alias", staff},
	{"POST /models/:name/aliases/:alias/remove", promoters},
	{"POST /models/:name/aliases", promoters},
	{"POST /models/:name/aliases/:alias/rollback", promoters},
	{"GET /models/:name/versions/:n", staff},
	{"POST /models/:name/versions/:n/reviews", validators},
	{"POST /models/:name/versions/:n/reproductions", promoters},
	{"GET /models/:name/versions/:n/exports/:format", staff},
	{"GET /models/:name/versions/:n/score", staff},
	{"POST /models/:name/versions/:n/score", staff},

	{"GET /audit", staff},
	{"GET /audit/verify", staff},
	{"GET /account", signedIn},
	{"POST /account/password", signedIn},
	{"POST /account/tokens", staff},
	{"POST /account/tokens/:token/revoke", signedIn},
	{"GET /users", admins},
	{"POST /users", admins},
	{"GET /users/:name", admins},
	{"POST /users/:name/roles", admins},
	{"POST /users/:name/email", admins},
	{"POST /users/:name/disabled", admins},
	{"POST /users/:name/link", admins},
	{"POST /users/:name/tokens", admins},
	{"POST /users/:name/tokens/:token/revoke", admins},
	{"GET /mail", admins},
	{"POST /mail", admins},
	{"POST /mail/test", admins},
	{"POST /mail/delete", admins},
	{"GET /erasures", admins},
	{"POST /erasures", admins},
	{"POST /erasures/datasets", admins},
	{"GET /webhooks", admins},
	{"POST /webhooks", admins},
	{"GET /webhooks/:name", admins},
	{"POST /webhooks/:name", admins},
	{"POST /webhooks/:name/resend", admins},
	{"POST /webhooks/:name/ping", admins},
	{"POST /webhooks/:name/delete", admins},
}

// example is a request for the route, about things that withRun makes.
func (r route) example() string {
	return strings.NewReplacer(
		"datasets/:name", "datasets/loans", "users/:name", "users/viewer-1", ":name", "pd", ":n", "1", ":id", "1",
		":file", "fits.csv", ":format", "sql", ":alias", "champion", ":token", "default",
	).Replace(r.pattern)
}

// isPage says whether the route answers a GET with a whole page, for a user who has signed in.
func (r route) isPage() bool {
	return strings.HasPrefix(r.pattern, "GET ") && r.who != nil &&
		!slices.ContainsFunc([]string{":file", ":format", "preview"}, func(part string) bool { return strings.HasSuffix(r.pattern, part) })
}

func TestEveryRouteIsInTheTable(t *testing.T) {
	served := pages.Routes()
	for _, s := range served {
		if !slices.ContainsFunc(routes, func(r route) bool { return r.pattern == s.Method+" "+s.Path }) {
			t.Errorf("%s %s is missing: say who may use it", s.Method, s.Path)
		}
	}
	if len(served) != len(routes) {
		t.Errorf("%d routes are served, and the table has %d", len(served), len(routes))
	}
}

// lastChange is the newest entry of the audit log, other than those of downloads.
func (s *site) lastChange() int64 {
	entries, err := s.Audit.Search(s.t.Context(), auth.Operator, audit.Filter{}, page.Request{})
	check(s.t, err)
	return entries.Items[slices.IndexFunc(entries.Items, func(e audit.Entry) bool { return e.Action != "version.exported" })].Seq
}

func TestEveryRouteAdmitsItsRolesAlone(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	s.stopRunner()
	s.approve(1)
	_, err := s.Webhooks.Save(t.Context(), auth.Operator, "pd", webhooks.Target{URL: s.url + "/healthz", Events: []string{webhooks.VersionExpired}})
	check(t, err)
	clients := map[string]*client{}
	for _, role := range access.Roles {
		clients[role] = s.as(role)
	}

	before := s.lastChange()
	for _, r := range routes {
		request := r.example()
		path, get := strings.CutPrefix(request, "GET ")
		switch {
		case r.who == nil:
		case get:
			s.stranger().get(path).leadsTo("/sign-in?next=" + url.QueryEscape(path))
		default:
			s.stranger().send(request, "").is(http.StatusUnauthorized)
		}
		for role, c := range clients {
			switch {
			case r.who != nil && !slices.Contains(r.who, role):
				c.send(request, "").is(http.StatusForbidden).says("needs the role")
			case !get:
				c.send(request, "", "Sec-Fetch-Site", "same-site").is(http.StatusForbidden).says("another site")
				c.send(request, "", "Origin", "https://example.com").is(http.StatusForbidden).says("another site")
			default:
				if policy := c.get(path).is(http.StatusOK).header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "script") {
					t.Errorf("%s has the policy %q", request, policy)
				}
			}
		}
	}
	if s.lastChange() != before {
		t.Fatal("a refused request, or a GET, changed something")
	}

	// An empty form is never a fault of the server.
	for _, r := range routes {
		for _, role := range r.who {
			if got := clients[role].send(r.example(), ""); got.status == http.StatusForbidden || got.status == http.StatusUnauthorized || got.status >= 500 {
				t.Errorf("%s as %s: %d: %.300s", r.pattern, role, got.status, got.text())
			}
		}
	}
}

func TestWhatDoesNotExistIsAPageThatSaysSo(t *testing.T) {
	c := newSite(t).withExperiment().withRun().as(access.Modeller)
	for _, path := range []string{
		"/nowhere", "/datasets/x", "/datasets/loans/versions/0", "/datasets/loans/versions/x", "/experiments/x/spec", "/runs/99999999999999999999",
		"/runs/1/candidates/99", "/runs/1/candidates/0", "/runs/1/files/x", "/models/x/monitoring", "/models/x/policy", "/models/x/stability", "/models/pd/versions/2",
	} {
		c.get(path).is(http.StatusNotFound).says("Go to the home page")
	}
	c.get("/runs?cursor=x").is(http.StatusUnprocessableEntity)
	c.get("/datasets/%00").is(http.StatusUnprocessableEntity)
	c.get("/experiments/pd/runs?state=failed").leadsTo("/experiments/pd?state=failed")
	c.get("/compare?run=1").is(http.StatusOK).says("takes two runs")
	c.get("/api/v1/me").is(http.StatusUnauthorized) // a cookie is no token
}
