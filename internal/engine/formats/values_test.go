package formats

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	parquetformat "github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"
	"github.com/xuri/excelize/v2"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

func after(earlier *table.Column) Options {
	return Options{Earlier: func(name string) *table.Column { return map[string]*table.Column{earlier.Name: earlier}[name] }}
}

func TestBooleansAndCodesHaveOneSpelling(t *testing.T) {
	levels := func(known ...string) Options { return after(table.NewStrings("x", known)) }
	checkCells(t, []cellsCase{
		{cells: "TRUE|True|f|t|NA", want: "text=TRUE|TRUE|f|TRUE|", notes: "missing respelt"},
		{cells: "Y|N|F", want: "text=Y|N|F"},
		{cells: "007|012|.", want: "text=007|012|", notes: "codes missing"},
		{cells: "car|#N/A|NA", want: "text=car||NA", notes: "missing"},
		{cells: "t|f", options: levels("False", "True"), want: "text=True|False", notes: "respelt"},
		{cells: "True|TRUE|NA", options: levels("True", "TRUE", "NA"), want: "text=True|TRUE|NA", notes: "similar_levels"},
		{cells: "1.10|042|42|A|B|C", options: levels("1.1", "42"), want: "text=1.10|042|42|A|B|C", notes: "mixed"},
		{cells: "yes|no|NA", options: after(table.NewNumbers("x", []float64{0, 1})), want: "number=1|0|", notes: "converted missing"},
		{cells: "yes|no", options: after(table.NewNumbers("x", []float64{0, 7})), want: "text=yes|no"},
	})
	checkAll(t, []example{
		{name: "R's missing text", file: "\"x\",\"n\"\n\"EU\",1\nNA,2\n", want: "x:text=EU| n:number=1|2", notes: "missing"},
		{name: "R's region", file: "\"x\",\"n\"\n\"EU\",1\n\"NA\",2\n", want: "x:text=EU|NA n:number=1|2"},
		{name: "only names are quoted", file: "\"x\",\"n\"\nEU,1\nNA,2\n", want: "x:text=EU|NA n:number=1|2"},
	})
}

func TestMissingValuesOfSASAndSpreadsheets(t *testing.T) {
	var many string
	for i := range 25 {
		many += fmt.Sprint(i, "|")
	}
	checkCells(t, []cellsCase{
		{cells: "1|Missing|.|.A|._|.z|#SPILL!", want: "number=1||||||", notes: "missing"},
		{cells: many + "A|_", want: "number=" + many + "|", notes: "missing"},
		{cells: "3|Z", options: declare("x", table.Number), want: "number=3|", notes: "missing"},
		{cells: "0|1|C|C|X", want: "text=0|1|C|C|X"},
	})
}

func TestDatesOfSASAndDatabases(t *testing.T) {
	const day, converted = "date=2022-01-16", "converted"
	asDate := declare("x", table.Date)
	var cases []cellsCase
	for _, cell := range []string{
		"16JAN22", "16JAN22:13:45:00", "16JAN22:01:45:00 PM", "20220116T134500", "16-JAN-22 01.45.00.000000000 PM",
		"16-JAN-22 01.45.00.000000 PM +01:00", "16-JAN-22 01.45.00 PM EUROPE/PARIS", "2022-01-16-13.45.00.000000",
		"2022-01-16T00:30:00+01:00[Europe/Paris]",
	} {
		cases = append(cases, cellsCase{cells: cell, want: day, notes: converted})
	}
	// 2022-01-16 is day 19008 from 1970, and 1970 starts on day 3653 from 1960.
	checkCells(t, append(cases, []cellsCase{
		{cells: "22661|-1|.", options: asDate, want: day + "|1959-12-31|", notes: "converted missing"},
		{cells: fmt.Sprint(22661*86400 + 49500), options: asDate, want: day, notes: converted},
		{cells: fmt.Sprint(19008 * 86400), options: asDate, refusal: says("1960", "1970")},
		{cells: "2022016", options: asDate, want: day},
		{cells: "16012022", options: asDate, want: day, notes: converted},
		{cells: "2022Q2", options: asDate, want: "date=2022-04-01"},
		{cells: "2022JAN|01M2022", want: "date=2022-01-01|2022-01-01"},
		{cells: "2021|2022", options: asDate, refusal: says("not a date")},
	}...))
}

func TestAYearIsNotReadInTwoWays(t *testing.T) {
	var yearFirst, yearLast, firstDays, want []string
	for day := 1; day <= 28; day++ {
		yearFirst = append(yearFirst, fmt.Sprintf("23/04/%02d", day))
		yearLast = append(yearLast, fmt.Sprintf("%02d/04/23", day))
		firstDays = append(firstDays, fmt.Sprintf("%02d.04.01", day))
		want = append(want, fmt.Sprintf("2023-04-%02d", day))
	}
	join := func(cells []string) string { return strings.Join(cells, "|") }
	ask := says("row 2", "start or end with its year", "`date_order`")
	checkCells(t, []cellsCase{
		{cells: join(yearFirst), refusal: ask},
		{cells: join(firstDays), refusal: ask},
		{cells: "99-01-16|99-02-17", refusal: ask},
		{cells: join(yearFirst), options: Options{DateOrder: "ymd"}, want: "date=" + join(want), notes: "converted"},
		{cells: join(yearLast), want: "date=" + join(want), notes: "converted"},
		{cells: "25/03/62", want: "date=1962-03-25", notes: "converted"},
	})
}

func TestAQuoteCannotSwallowRows(t *testing.T) {
	const head = "id,firm,amount\n"
	checkAll(t, []example{
		{name: "many", file: head + "1,a,5\n2,\"Big, Bakes,6\n3,c,7\n4,d,8\n5,12\",9\n", refusal: says("row 3", "swallow", "row 6")},
		{name: "ditto marks", file: head + "1,a,5\r\n2,\",6\r\n3,\",7\r\n", refusal: says("row 3", "swallow")},
		{name: "in the last column", file: "n,firm\n1,\"a\n2,b\"\n3,c\n", refusal: says("row 2", "swallow")},
		{
			name: "an address", file: head + "1,\"Flat 1, High St\nLeeds, UK\",5\n",
			want: "id:number=1 firm:text=Flat 1, High St\nLeeds, UK amount:number=5",
		},
	})
}

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	for name, file := range map[string]string{
		"SAS7BDAT":   strings.Repeat("\x00", 12) + sasMagic,
		"XPORT":      "HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!",
		"JSON lines": `{"id": 1, "x": 2}` + "\n" + `{"id": 2, "x": 3}`,
		"JSON":       "[\n  {\n    \"id\": 1}]",
		"tar":        gzipped(fmt.Sprintf("%-257sustar\x0000%249s%s", "a.csv", "", small)),
		"bzip2":      "BZh91AY&SY",
		"LZ4":        "\x04\x22\x4d\x18",
		"twice":      gzipped(gzipped(small)),
	} {
		t.Run(name, example{file: file, refusal: says(name, "does not read")}.check)
	}
	example{file: "\x50\x2a\x4d\x18\x04\x00\x00\x00size" + zstdOf(small), want: smallRead}.check(t)
	for _, name := range []string{"BMI", "ID3", "ORC", "[id]", "BZh"} {
		example{file: name + ",n\n1,2\n", want: name + ":number=1 n:number=2"}.check(t)
		if IsPacked([]byte(name + ",n\n1,2\n")) {
			t.Errorf("a first column called %s makes a file packed", name)
		}
	}
}

// arrowSchema writes the metadata of Arrow for one field, x, of a type with a zone.
func arrowSchema(tag byte, zone string) parquet.WriterOption {
	b := flatbuffers.NewBuilder(0)
	object := func(slots map[int]flatbuffers.UOffsetT, tagSlot int, tag byte) flatbuffers.UOffsetT {
		b.StartObject(4)
		for slot, offset := range slots {
			b.PrependUOffsetTSlot(slot, offset, 0)
		}
		b.PrependByteSlot(tagSlot, tag, 0)
		return b.EndObject()
	}
	kind := object(map[int]flatbuffers.UOffsetT{1: b.CreateString(zone)}, 0, 0)
	field := object(map[int]flatbuffers.UOffsetT{0: b.CreateString("x"), 3: kind}, 2, tag)
	schema := object(map[int]flatbuffers.UOffsetT{1: b.CreateVectorOfTables([]flatbuffers.UOffsetT{field})}, 0, 0)
	b.Finish(object(map[int]flatbuffers.UOffsetT{2: schema}, 1, 1))
	message := append([]byte("\xff\xff\xff\xffsize"), b.FinishedBytes()...)
	return parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(message))
}

func parquetColumnOf[T any](t *testing.T, value T, options ...parquet.WriterOption) string {
	type row struct {
		X T `parquet:"x"`
	}
	var out bytes.Buffer
	must(t, parquet.Write(&out, []row{{value}}, options...))
	return out.String()
}

// halfType and oldLZ4 label what the library cannot write by itself.
type halfType struct{ parquet.Type }

func (halfType) LogicalType() *parquetformat.LogicalType {
	return &parquetformat.LogicalType{Value: &parquetformat.Float16Type{}}
}

type oldLZ4 struct{ compress.Codec }

func (oldLZ4) CompressionCodec() parquetformat.CompressionCodec { return parquetformat.Lz4 }

func TestParquetValuesAreAsTheirWriterMeant(t *testing.T) {
	evening := time.Date(2024, 2, 29, 23, 0, 0, 0, time.UTC)
	pandas := func(kind string) parquet.WriterOption {
		return parquet.KeyValueMetadata("pandas", `{"columns": [{"field_name": "x", "numpy_type": "`+kind+`"}]}`)
	}
	type indexed struct {
		X     int64 `parquet:"x"`
		Index int64 `parquet:"__index_level_0__"`
	}
	var halves bytes.Buffer
	w := parquet.NewWriter(&halves, parquet.NewSchema("", parquet.Group{"x": parquet.Leaf(halfType{parquet.FixedLenByteArrayType(2)})}))
	bits := float16.Fromfloat32(0.35).Bits()
	_, err := w.WriteRows([]parquet.Row{{parquet.FixedLenByteArrayValue([]byte{byte(bits), byte(bits >> 8)}).Level(0, 0, 0)}})
	must(t, err, w.Close())
	duration := parquetColumnOf(t, int64(5), arrowSchema(arrowDuration, ""))
	checkAll(t, []example{
		{name: "float32", file: parquetColumnOf(t, float32(0.35)), want: "x:number=0.35"},
		{name: "float16", file: halves.String(), want: "x:number=0.35"},
		{
			name: "float32 beside widened values", file: parquetColumnOf(t, float32(0.35)), want: "x:number=0.3499999940395355",
			options: after(table.NewNumbers("x", []float64{0, float64(float32(0.9))})),
		},
		{name: "a named zone", file: parquetColumnOf(t, evening, arrowSchema(arrowTimestamp, "Europe/Paris")), want: "x:date=2024-03-01"},
		{name: "an offset", file: parquetColumnOf(t, evening, arrowSchema(arrowTimestamp, "+05:30")), want: "x:date=2024-03-01"},
		{name: "no zone", file: parquetColumnOf(t, evening, arrowSchema(arrowTimestamp, "")), want: "x:date=2024-02-29"},
		{name: "an unknown zone", file: parquetColumnOf(t, evening, arrowSchema(arrowTimestamp, "Mars")), refusal: says(`"Mars"`)},
		{name: "months", file: parquetColumnOf(t, int64(52*12+1), pandas("period[M]")), want: "x:date=2022-02-01"},
		{name: "quarters", file: parquetColumnOf(t, int64(52*4+1), pandas("period[Q-DEC]")), want: "x:date=2022-04-01"},
		{name: "weeks", file: parquetColumnOf(t, int64(1), pandas("period[W-SUN]")), refusal: says("periods", "W-SUN")},
		{name: "a duration", file: duration, refusal: says("durations", "`types`")},
		{name: "a declared duration", file: duration, options: declare("x", table.Number), want: "x:number=5"},
		{name: "a number that looks like a month", file: parquetColumnOf(t, int64(202403)), want: "x:number=202403"},
		{name: "pandas' index", file: parquetOf(t, indexed{5, 0}), want: "x:number=5", notes: "row_index"},
		{name: "the old LZ4", file: parquetColumnOf(t, 1.5, parquet.Compression(oldLZ4{&parquet.Uncompressed})), refusal: says("codec LZ4")},
	})
}

func TestXLSXGivesWhatTheSheetShows(t *testing.T) {
	sheet := func(change func(f *excelize.File), rows ...[]any) string {
		f := excelize.NewFile()
		fillSheet(t, f, "Sheet1", rows...)
		change(f)
		return saved(t, f)
	}
	merged := sheet(func(f *excelize.File) {
		must(t, f.MergeCell("Sheet1", "A1", "D1"), f.MergeCell("Sheet1", "B3", "B4"), f.MergeCell("Sheet1", "C4", "D5"))
	}, []any{"Loans"}, []any{"id", "region", "a", "b"}, []any{1, "north", 5, 6}, []any{2, nil, 0}, []any{3})
	hidden := sheet(func(f *excelize.File) { must(t, f.SetRowVisible("Sheet1", 3, false)) }, smallRows...)
	const names = `<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row>`
	const zero = names + `<row><c><v>1</v></c><c><f>A2</f><v>0</v></c></row>`
	const recalculate = `<calcPr fullCalcOnLoad="1"/>`
	checkAll(t, []example{
		{name: "merged", file: merged, want: "id:number=1|2|3 region:text=north|north| a:number=5|0|0 b:number=6|0|0", notes: "title_rows"},
		{name: "merged from a column not read", file: merged, options: Options{Only: []string{"b"}}, want: "b:number=6|0|0", notes: "title_rows"},
		{name: "hidden", file: hidden, want: smallRead, notes: "hidden_rows"},
		{name: "a formula with no result", file: withSheetXML(names + `<row><c><v>1</v></c><c><f>A2</f></c></row>`), refusal: says("row 2", `"b"`, "never calculated")},
		{name: "a formula with 0 for a result", file: withWorkbookXML(recalculate, zero), refusal: says("row 2", "never calculated")},
		{name: "a formula that gave 0", file: withSheetXML(zero), want: "a:number=1 b:number=0"},
		{
			name: "a total that was never calculated", want: "a:number=1 b:number=2", notes: "total_rows",
			file: withSheetXML(names + `<row><c><v>1</v></c><c><v>2</v></c></row><row><c t="str"><v>Total</v></c><c><f>B2</f></c></row>`),
		},
		{name: "any error", file: withSheetXML(zero + `<row><c><v>2</v></c><c t="e"><v>#NEW!</v></c></row>`), want: "a:number=1|2 b:number=0|", notes: "missing"},
		{name: "numbers as text", file: workbookOf(t, []any{"term", "n"}, []any{"36", 1}), want: "term:number=36 n:number=1"},
		{name: "codes as text", file: workbookOf(t, []any{"plan", "n"}, []any{"1.10", 1}, []any{"1.1", 2}), want: "plan:text=1.10|1.1 n:number=1|2", notes: "codes"},
	})
}
