package expression

import "time"

// Dates are counts of days, and the calendar is plain arithmetic on them, so that every
// export agrees. The formulas count years from March, after Neri and Schneider, "Euclidean
// affine functions and their application to calendar algorithms" (2023).

const (
	daysFromMarch0 = 719_468 // from 0000-03-01 to 1970-01-01
	firstDate      = -719_162
	lastDate       = 2_932_896 // 0001-01-01 and 9999-12-31

	dateUsage = `date("2024-03-25") or date(year, month, day)`
)

// ParseDate reads YYYY-MM-DD, or YYYY-MM as its first day, as days since 1970-01-01.
func ParseDate(text string) (days float64, ok bool) {
	if len(text) == len("2006-01") {
		text += "-01"
	}
	// The parser of this layout is several times quicker than that of a date alone.
	t, err := time.Parse(time.RFC3339, text+"T00:00:00Z")
	return float64(t.Unix() / (24 * 60 * 60)), err == nil && t.Year() > 0
}

func (c *compiler) dateLiteral(t *term) *node {
	days, ok := ParseDate(t.text)
	if !ok {
		c.fail(t.at, `%.40q is not a date; write it as "2024-03-25"`, t.text)
	}
	return constant(dateKind, days)
}

// dateOf makes a date of a count of days, or a blank outside the years 1 to 9999.
func dateOf(days *node) *node {
	inRange := test(andOp, test(atLeastOp, days, number(firstDate)), test(atMostOp, days, number(lastDate)))
	return onlyIf(inRange, dateKind, days)
}

func monthOf(date *node) *node { return apply(monthOp, numberKind, date) }

// monthOfDays is the kernel of monthOp.
func monthOfDays(days int) int {
	sinceMarch0 := days + daysFromMarch0
	century := (4*sinceMarch0 + 3) / 146_097
	ofCentury := sinceMarch0 - 146_097*century/4
	year := (4*ofCentury + 3) / 1461
	ofYear := ofCentury - 1461*year/4
	return 1200*century + 12*year + (5*ofYear+2)/153 + 2
}

// monthByArithmetic is monthOfDays in other primitives, for the exports.
func monthByArithmetic(days *node) *node {
	sinceMarch0 := plus(days, daysFromMarch0)
	century := quotient(plus(times(sinceMarch0, 4), 3), 146_097)
	ofCentury := subtract(sinceMarch0, quotient(times(century, 146_097), 4))
	year := quotient(plus(times(ofCentury, 4), 3), 1461)
	ofYear := subtract(ofCentury, quotient(times(year, 1461), 4))
	return plus(add(add(times(century, 1200), times(year, 12)), quotient(plus(times(ofYear, 5), 2), 153)), 2)
}

// portable returns the program's root, with monthOp spelt out.
func (p *Program) portable() *node {
	copies := make([]*node, len(p.steps))
	for i, s := range p.steps {
		n := *s.node
		n.arguments = make([]*node, len(s.arguments))
		for k := range n.arguments {
			n.arguments[k] = copies[s.from[k]]
		}
		copies[i] = &n
		if n.op == monthOp {
			copies[i] = monthByArithmetic(n.arguments[0])
		}
	}
	return copies[len(copies)-1]
}

// firstDay returns the count of days at which a month starts.
func firstDay(month *node) *node {
	sinceMarch0 := plus(month, -2)
	years := quotient(sinceMarch0, 12)
	months := subtract(sinceMarch0, times(years, 12))
	leapDays := add(subtract(quotient(years, 4), quotient(years, 100)), quotient(years, 400))
	ofYear := quotient(plus(times(months, 153), 2), 5)
	return plus(add(add(times(years, 365), leapDays), ofYear), -daysFromMarch0)
}

func date(c *compiler, a []*term) *node {
	switch len(a) {
	case 1:
		return c.date(a[0])
	case 2:
		c.fail(a[0].at, "date is written as %s", dateUsage)
	}
	y, m, d := floor(c.number(a[0])), floor(c.number(a[1])), floor(c.number(a[2]))
	month := plus(add(times(y, 12), m), -1)
	days := plus(add(firstDay(month), d), -1)
	isMonth := test(andOp, test(atLeastOp, m, number(1)), test(atMostOp, m, number(12)))
	isDay := test(andOp, test(atLeastOp, d, number(1)), test(lessOp, days, firstDay(plus(month, 1))))
	return dateOf(onlyIf(test(andOp, isMonth, isDay), numberKind, days))
}

func year(c *compiler, a []*term) *node { return quotient(monthOf(c.date(a[0])), 12) }

func month(c *compiler, a []*term) *node {
	m := monthOf(c.date(a[0]))
	return plus(subtract(m, times(quotient(m, 12), 12)), 1)
}

func day(c *compiler, a []*term) *node {
	d := c.date(a[0])
	return plus(subtract(d, firstDay(monthOf(d))), 1)
}

// addMonths keeps the day of the month, or takes the last day of a shorter month.
func addMonths(c *compiler, a []*term) *node {
	d := c.date(a[0])
	from := monthOf(d)
	to := add(from, floor(c.number(a[1])))
	sameDay := add(firstDay(to), subtract(d, firstDay(from)))
	lastDay := plus(firstDay(plus(to, 1)), -1)
	return dateOf(apply(minOp, numberKind, sameDay, lastDay))
}

// monthsBetween counts calendar months, whatever the days.
func monthsBetween(c *compiler, a []*term) *node {
	earlier, later := c.date(a[0]), c.date(a[1])
	return subtract(monthOf(later), monthOf(earlier))
}

func daysBetween(c *compiler, a []*term) *node {
	earlier, later := c.date(a[0]), c.date(a[1])
	return subtract(later, earlier)
}
