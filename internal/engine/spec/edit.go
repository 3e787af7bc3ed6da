package spec

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// This file changes one key of a YAML text. Encoding a whole tree again would lose its
// blank lines and move its comments, so only the smallest entry around the key is rewritten.

// setKey gives the key at a path a value, or removes it if that is nil.
func setKey(text []byte, path []string, value *yaml.Node) ([]byte, error) {
	root, err := parseTree(text)
	if err != nil {
		return nil, err
	}
	all := linesOf(text)
	if !isBlock(root) {
		return all.replace(root.Line-1, all.contentEnd(len(all)), 0, withKey(root, path, value))
	}
	mapping, end := root, len(all)
	for {
		first := all[mapping.Content[0].Line-1]
		indent := len(first) - len(strings.TrimLeft(first, " "))
		i := keyIndex(mapping, path[0])
		if i < 0 {
			end = all.contentEnd(end)
			return all.replace(end, end, indent, withKey(nil, path, value))
		}
		key, old := mapping.Content[i], mapping.Content[i+1]
		if i+2 < len(mapping.Content) {
			end = mapping.Content[i+2].Line - 1
		}
		if len(path) == 1 || !isBlock(old) {
			entry := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, old}}
			return all.replace(key.Line-1, all.contentEnd(end), indent, withKey(entry, path, value))
		}
		mapping, path = old, path[1:]
	}
}

func isBlock(n *yaml.Node) bool { return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle == 0 }

// keyIndex returns the place of a key among a mapping's content, or -1.
func keyIndex(mapping *yaml.Node, name string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if resolveAlias(mapping.Content[i]).Value == name {
			return i
		}
	}
	return -1
}

// withKey returns a copy of a mapping, which may be nil or null, with the key at a path set or removed.
func withKey(mapping *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return value
	}
	changed := &yaml.Node{Kind: yaml.MappingNode}
	if mapping != nil && !isNull(mapping) {
		changed = withoutComments(resolveAlias(mapping))
		changed.Anchor = mapping.Anchor
	}
	i := keyIndex(changed, path[0])
	if i < 0 {
		i = len(changed.Content)
		changed.Content = append(changed.Content, textNode(path[0]), nil)
	}
	changed.Content[i+1] = withKey(changed.Content[i+1], path[1:], value)
	if changed.Content[i+1] == nil {
		changed.Content = slices.Delete(changed.Content, i, i+2)
	}
	return changed
}

// withoutComments copies a tree without its comments.
func withoutComments(n *yaml.Node) *yaml.Node {
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Anchor: n.Anchor, Alias: n.Alias}
	for _, child := range n.Content {
		c.Content = append(c.Content, withoutComments(child))
	}
	return c
}

// textNode stays on one line, whatever the text.
func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// lines is a text's lines as YAML counts them, each with its end.
type lines []string

var wholeLine = regexp.MustCompile(`[^\n\r\x{85}\x{2028}\x{2029}]*(?:\r\n|[\n\r\x{85}\x{2028}\x{2029}])`)

func linesOf(text []byte) lines {
	return wholeLine.FindAllString(strings.TrimSuffix(string(text), "\n")+"\n", -1)
}

// contentEnd steps back from a line over comments and blank lines.
func (l lines) contentEnd(end int) int {
	for ; end > 0; end-- {
		line := strings.TrimSpace(l[end-1])
		if line != "" && line != "..." && line != "---" && line[0] != '#' {
			break
		}
	}
	return end
}

// quotedOrComment skips quoted text, in which # is no comment. Its group is a comment with the spaces before it.
var quotedOrComment = regexp.MustCompile(`(?m)(?:^|[\s\[{,])(?:"(?:[^"\\]|\\.)*"|'[^']*')|((?:^|[ \t]+)#[^\r\n]*)`)

// replace writes a mapping in place of some lines. Their comments go above it, or one alone at its end.
func (l lines) replace(from, to, indent int, mapping *yaml.Node) ([]byte, error) {
	var encoded bytes.Buffer
	if len(mapping.Content) > 0 {
		e := yaml.NewEncoder(&encoded)
		e.SetIndent(2)
		if err := cmp.Or(e.Encode(mapping), e.Close()); err != nil {
			return nil, err
		}
	}
	written := strings.FieldsFunc(encoded.String(), func(r rune) bool { return r == '\n' })
	var comments []string
	for _, match := range quotedOrComment.FindAllStringSubmatch(strings.Join(l[from:to], ""), -1) {
		if match[1] != "" {
			comments = append(comments, match[1])
		}
	}
	if len(comments) == 1 && len(written) == 1 && to-from == 1 {
		written[0] += comments[0]
	} else {
		for i, comment := range comments {
			written = slices.Insert(written, i, strings.TrimSpace(comment))
		}
	}
	lineEnd := "\n"
	if strings.HasSuffix(l[0], "\r\n") {
		lineEnd = "\r\n"
	}
	for i, line := range written {
		written[i] = strings.Repeat(" ", indent) + line + lineEnd
	}
	return []byte(strings.Join(slices.Concat(l[:from], written, l[to:]), "")), nil
}
