package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// ParseNew is Parse for a spec that a person has just written. It also refuses what YAML would
// read otherwise than it was meant. A stored spec is not held to that, so that it still opens.
func ParseNew(data []byte) (*Spec, error) {
	root, err := parseTree(data)
	if err == nil && !json.Valid(bytes.TrimPrefix(data, byteOrderMark)) {
		err = findSlip(root, "")
	}
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// scalarSlips are what a word processor, a web page or a hasty hand leaves in text without quotes.
var scalarSlips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile(`^[“”„«]|^[‘’‚].*[‘’]$`), `has curly quotes, which YAML takes for part of the text; use straight ones (")`},
	{regexp.MustCompile(`^[−–—－][\d.]+$`), "has a dash in place of a minus sign; type a hyphen (-)"},
	{regexp.MustCompile(`(^|:)` + oddSpace + `|` + oddSpace + `$`), oddSpaceCause},
	{regexp.MustCompile(`^-?[\d.]+[，、]\s*-?\d`), "has a full-width comma; use a plain one"},
}

const (
	oddSpace      = `[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]`
	oddSpaceCause = "has a non-breaking or other special space, as text from a web page may; type a plain space"
	colonCause    = "needs a space after the colon"
)

// findSlip looks through the node of a key.
func findSlip(n *yaml.Node, key string) error {
	if isPlain(n) {
		for _, slip := range scalarSlips {
			if slip.pattern.MatchString(n.Value) {
				return errorAt(n, key, "%.80q %s", n.Value, slip.cause)
			}
		}
	}
	if err := findSplitNumber(n, key); err != nil {
		return err
	}
	for i, child := range n.Content {
		childKey := key
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			childKey = strings.TrimPrefix(key+"."+n.Content[i-1].Value, ".")
		} else if n.Kind == yaml.SequenceNode && child.Kind == yaml.MappingNode {
			childKey = fmt.Sprintf("%s[%d]", key, i)
		}
		if err := findSlip(child, childKey); err != nil {
			return err
		}
	}
	return nil
}

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

var (
	// oneNumber has a decimal comma or thousands separators, where it is no likely list: [100,200] and [0,1] are lists.
	oneNumber = regexp.MustCompile(`^-?(0,(\d\d+|[2-9])|([1-9]\d?|999)(,\d{3})+(\.\d+)?)$|^-?(0|[1-9]\d*)(,\d+)*,0\d+(,\d+)*(\.\d+)?$`)
	// anyComma is suspect beside other commas that have a space after them, or where no list belongs.
	anyComma = regexp.MustCompile(`^-?\d+(,\d+)+(\.\d+)?$`)
)

// findSplitNumber refuses a number such as 0,01 or -9,999 between brackets, where its comma parts two items.
func findSplitNumber(n *yaml.Node, key string) error {
	if n.Style&yaml.FlowStyle == 0 {
		return nil
	}
	for from := 0; from < len(n.Content); {
		parts := []string{n.Content[from].Value}
		to := from + 1
		for ; to < len(n.Content) && adjoins(n.Content[to-1], n.Content[to]); to++ {
			parts = append(parts, n.Content[to].Value)
		}
		text := strings.Join(parts, ",")
		suspect := len(parts) < len(n.Content) || strings.HasSuffix(key, ".lambda") && text == "0,1"
		if oneNumber.MatchString(text) || suspect && anyComma.MatchString(text) {
			return errorAt(n.Content[from], key, "%.80s would be read as %d values, since a comma parts them; "+
				"write one number with a decimal point and no separators, or put a space after each comma", text, len(parts))
		}
		from = to
	}
	return nil
}

// adjoins reports whether only one character parts two values.
func adjoins(a, b *yaml.Node) bool {
	return isPlain(a) && isPlain(b) && a.Value != "" && a.Line == b.Line && b.Column == a.Column+utf8.RuneCountInString(a.Value)+1
}

// lineSlips are the usual causes of a syntax error, which YAML reports on a later line or in its own terms.
var lineSlips = []struct {
	pattern *regexp.Regexp
	cause   string
}{
	{regexp.MustCompile("^\\s*(```|~~~)"), "is a Markdown code fence, which is no part of the spec; remove it and its closing twin"},
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`^([^#"']*[:,-])?\s*` + oddSpace), oddSpaceCause},
	{regexp.MustCompile(`^[\s-]*[\w.]+：`), "has a full-width colon; use a plain one, and a space after it"},
	{regexp.MustCompile(`^[\s-]*[A-Za-z_][\w.]*:[^\s/]`), colonCause},
	{regexp.MustCompile(`^[\s-]*[A-Za-z_][\w.]*\s*=`), "has = in place of a colon; write `key: value`"},
	{regexp.MustCompile(`^[^#"']*[“”]`), `has curly quotes; use straight ones (")`},
	{regexp.MustCompile(`^[^#]*[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`), "has a control character; remove it"},
}

// explainSyntax returns the first slip up to a line, or in the whole text for line 0, or else nil.
func explainSyntax(data []byte, upTo int) error {
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil // YAML reads UTF-16, and these patterns do not
	}
	lines := bytes.Split(data, []byte("\n"))
	for i, line := range lines {
		if !utf8.Valid(line) {
			return &Error{Line: i + 1, Message: "is not UTF-8 text; save the spec with the encoding UTF-8"}
		}
	}
	for i, line := range lines {
		if upTo > 0 && i > upTo {
			break
		}
		for _, slip := range lineSlips {
			if slip.pattern.Match(line) {
				return &Error{Line: i + 1, Message: fmt.Sprintf("%.80q %s", bytes.Trim(line, " \r"), slip.cause)}
			}
		}
	}
	return nil
}

// lacksSpace matches a key and its value that YAML took for one word.
var lacksSpace = regexp.MustCompile(`^[A-Za-z_]\w*:\S`)
