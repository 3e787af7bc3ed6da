package audit_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/audit"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// chain writes entries from many transactions at once, and rolls one more back.
func chain(t *testing.T, entries int) *pgxpool.Pool {
	pool, undone := pgtest.New(t), errors.New("undone")
	var group errgroup.Group
	for i := range entries + 1 {
		group.Go(func() error {
			return pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
				err := audit.Record(t.Context(), tx, "admin", "tested", "地区", audit.Detail{"z": i, "a": "<\"é\">"})
				if err == nil && i == 0 {
					return undone
				}
				return err
			})
		})
	}
	if err := group.Wait(); !errors.Is(err, undone) {
		t.Fatal(err)
	}
	return pool
}

var viewer = access.User{Roles: []string{access.Viewer}}

func verify(t *testing.T, pool *pgxpool.Pool, kept ...string) audit.Verdict {
	t.Helper()
	v, err := audit.New(pool).Verify(t.Context(), viewer, kept...)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestConcurrentEntriesFormOneChain(t *testing.T) {
	const entries = 1001 // one more than Verify reads at a time
	if v := verify(t, chain(t, entries)); !v.OK || v.Entries != entries || len(v.Head) != 64 {
		t.Errorf("got %+v", v)
	}
}

func TestTamperingIsRefusedAndFound(t *testing.T) {
	for _, tamper := range []string{
		"UPDATE audit_log SET actor = 'other' WHERE seq = 3",
		"UPDATE audit_log SET detail = '{}' WHERE seq = 3",
		"UPDATE audit_log SET at = at + interval '1 microsecond' WHERE seq = 3",
		"UPDATE audit_log SET actor = 'admint', action = 'ested' WHERE seq = 3",
		"DELETE FROM audit_log WHERE seq = 3",
		"DELETE FROM audit_log WHERE seq >= 3",
	} {
		pool := chain(t, 5)
		if _, err := pool.Exec(t.Context(), tamper); err == nil {
			t.Errorf("%s was allowed", tamper)
		}
		pgtest.Exec(t, pool, "ALTER TABLE audit_log DISABLE TRIGGER permanent; "+tamper)
		if v := verify(t, pool); v.OK || v.BrokenAt != 3 || v.Entries != 2 {
			t.Errorf("after %s: %+v", tamper, v)
		}
	}
}

func record(t *testing.T, pool *pgxpool.Pool, actor, subject string) {
	t.Helper()
	if err := pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
		return audit.Record(t.Context(), tx, actor, "tested", subject, audit.Detail{})
	}); err != nil {
		t.Fatal(err)
	}
}

func TestLaterEntriesDoNotHideATruncation(t *testing.T) {
	pool := chain(t, 3)
	pgtest.Exec(t, pool, "ALTER TABLE audit_log DISABLE TRIGGER permanent; TRUNCATE audit_log")
	record(t, pool, "admin", "later")
	if v := verify(t, pool); v.OK || v.BrokenAt != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestAKeptHeadShowsALogRewrittenWhole(t *testing.T) {
	pool := chain(t, 3)
	kept := verify(t, pool).Head
	record(t, pool, "admin", "later")
	if v := verify(t, pool, kept); !v.OK {
		t.Errorf("a log that has only grown: %+v", v)
	}
	if v := verify(t, chain(t, 4), kept); v.OK || len(v.Problems) != 1 {
		t.Errorf("another log: %+v", v)
	}
}

func TestASubjectCoversWhatIsUnderIt(t *testing.T) {
	pool := pgtest.New(t)
	for _, subject := range []string{"models/pd", "models/pd/versions/1", "models/pd2"} {
		record(t, pool, "validator-1", subject)
	}
	record(t, pool, "admin", "models/pd")
	found, err := audit.New(pool).Search(t.Context(), viewer, audit.Filter{Actor: "validator-1", Subject: "models/pd"}, page.Request{})
	if err != nil || len(found.Items) != 2 || found.Items[0].Seq != 2 {
		t.Errorf("got %+v, %v", found.Items, err)
	}
}
