package api_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/fresh"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/internal/registry"
)

const (
	twoRecords = `[{"loan_id": "a", "dti": 45.5, "purpose": "car"}, {"loan_id": "b", "dti": null, "purpose": "NaN"}]`
	scoreTwo   = `{"records": ` + twoRecords + `}`
)

func sendCSV(c apitest.Client, text string) apitest.Reply {
	return c.Send("POST "+champion+"/score", text, "Content-Type", "text/csv; charset=utf-8")
}

func TestEveryProtocolGivesTheSameScores(t *testing.T) {
	f := newFixture(t)
	f.promote()
	client := f.as[access.Client]
	var want serving.Scores
	client.Expect(200, "POST "+champion+"/score", scoreTwo, &want)

	// The shapes are those of pandas' to_dict and of MLflow's scoring server.
	for _, body := range []string{
		`{"dataframe_records": ` + twoRecords + `}`, `{"instances": ` + twoRecords + `}`, `{"inputs": ` + twoRecords + `, "params": null}`,
		`{"dataframe_split": {"index": [0, 1], "data": [["car", 45.5], ["NaN", NaN]], "columns": ["purpose", "dti"]}}`,
	} {
		var got struct{ Predictions []float64 }
		reply := client.Expect(200, "POST "+champion+"/invocations", body, &got)
		if !slices.Equal(got.Predictions, []float64{want.Results[0].Prediction, want.Results[1].Prediction}) || reply.Header.Get("Ballast-Version") != "1" {
			t.Errorf("%s: got %s", body, reply.Body)
		}
	}
	var whole struct{ Predictions []model.Result }
	client.Expect(200, "POST "+champion+"/invocations", `{"params": {"reasons": true}, "instances": `+twoRecords+`}`, &whole)
	if reasons := whole.Predictions[0].Reasons; len(reasons) == 0 || !slices.Equal(reasons, want.Results[0].Reasons) {
		t.Errorf("got %+v", whole)
	}

	reply, first := sendCSV(client, "purpose,dti,loan_id,extra\ncar,45.5,a,1\nyacht,,b,x\n"), want.Results[0]
	row := strings.Join([]string{"\na", table.FormatNumber(first.Prediction), table.FormatNumber(*first.Score), first.Grade, first.Reasons[0].Text}, ",")
	if !strings.Contains(reply.Body, row) || reply.Header.Get("Ballast-Sha256") != want.SHA256 ||
		!slices.Contains(reply.Header.Values("Ballast-Warning"), "purpose has a level that was not seen in development (1 of 2 rows)") {
		t.Errorf("got %+v, want the row %q", reply, row)
	}

	for format, mark := range map[string]string{"sql": "SELECT", "pmml": "<PMML", "scorecard": "points"} {
		if reply := client.Expect(200, "GET "+champion+"/export?format="+format, ""); !strings.Contains(reply.Body, mark) {
			t.Errorf("%s: got %.200s", format, reply.Body)
		}
	}
	file := client.Expect(200, "GET "+champion+"/export?format=json", "")
	if fmt.Sprintf("%x", sha256.Sum256([]byte(file.Body))) != want.SHA256 || file.Header.Get("Content-Disposition") != "attachment; filename=pd-1.json" {
		t.Errorf("model.json is not as it was reviewed: %v", file.Header)
	}
}

func TestBadBatchesAreRefusedAndNoApplicantIsLoggedOrStored(t *testing.T) {
	f := newFixture(t)
	f.promote()
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	client := f.as[access.Client]
	const record, file = `{"loan_id": "hush", "dti": 77.125, "purpose": "hush"}`, "loan_id,dti,purpose\nhush,77.125,hush\n"
	for _, c := range []struct {
		route, body string
		status      int
		words       string
	}{
		{"score", `{"records": [` + record + `]}`, 200, "warnings"},
		{"score", "\uFEFF" + `{"records": [` + record + `]}`, 200, "warnings"},
		{"score", `{"records": []}`, 200, `"results":[]`},
		{"score", `{"records": [` + record + `, hush]}`, 422, "at byte 69"},
		{"score", `{"records": [` + record, 422, "not JSON"},
		{"score", `{"records": [` + record + `]}}`, 422, "not JSON"},
		{"score", `{"records": ["hush"]}`, 422, "one JSON object"},
		{"score", file, 422, "text/csv"},
		{"invocations", `{"instances": [{"dti": "hush", "purpose": "hush"}]}`, 422, "must be a number"},
		{"invocations", `{"instances": [[77.125, "hush"]]}`, 422, "NAME"},
		{"invocations", `{"instances": [], "dataframe_records": []}`, 422, "one of"},
		{"invocations", `{"dataframe_split": {"data": [[77.125, "hush"]]}}`, 422, "columns"},
		{"invocations", `{"dataframe_split": {"columns": ["dti"], "data": [[77.125, "hush"]]}}`, 422, "data[0] has 2 values"},
		{"invocations", `{"dataframe_split": {"columns": ["dti", "dti"], "data": []}}`, 422, "twice"},
		{"invocations", `{"instances": [` + strings.Repeat("{},", serving.MaxRecords) + `{}]}`, 413, "batches"},
	} {
		if reply := client.Send("POST "+champion+"/"+c.route, c.body); reply.Status != c.status || !strings.Contains(reply.Body, c.words) {
			t.Errorf("%.100s: got %d %s", c.body, reply.Status, reply.Body)
		}
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, file)
	packer.Close()
	for text, status := range map[string]int{
		file: 200, file + "hush,hush,hush\n": 422, "dti\n77.125\n": 422, packed.String(): 422, file + strings.Repeat("a,1,car\n", serving.MaxRows): 413,
	} {
		if reply := sendCSV(client, text); reply.Status != status {
			t.Errorf("%.100q: got %d %.200s", text, reply.Status, reply.Body)
		}
	}
	if pgtest.Count(t, f.pool, "(SELECT schema_to_xml('public', true, false, '')::text) s(x) WHERE x ~ 'hush|>77\\.125<'") > 0 {
		t.Error("the database holds an applicant's data")
	}

	// With its state unknown, an approved model is not served, and the fault is logged.
	pgtest.Exec(t, f.pool, "ALTER TABLE audit_head RENAME TO away")
	client.Expect(503, "POST "+champion+"/score", `{"records": [`+record+`]}`)
	if text := log.String(); !strings.Contains(text, "a request failed") || strings.Contains(text, "hush") || strings.Contains(text, "77.125") || strings.Contains(text, client.Token) {
		t.Errorf("the log is %s", text)
	}
}

func TestAChangeHoldsFromTheNextRequestOnAnotherServer(t *testing.T) {
	f := newFixture(t)
	other, client := f.serve(t)
	staff, validator := client, f.as[access.Validator]
	client.Token, staff.Token = f.as[access.Client].Token, validator.Token
	staff.Expect(200, "POST /models/pd/versions/1/score", scoreTwo)
	client.Expect(403, "POST /models/pd/versions/1/score", scoreTwo) // although it is now cached
	f.promote()
	f.as[access.Modeller].Expect(200, "PUT /experiments/pd", strings.Replace(smallSpec, "unpenalized", "ridge, lambda: [0.01]", 1))
	f.run(t, "2")
	validator.Expect(201, "POST /models/pd/versions/2/reviews", approval)

	// Other requests keep queries in flight, and the cache full.
	load, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	defer others.Wait()
	defer stop()
	for range 4 {
		others.Go(func() {
			for token := f.as[access.Client].Token; load.Err() == nil; {
				ctx := fresh.Share(load)
				by, _ := other.Auth.Authenticate(ctx, token)
				_, _ = other.Serving.Ready(ctx, by, registry.Ref{Model: "pd", Alias: "champion"})
			}
		})
	}
	for _, version := range slices.Repeat([]int{1, 2}, 20) {
		validator.Expect(200, "PUT "+champion, fmt.Sprintf(`{"version": %d}`, version))
		var got serving.Scores
		if client.Expect(200, "POST "+champion+"/score", scoreTwo, &got); got.Version != version {
			t.Errorf("version %d answered after the move to %d", got.Version, version)
		}
	}
	validator.Expect(201, "POST /models/pd/versions/2/reviews", `{"decision": "revoke", "comment": "Unsound."}`)
	client.Expect(410, "POST "+champion+"/score", scoreTwo)
	client.Expect(410, "GET "+champion+"/ping", "")
	client.Expect(410, "GET "+champion+"/export?format=sql", "")

	client.Expect(200, "POST /models/pd/versions/1/score", scoreTwo)
	f.as[access.Admin].Expect(204, "DELETE /users/client-1/tokens/default", "")
	client.Expect(401, "POST /models/pd/versions/1/score", scoreTwo)
}

func TestAnApprovalLapsesWithNoRunnerAndNoChange(t *testing.T) {
	f := newFixture(t)
	f.promote()
	client, end := f.as[access.Client], time.Now().Add(500*time.Millisecond).Truncate(time.Microsecond) // sooner than a cached version is read again anyway
	pgtest.Exec(t, f.pool, "UPDATE model_versions SET expires_at = '"+end.Format(time.RFC3339Nano)+"'")
	if reply := client.Send("POST /models/pd/versions/1/score", scoreTwo); reply.Status != 200 && time.Now().Before(end) {
		t.Errorf("before its end: %+v", reply)
	}
	time.Sleep(time.Until(end))
	client.Expect(410, "POST /models/pd/versions/1/score", scoreTwo)
}

func TestAnAliasMoveReachesAWebhook(t *testing.T) {
	f, bodies := newFixture(t), make(chan []byte, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer receiver.Close()
	f.as[access.Admin].Expect(201, "PUT /webhooks/moves", `{"url": "`+receiver.URL+`", "events": ["alias.moved"]}`)
	f.promote()
	defer f.work(t)()
	select {
	case body := <-bodies:
		if !bytes.Contains(body, []byte(`"alias":"champion"`)) {
			t.Errorf("got %s", body)
		}
	case <-time.After(time.Minute):
		t.Error("nothing was delivered")
	}
}

func TestAnAdminWhoActsAsAValidatorShowsInTheAuditLog(t *testing.T) {
	f := newFixture(t)
	borrowed := f.nobody
	f.as[access.Admin].Expect(201, "POST /users/validator-1/tokens", `{"name": "spare"}`, &borrowed)
	borrowed.Expect(201, "POST /models/pd/versions/1/reviews", approval)
	for _, entry := range []string{
		"action = 'token.created' AND actor = 'admin-1' AND subject = 'users/validator-1' AND detail->>'token' = '7'",
		"action = 'version.approved' AND actor = 'validator-1' AND detail->>'credential' = 'token 7, issued by admin-1'",
	} {
		if pgtest.Count(t, f.pool, "audit_log WHERE "+entry) != 1 {
			t.Errorf("no entry has %s", entry)
		}
	}
}

func TestScoringGoesOnWhileOtherRequestsHoldEveryConnection(t *testing.T) {
	f := newFixture(t)
	f.promote()
	holder, err := f.pool.Begin(t.Context())
	if err == nil {
		_, err = holder.Exec(t.Context(), "SELECT FROM audit_head FOR UPDATE")
	}
	if err != nil {
		t.Fatal(err)
	}
	var changes sync.WaitGroup
	connections := int(f.pool.Config().MaxConns)
	for i := range connections {
		changes.Go(func() {
			f.as[access.Admin].Expect(201, "POST /users", fmt.Sprintf(`{"name": "u%d", "roles": ["viewer"]}`, i))
		})
	}
	for pgtest.Count(t, f.pool, "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") < connections {
		time.Sleep(20 * time.Millisecond)
	}
	reply := f.as[access.Client].Send("POST "+champion+"/score", `{"records": [{"dti": 20, "purpose": "car"}]}`)
	if err := holder.Rollback(t.Context()); err != nil || reply.Status != 200 {
		t.Errorf("got %d: %s, %v", reply.Status, reply.Body, err)
	}
	changes.Wait()
}
