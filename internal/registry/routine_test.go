package registry_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/registry"
)

const letThrough = `{"routine": {"approve": true, "alias": "champion"}}`

func (f fixture) scheduled(include string) registry.Draft {
	d := f.draft(include)
	d.Scheduled = true
	return d
}

func TestARoutineRetrainIsLetThroughOnItsPrecedentsTerms(t *testing.T) {
	f := newFixture(t, plain)
	soon := time.Now().Add(time.Hour).Truncate(time.Second)
	f.must(errors.Join(f.say(validator, 1, registry.Verdict{Decision: registry.Approve, Conditions: "Cars only.", ExpiresAt: &soon}), f.move(1, false)))
	equal(t, "by default", f.add(f.scheduled(plain)).State, registry.Pending)

	f.must(f.edit(validator, `{"routine": {"approve": true}, "approvals": 2}`))
	v := f.add(f.scheduled(plain))
	equal(t, "the version", fmt.Sprintln(v.State, v.Approvers, v.Conditions, v.ExpiresAt.Equal(soon)), "approved ["+access.Runner+"] [Cars only.] true\n")
	equal(t, "served where the policy names no alias", f.served(), 1)

	f.must(f.edit(validator, letThrough))
	equal(t, "started by hand", f.add(f.draft(plain)).State, registry.Pending)
	f.add(f.scheduled(plain))
	equal(t, "served", f.served(), 5)
}

func TestARetrainThatRaisesAQuestionIsHeld(t *testing.T) {
	f := newFixture(t, plain, plain)
	f.must(f.edit(validator, letThrough))
	held := func(d registry.Draft, reason string) {
		t.Helper()
		if v := f.add(d); v.State != registry.Pending || !strings.Contains(v.Held, reason) {
			t.Errorf("want it held for %q; it is %s, with %q", reason, v.State, v.Held)
		}
	}
	held(f.scheduled(plain), "no champion")
	f.crown(1)
	held(f.scheduled(richer), `needs "inquiries"`)
	held(f.scheduled(noise), "holdout_auc")
	for reason, change := range map[string]func(*registry.Draft){
		"Its spec":      func(d *registry.Draft) { d.Lineage.SpecSHA256 = "second" },
		"data is older": func(d *registry.Draft) { d.Lineage.DatasetVersion = 0 },
		"online update": func(d *registry.Draft) { d.Lineage.Parent = 1 },
		"had a hand":    func(d *registry.Draft) { d.Contributors = []string{validator.Name} },
	} {
		d := f.scheduled(plain)
		change(&d)
		held(d, reason)
	}

	overtaken := f.scheduled(plain)
	f.crown(2)
	held(overtaken, "champion changed")
	f.must(f.review(validator, 2, registry.Revoke))
	held(f.scheduled(plain), "is revoked")
}
