package formats

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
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
	i, point := 0, -1
	for ; i < len(digits); i++ {
		if b := digits[i]; isDigit(b) {
			mantissa = mantissa*10 + uint64(b-'0')
		} else if b == mark && mark != 0 && point < 0 {
			point = i
		} else {
			break
		}
	}
	count, decimals := i, 0
	if point >= 0 {
		count, decimals = i-1, i-1-point
	}
	switch exponent := digits[i:]; {
	case count == 0, exponent == "" && point < 0 && count > exactDigits, exponent != "" && !isExponent(exponent):
		return 0, false
	case exponent == "" && count <= exactDigits:
		v := float64(mantissa) / powersOfTen[decimals]
		if cell[0] == '-' {
			v = 0 - v
		}
		return v, true
	case mark == ',':
		cell = strings.Replace(cell, ",", ".", 1)
	}
	v, err := strconv.ParseFloat(cell, 64)
	return v + 0, err == nil
}

func isExponent(s string) bool {
	if len(s) < 2 || s[0]|0x20 != 'e' {
		return false
	}
	for i := 1; i < len(s); i++ {
		if !isDigit(s[i]) && (i > 1 || len(s) == 2 || s[i] != '-' && s[i] != '+') {
			return false
		}
	}
	return true
}

const everyByte = 0x0101010101010101

// afterMark holds, for a decimal mark in each byte of a word and then for none,
// the bytes before and after it and the power of ten that it stands for.
var afterMark = func() (table [16]struct {
	before, after uint64
	scale         float64
	_             uint64
}) {
	for at := range 8 {
		table[at].before, table[at].after, table[at].scale = 1<<(8*at)-1, math.MaxUint64<<(8*at+8), powersOfTen[7-at]
	}
	table[8].after, table[8].scale = math.MaxUint64, 1
	return table
}()

// declined stands for a cell that parseShort leaves to slower code. No cell reads as it.
var declined = math.Inf(1)

// markWord repeats a decimal mark as parseShort meets it. For none it takes the
// line feed, which no cell of digits holds.
func markWord(mark byte) uint64 { return uint64(cmp.Or(mark, '\n')^'0') * everyByte }

// portableParseShort is parsePlain for cells of up to eight characters, a word at a
// time. It fills out[i] from the cell between ends[rows[i]] and the next end, with
// NaN for a blank, and reports whether it declined none. The data has slack after it.
func portableParseShort(out []float64, data []byte, ends, rows []int32, mark byte) (all bool) {
	out, all = out[:len(rows)], true
	text, marks := unsafe.Pointer(unsafe.SliceData(data)), markWord(mark)
	for i, row := range rows {
		at := int(uint32(row))
		end, before := ends[at+1], ends[at]
		length := uint(end - before - 1)
		// Each digit becomes its value, with the first character in the lowest byte.
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, before+1))[:]) ^ '0'*everyByte
		if length == 1 && byte(word) < 10 {
			out[i] = float64(byte(word))
			continue
		}
		if length == 0 {
			out[i] = math.NaN()
			continue
		}
		var negative int64
		if byte(word) == '-'^'0' {
			negative, word = -1, word>>8
		}
		if length > 8 || word&0xf0ff == 0 {
			out[i], all = declined, false
			continue
		}
		length += uint(negative)
		word <<= (64 - 8*length) & 63
		other := (word + 0x76*everyByte | word) & (0x80 * everyByte)
		place := &afterMark[bits.TrailingZeros64(other)>>3&15]
		digits := place.before | place.after
		if (word^marks)&^digits|other&digits != 0 || length <= 1 && (other != 0 || length == 0) {
			out[i], all = declined, false
			continue
		}
		word = word&place.after | word&place.before<<8
		word = word * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
		word = word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
		word = word * (1 + 10000<<32) >> 32
		out[i] = float64(int64(word)^negative-negative) / place.scale
	}
	return all
}
