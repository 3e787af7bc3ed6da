package model

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/pmml"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// writePMML writes a PMML 4.4 regression on one derived field for each
// predictor's contribution, or for each tree's leaf.
func (m *Model) writePMML(w io.Writer) error {
	dictionary := pmml.Tag("DataDictionary")
	schema := pmml.Tag("MiningSchema")
	names := []string{m.Outcome.Column}
	for _, in := range m.inputs {
		names = append(names, in.Name)
		field := pmml.Continuous("DataField", in.Name)
		if in.Type != table.Number || in.isFlag() {
			field = pmml.Categorical("DataField", in.Name)
		}
		dictionary.Add(field)
		schema.Add(pmml.Tag("MiningField", "name", in.Name))
	}
	derived := pmml.NewFields(names...)
	output := pmml.Continuous("OutputField", derived.FreeName("prediction"))
	regression := pmml.Tag("RegressionTable", "intercept", table.FormatNumber(m.Intercept))
	for _, term := range m.pmmlTerms(derived) {
		regression.Add(pmml.Tag("NumericPredictor", "name", term, "coefficient", "1"))
	}
	schema.Add(pmml.Tag("MiningField", "name", m.Outcome.Column, "usageType", "target"))

	model := pmml.Tag("RegressionModel", "modelName", m.Name).Add(schema, pmml.Tag("Output").Add(output), derived.Element, regression)
	if m.Scorecard == nil {
		dictionary.Add(pmml.Continuous("DataField", m.Outcome.Column))
		output.Set("feature", "predictedValue")
		model.Set("functionName", "regression")
		if m.LogOdds() {
			model.Set("normalizationMethod", "logit")
		}
	} else {
		dictionary.Add(pmml.Categorical("DataField", m.Outcome.Column).Add(pmml.Tag("Value", "value", "1"), pmml.Tag("Value", "value", "0")))
		output.Set("feature", "probability", "value", "1")
		regression.Set("targetCategory", "1")
		model.Set("functionName", "classification", "normalizationMethod", "logit").
			Add(pmml.Tag("RegressionTable", "intercept", "0", "targetCategory", "0"))
	}
	header := pmml.Tag("Header", "modelVersion", "sha256:"+m.SHA256()).Add(pmml.Tag("Application", "name", "Ballast"))
	return pmml.Write(w, header, dictionary, model)
}

// pmmlTerms derives the fields whose sum, with the intercept, is the linear score.
func (m *Model) pmmlTerms(derived *pmml.Fields) (terms []string) {
	columns := make(map[string]string, len(m.columns))
	for k := range m.inputs {
		columns[m.inputs[k].Name] = m.inputs[k].pmml(derived)
	}
	for i, d := range m.Derived {
		columns[d.Name] = m.programs[i].PMML(derived, d.Name, columns)
	}
	var bins []string
	for j := range m.Predictors {
		p := &m.Predictors[j]
		switch {
		case p.Segment != "":
			counts := pmmlCase(columns[m.Segments.By], m.inSegment(p))
			term := pmml.Apply("*", counts, pmmlCase(columns[p.Name], p.contributions()))
			terms = append(terms, derived.Number("card "+strconv.Itoa(p.card+1)+": contribution of "+p.Name, term))
		case m.Kind == linearKind:
			terms = append(terms, derived.Number("contribution of "+p.Name, pmmlCase(columns[p.Name], p.contributions())))
		default:
			bins = append(bins, derived.Number("bin of "+p.Name, pmmlCase(columns[p.Name], p.binNumbers())))
		}
	}
	for k, tree := range m.Trees {
		terms = append(terms, derived.Number("tree "+strconv.Itoa(k+1), pmmlNode(tree, 0, bins)))
	}
	return terms
}

// pmml returns the field that holds an input as development spelt it, and is missing where it stands for a blank.
func (in *input) pmml(derived *pmml.Fields) string {
	field := in.Name
	if in.isFlag() {
		field = in.pmmlFlag(derived)
	}
	derive := derived.Text
	if in.Type == table.Number {
		derive = derived.Number
	}
	for _, blank := range in.blanks {
		field = derive("value of "+in.Name, pmml.Apply("if", pmml.Apply("not", pmmlTest(field, blank)), pmml.Ref(field)))
	}
	switch in.Type {
	case table.Date:
		return expression.PMMLDays(derived, in.Name, field)
	case table.Text:
		return in.pmmlSpelling(derived, field)
	}
	return field
}

// pmmlSpelling respells booleans and codes as table.Spellings does.
func (in *input) pmmlSpelling(derived *pmml.Fields, field string) string {
	levels, exceptions := in.spellings.ByKey()
	if len(levels) == 0 {
		return field
	}
	raw := pmml.Ref(field)
	key := pmml.Apply("lowercase", pmml.Apply("trimBlanks", raw))
	for _, rule := range table.ZeroRules {
		key = pmml.Apply("replace", key, pmml.Pattern(rule.String()), pmml.Pattern("$1"))
	}
	rows := pmml.Tag("InlineTable")
	for _, k := range slices.Sorted(maps.Keys(levels)) {
		rows.Add(pmml.Tag("row").Add(pmml.Tag("key").Holding(k), pmml.Tag("level").Holding(levels[k])))
	}
	pair := pmml.Tag("FieldColumnPair", "field", derived.Text("key of "+in.Name, key), "column", "key")
	lookup := pmml.Tag("MapValues", "outputColumn", "level", "dataType", "string").Add(pair, rows)
	known := pmml.Ref(derived.Text("known level of "+in.Name, lookup))
	level := pmml.Apply("if", pmml.Apply("isMissing", known), raw, known)
	if exceptions != nil {
		level = pmml.Apply("if", pmml.IsAmong(field, exceptions), raw, level)
	}
	return derived.Text("level of "+in.Name, level)
}

// pmmlFlag derives a number from a field of text, since an evaluator takes a boolean in a
// numeric field for a blank.
func (in *input) pmmlFlag(derived *pmml.Fields) string {
	word := pmml.Apply("lowercase", pmml.Apply("trimBlanks", pmml.Ref(in.Name)))
	for truth, words := range table.BooleanWords() {
		word = pmml.Apply("replace", word, pmml.Pattern("^("+strings.Join(words, "|")+")$"), pmml.Pattern(strconv.Itoa(truth)))
	}
	return derived.Number("number of "+in.Name, pmml.Ref(derived.Text("digits of "+in.Name, word)))
}

// pmmlCase writes the branches on a field as nested conditions.
func pmmlCase(field string, branches []branch) *pmml.Element {
	last := len(branches) - 1
	expression := branches[last].pmmlResult(field)
	for _, b := range slices.Backward(branches[:last]) {
		expression = pmml.Apply("if", pmmlTest(field, b.Case), b.pmmlResult(field), expression)
	}
	return expression
}

func (b branch) pmmlResult(field string) *pmml.Element {
	if !b.Continuous {
		return pmml.Number(b.constant)
	}
	x := pmml.Ref(field)
	if b.Clip != nil {
		x = pmml.Apply("max", pmml.Number(b.Clip.Min), pmml.Apply("min", pmml.Number(b.Clip.Max), x))
	}
	result := pmml.Apply("*", pmml.Number(b.slope), x)
	if b.constant != 0 {
		result = pmml.Apply("+", result, pmml.Number(b.constant))
	}
	return result
}

func pmmlNode(tree boost.Tree, at int, bins []string) *pmml.Element {
	n := tree[at]
	if n.Split == nil {
		return pmml.Number(n.Value)
	}
	left := pmmlTest(bins[n.Variable], features.Case{Test: features.IsBelow, Number: float64(n.Below)})
	if len(n.Also) > 0 {
		left = pmml.Apply("or", left)
		for _, bin := range n.Also {
			left.Add(pmmlTest(bins[n.Variable], features.Case{Test: features.IsEqual, Number: float64(bin)}))
		}
	}
	return pmml.Apply("if", left, pmmlNode(tree, at+1, bins), pmmlNode(tree, n.Right, bins))
}

func pmmlTest(field string, c features.Case) *pmml.Element {
	x := pmml.Ref(field)
	switch c.Test {
	case features.IsBlank:
		return pmml.Apply("isMissing", x)
	case features.IsEqual:
		return pmml.Apply("equal", x, pmml.Number(c.Number))
	case features.IsBelow:
		return pmml.Apply("lessThan", x, pmml.Number(c.Number))
	}
	return pmml.IsAmong(field, c.Levels)
}
