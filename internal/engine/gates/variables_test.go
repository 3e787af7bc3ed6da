package gates

import (
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/model"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

func TestProtectedAndForbiddenVariables(t *testing.T) {
	for _, c := range []struct{ uses, allowed, forbidden, failed string }{
		{"account_age", "", "", ""},
		{"SEX", "", "", "protected"},
		{"SEX", "SEX", "", ""},
		{"SEX age", "SEX", "", "protected"},
		{"SEX", "*", "", "protected"},
		{"SEX", "SEX", "sex", "forbidden"},
		{"Zip3", "", "zip*", "forbidden"},
		{"limit[gbp]", "", "limit[gbp]", "forbidden"},
		{"unzipped", "", "zip*", ""},
	} {
		p, e := Default(), sound()
		p.AllowProtected = strings.Fields(c.allowed)
		p.Forbidden = strings.Fields(c.forbidden)
		for name := range strings.FieldsSeq(c.uses) {
			e.Variables = append(e.Variables, variable(name, model.Positive))
		}
		if got := strings.Join(Failures(Check(p, e)), " "); got != c.failed {
			t.Errorf("%+v: failed %q", c, got)
		}
	}
}

func TestTheValidatorSeesTheModellersWord(t *testing.T) {
	r := &record.Result{
		Spec:     &spec.Spec{Features: spec.Features{Rules: map[string]spec.Rule{"dti": {KnownAtDecision: true}}}},
		Selected: record.Selection{Variables: []string{"dti", "paid"}},
		Notices:  []notice.Notice{{Code: "known_at_decision", Column: "dti"}, {Code: "leak", Column: "unused"}},
	}
	var e Evidence
	e.Leaks, e.KnownAtDecision = gatherLeaks(r)
	if f := leaks(Default(), e); f.status != Passed || !strings.Contains(f.detail, "modeller's word alone: dti") {
		t.Errorf("with the word: %v", f)
	}
	r.Notices = append(r.Notices, notice.Notice{Code: "leak", Column: "paid"})
	e.Leaks, e.KnownAtDecision = gatherLeaks(r)
	if f := leaks(Default(), e); f.status != Failed || !slices.Equal(e.Leaks, []string{"paid"}) {
		t.Errorf("the word on one variable covers another: %v", f)
	}
}

func TestAllowingAnAttributeOrLiftingABanLoosens(t *testing.T) {
	strict, loose := Default(), Default()
	strict.Forbidden = []string{"zip*"}
	loose.AllowProtected = []string{"age"}
	if got := strings.Join(loose.LooserThan(strict), " "); got != "allow_protected forbidden" || strict.LooserThan(loose) != nil {
		t.Errorf("loosened %q, and the other way %q", got, strict.LooserThan(loose))
	}
}
