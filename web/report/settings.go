package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/words"
)

// settings lists the keys of a spec, or of a part of one, with their values as JSON.
func settings(part any) []Fact {
	var keys map[string]json.RawMessage
	data, err := json.Marshal(part)
	if err == nil {
		err = json.Unmarshal(data, &keys)
	}
	if err != nil {
		return []Fact{{Name: "error", Value: err.Error()}}
	}
	var facts []Fact
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		facts = append(facts, Fact{Name: key, Value: string(keys[key])})
	}
	return facts
}

// asYAML writes a line for each setting.
func asYAML(settings []Fact) string {
	var text strings.Builder
	for _, s := range settings {
		text.WriteString(s.Name + ": " + s.Value + "\n")
	}
	return text.String()
}

// leaves opens each setting that holds others, and names those by their paths: grid.2.method.
func leaves(all []Fact) (facts []Fact) {
	for _, f := range all {
		var inner []Fact
		var entries []map[string]json.RawMessage
		switch {
		case strings.HasPrefix(f.Value, "{"):
			inner = settings(json.RawMessage(f.Value))
		case json.Unmarshal([]byte(f.Value), &entries) == nil:
			for i, entry := range entries {
				for _, s := range settings(entry) {
					inner = append(inner, Fact{Name: words.Whole(i+1) + "." + s.Name, Value: s.Value})
				}
			}
		default:
			_ = json.Unmarshal([]byte(f.Value), &f.Value) // unquotes a string, and leaves any other value
			facts = append(facts, f)
		}
		for _, leaf := range leaves(inner) {
			facts = append(facts, Fact{Name: f.Name + "." + leaf.Name, Value: leaf.Value})
		}
	}
	return facts
}

// changedSettings keeps the keys in which two specs differ, once their defaults are filled in.
func changedSettings(nameA string, a *spec.Spec, nameB string, b *spec.Spec) sheet {
	s := pair([]string{"Key", nameA, nameB}, leaves(settings(a)), leaves(settings(b)))
	s.rows = slices.DeleteFunc(s.rows, func(l sheetRow) bool { return l.cells[1] == l.cells[2] })
	return s
}

// earlierSpec is that of a version which a validator would set this one against.
type earlierSpec struct {
	name string
	*spec.Spec
}

// earlierSpecs lists the champion's, and that of the version before if it is another.
func earlierSpecs(run Run) (all []earlierSpec) {
	v, champion := run.Version, 0
	if v == nil {
		return nil
	}
	if v.ChampionSpec != nil && run.Champion != nil {
		champion = run.Champion.Version
		all = append(all, earlierSpec{fmt.Sprintf("version %d, the champion", champion), v.ChampionSpec})
	}
	if v.PreviousSpec != nil && v.Number-1 != champion {
		all = append(all, earlierSpec{fmt.Sprintf("version %d, the one before", v.Number-1), v.PreviousSpec})
	}
	return all
}

// against says in a sentence where a spec differs from this one.
func (e earlierSpec) against(s *spec.Spec) string {
	var keys []string
	for _, row := range changedSettings("", e.Spec, "", s).rows {
		keys = append(keys, row.cells[0])
	}
	if keys == nil {
		return "Its settings are those of " + e.name + "."
	}
	return fmt.Sprintf("Beside %s, its spec changes %s.", e.name, words.List(keys))
}
