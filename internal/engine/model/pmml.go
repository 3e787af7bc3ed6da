package model

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writePMML writes a PMML 4.4 regression on one derived field for each
// predictor's contribution, or for each tree's leaf.
func (m *Model) writePMML(w io.Writer) error {
	dictionary := tag("DataDictionary")
	schema := tag("MiningSchema")
	for _, in := range m.inputs {
		field := continuous("DataField", in.Name)
		if in.Type == table.Text || in.isFlag() {
			field = categorical("DataField", in.Name)
		}
		dictionary.add(field)
		schema.add(tag("MiningField", "name", in.Name))
	}
	derived, regression := m.pmmlTerms()
	schema.add(tag("MiningField", "name", m.Outcome.Column, "usageType", "target"))

	output := continuous("OutputField", m.freeName("prediction"))
	model := tag("RegressionModel", "modelName", m.Name).add(schema, tag("Output").add(output), derived, regression)
	if m.Scorecard == nil {
		dictionary.add(continuous("DataField", m.Outcome.Column))
		output.set("feature", "predictedValue")
		model.set("functionName", "regression")
		if m.LogOdds() {
			model.set("normalizationMethod", "logit")
		}
	} else {
		dictionary.add(categorical("DataField", m.Outcome.Column).add(tag("Value", "value", "1"), tag("Value", "value", "0")))
		output.set("feature", "probability", "value", "1")
		regression.set("targetCategory", "1")
		model.set("functionName", "classification", "normalizationMethod", "logit").
			add(tag("RegressionTable", "intercept", "0", "targetCategory", "0"))
	}
	root := tag("PMML", "xmlns", "http://www.dmg.org/PMML-4_4", "version", "4.4").
		add(tag("Header").add(tag("Application", "name", "Ballast")), dictionary, model)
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

// pmmlTerms returns the derived fields, and the regression that adds them up.
func (m *Model) pmmlTerms() (derived, regression *element) {
	derived = tag("LocalTransformations")
	regression = tag("RegressionTable", "intercept", table.FormatNumber(m.Intercept))
	addTerm := func(name string, expression *element) {
		name = m.freeName(name)
		derived.add(continuous("DerivedField", name).add(expression))
		regression.add(tag("NumericPredictor", "name", name, "coefficient", "1"))
	}
	fields := make([]string, len(m.inputs)) // which the predictors test
	for k := range m.inputs {
		fields[k] = m.pmmlInput(&m.inputs[k], derived)
	}
	var bins []string
	for j := range m.Predictors {
		p := &m.Predictors[j]
		switch {
		case p.Segment != "":
			counts := pmmlCase(fields[m.router().input], m.inSegment(p))
			addTerm(fmt.Sprintf("card %d: contribution of %s", p.card+1, p.Name), apply("*", counts, pmmlCase(fields[p.input], m.contributions(p))))
		case m.Kind == linearKind:
			addTerm("contribution of "+p.Name, pmmlCase(fields[p.input], m.contributions(p)))
		default:
			bins = append(bins, m.freeName("bin of "+p.Name))
			derived.add(continuous("DerivedField", bins[j]).add(pmmlCase(fields[p.input], m.binNumbers(p))))
		}
	}
	for k, tree := range m.Trees {
		addTerm("tree "+strconv.Itoa(k+1), pmmlNode(tree, 0, bins))
	}
	return derived, regression
}

// pmmlInput returns the field that holds an input as development spelt it. For booleans
// and codes it derives one, which respells as table.Spellings does.
func (m *Model) pmmlInput(in *input, derived *element) string {
	if in.isFlag() {
		return m.pmmlFlag(in, derived)
	}
	if in.Type != table.Text {
		return in.Name
	}
	levels, exceptions := in.spellings.ByKey()
	if len(levels) == 0 {
		return in.Name
	}
	raw := tag("FieldRef", "field", in.Name)
	key := apply("lowercase", apply("trimBlanks", raw))
	for _, rule := range table.ZeroRules {
		key = apply("replace", key, stringConstant(rule.String()), stringConstant("$1"))
	}
	rows := tag("InlineTable")
	for _, k := range slices.Sorted(maps.Keys(levels)) {
		rows.add(tag("row").add(tag("key").write(k), tag("level").write(levels[k])))
	}
	keyField := m.freeName("key of " + in.Name)
	knownField := m.freeName("known level of " + in.Name)
	levelField := m.freeName("level of " + in.Name)
	known := tag("FieldRef", "field", knownField)
	level := apply("if", apply("isMissing", known), raw, known)
	if exceptions != nil {
		level = apply("if", pmmlTest(in.Name, features.Case{Test: features.IsAmong, Levels: exceptions}), raw, level)
	}
	derived.add(
		categorical("DerivedField", keyField).add(key),
		categorical("DerivedField", knownField).add(tag("MapValues", "outputColumn", "level", "dataType", "string").
			add(tag("FieldColumnPair", "field", keyField, "column", "key"), rows)),
		categorical("DerivedField", levelField).add(level))
	return levelField
}

// pmmlFlag derives a number from a field of text, since an evaluator takes a boolean in a
// numeric field for a blank.
func (m *Model) pmmlFlag(in *input, derived *element) string {
	raw := tag("FieldRef", "field", in.Name)
	word := apply("lowercase", apply("trimBlanks", raw))
	for truth, words := range table.BooleanWords() {
		word = apply("replace", word, stringConstant("^("+strings.Join(words, "|")+")$"), stringConstant(strconv.Itoa(truth)))
	}
	digitsField := m.freeName("digits of " + in.Name)
	numberField := m.freeName("number of " + in.Name)
	derived.add(
		categorical("DerivedField", digitsField).add(word),
		continuous("DerivedField", numberField).add(tag("FieldRef", "field", digitsField)))
	return numberField
}

// freeName lengthens a field's name until no column has it.
func (m *Model) freeName(name string) string {
	for name == m.Outcome.Column || slices.ContainsFunc(m.inputs, func(in input) bool { return in.Name == name }) {
		name = "_" + name
	}
	return name
}

// pmmlCase writes the branches on a field as nested conditions.
func pmmlCase(field string, branches []branch) *element {
	last := len(branches) - 1
	expression := branches[last].pmmlResult(field)
	for _, b := range slices.Backward(branches[:last]) {
		expression = apply("if", pmmlTest(field, b.Case), b.pmmlResult(field), expression)
	}
	return expression
}

func (b branch) pmmlResult(field string) *element {
	if !b.Continuous {
		return number(b.constant)
	}
	x := tag("FieldRef", "field", field)
	if b.Clip != nil {
		x = apply("max", number(b.Clip.Min), apply("min", number(b.Clip.Max), x))
	}
	result := apply("*", number(b.slope), x)
	if b.constant != 0 {
		result = apply("+", result, number(b.constant))
	}
	return result
}

func pmmlNode(tree boost.Tree, at int, bins []string) *element {
	n := tree[at]
	if n.Split == nil {
		return number(n.Value)
	}
	left := pmmlTest(bins[n.Variable], features.Case{Test: features.IsBelow, Number: float64(n.Below)})
	if len(n.Also) > 0 {
		left = apply("or", left)
		for _, bin := range n.Also {
			left.add(pmmlTest(bins[n.Variable], features.Case{Test: features.IsEqual, Number: float64(bin)}))
		}
	}
	return apply("if", left, pmmlNode(tree, at+1, bins), pmmlNode(tree, n.Right, bins))
}

func pmmlTest(field string, c features.Case) *element {
	x := tag("FieldRef", "field", field)
	switch c.Test {
	case features.IsBlank:
		return apply("isMissing", x)
	case features.IsEqual:
		return apply("equal", x, number(c.Number))
	case features.IsBelow:
		return apply("lessThan", x, number(c.Number))
	}
	// Levels go in attributes: pypmml misreads an element's text if it holds an escape.
	matches := apply("max", number(0))
	for _, level := range c.Levels {
		matches.add(tag("NormDiscrete", "field", field, "value", level))
	}
	return apply("equal", matches, number(1))
}

// element is any XML element; encoding/xml does the escaping.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*element
}

func tag(name string, attributes ...string) *element {
	return (&element{XMLName: xml.Name{Local: name}}).set(attributes...)
}

// set adds attributes, given as name, value, name, value.
func (e *element) set(attributes ...string) *element {
	for pair := range slices.Chunk(attributes, 2) {
		e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pair[0]}, Value: pair[1]})
	}
	return e
}

func (e *element) add(children ...*element) *element {
	e.Children = append(e.Children, children...)
	return e
}

func (e *element) write(text string) *element {
	e.Text = text
	return e
}

// checkCharacters refuses a name or a level that XML 1.0 cannot hold. The encoder would change it.
func (e *element) checkCharacters() error {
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

func continuous(kind, name string) *element {
	return tag(kind, "name", name, "optype", "continuous", "dataType", "double")
}

func categorical(kind, name string) *element {
	return tag(kind, "name", name, "optype", "categorical", "dataType", "string")
}

func apply(function string, arguments ...*element) *element {
	return tag("Apply", "function", function).add(arguments...)
}

func number(x float64) *element {
	return tag("Constant", "dataType", "double").write(table.FormatNumber(x))
}

func stringConstant(text string) *element { return tag("Constant", "dataType", "string").write(text) }
