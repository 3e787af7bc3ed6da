package monitoring_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/jobs"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// applicants generates records. Their risk rises with dti, whose unit is given.
func applicants(seed uint64, n int, unit float64) []map[string]any {
	random, records := rand.New(rand.NewPCG(seed, 0)), make([]map[string]any, n)
	for i := range records {
		records[i] = map[string]any{"dti": unit * (20 + 5*random.NormFloat64()), "purpose": []any{"car", "home", nil}[random.IntN(3)]}
	}
	return records
}

// loans is a file of 1,000 generated loans a month, with extra log odds of going bad.
func loans(from, to table.Month, extra float64) string {
	var text strings.Builder
	text.WriteString("issued,dti,purpose,bad\n")
	for m := from; m <= to; m++ {
		random := rand.New(rand.NewPCG(uint64(m), 1))
		for _, a := range applicants(uint64(m), 1000, 1) {
			purpose, _ := a["purpose"].(string)
			bad := 0
			if random.Float64() < metrics.Logistic(a["dti"].(float64)/5-6+extra) {
				bad = 1
			}
			fmt.Fprintf(&text, "%s,%v,%s,%d\n", m, a["dti"], purpose, bad)
		}
	}
	return text.String()
}

const appendLoans = "POST /datasets/loans/versions?mode=append&time=issued"

var january = month("2024-01")

// serving has a champion that was tested up to December 2023.
func serving(t *testing.T) *server {
	s := newServer(t, "pd")
	s.modeller.Expect(201, appendLoans, loans(january-12, january-1, 0))
	s.modeller.Expect(201, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: bad, known_after_months: 0},
		columns: {time: issued}, validation: {folds: 2}, grid: {method: unpenalized}}`)
	s.modeller.Expect(202, "POST /experiments/pd/runs", "")
	n := s.finish()
	s.modeller.Expect(409, "POST /experiments/pd/updates", "")
	s.promote(n)
	return s
}

func (s *server) wantAlerts(query string, want ...string) []monitoring.Alert {
	s.t.Helper()
	alerts := s.alerts(query)
	var got []string
	for _, a := range alerts {
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(a.Alias, " ", a.Kind, " ", a.Variable, " ", a.Level, " ", a.Since, " ", a.Until)), " "))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("alerts with %q: got %q, want %q", query, got, want)
	}
	return alerts
}

func TestAnAlertIsRaisedOnceAndFollowsRestatements(t *testing.T) {
	s := serving(t)
	if r := s.report(); r.Level != monitoring.Waiting || !strings.Contains(r.Note, "no month after") {
		t.Errorf("before any new month: %+v", r)
	}
	// A policy that is loosened after approval does not apply.
	s.validator.Expect(200, "PUT /models/pd/policy", `{"monitoring": {"calibration_ratio": 10}}`)
	for m := january; m <= january+1; m++ {
		s.modeller.Expect(201, appendLoans, loans(m, m, 0.9))
		s.report()
	}
	alert := s.wantAlerts("", "calibration red 2024-01 2024-02")[0]
	if !strings.Contains(alert.Message, "2024-02") {
		t.Errorf("the message is not on the latest month: %s", alert.Message)
	}
	id := alert.ID
	if n := pgtest.Count(t, s.pool, "red_outcome_alerts WHERE model = 'pd' AND version = 1"); n != 1 {
		t.Errorf("the registry is shown %d red alerts", n)
	}

	entries := pgtest.Count(t, s.pool, "audit_log")
	for _, again := range []int{2, 3} {
		s.check(s.Monitoring.Worker().Work(t.Context(), &river.Job[jobs.Check]{Args: jobs.Check{Model: "pd", Version: 1, DatasetVersion: again}}))
	}
	if pgtest.Count(t, s.pool, "audit_log") != entries || len(s.report().Months) != 2 {
		t.Error("a late or repeated job changed something")
	}

	var seen monitoring.Alert
	s.validator.Expect(200, fmt.Sprintf("POST /alerts/%d/acknowledge", id), `{"comment": "Asked the data team."}`)
	s.modeller.Expect(200, fmt.Sprintf("POST /alerts/%d/acknowledge", id), "", &seen)
	if seen.AcknowledgedBy != "validator-1" || seen.Comment != "Asked the data team." || !seen.Ongoing {
		t.Errorf("acknowledged: %+v", seen)
	}
	s.wantAlerts("unacknowledged=true")
	s.modeller.Expect(404, "POST /alerts/99/acknowledge", "")
	s.modeller.Expect(404, "GET /alerts?model=pdd", "")

	s.modeller.Expect(201, appendLoans, loans(january, january+1, 0))
	if r := s.report(); r.Level != monitoring.Green {
		t.Errorf("after the correction: %+v", r)
	}
	s.wantAlerts("ongoing=true")
	s.wantAlerts("model=pd", "calibration red 2024-01 2024-02")

	s.modeller.Expect(201, "POST /datasets/loans/versions?confirm=true", strings.Replace(loans(january, january+2, 0), "dti", "debt", 1))
	if r := s.report(); r.Level != monitoring.Red || !strings.Contains(r.Note, `lacks "dti"`) || len(r.Months) != 2 {
		t.Errorf("without an input: %+v", r)
	}
	if alerts := s.alerts("ongoing=true"); len(alerts) != 1 || alerts[0].Kind != "data" {
		t.Errorf("without an input: %+v", alerts)
	}
}

func TestWrongUnitsShowOnTheSameDayAcrossProcesses(t *testing.T) {
	s := serving(t)
	other, otherClient := s.process()
	processes, clients := []*monitoring.Service{s.Monitoring, other.Monitoring}, []apitest.Client{s.client, otherClient}
	// Each process takes 20 records at a time, which alone would be too few.
	traffic := func(day, rounds int, unit float64) {
		var both sync.WaitGroup
		for i, process := range processes {
			process.SetClock(time.Date(2024, 3, day, 12, 0, 0, 0, time.UTC))
			both.Go(func() {
				for round := range rounds {
					body, _ := json.Marshal(map[string]any{"records": applicants(uint64(1000*day+100*i+round), 20, unit)})
					if reply := clients[i].Send("POST "+s.champion()+"/score", string(body)); reply.Status != 200 || process.Flush(t.Context()) != nil {
						t.Error(reply.Body)
					}
				}
			})
		}
		both.Wait()
	}
	traffic(1, 10, 1)
	s.client.Expect(200, "POST "+s.version(1)+"/score", `{"records": [{"dti": 1, "purpose": "car"}]}`)
	s.client.Expect(422, "POST "+s.champion()+"/score", `{"records": [{"dti": 1}]}`)
	s.wantAlerts("")
	traffic(2, 1, 0.01)
	traffic(3, 5, 0.01)
	s.wantAlerts("ongoing=true", "champion csi dti red 2024-03-02 2024-03-03", "champion psi red 2024-03-02 2024-03-03")

	traffic(4, 2, 100)
	s.wantAlerts("ongoing=true", "champion sudden dti red 2024-03-04 2024-03-04", "champion sudden red 2024-03-04 2024-03-04",
		"champion csi dti red 2024-03-02 2024-03-04", "champion psi red 2024-03-02 2024-03-04")

	traffic(5, 0, 1)
	s.client.Send("POST "+s.champion()+"/score", loans(january, january, 0), "Content-Type", "text/csv")
	pgtest.Exec(t, s.pool, "ALTER TABLE live_counts RENAME TO away")
	if s.Monitoring.Flush(t.Context()) == nil {
		t.Error("a flush with no table did not fail")
	}
	pgtest.Exec(t, s.pool, "ALTER TABLE away RENAME TO live_counts")
	s.check(s.Monitoring.Flush(t.Context()))
	s.wantAlerts("ongoing=true")

	var live monitoring.Live
	var days []string
	s.modeller.Expect(200, "GET "+s.champion()+"/monitoring/live", "", &live)
	for _, d := range live.Days {
		days = append(days, fmt.Sprint(d.Day, " ", d.Rows, " ", d.Level))
	}
	if want := []string{"2024-03-01 400 green", "2024-03-02 40 red", "2024-03-03 200 red", "2024-03-04 80 red", "2024-03-05 1000 green"}; !slices.Equal(days, want) {
		t.Errorf("got %q, want %q", days, want)
	}
	if counts := live.Days[2].Counts; len(counts) != 10 || counts[0] != 200 {
		t.Errorf("a hundredth of dti must put every score in the lowest decile: %v", counts)
	}
}
