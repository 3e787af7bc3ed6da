package formats

import (
	"strconv"
	"strings"
)

// exactDigits is how many digits a float64 always holds. A longer whole number is an id.
const exactDigits = 15

// powersOfTen are exact, so dividing an exact integer by one rounds correctly.
var powersOfTen = [16]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parsePlain reads a number as programs write them, with the given decimal mark,
// or none if that is 0. It declines what may be an id, such as 0042.
func parsePlain(cell string, mark byte) (float64, bool) {
	digits := cell
	if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		digits = cell[1:]
	}
	if len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return 0, false
	}
	var mantissa uint64
	point := -1
	end := 0
	for ; end < len(digits); end++ {
		b := digits[end]
		if isDigit(b) {
			mantissa = mantissa*10 + uint64(b-'0')
			continue
		}
		if b != mark || mark == 0 || point >= 0 {
			break
		}
		point = end
	}
	count := end // of digits
	decimals := 0
	if point >= 0 {
		count--
		decimals = count - point
	}
	exponent := digits[end:]
	isLongID := exponent == "" && point < 0 && count > exactDigits
	if count == 0 || isLongID || exponent != "" && !isExponent(exponent) {
		return 0, false
	}
	if exponent == "" && count <= exactDigits {
		v := float64(mantissa) / powersOfTen[decimals]
		if cell[0] == '-' {
			v = 0 - v // which, unlike negation, never gives -0
		}
		return v, true
	}
	if mark == ',' {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v + 0, err == nil // adding 0 turns -0 into 0
}

// isExponent accepts e or E, an optional sign, and digits.
func isExponent(s string) bool {
	if len(s) < 2 || s[0] != 'e' && s[0] != 'E' {
		return false
	}
	digits := s[1:]
	if digits[0] == '-' || digits[0] == '+' {
		digits = digits[1:]
	}
	return digits != "" && allDigits(digits)
}
