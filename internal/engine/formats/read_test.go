package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// describe writes a table as "name:type=cell|cell", with a space between columns.
func describe(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns {
		cells := make([]string, c.Len())
		for row := range cells {
			cells[row] = c.String(row)
		}
		columns = append(columns, fmt.Sprintf("%s:%s=%s", c.Name, c.Type, strings.Join(cells, "|")))
	}
	return strings.Join(columns, " ")
}

// example is a file with the table and note codes that it gives, or the parts of its refusal.
type example struct {
	name, file string
	options    Options
	want       string
	notes      string
	refusal    []string
}

func (e example) check(t *testing.T) {
	t.Helper()
	checkBlocksAgree(t, e.file, e.options)
	got, notes, err := Read(t.Context(), strings.NewReader(e.file), e.options)
	for _, part := range e.refusal {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not say %q", err, part)
		}
	}
	if e.refusal != nil {
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if describe(got) != e.want {
		t.Errorf("got  %s\nwant %s", describe(got), e.want)
	}
	var codes []string
	for _, note := range notes {
		codes = append(codes, note.Code)
	}
	if strings.Join(codes, " ") != e.notes {
		t.Errorf("got notes %q, want the codes %q", notes, e.notes)
	}
}

func checkAll(t *testing.T, examples []example) {
	for _, e := range examples {
		t.Run(e.name, e.check)
	}
}

func says(parts ...string) []string { return parts }

func declare(name string, kind table.Type) Options {
	return Options{Types: map[string]table.Type{name: kind}}
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func zstdOf(text string) string {
	w, _ := zstd.NewWriter(nil)
	return string(w.EncodeAll([]byte(text), nil))
}

const (
	small     = "region,amount\nnorth,1.5\nsouth,20\n"
	smallRead = "region:text=north|south amount:number=1.5|20"
)

func TestContainers(t *testing.T) {
	checkAll(t, []example{
		{name: "gzip", file: gzipped(small), want: smallRead},
		{name: "gzip in two members", file: gzipped(small[:20]) + gzipped(small[20:]), want: smallRead},
		{name: "zstd", file: zstdOf(small), want: smallRead},
		{name: "cut gzip", file: gzipped(small)[:30], refusal: says("gzip", "cut short")},
		{name: "cut zstd", file: zstdOf(small)[:20], refusal: says("zstd", "cut short")},
		{name: "xls", file: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", refusal: says(".xls", "save it as")},
		{name: "a column named as Parquet starts", file: "PAR1,PAR30\n1,2\n", want: "PAR1:number=1 PAR30:number=2"},
		{name: "empty", refusal: says("no rows")},
		{name: "only a header", file: "a,b\n", refusal: says("no rows")},
	})
}

func TestEncodings(t *testing.T) {
	checkAll(t, []example{
		{name: "UTF-8 mark", file: "\ufeff" + small, want: smallRead},
		{name: "a mark overrides the setting", file: "\ufeffé\n1\n", options: Options{Encoding: "gbk"}, want: "é:number=1"},
		{name: "UTF-16LE", file: "\xff\xfe\xe9\x00\n\x001\x00", want: "é:number=1"},
		{name: "UTF-16BE", file: "\xfe\xff\x00\xe9\x00\n\x001", want: "é:number=1"},
		{name: "UTF-16 without a mark", file: "a\x00\n\x001\x00", refusal: says("`encoding`")},
		{name: "declared", file: "city,n\nZ\xfcrich,1\n", options: Options{Encoding: "windows-1252"}, want: "city:text=Zürich n:number=1"},
		{name: "undeclared", file: "city,n\nBern,1\n\nZ\xfcrich,2\n", refusal: says("row 4", "`encoding`")},
		{name: "undeclared in a name", file: "\xe9,n\n1,2\n", refusal: says("row 1", "`encoding`")},
	})
}

func TestOptions(t *testing.T) {
	const stray = "id,x,y\n1,2,3\n4,five,6\n7,8,9\n"
	checkAll(t, []example{
		{name: "only", file: stray, options: Options{Only: []string{"y", "absent"}}, want: "y:number=3|6|9"},
		{name: "only what is absent", file: stray, options: Options{Only: []string{"absent"}}, want: "id:number=||"},
		{name: "hints", file: small, options: Options{Hints: map[string]table.Type{"amount": table.Text, "absent": table.Date}}, want: "region:text=north|south amount:text=1.5|20"},
		{name: "a type for no column", file: small, options: declare("amont", table.Text), refusal: says("`types`", `did you mean "amount"`)},
		{name: "encoding", options: Options{Encoding: "ansi"}, refusal: says("`encoding`", "windows-1252")},
		{name: "delimiter", options: Options{Delimiter: `"`}, refusal: says("`delimiter`")},
		{name: "decimal", options: Options{Decimal: ";"}, refusal: says("`decimal`")},
		{name: "date order", options: Options{DateOrder: "dmyy"}, refusal: says(`did you mean "dmy"`)},
		{name: "header row", options: Options{HeaderRow: new(-1)}, refusal: says("`header_row`")},
	})
}

func TestLimits(t *testing.T) {
	wide := strings.Repeat("x,", maxColumns-1) + "x\n" + strings.Repeat("1,", maxColumns-1) + "1\n"
	for limit, file := range map[string]string{
		"20,000 columns":                "x," + wide,
		"1,000,000,000 cells":           wide + strings.Repeat("\n", maxCells/maxColumns),
		"50,000,000 rows":               "x\n1" + strings.Repeat("\n", maxRows+1),
		"16,777,216 bytes in a row":     "x\n" + strings.Repeat("y", maxRowBytes+1) + "\n1\n",
		"1,000,000 sparse columns":      "1 1000001:1\n",
		"200 times its compressed size": strings.Repeat(zstdOf(strings.Repeat("1\n", 1<<20)), 10_000),
	} {
		if _, _, err := Read(t.Context(), strings.NewReader(file), Options{}); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), limit) {
			t.Errorf("past %s: %v", limit, err)
		}
	}
}

func TestFilePastTheByteLimitIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "hollow.csv")
	if err := errors.Join(os.WriteFile(path, []byte(small), 0o600), os.Truncate(path, maxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := ReadFile(t.Context(), path, Options{}); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), path) {
		t.Error(err)
	}
}

func TestLongStreamLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	row := strings.Repeat("y", 1020) + ",42\n"
	rows := spillBytes/len(row) + 10
	got, _, err := Read(t.Context(), strings.NewReader("text,n\n"+strings.Repeat(row, rows)), Options{})
	if err != nil || got.Rows() != rows || got.Columns[1].Float(rows-1) != 42 {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestReadersErrorIsKept(t *testing.T) {
	broken := errors.New("connection lost")
	for _, start := range []string{"", small, gzipped(small)[:30], zstdOf(small)[:20]} {
		if _, _, err := Read(t.Context(), io.MultiReader(strings.NewReader(start), iotest.ErrReader(broken)), Options{}); !errors.Is(err, broken) {
			t.Errorf("after %q: %v", start, err)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, file := range []string{small, "1 1:1\n", smallWorkbook(t), smallParquet(t)} {
		if _, _, err := Read(ctx, strings.NewReader(file), Options{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%.10q: %v", file, err)
		}
	}
}

func TestSvmlight(t *testing.T) {
	const file = "# generated\n+1 1:0.5 3:2E-01 # first\n\n-1\n-1 qid:7 3:4 2:0\r\n"
	checkAll(t, []example{
		{name: "whole", file: file, want: "label:number=1|-1|-1 x1:number=0.5|0|0 x2:number=0|0|0 x3:number=0.2|0|4", notes: "skipped_column"},
		{name: "a byte order mark", file: "\ufeff1 1:2\n", want: "label:number=1 x1:number=2"},
		{name: "from zero", file: "1 0:2\n", want: "label:number=1 x0:number=2"},
		{name: "a column that is never named", file: "1 1:2\n", options: Options{Only: []string{"x1", "x5"}}, want: "x1:number=2 x5:number=0"},
		{name: "bad pair", file: "1 1:2\n0 2:x\n", refusal: says("row 2", `"2:x"`)},
		{name: "a zeroed block", file: "1 1:2\n0 \x00\x00 2:1\n", refusal: says("row 2")},
		{name: "bad label", file: "1 1:2\nyes 2:1\n", refusal: says("row 2", `"yes"`)},
		{name: "repeated index", file: "1 1:2 1:3\n", refusal: says("row 1", "twice")},
		{name: "repeated out of order", file: "1 1:2 5:1 1:0\n", refusal: says("row 1", "index 1 ", "twice")},
		{name: "a later chunk", file: strings.Repeat("1 1:2\n", chunkBytes) + "0 :1", refusal: says("row 262145", `":1"`)},
		{name: "times of day", file: "1 10:30\n", options: Options{Delimiter: "space", HeaderRow: new(0)}, want: "column_1:number=1 column_2:text=10:30"},
	})
}
