package main

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/results"
)

func TestTheMonthlyRoundOnAServer(t *testing.T) {
	admin, _ := serve(t, t.TempDir())
	t.Setenv("BALLAST_SERVER", admin.URL)
	t.Setenv("BALLAST_TOKEN", admin.NewUser("modeller").Token)
	validator := "--token-file=" + save(t, "token", admin.NewUser("validator").Token+"\n")
	client := "--token=" + admin.NewUser("client").Token
	loans, out, evidence := generatedLoans(t, 6000), filepath.Join(t.TempDir(), "new"), t.TempDir()
	const spec = "{name: pd, dataset: loans, outcome: {column: default, known_after_months: 12}, columns: {id: loan_id, time: issued}, " +
		"features: {include: [dti, purpose]}, validation: {folds: 2}, grid: [{method: unpenalized}]}"
	id := csvColumn(t, contents(t, loans), "loan_id")[0]
	outcomes, model := save(t, "outcomes.csv", "loan_id;dti\n"+id+";3,5\n"), filepath.Join(t.TempDir(), "model.json")
	renamed := save(t, "renamed.csv", "loan_id,ratio\n"+id+",12\n")
	fractions := save(t, "fractions.csv", "dti,purpose\n"+strings.Repeat("0.25,car\n", 40))

	for _, step := range []struct {
		line  []string
		code  int
		words string
	}{
		{[]string{"upload", "loans", loans, client}, exitFailed, "needs the role modeller"},
		{[]string{"upload", "loans", loans, "--time=issued", "--as-of=2026-01"}, 0, "Version 1 of loans has 6,000 rows.\nIt adds 20"},
		{[]string{"upload", "loans", loans, "--mode=append", "--as-of=2026-01"}, 0, "Nothing changed"},
		{[]string{"upload", "loans", outcomes, "--mode=update", "--id=loan_id", "--delimiter=;", "--decimal=,", "--types=dti=number"}, 0, "Version 2"},
		{[]string{"upload", "loans", save(t, "narrow.csv", "issued\n2025-12-01\n"), "--mode=append"}, exitFailed, "--confirm"},
		{[]string{"upload", "loans", renamed, "--mode=update", "--preview"}, exitFailed, `"ratio" is new`},
		{[]string{"upload", "loans", renamed, "--mode=update", "--preview", "--rename=ratio:dti"}, 0, "would make a version"},
		{[]string{"revert", "loans", "1"}, 0, "Version 3 of loans has 6,000 rows"},
		{[]string{"apply", "--check", save(t, "spec.yaml", strings.Replace(spec, "12", "600", 1))}, exitFailed, "no month is mature"},
		{[]string{"apply", "--check", save(t, "spec.yaml", spec)}, 0, "The spec is sound"},
		{[]string{"upload", "a/b", loans}, exitFailed, "not a valid name"},
		{[]string{"start", "pd"}, exitFailed, "no experiment"},
		{[]string{"apply", save(t, "spec.yaml", spec)}, 0, "pd is at revision 1"},
		{[]string{"spec", "pd"}, 0, spec},
		{[]string{"start", "pd", "--no-wait"}, 0, "1\n"},
		{[]string{"wait", "1", "--out", out}, 0, "Version 1 of pd is pending"},
		{[]string{"promote", "pd", "1"}, exitFailed, "approved"},
		{[]string{"review", "pd", "1", validator}, 0, "AUC"},
		{[]string{"review", "pd", "1", validator}, 0, "Finding (stale_holdout)"},
		{[]string{"review", "pd", "1", "--out", evidence, validator}, 0, "/models/pd/versions/1\n"},
		{[]string{"review", "pd", "1", "approve", "--out", evidence, validator}, exitFailed, "before the decision"},
		{[]string{"review", "pd", "1", "--comment=Sound.", validator}, exitFailed, "needs a decision"},
		{[]string{"review", "pd", "1", validator}, 0, "give --basis "},
		{[]string{"review", "pd", "1", "approve", "--basis=earlier", validator}, exitFailed, "changed since you read it"},
		{[]string{"raise", "pd", "A gap", "--severity=high", "--owner=A team", "--due=" + time.Now().Format(time.DateOnly), validator}, 0, "Finding 1"},
		{[]string{"review", "pd", "1", "approve", "--comment=Sound.", validator}, exitFailed, "needs an override (Open high finding)"},
		{[]string{"review", "pd", "1", "approve", "--override=It is small on purpose.", validator}, 0, "is approved"},
		{[]string{"alerts", "pd"}, 0, "no alerts"},
		{[]string{"promote", "pd", "1"}, 0, "champion of pd is version 1"},
		{[]string{"review", "pd", "1", validator}, 0, "is approved.\nThat was by override of: Open high finding."},
		{[]string{"review", "pd", "1", validator}, 0, "It is behind: champion.\n  failed  "},
		{[]string{"rollback", "pd"}, exitFailed, "no version before 1"},
		{[]string{"fetch", "pd", "--out", model, client}, 0, "Version 1 of pd"},
		{[]string{"score", model, "--data", fractions}, exitFailed, "send them again with --confirm"},
		{[]string{"score", model, "--data", fractions, "--confirm"}, 0, "prediction"},
		{[]string{"fetch", "pd", "--version=1", "--format=sql", client}, 0, "SELECT"},
		{[]string{"start", "pd", "--update"}, exitFailed, "no month has left the holdout"},
		{[]string{"alerts", "dp"}, exitFailed, "dp"},
		{[]string{"track-record", "dp"}, exitFailed, "dp"},
		{[]string{"acknowledge", "7"}, exitFailed, "no alert 7"},
		{[]string{"review", "pd", "1", "revoke", validator}, exitFailed, "--comment"},
		{[]string{"review", "pd", "1", "revoke", "--comment=Unsound.", validator}, 0, "is revoked"},
		{[]string{"fetch", "pd", "--out", model, client}, exitFailed, "revoked"},
		{[]string{"apply", save(t, "spec.yaml", strings.Replace(spec, "12", "600", 1))}, 0, "revision 2.\nIt differs from revision 1 in outcome.known_after_months."},
		{[]string{"start", "pd"}, exitFailed, "run 3 failed"},
		{[]string{"fetch", "pd", "--token="}, exitFailed, "BALLAST_TOKEN"},
		{[]string{"fetch", "pd", "--server=nowhere"}, exitFailed, "https://HOST"},
	} {
		if got := invoke(t, step.line...); got.code != step.code || !strings.Contains(got.stdout+got.stderr, step.words) {
			t.Errorf("%v: got %+v, want %q", step.line, got, step.words)
		}
	}
	for _, dir := range []string{out, evidence} {
		if contents(t, model) != contents(t, filepath.Join(dir, results.Model)) {
			t.Errorf("the fetched model is not the one in %s", dir)
		}
	}
}

func TestWaitingOutlastsARestart(t *testing.T) {
	var polls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		switch polls.Add(1) {
		case 1:
			_, _ = w.Write([]byte(`{"state": "running"}`))
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = w.Write([]byte(`{"state": "cancelled", "finished_at": "2025-01-01T00:00:00Z"}`))
		}
	}))
	defer server.Close()
	if got := invoke(t, "wait", "7", "--server", server.URL, "--token=t"); got.code != exitFailed || !strings.Contains(got.stderr, "run 7 was cancelled") {
		t.Errorf("got %+v", got)
	}
}

func TestAlertsAreListedPastTheFirstPage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(map[string]string{
			"model=pd&order=harm":          `{"items": [{"id": 2, "model": "pd", "version": 3, "level": "red", "since": "2024-02", "ongoing": true, "message": "B."}], "next": "c"}`,
			"cursor=c&model=pd&order=harm": `{"items": [{"id": 1, "model": "pd", "version": 3, "level": "amber", "since": "2024-01", "acknowledged_by": "validator-1", "message": "A."}]}`,
		}[r.URL.RawQuery]))
	}))
	defer server.Close()
	const want = "Alert 2 (red, not green since 2024-02) on version 3 of pd: B.\nAlert 1 (amber, not green since 2024-01, ended, acknowledged by validator-1) on version 3 of pd: A.\n"
	if got := invoke(t, "alerts", "pd", "--all", "--server", server.URL, "--token=t"); got.stdout != want {
		t.Errorf("got %+v", got)
	}
}

func TestTheTrackRecordIsATable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(map[string]string{"/api/v1/models/pd/aliases/champion/track-record": `{"months": [
			{"month": "2024-01", "version": 1, "rows": 900, "level": "red", "psi": 0.02,
				"outcomes": {"predicted": 0.05, "observed": 0.125, "metric": "auc", "value": 0.71}},
			{"month": "2024-02", "version": 2, "rows": 1100, "level": "green", "psi": 0.01}]}`}[r.URL.Path]))
	}))
	defer server.Close()
	got := invoke(t, "track-record", "pd", "--server", server.URL, "--token=t")
	const want = "Month Version Rows Verdict PSI Predicted Observed AUC 2024-01 1 900 red 0.020 5.0% 12.5% 0.710 2024-02 2 1,100 green 0.010"
	if strings.Join(strings.Fields(got.stdout), " ") != want {
		t.Errorf("got %+v", got)
	}
}
