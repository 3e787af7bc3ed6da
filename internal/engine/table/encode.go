package table

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Format numbers the stored encoding, which docs/reference/files.md describes.
const Format = 1

const (
	magic = "BLCO"

	// maxDecimals is the most decimals of numbers stored as scaled integers,
	// and rawFloats stands in its place for numbers stored as their bits.
	maxDecimals = 9
	rawFloats   = 0xff
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// NewWriter fails only on invalid options.
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
		return e
	})
)

// Content is a column as bytes, before compression. Columns with the same name,
// type and values have the same content, whatever the order of their levels.
type Content []byte

// Encode returns the stored form.
func (content Content) Encode() []byte {
	out := append(make([]byte, 0, 32+len(content)), magic...)
	out = compressor().EncodeAll(content, append(out, Format))
	return binary.LittleEndian.AppendUint32(out, crc32.Checksum(out, castagnoli))
}

// Hash returns the SHA-256, which does not depend on the compressor.
func (content Content) Hash() [32]byte { return sha256.Sum256(content) }

// Content lays the column out as docs/reference/files.md describes.
func (c *Column) Content() Content {
	c = c.Load()
	words := borrow(max(len(c.codes), len(c.values)))
	defer release(words)
	out := appendString(nil, c.Name)
	out = append(out, byte(c.Type))
	out = binary.AppendUvarint(out, uint64(c.length))
	switch {
	case c.Type == Text:
		return c.appendText(out, *words)
	case c.sparse:
		gaps := *words
		next := int32(0)
		for i, row := range c.rows {
			gaps[i], next = uint64(row-next), row+1
		}
		out = binary.AppendUvarint(append(out, 1), uint64(len(gaps)))
		return appendFloats(appendPlanes(out, gaps), c.values, *words)
	}
	return appendFloats(append(out, 0), c.values, *words)
}

func appendString(out []byte, s string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(s))), s...)
}

// appendText writes the levels in use, in order of first use, and then the codes.
func (c *Column) appendText(out []byte, words []uint64) []byte {
	var used []string
	renumbered := make([]uint64, len(c.levels))
	for row, code := range c.codes {
		words[row] = 0
		if code < 0 {
			continue
		}
		if renumbered[code] == 0 {
			used = append(used, c.levels[code])
			renumbered[code] = uint64(len(used))
		}
		words[row] = renumbered[code]
	}
	out = binary.AppendUvarint(out, uint64(len(used)))
	for _, level := range used {
		out = appendString(out, level)
	}
	return appendPlanes(out, words)
}

// appendFloats writes values as scaled integers where that is exact. Amounts and
// counts then take one to three bytes before compression, where their bits take eight.
func appendFloats(out []byte, values []float64, words []uint64) []byte {
	for decimals := range maxDecimals + 1 {
		if least, ok := scale(words, values, math.Pow10(decimals)); ok {
			return appendPlanes(binary.AppendVarint(append(out, byte(decimals)), least), words)
		}
	}
	for i, v := range values {
		switch {
		case math.IsNaN(v):
			v = math.NaN()
		case v == 0:
			v = 0
		}
		words[i] = math.Float64bits(v)
	}
	return appendPlanes(append(out, rawFloats), words)
}

// scale sets each word to 1 + value*factor - least, or 0 for a missing value.
// It fails if a value would not come back exactly.
func scale(words []uint64, values []float64, factor float64) (least int64, ok bool) {
	const missing = math.MaxInt64
	least, words = missing, words[:len(values)]
	for i, v := range values {
		n := int64(missing)
		if whole := math.RoundToEven(v * factor); whole/factor == v && whole <= 1<<53 && whole >= -1<<53 {
			n = int64(whole)
		} else if !math.IsNaN(v) {
			return 0, false
		}
		words[i], least = uint64(n), min(least, n)
	}
	for i, w := range words {
		shifted := w + 1 - uint64(least)
		if w == missing {
			shifted = 0
		}
		words[i] = shifted
	}
	return least, true
}

// appendPlanes writes every word's lowest byte, then every word's next byte and
// so on, since bytes of like significance compress well together.
func appendPlanes(out []byte, words []uint64) []byte {
	all := uint64(1)
	for _, w := range words {
		all |= w
	}
	width := (bits.Len64(all) + 7) / 8
	out = append(slices.Grow(out, 1+width*len(words)), byte(width))
	for shift := uint(0); shift < uint(8*width); shift += 8 {
		plane := out[len(out):][:len(words)]
		for i, w := range words {
			plane[i] = byte(w >> (shift & 63))
		}
		out = out[:len(out)+len(words)]
	}
	return out
}
