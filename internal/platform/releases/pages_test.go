package releases_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/releases"
)

var link = regexp.MustCompile(`(?:href|src)="(/[^"#]*)`)

// testPages opens every page that links lead to, and looks for stored facts on them.
func (r *restored) testPages(t *testing.T) {
	// The log's first page would hold only this test's own fetches.
	pages := r.crawl(t, "/", "/compare?run=1&run=2", "/audit?q=validator-1")
	holds := func(path string, facts ...string) {
		t.Helper()
		page, found := pages[path]
		if !found {
			t.Errorf("no link leads to %s", path)
			return
		}
		for _, fact := range facts {
			if !strings.Contains(page, fact) {
				t.Errorf("%s lacks %q", path, fact)
			}
		}
	}
	for _, v := range r.versions(t) {
		report := fmt.Sprint("/runs/", v.Lineage.Run, "/files/report.html")
		holds(report, v.SHA256, "dti")
		holds(fmt.Sprint("/runs/", v.Lineage.Run), v.Name)
		holds(v.path(), v.Name)
		for _, review := range r.items(t, v.path()+"/reviews") {
			holds(v.path(), review.Reviewer, review.Comment)
			holds(report, review.Reviewer, review.Comment)
		}
	}
	for _, user := range r.items(t, "/users") {
		holds("/users", user.Name)
	}
	holds("/datasets/loans", "months_since_late")
	holds("/experiments/woe/spec", "Debt is high")
	holds("/models/linear/aliases", "previous")
	holds("/models/linear/policy", "0.55")
	holds("/models/linear/monitoring", "dti")
	holds("/webhooks/events", "alert.raised")
	holds("/audit", "alert.acknowledged")
}

// crawl signs in with the stored password, and returns each page's text by its path.
// It opens a path once, whatever its query.
func (r *restored) crawl(t *testing.T, queue ...string) map[string]string {
	site := strings.TrimSuffix(r.url, "/api/v1")
	jar, err := cookiejar.New(nil)
	check(t, err)
	browser := http.Client{Jar: jar}
	signedIn, err := browser.PostForm(site+"/sign-in", url.Values{"name": {releases.Reader}, "password": {releases.Password}})
	check(t, err)
	signedIn.Body.Close()
	if signedIn.Request.URL.Path != "/" {
		t.Fatalf("signing in gave %s", signedIn.Status)
	}

	pages := map[string]string{}
	for i := 0; i < len(queue); i++ {
		path, _, _ := strings.Cut(queue[i], "?")
		if _, seen := pages[path]; seen {
			continue
		}
		response, err := browser.Get(site + queue[i])
		check(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		check(t, err)
		pages[path] = html.UnescapeString(string(body))
		if response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s", queue[i], response.Status)
		}
		for _, match := range link.FindAllStringSubmatch(pages[path], -1) {
			queue = append(queue, match[1])
		}
	}
	t.Logf("opened %d pages", len(pages))
	return pages
}
