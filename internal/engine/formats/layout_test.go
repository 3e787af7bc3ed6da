package formats

import (
	"strings"
	"testing"
)

func TestDelimitersAndLineEnds(t *testing.T) {
	for name, file := range map[string]string{
		"semicolons":          strings.ReplaceAll(small, ",", ";"),
		"tabs":                strings.ReplaceAll(small, ",", "\t"),
		"bars":                strings.ReplaceAll(small, ",", "|"),
		"aligned spaces":      "region  amount\n north     1.5 \n south      20\n",
		"padding":             strings.ReplaceAll(small, ",", " , "),
		"Windows":             strings.ReplaceAll(small, "\n", "\r\n"),
		"old Mac":             strings.ReplaceAll(small, "\n", "\r"),
		"mixed ends":          "region,amount\r\nnorth,1.5\rsouth,20",
		"trailing delimiters": strings.ReplaceAll(small, "\n", ",\n"),
		"in the header alone": strings.Replace(small, "\n", ",,\n", 1),
		"all quoted":          "\"region\", \"amount\"\r\n\"north\", \"1.5\"\r\n\"south\",\"20\"",
	} {
		t.Run(name, example{file: file, want: smallRead}.check)
	}
	checkAll(t, []example{
		{name: "declared", file: strings.ReplaceAll(small, ",", "~"), options: Options{Delimiter: "~"}, want: smallRead},
		{name: "Excel's sep line", file: "sep=^\n" + strings.ReplaceAll(small, ",", "^"), want: smallRead, notes: "title_rows"},
		{name: "one column of words", file: "full name\nfirst person\nsecond person\n", want: "full name:text=first person|second person"},
		{name: "one column of decimal commas", file: "x\n3,5\n2,5\n", refusal: says("`delimiter`", "`header_row`")},
	})
}

func TestQuotes(t *testing.T) {
	checkAll(t, []example{
		{name: "delimiter, quote and line end", file: "a,n\n\"x, \"\"y\"\"\nz\",1\n", want: "a:text=x, \"y\"\nz n:number=1"},
		{name: "inside a bare cell", file: "a,n\n5\" disk,1\n3\" disk,2\n", want: "a:text=5\" disk|3\" disk n:number=1|2"},
		{name: "never closed", file: "a,n\nx,1\n\"y,2\nz,3\n", refusal: says("row 3", "quote")},
		{name: "closed by a later row's", file: "a,n\n\"x,1\n\"y\",2\n", refusal: says("row 2", "quote")},
		{name: "formula that keeps zeros", file: "a,n\n=\"007\",1\n", want: "a:text=007 n:number=1", notes: "codes"},
	})
}

func TestHeaders(t *testing.T) {
	const body, read = "north,1,2\nsouth,3,4\n", "region:text=north|south a:number=1|3 b:number=2|4"
	const head = "region,a,b\n"
	checkAll(t, []example{
		{name: "title", file: "Loan book, March\n\n" + head + body, want: read, notes: "title_rows"},
		{name: "padded details", file: "Exported,2024-04-01,\nBy,modeller-1,\n,,\n" + head + body, want: read, notes: "title_rows"},
		{name: "details as wide as the table", file: "Exported,2024-04-01\nRows,2\n\n" + small, want: smallRead, notes: "title_rows"},
		{name: "group names", file: ",Amounts,\n" + head + body, want: read, notes: "title_rows"},
		{name: "repeated group names", file: "Keys,Amounts,Amounts\n" + head + body, want: read, notes: "title_rows"},
		{
			name: "groups tell names apart", file: ",,Old,,New,\nid,region,a,b,a,b\n1,x,2,3,4,5\n", notes: "title_rows",
			want: "id:number=1 region:text=x Old a:number=2 Old b:number=3 New a:number=4 New b:number=5",
		},
		{name: "stand-in names", file: "X1,X2,X3\n" + head + body, want: read, notes: "title_rows"},
		{name: "units", file: head + ",EUR,-\n" + body, want: read, notes: "second_header"},
		{name: "second names", file: head + "Region,First,Second\n" + body, want: read, notes: "second_header"},
		{name: "a stray in the first row is no header", file: "region,a\nx,abc\ny,1\nz,2\n", refusal: says("row 2", `"abc"`, "`header_row` to 2")},
		{name: "a first row without values is data", file: head + "east,,NA\n" + body, want: "region:text=east|north|south a:number=|1|3 b:number=|2|4", notes: "missing"},
		{name: "none", file: body, want: "column_1:text=north|south column_2:number=1|3 column_3:number=2|4", notes: "no_header"},
		{name: "none, declared", file: "a,b\nc,d\n", options: Options{HeaderRow: new(0)}, want: "column_1:text=a|c column_2:text=b|d"},
		{name: "years, declared", file: "region,2023\nnorth,1\n", options: Options{HeaderRow: new(1)}, want: "region:text=north 2023:number=1"},
		{name: "declared below a full row", file: "x,y,z\n" + head + body, options: Options{HeaderRow: new(2)}, want: read, notes: "title_rows"},
		{name: "declared past the end", file: head + body, options: Options{HeaderRow: new(9)}, refusal: says("`header_row` is 9")},
		{name: "repeated name", file: "a,a,a_2\n1,2,3\n", want: "a:number=1 a_3:number=2 a_2:number=3", notes: "renamed"},
		{name: "unnamed", file: ",a,,b,c\n0,1,,2,3\n", want: "column_1:text=0 a:number=1 b:number=2 c:number=3", notes: "row_index empty_column"},
		{name: "unnamed, and no index", file: ",a,b\n0.5,1,2\n", want: "column_1:number=0.5 a:number=1 b:number=2"},
		{name: "wrapped name", file: "\"loan\r\namount\",=1+1\n1,<script>\n", want: "loan amount:number=1 =1+1:text=<script>"},
	})
}

func TestRowsThatAreNotData(t *testing.T) {
	const head, first, second = "id,region,a\n", "1,north,5\n", "2,south,6\n"
	const file, read = head + first + second, "id:number=1|2 region:text=north|south a:number=5|6"
	checkAll(t, []example{
		{name: "blank", file: head + "\n" + first + " \n,,\n" + second + "\n\x1a", want: read, notes: "blank_rows"},
		{name: "total", file: file + "Total,,11\n", want: read, notes: "total_rows"},
		{
			name: "total without a label", file: "region,a\n" + strings.Repeat("n,2\n", 10) + ",20\n", notes: "total_rows",
			want: "region:text=n" + strings.Repeat("|n", 9) + " a:number=2" + strings.Repeat("|2", 9),
		},
		{
			name: "a last row that is no sum is data", file: "region,a\n" + strings.Repeat("n,2\n", 10) + ",21\n",
			want: "region:text=" + strings.Repeat("n|", 10) + " a:number=" + strings.Repeat("2|", 10) + "21",
		},
		{name: "bare delimiters, kept", file: head + first + ",,\n\n" + second, options: Options{KeepBlank: true}, want: "id:number=1||2 region:text=north||south a:number=5||6", notes: "blank_rows"},
		{name: "subtotals", file: head + first + "north total,,5\n" + second + ",合计,11\n", want: read, notes: "total_rows"},
		{name: "an employer called Total", file: "employer,region,a\nTotal,north,1\n", want: "employer:text=Total region:text=north a:number=1"},
		{name: "a category called Total", file: "loss,a\nTotal,1\nPartial,2\nTotal,3\n", want: "loss:text=Total|Partial|Total a:number=1|2|3"},
		{name: "header again", file: head + first + head + second, want: read, notes: "repeated_header"},
		{name: "remarks", file: file + "(2 rows affected)\nSource: core banking,,\n", want: read, notes: "remark_rows"},
		{name: "an id alone is data", file: "id,a,b\nL1,1,2\nL2,,\n", want: "id:text=L1|L2 a:number=1| b:number=2|"},
		{name: "short row", file: file + "3,east", refusal: says("row 4 has 2 cells", "3 columns")},
		{name: "long row", file: file + "3,east,1,200\n", refusal: says("row 4 has 4 cells", "quote")},
		{name: "skipped rows still count", file: "Title\n" + head + "\n" + first + "\n" + second + "3,east,x\n", refusal: says("row 7", `column "a"`)},
	})
}
