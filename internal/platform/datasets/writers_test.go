package datasets

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
)

// This file writes one generated book as each program would.

// loan has 0 for a dti or a term that is missing, "" for a purpose, and nil for prior.
type loan struct {
	id        string
	issued    time.Time // midnight in Berlin, which is the day before in UTC
	util, dti float64
	prior     *bool
	term      int
	purpose   string
	bad       bool
}

var loanColumns = []string{"id", "issued", "util", "dti", "prior", "term", "purpose", "bad"}

func generateLoans(t *testing.T, seed uint64) []loan {
	random := rand.New(rand.NewPCG(seed, 15))
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	loans := make([]loan, 480)
	for i := range loans {
		l := loan{
			id:      fmt.Sprintf("%sAB%d", []string{"", "-"}[i%2], i),
			issued:  time.Date(2022, time.Month(1+i%12), 1+14*random.IntN(2), 0, 0, 0, 0, berlin),
			util:    float64(5*random.IntN(20)) / 100, // round values, which lie on the cuts
			dti:     float64(max(0, random.IntN(450)-40)) / 10,
			prior:   []*bool{nil, new(true), new(false), new(false)}[random.IntN(4)],
			term:    []int{0, 12, 36, 100000}[random.IntN(4)],
			purpose: []string{"", "car", "Total", "café"}[random.IntN(4)],
		}
		risk := 0.05 + 0.3*l.util + 0.004*l.dti + 0.03*float64(len(l.purpose)) + 0.02*math.Log1p(float64(l.term))
		if l.prior != nil && *l.prior {
			risk += 0.2
		}
		l.bad = random.Float64() < 0.8*risk
		loans[i] = l
	}
	return loans
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cells returns a loan's values, with nil for a missing one.
func (l loan) cells() []any {
	cells := []any{l.id, l.issued, l.util, l.dti, nil, l.term, l.purpose, l.bad}
	if l.prior != nil {
		cells[4] = *l.prior
	}
	for _, j := range []int{3, 5, 6} {
		if cells[j] == 0.0 || cells[j] == 0 || cells[j] == "" {
			cells[j] = nil
		}
	}
	return cells
}

// dialect is how a program writes CSV.
type dialect struct {
	delimiter, decimal, quote string
	no, yes, noValue, noText  string
	date                      string
	code                      func(int) string
	index                     bool
}

var dialects = map[string]dialect{
	"pandas": {
		delimiter: ",", decimal: ".", no: "False", yes: "True", date: "2006-01-02 15:04:05-07:00", index: true,
		code: func(n int) string { return fmt.Sprint(n, ".0") },
	},
	"R": {
		delimiter: ",", decimal: ".", quote: `"`, no: "FALSE", yes: "TRUE", noValue: "NA", noText: "NA", date: time.DateOnly, index: true,
		code: func(n int) string { return strings.Replace(strconv.Itoa(n), "100000", "1e+05", 1) },
	},
	"SAS": {
		delimiter: ",", decimal: ".", no: "0", yes: "1", noValue: ".", date: "02Jan2006:15:04:05",
		code: func(n int) string { return fmt.Sprintf("%03d", n) },
	},
	"Excel": {delimiter: ";", decimal: ",", no: "FALSE", yes: "TRUE", date: "02.01.2006", code: strconv.Itoa},
}

func (d dialect) write(loans []loan) []byte {
	var file bytes.Buffer
	line := func(index string, cells []any) {
		var texts []string
		if d.index {
			texts = []string{d.quote + index + d.quote}
		}
		for j, cell := range cells {
			texts = append(texts, d.spell(cell, loanColumns[j]))
		}
		file.WriteString(strings.Join(texts, d.delimiter) + "\r\n")
	}
	line("", anys(loanColumns))
	for i, l := range loans {
		line(strconv.Itoa(i), l.cells())
	}
	return file.Bytes()
}

func (d dialect) spell(cell any, column string) string {
	switch cell := cell.(type) {
	case string:
		return d.quote + cell + d.quote
	case time.Time:
		return cell.Format(d.date)
	case float64:
		return strings.Replace(fmt.Sprint(cell), ".", d.decimal, 1)
	case int:
		return d.code(cell)
	case bool:
		return map[bool]string{false: d.no, true: d.yes}[cell]
	}
	if column == "purpose" {
		return d.noText
	}
	return d.noValue
}

func anys(texts []string) (values []any) {
	for _, text := range texts {
		values = append(values, text)
	}
	return values
}

func writeWorkbook(t *testing.T, loans []loan) []byte {
	f := excelize.NewFile()
	check(t, f.SetSheetRow("Sheet1", "A1", &loanColumns))
	for i, l := range loans {
		check(t, f.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), new(l.cells())))
	}
	buffer, err := f.WriteToBuffer()
	check(t, err)
	return buffer.Bytes()
}

// writeParquet stores numbers at a width, and times in UTC with their zone beside them, as pandas does.
func writeParquet[Float float32 | float64, Code int32 | int64 | float32](t *testing.T, loans []loan) []byte {
	type row struct {
		ID      string    `parquet:"id"`
		Issued  time.Time `parquet:"issued,timestamp(microsecond)"`
		Util    Float     `parquet:"util"`
		DTI     Float     `parquet:"dti,optional"`
		Prior   *bool     `parquet:"prior"`
		Term    Code      `parquet:"term,optional"`
		Purpose string    `parquet:"purpose,optional"`
		Bad     bool      `parquet:"bad"`
		Index   int64     `parquet:"__index_level_0__"`
	}
	var rows []row
	for i, l := range loans {
		rows = append(rows, row{l.id, l.issued, Float(l.util), Float(l.dti), l.prior, Code(l.term), l.purpose, l.bad, int64(i)})
	}
	var file bytes.Buffer
	const zone = `{"columns": [{"field_name": "issued", "metadata": {"timezone": "Europe/Berlin"}}]}`
	check(t, parquet.Write(&file, rows, parquet.KeyValueMetadata("pandas", zone)))
	return file.Bytes()
}

// typings are queries of the table book, which between them use each type of Postgres.
var typings = map[string]string{
	"real and boolean": "id, issued::date, util::real, dti::real, prior, term::real, purpose, bad",
	"numeric and letters": `id::varchar, issued::timestamp, util::numeric(6, 4), dti::numeric,
		CASE prior WHEN true THEN 'Y' WHEN false THEN 'N' END::char(3) AS prior, term::numeric(9, 2), purpose::char(9), bad::int`,
	"double and integers": `id, issued::timestamp AT TIME ZONE 'UTC' AS issued, util, dti,
		prior::int::smallint, term::bigint, purpose, bad::text`,
}

// records returns the loans as a client would send them, with its own types for a boolean and a code.
func records(loans []loan, boolean func(bool) any, code func(int) any) (all []map[string]any) {
	for _, l := range loans {
		record := map[string]any{}
		for j, cell := range l.cells() {
			switch value := cell.(type) {
			case time.Time:
				cell = value.Format(time.DateOnly)
			case bool:
				cell = boolean(value)
			case int:
				cell = code(value)
			}
			record[loanColumns[j]] = cell
		}
		all = append(all, record)
	}
	return all
}
