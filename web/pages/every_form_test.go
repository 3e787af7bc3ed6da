package pages_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/mail/smtptest"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
)

// enquiries are posted, and change nothing.
var enquiries = []string{
	"POST /sign-out", "POST /datasets/:name/draft", "POST /upload/preview", "POST /experiments/:name/check", "POST /runs/:id/bins/preview",
	"POST /models/:name/decisions", "POST /models/:name/versions/:n/score",
}

// errand is one use of a form. Its fields come as names and values in turn.
type errand struct {
	page, button string
	typed        []string
	mistake      []string // typed over the rest, it gets the form refused
	edits        bool     // the form shows something that is stored, and changes it
}

// clerk runs errands, and holds each to the rules of every form.
type clerk struct {
	*client
	visited map[string]bool // the routes
}

// changes counts what a user has changed.
func (c clerk) changes(name string) (n int) {
	entries, err := c.Audit.Search(c.t.Context(), auth.Operator, audit.Filter{Actor: name}, page.Request{Limit: 500})
	check(c.t, err)
	for _, e := range entries.Items {
		if e.Action != "review.refused" && e.Action != "sign_in.failed" {
			n++
		}
	}
	return n + pgtest.Count(c.t, c.pool, "webhook_deliveries WHERE event = 'ping'") + pgtest.Count(c.t, c.pool, "reproductions")
}

func (c clerk) run(name string, e errand) reply {
	c.t.Helper()
	f := c.form(e.page, e.button).with(e.typed...)
	otherTab := c.form(e.page, e.button).with(e.typed...)
	c.visited[routeOf(f.action)] = true
	if e.mistake != nil {
		c.keeps(e, f.with(e.mistake...))
	}

	if !f.values.Has("ticket") {
		c.t.Fatalf("%q has no ticket", e.button)
	}

	// A double click, and then a reload.
	var clicks [2]reply
	var sending sync.WaitGroup
	for i := range clicks {
		sending.Go(func() { clicks[i] = f.submit() })
	}
	sending.Wait()
	before := c.changes(name)
	for _, again := range []reply{clicks[1], f.submit()} {
		if again.first() != clicks[0].first() || again.header.Get("Location") != clicks[0].header.Get("Location") || again.refused() {
			c.t.Fatalf("%q answers %d %.300s, and then %d %.300s", e.button, clicks[0].status, clicks[0].text(), again.status, again.text())
		}
	}
	if e.edits {
		c.keeps(e, otherTab).says("changed while you had the form open")
	} else if f.values.Has("shown") {
		c.t.Errorf("%q shows what is stored, so its errand should say that it edits", e.button)
	}
	if c.changes(name) != before {
		c.t.Fatalf("%q acted again", e.button)
	}
	return clicks[0]
}

// keeps sends a form that must come back refused, in the form's own words, with all that was typed.
func (c clerk) keeps(e errand, f form) reply {
	c.t.Helper()
	got := f.submit()
	if !got.refused() || strings.Contains(got.text(), "`") || got.status >= http.StatusInternalServerError {
		c.t.Fatalf("%q answers %d: %.1000s", e.button, got.status, got.text())
	}
	for i := 0; i < len(e.typed); i += 2 {
		name := e.typed[i]
		secret := slices.Contains([]string{"password", "again"}, name) || name == "url" && e.page == "/mail"
		if back := c.formIn(got, e.button).values.Get(name); !secret && strings.ReplaceAll(back, "\r", "") != f.values.Get(name) {
			c.t.Errorf("%q comes back with %q in %s", e.button, back, name)
		}
	}
	return got
}

func (r reply) refused() bool { return strings.Contains(r.body, `role="alert"`) }

// first is the body, without the notice that marks one which is given again.
func (r reply) first() string {
	return strings.Replace(r.body, `<p class="banner" role="status">The form had been sent already, so it did not act again.</p>`, "<!-- replay -->", 1)
}

func routeOf(action string) string {
	path, _, _ := strings.Cut(action, "?")
	for _, r := range routes {
		if regexp.MustCompile("^" + regexp.MustCompile(`:\w+`).ReplaceAllString(r.pattern, "[^/]+") + "$").MatchString("POST " + path) {
			return r.pattern
		}
	}
	return action
}

func TestEveryFormActsOnceIsCheckedAndKeepsWhatWasTyped(t *testing.T) {
	s := newSite(t).withExperiment().saveSpec(cardSpec).withRun().withRecord()
	visited := map[string]bool{}
	as := func(role string, errands ...errand) (last reply) {
		t.Helper()
		c := clerk{s.as(role), visited}
		for _, e := range errands {
			last = c.run(user(role).Name, e)
		}
		return last
	}
	s.withQuery(pgtest.Empty(t), "SELECT i AS id FROM generate_series(1, 9) i")
	s.run()
	nextYear := time.Now().AddDate(1, 0, 0).Format(time.DateOnly)
	review := []string{"comment", "It is sound.", "override", "It is a test.", "conditions", "Cars only."}
	as(access.Validator,
		errand{"/models/pd/versions/2", "Approve", append(review, "expires", nextYear), []string{"expires", "2020-01-01"}, false},
		errand{"/models/pd/aliases", "Move the alias", []string{"alias", "pilot", "version", "1"}, []string{"alias", "Champion"}, true},
		errand{"/models/pd/aliases", "Move the alias", []string{"version", "2", "accept_new_inputs", "true"}, nil, true},
		errand{"/models/pd/aliases", "Remove pilot", nil, nil, false},
		errand{"/models/pd/versions/2", "Reproduce", nil, nil, false},
		errand{"/models/pd/monitoring", "Record it", []string{"comment", "The economy has turned."}, nil, false},
		errand{"/models/pd/inventory", "Save the entry", []string{"owner", "Retail", "purpose", "Cars\nand vans"}, []string{"owner", "a\tb"}, true},
		errand{"/models/pd/findings", "Raise the finding", []string{"title", "Old data", "owner", "Retail", "due", nextYear}, []string{"due", "soon"}, false},
		errand{"/models/pd/findings", "Close the finding", []string{"comment", "It is new now."}, []string{"comment", " "}, false},
		errand{"/models/pd/decisions", "Save", []string{"log", "on", "keep_days", "30"}, []string{"keep_days", "0"}, true},
		errand{"/models/pd/policy", "Save the policy", []string{"approvals", "2", "forbidden", "zip*\nage"}, []string{"max_psi", "99"}, true},
		errand{"/account", "Make a token", []string{"token", "nightly", "days", "30"}, []string{"token", "a b"}, false},
		errand{"/account", "Revoke the token", nil, nil, false},
	)
	_, err := s.Registry.EditPolicy(t.Context(), access.User{Name: "validator-2", Roles: []string{access.Validator}}, "pd", []byte(`{"approvals": 1}`))
	check(t, err)
	as(access.Validator, errand{"/models/pd/policy", "Agree to it", nil, nil, false})

	// With no runner, a run stays to be cancelled.
	s.stopRunner()
	as(access.Modeller,
		errand{"/models/pd/aliases", "Serve version 1 as champion", nil, nil, true},
		errand{"/experiments/pd", "Run now", nil, nil, false},
		errand{"/runs/3", "Cancel the run", nil, nil, false},
		errand{"/experiments/pd", "Update the champion", nil, nil, false},
		errand{"/runs/4", "Cancel the run", nil, nil, false},
		errand{"/experiments/pd", "Recalibrate the champion", nil, nil, false},
		errand{"/runs/1/bins?variable=" + url.QueryEscape(hostile), "Save in the spec", []string{"cuts", "12.5, 22.5"}, []string{"cuts", "2 1"}, true},
		errand{"/experiments/pd/spec", "Save", []string{"spec", quickSpec}, []string{"spec", "name: pd\nnonsense: 1"}, true},
		errand{"/experiments/pd", "Pause", nil, nil, false},
		errand{"/datasets/queried", "Run the query now", []string{"as_of", "2024-12"}, []string{"as_of", "December"}, false},
		errand{"/upload", "Upload", []string{"file", "a,b\n1,2\n", "dataset", "small"}, nil, false},
		errand{"/datasets/loans/versions/1", "Go back to version 1", nil, nil, true},
	)

	server := smtptest.Start(t, nil, false)
	const viewer, password = "/users/viewer-1", "four quite unrelated words"
	as(access.Admin,
		errand{"/users", "Add the user", []string{"name", "viewer-2", "roles", "viewer"}, []string{"name", "a b"}, false},
		errand{viewer, "Save the roles", []string{"roles", "modeller"}, nil, true},
		errand{viewer, "Save the address", []string{"email", "viewer@example.com"}, []string{"email", "nowhere"}, true},
		errand{viewer, "Make a token", []string{"token", "nightly"}, []string{"token", "default"}, false},
		errand{viewer, "Revoke the token", nil, nil, false},
		errand{"/users/viewer-2", "Disable viewer-2", nil, nil, false},
		errand{"/webhooks", "Add the webhook", []string{"name", "chat", "url", s.url + "/nowhere", "events", "run.failed"}, []string{"url", "chat"}, false},
		errand{"/webhooks/chat", "Save the webhook", []string{"events", "alias.moved"}, []string{"url", "chat"}, true},
		errand{"/webhooks/chat", "Send a test event", nil, nil, false},
		errand{"/mail", "Save the settings", []string{"url", "smtp://" + server.Address + "?tls=off", "from", "ballast@example.com"}, []string{"from", "nobody"}, true},
		errand{"/mail", "Send a test message", []string{"to", "admin@example.com"}, []string{"to", "nobody"}, false},
		errand{"/mail", "Turn mail off", nil, nil, false},
		errand{"/erasures", "Erase", []string{"ids", "L1\nL2", "reason", "Request 14"}, []string{"reason", " "}, false},
		errand{"/erasures", "Delete the dataset", []string{"name", "small"}, []string{"name", "absent"}, false},
		errand{"/account", "Save the password", []string{"password", password, "again", password}, []string{"again", "other words"}, false},
	)
	pgtest.Exec(t, s.pool, "UPDATE webhook_deliveries SET state = 'failed', attempts = 14, attempted_at = now()")
	made := as(access.Admin,
		errand{"/webhooks/chat", "Resend 1 undelivered event", nil, nil, false},
		errand{"/webhooks/chat", "Delete chat", nil, nil, false},
		errand{viewer, "Make a link", nil, nil, false},
	)
	if made.header.Get("Cache-Control") != "no-store" || pgtest.Count(t, s.pool, "form_receipts WHERE position('sign-in' IN reply) > 0") > 0 {
		t.Error("a reply with a secret is kept where it can be read")
	}

	// The link that a double click and a reload showed is still the one that works.
	stranger := clerk{s.stranger(), visited}
	stranger.run("viewer-1", errand{page: signInLink.FindString(made.body), button: "Sign in"})
	stranger.get("/").says("viewer-1", "had been sent already")
	stranger.run("admin-1", errand{"/sign-in", "Sign in", []string{"name", "admin-1", "password", password}, []string{"password", "a wrong one"}, false})

	for _, r := range routes {
		if strings.HasPrefix(r.pattern, "POST ") && !visited[r.pattern] && !slices.Contains(enquiries, r.pattern) {
			t.Errorf("%s has no errand", r.pattern)
		}
	}
	if verdict, err := s.Audit.Verify(t.Context(), auth.Operator); err != nil || !verdict.OK {
		t.Errorf("the audit log is not sound: %v %v", verdict.Problems, err)
	}
}

// withQuery adds the dataset queried, whose rows come from another database.
func (s *site) withQuery(warehouse, query string) {
	_, err := s.Datasets.SaveConnection(s.t.Context(), user(access.Admin), "warehouse", warehouse)
	check(s.t, err)
	source := datasets.Source{Connection: "warehouse", Query: query}
	_, err = s.Datasets.SaveSource(s.t.Context(), user(access.Modeller), "queried", source)
	check(s.t, err)
}

func TestAStaleFormComesBackWithBothPeoplesEdits(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	admin := s.as(access.Admin)
	mine := admin.form("/users/viewer-1", "Save the roles")
	mine.values.Add("roles", "client")
	admin.form("/users/viewer-1", "Save the roles").with("roles", "validator").submit().is(http.StatusSeeOther)
	admin.formIn(mine.submit().says(`“Roles” is now "Validator"`), "Save the roles").submit().is(http.StatusSeeOther)
	admin.get("/users/viewer-1").says("Roles: client, validator")

	c := s.as(access.Validator)
	mine = c.form("/models/pd/policy", "Save the policy").with("min_auc", "0.65")
	c.form("/models/pd/policy", "Save the policy").with("max_variables", "20").submit().is(http.StatusSeeOther)
	c.formIn(mine.submit(), "Save the policy").submit().is(http.StatusSeeOther)
	p, err := s.Registry.Policy(t.Context(), user(access.Viewer), "pd")
	if err != nil || p.Gates.MinAUC != 0.65 || p.Gates.MaxVariables != 20 {
		t.Errorf("the gates are %+v: %v", p.Gates, err)
	}

	// A form that its page no longer has hands back its text.
	mine = c.form("/models/pd/versions/1", "Approve").with("comment", "A long analysis")
	_, err = s.Registry.Review(t.Context(), user(access.Validator), "pd", 1, registry.Verdict{Decision: registry.Reject, Comment: "No."})
	check(t, err)
	mine.submit().says("is rejected", "What you wrote was not saved", "A long analysis")
	c.post("/sign-out")
	mine.submit().is(http.StatusUnauthorized).says("A long analysis")
}
