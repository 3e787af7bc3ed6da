package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Limits on a spec's text.
const (
	MaxBytes  = 1 << 20
	maxDepth  = 16
	maxValues = 100_000 // with YAML's aliases written out
)

var byteOrderMark = []byte("\ufeff")

// parseTree turns YAML or JSON into nodes that know their lines.
func parseTree(data []byte) (*yaml.Node, error) {
	if len(data) > MaxBytes {
		return nil, &Error{
			Message: "is over the limit of 1 MiB; name columns by glob, or check that this is the spec and not the data",
		}
	}
	data = bytes.TrimPrefix(data, byteOrderMark)
	parse := parseYAML
	if json.Valid(data) {
		parse = parseJSON
	}
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	var size treeSize
	return root, size.add(root, 0)
}

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func parseYAML(data []byte) (*yaml.Node, error) {
	var document, extra yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(data))
	err := d.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, &Error{Message: "is empty; `ballast init` writes one to start from"}
	}
	if err == nil {
		err = d.Decode(&extra)
	}
	switch {
	case err == nil && !isNull(extra.Content[0]):
		return nil, errorAt(&extra, "", "a second document starts here; keep one spec in a file")
	case err == nil || errors.Is(err, io.EOF):
		return document.Content[0], nil
	}
	match := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	if slip := explainSyntax(data, line); slip != nil {
		return nil, slip
	}
	const advice = "check the indentation, and quote text that starts with * or holds a colon"
	return nil, &Error{Line: line, Message: fmt.Sprintf("is not valid YAML: %s; %s", match[2], advice)}
}

// parseJSON exists because YAML parsers refuse or alter some valid JSON, such
// as surrogate pairs and control characters in names. The data must be valid.
func parseJSON(data []byte) (*yaml.Node, error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	open := []*yaml.Node{{}}
	line := 1
	counted := 0 // the offset up to which lines are counted
	for {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content[0], nil
		}
		if err != nil {
			return nil, &Error{Line: line, Message: err.Error()}
		}
		offset := int(d.InputOffset())
		line += bytes.Count(data[counted:offset], []byte("\n"))
		counted = offset
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(token), Line: line}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			n.Kind = yaml.MappingNode
		case json.Delim('['):
			n.Kind = yaml.SequenceNode
		case nil:
			n.Tag = "!!null"
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
}

// treeSize measures a tree as if its aliases were written out, which stops both
// an alias of itself and aliases that multiply.
type treeSize struct{ values, bytes int }

func (s *treeSize) add(n *yaml.Node, depth int) error {
	n = resolveAlias(n)
	s.values++
	s.bytes += len(n.Value)
	switch {
	case depth > maxDepth:
		return errorAt(n, "", "is nested more than %d deep; no setting needs that", maxDepth)
	case s.values > maxValues || s.bytes > 4*MaxBytes:
		return errorAt(n, "", "holds more than %d values or 4 MiB once aliases are written out; name columns by glob", maxValues)
	}
	for _, child := range n.Content {
		if err := s.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func resolveAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// asList lets one value stand for a list of one.
func asList(n *yaml.Node) []*yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

// errorAt blames a key at the line of its node.
func errorAt(n *yaml.Node, key, format string, args ...any) error {
	return &Error{Line: n.Line, Key: key, Message: fmt.Sprintf(format, args...)}
}
