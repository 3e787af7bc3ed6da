package formats

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

func readPublic(t *testing.T, name string, o Options) *table.Table {
	t.Helper()
	got, _, err := ReadFile(t.Context(), testkit.Data(t, name), o)
	must(t, err)
	return got
}

// The figures are pandas' and pyarrow's, and scikit-learn's for svmlight, with
// each file's layout given to them. A float32 counts as the number that NumPy prints for it.
func TestPublicFiles(t *testing.T) {
	for _, want := range []struct {
		name                            string
		rows, columns, numeric, missing int
		sum                             float64 // of every number
	}{
		{"bike_hour.csv", 17379, 17, 16, 0, 158095814.952},
		{"german.data", 1000, 21, 8, 0, 3337387},
		{"lending_club.csv", 42535, 27, 18, 67443, 4943218471.64},
		{"lending_club_all_columns.csv.gz", 42535, 144, 122, 3810133, 7536430853.54},
		{"reuters.svm.gz", 7770, 8316, 8316, 0, 34324.9862005},
		{"sba.csv", 35991, 25, 16, 41060, 35533756956},
		{"taiwan.csv", 30000, 25, 25, 0, 14521125217},
		{"papers/SAheart.csv", 462, 10, 9, 0, 143896.5},
		{"papers/aSAH.csv", 113, 7, 5, 0, 8733.38},
		{"papers/diabetes.csv", 442, 11, 11, 0, 67243},
		{"papers/longley.csv", 16, 7, 7, 0, 9252729.9},
		{"papers/prostate.csv", 97, 10, 9, 0, 9951.6979271},
		{"formats/AirQualityUCI.xlsx", 9357, 15, 13, 0, 48490438.7447},
		{"formats/AirQualityUCI_semicolon.csv", 9357, 15, 13, 0, 48496275.2427},
		{"formats/parquet/alltypes_dictionary.parquet", 2, 11, 7, 0, 25.2},
		{"formats/parquet/alltypes_plain.parquet", 8, 11, 7, 0, 124.8},
		{"formats/parquet/alltypes_plain.snappy.parquet", 2, 11, 7, 0, 37.2},
		{"formats/parquet/alltypes_tiny_pages.parquet", 7300, 13, 9, 0, 42153309.9997},
		{"formats/parquet/byte_stream_split.zstd.parquet", 300, 2, 2, 0, -32.9703168325},
		{"formats/parquet/datapage_v2.snappy.parquet", 5, 4, 2, 1, 31},
		{"formats/parquet/delta_encoding_optional_column.parquet", 100, 17, 9, 37, 579855404},
		{"formats/parquet/fixed_length_decimal.parquet", 24, 1, 1, 0, 300},
		{"formats/parquet/int32_decimal.parquet", 24, 1, 1, 0, 300},
		{"formats/parquet/int32_with_null_pages.parquet", 1000, 1, 1, 275, -12383254597},
		{"formats/parquet/lz4_raw_compressed.parquet", 4, 3, 2, 0, 6374419301.52},
		{"formats/parquet/nested_lists.snappy.parquet", 3, 1, 1, 0, 3},
	} {
		t.Run(want.name, func(t *testing.T) {
			read, got := readPublic(t, want.name, Options{}), want
			got.rows, got.columns, got.numeric, got.missing, got.sum = read.Rows(), len(read.Columns), 0, 0, 0
			for _, s := range read.Summarize() {
				if got.missing += s.Missing; s.Type == table.Number {
					mean, _ := s.Mean.(float64)
					got.numeric, got.sum = got.numeric+1, got.sum+mean*float64(got.rows-s.Missing)
				}
			}
			if math.Abs(got.sum/want.sum-1) < 1e-10 {
				got.sum = want.sum
			}
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestPublicHeaders(t *testing.T) {
	if names := readPublic(t, "taiwan.csv", Options{}).Names(); names[0] != "ID" || names[2] != "SEX" {
		t.Errorf("got %q", names)
	}
	const gbk = "formats/china_provinces_gbk.csv"
	if _, _, err := ReadFile(t.Context(), testkit.Data(t, gbk), Options{}); err == nil || !strings.Contains(err.Error(), "`encoding`") {
		t.Errorf("without an encoding: %v", err)
	}
	if first := readPublic(t, gbk, Options{Encoding: "gbk"}).Columns[0]; first.Name != "省" || first.String(0) != "北京" || first.Len() != 31 {
		t.Errorf("got %q, %q", first.Name, first.String(0))
	}
}

func TestPublicTwinsAgree(t *testing.T) {
	const air, delta = "formats/AirQualityUCI", "formats/parquet/delta_encoding_optional_column"
	sheet, text := readPublic(t, air+".xlsx", Options{}), readPublic(t, air+"_semicolon.csv", Options{})
	if !slices.Equal(sheet.Names(), text.Names()) || sheet.Columns[0].Content().Hash() != text.Columns[0].Content().Hash() {
		t.Error("the sheet's names or dates differ from those of its CSV")
	}
	stored, expected := readPublic(t, delta+".parquet", Options{}), readPublic(t, delta+"_expect.csv", Options{})
	for j, c := range stored.Columns {
		for row := range c.Len() {
			if got, want := c.String(row), expected.Columns[j].String(row); got != want {
				t.Fatalf("%s, row %d: got %q, want %q", c.Name, row, got, want)
			}
		}
	}
}

func TestPublicSparseStaysSparse(t *testing.T) {
	stored := 0
	for _, c := range readPublic(t, "reuters.svm.gz", Options{}).Columns[1:] {
		rows, _, _ := c.Sparse()
		stored += len(rows)
	}
	// scikit-learn's count of non-zeros.
	if stored != 339837 {
		t.Errorf("%d values are stored", stored)
	}
}
