package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// ErrDamaged marks stored bytes that Encode did not write.
var ErrDamaged = errors.New("the stored column is damaged")

var decompressor = sync.OnceValue(func() *zstd.Decoder {
	// NewReader fails only on invalid options.
	d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(16<<30))
	return d
})

// Decode reads what Encode wrote.
func Decode(data []byte) (*Column, error) {
	const head = len(magic) + 1
	end := len(data) - crc32.Size
	if end < head || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("%w: it does not start as a column does", ErrDamaged)
	}
	if crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	if v := data[head-1]; v != Format {
		return nil, fmt.Errorf("the stored column has format version %d, and this build reads %d; upgrade Ballast", v, Format)
	}
	content, err := decompressor().DecodeAll(data[head:end], nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	d := decoder{rest: content}
	c := d.column()
	if d.failed || len(d.rest) > 0 {
		return nil, fmt.Errorf("%w: its content is malformed", ErrDamaged)
	}
	return c, nil
}

// decoder reads a column's content. After a failure, reads return nothing.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) require(ok bool) bool {
	if !ok {
		d.rest, d.failed = nil, true
	}
	return ok
}

func (d *decoder) bytes(n int) []byte {
	if !d.require(n <= len(d.rest)) {
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) byte() byte {
	if b := d.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) count(most int) int {
	v, size := binary.Uvarint(d.rest)
	if !d.require(size > 0 && v <= uint64(most)) {
		return 0
	}
	d.bytes(size)
	return int(v)
}

func (d *decoder) string() string { return string(d.bytes(d.count(len(d.rest)))) }

func (d *decoder) column() *Column {
	c := &Column{Name: d.string(), Type: Type(d.byte()), length: d.count(math.MaxInt32)}
	switch {
	case !d.require(c.Type <= Text):
	case c.Type == Text:
		c.levels = make([]string, d.count(len(d.rest)))
		for i := range c.levels {
			c.levels[i] = d.string()
		}
		planes := d.planes(c.length)
		c.codes = make([]int32, planes.length)
		planes.each(func(start int, words []uint64) {
			for i, w := range words {
				d.require(w <= uint64(len(c.levels)))
				c.codes[start+i] = int32(w) - 1
			}
		})
	case d.count(1) == 1:
		planes := d.planes(d.count(c.length))
		c.sparse = true
		c.rows = make([]int32, planes.length)
		next := uint64(0)
		planes.each(func(start int, gaps []uint64) {
			for i, gap := range gaps {
				d.require(gap < uint64(c.length)-next)
				c.rows[start+i], next = int32(next+gap), next+gap+1
			}
		})
		c.values = d.floats(len(c.rows))
	default:
		c.values = d.floats(c.length)
	}
	return c
}

func (d *decoder) floats(n int) []float64 {
	decimals := d.byte()
	var least int64
	if decimals != rawFloats {
		var size int
		if least, size = binary.Varint(d.rest); d.require(size > 0 && decimals <= maxDecimals) {
			d.bytes(size)
		}
	}
	planes := d.planes(n)
	values := make([]float64, planes.length)
	factor := math.Pow10(int(decimals))
	planes.each(func(start int, words []uint64) {
		out := values[start:][:len(words)]
		if decimals == rawFloats {
			for i, w := range words {
				out[i] = math.Float64frombits(w)
			}
			return
		}
		least, factor := least, factor
		for i, w := range words {
			out[i] = float64(int64(w-1)+least) / factor
			if w == 0 {
				out[i] = math.NaN()
			}
		}
	})
	return values
}

// planes is what appendPlanes wrote.
type planes struct {
	data          []byte
	length, width int
}

func (d *decoder) planes(n int) planes {
	width := int(d.byte())
	if !d.require(width >= 1 && width <= 8 && n*width <= len(d.rest)) {
		return planes{}
	}
	return planes{d.bytes(n * width), n, width}
}

// each passes the words to f in runs that fit the processor's cache.
func (p planes) each(f func(start int, words []uint64)) {
	borrowed := borrow(2048)
	defer release(borrowed)
	buffer := *borrowed
	for start := 0; start < p.length; start += len(buffer) {
		words := buffer[:min(len(buffer), p.length-start)]
		for i, b := range p.data[start:][:len(words)] {
			words[i] = uint64(b)
		}
		for plane := 1; plane < p.width; plane++ {
			shift := uint(8*plane) & 63
			for i, b := range p.data[plane*p.length+start:][:len(words)] {
				words[i] |= uint64(b) << shift
			}
		}
		f(start, words)
	}
}
