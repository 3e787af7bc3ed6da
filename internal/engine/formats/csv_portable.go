package formats

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// The two hot loops of reading CSV. They treat a 64-bit word as eight bytes at once, which is
// known as SWAR (SIMD within a register). csv_amd64.s has the same loops in AVX2.

const everyByte = 0x0101010101010101

// portableAppendEnds appends the position of each delimiter and line end in data[from:to].
// It marks 64 bytes at a time, as branching on each byte is mispredicted at every cell.
func portableAppendEnds(ends []int32, data []byte, from, to int, delimiter byte) []int32 {
	const low = 0x7f * everyByte
	delimiters := uint64(delimiter) * everyByte
	for base := from; base < to; base += 64 {
		block := (*[64]byte)(data[base : base+64])
		var marks uint64
		for i := 0; i < 64; i += 8 {
			word := binary.LittleEndian.Uint64(block[i:])
			ascii := word & low
			// A byte's top bit stays clear only where it equals one of the two.
			found := ^((ascii^delimiters+low)&(ascii^'\n'*everyByte+low) | word) &^ low
			// The product gathers the eight top bits into the highest byte.
			marks = marks>>8 | found*0x0002040810204081&(0xff<<56)
		}
		if to-base < 64 {
			marks &= 1<<(to-base) - 1
		}
		count := len(ends)
		ends = slices.Grow(ends, 64)[:count+bits.OnesCount64(marks)]
		out := (*[64]int32)(ends[count : count+64])
		for i := 0; marks != 0; i += 8 {
			// Writing past the last mark costs less than a branch for each.
			eight := (*[8]int32)(out[i&56:])
			for k := range eight {
				eight[k] = int32(base + bits.TrailingZeros64(marks))
				marks &= marks - 1
			}
		}
	}
	return ends
}

// markPlaces holds, for a decimal mark in each byte of a word and then for none,
// the bytes before and after it and the power of ten that it stands for.
var markPlaces = func() (table [16]struct {
	before, after uint64
	scale         float64
	_             uint64
}) {
	for at := range 8 {
		table[at].before = 1<<(8*at) - 1
		table[at].after = math.MaxUint64 << (8*at + 8)
		table[at].scale = powersOfTen[7-at]
	}
	table[8].after = math.MaxUint64
	table[8].scale = 1
	return table
}()

// unparsed stands for a cell that parseShort leaves to slower code. No cell reads as it.
var unparsed = math.Inf(1)

// markWord repeats a decimal mark as parseShort meets it. For none it takes the
// line feed, which no cell of digits holds.
func markWord(mark byte) uint64 { return uint64(cmp.Or(mark, '\n')^'0') * everyByte }

// portableParseShort is parsePlain for cells of up to eight characters, a word at a
// time. It fills out[i] from the cell between ends[rows[i]] and the next end, with
// NaN for a blank, and reports whether it left none unparsed. The data has padding after it.
func portableParseShort(out []float64, data []byte, ends, rows []int32, mark byte) (all bool) {
	all = true
	out = out[:len(rows)]
	text := unsafe.Pointer(unsafe.SliceData(data))
	marks := markWord(mark)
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
		var negative int64 // 0 or -1
		if byte(word) == '-'^'0' {
			negative = -1
			word >>= 8
		}
		leadingZero := word&0xf0ff == 0 // as in the code 0042
		if length > 8 || leadingZero {
			out[i] = unparsed
			all = false
			continue
		}
		length += uint(negative)
		word <<= (64 - 8*length) & 63 // pads the number with zeros on its left
		// The top bit is set in each byte that is not a digit. Only the decimal mark may be one.
		other := (word + 0x76*everyByte | word) & (0x80 * everyByte)
		place := &markPlaces[bits.TrailingZeros64(other)>>3&15]
		digits := place.before | place.after
		if (word^marks)&^digits|other&digits != 0 || length <= 1 && (other != 0 || length == 0) {
			out[i] = unparsed
			all = false
			continue
		}
		// Drop the mark, and then combine the digits into twos, fours and eight.
		word = word&place.after | word&place.before<<8
		word = word * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
		word = word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
		word = word * (1 + 10000<<32) >> 32
		out[i] = float64(int64(word)^negative-negative) / place.scale
	}
	return all
}
