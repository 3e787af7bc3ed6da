package expression

var (
	arithmetic  = map[string]op{"*": multiplyOp, "/": divideOp, "^": powerOp}
	comparisons = map[string]op{"==": equalOp, "!=": unequalOp, "<": lessOp, "<=": atMostOp, ">": greaterOp, ">=": atLeastOp}
	textTests   = map[string]op{"contains": containsOp, "startsWith": startsWithOp, "endsWith": endsWithOp}
)

func (c *compiler) operator(t *term) *node {
	if t.text == "not" {
		return test(notOp, c.condition(t.arguments[0]))
	}
	left, right := t.arguments[0], t.arguments[1]
	if o, ok := arithmetic[t.text]; ok {
		return apply(o, numberKind, c.number(left), c.number(right))
	}
	if o, ok := comparisons[t.text]; ok {
		return c.compare(o, t)
	}
	if o, ok := textTests[t.text]; ok {
		if right.form != textForm {
			c.fail(right.at, "%s takes text in quotes, as in purpose %[1]s \"car\"", t.text)
		}
		n := test(o, c.text(left))
		n.text = right.text
		return n
	}
	switch t.text {
	case "+":
		return c.sum(left, right)
	case "-":
		return c.difference(left, right)
	case "%":
		x, y := c.number(left), c.number(right)
		return subtract(x, multiply(y, floor(divide(x, y))))
	case "and":
		return test(andOp, c.condition(left), c.condition(right))
	case "or":
		return test(orOp, c.condition(left), c.condition(right))
	case "in":
		return c.among(left, right)
	}
	c.fail(t.at, "%s is not an operator here", t.text)
	return nil
}

// sum adds numbers, or days to a date.
func (c *compiler) sum(left, right *term) *node {
	x := c.value(left)
	if x.kind == dateKind {
		return dateOf(add(x, floor(c.number(right))))
	}
	return add(c.as(numberKind, left, x), c.number(right))
}

// difference subtracts numbers or dates, or days from a date.
func (c *compiler) difference(left, right *term) *node {
	x, y := c.value(left), c.value(right)
	switch {
	case x.kind != dateKind:
		return subtract(c.as(numberKind, left, x), c.as(numberKind, right, y))
	case y.kind == dateKind || y.kind == textKind:
		return subtract(x, c.as(dateKind, right, y))
	}
	return dateOf(subtract(x, floor(y)))
}

func (c *compiler) compare(o op, t *term) *node {
	sides, k := c.alike(t.arguments...)
	if o != equalOp && o != unequalOp {
		if k == textKind {
			c.fail(t.at, "text has no order; list the values with in, or give the column another type in read.types")
		}
		return test(o, sides...)
	}
	for i, side := range t.arguments {
		if side.form != blankForm {
			continue
		}
		isBlank := test(isBlankOp, sides[1-i])
		if o == unequalOp {
			return test(notOp, isBlank)
		}
		return isBlank
	}
	return test(o, sides...)
}

func (c *compiler) among(left, list *term) *node {
	if list.form != listForm || len(list.arguments) == 0 {
		c.fail(list.at, "in takes a list in square brackets, as in x in [1, 2]")
	}
	nodes, k := c.alike(append([]*term{left}, list.arguments...)...)
	n := test(inOp, nodes[0])
	for i, item := range nodes[1:] {
		switch {
		case item.op != constantOp || item.isBlank():
			c.fail(list.arguments[i].at, "a list holds only numbers, dates or text in quotes; test for a blank with is_blank")
		case k == textKind:
			n.texts = append(n.texts, item.text)
		default:
			n.numbers = append(n.numbers, item.number)
		}
	}
	return n
}
