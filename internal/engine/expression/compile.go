package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// maxSteps bounds a program's memory. Arithmetic on dates takes many steps for each term.
const maxSteps = 3 * MaxTerms

// Program is an expression whose types are known. It never changes, so it is safe to share.
type Program struct {
	steps []step // the last gives the result
}

// step is a node, with the places of its arguments among the steps.
type step struct {
	*node
	from [3]int
}

// Compile checks the expression against the types of its columns. Its error is an *Error.
func (e *Expression) Compile(types Types) (*Program, error) {
	return e.compile(types, (*compiler).value)
}

// CompileCondition is Compile for an expression that must be true or false.
func (e *Expression) CompileCondition(types Types) (*Program, error) {
	return e.compile(types, (*compiler).condition)
}

func (e *Expression) compile(types Types, root func(*compiler, *term) *node) (_ *Program, err error) {
	defer catch(&err)
	nodes, places := ordered(root(&compiler{Expression: e, types: types, loaded: map[string]*node{}}, e.root))
	if len(nodes) > maxSteps {
		e.fail(0, "the expression takes too many steps to compute; split it into several derived columns")
	}
	p := &Program{steps: make([]step, len(nodes))}
	for i, n := range nodes {
		p.steps[i].node = n
		for k, argument := range n.arguments {
			p.steps[i].from[k] = places[argument]
		}
	}
	return p, nil
}

func (p *Program) root() *node { return p.steps[len(p.steps)-1].node }

// Type is that of the column that the program gives.
func (p *Program) Type() table.Type {
	switch p.root().kind {
	case textKind:
		return table.Text
	case dateKind:
		return table.Date
	}
	return table.Number
}

// SoughtLevels lists, by column, the text that the program compares it with.
func (p *Program) SoughtLevels() map[string][]string {
	sought := map[string][]string{}
	for _, s := range p.steps {
		if len(s.arguments) == 0 || s.arguments[0].op != columnOp || s.arguments[0].kind != textKind {
			continue
		}
		name := s.arguments[0].text
		switch {
		case s.op == inOp:
			sought[name] = append(sought[name], s.texts...)
		case (s.op == equalOp || s.op == unequalOp) && s.arguments[1].op == constantOp:
			sought[name] = append(sought[name], s.arguments[1].text)
		}
	}
	return sought
}

// compiler turns terms into nodes.
type compiler struct {
	*Expression
	types  Types
	loaded map[string]*node
}

func (c *compiler) value(t *term) *node {
	switch t.form {
	case columnForm:
		return c.column(t)
	case numberForm:
		return number(t.number)
	case textForm:
		return &node{op: constantOp, kind: textKind, text: t.text}
	case truthForm:
		return constant(conditionKind, t.number)
	case blankForm:
		return constant(blankKind, blank)
	case listForm:
		c.fail(t.at, "a list can only follow in, as in x in [1, 2]")
	}
	if f, ok := functions[t.text]; ok {
		return f.compile(c, t.arguments)
	}
	return c.operator(t)
}

var columnKinds = map[table.Type]kind{table.Number: numberKind, table.Date: dateKind, table.Text: textKind}

// foreignValues are what other languages write for the literals.
var foreignValues = map[string]string{"null": "nil", "none": "nil", "na": "nil", "blank": "nil", "true": "true", "false": "false"}

func (c *compiler) column(t *term) *node {
	columnType, ok := c.types[t.text]
	if !ok {
		if literal, ok := foreignValues[strings.ToLower(t.text)]; ok {
			c.fail(t.at, "the data has no column %q; for the value, write %s", t.text, literal)
		}
		c.fail(t.at, "%v", table.NoColumn(t.text, slices.Sorted(maps.Keys(c.types))))
	}
	if c.loaded[t.text] == nil {
		c.loaded[t.text] = &node{op: columnOp, kind: columnKinds[columnType], text: t.text}
	}
	return c.loaded[t.text]
}

func (c *compiler) number(t *term) *node { return c.as(numberKind, t, c.value(t)) }
func (c *compiler) date(t *term) *node   { return c.as(dateKind, t, c.value(t)) }
func (c *compiler) text(t *term) *node   { return c.as(textKind, t, c.value(t)) }

func (c *compiler) condition(t *term) *node { return c.as(conditionKind, t, c.value(t)) }

// as gives the value n of a term the kind that its place needs, or fails.
func (c *compiler) as(want kind, t *term, n *node) *node {
	switch {
	case n.kind == want, n.kind == conditionKind && want == numberKind:
		return n
	case n.kind == blankKind:
		return constant(want, blank)
	case want == dateKind && t.form == textForm:
		return c.dateLiteral(t)
	case want == conditionKind && n.kind == numberKind && t.form != numberForm:
		return test(unequalOp, n, number(0))
	case want == conditionKind && n.kind == textKind && t.form == columnForm:
		return booleanWord(n)
	case t.form == columnForm:
		c.fail(t.at, "%q holds %s, and %s is needed here; if the column was misread, give its type in read.types", t.text, n.kind, want)
	}
	c.fail(t.at, "this is %s, and %s is needed here", n.kind, want)
	return nil
}

// booleanWord reads text such as yes, N or TRUE as a condition. Any other text is blank.
func booleanWord(text *node) *node {
	word := apply(lowerOp, textKind, text)
	spellings := table.BooleanWords()
	isFalse := &node{op: inOp, kind: conditionKind, arguments: []*node{word}, texts: append(spellings[0], "0")}
	isTrue := &node{op: inOp, kind: conditionKind, arguments: []*node{word}, texts: append(spellings[1], "1")}
	return onlyIf(test(orOp, isTrue, isFalse), conditionKind, isTrue)
}

// alike compiles terms that must be of one kind, and returns that kind. A column or a
// calculation decides it before a literal does, so that an error points at the literal.
func (c *compiler) alike(terms ...*term) ([]*node, kind) {
	nodes := make([]*node, len(terms))
	common := blankKind
	byLiteral := false
	for i, t := range terms {
		nodes[i] = c.value(t)
		k := nodes[i].kind
		isLiteral := t.form == textForm || t.form == numberForm
		switch {
		case k == blankKind:
		case common == blankKind, byLiteral && !isLiteral && k != conditionKind:
			common, byLiteral = k, isLiteral
		case common == conditionKind && k == numberKind, common == textKind && t.form == truthForm:
			common = k
		}
	}
	if common == blankKind {
		return nodes, common
	}
	for i, t := range terms {
		nodes[i] = c.as(common, t, nodes[i])
	}
	return nodes, common
}
