package expression

import (
	"math"
	"slices"
)

// node is a primitive operation. Several nodes may share one argument, which is then computed once.
type node struct {
	op        op
	kind      kind
	arguments []*node
	number    float64   // of a constant; for left, the length
	text      string    // of a constant; a column's name; what a test of text looks for
	numbers   []float64 // what in looks among
	texts     []string
}

// kind is the type of a value.
type kind uint8

const (
	numberKind    kind = iota
	dateKind           // days since 1970-01-01
	textKind           // never empty
	conditionKind      // a number that is 1 or 0
	blankKind          // nil, which may stand for any other
)

func (k kind) String() string {
	return [...]string{"a number", "a date", "text", "a condition", "a blank"}[k]
}

// op is a primitive. Each is written in kernels.go, and in each export.
type op uint8

const (
	columnOp op = iota
	constantOp
	addOp
	subtractOp
	multiplyOp
	divideOp
	powerOp
	absOp
	floorOp
	logOp
	log10Op
	expOp
	sqrtOp
	minOp
	maxOp
	equalOp
	unequalOp
	lessOp
	atMostOp
	greaterOp
	atLeastOp
	andOp
	orOp
	notOp
	inOp
	isBlankOp
	coalesceOp
	ifOp
	monthOp // of a date, counted as table.Month does
	containsOp
	startsWithOp
	endsWithOp
	leftOp
	lowerOp
	upperOp
)

func constant(k kind, x float64) *node { return &node{op: constantOp, kind: k, number: x} }

func number(x float64) *node { return constant(numberKind, x) }

// isBlank reports whether a node is the constant blank, of any kind.
func (n *node) isBlank() bool { return n.op == constantOp && math.IsNaN(n.number) }

// apply makes a node. It works out at once an operation on constant numbers, and one that a blank decides.
func apply(o op, k kind, arguments ...*node) *node {
	anyBlank := slices.ContainsFunc(arguments, (*node).isBlank)
	if anyBlank && !slices.Contains([]op{andOp, orOp, isBlankOp, coalesceOp, ifOp}, o) {
		return constant(k, blank)
	}
	varies := func(n *node) bool { return n.op != constantOp || n.kind == textKind }
	if kernels[o] == nil || slices.ContainsFunc(arguments, varies) {
		return &node{op: o, kind: k, arguments: arguments}
	}
	var values [3][]float64
	for i, argument := range arguments {
		values[i] = []float64{argument.number}
	}
	result := make([]float64, 1)
	kernels[o](result, values[0], values[1], values[2])
	return constant(k, result[0])
}

func add(x, y *node) *node      { return apply(addOp, numberKind, x, y) }
func subtract(x, y *node) *node { return apply(subtractOp, numberKind, x, y) }
func multiply(x, y *node) *node { return apply(multiplyOp, numberKind, x, y) }
func divide(x, y *node) *node   { return apply(divideOp, numberKind, x, y) }
func floor(x *node) *node       { return apply(floorOp, numberKind, x) }
func negate(x *node) *node      { return subtract(number(0), x) }

func plus(x *node, y float64) *node     { return add(x, number(y)) }
func times(x *node, y float64) *node    { return multiply(number(y), x) }
func quotient(x *node, y float64) *node { return floor(divide(x, number(y))) }

func test(o op, arguments ...*node) *node { return apply(o, conditionKind, arguments...) }

// onlyIf gives x where the condition holds, and a blank elsewhere.
func onlyIf(condition *node, k kind, x *node) *node {
	return apply(ifOp, k, condition, x, constant(k, blank))
}

// ordered lists the nodes under root, each once and after its arguments.
func ordered(root *node) (nodes []*node, places map[*node]int) {
	places = map[*node]int{}
	var visit func(n *node)
	visit = func(n *node) {
		if _, seen := places[n]; seen {
			return
		}
		for _, argument := range n.arguments {
			visit(argument)
		}
		places[n] = len(nodes)
		nodes = append(nodes, n)
	}
	visit(root)
	return nodes, places
}
