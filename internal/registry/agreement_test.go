package registry_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/page"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

// borrowed is a validator whose token the author issued.
var borrowed = access.User{Name: "validator-3", Roles: []string{access.Validator}, Issuers: []string{author.Name}}

func (f fixture) policy() registry.Policy {
	f.t.Helper()
	p, err := f.Policy(f.t.Context(), validator, "pd")
	f.must(err)
	return p
}

// promote moves an alias other than the champion.
func (f fixture) promote(by access.User, target registry.Target) error {
	target.AcceptNewInputs = true
	_, err := f.SetAlias(f.t.Context(), by, "pd", "production", target)
	return err
}

func TestLooseningTakesTheQuorumInForceAndShowsOnTheVersion(t *testing.T) {
	f := newFixture(t, plain)
	const strict, loose = `{"approvals": 2, "gates": {"min_auc": 0.9}}`, `{"approvals": 1, "gates": {"min_auc": 0.6}}`
	f.must(errors.Join(f.edit(validator, strict), f.edit(validator, loose), f.edit(validator, loose)))
	p := f.policy()
	equal(t, "after one validator asks twice", fmt.Sprint(p.Approvals, p.Proposals[0].AgreedBy, p.Proposals[0].Loosens),
		"2 [validator-1] [gates.min_auc approvals]")

	f.refused(f.edit(author, loose), refusal.Forbidden, "had a hand")
	f.refused(f.edit(borrowed, loose), refusal.Forbidden, "came from them")
	f.must(f.edit(second, `{"approvals": 1}`))
	equal(t, "after two ask for different rules", f.policy().Approvals, 2)
	equal(t, "refusals on record", f.entries("review.refused"), 2)

	f.must(errors.Join(f.edit(second, loose), f.review(validator, 1, registry.Approve), f.edit(author, strict)))
	l := f.version(1).Loosened
	equal(t, "once the policy is put back", fmt.Sprint(len(l), l[0].Keys, l[0].AgreedBy), "1 [gates.min_auc approvals] [validator-1 validator-2]")
	equal(t, "loosenings shown on the next version", len(f.add(f.draft(plain)).Loosened), 0)
}

func TestEveryRuleThatAsksLessWaits(t *testing.T) {
	f := newFixture(t, plain)
	f.must(f.edit(validator, `{"expires_after_days": 30, "routine": {"approve": true}, "approvals": 2}`))
	for _, edits := range []string{
		`{"expires_after_days": 0}`, `{"expires_after_days": 31}`, `{"routine": {"alias": "champion"}}`,
		`{"monitoring": {"auc_drop": 0.2}}`, `{"approvals": 3, "gates": {"allow_leaks": true}}`,
	} {
		f.must(f.edit(validator, edits))
		equal(t, "the revision after "+edits, f.policy().Revision, 2)
	}
	f.must(f.edit(validator, `{"routine": {"approve": false}, "warn_days": 1, "expires_after_days": 29}`))
	f.must(f.edit(second, `{"routine": {"approve": true}}`))
	equal(t, "the revision after a tightening, and routine approval turned on", f.policy().Revision, 3)
}

func TestAnAuthorWhoLoosensBeforeTheRunFailsAGate(t *testing.T) {
	f := withRoutine(t)
	f.must(errors.Join(f.edit(author, `{"gates": {"min_auc": 0.5}}`), f.edit(validator, `{"warn_days": 7}`)))
	f.held(f.scheduled(plain), "agreed to loosen gates.min_auc")
	equal(t, "failed gates", f.failed(2), "loosened")
}

func TestAReviewNamesWhatItSaw(t *testing.T) {
	f := newFixture(t, noise)
	seen := f.version(1).Basis
	f.must(f.edit(second, `{"gates": {"signs": {"app_logins": "positive"}, "max_ratio": 1, "min_auc": 0.9}}`))
	verdict := registry.Verdict{Decision: registry.Approve, Override: "A stopgap.", Basis: seen}
	f.refused(f.say(validator, 1, verdict), refusal.Conflict, "changed since you read it")
	verdict.Basis = ""
	f.refused(f.say(validator, 1, verdict), refusal.Conflict, "may not have seen")
	equal(t, "refusals on record", f.entries("review.refused"), 2)
	f.must(f.override(validator, 1, registry.Approve))
	f.must(f.say(second, 1, registry.Verdict{Decision: registry.Revoke, Comment: "Unsound.", Basis: seen}))
}

func TestEachDecisionNeedsItsReasonAndAnIndependentCredential(t *testing.T) {
	f := newFixture(t, plain)
	bare := func(decision string) error {
		return f.say(validator, 1, registry.Verdict{Decision: decision, Comment: " \n"})
	}
	f.refused(bare(registry.Approve), refusal.Invalid, "`comment`")
	f.refused(bare(registry.Reject), refusal.Invalid, "`comment`")
	f.refused(f.review(borrowed, 1, registry.Approve), refusal.Forbidden, "author had a hand")
	f.crown(1)
	f.refused(bare(registry.Revoke), refusal.Invalid, "`comment`")
	f.must(f.review(borrowed, 1, registry.Revoke))
}

func TestTheConditionsOfAnApprovalThatNoLongerCountsAreVoid(t *testing.T) {
	f := newFixture(t, plain)
	approve := func(by access.User, conditions string) error {
		return f.say(by, 1, registry.Verdict{Decision: registry.Approve, Comment: "Read.", Conditions: conditions})
	}
	f.must(errors.Join(f.edit(validator, `{"approvals": 2}`), approve(validator, "Cars only.")))
	equal(t, "while it counts", fmt.Sprint(f.version(1).Conditions), "[Cars only.]")
	f.must(errors.Join(f.edit(second, `{"warn_days": 7}`), approve(validator, "Vans only."), approve(second, "")))

	v := f.version(1)
	reviews, err := f.Reviews(t.Context(), validator, "pd", 1, page.Request{})
	f.must(err)
	first := reviews.Items[2]
	equal(t, "in force", fmt.Sprint(v.Conditions, reviews.Items[0].Void, reviews.Items[1].Void, first.Void), "[Vans only.] false false true")
	void := v.VoidConditions[0]
	equal(t, "void", fmt.Sprintln(void.Conditions, void.Reviewer, void.CreatedAt.Equal(first.CreatedAt)), "Cars only. validator-1 true\n")
}

func TestARenewalHasATermAndMustOverrideARedAlert(t *testing.T) {
	f := newFixture(t, plain)
	const pilot = 5 * 24 * time.Hour
	f.must(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, Comment: "A pilot.", ExpiresAt: new(time.Now().Add(pilot))}))
	renewal := registry.Verdict{Decision: registry.Renew}
	f.must(f.say(validator, 1, renewal))
	if end := f.version(1).ExpiresAt; end == nil || time.Until(*end).Round(time.Hour) != pilot {
		t.Errorf("a bare renewal ends at %v", end)
	}

	f.redAlert(1)
	f.refused(f.say(validator, 1, renewal), refusal.Conflict, "Red outcome alert")
	renewal.Override = "Needed."
	f.refused(f.say(validator, 1, renewal), refusal.Conflict, "Twice the bads.")
	f.must(f.override(validator, 1, registry.Renew))
}

func TestARevocationTakesEveryCopyOfItsModel(t *testing.T) {
	f := newFixture(t, plain, plain)
	copied := f.draft(plain)
	f.add(copied)
	f.crown(2, 1, 3)
	r, err := f.Review(t.Context(), second, "pd", 3, registry.Verdict{Decision: registry.Revoke, Comment: "Unsound."})
	f.must(errors.Join(err, f.rollBack(registry.Guards{})))
	equal(t, "also revoked, and served", fmt.Sprint(r.AlsoRevoked, f.served()), "[1] 2")
	f.add(copied)
	equal(t, "failed gates when it comes back", f.failed(4), "stopped")
}

// weaker is significantly worse than richer, and passes every other gate.
const weaker = "dti"

func TestAnyAliasIsComparedWithWhatItReplaces(t *testing.T) {
	for name, register := range map[string]func(f fixture) (strong, weak int){
		"tested by its own run": func(f fixture) (int, int) { return f.add(f.draft(richer)).Version, f.add(f.draft(weaker)).Version },
		"tested by the other's": func(f fixture) (int, int) {
			f.add(f.draft(weaker))
			return f.add(f.draft(richer)).Version, 1
		},
		"run side by side": func(f fixture) (int, int) {
			weak := f.draft(weaker)
			return f.add(f.draft(richer)).Version, f.add(weak).Version
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			strong, weak := register(f)
			f.must(f.edit(validator, `{"gates": {"max_approval_shift": 1}}`)) // which leaves the ranking alone to decide
			f.must(errors.Join(f.override(validator, 1, registry.Approve), f.override(validator, 2, registry.Approve)))
			f.must(errors.Join(f.promote(modeller, registry.Target{Version: weak}), f.promote(modeller, registry.Target{Version: strong})))
			f.must(f.edit(validator, `{"approvals": 2}`))

			target := registry.Target{Version: weak}
			f.refused(f.promote(validator, target), refusal.Conflict, "2 independent validators")
			target.Override = "It is simpler."
			f.refused(f.promote(validator, target), refusal.Conflict, fmt.Sprint("`from=", strong))
			target.From = strong
			f.refused(f.promote(modeller, target), refusal.Forbidden, "role validator")
			f.refused(f.promote(author, target), refusal.Forbidden, "had a hand")
			f.must(f.promote(validator, target))
			f.refused(f.promote(validator, target), refusal.Conflict, "another validator")
			equal(t, "aliases of the weak version after one override", len(f.version(weak).Aliases), 0)
			f.must(f.promote(second, target))
			equal(t, "and after two", len(f.version(weak).Aliases), 1)
		})
	}
}

func TestAPendingVersionIsJudgedAgainstTheChampionOfTheMoment(t *testing.T) {
	f := newFixture(t, weaker, richer)
	f.crown(1, 2)
	f.must(f.edit(validator, `{"approvals": 2}`))
	f.must(f.rollBack(registry.Guards{})) // one step for one person, to a worse version
	f.add(distinct(f.draft(weaker)))
	equal(t, "the gate against the weak champion", slices.Contains(gates.Failures(f.version(3).Gates), "champion"), false)
	f.must(f.override(validator, 3, registry.Approve))

	f.must(f.move(2, true))
	v := f.version(3)
	equal(t, "the gate and the approvals once the strong one is back", fmt.Sprint(slices.Contains(gates.Failures(v.Gates), "champion"), v.Approvers), "true []")
	f.must(errors.Join(f.override(validator, 3, registry.Approve), f.override(second, 3, registry.Approve)))
	f.must(f.move(3, true)) // both have overridden that very comparison
}
