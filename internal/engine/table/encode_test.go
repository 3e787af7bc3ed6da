package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestEncodingRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := anyColumn(t, rapid.String().Draw(t, "name"), rapid.IntRange(0, 40).Draw(t, "rows"))
		got, err := Decode(c.Content().Encode())
		if err != nil {
			t.Fatal(err)
		}
		if got.Name != c.Name || got.Type != c.Type || got.sparse != c.sparse || !slices.Equal(cellsOf(got), cellsOf(c)) || got.Content().Hash() != c.Content().Hash() {
			t.Fatalf("got %q, want %q", cellsOf(got), cellsOf(c))
		}
	})
}

func amounts(rows int) *Column {
	random := rand.New(rand.NewPCG(1, 2))
	values := make([]float64, rows)
	for i := range values {
		values[i] = math.Round(100*math.Exp(7+0.8*random.NormFloat64())) / 100
	}
	return NewNumbers("amount", values)
}

func TestLongColumnsRoundTripSmall(t *testing.T) {
	c := amounts(10_001)
	data := c.Content().Encode()
	got, err := Decode(data)
	// The amounts are under 2^24 cents, so each takes at most three bytes.
	if err != nil || !slices.Equal(got.Floats(), c.Floats()) || len(data) > 3*c.Len() {
		t.Errorf("%d bytes, %v", len(data), err)
	}
}

// Stored hashes depend on these bytes, which follow the layout in docs/reference/files.md.
func TestContentIsAsDocumented(t *testing.T) {
	for _, c := range []struct {
		column *Column
		want   string
	}{
		// One decimal; the least is 15, which is 30 zigzagged; words 1, 0 and 1+3000-15 = 0x0baa.
		{NewNumbers("x", []float64{1.5, nan, 300}), "\x01x\x00\x03\x00" + "\x01\x1e" + "\x02\x01\x00\xaa\x00\x00\x0b"},
		{NewSparse("x", 9, []int32{2, 7}, []float64{1, 2}), "\x01x\x00\x09\x01" + "\x02\x01\x02\x04" + "\x00\x02\x01\x01\x02"},
		{NewStrings("x", []string{"b", "", "a", "b"}), "\x01x\x02\x04" + "\x02\x01b\x01a" + "\x01\x01\x00\x02\x01"},
	} {
		if got := string(c.column.Content()); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// Stored datasets must stay readable. These bytes were put together from docs/reference/files.md and
// RFC 8878: a zstd frame of one raw block, and then the CRC-32C.
func TestStoredBytesStayReadable(t *testing.T) {
	for stored, want := range map[string][]string{
		"BLCO\x01" + "\x28\xb5\x2f\xfd\x20\x0f\x79\x00\x00" + "\x01\x78\x00\x01\x00\xff\x08\x18\x2d\x44\x54\xfb\x21\x09\x40" + "\x3b\xc3\xfb\xb9": {"3.141592653589793"},
		"BLCO\x01" + "\x28\xb5\x2f\xfd\x20\x0a\x51\x00\x00" + "\x01\x78\x01\x02\x00\x00\x3e\x01\x01\x00" + "\x07\x6f\x17\x17":                     {"1970-02-01", ""},
	} {
		if c, err := Decode([]byte(stored)); err != nil || !slices.Equal(cellsOf(c), want) {
			t.Errorf("%q gives %v, %v", stored, c, err)
		}
	}
}

func TestEqualValuesEncodeAlike(t *testing.T) {
	for _, pair := range [][2]*Column{
		{NewStrings("x", []string{"a", "b"}), NewText("x", []int32{2, 0}, []string{"b", "unused", "a"})},
		{NewNumbers("x", []float64{0, nan, math.Pi}), NewNumbers("x", []float64{math.Copysign(0, -1), math.Float64frombits(0xfff8 << 48), math.Pi})},
	} {
		if !bytes.Equal(pair[0].Content().Encode(), pair[1].Content().Encode()) {
			t.Errorf("%q encodes in two ways", cellsOf(pair[0]))
		}
	}
	if NewNumbers("x", []float64{1}).Content().Hash() == NewDates("x", []float64{1}).Content().Hash() {
		t.Error("the hash ignores the type")
	}
}

func TestDamageIsFound(t *testing.T) {
	data := amounts(50).Content().Encode()
	for i := range data {
		if _, err := Decode(data[:i]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		for bit := range 8 {
			flipped := slices.Clone(data)
			flipped[i] ^= 1 << bit
			if _, err := Decode(flipped); !errors.Is(err, ErrDamaged) {
				t.Fatalf("byte %d, bit %d: %v", i, bit, err)
			}
		}
	}
}

func TestLaterVersionIsRefused(t *testing.T) {
	data := amounts(1).Content().Encode()
	data = data[:len(data)-crc32.Size]
	data[len(magic)]++
	_, err := Decode(binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli)))
	wantError(t, err, "version 2", "upgrade")
}

// Content under a valid checksum is refused or gives a column that is safe to use.
func FuzzDecode(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []*Column{amounts(3), NewNumbers("x", []float64{math.Pi}), NewStrings("x", []string{"a", "", "b"}), NewSparse("x", 9, []int32{2, 7}, []float64{1, 2})} {
		for range 100 {
			content := c.Content()
			content[random.IntN(len(content))] = byte(random.Uint32()) >> random.IntN(8)
			f.Add([]byte(content))
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if c, err := Decode(Content(content).Encode()); err == nil && c.Len() < 1000 {
			cellsOf(c.AsText())
		}
	})
}

func BenchmarkEncode(b *testing.B) {
	c := amounts(300_000)
	b.SetBytes(int64(8 * c.Len()))
	for b.Loop() {
		c.Content().Encode()
	}
}

func BenchmarkDecode(b *testing.B) {
	c := amounts(300_000)
	data := c.Content().Encode()
	b.SetBytes(int64(8 * c.Len()))
	for b.Loop() {
		if _, err := Decode(data); err != nil {
			b.Fatal(err)
		}
	}
}
