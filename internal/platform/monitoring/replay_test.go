package monitoring_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/experiments"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func month(text string) table.Month {
	m, _ := table.ParseMonth(text)
	return m
}

// archive is a public file of loans, from which a lender's extracts of the time can be cut.
type archive struct {
	header        []string
	loans         [][]string
	date, outcome string
}

func readArchive(t *testing.T, name, date, outcome string) archive {
	file, err := os.ReadFile(testkit.Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return archive{rows[0], rows[1:], date, outcome}
}

// extract holds the loans of some months as they stood in now: an outcome shows after a year.
func (a archive) extract(now table.Month, wanted func(table.Month) bool, columns ...string) string {
	if columns == nil {
		columns = a.header
	}
	var text bytes.Buffer
	out := csv.NewWriter(&text)
	_ = out.Write(columns)
	date := slices.Index(a.header, a.date)
	for _, loan := range a.loans {
		if m := month(loan[date][:7]); wanted(m) {
			cells := make([]string, len(columns))
			for j, name := range columns {
				if name != a.outcome || m+12 <= now {
					cells[j] = loan[slices.Index(a.header, name)]
				}
			}
			_ = out.Write(cells)
		}
	}
	out.Flush()
	return text.String()
}

// The bad rate of these loans rose from 12.5% in 2002 to 43.5% in 2007.
func TestReplayOfTheSBALoans(t *testing.T) {
	loans := readArchive(t, "sba.csv", "approval_date", "default")
	s := newServer(t, "sba")
	spec, err := os.ReadFile(testkit.Data(t, "../specs/sba.yaml"))
	s.check(err)
	var delivered atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte(`"message"`)) {
			delivered.Add(1)
		}
	}))
	defer receiver.Close()
	s.admin.Expect(201, "PUT /webhooks/risk", `{"url": "`+receiver.URL+`", "events": ["alert.raised"]}`)

	upload := func(now table.Month, mode, text string) {
		const route = "POST /datasets/sba/versions?time=approval_date&id=loan_id&types=rev_line_cr:text&types=low_doc:text"
		recoded := now == month("2005-07") // the code for no franchise changes
		s.modeller.Expect(201, fmt.Sprintf("%s&mode=%s&as_of=%s&confirm=%t", route, mode, now, recoded), text)
	}
	retrain := func() int {
		var e experiments.Experiment
		s.modeller.Expect(200, "GET /experiments/sba", "", &e)
		s.check(s.Experiments.Fire(t.Context(), e.NextFirings[0]))
		return s.finish()
	}
	// Before June 2005 the folds find no signal, and the model is an intercept alone.
	first, last := month("2005-06"), month("2008-12")
	upload(first, "replace", loans.extract(first, func(m table.Month) bool { return m >= month("2000-01") && m <= first }))
	s.modeller.Expect(201, "PUT /experiments/sba", string(spec)+"\nschedule: {cron: '0 2 1 6,12 *'}\n")
	s.promote(retrain())
	if fits := s.modeller.Expect(200, "GET /runs/1/files/fits.csv", "").Body; !strings.Contains(fits, ",final,2002-04,2004-03,") {
		t.Fatalf("the champion was not fitted on the two years from April 2002: %s", fits[len(fits)-200:])
	}

	var report monitoring.Report
	var latest int
	for now := first + 1; now <= last; now++ {
		// A month matures by being sent again whole, or by a file of its outcomes.
		whole := now%2 == 0
		upload(now, "append", loans.extract(now, func(m table.Month) bool { return m == now || whole && m == now-12 }))
		if !whole {
			s.modeller.Expect(201, "POST /datasets/sba/versions?mode=update&as_of="+now.String(),
				loans.extract(now, func(m table.Month) bool { return m == now-12 }, "loan_id", "default"))
		}
		report = s.report()
		n := len(report.Months)
		if m := report.Months; m[0].Month != month("2004-07") || m[n-1].Month != now || m[n-1].Score.Index == nil || m[n-12].Outcomes != nil || m[n-13].Outcomes == nil {
			t.Fatalf("in %s, drift must reach that month and outcomes the year before: %+v", now, report)
		}
		if (now-first)%6 == 0 {
			if latest != 0 {
				s.validator.Expect(201, "POST "+s.version(latest)+"/reviews", `{"decision": "reject", "comment": "The champion stays."}`)
			}
			latest = retrain()
		}
	}

	for _, m := range report.Months[:len(report.Months)-12] {
		c := m.Outcomes.Calibration
		if m.Month >= month("2006-01") && (c.Portfolio.Level != monitoring.Red || m.Level != monitoring.Red) || m.Month <= month("2004-08") && c.Level == monitoring.Red {
			t.Errorf("%s is %s, with %.3f bad where %.3f was predicted", m.Month, c.Level, *c.Portfolio.Observed, *c.Portfolio.Predicted)
		}
	}
	all := s.alerts("")
	s.logAlerts(all)
	red := slices.DeleteFunc(s.alerts("ongoing=true"), func(a monitoring.Alert) bool { return a.Kind != "calibration" && a.Kind != "performance" })
	if len(red) != 1 || red[0].Level != "red" || red[0].Since > "2006-01" || red[0].Until != "2007-12" || report.Level != monitoring.Red {
		t.Fatalf("the champion is %s, and two red years must be one alert: %+v", report.Level, red)
	}
	s.await("the webhooks", func() bool { return int(delivered.Load()) == len(all) })
	if n := pgtest.Count(t, s.pool, "audit_log WHERE action = 'alert.raised'"); n != len(all) {
		t.Errorf("%d audit entries for %d alerts", n, len(all))
	}

	// An online update mends the calibration, and still waits for a person.
	s.validator.Expect(200, "PUT /models/sba/policy", `{"routine": {"approve": true, "alias": "champion"}}`)
	s.modeller.Expect(202, "POST /experiments/sba/updates", "")
	var update, served registry.Version
	s.modeller.Expect(200, "GET "+s.version(s.finish()), "", &update)
	s.client.Expect(200, "GET "+s.champion(), "", &served)
	if update.State != registry.Pending || update.Lineage.Parent != 1 || served.Version != 1 {
		t.Fatalf("the update is %s with parent %d, and version %d is served", update.State, update.Lineage.Parent, served.Version)
	}
	var evidence gates.Evidence
	s.validator.Expect(200, "GET "+s.version(update.Version)+"/evidence", "", &evidence)
	t.Logf("%s %+v", evidence.Champion, evidence.Holdout.Ratio)
	if ratio := evidence.Holdout.Ratio.Value; len(evidence.Variables) == 0 || ratio > 1.5 {
		t.Errorf("the update has %d variables, and %.2f times the bads that it expects", len(evidence.Variables), ratio)
	}
	if html := s.modeller.Expect(200, fmt.Sprint("GET /runs/", update.Lineage.Run, "/files/report.html"), "").Body; !strings.Contains(html, "has jumped") {
		t.Error("the report does not flag the jump in risk")
	}

	s.promote(update.Version)
	if r := s.report(); r.Months[0].Month != month("2008-01") || pgtest.Count(t, s.pool, "red_outcome_alerts WHERE version = 1") != 1 {
		t.Errorf("the new champion is checked from %s, and the alert on what was served must stand: %+v", r.Months[0].Month, s.alerts("ongoing=true"))
	}
	if verdict := s.admin.Expect(200, "GET /audit/verify", "").Body; !strings.Contains(verdict, `"ok":true`) {
		t.Error(verdict)
	}
}

func (s *server) logAlerts(alerts []monitoring.Alert) {
	s.t.Logf("%d alerts", len(alerts))
	for _, a := range slices.Backward(alerts) {
		s.t.Logf("%s, %s to %s, versions %v: %s", a.Level, a.Since, a.Until, a.Versions, a.Message)
	}
}

var encoding = flag.String("encoding", "woe", "of the models in the replay of Lending Club")

// The last 18 months of Lending Club's loans, with a retrain and a promotion before each.
func TestReplayOfLendingClub(t *testing.T) {
	loans := readArchive(t, "lending_club.csv", "issue_d", "bad")
	s := newServer(t, "lc")
	upload := func(now table.Month, wanted func(table.Month) bool) {
		s.modeller.Expect(201, "POST /datasets/lc/versions?mode=append&confirm=true&time=issue_d&id=loan_id&as_of="+now.String(), loans.extract(now, wanted))
	}
	first, last := month("2010-07"), month("2011-12")
	upload(first-1, func(m table.Month) bool { return m < first })
	s.modeller.Expect(201, "PUT /experiments/lc", `{name: lc, dataset: lc, outcome: {column: bad, known_after_months: 12},
				columns: {time: issue_d, id: loan_id, region: addr_state}, validation: {folds: 3, holdout_months: 6}, grid: {method: lasso},
				features: {exclude: [grade, sub_grade, int_rate, installment, earliest_cr_line], encoding: `+*encoding+`}}`)
	for now := first; now <= last; now++ {
		s.promote(s.retrain())
		upload(now, func(m table.Month) bool { return m == now || m == now-12 })
		s.report()
	}

	var record monitoring.TrackRecord
	s.validator.Expect(200, "GET "+s.champion()+"/track-record", "", &record)
	if m := record.Months; len(m) != 18 || m[5].Version != 6 || m[5].Outcomes == nil || m[6].Outcomes != nil {
		t.Errorf("the first six versions must have been judged on their own months: %+v", record)
	}
	alerts := s.alerts("")
	s.logAlerts(alerts)
	// The book does change in this time: it doubles, and gains five-year loans.
	if len(alerts) > 16 || len(s.alerts("ongoing=true")) > 2 {
		t.Error("there are too many alerts to read")
	}
}
