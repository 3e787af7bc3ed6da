package expression

import (
	"math"
	"slices"
)

// function is one that users may call.
type function struct {
	usage        string
	fewest, most int // arguments
	compile      func(c *compiler, arguments []*term) *node
}

var functions map[string]function

// The table is filled in here because its functions compile their arguments, and so refer to it.
func init() {
	functions = map[string]function{
		"if":       {"if(condition, value, otherwise)", 3, 3, choose},
		"coalesce": {"coalesce(x, y, ...)", 2, MaxDepth, coalesce},
		"is_blank": {"is_blank(x)", 1, 1, func(c *compiler, a []*term) *node { return test(isBlankOp, c.value(a[0])) }},

		"min":   {"min(x, y, ...)", 2, MaxDepth, extreme(minOp)},
		"max":   {"max(x, y, ...)", 2, MaxDepth, extreme(maxOp)},
		"abs":   {"abs(x)", 1, 1, ofNumber(absOp)},
		"log":   {"log(x)", 1, 1, ofNumber(logOp)},
		"log10": {"log10(x)", 1, 1, ofNumber(log10Op)},
		"exp":   {"exp(x)", 1, 1, ofNumber(expOp)},
		"sqrt":  {"sqrt(x)", 1, 1, ofNumber(sqrtOp)},
		"floor": {"floor(x)", 1, 1, ofNumber(floorOp)},
		"ceil":  {"ceil(x)", 1, 1, func(c *compiler, a []*term) *node { return negate(floor(negate(c.number(a[0])))) }},
		"round": {"round(x) or round(x, decimals)", 1, 2, round},

		"date":           {dateUsage, 1, 3, date},
		"year":           {"year(date)", 1, 1, year},
		"month":          {"month(date)", 1, 1, month},
		"day":            {"day(date)", 1, 1, day},
		"add_months":     {"add_months(date, months)", 2, 2, addMonths},
		"months_between": {"months_between(earlier, later)", 2, 2, monthsBetween},
		"days_between":   {"days_between(earlier, later)", 2, 2, daysBetween},

		"lower": {"lower(text)", 1, 1, ofText(lowerOp)},
		"upper": {"upper(text)", 1, 1, ofText(upperOp)},
		"left":  {"left(text, characters)", 2, 2, left},
	}
}

func ofNumber(o op) func(*compiler, []*term) *node {
	return func(c *compiler, a []*term) *node { return apply(o, numberKind, c.number(a[0])) }
}

func ofText(o op) func(*compiler, []*term) *node {
	return func(c *compiler, a []*term) *node { return apply(o, textKind, c.text(a[0])) }
}

func choose(c *compiler, a []*term) *node {
	condition := c.condition(a[0])
	values, k := c.alike(a[1], a[2])
	if k == blankKind || condition.isBlank() {
		return constant(k, blank)
	}
	return apply(ifOp, k, condition, values[0], values[1])
}

func coalesce(c *compiler, a []*term) *node {
	values, k := c.alike(a...)
	values = slices.DeleteFunc(values, (*node).isBlank)
	if len(values) == 0 {
		return constant(k, blank)
	}
	return fold(coalesceOp, k, values)
}

func extreme(o op) func(*compiler, []*term) *node {
	return func(c *compiler, a []*term) *node {
		values, k := c.alike(a...)
		if k == textKind {
			c.fail(a[0].at, "text has no order, so it has no least or greatest")
		}
		if k == conditionKind {
			k = numberKind
		}
		return fold(o, k, values)
	}
}

// fold joins values in pairs, by an associative operation, so that many make a shallow tree.
func fold(o op, k kind, values []*node) *node {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return apply(o, k, fold(o, k, values[:half]), fold(o, k, values[half:]))
}

// round takes a half away from zero, as spreadsheets do. Databases differ, so it is spelt out.
func round(c *compiler, a []*term) *node {
	whole := func(x *node) *node {
		size := floor(plus(apply(absOp, numberKind, x), 0.5))
		return apply(ifOp, numberKind, test(lessOp, x, number(0)), negate(size), size)
	}
	x := c.number(a[0])
	if len(a) == 1 {
		return whole(x)
	}
	decimals := c.wholeNumber(a[1], -15, 15)
	if decimals < 0 {
		unit := math.Pow10(-decimals)
		return times(whole(divide(x, number(unit))), unit)
	}
	scale := math.Pow10(decimals)
	return divide(whole(times(x, scale)), number(scale))
}

func left(c *compiler, a []*term) *node {
	const longest = 1000
	n := apply(leftOp, textKind, c.text(a[0]))
	length := c.wholeNumber(a[1], 1, longest)
	if !n.isBlank() {
		n.number = float64(length)
	}
	return n
}

// wholeNumber reads an argument that must be a constant.
func (c *compiler) wholeNumber(t *term, least, most int) int {
	n := c.number(t)
	if n.op != constantOp || n.number != math.Floor(n.number) || n.number < float64(least) || n.number > float64(most) {
		c.fail(t.at, "a whole number from %d to %d is needed here", least, most)
	}
	return int(n.number)
}
