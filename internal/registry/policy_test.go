package registry_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/gates"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/registry"
)

func TestAKeyThatIsNewerThanAPolicyTakesItsDefault(t *testing.T) {
	f := unchecked(t, "dti")
	pgtest.Exec(t, f.pool, `INSERT INTO policies (model, revision, rules, set_by) VALUES ('pd', 2, '{"gates": {"min_auc": 0.7, "min_jaccard": 0}}', 'validator-1')`)
	p, err := f.EditPolicy(t.Context(), validator, "pd", []byte(`{"approvals": 2}`))
	if g := p.Gates; err != nil || g.MinAUC != 0.7 || g.MinJaccard != 0 || g.MaxPSI != gates.Default().MaxPSI {
		t.Errorf("got %+v, %v", g, err)
	}
}

// An edit may name only the keys that the policy in force shows, so no key may be left out while it is empty.
func TestEveryKeyOfAPolicyCanBeEdited(t *testing.T) {
	var walk func(reflect.Type)
	walk = func(rules reflect.Type) {
		for field := range rules.Fields() {
			if strings.Contains(field.Tag.Get("json"), ",omit") {
				t.Errorf("%s cannot be edited while it is empty", field.Name)
			}
			if field.Type.Kind() == reflect.Struct {
				walk(field.Type)
			}
		}
	}
	walk(reflect.TypeFor[registry.Rules]())

	f := unchecked(t, "dti")
	for _, c := range []struct{ edits, want string }{
		{`{"gates": {"allow_protected": ["age"], "forbidden": ["zip*"]}}`, "[age] [zip*] [gates.allow_protected]"},
		{`{"gates": {"forbidden": []}}`, "[age] [] [gates.forbidden]"},
		{`{"gates": {"allow_protected": [], "forbidden": ["dti"]}}`, "[] [dti] []"},
	} {
		p, err := f.EditPolicy(t.Context(), validator, "pd", []byte(c.edits))
		f.must(err)
		equal(t, c.edits, fmt.Sprint(p.Gates.AllowProtected, p.Gates.Forbidden, p.Loosened), c.want)
	}
}
