package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/pmml"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// PMML derives a field for each of the program's operations, and returns the name of the last. Columns
// gives the field of each column that the program reads. Dates are counts of days, and conditions 1 or 0.
//
// No field but the last is ever missing: each has a stand-in for a blank, and a flag that says whether it is
// known. Evaluators differ on missing values, and pypmml computes a missing field anew at each use.
func (p *Program) PMML(fields *pmml.Fields, name string, columns map[string]string) string {
	nodes, _ := ordered(p.portable())
	w := pmmlWriter{Fields: fields, columns: columns, written: map[*node]pmmlValue{}}
	for i, n := range nodes {
		w.step = fmt.Sprintf("step %d of %s", i+1, name)
		w.written[n] = w.write(n)
	}
	root := nodes[len(nodes)-1]
	return w.derive(root.kind, name, when(w.written[root].isKnown(), w.written[root].value))
}

// PMMLDays derives the count of days from a field of text that starts with YYYY-MM-DD.
// Evaluators' own dates depend on their time zones.
func PMMLDays(fields *pmml.Fields, name, text string) string {
	parts := map[string]string{}
	types := Types{}
	for k, part := range []string{"year", "month", "day"} {
		digits := pmml.Apply("replace", pmml.Ref(text), pmml.Pattern(`(?s)^(\d{4})-(\d\d)-(\d\d).*$`), pmml.Pattern(fmt.Sprint("$", k+1)))
		parts[part] = fields.Number(part+" of "+name, pmml.Ref(fields.Text("digits of the "+part+" of "+name, digits)))
		types[part] = table.Number
	}
	e, _ := Parse("date(year, month, day)")
	p, _ := e.Compile(types) // both take only constants
	return p.PMML(fields, "days of "+name, parts)
}

type pmmlWriter struct {
	*pmml.Fields
	columns map[string]string
	written map[*node]pmmlValue
	step    string // names the fields of the node in hand
}

// pmmlValue is a node as a constant or a reference to a field.
type pmmlValue struct {
	value *pmml.Element
	field string        // of the value, unless that is a constant number
	known *pmml.Element // 1 or 0
}

var alwaysKnown = pmml.Number(1)

func (v pmmlValue) isKnown() *pmml.Element { return compare("equal", v.known, 1) }

func (w pmmlWriter) derive(k kind, name string, value *pmml.Element) string {
	if k == textKind {
		return w.Text(name, value)
	}
	return w.Number(name, value)
}

// flag derives a field that says whether the node in hand is known.
func (w pmmlWriter) flag(value *pmml.Element) *pmml.Element {
	return pmml.Ref(w.Number("whether "+w.step+" is known", value))
}

// all is 1 where each of some flags is.
func (w pmmlWriter) all(flags ...*pmml.Element) *pmml.Element {
	flags = slices.Compact(slices.DeleteFunc(flags, func(flag *pmml.Element) bool { return flag == alwaysKnown }))
	switch len(flags) {
	case 0:
		return alwaysKnown
	case 1:
		return flags[0]
	}
	return w.flag(pmml.Apply("min", flags...))
}

var pmmlFunctions = map[op]string{
	addOp: "+", subtractOp: "-", multiplyOp: "*", divideOp: "/", powerOp: "pow", absOp: "abs", floorOp: "floor",
	logOp: "ln", log10Op: "log10", expOp: "exp", sqrtOp: "sqrt", minOp: "min", maxOp: "max", lowerOp: "lowercase", upperOp: "uppercase",
	equalOp: "equal", unequalOp: "notEqual", lessOp: "lessThan", atMostOp: "lessOrEqual", greaterOp: "greaterThan", atLeastOp: "greaterOrEqual",
}

// when gives a value where a condition holds, and otherwise the second value, or else a missing one.
func when(condition *pmml.Element, values ...*pmml.Element) *pmml.Element {
	return pmml.Apply("if", condition).Add(values...)
}

func compare(function string, x *pmml.Element, y float64) *pmml.Element {
	return pmml.Apply(function, x, pmml.Number(y))
}

func oneIf(condition *pmml.Element) *pmml.Element {
	return when(condition, pmml.Number(1), pmml.Number(0))
}

func standIn(k kind) *pmml.Element {
	if k == textKind {
		return pmml.Pattern("blank")
	}
	return pmml.Number(0)
}

func (w pmmlWriter) write(n *node) pmmlValue {
	if n.op == constantOp && n.kind != textKind && !n.isBlank() {
		return pmmlValue{value: pmml.Number(n.number), known: alwaysKnown}
	}
	value, known := w.operation(n)
	field := w.derive(n.kind, w.step, value)
	return pmmlValue{pmml.Ref(field), field, known}
}

func (w pmmlWriter) operation(n *node) (value, known *pmml.Element) {
	var a []pmmlValue
	var values, flags []*pmml.Element
	for _, argument := range n.arguments {
		v := w.written[argument]
		a = append(a, v)
		values = append(values, v.value)
		flags = append(flags, v.known)
	}
	switch n.op {
	case columnOp:
		column := pmml.Ref(w.columns[n.text])
		present := pmml.Apply("isNotMissing", column)
		return when(present, column, standIn(n.kind)), w.flag(oneIf(present))
	case constantOp:
		if n.isBlank() {
			return standIn(n.kind), pmml.Number(0)
		}
		// Text goes in an attribute, as the default of a condition that never holds.
		return when(compare("equal", pmml.Number(0), 1), standIn(textKind)).Set("defaultValue", n.text), alwaysKnown
	case isBlankOp:
		return pmml.Apply("-", pmml.Number(1), a[0].known), alwaysKnown
	case coalesceOp:
		return when(a[0].isKnown(), values...), w.flag(pmml.Apply("max", flags...))
	case ifOp:
		holds := compare("equal", a[0].value, 1)
		return when(holds, values[1:]...), w.flag(pmml.Apply("min", a[0].known, when(holds, flags[1:]...)))
	case andOp, orOp:
		decisive := truth(n.op == orOp)
		decided := pmml.Apply("or")
		for _, v := range a {
			decided.Add(pmml.Apply("and", v.isKnown(), compare("equal", v.value, decisive)))
		}
		return when(decided, pmml.Number(decisive), pmml.Number(1-decisive)), w.flag(when(decided, alwaysKnown, pmml.Apply("min", flags...)))
	}
	value = w.ofKnown(n, values)
	if defined := domain(n, values); defined != nil {
		return when(defined, value, standIn(n.kind)), w.all(append(flags, w.flag(oneIf(defined)))...)
	}
	return value, w.all(flags...)
}

// domain tests whether an operation has a value, or is nil if it always has.
func domain(n *node, a []*pmml.Element) *pmml.Element {
	switch n.op {
	case divideOp:
		if divisor := n.arguments[1]; divisor.op != constantOp || divisor.number == 0 {
			return compare("notEqual", a[1], 0)
		}
	case logOp, log10Op:
		return compare("greaterThan", a[0], 0)
	case sqrtOp:
		return compare("greaterOrEqual", a[0], 0)
	case expOp:
		return compare("lessOrEqual", a[0], maxExponent)
	case powerOp:
		ofZero := pmml.Apply("and", compare("equal", a[0], 0), compare("greaterOrEqual", a[1], 0))
		ofNegative := pmml.Apply("and", compare("lessThan", a[0], 0), pmml.Apply("equal", a[1], pmmlFloor(a[1])))
		return pmml.Apply("or", compare("greaterThan", a[0], 0), ofZero, ofNegative)
	}
	return nil
}

// ofKnown writes an operation whose result is blank if any argument is.
func (w pmmlWriter) ofKnown(n *node, a []*pmml.Element) *pmml.Element {
	plain := pmml.Apply(pmmlFunctions[n.op], a...)
	switch n.op {
	case expOp:
		return when(compare("lessThan", a[0], -maxExponent), pmml.Number(0), plain)
	case floorOp:
		return pmmlFloor(a[0])
	case equalOp, unequalOp, lessOp, atMostOp, greaterOp, atLeastOp:
		return oneIf(plain)
	case notOp:
		return pmml.Apply("-", pmml.Number(1), a[0])
	case inOp:
		if n.texts != nil {
			return oneIf(pmml.IsAmong(w.written[n.arguments[0]].field, n.texts))
		}
		among := pmml.Apply("isIn", a[0])
		for _, x := range n.numbers {
			among.Add(pmml.Number(x))
		}
		return oneIf(among)
	case containsOp:
		return oneIf(matches(a[0], ".*", n.text, ".*"))
	case startsWithOp:
		return oneIf(matches(a[0], "", n.text, ".*"))
	case endsWithOp:
		return oneIf(matches(a[0], ".*", n.text, ""))
	case leftOp: // substring may fail on shorter text
		return pmml.Apply("replace", a[0], pmml.Pattern(fmt.Sprintf(`(?s)^(.{1,%d}).*$`, int(n.number))), pmml.Pattern("$1"))
	}
	return plain
}

// pmmlFloor leaves large numbers alone, since evaluators return an integer of 32 or 64 bits.
func pmmlFloor(x *pmml.Element) *pmml.Element {
	const unit = 1 << 26
	high := pmml.Apply("*", pmml.Apply("floor", pmml.Apply("/", x, pmml.Number(unit))), pmml.Number(unit))
	inParts := pmml.Apply("+", high, pmml.Apply("floor", pmml.Apply("-", x, high)))
	size := pmml.Apply("abs", x)
	return when(compare("lessThan", size, unit), pmml.Apply("floor", x), when(compare("lessThan", size, unit*unit), inParts, x))
}

// matches tests text against a literal, with a pattern on each side.
func matches(text *pmml.Element, before, literal, after string) *pmml.Element {
	var escaped strings.Builder
	for _, r := range literal {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\x{%x}`, r)
		}
	}
	return pmml.Apply("matches", text, pmml.Pattern("(?s)^"+before+escaped.String()+after+`\z`))
}
