package formats

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func parquetOf[Row any](t testing.TB, rows ...Row) string {
	var out bytes.Buffer
	must(t, parquet.Write(&out, rows, parquet.MaxRowsPerRowGroup(1)))
	return out.String()
}

func smallParquet(t testing.TB) string {
	type row struct {
		Region string  `parquet:"region,dict"`
		Amount float64 `parquet:"amount"`
	}
	return parquetOf(t, row{"north", 1.5}, row{"south", 20})
}

func TestParquet(t *testing.T) {
	type numbers struct {
		ID       int64    `parquet:"id"`
		Cents    int64    `parquet:"cents,decimal(2:18)"`
		Wide     [16]byte `parquet:"wide,decimal(3:38)"`
		Unsigned uint32   `parquet:"unsigned"`
		Optional *int32   `parquet:"optional"`
	}
	type dates struct {
		Day   int32     `parquet:"day,date"`
		At    time.Time `parquet:"at,timestamp(microsecond)"`
		Month string    `parquet:"month"`
	}
	type texts struct {
		Code string `parquet:"code"`
		Day  string `parquet:"day"`
		Flag bool   `parquet:"flag"`
		List []int  `parquet:"list"`
	}
	type ratio struct {
		X float64 `parquet:"x"`
	}
	minusOne := [16]byte(bytes.Repeat([]byte{0xff}, 16))
	text, infinite := parquetOf(t, texts{"42", "02/03/2024", true, []int{1}}), parquetOf(t, ratio{math.NaN()}, ratio{math.Inf(1)})
	type coded struct {
		N float64 `parquet:"n,dict,optional"`
		S string  `parquet:"s,dict,optional"`
	}
	var oneGroup bytes.Buffer
	must(t, parquet.Write(&oneGroup, []coded{{0, "b"}, {2.5, ""}, {0, "a"}, {2.5, "b"}, {1, ""}}))
	checkAll(t, []example{
		{name: "plain", file: smallParquet(t), want: smallRead},
		{
			// The second wide value is 2^64 thousandths, rounded to a float64.
			name: "numbers", file: parquetOf(t, numbers{1 << 53, -12345, minusOne, math.MaxUint32, nil}, numbers{1<<53 + 1, 10, [16]byte{7: 1}, 0, new(int32(-5))}),
			want: "id:text=9007199254740992|9007199254740993 cents:number=-123.45|0.1 wide:number=-0.001|18446744073709550 unsigned:number=4294967295|0 optional:number=|-5",
		},
		{
			name: "dates", file: parquetOf(t, dates{-1, time.Unix(0, -1000), "2024-03"}),
			want: "day:date=1969-12-31 at:date=1969-12-31 month:date=2024-03-01",
		},
		{name: "text", file: text, want: "code:text=42 day:text=02/03/2024 flag:text=true", notes: "skipped_column ambiguous_dates"},
		{
			name: "declared", file: text, want: "code:number=42 day:date=2024-03-02", notes: "skipped_column converted",
			options: Options{DateOrder: "dmy", Types: map[string]table.Type{"code": table.Number}, Only: []string{"code", "day"}},
		},
		{name: "nulls among dictionary entries", file: oneGroup.String(), want: "n:number=|2.5||2.5|1 s:text=b||a|b|"},
		{name: "infinite", file: infinite, refusal: says("row 2", `"x"`, "`missing`")},
		{name: "infinite as missing", file: infinite, options: Options{Missing: []string{"inf"}}, want: "x:number=|"},
		{name: "cut", file: text[:len(text)/2], refusal: says("Parquet", "cut short")},
	})
}
