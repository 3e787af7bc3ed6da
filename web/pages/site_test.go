package pages_test

import (
	"bytes"
	"context"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/app"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// The names that two strong columns of the generated book go by here.
const (
	hostile = "<script>"
	chinese = "额度使用率"
)

const quickSpec = `name: pd
dataset: loans
outcome: {column: default, known_after_months: 12}
columns: {time: issued, id: loan_id, region: region, audit: [age_band]}
features:
  rules: {"<script>": {force: true}, 额度使用率: {force: true}, purpose: {force: true}}
validation: {folds: 3}
grid: [{method: lasso, lambda: {count: 8}}]
schedule: {cron: "0 2 1 * *", zone: Asia/Shanghai}
`

var loans = sync.OnceValue(func() []byte { return loansLater(0) })

// loansLater is the book as it stands some months after December 2024.
func loansLater(months int) []byte {
	end, _ := table.ParseMonth("2024-12")
	t := book.Generate(book.Options{Rows: 300 * (40 + months), Months: 40 + months, Seed: 1, End: end + table.Month(months)})
	for _, c := range t.Columns {
		if name, ok := map[string]string{"dti": hostile, "utilisation": chinese}[c.Name]; ok {
			c.Name = name
		}
	}
	return book.CSV(t)
}

// site is a server on a new database, with a user for each role.
type site struct {
	*app.App
	t          *testing.T
	url        string
	pool       *pgxpool.Pool
	stopRunner func()
}

func user(role string) access.User { return access.User{Name: role + "-1", Roles: []string{role}} }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T) *site {
	pool := pgtest.New(t)
	s := siteOn(t, pool.Config().ConnString())
	s.pool = pool
	return s
}

func siteOn(t *testing.T, database string) *site {
	a, err := app.Open(t.Context(), database, pgtest.Keys)
	check(t, err)
	t.Cleanup(a.Close)
	server := httptest.NewServer(a.Handler())
	t.Cleanup(server.Close)
	for _, role := range access.Roles {
		_, err := a.Auth.CreateUser(t.Context(), auth.Operator, user(role))
		check(t, err)
	}
	return &site{App: a, t: t, url: server.URL}
}

func (s *site) withRunner() *site {
	var runner sync.WaitGroup
	ctx, stop := context.WithCancel(s.t.Context())
	runner.Go(func() {
		if err := s.Work(ctx); err != nil && ctx.Err() == nil {
			s.t.Error(err)
		}
	})
	s.stopRunner = func() {
		stop()
		runner.Wait()
	}
	s.t.Cleanup(s.stopRunner)
	return s
}

// withExperiment stores the dataset loans and the experiment pd.
func (s *site) withExperiment() *site {
	_, err := s.Datasets.Upload(s.t.Context(), user(access.Modeller), "loans", datasets.Upload{}, bytes.NewReader(loans()))
	check(s.t, err)
	_, _, err = s.Experiments.Save(s.t.Context(), user(access.Modeller), "pd", []byte(quickSpec))
	check(s.t, err)
	return s
}

// withRun adds a runner and a run of pd, and so a pending version.
func (s *site) withRun() *site {
	if run := s.withRunner().run(); run.Error != nil {
		s.t.Fatal(*run.Error)
	}
	return s
}

// run starts a run of pd, and waits for its end.
func (s *site) run() experiments.Run {
	run, err := s.Experiments.Start(s.t.Context(), user(access.Modeller), "pd")
	check(s.t, err)
	return s.await(run.ID)
}

func (s *site) await(id int64) (run experiments.Run) {
	var err error
	for err == nil && run.FinishedAt == nil {
		time.Sleep(20 * time.Millisecond)
		run, err = s.Experiments.Run(s.t.Context(), user(access.Modeller), id)
	}
	check(s.t, err)
	return run
}

func (s *site) link(role string) string {
	link, err := s.Auth.CreateLink(s.t.Context(), auth.Operator, user(role).Name)
	check(s.t, err)
	return link.Path
}

// client keeps cookies, and follows no redirect.
type client struct {
	*site
	http http.Client
}

func (s *site) stranger() *client {
	jar, err := cookiejar.New(nil)
	check(s.t, err)
	return &client{s, http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

func (s *site) as(role string) *client {
	c := s.stranger()
	c.post(s.link(role)).leadsTo("/")
	return c
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /runs". Headers come as names and values in turn.
func (c *client) send(request, body string, headers ...string) reply {
	c.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	check(c.t, err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(r)
	check(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(c.t, err)
	return reply{c.t, response.StatusCode, response.Header, string(text)}
}

func (c *client) get(path string) reply { return c.send("GET "+path, "") }

// post sends a form whose fields come as names and values in turn.
func (c *client) post(path string, fields ...string) reply {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return c.send("POST "+path, form.Encode())
}

var (
	tags       = regexp.MustCompile(`<[^>]*>`)
	signInLink = regexp.MustCompile(`/sign-in/link\?secret=\w+`)
	spaces     = regexp.MustCompile(`\s+`)
)

// text is what a reader would see.
func (r reply) text() string {
	return html.UnescapeString(spaces.ReplaceAllString(tags.ReplaceAllString(r.body, " "), " "))
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("got %d, want %d: %.800s", r.status, status, r.text())
	}
	return r
}

func (r reply) says(texts ...string) reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.text(), text) {
			r.t.Fatalf("the page does not say %q: %.2000s", text, r.text())
		}
	}
	return r
}

// holds looks in the markup.
func (r reply) holds(markup string) reply {
	r.t.Helper()
	if !strings.Contains(r.body, markup) {
		r.t.Fatalf("the page does not hold %s: %.4000s", markup, r.body)
	}
	return r
}

func (r reply) leadsTo(path string) {
	r.t.Helper()
	if to := r.is(http.StatusSeeOther).header.Get("Location"); to != path {
		r.t.Fatalf("led to %s, not %s", to, path)
	}
}
