package model

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writePMML writes a PMML 4.4 regression on one derived field for each
// predictor's contribution, or for each tree's leaf.
func (m *Model) writePMML(w io.Writer) error {
	dictionary, schema, derived := tag("DataDictionary"), tag("MiningSchema"), tag("LocalTransformations")
	regression := tag("RegressionTable", "intercept", table.FormatNumber(m.Intercept))
	addTerm := func(name string, expression *element) {
		name = m.freeName(name)
		derived.add(continuous("DerivedField", name).add(expression))
		regression.add(tag("NumericPredictor", "name", name, "coefficient", "1"))
	}
	var bins []string
	for j := range m.Predictors {
		p := &m.Predictors[j]
		field := continuous("DataField", p.Name)
		if p.Type == table.Text {
			field = tag("DataField", "name", p.Name, "optype", "categorical", "dataType", "string")
		}
		dictionary.add(field)
		schema.add(tag("MiningField", "name", p.Name))
		if m.Kind == linearKind {
			addTerm("contribution of "+p.Name, m.pmmlContribution(p))
		} else {
			bins = append(bins, m.freeName("bin of "+p.Name))
			derived.add(continuous("DerivedField", bins[j]).add(m.pmmlContribution(p.numbered())))
		}
	}
	for k, tree := range m.Trees {
		addTerm("tree "+strconv.Itoa(k+1), pmmlNode(tree, 0, bins))
	}
	schema.add(tag("MiningField", "name", m.Outcome.Column, "usageType", "target"))

	output := continuous("OutputField", m.freeName("prediction"))
	model := tag("RegressionModel", "modelName", m.Name).add(schema, tag("Output").add(output), derived, regression)
	if m.Scorecard == nil {
		dictionary.add(continuous("DataField", m.Outcome.Column))
		output.set("feature", "predictedValue")
		model.set("functionName", "regression")
	} else {
		dictionary.add(tag("DataField", "name", m.Outcome.Column, "optype", "categorical", "dataType", "string").
			add(tag("Value", "value", "1"), tag("Value", "value", "0")))
		output.set("feature", "probability", "value", "1")
		regression.set("targetCategory", "1")
		model.set("functionName", "classification", "normalizationMethod", "logit").
			add(tag("RegressionTable", "intercept", "0", "targetCategory", "0"))
	}
	root := tag("PMML", "xmlns", "http://www.dmg.org/PMML-4_4", "version", "4.4").
		add(tag("Header").add(tag("Application", "name", "Ballast")), dictionary, model)
	text, err := xml.MarshalIndent(root, "", " ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

// freeName lengthens a field's name until no column has it.
func (m *Model) freeName(name string) string {
	for name == m.Outcome.Column || slices.ContainsFunc(m.Predictors, func(p Predictor) bool { return p.Name == name }) {
		name = "_" + name
	}
	return name
}

func (m *Model) pmmlContribution(p *Predictor) *element {
	branches, rest := m.branches(p)
	expression := number(rest)
	if p.Encoding == features.Linear {
		value := tag("FieldRef", "field", p.Name)
		if p.Clip != nil {
			value = apply("max", number(p.Clip.Min), apply("min", number(p.Clip.Max), value))
		}
		if expression = apply("*", number(p.Coefficient), value); rest != 0 {
			expression = apply("+", expression, number(rest))
		}
	}
	for _, b := range slices.Backward(branches) {
		expression = apply("if", b.pmmlTest(p.Name), number(b.contribution), expression)
	}
	return expression
}

func pmmlNode(tree boost.Tree, at int, bins []string) *element {
	n := tree[at]
	if n.Split == nil {
		return number(n.Value)
	}
	left := branch{test: isBelow, number: float64(n.Below)}.pmmlTest(bins[n.Variable])
	if len(n.Also) > 0 {
		left = apply("or", left)
		for _, bin := range n.Also {
			left.add(branch{test: isEqual, number: float64(bin)}.pmmlTest(bins[n.Variable]))
		}
	}
	return apply("if", left, pmmlNode(tree, at+1, bins), pmmlNode(tree, n.Right, bins))
}

func (b branch) pmmlTest(field string) *element {
	x := tag("FieldRef", "field", field)
	switch b.test {
	case isBlank:
		return apply("isMissing", x)
	case isEqual:
		return apply("equal", x, number(b.number))
	case isBelow:
		return apply("lessThan", x, number(b.number))
	}
	// Levels go in attributes: pypmml misreads an element's text if it holds an escape.
	matches := apply("max", number(0))
	for _, level := range b.levels {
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

func continuous(kind, name string) *element {
	return tag(kind, "name", name, "optype", "continuous", "dataType", "double")
}

func apply(function string, arguments ...*element) *element {
	return tag("Apply", "function", function).add(arguments...)
}

func number(x float64) *element {
	e := tag("Constant", "dataType", "double")
	e.Text = table.FormatNumber(x)
	return e
}
