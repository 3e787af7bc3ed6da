package formats

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	parquetformat "github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/ballast-risk/ballast/internal/engine/reading"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// columnDecoder turns a Parquet column's physical values into what its logical type
// says they are. Whole numbers have both functions, since long ones are ids.
type columnDecoder struct {
	numbers pageDecoder[float64]
	date    bool
	text    func(parquet.Value) string
}

// decoderFor takes the zone in which a timestamp was written.
func decoderFor(t parquet.Type, zone *time.Location) columnDecoder {
	var logical any
	if lt := t.LogicalType(); lt != nil {
		logical = lt.Value
	}
	switch l := logical.(type) {
	case *parquetformat.NullType:
		return columnDecoder{numbers: oneByOne(func(parquet.Value) float64 { return math.NaN() })}
	case *parquetformat.DateType:
		return columnDecoder{date: true, numbers: oneByOne(func(v parquet.Value) float64 { return float64(integer(v)) })}
	case *parquetformat.TimestampType:
		perSecond := int64(time.Second / l.Unit.Value.Duration())
		return columnDecoder{date: true, numbers: oneByOne(func(v parquet.Value) float64 {
			return table.Days(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond).In(zone))
		})}
	case *parquetformat.TimeType:
		return columnDecoder{text: func(v parquet.Value) string {
			return clockTime(time.Duration(integer(v)) * l.Unit.Value.Duration())
		}}
	case *parquetformat.DecimalType:
		return decimalDecoder(int(l.Scale))
	case *parquetformat.UUIDType:
		return columnDecoder{text: func(v parquet.Value) string { return uuid.UUID(v.ByteArray()).String() }}
	case *parquetformat.IntType:
		if !l.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - l.BitWidth)
			return columnDecoder{
				numbers: oneByOne(func(v parquet.Value) float64 { return float64(v.Uint64() & mask) }),
				text:    func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&mask, 10) },
			}
		}
	}
	return physicalDecoder(t.Kind(), zone)
}

// fromFloat16 returns the number with the fewest digits that rounds to a half-precision one, as table.FromFloat32 does.
func fromFloat16(stored parquet.Value) float64 {
	half := float16.Frombits(binary.LittleEndian.Uint16(stored.ByteArray()))
	v := float64(half.Float32())
	const mostDigits = 5 // which tell any two apart
	for digits := 1; digits <= mostDigits && v != math.Trunc(v); digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // its own digits always parse
		if float16.Fromfloat32(float32(short)) == half {
			return short
		}
	}
	return v
}

func physicalDecoder(kind parquet.Kind, zone *time.Location) columnDecoder {
	switch kind {
	case parquet.Boolean:
		return columnDecoder{text: func(v parquet.Value) string { return strconv.FormatBool(v.Boolean()) }}
	case parquet.Int32:
		return columnDecoder{numbers: asStored((*encoding.Values).Int32)}
	case parquet.Int64:
		return columnDecoder{
			numbers: asStored((*encoding.Values).Int64),
			text:    func(v parquet.Value) string { return strconv.FormatInt(v.Int64(), 10) },
		}
	case parquet.Int96:
		// Spark's and Impala's timestamps are the nanoseconds of a day, and then its Julian number.
		const julianEpoch = 2440588
		return columnDecoder{date: true, numbers: oneByOne(func(v parquet.Value) float64 {
			parts := v.Int96()
			nanoseconds := int64(parts[1])<<32 | int64(parts[0])
			return table.Days(time.Unix((int64(parts[2])-julianEpoch)*reading.SecondsPerDay, nanoseconds).In(zone))
		})}
	case parquet.Float:
		return columnDecoder{numbers: asStored((*encoding.Values).Float)}
	case parquet.Double:
		return columnDecoder{numbers: asStored((*encoding.Values).Double)}
	}
	return columnDecoder{text: func(v parquet.Value) string {
		if b := v.ByteArray(); !utf8.Valid(b) {
			return hex.EncodeToString(b)
		}
		return string(v.ByteArray())
	}}
}

// asStored decodes numbers that need only be made float64.
func asStored[T int32 | int64 | float32 | float64](stored func(*encoding.Values) []T) pageDecoder[float64] {
	return func(out []float64, page parquet.Page) error {
		data := page.Data()
		values := stored(&data)
		if len(values) < len(out) {
			return errMiscounted
		}
		for i := range out {
			out[i] = float64(values[i])
		}
		return nil
	}
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func clockTime(sinceMidnight time.Duration) string {
	return time.Time{}.Add(sinceMidnight).Format(time.TimeOnly)
}

// decimalDecoder reads integers that stand for themselves over a power of ten.
func decimalDecoder(scale int) columnDecoder {
	digits := func(v parquet.Value) string {
		if n, ok := smallUnscaled(v); ok {
			return strconv.FormatInt(n, 10)
		}
		b := v.ByteArray()
		n := new(big.Int).SetBytes(b)
		if b[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
		return n.String()
	}
	decoder := columnDecoder{numbers: oneByOne(func(v parquet.Value) float64 {
		n, ok := smallUnscaled(v)
		if ok && scale >= 0 && scale <= exactDigits && n > -1<<53 && n < 1<<53 {
			return float64(n) / powersOfTen[scale]
		}
		// Out of range gives infinity, which the caller refuses.
		f, _ := strconv.ParseFloat(digits(v)+"e"+strconv.Itoa(-scale), 64)
		return f
	})}
	if scale == 0 {
		decoder.text = digits
	}
	return decoder
}

// smallUnscaled returns an integer, or big-endian two's complement bytes, if they fit 64 bits.
func smallUnscaled(v parquet.Value) (n int64, ok bool) {
	if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		return integer(v), true
	}
	for i, b := range v.ByteArray() {
		switch {
		case i == 0:
			n = int64(int8(b))
		case n<<8>>8 == n: // there is room for another byte
			n = n<<8 | int64(b)
		default:
			return 0, false
		}
	}
	return n, true
}
