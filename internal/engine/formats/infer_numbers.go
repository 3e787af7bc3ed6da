package formats

import (
	"cmp"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// firstCode returns a level that must stay text, such as 0042, unless other
// cells show that the column is a quantity.
func (t *columnTyper) firstCode() string {
	code := ""
	for _, level := range t.Levels() {
		if allDigits(level) {
			n, ok := parseNumber(level, '.')
			if code == "" && (n.code || !ok) {
				code = level
			}
			continue
		}
		n, ok := parseNumber(level, cmp.Or(t.file.decimal.mark, '.'))
		if ok && !strings.ContainsAny(level, "eE") && n.unit == "" {
			return ""
		}
	}
	return code
}

// asNumbers converts the column with the decimal mark that parses the most rows.
func (t *columnTyper) asNumbers() conversion {
	if t.options.Decimal != "" {
		c, _ := t.withMark(t.options.Decimal[0])
		return c
	}
	hint := t.file.decimal
	point, isMoney := t.withMark('.')
	if hint.mark == '.' && point.invalidRows == 0 {
		return point
	}
	comma, _ := t.withMark(',')
	if comma.validRows > point.validRows {
		return comma
	}
	level := firstDifference(point, comma)
	if comma.validRows < point.validRows || level < 0 {
		return point
	}

	// Every cell fits either mark, as 1,234 does.
	hasPoint := strings.Contains(t.Levels()[level], ".")
	switch {
	case hint.mark == ',':
		return comma
	case hint.mark == '.':
		return point
	case isMoney && hasPoint: // money does not come in thousandths, so the mark separates thousands
		return comma
	case isMoney, hasPoint && hint.defaultToPoint:
		return point
	}
	point.ambiguity = usererr.AmbiguousCell.Errorf("decimal", "%s may be %v or %v; set `decimal` to \".\" or \",\"",
		t.describeCell(level), point.values[level], comma.values[level])
	return point
}

// withMark converts the column with one decimal mark. Its cells must agree on
// their currency, their unit, and whether they are percentages.
func (t *columnTyper) withMark(mark byte) (c conversion, isMoney bool) {
	levels := t.Levels()
	numbers := make([]number, len(levels))
	parsed := make([]bool, len(levels))
	for i, level := range levels {
		numbers[i], parsed[i] = parseNumber(level, mark)
	}
	style := t.numberStyle(numbers, parsed)
	c = t.convert(table.Number, func(i int) (float64, bool) {
		n := numbers[i]
		bareZero := n == number{}
		sameStyle := n.percent == style.percent && n.unit == style.unit && (n.currency == "" || n.currency == style.currency)
		return n.value, parsed[i] && (bareZero || sameStyle)
	})
	c.expected = "a number"
	describe := func(applies bool, step, expected string) {
		if applies {
			c.steps = append(c.steps, step)
			c.expected += expected
		}
	}
	describe(mark == ',', "the decimal mark is a comma", " with a decimal comma")
	describe(style.grouped, "thousands separators removed", "")
	describe(style.currency != "", "currency "+style.currency+" removed", " in "+style.currency)
	describe(style.unit != "", "unit "+quote(style.unit)+" removed", "")
	describe(style.percent, "percentages divided by 100", " with a percent sign")
	describe(style.accountingSign, "brackets or a trailing minus mean negative", "")
	return c, style.currency != ""
}

// numberStyle returns how the column writes its numbers: with its first currency, with a percent
// sign if most rows have one, and with a unit if all have it. A bare zero counts for no style.
func (t *columnTyper) numberStyle(numbers []number, parsed []bool) number {
	var style number
	var rows, percentRows, unitRows int
	for i, n := range numbers {
		if !parsed[i] {
			continue
		}
		style.currency = cmp.Or(style.currency, n.currency)
		style.unit = cmp.Or(style.unit, n.unit)
		style.grouped = style.grouped || n.grouped
		style.accountingSign = style.accountingSign || n.accountingSign
		if n.value != 0 || n.percent || n.unit != "" {
			rows += t.counts[i]
		}
		if n.percent {
			percentRows += t.counts[i]
		}
		if n.unit != "" && n.unit == style.unit {
			unitRows += t.counts[i]
		}
	}
	style.percent = percentRows*2 > rows
	if unitRows < rows {
		style.unit = ""
	}
	return style
}
