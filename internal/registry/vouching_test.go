package registry_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
	"github.com/ballast-risk/ballast/internal/registry"
)

func underSignOn(u access.User, vouched bool) access.User {
	u.SingleSignOn, u.Vouched = true, vouched
	return u
}

func TestAValidatorWhomNoOneVouchesForCanOnlyStopAModel(t *testing.T) {
	f := newFixture(t, plain, richer, noise)
	f.must(f.override(validator, 3, registry.Approve))
	f.crown(1, 2)
	f.add(distinct(f.draft(plain)))
	onCall := underSignOn(second, false)
	_, replacing := f.SetAlias(t.Context(), onCall, "pd", registry.Champion, registry.Target{Version: 3, From: 2, Override: "Needed.", AcceptNewInputs: true})
	_, closing := f.CloseFinding(t.Context(), onCall, "pd", 1, registry.Closure{Comment: "Done."})
	for _, err := range []error{
		f.override(onCall, 4, registry.Approve), f.review(onCall, 4, registry.Reject), f.review(onCall, 2, registry.Renew),
		f.edit(onCall, `{"warn_days": 14}`), replacing, closing,
	} {
		f.refused(err, refusal.Forbidden, "identity provider")
	}
	f.must(f.review(onCall, 2, registry.Revoke))
	_, err := f.RollBack(t.Context(), onCall, "pd", registry.Champion, registry.Guards{})
	f.must(err)
	equal(t, "the version served", f.served(), 1)
	f.must(f.override(underSignOn(second, true), 4, registry.Approve))
}

func TestNoOneCountsUnderAnOldNameAndANewOne(t *testing.T) {
	f := newFixture(t, plain)
	restart := func() string {
		var models []string
		f.must(pgx.BeginFunc(t.Context(), f.pool, func(tx pgx.Tx) (err error) {
			models, err = registry.RestartAgreements(t.Context(), tx)
			return err
		}))
		return strings.Join(models, " ")
	}
	renamed := underSignOn(second, true)
	f.must(f.edit(validator, `{"approvals": 2}`))
	equal(t, "the models restarted while nothing waits", restart(), "")

	f.must(f.edit(validator, `{"approvals": 1}`))
	equal(t, "the models restarted for a proposal", restart(), "pd")
	f.must(f.review(validator, 1, registry.Approve))
	equal(t, "the models restarted for a review", restart(), "pd")

	f.must(f.edit(renamed, `{"approvals": 1}`))
	f.must(f.review(renamed, 1, registry.Approve))
	v := f.version(1)
	equal(t, "the approvals that the policy asks", v.Policy.Approvals, 2)
	equal(t, "the state and approvers", v.State+" "+strings.Join(v.Approvers, " "), "pending validator-2")
}
