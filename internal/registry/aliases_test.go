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

func (f fixture) live(when string) (spells string) {
	f.t.Helper()
	found, err := f.Live(f.t.Context(), validator, "pd", registry.Champion, when)
	f.must(err)
	for _, s := range found {
		spells += fmt.Sprintf("(%d %s)", s.Version, s.EndedBy)
	}
	return spells
}

func (f fixture) liveAt(at time.Time) string { return f.live(at.Format(time.RFC3339Nano)) }

func (f fixture) rollBack(guards registry.Guards) error {
	_, err := f.RollBack(f.t.Context(), modeller, "pd", registry.Champion, guards)
	return err
}

// withdrawn checks that another process neither scores with version 1 nor hands it to a client.
func (f fixture) withdrawn(other *registry.Service, words string) {
	f.t.Helper()
	first := registry.Ref{Model: "pd", Version: 1}
	for _, ref := range []registry.Ref{champion, first} {
		_, _, err := other.Open(f.t.Context(), validator, ref)
		f.refused(err, refusal.Gone, words)
		_, err = other.Fetch(f.t.Context(), client, ref)
		f.refused(err, refusal.Gone, words)
	}
	_, err := other.Fetch(f.t.Context(), validator, first)
	f.must(err)
}

func TestARevokedChampionStopsOnEveryProcess(t *testing.T) {
	f := newFixture(t, plain)
	f.crown(1)
	other := registry.New(f.pool)
	_, _, err := other.Open(t.Context(), client, champion)
	f.must(err)
	f.must(f.review(validator, 1, registry.Revoke))
	f.withdrawn(other, "revoked")

	revoked := *f.version(1).RevokedAt
	equal(t, "live just before", f.liveAt(revoked.Add(-time.Microsecond)), "(1 revocation)")
	equal(t, "live then", f.liveAt(revoked), "")
}

func TestAnAliasKeepsItsHistoryAndGuardsItsInputs(t *testing.T) {
	f := newFixture(t, plain, richer)
	f.crown(1)
	f.must(f.review(validator, 2, registry.Approve))
	f.refused(f.move(2, false), refusal.Conflict, `needs "inquiries"`)
	f.must(errors.Join(f.move(2, true), f.rollBack(registry.Guards{}), f.move(1, false)))

	history, err := f.History(t.Context(), validator, "pd", registry.Champion, time.Time{}, page.Request{})
	f.must(err)
	moves := history.Items
	equal(t, "moves", fmt.Sprint(len(moves), moves[2].Version, moves[1].Version, moves[0].Version), "3 1 2 1")
	equal(t, "entries", f.entries("alias.moved"), 3)
	equal(t, "live before the first move", f.liveAt(moves[2].MovedAt.Add(-time.Microsecond)), "")
	equal(t, "live at the second", f.liveAt(moves[1].MovedAt), "(2 move)")
	equal(t, "live on a later day", f.live("2100-01-01"), "(1 )")
	if day := moves[0].MovedAt.UTC().Format(time.DateOnly); day == moves[2].MovedAt.UTC().Format(time.DateOnly) {
		equal(t, "live on the day", f.live(day), "(1 move)(2 move)(1 )")
	}
	_, err = f.Live(t.Context(), validator, "pd", registry.Champion, "31/03/2024")
	f.refused(err, refusal.Invalid, "write 2024-03-31")
}

func TestRollbacksGoBackThroughApprovedVersions(t *testing.T) {
	f := newFixture(t, richer, plain, plain, plain)
	f.refused(f.rollBack(registry.Guards{}), refusal.NotFound, "no alias")
	f.crown(1, 2, 3, 4)
	f.must(f.review(validator, 2, registry.Revoke))

	var group errgroup.Group
	for range 4 {
		group.Go(func() error { return f.rollBack(registry.Guards{From: 4}) })
	}
	f.refused(group.Wait(), refusal.Conflict, "does not point at version 4")
	equal(t, "served after one request sent four times", f.served(), 3)

	f.refused(f.rollBack(registry.Guards{}), refusal.Conflict, `needs "inquiries"`)
	f.must(f.rollBack(registry.Guards{AcceptNewInputs: true}))
	equal(t, "served", f.served(), 1)
	f.refused(f.rollBack(registry.Guards{}), refusal.Conflict, "no version before 1")
}

func TestAnUnusedAliasIsRemovedAndKeepsItsHistory(t *testing.T) {
	f, ctx := newFixture(t, plain, plain), t.Context()
	f.crown(1, 2)
	point := func(alias string, version int) error {
		_, err := f.SetAlias(ctx, modeller, "pd", alias, registry.Target{Version: version})
		return err
	}
	remove := func(alias string) error { return f.RemoveAlias(ctx, modeller, "pd", alias) }
	f.refused(point("Champion", 1), refusal.Invalid, "only in its capitals")
	f.refused(remove(registry.Champion), refusal.Conflict, "compared with it")
	f.must(errors.Join(point("pilot", 2), point("pilot", 1)))
	pgtest.Exec(t, f.pool, "INSERT INTO alias_settings VALUES ('pd', 'pilot', true, NULL, 30)")
	f.refused(remove("pilot"), refusal.Conflict, "decision log")
	pgtest.Exec(t, f.pool, `UPDATE alias_settings SET log = false;
		INSERT INTO monitors (model, version, dataset, spec, reference, dated) VALUES ('pd', 1, '', '{}', '{}', false);
		INSERT INTO live_counts (model, alias, day, version, counts) VALUES ('pd', 'pilot', current_date - 29, 1, '{1}')`)
	f.refused(remove("pilot"), refusal.Conflict, "clients have scored")
	pgtest.Exec(t, f.pool, "UPDATE live_counts SET day = current_date - 31")
	f.must(remove("pilot"))

	_, _, err := f.Open(ctx, client, registry.Ref{Model: "pd", Alias: "pilot"})
	f.refused(err, refusal.NotFound, "pilot")
	moves, err := f.History(ctx, validator, "pd", "pilot", time.Time{}, page.Request{})
	f.must(err)
	spells, err := f.Live(ctx, validator, "pd", "pilot", moves.Items[1].MovedAt.Format(time.RFC3339Nano))
	f.must(err)
	equal(t, "the last spell", fmt.Sprint(len(moves.Items), len(spells), " ", spells[0].EndedBy), "3 1 removal")
	equal(t, "the log's soundness", f.verify().OK, true)

	f.refused(point("pilot", 2), refusal.Conflict, "point it there again")
	f.must(point("pilot", 1))
	_, err = f.RollBack(ctx, modeller, "pd", "pilot", registry.Guards{})
	f.refused(err, refusal.Conflict, "no version before")
	equal(t, "the log's soundness once it is back", f.verify().OK, true)
}
