package pages_test

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// form is one of a page's, as a browser would send it.
type form struct {
	*client
	action string
	values url.Values
}

func attribute(n *html.Node, name string) (value string, ok bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

func textOf(n *html.Node) (text string) {
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text += d.Data
		}
	}
	return text
}

// elements lists those of some kinds within a node, in order.
func elements(n *html.Node, kinds ...string) (all []*html.Node) {
	for d := range n.Descendants() {
		if d.Type == html.ElementNode && slices.Contains(kinds, d.Data) {
			all = append(all, d)
		}
	}
	return all
}

func (r reply) elements(kinds ...string) []*html.Node {
	document, err := html.Parse(strings.NewReader(r.body))
	check(r.t, err)
	return elements(document, kinds...)
}

// valueOf is what a control sends, if it sends anything.
func valueOf(control *html.Node) (value string, sent bool) {
	switch kind, _ := attribute(control, "type"); {
	case control.Data == "textarea":
		return strings.ReplaceAll(textOf(control), "\n", "\r\n"), true
	case control.Data == "select":
		options := elements(control, "option")
		chosen := slices.IndexFunc(options, func(o *html.Node) bool { _, ok := attribute(o, "selected"); return ok })
		return attribute(options[max(chosen, 0)], "value")
	case kind == "checkbox" || kind == "radio":
		_, sent = attribute(control, "checked")
	default:
		sent = true
	}
	value, _ = attribute(control, "value")
	return value, sent
}

// formIn finds a reply's first form that has a button.
func (c *client) formIn(r reply, button string) form {
	c.t.Helper()
	for _, node := range r.elements("form") {
		buttons := elements(node, "button")
		i := slices.IndexFunc(buttons, func(b *html.Node) bool { return textOf(b) == button })
		if i < 0 {
			continue
		}
		f := form{client: c, values: url.Values{}}
		for _, control := range append(elements(node, "input", "textarea", "select"), buttons[i]) {
			name, _ := attribute(control, "name")
			if value, sent := valueOf(control); sent && name != "" {
				f.values.Add(name, value)
			}
		}
		var own bool
		if f.action, own = attribute(buttons[i], "formaction"); !own {
			f.action, _ = attribute(node, "action")
		}
		f.action, _, _ = strings.Cut(f.action, "#")
		return f
	}
	c.t.Fatalf("there is no button %q: %.2000s", button, r.text())
	return form{}
}

func (c *client) form(path, button string) form {
	c.t.Helper()
	return c.formIn(c.get(path), button)
}

// with types in fields, which come as names and values in turn.
func (f form) with(fields ...string) form {
	f.values = maps.Clone(f.values)
	for i := 0; i < len(fields); i += 2 {
		f.values.Set(fields[i], fields[i+1])
	}
	return f
}

func (f form) submit() reply {
	if f.values.Has("file") {
		var fields []string
		for name := range f.values {
			fields = append(fields, name, f.values.Get(name))
		}
		return f.upload(f.action, f.values.Get("file"), fields...)
	}
	return f.send("POST "+f.action, f.values.Encode())
}
