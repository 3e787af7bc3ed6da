package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Reclass returns a spec's text with one column classed by hand, and that column's new rule. All else
// stays as it is written. A column that went by a glob's rule gets a copy of it, since rules do not add up.
func Reclass(text []byte, column string, classing Classing) ([]byte, Rule, error) {
	s, err := Parse(text)
	if err != nil {
		return nil, Rule{}, err
	}
	rule := s.Features.Rule(column)
	if len(classing.Groups) > 0 && len(rule.Order) == 0 {
		rule.Sign = 0 // a glob's, which meant nothing to levels without an order
	}
	rule.Classing = classing
	c := &checker{Spec: s.WithRule(column, rule)}
	c.rule("features.rules."+column, rule)
	if c.err != nil {
		return nil, rule, Unplaced(c.err)
	}

	edit := s.reclassYAML
	if json.Valid(bytes.TrimPrefix(text, byteOrderMark)) {
		edit = reclassJSON
	}
	edited, err := edit(text, column, rule)
	if err != nil || !parsesTo(edited, c.Spec) {
		return nil, rule, s.Errorf("features.rules",
			"is written so that the rule for %q cannot be changed alone, as with a YAML anchor; change it in the spec's editor", column)
	}
	return edited, rule, nil
}

// WithRule returns a copy of the spec in which a column has a rule of its own.
func (s *Spec) WithRule(column string, rule Rule) *Spec {
	c := *s
	c.Features.Rules = map[string]Rule{}
	maps.Copy(c.Features.Rules, s.Features.Rules)
	c.Features.Rules[column] = rule
	return &c
}

// Unplaced takes the line from a fault in a text that its reader has not seen.
func Unplaced(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		fault.Line = 0
	}
	return err
}

// parsesTo reports whether a text is that of an experiment.
func parsesTo(text []byte, want *Spec) bool {
	got, err := Parse(text)
	a, _ := json.Marshal(got) // a parsed spec has no value that JSON lacks
	b, _ := json.Marshal(want)
	return err == nil && bytes.Equal(a, b)
}

func reclassJSON(text []byte, column string, rule Rule) ([]byte, error) {
	var root map[string]any
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, byteOrderMark)))
	d.UseNumber()
	if err := d.Decode(&root); err != nil {
		return nil, err
	}
	object := root
	for _, key := range []string{"features", "rules"} {
		if object[key] == nil {
			object[key] = map[string]any{}
		}
		object = object[key].(map[string]any)
	}
	object[column] = rule
	return json.MarshalIndent(root, "", "  ")
}

// reclassYAML sets the keys in which a rule differs from the column's present one.
func (s *Spec) reclassYAML(text []byte, column string, rule Rule) (_ []byte, err error) {
	path := []string{"features", "rules", column}
	if key, _ := bestKey(s.Features.Rules, column); key != column {
		text, err = setKey(text, path, ruleNode(text, key))
	}
	old := s.Features.Rule(column)
	for _, k := range []struct {
		key     string
		was, is any
	}{
		{"cuts", old.Cuts, rule.Cuts}, {"groups", old.Groups, rule.Groups}, {"order", old.Order, rule.Order}, {"special", old.Special, rule.Special},
		{"shape", old.Shape, rule.Shape}, {"missing_with", old.MissingWith, rule.MissingWith}, {"sign", old.Sign, rule.Sign},
	} {
		if value := nodeOf(k.is); err == nil && !reflect.DeepEqual(nodeOf(k.was), value) {
			text, err = setKey(text, append(slices.Clone(path), k.key), value)
		}
	}
	return text, err
}

// ruleNode copies the rule under a key, on one line. It is empty if there is none.
func ruleNode(text []byte, key string) *yaml.Node {
	n, _ := parseTree(text) // it has been parsed before
	for _, name := range []string{"features", "rules", key} {
		i := keyIndex(n, name)
		if i < 0 {
			return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
		}
		n = resolveAlias(n.Content[i+1])
	}
	n = withoutComments(n)
	n.Style, n.Anchor = yaml.FlowStyle, ""
	return n
}

// nodeOf writes a setting's value on one line. It is nil for one that is not set.
func nodeOf(setting any) *yaml.Node {
	if pool, ok := setting.(Pool); ok && len(pool) == 1 {
		setting = pool[0]
	}
	v := reflect.ValueOf(setting)
	switch {
	case v.Kind() == reflect.Float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: table.FormatNumber(v.Float())}
	case v.Kind() == reflect.String && v.Len() > 0:
		return textNode(v.String())
	case v.Kind() == reflect.Int && !v.IsZero():
		return nodeOf(float64(v.Int()))
	case v.Kind() != reflect.Slice || v.Len() == 0:
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for i := range v.Len() {
		list.Content = append(list.Content, nodeOf(v.Index(i).Interface()))
	}
	return list
}
