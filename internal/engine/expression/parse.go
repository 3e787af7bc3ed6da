package expression

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/ballast-risk/ballast/internal/engine/nearest"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// term is a part of an expression as it was written, before its type is known.
type term struct {
	form      form
	at        int
	text      string // the name of a column, an operator or a function, or a literal's text
	number    float64
	arguments []*term
}

type form uint8

const (
	columnForm form = iota
	numberForm
	textForm
	truthForm
	blankForm
	listForm
	callForm // of an operator or a function
)

// Parse reads an expression. Its error is an *Error.
func Parse(source string) (_ *Expression, err error) {
	defer catch(&err)
	r := &reader{Expression: &Expression{source: source}}
	switch {
	case strings.TrimSpace(source) == "":
		r.fail(len(source), "the expression is empty")
	case utf8.RuneCountInString(source) > MaxLength:
		r.fail(MaxLength, "an expression may have %s; split it into several derived columns", words.Count(MaxLength, "character"))
	}
	r.runes = []rune(source)
	r.checkTokens()
	config := conf.CreateNew()
	config.DisableIfOperator = true // so that if is a function
	tree, err := parser.ParseWithConfig(source, config)
	if err != nil {
		r.failSyntax(err)
	}
	r.root = r.read(tree.Node, 1)
	r.listColumns(r.root)
	return r.Expression, nil
}

// fail abandons parsing or compiling, whose entry points catch it.
func (e *Expression) fail(at int, format string, args ...any) {
	panic(&Error{Source: e.source, At: at, Message: fmt.Sprintf(format, args...)})
}

func catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}

// reader turns the parser's tree into terms, and refuses the nodes that the language leaves out.
type reader struct {
	*Expression
	runes []rune
	terms int
}

func (r *reader) failSyntax(err error) {
	fault, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		r.fail(0, "%v", err)
	case strings.Contains(fault.Message, "exceeds maximum"):
		r.failSize(fault.From)
	case strings.HasSuffix(fault.Message, "token EOF"):
		r.fail(len(r.runes), "the expression stops too soon; a value or a closing bracket is missing")
	case strings.HasPrefix(fault.Message, "unexpected token"):
		r.fail(fault.From, "this was not expected here; an operator or a comma may be missing, "+
			"and a column's name goes between backticks if it has spaces or signs")
	}
	r.fail(fault.From, "%s", fault.Message)
}

func (r *reader) failSize(at int) {
	r.fail(at, "an expression may have %s names, values and operators; split it into several derived columns", words.Whole(MaxTerms))
}

// synonyms are the other spellings of operators and functions.
var synonyms = map[string]string{"&&": "and", "||": "or", "!": "not", "**": "^", "??": "coalesce", "ln": "log"}

func (r *reader) read(node ast.Node, depth int) *term {
	at := node.Location().From
	r.terms++
	if r.terms > MaxTerms {
		r.failSize(at)
	}
	if depth > MaxDepth {
		r.fail(at, "operations may be nested %d deep; split the expression into several derived columns", MaxDepth)
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return &term{form: columnForm, at: at, text: n.Value}
	case *ast.StringNode:
		return r.quoted(n.Value, at)
	case *ast.IntegerNode:
		return &term{form: numberForm, at: at, number: float64(n.Value)}
	case *ast.FloatNode:
		return &term{form: numberForm, at: at, number: n.Value}
	case *ast.BoolNode:
		return &term{form: truthForm, at: at, number: truth(n.Value)}
	case *ast.NilNode:
		return &term{form: blankForm, at: at}
	case *ast.ArrayNode:
		return &term{form: listForm, at: at, arguments: r.readAll(depth, n.Nodes...)}
	case *ast.UnaryNode:
		if n.Operator == "-" || n.Operator == "+" {
			return call(n.Operator, at, &term{form: numberForm, at: at}, r.read(n.Node, depth+1))
		}
		return call(n.Operator, at, r.read(n.Node, depth+1))
	case *ast.BinaryNode:
		r.checkPrecedence(n)
		return call(n.Operator, at, r.readAll(depth, n.Left, n.Right)...)
	case *ast.ConditionalNode:
		return call("if", n.Cond.Location().From, r.readAll(depth, n.Cond, n.Exp1, n.Exp2)...)
	case *ast.BuiltinNode:
		return r.function(n.Name, at, depth, n.Arguments)
	case *ast.CallNode:
		if callee, ok := n.Callee.(*ast.IdentifierNode); ok {
			return r.function(callee.Value, at, depth, n.Arguments)
		}
	}
	r.fail(at, "expressions have no such form; they are made of columns, values, operators and functions")
	return nil
}

func (r *reader) readAll(depth int, nodes ...ast.Node) []*term {
	terms := make([]*term, len(nodes))
	for i, node := range nodes {
		terms[i] = r.read(node, depth+1)
	}
	return terms
}

// quoted reads a name between backticks, or else text. Empty text is a blank, as in a file.
func (r *reader) quoted(text string, at int) *term {
	switch {
	case r.runes[at] == '`':
		return &term{form: columnForm, at: at, text: text}
	case text == "":
		return &term{form: blankForm, at: at}
	}
	return &term{form: textForm, at: at, text: text}
}

func call(name string, at int, arguments ...*term) *term {
	if usual, ok := synonyms[name]; ok {
		name = usual
	}
	return &term{form: callForm, at: at, text: name, arguments: arguments}
}

func (r *reader) function(name string, at, depth int, nodes []ast.Node) *term {
	if slices.Contains(historyFunctions, name) {
		return r.historyCall(name, at, r.readAll(depth, nodes...))
	}
	t := call(name, at)
	f, ok := functions[t.text]
	if !ok {
		known := slices.Concat(slices.Sorted(maps.Keys(functions)), historyFunctions)
		r.fail(at, "there is no function %.40q; did you mean %q?", name, nearest.Name(name, known))
	}
	if len(nodes) < f.fewest || len(nodes) > f.most {
		r.fail(at, "%s is written as %s", name, f.usage)
	}
	t.arguments = r.readAll(depth, nodes...)
	return t
}

// checkPrecedence refuses what the parser would group otherwise than SQL and Python do.
func (r *reader) checkPrecedence(n *ast.BinaryNode) {
	if slices.Contains([]string{"and", "&&", "or", "||", "??"}, n.Operator) {
		return
	}
	if left, ok := n.Left.(*ast.UnaryNode); ok && left.Operator != "-" && left.Operator != "+" {
		isPrefix := left.Location().From < left.Node.Location().From
		if isPrefix {
			r.fail(left.Location().From, "put brackets around what %s applies to, as in not (x > 5)", left.Operator)
		}
	}
	if right, ok := n.Right.(*ast.BinaryNode); ok && right.Operator == "??" {
		if !strings.HasPrefix(strings.TrimSpace(string(r.runes[n.Location().To:])), "(") {
			r.fail(right.Location().From, "it is unclear what ?? applies to; write coalesce(x / y, 0) or x / coalesce(y, 1)")
		}
	}
}

func (r *reader) listColumns(t *term) {
	if t.form == columnForm && !slices.Contains(r.columns, t.text) {
		r.columns = append(r.columns, t.text)
	}
	for _, argument := range t.arguments {
		r.listColumns(argument)
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

var blank = math.NaN()
