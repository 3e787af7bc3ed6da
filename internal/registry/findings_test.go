package registry_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

func dueIn(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly) }

func (f fixture) raise(by access.User, severity string, days int) int64 {
	f.t.Helper()
	found := registry.NewFinding{Title: "Income is not checked", Severity: severity, Owner: modeller.Name, Due: dueIn(days)}
	raised, err := f.RaiseFinding(f.t.Context(), by, "pd", found)
	f.must(err)
	return raised.ID
}

func (f fixture) close(by access.User, id int64) error {
	_, err := f.CloseFinding(f.t.Context(), by, "pd", id, registry.Closure{Comment: "Mended."})
	return err
}

func TestAnOpenHighFindingBlocksApprovalRenewalAndRoutine(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.must(f.edit(validator, `{"expires_after_days": 100, "routine": {"approve": true, "alias": "champion"}}`))
	f.raise(second, registry.Medium, -5)
	f.must(f.review(validator, 1, registry.Approve))
	f.must(f.move(1, false))

	high := f.raise(second, registry.High, 30)
	f.refused(f.review(validator, 2, registry.Approve), refusal.Conflict, "(Open high finding)")
	f.refused(f.review(validator, 1, registry.Renew), refusal.Conflict, "(Open high finding)")
	held := f.add(f.scheduled(plain))
	equal(t, "a routine retrain", held.State+": "+held.Held, `pending: Finding 2 is high and open: "Income is not checked".`)
	equal(t, "served", f.served(), 1)
	f.must(f.override(validator, 2, registry.Approve))
	f.must(f.override(validator, 1, registry.Renew))

	f.must(f.close(validator, high))
	equal(t, "left to override", len(gates.Failures(f.version(2).ToOverride())), 0)
	f.must(f.review(validator, 2, registry.Renew))
	equal(t, "the next retrain", f.add(f.scheduled(plain)).State, registry.Approved)
}

func TestAnOverrideCoversOnlyTheFindingsThatWereShown(t *testing.T) {
	f := newFixture(t, plain)
	f.must(f.edit(validator, `{"approvals": 2}`))
	f.raise(second, registry.High, 30)
	blind := registry.Verdict{Decision: registry.Approve, Override: "Needed."}
	f.refused(f.say(validator, 1, blind), refusal.Conflict, "may not have seen")
	f.must(f.say(second, 1, blind)) // who raised it

	read := blind
	read.Basis = f.version(1).Basis
	f.raise(second, registry.High, 30)
	f.refused(f.say(validator, 1, read), refusal.Conflict, "has changed since you read it")
	f.must(f.override(validator, 1, registry.Approve))
	equal(t, "approvals needed once the first is void", f.version(1).ApprovalsNeeded, 1)

	later := f.add(distinct(f.draft(plain)))
	f.must(f.say(validator, later.Version, blind))
}

func TestAnIndependentValidatorClosesAFindingOnce(t *testing.T) {
	f := newFixture(t, plain)
	raised, err := f.RaiseFinding(t.Context(), validator, "pd", registry.NewFinding{Title: "A gap", Severity: registry.High, Owner: "Validator-2", Due: dueIn(1)})
	f.must(err)
	f.refused(f.close(modeller, raised.ID), refusal.Forbidden, "role validator")
	f.refused(f.close(second, raised.ID), refusal.Forbidden, "owns finding")
	f.refused(f.close(author, raised.ID), refusal.Forbidden, "had a hand")
	f.refused(f.close(validator, raised.ID+1), refusal.NotFound, "no finding")
	f.must(f.close(validator, raised.ID))
	f.refused(f.close(validator, raised.ID), refusal.Conflict, "closed already")

	for field, bad := range map[string]registry.NewFinding{
		"title":    {Title: "Two\nlines", Severity: registry.Low, Owner: "a", Due: dueIn(1)},
		"severity": {Title: "t", Severity: "grave", Owner: "a", Due: dueIn(1)},
		"owner":    {Title: "t", Severity: registry.Low, Owner: " ", Due: dueIn(1)},
		"due":      {Title: "t", Severity: registry.Low, Owner: "a", Due: "31/03/2030"},
		"detail":   {Title: "t", Severity: registry.Low, Owner: "a", Due: dueIn(1), Detail: strings.Repeat("x", 10_001)},
	} {
		_, err := f.RaiseFinding(t.Context(), validator, "pd", bad)
		f.refused(err, refusal.Invalid, "`"+field+"`")
	}
}

func TestAnOverdueFindingIsAnnouncedOnce(t *testing.T) {
	f := newFixture(t, plain)
	f.raise(validator, registry.Low, -1)
	f.raise(validator, registry.Low, 2)
	f.must(f.close(validator, f.raise(validator, registry.High, -1)))
	for state, want := range map[string]int{"": 3, registry.Open: 2, registry.Overdue: 1, registry.Closed: 1} {
		listed, err := f.Findings(t.Context(), modeller, "pd", state, page.Request{})
		f.must(err)
		equal(t, "listed as "+state, len(listed.Items), want)
	}
	pressing, err := f.PressingFindings(t.Context(), modeller)
	f.must(err)
	equal(t, "pressing", fmt.Sprint(len(pressing), " ", pressing[0].State), "1 overdue")
	for _, step := range []struct{ days, announced int }{{0, 1}, {1, 1}, {3, 2}, {4, 2}} {
		f.sweep(step.days)
		equal(t, fmt.Sprint("announced after ", step.days, " days"), f.entries("finding.overdue"), step.announced)
	}
}

func TestTheInventoryKeepsWhatAnEditLeavesOutAndIsSealed(t *testing.T) {
	f := unchecked(t, plain)
	_, err := f.Describe(t.Context(), validator, "pd", registry.Description{Owner: new("Retail risk"), Tier: new(2)})
	f.must(err)
	_, err = f.Describe(t.Context(), validator, "pd", registry.Description{Tier: new(5)})
	f.refused(err, refusal.Invalid, "`tier`")
	_, err = f.Describe(t.Context(), second, "pd", registry.Description{Limits: new("Not for pricing.")})
	f.must(err)
	f.raise(validator, registry.High, 1)
	m, err := f.Model(t.Context(), modeller, "pd")
	f.must(err)
	equal(t, "the entry", m, registry.Model{
		Name: "pd", Version: 1, Owner: "Retail risk", Tier: 2, Limits: "Not for pricing.", DescribedBy: second.Name, OpenFindings: 1,
	})
	equal(t, "verifies", f.verify().OK, true)

	pgtest.Exec(t, f.pool, "UPDATE findings SET closed_at = now(); UPDATE models SET tier = 4")
	problems := strings.Join(f.verify().Problems, " ")
	equal(t, problems, strings.Contains(problems, "models/pd/findings/1") && strings.Contains(problems, "models/pd/inventory"), true)
}
