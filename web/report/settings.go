package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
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
		text.WriteString(s.Name + ": " + readable(s.Value) + "\n")
	}
	return text.String()
}

// changedSettings shows the values in which two specs differ, once their defaults are filled in.
func changedSettings(nameA string, a *spec.Spec, nameB string, b *spec.Spec) sheet {
	return sheet{labels: 3, head: []string{"Key", nameA, nameB}, rows: differences("", settings(a), settings(b))}
}

// ChangedKeys lists the keys in which two specs differ.
func ChangedKeys(a, b *spec.Spec) (keys []string) {
	for _, row := range differences("", settings(a), settings(b)) {
		keys = append(keys, row.cells[0])
	}
	return keys
}

// differences goes into each setting that holds others on both sides, and names those by their paths: grid.2.method.
func differences(path string, a, b []Fact) (rows []sheetRow) {
	for _, row := range pair(nil, a, b).rows {
		key, was, now := path+row.cells[0], row.cells[1], row.cells[2]
		if was == now {
			continue
		}
		if x, y := inner(was), inner(now); x != nil && y != nil {
			rows = append(rows, differences(key+".", x, y)...)
		} else {
			rows = append(rows, sheetRow{cells: []string{key, readable(was), readable(now)}})
		}
	}
	return rows
}

// inner lists what a JSON object holds, or a list of objects. Other values hold nothing.
func inner(value string) (facts []Fact) {
	var entries []json.RawMessage
	if strings.HasPrefix(value, "{") {
		return settings(json.RawMessage(value))
	}
	if strings.HasPrefix(value, "[{") && json.Unmarshal([]byte(value), &entries) == nil {
		for i, entry := range entries {
			facts = append(facts, Fact{Name: words.Whole(i + 1), Value: string(entry)})
		}
	}
	return facts
}

// readable writes JSON as a spec would have it, on one line and with no needless quotes.
func readable(value string) string {
	var node yaml.Node
	if yaml.Unmarshal([]byte(value), &node) != nil {
		return value
	}
	var unquote func(*yaml.Node)
	unquote = func(n *yaml.Node) {
		n.Style &^= yaml.DoubleQuotedStyle
		for _, child := range n.Content {
			unquote(child)
		}
	}
	unquote(&node)
	text, err := yaml.Marshal(&node)
	if err != nil {
		return value
	}
	return strings.TrimSpace(string(text))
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
		all = append(all, earlierSpec{fmt.Sprintf("version %d, %s", champion, theChampion(run)), v.ChampionSpec})
	}
	if v.PreviousSpec != nil && v.Number-1 != champion {
		all = append(all, earlierSpec{fmt.Sprintf("version %d, the one before", v.Number-1), v.PreviousSpec})
	}
	return all
}

// against says in a sentence where a spec differs from this one.
func (e earlierSpec) against(s *spec.Spec) string {
	keys := ChangedKeys(e.Spec, s)
	if keys == nil {
		return "Its settings are those of " + e.name + "."
	}
	return fmt.Sprintf("Its spec differs from that of %s, in %s.", e.name, words.List(keys))
}
