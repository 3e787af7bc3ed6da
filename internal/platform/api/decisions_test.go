package api_test

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/decisions"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/platform/serving"
)

func applicant(id string) string {
	return `{"records": [{"loan_id": ` + id + `, "dti": 39, "purpose": "car", "name": "not an input"}]}`
}

func (f *fixture) logged(query string) page.Of[decisions.Decision] {
	var found page.Of[decisions.Decision]
	f.as[access.Modeller].Expect(200, "GET /models/pd/decisions?"+query, "", &found)
	return found
}

func (f *fixture) sendCSV(t *testing.T, request, text string) string {
	t.Helper()
	reply := f.as[access.Modeller].Send(request, text, "Content-Type", "text/csv")
	if reply.Status != 200 {
		t.Fatalf("%s: %d %s", request, reply.Status, reply.Body)
	}
	return reply.Body
}

func TestDecisionsAreLoggedOnEveryRouteOnceTheLogIsOn(t *testing.T) {
	f := newFixture(t)
	f.promote()
	client, validator := f.as[access.Client], f.as[access.Validator]
	client.Expect(200, "POST "+champion+"/score", applicant(`"before"`))
	validator.Expect(200, "PUT "+champion+"/settings", `{"log": true, "shadow": null}`)

	var answered serving.Scores
	client.Expect(200, "POST "+champion+"/score", applicant(`"A-17"`), &answered)
	client.Expect(200, "POST /models/pd/versions/1/score", applicant(`"A-17"`))
	client.Expect(200, "POST "+champion+"/invocations", strings.Replace(applicant(`"A-17"`), "records", "instances", 1))
	for _, route := range []string{"/score", "/invocations"} {
		f.sendCSV(t, "POST "+champion+route, "loan_id,dti,purpose,name\nA-17,39,car,x\n")
	}
	want, found := answered.Results[0], f.logged("id=A-17").Items
	if len(found) != 5 || len(want.Reasons) == 0 || found[4].AskedBy != "client-1" || found[3].Alias != "" {
		t.Fatalf("got %+v", found)
	}
	for _, d := range found {
		same := d.Prediction == want.Prediction && *d.Score == *want.Score && d.Grade == want.Grade && fmt.Sprint(d.Reasons) == fmt.Sprint(want.Reasons)
		if !same || d.SHA256 != answered.SHA256 || string(d.Inputs) != `{"dti":39,"purpose":"car"}` {
			t.Errorf("got %+v with %s, want %+v", d, d.Inputs, want)
		}
	}
	if pgtest.Count(t, f.pool, "audit_log WHERE action = 'decisions.read'") != 1 || pgtest.Count(t, f.pool, "audit_log WHERE detail::text LIKE '%A-17%'") != 0 {
		t.Error("the reading is not on record, or its id is")
	}

	// A bad id is refused, and takes down none of the requests that share its commit.
	var requests sync.WaitGroup
	for range 10 {
		requests.Go(func() { client.Expect(200, "POST "+champion+"/score", applicant("17.0")) })
		requests.Go(func() { client.Expect(422, "POST "+champion+"/score", applicant(`"a\u0000b"`)) })
	}
	requests.Wait()
	seen := 0
	for next := new(""); next != nil; {
		found := f.logged("limit=4&cursor=" + *next)
		seen, next = seen+len(found.Items), found.Next
	}
	if n := len(f.logged("id=17").Items); n != 10 || seen != 15 {
		t.Errorf("17 has %d decisions, and the pages have %d in all", n, seen)
	}

	pgtest.Exec(t, f.pool, "ALTER TABLE decisions ADD CONSTRAINT broken CHECK (id <> 'lost')")
	client.Expect(503, "POST "+champion+"/score", applicant(`"lost"`))

	// Under single sign-on, an admin can issue a system's token, which must not be a way to empty the log.
	system := access.User{Name: "on-call", Roles: []string{access.Validator}, SingleSignOn: true}
	if _, err := f.Decisions.Set(t.Context(), system, "pd", "champion", decisions.Change{KeepDays: new(1)}); !errors.Is(err, refusal.Forbidden) {
		t.Errorf("a system shortened the retention: %v", err)
	}
	validator.Expect(200, "PUT "+champion+"/settings", `{"log": false, "keep_days": 70}`)
	validator.Expect(200, "PUT "+champion+"/settings", `{"log": false}`)
	client.Expect(200, "POST "+champion+"/score", applicant(`"after"`))
	for _, c := range []struct{ days, left, partitions int }{{69, 15, 1}, {71, 0, 0}} {
		if err := f.Decisions.Expire(t.Context(), time.Now().AddDate(0, 0, c.days)); err != nil {
			t.Fatal(err)
		}
		left, partitions := pgtest.Count(t, f.pool, "decisions"), pgtest.Count(t, f.pool, "pg_inherits WHERE inhparent = 'decisions'::regclass")
		if left != c.left || partitions > 2*c.partitions {
			t.Errorf("after %d days, %d decisions are left in %d partitions", c.days, left, partitions)
		}
	}
}

func TestAShadowIsLoggedAndComparedButNeverReturned(t *testing.T) {
	f := newFixture(t)
	f.promote()
	modeller, validator := f.as[access.Modeller], f.as[access.Validator]
	modeller.Expect(200, "PUT /experiments/pd", strings.Replace(smallSpec, "[dti, purpose]", "[dti, utilisation]", 1))
	f.run(t, "2")
	validator.Expect(422, "PUT "+champion+"/settings", `{"log": true, "shadow": 3}`)
	validator.Expect(422, "PUT "+champion+"/settings", `{"log": false, "shadow": 2}`)
	alone := f.as[access.Client].Expect(200, "POST "+champion+"/score", applicant(`"lacking"`))
	validator.Expect(200, "PUT "+champion+"/settings", `{"log": true, "shadow": 2}`)
	if beside := f.as[access.Client].Expect(200, "POST "+champion+"/score", applicant(`"lacking"`)); beside.Body != alone.Body {
		t.Errorf("got %s, and without a shadow %s", beside.Body, alone.Body)
	}

	loans := book.Generate(fixtureBook)
	file := string(book.CSV(loans))
	served := predictionsIn(t, f.sendCSV(t, "POST "+champion+"/score?confirm=true", file))
	shadow := predictionsIn(t, f.sendCSV(t, "POST /models/pd/versions/2/score?confirm=true", file)) // pending, so not logged
	for start := time.Now(); pgtest.Count(t, f.pool, "shadow_scores") < loans.Rows()+1; time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("the shadow was not scored")
		}
	}
	columns := loans.ByName()
	if d := f.logged("id=" + columns["loan_id"].String(7)).Items; len(d) != 1 || *d[0].Shadow.Prediction != shadow[7] || d[0].Prediction != served[7] {
		t.Errorf("got %+v", d)
	}
	if s := f.logged("id=lacking").Items[0].Shadow; s.Prediction != nil || !strings.Contains(s.Error, "utilisation") {
		t.Errorf("got %+v", s)
	}

	// The AUC by its definition: the share of the pairs of a bad and a good that are in order.
	outcomes := columns["default"].Floats()
	auc := func(predictions []float64) float64 {
		var ordered, pairs float64
		for i, bad := range outcomes {
			for j, good := range outcomes {
				if bad == 1 && good == 0 {
					pairs++
					ordered += float64(cmp.Compare(predictions[i], predictions[j])+1) / 2
				}
			}
		}
		return ordered / pairs
	}
	var p decisions.Performance
	f.as[access.Viewer].Expect(200, "GET "+champion+"/performance", "", &p)
	if len(p.Versions) != 1 || len(p.Shadows) != 1 || p.Shadows[0].Scored != loans.Rows() || p.Shadows[0].Failed != 1 {
		t.Fatalf("got %+v", p)
	}
	if got, gain := *p.Versions[0].Value, *p.Shadows[0].Outcomes.Gain; math.Abs(got-auc(served)) > 1e-9 || math.Abs(got+gain-auc(shadow)) > 1e-9 {
		t.Errorf("the AUC is %v and the gain %v; want %v and %v", got, gain, auc(served), auc(shadow)-auc(served))
	}
}

func predictionsIn(t *testing.T, scores string) (predictions []float64) {
	lines, err := csv.NewReader(strings.NewReader(scores)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		x, _ := strconv.ParseFloat(line[1], 64)
		predictions = append(predictions, x)
	}
	return predictions
}
