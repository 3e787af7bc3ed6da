package registry_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/webhooks"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestEachStepIsAnnouncedOnceAndOnlyIfItIsLogged(t *testing.T) {
	f := newFixture(t)
	receiver := httptest.NewServer(http.NotFoundHandler()) // no runner works the queue, so it hears nothing
	defer receiver.Close()
	_, err := webhooks.New(f.pool, pgtest.Keys).Save(t.Context(), author, "all", webhooks.Target{URL: receiver.URL})
	f.must(err)
	f.add(f.draft(plain))
	f.must(f.edit(validator, `{"expires_after_days": 100, "routine": {"approve": true, "alias": "champion"}}`))

	pgtest.Exec(t, f.pool, "ALTER TABLE audit_log ADD CONSTRAINT full_disk CHECK (false) NOT VALID")
	if f.review(validator, 1, registry.Approve) == nil || f.version(1).State != registry.Pending {
		t.Error("a version was approved without an entry")
	}
	pgtest.Exec(t, f.pool, "ALTER TABLE audit_log DROP CONSTRAINT full_disk")

	f.crown(1)
	f.add(f.scheduled(plain))
	f.add(f.scheduled(richer))
	f.must(errors.Join(f.review(validator, 3, registry.Reject), f.review(validator, 1, registry.Revoke)))
	f.sweep(80)
	f.sweep(101)

	rows, _ := f.pool.Query(t.Context(), "SELECT event || ' ' || (payload->'data'->>'version') FROM webhook_deliveries ORDER BY id")
	events, err := pgx.CollectRows(rows, pgx.RowTo[string])
	f.must(err)
	equal(t, "events", strings.Join(events, ", "), "version.pending 1, version.approved 1, alias.moved 1, version.approved 2, alias.moved 2, "+
		"version.pending 3, version.rejected 3, version.revoked 1, version.expiring 2, version.expired 2")
}
