package registry

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/platform/access"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// EditPolicy sets the keys of a JSON object in the policy in force. The others
// keep their values, so that tightening one gate never resets another.
func (s *Service) EditPolicy(ctx context.Context, by access.User, name string, edits []byte) (Policy, error) {
	p, err := s.Policy(ctx, by, name)
	if err != nil {
		return p, err
	}
	var present, changes map[string]any
	if err := json.Unmarshal(edits, &changes); err != nil || changes == nil {
		return p, refusal.Invalid.Errorf(`the body must be one JSON object, such as {"gates": {"min_auc": 0.65}}`)
	}
	// A caller may send back all that it read.
	for _, readOnly := range []string{"loosened", "agreed_by", "proposals"} {
		delete(changes, readOnly)
	}
	if err := convert(p, &present); err != nil {
		return p, err
	}
	if err := applyEdits(present, changes, ""); err != nil {
		return p, err
	}
	var edited Policy
	err = convert(present, &edited)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		key := strings.TrimPrefix(wrong.Field, "Rules.")
		return p, refusal.Setting(key, "%s cannot be a %s: give a value of the kind that it has now", key, wrong.Value)
	}
	if err != nil {
		return p, refusal.Invalid.Wrap(err)
	}
	return s.SetPolicy(ctx, by, name, edited)
}

func applyEdits(present, changes map[string]any, path string) error {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		was, known := present[key]
		inner, isSection := was.(map[string]any)
		innerChanges, givesSection := changes[key].(map[string]any)
		switch {
		case !known:
			return refusal.Invalid.Errorf("a policy has no key %.80q; the nearest is %q", path+key, path+nearestKey(present, key))
		case changes[key] == nil:
			return refusal.Setting(path+key, "%s is null: give it a value, or leave it out to keep the one that it has", path+key)
		case isSection && givesSection && key != "signs": // whose keys are variables, and are replaced whole
			if err := applyEdits(inner, innerChanges, path+key+"."); err != nil {
				return err
			}
		default:
			present[key] = changes[key]
		}
	}
	return nil
}

// nearestKey looks inside the sections too, since a key is often put outside its own.
func nearestKey(present map[string]any, key string) string {
	paths := map[string]string{}
	for name, value := range present {
		paths[name] = name
		section, _ := value.(map[string]any)
		for inner := range section {
			paths[inner] = name + "." + inner
		}
	}
	return paths[nearest.Name(key, slices.Sorted(maps.Keys(paths)))]
}

func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
