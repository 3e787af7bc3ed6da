package formats

import (
	"cmp"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/usererr"
)

// firstCode returns a level that must stay text, such as 0042, unless other
// cells show that the column is a quantity.
func (s *settler) firstCode() string {
	code := ""
	for _, level := range s.Levels() {
		if !allDigits(level) {
			if n, ok := parseNumber(level, cmp.Or(s.grid.decimal.mark, '.')); ok && !strings.ContainsAny(level, "eE") && n.unit == "" {
				return ""
			}
		} else if n, ok := parseNumber(level, '.'); code == "" && (n.code || !ok) {
			code = level
		}
	}
	return code
}

// asNumbers reads the column with the decimal mark that fits it best.
func (s *settler) asNumbers() reading {
	if s.options.Decimal != "" {
		r, _ := s.withMark(s.options.Decimal[0])
		return r
	}
	point, money := s.withMark('.')
	if s.grid.decimal.mark == '.' && point.stray == 0 {
		return point
	}
	comma, _ := s.withMark(',')
	level := firstDifference(point, comma)
	switch hint := s.grid.decimal; {
	case comma.fit > point.fit:
		return comma
	case comma.fit < point.fit || level < 0:
		return point
	case money && hint.mark == 0:
		// Money does not come in thousandths, so $1,200 is the larger reading.
		if strings.Contains(s.Levels()[level], ".") {
			return comma
		}
	case hint.mark == ',':
		return comma
	case hint.mark == 0 && (!hint.trustPoint || !strings.Contains(s.Levels()[level], ".")):
		point.doubt = s.refusal(usererr.AmbiguousCell, "decimal", level, "may be %v or %v; set `decimal` to \".\" or \",\"", point.values[level], comma.values[level])
	}
	return point
}

// withMark reads the column with one decimal mark. Its cells must agree on
// their currency, their unit, and whether they are percentages.
func (s *settler) withMark(mark byte) (r reading, money bool) {
	levels := s.Levels()
	numbers, parsed := make([]number, len(levels)), make([]bool, len(levels))
	var usual number
	rows, percentages, withUnit := 0, 0, 0
	for i, level := range levels {
		if numbers[i], parsed[i] = parseNumber(level, mark); !parsed[i] {
			continue
		}
		n := numbers[i]
		usual.currency, usual.unit = cmp.Or(usual.currency, n.currency), cmp.Or(usual.unit, n.unit)
		usual.grouped, usual.owed = usual.grouped || n.grouped, usual.owed || n.owed
		if n.value != 0 || n.percent || n.unit != "" {
			rows += s.counts[i]
		}
		if n.percent {
			percentages += s.counts[i]
		}
		if n.unit != "" && n.unit == usual.unit {
			withUnit += s.counts[i]
		}
	}
	usual.percent = percentages*2 > rows
	if withUnit < rows {
		usual.unit = ""
	}
	r = s.read(func(i int) (float64, bool) {
		n := numbers[i]
		bareZero := n == number{}
		return n.value, parsed[i] && (bareZero || n.percent == usual.percent && n.unit == usual.unit && (n.currency == "" || n.currency == usual.currency))
	})
	r.expected = "a number"
	add := func(applies bool, how, expected string) {
		if applies {
			r.how, r.expected = append(r.how, how), r.expected+expected
		}
	}
	add(mark == ',', "the decimal mark is a comma", " with a decimal comma")
	add(usual.grouped, "thousands separators removed", "")
	add(usual.currency != "", "currency "+usual.currency+" removed", " in "+usual.currency)
	add(usual.unit != "", "unit "+quote(usual.unit)+" removed", "")
	add(usual.percent, "percentages divided by 100", " with a percent sign")
	add(usual.owed, "brackets or a trailing minus mean negative", "")
	return r, usual.currency != ""
}
