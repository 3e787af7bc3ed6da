package pages

import (
	"reflect"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/registry"
)

func TestTheFormHasEveryRuleOfAPolicy(t *testing.T) {
	var p registry.Policy
	keys := map[any]string{}
	for _, group := range settingsOf(&p) {
		for _, s := range group.settings {
			keys[s.value] = s.key
		}
	}
	var walk func(reflect.Value)
	walk = func(rules reflect.Value) {
		for f, value := range rules.Fields() {
			if value.Kind() == reflect.Struct {
				walk(value)
			} else if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); keys[value.Addr().Interface()] != key {
				t.Errorf("the form lacks %s", key)
			}
		}
	}
	walk(reflect.ValueOf(&p.Rules).Elem())
}
