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

func TestOnlyAnIndependentValidatorApproves(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.refused(f.say(author, 1, registry.Verdict{Decision: registry.Approve, Override: "mine"}), refusal.Forbidden, "had a hand")
	f.refused(f.review(modeller, 1, registry.Reject), refusal.Forbidden, "role validator")
	f.refused(f.review(validator, 1, registry.Revoke), refusal.Conflict, "is pending")
	f.refused(f.move(1, true), refusal.Conflict, "is pending")
	_, err := f.Fetch(t.Context(), client, registry.Ref{Model: "pd", Version: 1})
	f.refused(err, refusal.Forbidden, "not approved")

	f.must(f.review(author, 2, registry.Reject))
	f.refused(f.review(validator, 2, registry.Approve), refusal.Conflict, "is rejected")

	var group errgroup.Group
	for range 5 {
		group.Go(func() error { return f.review(validator, 1, registry.Approve) })
	}
	f.refused(group.Wait(), refusal.Conflict, "is approved")
	equal(t, "reviews left by five approvals at once", pgtest.Count(t, f.pool, "reviews WHERE version = 1"), 1)

	fetched, err := f.Fetch(t.Context(), client, registry.Ref{Model: "pd", Version: 1})
	f.must(err)
	equal(t, "names shown to a client", len(fetched.Contributors)+len(fetched.Approvers), 0)
}

func TestAnUpdateKeepsItsParentsHandsAndLeaks(t *testing.T) {
	f := newFixture(t)
	parent, update := f.draft(plain), f.draft(plain)
	parent.Contributors, parent.Evidence.Leaks, update.Lineage.Parent = []string{second.Name}, []string{"dti"}, 1
	f.add(parent)
	f.add(update)
	equal(t, "failed gates", f.failed(2), "leaks")
	f.refused(f.review(second, 2, registry.Approve), refusal.Forbidden, "had a hand")
}

func TestAFailedGateNeedsAWrittenReason(t *testing.T) {
	f := newFixture(t, noise)
	verdict := registry.Verdict{Decision: registry.Approve, Override: " \n", Comment: "Read.", Conditions: "Small loans only."}
	f.refused(f.say(validator, 1, verdict), refusal.Conflict, "Holdout AUC")
	verdict.Override, verdict.SHA256 = "A stopgap.", "0123"
	f.refused(f.say(validator, 1, verdict), refusal.Conflict, "not the model that you examined")
	verdict.SHA256 = f.version(1).SHA256
	f.must(f.say(validator, 1, verdict))

	reviews, err := f.Reviews(t.Context(), modeller, "pd", 1, page.Request{})
	f.must(err)
	r, v := reviews.Items[0], f.version(1)
	equal(t, "the review", fmt.Sprintln(len(reviews.Items), r.Override, r.FailedGates[1], r.SHA256 == v.SHA256), "1 A stopgap. holdout_auc true\n")
	equal(t, "the version", fmt.Sprintln(v.State, v.Conditions, v.ExpiresAt), "approved [Small loans only.] <nil>\n")
}

func TestThePolicyInForceJudgesAPendingVersion(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.crown(1)
	f.must(f.edit(second, `{"gates": {"min_auc": 0.9}, "monitoring": {"psi_red": 0.5}}`))
	equal(t, "the approved version's failed gates", f.failed(1), "")
	equal(t, "the pending version's", f.failed(2), "holdout_auc")
	f.refused(f.review(validator, 2, registry.Approve), refusal.Conflict, "override")
	f.must(f.override(validator, 2, registry.Approve))

	f.must(f.edit(second, `{"gates": {"min_auc": 0.6}, "monitoring": {"psi_red": 0.7}}`))
	equal(t, "the gates once it is approved", f.failed(2), "holdout_auc")
	for version, want := range map[int]float64{1: 0.25, 2: 0.5} {
		_, thresholds, err := f.AsApproved(t.Context(), "pd", version)
		f.must(err)
		equal(t, "the threshold at approval", thresholds.PSIRed, want)
	}
}

func TestApprovalsAreCountedUnderOnePolicy(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.must(f.edit(validator, `{"approvals": 2, "expires_after_days": 365}`))
	r, err := f.Review(t.Context(), validator, "pd", 1, registry.Verdict{Decision: registry.Approve, Comment: "Read."})
	f.must(err)
	equal(t, "after one of two", fmt.Sprint(r.State, r.ApprovalsNeeded, f.version(1).ApprovalsNeeded), "pending1 1")
	f.refused(f.review(validator, 1, registry.Approve), refusal.Conflict, "another validator")

	f.must(f.edit(validator, `{"warn_days": 10}`))
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	f.must(f.say(second, 1, registry.Verdict{Decision: registry.Approve, Comment: "Read.", ExpiresAt: &soon}))
	equal(t, "after one under each of two policies", f.version(1).State, registry.Pending)
	f.must(f.review(validator, 1, registry.Approve))
	v := f.version(1)
	equal(t, "the version", fmt.Sprint(v.State, v.Approvers, v.ExpiresAt.Equal(soon)), "approved[validator-2 validator-1] true")

	f.must(errors.Join(f.review(validator, 2, registry.Approve), f.review(second, 2, registry.Reject)))
	equal(t, "after one approval and one rejection", f.version(2).State, registry.Rejected)
}

func TestOnlyValidatorsEditAPolicyAndMistakesAreNamed(t *testing.T) {
	f := newFixture(t, plain)
	f.refused(f.edit(modeller, `{"approvals": 1}`), refusal.Forbidden, "role validator")
	for edits, words := range map[string]string{
		`{"gates": {"min_acu": 0.7}}`:         `the nearest is "gates.min_auc"`,
		`{"gates": {"min_auc": 70}}`:          "`gates.min_auc` is 70",
		`{"gates": {"min_auc": "0.7"}}`:       "gates.min_auc cannot be",
		`{"min_auc": 0.7}`:                    `the nearest is "gates.min_auc"`,
		`{"gates": null}`:                     "gates is null",
		`{"approvals": 0}`:                    "`approvals` is 0",
		`{"approvals": 1.5}`:                  "approvals cannot be",
		`{"monitoring": {"psi_amber": 0.3}}`:  "`monitoring.psi_red` is 0.25",
		`{"routine": {"alias": "two words"}}`: "routine.alias",
		`approvals: 2`:                        "one JSON object",
	} {
		f.refused(f.edit(validator, edits), refusal.Invalid, words)
	}

	f.must(f.edit(validator, `{"gates": {"min_auc": 0.65, "signs": {"dti": "positive"}}}`))
	f.must(f.edit(validator, `{"gates": {"signs": {"income": "negative"}}}`))
	f.must(f.edit(second, `{"approvals": 1}`)) // no change
	f.refused(f.edit(second, `{"revision": 2, "approvals": 2}`), refusal.Conflict, "revision 3")
	all, err := f.Policies(t.Context(), modeller, "pd", page.Request{})
	f.must(err)
	p := all.Items[0]
	equal(t, "the policy", fmt.Sprintln(len(all.Items), p.SetBy, p.Gates.MinAUC, p.Gates.Signs), "3 validator-1 0.65 map[income:negative]\n")
}
