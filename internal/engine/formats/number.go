package formats

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// number is a cell read as people write numbers.
type number struct {
	value          float64
	currency       string
	unit           string // a word after the number, as in "36 months"
	percent        bool
	grouped        bool // it has thousands separators
	accountingSign bool // negative by brackets or a trailing minus
	code           bool // only digits, with leading zeros or too many to hold
}

var typography = strings.NewReplacer("−", "-", "–", "-", "’", "'", "\u202f", " ", "\u2009", " ")

// parseNumber reads a clean cell whose decimal mark is '.' or ','.
func parseNumber(cell string, mark byte) (number, bool) {
	if v, ok := parsePlain(cell, mark); ok {
		return number{value: v}, true
	}
	if strings.ContainsFunc(cell, func(r rune) bool { return r >= utf8.RuneSelf }) {
		cell = typography.Replace(width.Fold.String(cell))
	}
	first, last := strings.IndexAny(cell, "0123456789"), strings.LastIndexAny(cell, "0123456789")
	if first < 0 {
		// Accounting formats show zero as a currency and a dash.
		symbol, dashed := strings.CutSuffix(cell, "-")
		symbol = strings.TrimSpace(symbol)
		return number{currency: symbol}, dashed && isCurrencySymbol(symbol)
	}
	if first > 0 && cell[first-1] == mark {
		first--
	}
	var n number
	negative, ok := n.readAffixes(cell[:first], strings.TrimPrefix(cell[last+1:], string(rune(mark))))
	if !ok || !n.readDigits(cell[first:last+1], mark) {
		return number{}, false
	}
	n.code = n.code && first == 0 && last == len(cell)-1
	if negative {
		n.value = 0 - n.value // which, unlike negation, never gives -0
	}
	return n, true
}

// readAffixes reads the signs and symbols on either side of the digits.
func (n *number) readAffixes(before, after string) (negative, ok bool) {
	signs := 0
	if strings.Contains(before, "(") && strings.Contains(after, ")") {
		before = strings.Replace(before, "(", "", 1)
		after = strings.Replace(after, ")", "", 1)
		signs++
		n.accountingSign = true
	}
	if rest, found := strings.CutSuffix(after, "-"); found {
		after = rest
		signs++
		n.accountingSign = true
	}
	signs += strings.Count(before, "-")
	if signs+strings.Count(before, "+") > 1 {
		return false, false
	}
	// A code needs a space before the digits: USD 100 is money, CAD-100 a reference.
	spaced := strings.Contains(before, " ")
	n.currency = strings.Trim(before, " +-")
	isCurrency := isCurrencySymbol(n.currency) || spaced && isCurrencyCode(n.currency)
	if n.currency != "" && !isCurrency {
		return false, false
	}
	word := strings.TrimSpace(after)
	switch {
	case word == "":
	case n.currency != "":
		return false, false
	case word == "%":
		n.percent = true
	case isCurrencySymbol(word), isCurrencyCode(word):
		n.currency = word
	case after[0] == ' ' && unitPattern.MatchString(word):
		n.unit = word
	default:
		return false, false
	}
	return signs == 1, true
}

var unitPattern = regexp.MustCompile(`^[\pL°][\pL/²³]{0,11}$`)

// isCurrencySymbol accepts a symbol with an optional country, as in US$.
func isCurrencySymbol(s string) bool {
	symbol, size := utf8.DecodeLastRuneInString(s)
	country := s[:len(s)-size]
	return (unicode.Is(unicode.Sc, symbol) || symbol == '元' || symbol == '円') &&
		len(country) <= 2 && strings.TrimFunc(country, unicode.IsUpper) == ""
}

func isCurrencyCode(s string) bool {
	if len(s) != 3 || s != strings.ToUpper(s) {
		return false
	}
	_, err := currency.ParseISO(s)
	return err == nil
}

// readDigits reads from a number's first digit to its last.
func (n *number) readDigits(s string, mark byte) bool {
	exponent := 0
	s, power, scientific := strings.Cut(strings.ToLower(s), "e")
	if scientific {
		e, err := strconv.ParseInt(power, 10, 16)
		if err != nil {
			return false
		}
		exponent = int(e)
	}
	whole, fraction, marked := strings.Cut(s, string(rune(mark)))
	if at := strings.IndexAny(whole, ".,' "); at >= 0 {
		groups := strings.Split(whole, whole[at:at+1])
		if scientific || !areThousands(groups) {
			return false
		}
		whole = strings.Join(groups, "")
		n.grouped = true
	}
	if !allDigits(whole) || !allDigits(fraction) {
		return false
	}
	n.code = !marked && !n.grouped && !scientific && (len(whole) > exactDigits || len(whole) > 1 && whole[0] == '0')
	if n.percent {
		// Moving the exponent rounds once, where dividing by 100 would round twice.
		exponent -= 2
	}
	var err error
	n.value, err = strconv.ParseFloat(whole+"."+fraction+"e"+strconv.Itoa(exponent), 64)
	return err == nil
}

// areThousands accepts the groups of 1,234,567 and of India's 12,34,567.
func areThousands(groups []string) bool {
	first, middle, last := groups[0], groups[1:len(groups)-1], groups[len(groups)-1]
	for _, group := range middle {
		if len(group) != len(middle[0]) || len(group) < max(2, len(first)) || len(group) > 3 {
			return false
		}
	}
	return len(first) >= 1 && len(first) <= 3 && first[0] != '0' && len(last) == 3
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
