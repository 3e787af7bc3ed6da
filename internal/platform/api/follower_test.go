package api_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/serving"
	"github.com/ballast-risk/ballast/scoring"
)

func TestThePublicPackageFollowsAnAliasAndScoresAsTheServerDoes(t *testing.T) {
	f := newFixture(t)
	client, validator := f.as[access.Client], f.as[access.Validator]
	config := scoring.Config{Server: client.URL, Token: client.Token, Model: "pd", Every: time.Minute}
	if _, err := scoring.Follow(t.Context(), config); !errors.Is(err, scoring.ErrWithdrawn) {
		t.Fatalf("before any promotion: got %v", err)
	}
	f.promote()
	follower, err := scoring.Follow(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer follower.Close()
	var records []scoring.Record
	if err := json.Unmarshal([]byte(twoRecords), &records); err != nil {
		t.Fatal(err)
	}
	scoresWith := func(version int) {
		t.Helper()
		var served serving.Scores
		client.Expect(200, "POST "+champion+"/score", scoreTwo, &served)
		checked := follower.Check(t.Context())
		for i, want := range served.Results {
			got, err := follower.Score(records[i])
			if checked != nil || err != nil || got.Version != version || got.SHA256 != served.SHA256 || got.ID != want.ID ||
				got.Prediction != want.Prediction || got.Score != *want.Score || got.Grade != want.Grade ||
				!slices.Equal(got.Reasons, want.Reasons) || !slices.Equal(got.Warnings, want.Warnings) {
				t.Fatalf("got %+v (%v, %v), want %+v of version %d", got, checked, err, want, version)
			}
		}
	}
	stopsWith := func(want error) {
		t.Helper()
		checked := follower.Check(t.Context())
		if _, err := follower.Score(records[0]); !errors.Is(checked, want) || !errors.Is(err, want) {
			t.Fatalf("got %v and %v, want %v", checked, err, want)
		}
	}
	scoresWith(1)

	f.as[access.Modeller].Expect(200, "PUT /experiments/pd", strings.Replace(smallSpec, "purpose]", "purpose], encoding: woe", 1))
	f.run(t, "2")
	validator.Expect(201, "POST /models/pd/versions/2/reviews", approval)
	validator.Expect(200, "PUT "+champion, `{"version": 2}`)
	scoresWith(2)

	validator.Expect(201, "POST /models/pd/versions/2/reviews", `{"decision": "revoke", "comment": "It is wrong."}`)
	stopsWith(scoring.ErrWithdrawn)
	validator.Expect(200, "POST "+champion+"/rollback", "")
	scoresWith(1)

	f.as[access.Admin].Expect(200, "PATCH /users/client-1", `{"disabled": true}`)
	stopsWith(scoring.ErrRefused)
}
