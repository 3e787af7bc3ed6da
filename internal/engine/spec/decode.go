package spec

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decoder fills a spec from a tree by the fields' JSON names, and notes each
// key's line. The YAML library's own decoder gives neither key paths nor nearest
// names, and reads the code 010 as 8.
//
// A field's tag `words:"all=0"` lets a word stand for a number.
type decoder struct{ lines map[string]int }

// decode fills what target points at from the node of a key.
func (d *decoder) decode(target any, n *yaml.Node, key string) error {
	return d.value(reflect.ValueOf(target).Elem(), n, key)
}

func (d *decoder) value(v reflect.Value, n *yaml.Node, key string) error {
	n = resolveAlias(n)
	if d.lines[key] == 0 {
		d.lines[key] = n.Line
	}
	switch target := v.Addr().Interface().(type) {
	case *Grid:
		return d.grid(target, n, key)
	case *Strength:
		if n.Kind != yaml.MappingNode {
			var all float64
			err := d.decode(&all, n, key)
			*target = Strength{"*": all}
			return err
		}
	case interface{ shorthand() any }:
		if n.Kind != yaml.MappingNode {
			return d.decode(target.shorthand(), n, key)
		}
	case interface{ setDefaults() }:
		target.setDefaults()
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(v.Elem(), n, key)
	case reflect.Struct:
		return d.fields(v, n, key)
	case reflect.Map:
		return d.mapping(v, n, key)
	case reflect.Slice:
		return d.list(v, n, key)
	}
	if n.Kind != yaml.ScalarNode {
		return errorAt(n, key, "needs a single value; put text in quotes if it starts with a bracket or brace")
	}
	if isNull(n) {
		return errorAt(n, key, "has no value; put text such as null or ~ in quotes")
	}
	if err := parseScalar(v, n.Value); err != nil {
		return errorAt(n, key, "%v", err)
	}
	return nil
}

// eachKey visits the keys of a mapping, each of which may appear once.
func (d *decoder) eachKey(n *yaml.Node, key string, visit func(name, value *yaml.Node, key string) error) error {
	if lacksSpace.MatchString(n.Value) {
		return errorAt(n, key, "%.80q %s", n.Value, colonCause)
	}
	if n.Kind != yaml.MappingNode {
		return errorAt(n, key, "needs keys and values, written as `key: value`")
	}
	seen := map[string]int{}
	for i := 0; i < len(n.Content); i += 2 {
		name, value := resolveAlias(n.Content[i]), resolveAlias(n.Content[i+1])
		if isNull(value) && lacksSpace.MatchString(name.Value) {
			return errorAt(name, key, "%.80q %s", name.Value, colonCause)
		}
		child := name.Value
		if key != "" {
			child = key + "." + child
		}
		if line, twice := seen[name.Value]; twice {
			return errorAt(name, child, "is given already on line %d; keep one", line)
		}
		seen[name.Value] = name.Line
		if !isNull(value) {
			d.lines[child] = name.Line
		}
		if err := visit(name, value, child); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) fields(v reflect.Value, n *yaml.Node, key string) error {
	fields := fieldsOf(v.Type())
	return d.eachKey(n, key, func(name, value *yaml.Node, child string) error {
		field, known := fields[name.Value]
		if !known {
			return errorAt(name, key, "%s", unknownWord("key", name.Value, sortedKeys(fields)))
		}
		if isNull(value) {
			return nil
		}
		value, err := wordToNumber(value, field.Tag.Get("words"), child)
		if err != nil {
			return err
		}
		return d.value(v.FieldByIndex(field.Index), value, child)
	})
}

func (d *decoder) mapping(v reflect.Value, n *yaml.Node, key string) error {
	return d.eachKey(n, key, func(name, value *yaml.Node, child string) error {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		element := reflect.New(v.Type().Elem()).Elem()
		if err := d.value(element, value, child); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(name.Value), element)
		return nil
	})
}

func (d *decoder) list(v reflect.Value, n *yaml.Node, key string) error {
	nodes := asList(n)
	v.Set(reflect.MakeSlice(v.Type(), len(nodes), len(nodes)))
	for i, item := range nodes {
		if err := d.value(v.Index(i), item, fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

// wordToNumber replaces one of a field's words with its number.
func wordToNumber(n *yaml.Node, words, key string) (*yaml.Node, error) {
	if words == "" || n.Kind != yaml.ScalarNode {
		return n, nil
	}
	if _, err := strconv.ParseFloat(n.Value, 64); err == nil {
		return n, nil
	}
	var valid []string
	for pair := range strings.SplitSeq(words, ",") {
		word, number, _ := strings.Cut(pair, "=")
		if word == n.Value {
			return &yaml.Node{Kind: yaml.ScalarNode, Value: number, Line: n.Line}, nil
		}
		valid = append(valid, word)
	}
	return nil, errorAt(n, key, "%s", unknownWord("value", n.Value, valid))
}

func parseScalar(v reflect.Value, text string) error {
	if u, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
	case reflect.Bool:
		b, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("needs true or false, not %.80q", text)
		}
		v.SetBool(b)
	case reflect.Int:
		i, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			return fmt.Errorf("needs a whole number of up to nine digits, not %.80q", text)
		}
		v.SetInt(i)
	case reflect.Uint64:
		u, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return fmt.Errorf("needs a whole number from 0 up, not %.80q", text)
		}
		v.SetUint(u)
	default:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return fmt.Errorf("needs a number such as 0.05, not %.80q", text)
		}
		v.SetFloat(f)
	}
	return nil
}
