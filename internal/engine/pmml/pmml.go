// Package pmml builds the elements of a PMML 4.4 document.
package pmml

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Element is any XML element; encoding/xml does the escaping.
type Element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*Element
}

// Tag makes an element with attributes, given as name, value, name, value.
func Tag(name string, attributes ...string) *Element {
	return (&Element{XMLName: xml.Name{Local: name}}).Set(attributes...)
}

// Set adds attributes, given as Tag takes them.
func (e *Element) Set(attributes ...string) *Element {
	for pair := range slices.Chunk(attributes, 2) {
		e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pair[0]}, Value: pair[1]})
	}
	return e
}

// Add appends children.
func (e *Element) Add(children ...*Element) *Element {
	e.Children = append(e.Children, children...)
	return e
}

// Holding sets the element's text.
func (e *Element) Holding(text string) *Element {
	e.Text = text
	return e
}

// Write writes a document of these parts.
func Write(w io.Writer, parts ...*Element) error {
	root := Tag("PMML", "xmlns", "http://www.dmg.org/PMML-4_4", "version", "4.4").Add(parts...)
	if err := root.checkCharacters(); err != nil {
		return err
	}
	text, err := xml.MarshalIndent(root, "", " ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

// checkCharacters refuses a name or a level that XML 1.0 cannot hold. The encoder would change it.
func (e *Element) checkCharacters() error {
	notXML := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff }
	for _, a := range e.Attributes {
		if strings.ContainsFunc(a.Value, notXML) {
			return fmt.Errorf("%.80q has a control character, which PMML cannot hold; remove it from the data and train again, "+
				"or export as sql", a.Value)
		}
	}
	for _, child := range e.Children {
		if err := child.checkCharacters(); err != nil {
			return err
		}
	}
	return nil
}

// Continuous declares a field of numbers. The kind is the element's name, such as DataField.
func Continuous(kind, name string) *Element {
	return Tag(kind, "name", name, "optype", "continuous", "dataType", "double")
}

// Categorical declares a field of text.
func Categorical(kind, name string) *Element {
	return Tag(kind, "name", name, "optype", "categorical", "dataType", "string")
}

// Ref refers to a field.
func Ref(field string) *Element { return Tag("FieldRef", "field", field) }

// Apply calls a built-in function.
func Apply(function string, arguments ...*Element) *Element {
	return Tag("Apply", "function", function).Add(arguments...)
}

// Number is a constant.
func Number(x float64) *Element {
	return Tag("Constant", "dataType", "double").Holding(table.FormatNumber(x))
}

// Pattern is a constant that XML need not escape, such as a regular expression.
// pypmml misreads an element's text if it holds an escape, so users' text goes in attributes.
func Pattern(text string) *Element { return Tag("Constant", "dataType", "string").Holding(text) }

// IsAmong tests whether a field of text has one of some levels.
func IsAmong(field string, levels []string) *Element {
	matches := Apply("max", Number(0))
	for _, level := range levels {
		matches.Add(Tag("NormDiscrete", "field", field, "value", level))
	}
	return Apply("equal", matches, Number(1))
}

// Fields is the derived fields of a model, each after those that it uses.
type Fields struct {
	*Element
	taken map[string]bool
}

// NewFields takes the names of the document's other fields.
func NewFields(taken ...string) *Fields {
	f := &Fields{Element: Tag("LocalTransformations"), taken: map[string]bool{}}
	for _, name := range taken {
		f.taken[name] = true
	}
	return f
}

// FreeName takes a name that no field has, as near to the one wanted as it can.
func (f *Fields) FreeName(wanted string) string {
	name := wanted
	for n := 2; f.taken[name]; n++ {
		if n == 2 {
			name = "_" + wanted
		} else {
			name = fmt.Sprintf("%s (%d)", wanted, n)
		}
	}
	f.taken[name] = true
	return name
}

// Number derives a field of numbers, and returns its name.
func (f *Fields) Number(wanted string, value *Element) string {
	name := f.FreeName(wanted)
	f.Add(Continuous("DerivedField", name).Add(value))
	return name
}

// Text derives a field of text, and returns its name.
func (f *Fields) Text(wanted string, value *Element) string {
	name := f.FreeName(wanted)
	f.Add(Categorical("DerivedField", name).Add(value))
	return name
}
