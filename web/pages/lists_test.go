package pages_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/auth"
	"github.com/ballast-risk/ballast/internal/platform/datasets"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
)

// items gathers the rows and entries of a page, and of those that follow it.
func (c *client) items(path, query string) (all []string, pages int) {
	for ; query != ""; pages++ {
		got := c.get(path + query).is(http.StatusOK)
		for _, n := range got.elements("tr", "li", "summary") {
			if class, _ := attribute(n.Parent, "class"); class != "legend" {
				all = append(all, textOf(n))
			}
		}
		query = ""
		for _, a := range got.elements("a") {
			if rel, _ := attribute(a, "rel"); rel == "next" {
				query, _ = attribute(a, "href")
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all))), pages
}

// approve approves a version, over any gate, and makes it the champion.
func (s *site) approve(version int) {
	by := user(access.Validator)
	v, err := s.Registry.Version(s.t.Context(), by, registry.Ref{Model: "pd", Version: version})
	check(s.t, err)
	_, err = s.Registry.Review(s.t.Context(), by, "pd", version, registry.Verdict{Decision: registry.Approve, Override: "It is a test.", Basis: v.Basis})
	check(s.t, err)
	_, err = s.Registry.SetAlias(s.t.Context(), by, "pd", registry.Champion, registry.Target{Version: version})
	check(s.t, err)
}

func TestEveryListPagesAndEveryVersionShowsItsStanding(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	ctx, validator := t.Context(), user(access.Validator)
	_, err := s.Registry.EditPolicy(ctx, validator, "pd", []byte(`{"gates": {"min_auc": 0.99}}`))
	check(t, err)
	s.saveSpec(quickSpec + "# again\n").run()
	s.approve(1)
	s.run()
	s.run()
	s.approve(3)
	s.stopRunner()
	for _, name := range []string{"pd", "other"} {
		_, err = s.Webhooks.Save(ctx, auth.Operator, name, webhooks.Target{URL: s.url + "/healthz"})
		check(t, err)
		_, err = s.Webhooks.Ping(ctx, auth.Operator, "pd")
		check(t, err)
		_, err = s.Auth.CreateToken(ctx, auth.Operator, "viewer-1", auth.TokenRequest{Name: name})
		check(t, err)
		_, err = s.Registry.RaiseFinding(ctx, validator, "pd", registry.NewFinding{Title: name, Severity: registry.Low, Owner: name, Due: time.Now().Format(time.DateOnly)})
		check(t, err)
		_, err = s.Datasets.Upload(ctx, user(access.Modeller), name, datasets.Upload{}, strings.NewReader("a,b\n1,2\n"))
		check(t, err)
	}

	var paged []string
	clients := map[string]*client{access.Admin: s.as(access.Admin), access.Modeller: s.as(access.Modeller)}
	for _, r := range routes {
		if !r.isPage() || r.pattern == "GET /reference" {
			continue
		}
		c, path := clients[r.who[0]], strings.TrimPrefix(r.example(), "GET ")
		whole, _ := c.items(path, "?limit=500")
		inParts, pages := c.items(path, "?limit=1")
		if pages > 1 {
			paged = append(paged, path)
		}
		if lost := slices.DeleteFunc(whole, func(item string) bool { return slices.Contains(inParts, item) }); len(lost) > 0 {
			t.Errorf("a page at a time, %s lacks %.200q", path, lost)
		}
	}
	want := "/datasets /experiments/pd /experiments/pd/revisions /runs /models/pd /models/pd/stability /models/pd/findings /models/pd/policy " +
		"/models/pd/aliases/champion /audit /users /users/viewer-1 /webhooks /webhooks/pd"
	if got := strings.Join(paged, " "); got != want {
		t.Errorf("the lists with more than a page are %s", got)
	}

	c := clients[access.Modeller]
	for _, path := range []string{"", "/pd", "/pd/stability", "/pd/aliases", "/pd/monitoring", "/pd/versions/3", "/pd/versions/3/score"} {
		c.get("/models" + path).says("approved by override")
	}
	c.get("/runs/3").says("version 3 approved by override")
	file := c.get("/runs/3/files/report.html").says("Version 3 approved by override")
	if name := file.header.Get("Content-Disposition"); name != "attachment; filename=pd-3-report.html" {
		t.Errorf("the report downloads as %s", name)
	}
	c.get("/models/pd/versions/3").says("Override of Holdout AUC, by validator-1: It is a test. What changed since the champion?")

	// Version 2 ran with no champion, and version 4 under the first. Both now face version 3.
	c.get("/models/pd/versions/2").says("pending superseded", "Version 3 is later", "Beside version 3")
	c.get("/").says("version 4, awaits review", "Level with version 3")
	s.as(access.Validator).form("/models/pd/versions/4", "Reject version 4").with("comment", "A copy.").submit().is(http.StatusSeeOther)
	if home := c.get("/").text(); strings.Contains(home, "awaits review") {
		t.Errorf("a superseded version has come back: %s", home)
	}
}

func TestTheBriefAnswersFromTheEvidence(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c := s.as(access.Validator)
	c.get("/models/pd/versions/1").says("There was no champion", "With no champion, these are its own on the holdout.", "held a place in every tuning fold")
	s.approve(1)
	s.saveSpec(strings.Replace(quickSpec, "features:\n", "features:\n  include: [\"<script>\", 额度使用率, purpose]\n", 1)).run()
	v, err := s.Registry.Version(t.Context(), user(access.Viewer), registry.Ref{Model: "pd", Version: 2})
	check(t, err)
	got := c.get("/models/pd/versions/2").says("Beside version 1, it drops", "in features.include", "They move most at a PD of", "Its AUC runs from")
	brief, _, _ := strings.Cut(got.text(), "The whole report")
	for _, cut := range v.Comparison().Test.Cutoffs {
		if row := fmt.Sprintf("%.1f%% %.1f%%", 100*cut.Champion, 100*cut.Challenger); !strings.Contains(brief, row) {
			t.Errorf("the brief lacks the approvals %s: %s", row, brief)
		}
	}
	for _, failed := range v.ToOverride() {
		if !strings.Contains(brief, failed.Detail) {
			t.Errorf("the brief lacks %q", failed.Detail)
		}
	}
}

func TestAVersionsPageTellsOfItsModelsFindingsAndItsAliases(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c := s.as(access.Validator)
	const page = "/models/pd/versions/1"
	c.post("/models/pd/findings", "title", "A gap", "severity", "high", "owner", "A team", "due", time.Now().Format(time.DateOnly)).is(http.StatusSeeOther)
	c.get("/").says("· Open high finding ·")
	c.get(page).says("The model has 1 open finding")
	c.post(page+"/reviews", "decision", "approve", "override", "A test.", "conditions", "Cars only.").is(http.StatusSeeOther)
	c.post("/models/pd/aliases", "alias", "champion", "version", "1").is(http.StatusSeeOther)
	c.get(page).says("with conditions", "Clients of champion get no score")
	if !regexp.MustCompile(`Version 1 +<span class="standing">`).MatchString(c.get("/runs/1/files/report.html").body) {
		t.Error("the report has no space between the version and its state")
	}

	c.post(page+"/reviews", "decision", "revoke", "comment", "Unsound.").is(http.StatusSeeOther)
	if text := c.get(page).says("Revoked by validator-1 on", "UTC: Unsound. Override of", "Open high finding, by validator-1").text(); strings.Contains(text, "with conditions") {
		t.Error("a revoked version's conditions are marked as in force")
	}
}

func TestWhatWasLiveCoversADayAcrossMidnight(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	s.run()
	s.approve(1)
	s.approve(2)
	pgtest.Exec(t, s.pool, `ALTER TABLE alias_moves DISABLE TRIGGER permanent;
		UPDATE alias_moves SET moved_at = CASE version WHEN 1 THEN '2024-03-30 23:59:30Z' ELSE '2024-04-01 00:00:00Z' END::timestamptz;
		UPDATE model_versions SET state = 'revoked', revoked_at = '2024-03-31 18:00:00Z' WHERE version = 1`)
	c := s.as(access.Viewer)
	for date, want := range map[string]string{
		"2024-03-29": "Nothing 00:00:00 to 24:00:00",
		"2024-03-30": "Nothing 00:00:00 to 23:59:30 Version 1 23:59:30 to 24:00:00",
		"2024-03-31": "Version 1 00:00:00 to 18:00:00 Nothing, after its revocation 18:00:00 to 24:00:00",
		"2024-04-01": "Version 2 00:00:00 to 24:00:00",
	} {
		if _, got, _ := strings.Cut(c.get("/models/pd/aliases?on="+date).text(), "Look up champion"); strings.TrimSpace(got) != want {
			t.Errorf("on %s: %s", date, got)
		}
	}
	c.get("/models/pd/aliases?on=" + time.Now().AddDate(0, 0, 2).Format(time.DateOnly)).says("is not a date that has come")
}

func TestAClientFindsItsModelsAndACallThatWorks(t *testing.T) {
	s := newSite(t).withExperiment().withRun()
	c := s.as(access.Client)
	c.get("/").says("No model is served yet")
	s.approve(1)
	call, _ := valueOf(c.get("/").says("pd: champion", "Version 1").elements("textarea")[0])
	parts := regexp.MustCompile(`(/api/v1\S+) -d '(.*)'$`).FindStringSubmatch(call)
	token, err := s.Auth.CreateToken(t.Context(), auth.Operator, "client-1", auth.TokenRequest{Name: "test"})
	check(t, err)
	c.send("POST "+parts[1], parts[2], "Authorization", "Bearer "+token.Token, "Content-Type", "application/json").is(http.StatusOK).says("grade")
	if !strings.Contains(call, `"loan_id":null`) {
		t.Errorf("without its id, a logged decision could not be found: %s", call)
	}
	s.as(access.Viewer).get("/models/pd/aliases").says(`"loan_id":null`)
	if reference := c.get("/reference").says("/api/v1/aliases", "model.Reason").text(); strings.Contains(reference, "datasets") {
		t.Error("a client is shown calls that it cannot make")
	}
}

func TestTheAuditLogIsSearchedAsPeopleType(t *testing.T) {
	s := newSite(t).withExperiment()
	c := s.as(access.Viewer)
	today, tomorrow := time.Now().UTC().Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	for query, want := range map[string]int{
		"q=Uploads+LOANS": 1, "q=modeller": 3, "q=uploads+pd": 0, "q=modeller&from=" + tomorrow: 0, "q=modeller&to=" + today: 3,
	} {
		if got := len(c.get("/audit?" + query).elements("details")); got != want {
			t.Errorf("%s finds %d entries", query, got)
		}
	}
	verdict, err := s.Audit.Verify(t.Context(), auth.Operator)
	check(t, err)
	c.get("/audit/verify?head=" + strings.ToUpper(verdict.Head)).says("The log is sound")
	c.get("/audit/verify?head=" + verdict.Head[1:]).says("is not a hash")
}
