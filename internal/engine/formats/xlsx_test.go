package formats

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// formatted is a number under a format: a built-in id or a code.
type formatted struct {
	value  float64
	format any
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func fillSheet(t testing.TB, f *excelize.File, sheet string, rows ...[]any) {
	_, err := f.NewSheet(sheet)
	must(t, err)
	for i, row := range rows {
		for j, value := range row {
			cell, _ := excelize.CoordinatesToCellName(j+1, i+1)
			if v, ok := value.(formatted); ok {
				var style excelize.Style
				if style.NumFmt, ok = v.format.(int); !ok {
					style.CustomNumFmt = new(v.format.(string))
				}
				id, err := f.NewStyle(&style)
				must(t, err, f.SetCellStyle(sheet, cell, cell, id))
				value = v.value
			}
			must(t, f.SetCellValue(sheet, cell, value))
		}
	}
}

func saved(t testing.TB, f *excelize.File) string {
	buffer, err := f.WriteToBuffer()
	must(t, err)
	return buffer.String()
}

func workbookOf(t testing.TB, rows ...[]any) string {
	f := excelize.NewFile()
	fillSheet(t, f, "Sheet1", rows...)
	return saved(t, f)
}

var smallRows = [][]any{{"region", "amount"}, {"north", 1.5}, {"south", 20}}

func smallWorkbook(t testing.TB) string { return workbookOf(t, smallRows...) }

// withSheetXML makes a workbook around the rows of one sheet, as written.
func withSheetXML(rows string) string { return withWorkbookXML("", rows) }

func withWorkbookXML(settings, rows string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="s" r:id="1"/></sheets>` + settings + `</workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Target="/xl/s.xml"/></Relationships>`,
		"xl/s.xml":                   "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	} {
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		fmt.Fprint(part, text)
	}
	archive.Close()
	return out.String()
}

const inlineRows = `<row><c t="inlineStr"><is><r><t>am</t></r><r><t>ount_x000D_</t></r><rPh><t>x</t></rPh></is></c><c t="str"><f>A1</f><v>b</v></c></row>` +
	`<row><c><v>1.5</v></c><c t="str"><f>A2</f></c></row><row r="4"><c r="B4"><v>0.30000000000000004</v></c></row>`

func TestXLSXCells(t *testing.T) {
	// Day 45352 is 2024-03-01.
	march := time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	checkAll(t, []example{
		{
			name: "values as held, not as shown",
			file: workbookOf(t, []any{"a", "b", "c", "d"}, []any{formatted{1234.56, 1}, formatted{0.125, 9}, 1e-7, formatted{45352, `[Red]0 "days"`}}),
			want: "a:number=1234.56 b:number=0.125 c:number=1e-07 d:number=45352",
		},
		{
			name: "dates and times",
			file: workbookOf(t, []any{"a", "b", "c", "d"}, []any{march, formatted{45352, "mmm-yy"}, formatted{45351.99999999999, 14}, formatted{0.75, "h:mm"}}),
			want: "a:date=2024-03-01 b:date=2024-03-01 c:date=2024-03-01 d:text=18:00:00",
		},
		{
			name: "text cells read as in CSV", notes: "codes converted missing",
			file: workbookOf(t, []any{"code", "amount", "flag"}, []any{"0042", "$1,200", true}, []any{42, 1.234, false}, []any{7, "#N/A"}),
			want: "code:text=0042|42|7 amount:number=1200|1.234| flag:text=TRUE|FALSE|",
		},
		{
			name: "a declared mark leaves true numbers alone", options: Options{Decimal: ","}, notes: "converted",
			file: workbookOf(t, []any{"x"}, []any{1.234}, []any{"1.234"}), want: "x:number=1.234|1234",
		},
		{
			name: "title, blank and total rows", notes: "title_rows blank_rows total_rows", want: smallRead,
			file: workbookOf(t, []any{"Loans"}, nil, smallRows[0], smallRows[1], nil, smallRows[2], []any{"Total", 21.5}),
		},
		{name: "inline text and formulas", file: withSheetXML(inlineRows), want: "amount:number=1.5| b:number=|0.30000000000000004", notes: "blank_rows"},
		{
			name: "XML as any writer may spell it", want: "a:text=<é & b>|x<y>\nz b:number=1|2",
			file: withSheetXML(`<?pi <c?><x:row><x:c t = 'inlineStr' note="a>b"><x:is><x:t>a</x:t></x:is></x:c><c t="str"><v>b</v></c></x:row>` +
				"<!-- <row/> -->\n<row>\n <c t='str'>\n  <v>&lt;&#233; &amp; b></v>\n </c>\n <c><v>1</v></c ></row>" +
				"<row><c t='str'><v>x<![CDATA[<y>]]><!-- -->\r\nz</v></c><c><v>2</v></c><c/></row>"),
		},
		{
			name: "empty attributes and padded values", options: Options{Decimal: ","}, notes: "converted", want: "a:number=1.234|2 b:text=TRUE|TRUE",
			file: withSheetXML(`<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c></row>` +
				`<row><c s="" t=""><v>1.234</v></c><c t="b"><v> 1 </v></c></row><row><c><v> 2</v></c><c t="b"><v>true</v></c><c><v> </v></c></row>`),
		},
		{name: "stray", file: workbookOf(t, append(smallRows[:3:3], nil, []any{"east", "n/k"})...), refusal: says("row 5", `"amount"`, `"n/k"`)},
		{name: "rows out of order", file: withSheetXML(`<row r="2"/><row r="1"/>`), refusal: says("damaged")},
		{name: "a sheet that stops short", file: withSheetXML(inlineRows + "<row><c><v>3</v></c>"), refusal: says("damaged")},
		{name: "a changed byte", file: strings.Replace(withSheetXML(inlineRows), "1.5", "2.5", 1), refusal: says("damaged")},
		{name: "cut", file: smallWorkbook(t)[:500], refusal: says("cut short")},
	})
}

func TestXLSXBeyondTheFirstRows(t *testing.T) {
	rows := [][]any{{"id", "twice"}}
	for i := range 2 * headRows {
		rows = append(rows, []any{i, 2 * i})
	}
	got, _, err := Read(t.Context(), strings.NewReader(workbookOf(t, rows...)), Options{})
	if err != nil || got.Rows() != 2*headRows {
		t.Fatal(err)
	}
	for i, v := range got.Columns[1].Floats() {
		if v != float64(2*i) {
			t.Fatalf("row %d holds %v", i, v)
		}
	}
	example{file: workbookOf(t, append(rows, []any{1, 2, "aside"})...), refusal: says("row 402", `"aside"`)}.check(t)
}

func TestXLSX1904(t *testing.T) {
	f := excelize.NewFile()
	must(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	fillSheet(t, f, "Sheet1", []any{"day"}, []any{formatted{0, 14}})
	example{file: saved(t, f), want: "day:date=1904-01-01"}.check(t)
}

func TestXLSXSheets(t *testing.T) {
	f := excelize.NewFile()
	fillSheet(t, f, "Read me", []any{"About"}, []any{"Generated loans"})
	fillSheet(t, f, "Old", []any{"a", "b"}, []any{1, 2})
	fillSheet(t, f, "Loans", smallRows...)
	must(t, f.SetSheetVisible("Old", false))
	file := saved(t, f)
	checkAll(t, []example{
		{name: "the first visible table", file: file, want: smallRead, notes: "sheet"},
		{name: "named", file: file, options: Options{Sheet: "Old"}, want: "a:number=1 b:number=2"},
		{name: "misspelt", file: file, options: Options{Sheet: "loan"}, refusal: says(`did you mean "Loans"`)},
	})
}

func TestOtherZipArchives(t *testing.T) {
	archive := func(size uint64) string {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		_, err := w.CreateRaw(&zip.FileHeader{Name: "loans.csv", Method: zip.Deflate, UncompressedSize64: size})
		must(t, err, w.Close())
		return out.String()
	}
	example{file: archive(0), refusal: says("unzip it")}.check(t)
	example{file: archive(maxWorkbookBytes + 1), refusal: says("too large", "unzipped workbook")}.check(t)
}
