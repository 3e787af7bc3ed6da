package api_test

import (
	"sync"
	"testing"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

// changes counts the entries of the audit log that empty the caches.
func (f fixture) changes(t *testing.T) int {
	return pgtest.Count(t, f.pool, "audit_head, generate_series(1, seq - notes)")
}

func TestAFloodOfFetchesExportsAndRefusalsLeavesOneEntryEach(t *testing.T) {
	f := newFixture(t)
	f.promote()
	changes := f.changes(t)
	var flood sync.WaitGroup
	for range 10 {
		flood.Go(func() {
			f.as[access.Client].Expect(200, "GET "+champion, "")
			f.as[access.Client].Expect(200, "GET "+champion+"/export?format=sql", "")
			f.as[access.Client].Expect(200, "GET "+champion+"/export?format=pmml", "")
			f.as[access.Viewer].Expect(200, "GET /runs/1/files/model.json", "")
			f.as[access.Modeller].Expect(403, "POST /models/pd/versions/1/reviews", approval)
		})
	}
	flood.Wait()
	for entry, want := range map[string]int{
		"action = 'version.fetched' AND actor = 'client-1' AND subject = 'models/pd/versions/1'":  1,
		"action = 'version.exported' AND actor = 'client-1' AND subject = 'models/pd/versions/1'": 2,
		"action = 'version.fetched' AND actor = 'viewer-1' AND subject = 'runs/1'":                1,
		"action = 'review.refused' AND actor = 'modeller-1'":                                      1,
	} {
		if got := pgtest.Count(t, f.pool, "audit_log WHERE "+entry); got != want {
			t.Errorf("%d entries have %s, want %d", got, entry, want)
		}
	}
	if got := f.changes(t); got != changes {
		t.Errorf("they count as %d changes", got-changes)
	}
	var log audit.Verdict
	if f.as[access.Viewer].Expect(200, "GET /audit/verify", "", &log); !log.OK {
		t.Error(log.Problems)
	}

	pgtest.Exec(t, f.pool, "SET LOCAL session_replication_role = replica; UPDATE audit_log SET at = at - interval '1 hour'")
	f.as[access.Client].Expect(200, "GET "+champion, "")
	if got := pgtest.Count(t, f.pool, "audit_log WHERE action = 'version.fetched' AND actor = 'client-1'"); got != 2 {
		t.Errorf("an hour later there are %d entries of fetches", got)
	}
}
