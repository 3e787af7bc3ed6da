package gates

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestEveryKeyOfAPolicyHasADirection(t *testing.T) {
	for field := range reflect.TypeFor[Policy]().Fields() {
		if policyDirections[keyOf(field)] == nil {
			t.Errorf("add %s to policyDirections, to say which change of it is a loosening", keyOf(field))
		}
	}
}

func TestAChangeWithNoDirectionIsALoosening(t *testing.T) {
	stricter := Default()
	stricter.MinAUC = 0.9
	if got := loosened(Default(), stricter, nil); len(got) != 1 || got[0] != "min_auc" {
		t.Errorf("got %v", got)
	}
}

func TestWhichChangesLoosen(t *testing.T) {
	policy := func(edits string) Policy {
		p := Default()
		if err := json.Unmarshal([]byte("{"+edits+"}"), &p); err != nil {
			t.Fatal(err)
		}
		return p
	}
	for _, c := range []struct{ strict, loose, keys, keysBack string }{
		{`"min_auc": 0.7, "min_window_auc": 0.6, "min_jaccard": 0.9`, ``, "min_auc min_window_auc min_jaccard", ""},
		{``, `"max_psi": 9, "max_ratio": 9, "allow_leaks": true`, "max_psi max_ratio allow_leaks", ""},
		{`"max_variables": 5`, `"max_variables": 6`, "max_variables", ""},
		{`"max_variables": 5`, `"max_variables": 0`, "max_variables", ""},
		{`"signs": {"dti": "positive"}, "keep_signs": true`, ``, "signs keep_signs", ""},
		{`"signs": {"dti": "positive"}`, `"signs": {"dti": "negative"}`, "signs", "signs"},
		{``, `"champion": "any"`, "champion", ""},
		{`"champion": "better", "champion_margin": 0.1`, ``, "champion", ""},
		{``, `"champion_margin": 0.1`, "champion_margin", ""},
		{`"champion": "better", "champion_margin": 0.1`, `"champion": "better"`, "champion_margin", ""},
	} {
		strict, loose := policy(c.strict), policy(c.loose)
		there, back := strings.Join(loose.LooserThan(strict), " "), strings.Join(strict.LooserThan(loose), " ")
		if there != c.keys || back != c.keysBack {
			t.Errorf("from {%s} to {%s} loosens %q, and back %q", c.strict, c.loose, there, back)
		}
	}
}
