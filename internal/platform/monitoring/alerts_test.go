package monitoring_test

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/monitoring"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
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
	n := s.retrain()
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
	if n := pgtest.Count(t, s.pool, "red_outcome_alerts WHERE model = 'pd' AND version = 1"); n != 1 {
		t.Errorf("the registry is shown %d red alerts", n)
	}

	entries := pgtest.Count(t, s.pool, "audit_log")
	s.check(s.Monitoring.Check(t.Context(), "pd"))
	if pgtest.Count(t, s.pool, "audit_log") != entries || len(s.report().Months) != 2 {
		t.Error("a repeated job changed something")
	}

	s.modeller.Expect(404, "GET /alerts?model=pdd", "")

	s.modeller.Expect(201, appendLoans+"&confirm=true", loans(january, january+1, 0))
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

// red has a champion with a red alert on January and February, whose number is 1.
func red(t *testing.T) *server {
	s := serving(t)
	s.modeller.Expect(201, appendLoans, loans(january, january+1, 0.9))
	s.report()
	s.wantAlerts("", "calibration red 2024-01 2024-02")
	return s
}

func TestEveryCommentIsKeptAndARedAlertWaitsForSomeoneIndependent(t *testing.T) {
	s := red(t)
	acknowledge := func(by apitest.Client, comment string) (a monitoring.Alert) {
		by.Expect(200, "POST /alerts/1/acknowledge", `{"comment": "`+comment+`"}`, &a)
		return a
	}
	acknowledge(s.modeller, "It is noise.")
	acknowledge(s.modeller, "It is noise.") // a double click
	// Becoming a validator does not make the author independent.
	author := access.User{Name: "modeller-1", Roles: []string{access.Modeller, access.Validator}}
	a, err := s.Monitoring.Acknowledge(t.Context(), author, 1, monitoring.Acknowledgement{Comment: "Truly."})
	if err != nil || a.AcknowledgedBy != "" || !a.Waiting {
		t.Errorf("the author has settled it: %+v, %v", a, err)
	}
	borrowed := access.User{Name: "validator-1", Roles: []string{access.Validator}, Issuers: []string{author.Name}}
	if may, err := s.Monitoring.MayAcknowledge(t.Context(), borrowed, a); may || err != nil {
		t.Errorf("a token that the author issued may settle it: %v", err)
	}
	// Nor does the author's own restatement take it off the list.
	s.modeller.Expect(201, appendLoans+"&confirm=true", loans(january, january+1, 0))
	s.report()
	var attention struct{ Alerts []monitoring.Alert }
	s.validator.Expect(200, "GET /attention", "", &attention)
	if len(attention.Alerts) != 1 || attention.Alerts[0].Ongoing {
		t.Errorf("an alert that has ended must still wait: %+v", attention)
	}

	acknowledge(s.validator, "The first extract was wrong.")
	a = acknowledge(s.modeller, "Agreed.")
	var said []string
	for _, c := range a.Comments {
		said = append(said, c.Author+": "+c.Comment)
	}
	want := []string{"modeller-1: It is noise.", "modeller-1: Truly.", "validator-1: The first extract was wrong.", "modeller-1: Agreed."}
	if !slices.Equal(said, want) || a.AcknowledgedBy != "validator-1" || a.Comment != "The first extract was wrong." || a.Waiting {
		t.Errorf("got %+v", a)
	}
	if n := pgtest.Count(t, s.pool, "audit_log WHERE action IN ('alert.commented', 'alert.acknowledged')"); n != len(want) {
		t.Errorf("%d audit entries for %d comments", n, len(want))
	}
	s.wantAlerts("unacknowledged=true")
	s.modeller.Expect(404, "POST /alerts/99/acknowledge", "")
}

func TestOnlyNewerDataClearsAnAlert(t *testing.T) {
	s := red(t)
	const replace = "POST /datasets/loans/versions?confirm=true&time=issued"
	for what, upload := range map[string][2]string{
		"data that stops short": {replace, loans(january-12, january-1, 0)},
		"an earlier extract":    {replace, loans(january-12, january, 0)},
	} {
		s.modeller.Expect(201, upload[0], upload[1])
		if r := s.report(); r.Level != monitoring.Red || len(r.Months) != 2 || !strings.Contains(r.Note, "older") {
			t.Errorf("after %s: %+v", what, r)
		}
		s.wantAlerts("ongoing=true", "calibration red 2024-01 2024-02")
	}
	s.promote(s.retrain())
	s.report()
	s.wantAlerts("ongoing=true", "calibration red 2024-01 2024-02")

	s.modeller.Expect(201, replace, loans(january-12, january+2, 0))
	s.report()
	s.wantAlerts("ongoing=true")
	s.wantAlerts("", "calibration red 2024-01 2024-02")
}

// Outcomes take three months, and a new version is promoted each month, so none is in use when its loans mature.
func TestWhatWasServedIsJudgedOnceItHasBeenReplaced(t *testing.T) {
	s := newServer(t, "pd")
	const wait, turn = 3, 2 // risk rises from the third month
	extract := func(now table.Month) {
		text := loans(january-15, min(now, january+turn-1), 0)
		if now >= january+turn {
			_, later, _ := strings.Cut(loans(january+turn, now, 0.9), "\n")
			text += later
		}
		s.modeller.Expect(201, "POST /datasets/loans/versions?time=issued", text)
	}
	extract(january - 1)
	s.modeller.Expect(201, "PUT /experiments/pd", `{name: pd, dataset: loans, outcome: {column: bad, known_after_months: 3},
		columns: {time: issued}, validation: {folds: 2, holdout_months: 3}, grid: {method: unpenalized}}`)
	const months = 8
	for now := january; now < january+months; now++ {
		s.promote(s.retrain())
		extract(now)
		s.report()
	}

	var record monitoring.TrackRecord
	s.validator.Expect(200, "GET "+s.champion()+"/track-record", "", &record)
	if len(record.Months) != months {
		t.Fatalf("got %+v", record)
	}
	for i, m := range record.Months {
		if m.Month != january+table.Month(i) || m.Version != i+1 || (m.Outcomes != nil) != (i < months-wait) {
			t.Fatalf("month %d: got %+v", i, m)
		}
		if m.Outcomes == nil {
			continue
		}
		extra := 0.0
		if i >= turn {
			extra = 0.9
		}
		want := s.scoreAgain(m.Version, loans(m.Month, m.Month, extra))
		got := [3]float64{*m.Outcomes.Predicted, *m.Outcomes.Observed, *m.Outcomes.Value}
		if !floats.EqualApprox(got[:], want[:], 1e-6) {
			t.Errorf("%s: predicted, observed and AUC are %v, want %v", m.Month, got, want)
		}
	}
	ongoing := s.alerts("ongoing=true")
	if len(ongoing) != 1 || ongoing[0].Level != monitoring.Red || ongoing[0].Until != "2024-05" || !slices.Contains(ongoing[0].Versions, 5) {
		t.Errorf("the rise in risk must be one red alert, across versions: %+v", ongoing)
	}
	if n := pgtest.Count(t, s.pool, "red_outcome_alerts WHERE version = 5"); n != 1 {
		t.Errorf("the registry is shown %d red alerts on a replaced version", n)
	}
}

// scoreAgain works out a file's mean PD, bad rate and AUC from a version's own scores, by counting pairs.
func (s *server) scoreAgain(version int, file string) [3]float64 {
	_, m, err := s.Registry.Open(s.t.Context(), access.User{Roles: []string{access.Viewer}}, registry.Ref{Model: s.name, Version: version})
	s.check(err)
	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	s.check(err)
	byOutcome := map[string][]float64{}
	for _, row := range rows[1:] {
		results, err := m.ScoreRecords([]map[string]any{{"dti": json.Number(row[1]), "purpose": row[2]}})
		s.check(err)
		byOutcome[row[3]] = append(byOutcome[row[3]], results[0].Prediction)
	}
	bads, goods := byOutcome["1"], byOutcome["0"]
	ordered := 0.0
	for _, bad := range bads {
		for _, good := range goods {
			ordered += float64(cmp.Compare(bad, good)+1) / 2
		}
	}
	n := float64(len(rows) - 1)
	return [3]float64{(floats.Sum(bads) + floats.Sum(goods)) / n, float64(len(bads)) / n, ordered / float64(len(bads)*len(goods))}
}

func TestAlertsAreRankedByHarm(t *testing.T) {
	s := serving(t)
	pgtest.Exec(t, s.pool, `INSERT INTO alerts (model, version, alias, kind, variable, level, since, until, message, ongoing)
		SELECT 'pd', 1, '', kind, '', level, '', '', '', ongoing FROM (VALUES ('calibration', 'red', true), ('csi', 'red', true),
			('performance', 'amber', true), ('psi', 'amber', true), ('data', 'red', false)) a (kind, level, ongoing)`)
	var kinds []string
	for cursor := new(""); cursor != nil; {
		var found page.Of[monitoring.Alert]
		s.modeller.Expect(200, "GET /alerts?order=harm&limit=2&cursor="+*cursor, "", &found)
		for _, a := range found.Items {
			kinds = append(kinds, a.Kind)
		}
		cursor = found.Next
	}
	if want := []string{"calibration", "csi", "performance", "psi", "data"}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}

func TestARevokedChampionIsTheFirstThingThatNeedsAttention(t *testing.T) {
	s := red(t)
	s.validator.Expect(201, "POST "+s.version(1)+"/reviews", `{"decision": "revoke", "comment": "It underrates risk."}`)
	const want = `"stopped":[{"model":"pd","alias":"champion","version":1,"state":"revoked",`
	body := s.modeller.Expect(200, "GET /attention", "").Body
	if at := strings.Index(body, want); at < 0 || at > strings.Index(body, `"alerts":[{`) {
		t.Error(body)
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
					if reply := clients[i].Send("POST "+s.champion()+"/score?confirm=true", string(body)); reply.Status != 200 || process.Flush(t.Context()) != nil {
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
	alert := s.wantAlerts("", "champion psi red 2024-03-02 2024-03-03")[0]
	if !strings.HasPrefix(alert.Message, "Live scores of champion:") || !strings.Contains(alert.Message, "dti has shifted") {
		t.Errorf("the message must name the alias and the input: %s", alert.Message)
	}

	traffic(4, 2, 100)
	if alerts := s.alerts("waiting=true"); len(alerts) != 1 || alerts[0].Kind != "sudden" || alerts[0].ID == alert.ID {
		t.Errorf("a sudden change must replace the alert: %+v", alerts)
	}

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

func TestTheTrackRecordDoesNotDependOnWhenItIsChecked(t *testing.T) {
	s := serving(t)
	s.report()
	// No check is queued while the stamp is this high, as if no runner swept.
	pgtest.Exec(t, s.pool, "UPDATE model_checks SET queued = 1000")
	s.modeller.Expect(201, appendLoans, loans(january, january, 0))
	s.promote(s.retrain())
	s.modeller.Expect(201, appendLoans, loans(january+1, january+1, 0))
	s.check(s.Monitoring.Check(t.Context(), "pd"))

	var record monitoring.TrackRecord
	s.validator.Expect(200, "GET "+s.champion()+"/track-record", "", &record)
	if m := record.Months; len(m) != 2 || m[0].Version != 1 || m[1].Version != 2 {
		t.Errorf("got %+v", record)
	}
}
