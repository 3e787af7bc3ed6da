package pages_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/postgres"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// behindProxy moves the site behind one that ends TLS and passes Host on.
// It returns a way to list the names of the cookies that browsers have sent.
func (s *site) behindProxy() (cookies func() []string) {
	var names sync.Map
	listener, err := app.Front{TrustedProxy: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}.Listen("127.0.0.1:0")
	check(s.t, err)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(s.t.Context(), listener); err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(serving.Wait)
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
		r.SetXForwarded()
		r.Out.Host = r.In.Host
		for _, c := range r.In.Cookies() {
			names.Store(c.Name, true)
		}
	}})
	s.t.Cleanup(proxy.Close)
	s.url = proxy.URL
	return func() (all []string) {
		for name := range names.Range {
			all = append(all, name.(string))
		}
		return all
	}
}

func TestALinkIsMadeAndUsedOverHTTPSBehindAProxyInABrowser(t *testing.T) {
	s := newSite(t)
	cookies := s.behindProxy()
	b := s.browser(chromedp.IgnoreCertErrors)
	secret := func() string {
		b.sees("Copy it now")
		b.tabTo("The secret, to copy", 30)
		selected, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("getSelection().toString()"))
		check(t, err)
		return selected
	}
	b.signIn(access.Admin)
	b.open("/users/viewer-1")
	b.press("Make a link")
	link := secret()
	b.do(chromedp.Reload())
	b.sees("had been sent already")
	if again := secret(); again != link || !strings.HasPrefix(link, b.url+"/sign-in/link?") {
		t.Fatalf("the link is %q, and after a reload %q", link, again)
	}

	b.do(chromedp.Navigate(link))
	b.press("Sign in")
	b.sees("viewer-1", "Choose a password")
	// Under this name, a browser takes a cookie only if it is secure and for this host alone.
	if !slices.Equal(cookies(), []string{"__Host-ballast_session"}) {
		t.Errorf("the browser sent the cookies %q", cookies())
	}
	b.signOut()
	b.open("/runs")
	b.sees("No password?")
}

func TestMonthsMissedWhileDownMakeOneRunOnFreshRowsFromTheQuery(t *testing.T) {
	s := newSite(t)
	warehouse := pgtest.New(t)
	addMonths := func(from, to string) {
		pgtest.Exec(t, warehouse, `CREATE TABLE IF NOT EXISTS loans (issued date, dti integer, bad integer);
			INSERT INTO loans SELECT month, i % 17, (i % 17 + i % 7 > 15)::int
			FROM generate_series('`+from+`'::date, '`+to+`', '1 month') month, generate_series(1, 119) i`)
	}
	addMonths("2023-01-01", "2023-12-01")
	s.withQuery(warehouse.Config().ConnString(), "TABLE loans")
	_, err := s.Datasets.Refresh(t.Context(), user(access.Modeller), "queried", 0, false)
	check(t, err)
	s.saveSpec(`{name: pd, dataset: queried, outcome: {column: bad, known_after_months: 0}, columns: {time: issued},
		validation: {folds: 2, holdout_months: 2}, grid: [{method: ridge, lambda: 0.01}], schedule: {cron: "0 2 1 * *", zone: UTC}}`)

	// Two firings have passed since the server was last up, and the warehouse has two more months.
	pgtest.Exec(t, s.pool, "UPDATE experiments SET next_firing = next_firing - interval '2 months'")
	addMonths("2024-01-01", "2024-02-01")
	s.withRunner()
	for pgtest.Count(t, s.pool, "runs") == 0 {
		time.Sleep(20 * time.Millisecond)
	}
	run := s.await(1)
	e, err := s.Experiments.Experiment(t.Context(), user(access.Viewer), "pd")
	check(t, err)
	if run.State != experiments.Succeeded || pgtest.Count(t, s.pool, "runs") != 1 || !e.NextFiring.After(time.Now()) {
		t.Fatalf("the run is %+v, and the next is due at %v", run, e.NextFiring)
	}
	c := s.as(access.Validator)
	c.get("/runs/1").says(access.Scheduler, "queried, version 2")
	c.get("/datasets/queried").says("Version 2 Adds 2024-01 to 2024-02", "2024-02 Mature")
	c.get("/").says("pd, version 1, awaits review")
}

func TestEveryPageSaysThatTheDatabaseIsAwayAndThenRecovers(t *testing.T) {
	dir := t.TempDir()
	server, err := postgres.Start(t.Context(), dir, postgres.Throwaway)
	check(t, err)
	t.Cleanup(func() { server.Stop() })
	s := siteOn(t, server.URL("postgres"))
	_, err = s.Datasets.Upload(t.Context(), user(access.Modeller), "small", datasets.Upload{ID: "a"}, strings.NewReader("a,b\nL1,2\n"))
	check(t, err)
	c := s.as(access.Admin)
	erasure := c.form("/erasures", "Erase").with("ids", "L1", "reason", "Request 14 of March")

	server.Stop()
	for _, r := range routes {
		if r.who != nil {
			c.send(r.example(), "").is(http.StatusServiceUnavailable).says("The database cannot be reached")
		}
	}
	c.get("/sign-in").is(http.StatusServiceUnavailable)
	c.get("/assets/ballast.css").is(http.StatusOK)
	erasure.submit().says("What you wrote was not saved", "Request 14 of March")

	server, err = postgres.Start(t.Context(), dir, postgres.Throwaway)
	check(t, err)
	erasure.submit().leadsTo("/erasures")
}
