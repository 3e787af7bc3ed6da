package releases_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/book"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/platform/releases"
)

// notStored matches a request and a field of its reply that each build works
// out or words for itself. Every other field must keep its value.
var notStored = regexp.MustCompile(strings.Join([]string{
	`/monitoring \.note$`,
	`/monitoring/live \.days\[\d+\]\.(level|score|variables)$`,
	`/score \.results\[\d+\]\.warnings\[\d+\]\.text$`,
	`/vintages \.rows$`,
	// The test has moved these two.
	`/monitoring/live \.days\[\d+\]\.day$`,
	`/webhooks\S* \.items\[\d+\]\.host$`,
}, "|"))

// testReplies asks again all that the release was asked: records, stored files and scores.
func (r *restored) testReplies(t *testing.T) {
	for _, want := range r.Replies {
		body := ""
		if strings.HasPrefix(want.Request, "POST ") {
			body = string(r.Records)
		}
		got := r.reader(t).Send(want.Request, body)
		switch {
		case got.Status != want.Status:
			t.Errorf("%s: got %d, want %d: %.300s", want.Request, got.Status, want.Status, got.Body)
		case want.SHA256 != "" && releases.Hash(got.Body) != want.SHA256:
			t.Errorf("%s: the file has changed", want.Request)
		case want.JSON != nil:
			var is, was map[string]any
			check(t, json.Unmarshal([]byte(got.Body), &is))
			check(t, json.Unmarshal(want.JSON, &was))
			if strings.HasPrefix(want.Request, "GET /audit?") {
				dropNewerItems(is, was)
			}
			if strings.HasSuffix(want.Request, "/score") {
				r.dropImmaterialReasons(t, want.Request, was)
			}
			compare(t, want.Request+" ", is, was)
		}
	}
}

// dropNewerItems leaves out the entries that the restore itself has added to the audit log.
func dropNewerItems(is, was map[string]any) {
	items := is["items"].([]any)
	added := len(items) - len(was["items"].([]any))
	is["items"] = items[max(added, 0):]
}

// compare reports each value of was that is lacks. Objects may have gained fields.
func compare(t *testing.T, path string, is, was any) {
	if notStored.MatchString(path) {
		return
	}
	switch was := was.(type) {
	case map[string]any:
		if was["state"] == "pending" {
			delete(was, "gates") // today's build judges a pending version
			delete(was, "approvals_needed")
		}
		object, _ := is.(map[string]any)
		for key := range was {
			compare(t, path+"."+key, object[key], was[key])
		}
	case []any:
		list, _ := is.([]any)
		if len(list) != len(was) {
			t.Errorf("%s: got %d items, want %d", path, len(list), len(was))
			return
		}
		for i := range was {
			compare(t, fmt.Sprintf("%s[%d]", path, i), list[i], was[i])
		}
	case float64:
		// Another kind of processor may round a score's exponential otherwise.
		if number, ok := is.(float64); !ok || math.Abs(number-was) > 1e-13*math.Abs(was) {
			t.Errorf("%s: got %v, want %v", path, is, was)
		}
	default:
		if is != was && !sameInstant(is, was) {
			t.Errorf("%s: got %v, want %v", path, is, was)
		}
	}
}

// sameInstant allows for a server in another time zone.
func sameInstant(is, was any) bool {
	a, aErr := time.Parse(time.RFC3339, fmt.Sprint(is))
	b, bErr := time.Parse(time.RFC3339, fmt.Sprint(was))
	return aErr == nil && bErr == nil && a.Equal(b)
}

// testDatasets compares every cell with what was uploaded. No route gives a dataset's rows.
func (r *restored) testDatasets(t *testing.T) {
	s, err := spec.Parse([]byte("{name: any, dataset: loans, outcome: {column: default}}"))
	check(t, err)
	for i, want := range r.Loans {
		data, err := r.app.Datasets.Load(t.Context(), s, i+1)
		check(t, err)
		if releases.HashRows(string(book.CSV(data.Table))) != want {
			t.Errorf("version %d does not hold the rows that were uploaded", i+1)
		}
	}
}

func (r *restored) testTokens(t *testing.T) {
	const score = "POST /models/linear/aliases/champion/score"
	r.as(t, "client-1", "default").Expect(http.StatusOK, score, string(r.Records))
	r.as(t, "client-1", "dated").Expect(http.StatusOK, "GET /me", "")
	r.as(t, "client-1", "revoked").Expect(http.StatusUnauthorized, "GET /me", "")
	r.as(t, "viewer-1", "default").Expect(http.StatusUnauthorized, "GET /me", "") // a disabled user
}

func (r *restored) testAudit(t *testing.T) {
	var log struct{ OK bool }
	if reply := r.reader(t).Expect(http.StatusOK, "GET /audit/verify?head="+r.AuditHead, "", &log); !log.OK {
		t.Error(reply.Body)
	}
}

// testDecisions shows that a rejection by the release stands for its model.json, and that half a quorum has had no effect.
func (r *restored) testDecisions(t *testing.T) {
	for request, want := range map[string]string{
		"GET /models/trees/versions/1":          `"name":"stopped"`,
		"GET /models/trees/versions/2/reviews":  `"took_effect":true,"void":false`,
		"GET /models/linear/versions/2/reviews": `"took_effect":false,"void":false`,
	} {
		if got := r.reader(t).Expect(http.StatusOK, request, "").Body; !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %.2000s", request, want, got)
		}
	}
}
