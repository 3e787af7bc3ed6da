package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/releases"
)

const (
	admin     = "admin"
	modeller  = "modeller-1"
	validator = "validator-1"
	client    = "client-1"

	common = `# A model of generated loans.
dataset: loans
columns: {time: issued, id: loan_id, region: region, audit: [age_band]}
validation: {folds: 3, test_months: 3, holdout_months: 6}
`
	binary  = common + "outcome: {column: default, known_after_months: 12}\n"
	lasso   = "grid: [{method: lasso, lambda: [0.02, 0.005, 0.001]}]\nselect: {rule: best}\n"
	monthly = "schedule: {cron: '0 2 1 * *'}\n"
)

// specs holds an experiment for each kind of model.
var specs = map[string]string{
	"linear": binary + lasso + "features: {clip: 0.01}\nupdate: {half_life_months: 24}\n",
	"woe": binary + lasso + monthly +
		"features: {encoding: woe, exclude: [months_since_late], rules: {dti: {sign: positive, family: debt, reason: Debt is high}}}\n",
	"trees": binary + "grid: [{method: trees, depth: 2, rounds: 15}]\n",
	"numeric": common + lasso + "outcome: {column: utilisation, type: numeric, known_after_months: 0}\n" +
		"features: {exclude: [default]}\n",
}

// fill makes every kind of record. Nothing in it may change as time passes, so
// no approval that is in force has an end.
func (s *server) fill(receiver string) {
	s.addUsers()
	s.do(admin, "PUT /webhooks/events", `{"url": "`+receiver+`/events", "events": ["version.pending", "alert.raised", "run.failed"]}`)
	check(releases.SetWebhook(context.Background(), s.database, receiver+"/events"))
	s.addQuery()

	loans := s.sample()
	s.upload("mode=append&time=issued&id=loan_id&as_of=2024-12", extract(loans, "", "2024-12", "2023-12"), nil)
	for _, name := range []string{"linear", "woe", "trees", "numeric"} {
		s.save(name, "")
		s.run(name, "runs")
		s.approve(name, 1, "")
		s.do(validator, "PUT /models/"+name+"/aliases/champion", `{"version": 1}`)
	}
	s.endVersionsEachWay()

	s.upload("mode=append&as_of=2025-06", extract(loans, "2025-01", "2025-06", ""), extract(loans, "", "2025-06", "2023-12"))
	s.upload("mode=update&as_of=2025-06", extract(loans, "", "2025-06", "2024-06"), nil)
	s.updateOnline()
	s.retrainOnSchedule()
	s.failAndCancel()
	s.do(validator, "POST /models/woe/versions/1/reproductions", "")

	s.upload("mode=append&as_of=2025-12", extract(loans, "2025-07", "2025-12", ""), extract(loans, "", "2025-12", "2024-06"))
	s.upload("mode=update&as_of=2025-12", extract(loans, "", "2025-12", "2024-12"), nil)
	s.do(client, "POST /models/linear/aliases/champion/score", string(asRecords(extract(loans, "2025-10", "2025-12", ""))))
	await("the counts of live scores", func() bool {
		_, days := s.send(modeller, "GET /models/linear/aliases/champion/monitoring/live", "")
		return strings.Contains(days, `"rows"`)
	})
	s.do(validator, "POST /alerts/1/acknowledge", `{"comment": "Seen, and passed on."}`)
	s.awaitJobs()

	records := extract(loans, "2025-06", "2025-06", "")[:12]
	records[0]["purpose"] = "a level never seen"
	records[1]["income"] = ""
	records[2]["dti"] = "500"
	s.answers.Records = asRecords(records)
}

func (s *server) addUsers() {
	for _, user := range [][2]string{
		{modeller, "modeller"}, {validator, "validator"}, {"validator-2", "validator"}, {client, "client"}, {"viewer-1", "viewer"},
		{releases.Reader, `admin", "modeller", "validator", "viewer`},
	} {
		s.do(admin, "POST /users", `{"name": "`+user[0]+`", "roles": ["`+user[1]+`"]}`)
	}
	s.do(admin, "POST /users/client-1/tokens", `{"name": "dated", "expires_at": "2120-01-01T00:00:00Z"}`)
	s.do(admin, "POST /users/client-1/tokens", `{"name": "revoked"}`)
	s.do(admin, "DELETE /users/client-1/tokens/revoked", "")
	s.do(admin, "PATCH /users/viewer-1", `{"disabled": true}`)
	// The server draws tokens at random, so test values take their place.
	s.sql("UPDATE tokens SET hash = sha256(convert_to(format($1, user_name, name), 'UTF8')) WHERE user_name <> 'admin'",
		releases.Token("%s", "%s"))

	var link struct{ Path string }
	s.do(admin, "POST /users/"+releases.Reader+"/link", "", &link)
	browser := http.Client{Jar: must(cookiejar.New(nil))}
	submit := func(path string, form url.Values) {
		response, err := browser.PostForm(s.url+path, form)
		check(err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			panic(fmt.Sprintf("%s: %s", path, must(io.ReadAll(response.Body))))
		}
	}
	submit("/sign-in/link", must(url.Parse(link.Path)).Query())
	submit("/account/password", url.Values{"password": {releases.Password}, "again": {releases.Password}})
}

// addQuery fills a dataset through a connection to a second database on the server's own Postgres.
func (s *server) addQuery() {
	s.sql("CREATE DATABASE warehouse")
	address := strings.Replace(s.file("database.url"), "/postgres?", "/warehouse?", 1)
	s.do(admin, "PUT /connections/warehouse", `{"url": "`+address+`"}`)
	s.do(modeller, "PUT /datasets/queried/source",
		`{"connection": "warehouse", "query": "SELECT n AS id, n * 1.5 AS amount FROM generate_series(1, 20) n", "id": "id"}`)
	s.do(modeller, "POST /datasets/queried/refresh", "")
}

// upload sends loans, or for an update their outcomes. whole is what the dataset then holds, if that is more.
func (s *server) upload(query string, sent, whole []loan) {
	file := asCSV(sent, columns...)
	if strings.Contains(query, "mode=update") {
		file = asCSV(sent, "loan_id", "default")
	}
	s.do(modeller, "POST /datasets/loans/versions?"+query, file)
	if whole == nil {
		whole = sent
	}
	s.answers.Loans = append(s.answers.Loans, releases.HashRows(asCSV(whole, columns...)))
	s.awaitJobs()
}

func (s *server) save(name, more string) {
	s.do(modeller, "PUT /experiments/"+name, "name: "+name+"\n"+specs[name]+more)
}

// run starts one of an experiment's "runs" or "updates", and waits for it.
func (s *server) run(name, kind string) {
	s.do(modeller, "POST /experiments/"+name+"/"+kind, "")
	s.awaitJobs()
}

// awaitJobs waits for runs, checks of served versions, reproductions and deliveries.
func (s *server) awaitJobs() {
	s.awaitNone("runs WHERE finished_at IS NULL")
	s.awaitNone("check_stamps LEFT JOIN model_checks USING (model) WHERE stamp > coalesce(checked, 0)")
	s.awaitNone("river_job WHERE finalized_at IS NULL")
}

// approve overrides any gate, since the book is thin. more adds fields to the review.
func (s *server) approve(name string, version int, more string) {
	s.review(validator, name, version, `"decision": "approve", "comment": "Holdout checked.", "override": "The book is thin."`+more)
}

func (s *server) review(by, name string, version int, fields string) {
	s.do(by, fmt.Sprintf("POST /models/%s/versions/%d/reviews", name, version), "{"+fields+"}")
}

// endVersionsEachWay leaves a rejected, a revoked and an expired version, and one that has one approval of two.
func (s *server) endVersionsEachWay() {
	ending := func(after time.Duration) string {
		return `, "expires_at": "` + time.Now().Add(after).UTC().Format(time.RFC3339) + `"`
	}
	s.run("trees", "runs")
	s.review(validator, "trees", 2, `"decision": "reject", "comment": "No better than the champion."`)

	s.run("woe", "runs")
	s.approve("woe", 2, ending(24*time.Hour*90))
	s.review(validator, "woe", 2, `"decision": "renew", "override": "The book is thin."`+ending(24*time.Hour*180))
	s.review(validator, "woe", 2, `"decision": "revoke", "comment": "Approved by mistake."`)

	s.run("numeric", "runs")
	s.approve("numeric", 2, ending(3*time.Second))
	s.do(validator, "PUT /models/numeric/aliases/trial", `{"version": 2}`)
	s.awaitNone("model_versions WHERE state = 'approved' AND expires_at IS NOT NULL")

	s.do(validator, "PUT /models/numeric/policy", `{"approvals": 2, "expires_after_days": 365, "gates": {"max_variables": 8}}`)
	s.run("numeric", "runs")
	s.approve("numeric", 3, "")
}

// updateOnline makes an online update the champion, by way of a rollback.
func (s *server) updateOnline() {
	s.run("linear", "updates")
	s.do(validator, "PUT /models/linear/policy", `{"approvals": 2, "gates": {"min_auc": 0.55, "signs": {"dti": "positive"}}}`)
	s.approve("linear", 2, `, "conditions": "Review it in six months."`)
	s.review("validator-2", "linear", 2, `"decision": "approve", "override": "The book is thin."`)
	s.do(modeller, "PUT /models/linear/aliases/champion", `{"version": 2}`)
	s.do(modeller, "POST /models/linear/aliases/champion/rollback", "")
	s.do(modeller, "PUT /models/linear/aliases/previous", `{"version": 1}`)
	s.do(modeller, "PUT /models/linear/aliases/champion", `{"version": 2}`)
}

// retrainOnSchedule fires a schedule for a routine retrain, then with nothing new, then for a version that is held.
func (s *server) retrainOnSchedule() {
	fire := func() {
		s.sql("UPDATE experiments SET next_firing = now() WHERE name = 'woe'")
		s.awaitNone("experiments WHERE next_firing <= now()")
		s.awaitJobs()
	}
	s.do(validator, "PUT /models/woe/policy", `{"routine": {"approve": true, "alias": "champion"}, "gates": {"champion": "any"}}`)
	fire()
	fire()
	s.save("woe", "scorecard: {points: 500, pdo: 40}\n")
	fire()
	s.save("numeric", monthly)
	s.do(modeller, "POST /experiments/numeric/pause", "")
}

// failAndCancel leaves two runs with no result.
func (s *server) failAndCancel() {
	s.save("trees", "rows: {from: 2030-01}\n")
	s.run("trees", "runs")
	s.save("trees", "")
	var run struct{ ID int }
	s.do(modeller, "POST /experiments/trees/runs", "", &run)
	s.do(modeller, fmt.Sprint("POST /runs/", run.ID, "/cancel"), "")
}
