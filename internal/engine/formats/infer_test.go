package formats

import (
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// cellsCase is a column x, given and wanted as cells between bars.
type cellsCase struct {
	cells, want, notes string
	delimiter          string
	options            Options
	refusal            []string
}

func checkCells(t *testing.T, cases []cellsCase) {
	for _, c := range cases {
		delimiter := c.delimiter
		if delimiter == "" {
			delimiter = ","
		}
		file := "n" + delimiter + "x\n"
		for cell := range strings.SplitSeq(c.cells, "|") {
			if strings.Contains(cell, delimiter) {
				cell = `"` + cell + `"`
			}
			file += "1" + delimiter + cell + "\n"
		}
		c.options.Only = []string{"x"}
		t.Run(c.cells, example{file: file, options: c.options, want: "x:" + c.want, notes: c.notes, refusal: c.refusal}.check)
	}
}

func TestNumbers(t *testing.T) {
	const converted = "converted"
	checkCells(t, []cellsCase{
		{cells: "1|-2.50|+3|.5|5.|1e3|-0|0.30000000000000004", want: "number=1|-2.5|3|0.5|5|1000|0|0.30000000000000004"},
		{cells: "3,5|1,234|2", delimiter: ";", want: "number=3.5|1.234|2", notes: "decimal_comma"},
		{cells: "1,234.50|7|12,34,567", want: "number=1234.5|7|1234567", notes: converted},
		{cells: "1.234,5|1.000|0,5", delimiter: ";", want: "number=1234.5|1000|0.5", notes: "decimal_comma converted"},
		{cells: "1\u00a0234,5|2 000", delimiter: ";", want: "number=1234.5|2000", notes: "decimal_comma converted"},
		{cells: "1'234.5", want: "number=1234.5", notes: converted},
		{cells: "1,234|12,500", want: "number=1234|12500", notes: converted},
		{cells: "$1,200|-$5|($7.50)|$ -|3", want: "number=1200|-5|-7.5|0|3", notes: converted},
		{cells: "$1,200", delimiter: ";", want: "number=1200", notes: converted},
		{cells: "1.200 €", delimiter: ";", want: "number=1200", notes: converted},
		{cells: "USD 10|20 USD", want: "number=10|20", notes: converted},
		{cells: "12.5%|0|1.1 %|-7%", want: "number=0.125|0|0.011|-0.07", notes: converted},
		{cells: "(300)|300-|−300|１２", want: "number=-300|-300|-300|12", notes: converted},
		{cells: "36 months|60 months", want: "number=36|60", notes: converted},
		{cells: "007.5|010.0", want: "number=7.5|10"},
		{cells: "1,234|2,500", delimiter: ";", refusal: says("row 2", `column "x"`, "1234 or 1.234", "`decimal`")},
		{cells: "1.234|2.500", delimiter: ";", refusal: says("`decimal`")},
		{cells: "1.234|2.500", delimiter: "\t", want: "number=1.234|2.5"},
		{cells: "1.234|2.500", delimiter: ";", options: Options{Decimal: ","}, want: "number=1234|2500", notes: converted},
		{cells: "1.200|965", delimiter: "\t", want: "number=1200|965", notes: "decimal_comma converted"},
		{cells: "1.5|2.5|3,5", delimiter: ";", refusal: says("row 4", `"3,5"`)},
		{cells: "5%|6%|0.07", refusal: says("row 4", "percent sign")},
		{cells: "$5|$6|€7", refusal: says("row 4", "in $")},
		{cells: "1|2|1e999", refusal: says("row 4")},
	})
	checkAll(t, []example{
		{name: "another column decides the mark", file: "a;b\n1,234;0,5\n", want: "a:number=1.234 b:number=0.5", notes: "decimal_comma"},
		{name: "columns disagree", file: "a;b\n1,200;0,5\n965;1\n", refusal: says(`column "a"`, "`decimal`")},
	})
}

func TestMissingValues(t *testing.T) {
	checkCells(t, []cellsCase{
		{cells: "EU|NA|", want: "text=EU|NA|"},
		{cells: "1|NA||null|#DIV/0!", want: "number=1||||", notes: "missing"},
		{cells: "$1|NA", want: "number=1|", notes: "converted missing"},
		{cells: "2024-03-01|NA", want: "date=2024-03-01|", notes: "missing"},
		{cells: "NA|NA", options: declare("x", table.Text), want: "text=NA|NA"},
		{cells: "1|-999|-999.0|unknown", options: Options{Missing: []string{"-999", "unknown"}}, want: "number=1|||"},
		{cells: "EU|unknown", options: Options{Missing: []string{"unknown"}}, want: "text=EU|"},
	})
}

func TestTextStaysText(t *testing.T) {
	checkCells(t, []cellsCase{
		{cells: "9007199254740992|9007199254740993", want: "text=9007199254740992|9007199254740993", notes: "codes"},
		{cells: "0042|42", want: "text=0042|42", notes: "codes"},
		{cells: "0042|42", options: declare("x", table.Number), want: "number=42|42"},
		{cells: "1.0|2|1.10|1.1", options: declare("x", table.Text), want: "text=1.0|2|1.10|1.1"},
		{cells: "1.0|1", options: declare("x", table.Text), want: "text=1|1", notes: "respelt"},
		{cells: "1 year|2 years|10+ years", want: "text=1 year|2 years|10+ years"},
		{cells: "CAD-100|CAD-101", want: "text=CAD-100|CAD-101"},
		{cells: "15-Mar|16-Mar", want: "text=15-Mar|16-Mar"},
		{cells: "0-30|31-60|1-2", want: "text=0-30|31-60|1-2"},
		{cells: "0|1|2|3+|3+", want: "text=0|1|2|3+|3+", notes: "mixed"},
		{cells: "1|2|see note|4", refusal: says("row 4", `column "x"`, `"see note"`, "`missing`", "`types`")},
		{cells: "low", options: declare("x", table.Number), refusal: says("row 2", "not a number")},
		{cells: "Zu\u0308rich|Zürich| Zürich\u00a0", want: "text=Zürich|Zürich|Zürich"},
		{cells: "rent|RENT", want: "text=rent|RENT", notes: "similar_levels"},
	})
	example{file: "loan_id,n\n1,1\n2,1\nC3,1\n", want: "loan_id:text=1|2|C3 n:number=1|1|1", notes: "mixed"}.check(t)
}

func TestDates(t *testing.T) {
	const march, converted = "date=2024-03-01", "converted"
	var cases []cellsCase
	for _, cell := range []string{
		"2024-03", "2024/3/1", "Mar-2024", "March 2024", "2024年3月", "2024年3月1日", "03/2024", "2024M03", "2024.03.01",
		"1 Mar 2024", "01MAR2024", "01MAR2024:00:00:00", "March 1st, 2024", "Fri, 1 Mar 2024", "2024-03-01 00:00:00.000",
	} {
		cases = append(cases, cellsCase{cells: cell, want: march})
	}
	for _, cell := range []string{"202403", "20240301", "Mar-24", "01-Mar-24", "2024-03-01T00:30:00+09:00", "2024-03-01 11:59 PM", "2024-03-01 23:00:00-08"} {
		cases = append(cases, cellsCase{cells: cell, want: march, notes: converted})
	}
	checkCells(t, append(cases, []cellsCase{
		{cells: "02/03/2024|25/03/2024", want: "date=2024-03-02|2024-03-25", notes: converted},
		{cells: "3/2/24|3/25/24", want: "date=2024-03-02|2024-03-25", notes: converted},
		{cells: "02/03/2024|04/03/2024", refusal: says("row 2", "2024-03-02 or 2024-02-03", "`date_order`")},
		{cells: "02/03/2024", options: Options{DateOrder: "mdy"}, want: "date=2024-02-03", notes: converted},
		{cells: "24/03/01", options: Options{DateOrder: "ymd"}, want: march, notes: converted},
		{cells: "25/03/2024|26/03/2024|03/27/2024", refusal: says("row 4", "day first")},
		{cells: "2024-02-28|2024-02-29|2024-02-30", refusal: says("row 4", "not a date")},
		{cells: "Jan-62|Jan-49", want: "date=1962-01-01|2049-01-01", notes: converted},
		{cells: "202403|202413", want: "number=202403|202413"},
		{cells: "202403", options: declare("x", table.Number), want: "number=202403"},
		// Spreadsheets number 1970-01-01 as 25569, and 2024-03-01 is 19783 days later.
		{cells: "45352", want: "number=45352"},
		{cells: "45352", options: declare("x", table.Date), want: march, notes: converted},
	}...))
	example{file: "issue_date\n45352\n", want: "issue_date:" + march, notes: converted}.check(t)
}
