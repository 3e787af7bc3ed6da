package api_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/api/apitest"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/registry"
)

// await repeats a request until its reply holds some words.
func await(t *testing.T, c apitest.Client, request, words string) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		reply := c.Expect(200, request, "")
		if strings.Contains(reply.Body, words) {
			return
		}
		if time.Since(start) > time.Minute {
			t.Fatalf("%s never had %s: %s", request, words, reply.Body)
		}
	}
}

func TestAScheduledRetrainIsComparedLetThroughAndReproduced(t *testing.T) {
	f := newFixture(t)
	modeller, validator := f.as[access.Modeller], f.as[access.Validator]
	upload := func(months int) {
		loans := book.Generate(book.Options{Rows: 500 * months, Months: months, Seed: 1, End: table.Month(2020*12 + months)})
		modeller.Expect(201, "POST /datasets/monthly/versions?mode=append&time=issued", string(book.CSV(loans)))
	}
	upload(40)
	modeller.Expect(201, "PUT /experiments/monthly", `{name: monthly, dataset: monthly, outcome: {column: default, known_after_months: 12},
  columns: {time: issued}, features: {include: [dti, late_30]}, grid: [{method: unpenalized}], schedule: {cron: "0 2 29 2 *", zone: UTC}}`)
	modeller.Expect(202, "POST /experiments/monthly/runs", "")
	defer f.work(t)()
	modeller.AwaitRun("2")
	validator.Expect(201, "POST /models/monthly/versions/1/reviews", `{"decision": "approve", "comment": "Sound."}`)
	validator.Expect(200, "PUT /models/monthly/aliases/champion", `{"version": 1}`)
	validator.Expect(200, "PUT /models/monthly/policy", `{"routine": {"approve": true, "alias": "champion"}}`)

	upload(41)
	if err := f.Experiments.Fire(t.Context(), time.Now().AddDate(9, 0, 0)); err != nil {
		t.Fatal(err)
	}
	modeller.AwaitRun("3")
	var served registry.Version
	var evidence gates.Evidence
	f.as[access.Client].Expect(200, "GET /models/monthly/aliases/champion", "", &served)
	validator.Expect(200, "GET /models/monthly/versions/2/evidence", "", &evidence)
	if served.Version != 2 || evidence.Champion.Test.Rows != evidence.Holdout.Rows {
		t.Errorf("version %d is served, and version 2 has %s", served.Version, evidence.Champion)
	}

	for at, moves := range map[string]int{"": 2, "2100-01-01": 2, "2100-01-01T00:00:00+01:00": 2, "2000-01-01": 0} {
		var history struct{ Items []registry.Move }
		if validator.Expect(200, "GET /models/monthly/aliases/champion/history?at="+at, "", &history); len(history.Items) != moves {
			t.Errorf("at %q: got %+v", at, history)
		}
	}
	validator.Expect(422, "GET /models/monthly/aliases/champion/history?at=March", "")

	// The first version's data has been restated since.
	validator.Expect(202, "POST /models/monthly/versions/1/reproductions", "")
	await(t, validator, "GET /models/monthly/versions/1/reproductions", "byte for byte")

	var sound, doubted audit.Verdict
	validator.Expect(200, "GET /audit/verify", "", &sound)
	validator.Expect(200, "GET /audit/verify?head="+sound.Head+"&head="+strings.Repeat("0", 64), "", &doubted)
	if !sound.OK || len(doubted.Problems) != 1 {
		t.Errorf("got %+v, and with one false head %+v", sound, doubted)
	}
}

func TestALooseningIsAcceptedUntilItsQuorumSendsIt(t *testing.T) {
	f := newFixture(t)
	first, second := f.as[access.Validator], f.nobody
	f.as[access.Admin].Expect(201, "POST /users", `{"name": "validator-2", "roles": ["validator"]}`, &second)
	first.Expect(200, "PUT /models/pd/policy", `{"approvals": 2}`)
	first.Expect(202, "PUT /models/pd/policy", `{"approvals": 1}`)
	read := second.Expect(200, "GET /models/pd/policy", "").Body
	var p registry.Policy
	second.Expect(200, "PUT /models/pd/policy", strings.Replace(read, `"approvals":2`, `"approvals":1`, 1), &p)
	if p.Approvals != 1 || len(p.AgreedBy) != 2 {
		t.Errorf("got %+v", p)
	}
}

func TestAnAdminWhoHadAHandCannotApproveWithAValidatorsToken(t *testing.T) {
	f := newFixture(t)
	f.as[access.Admin].Expect(200, "PATCH /users/modeller-1", `{"roles": ["modeller", "admin"]}`)
	borrowed, reissued := f.nobody, f.nobody
	f.as[access.Modeller].Expect(201, "POST /users/validator-1/tokens", `{"name": "spare"}`, &borrowed)
	borrowed.Expect(201, "POST /users/validator-1/tokens", `{"name": "own"}`, &reissued)
	borrowed.Expect(403, "POST /models/pd/versions/1/reviews", approval)
	reissued.Expect(403, "POST /models/pd/versions/1/reviews", approval)
	f.as[access.Validator].Expect(201, "POST /models/pd/versions/1/reviews", approval)
}
