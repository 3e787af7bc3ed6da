package registry_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// sweep has three runners sweep at once, so many days from now.
func (f fixture) sweep(days int) {
	f.t.Helper()
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { return f.Sweep(f.t.Context(), time.Now().Add(time.Duration(days)*24*time.Hour)) })
	}
	f.must(group.Wait())
}

func TestAnExpiredChampionStopsWithoutARunner(t *testing.T) {
	f := newFixture(t, plain)
	f.refused(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, ExpiresAt: new(time.Now())}), refusal.Invalid, "has passed")
	f.refused(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, ExpiresAt: new(time.Now().AddDate(8000, 0, 0))}), refusal.Invalid, "ten years")
	end := time.Now().Add(1500 * time.Millisecond).Truncate(time.Microsecond)
	f.must(errors.Join(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, Comment: "Read.", ExpiresAt: &end}), f.move(1, false)))
	other := registry.New(f.pool)
	_, _, err := other.Open(t.Context(), client, champion)
	f.must(err)

	time.Sleep(time.Until(end))
	f.withdrawn(other, "expired")
	f.refused(f.review(validator, 1, registry.Renew), refusal.Conflict, "is expired")
	_, err = f.SetAlias(t.Context(), validator, "pd", "shadow", registry.Target{Version: 1})
	f.refused(err, refusal.Conflict, "is expired")
	equal(t, "live just before, and then", f.liveAt(end.Add(-time.Microsecond))+f.liveAt(end), "(1 expiry)")

	listed, err := f.Versions(t.Context(), validator, "pd", registry.Expired, page.Request{})
	f.must(err)
	expiring, err := f.Expiring(t.Context(), validator)
	f.must(err)
	f.sweep(0)
	equal(t, "listed, shown and recorded", fmt.Sprint(len(listed.Items), len(expiring), f.entries("version.expired")), "1 1 1")
}

func TestOwnersAreWarnedOnceAndARenewalStartsAgain(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.crown(2)
	f.refused(f.review(validator, 2, registry.Renew), refusal.Conflict, "does not expire")
	f.must(f.edit(second, `{"expires_after_days": 100}`))
	f.crown(1)
	expiring, err := f.Expiring(t.Context(), validator)
	f.must(err)
	f.sweep(69)
	equal(t, "warnings 31 days before", len(expiring)+f.entries("version.expiring"), 0)
	f.sweep(71)
	f.sweep(72)
	const warning = `audit_log WHERE action = 'version.expiring' AND detail->>'owners' = '["author","modeller-1","validator-1","validator-2"]'`
	equal(t, "warnings 29 days before", pgtest.Count(t, f.pool, warning), 1)

	f.must(f.edit(second, `{"expires_after_days": 200, "approvals": 2}`))
	f.refused(f.review(author, 1, registry.Renew), refusal.Forbidden, "had a hand")
	f.must(f.review(validator, 1, registry.Renew))
	f.refused(f.review(validator, 1, registry.Renew), refusal.Conflict, "another validator")
	equal(t, "renewals after one of two", f.entries("version.renewed"), 0)
	f.must(f.review(second, 1, registry.Renew))
	f.sweep(101)
	equal(t, "served", f.served(), 1)
	f.sweep(171)
	f.sweep(201)
	equal(t, "warnings and expiries", fmt.Sprint(f.entries("version.expiring"), f.entries("version.expired")), "2 1")
	equal(t, "the version approved with no expiry", f.version(2).State, registry.Approved)
}
