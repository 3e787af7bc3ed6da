package table

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var nan = math.NaN()

func cellsOf(c *Column) []string {
	cells := make([]string, c.Len())
	for row := range cells {
		cells[row] = c.String(row)
	}
	return cells
}

func tableOf(columns ...*Column) *Table { return &Table{Columns: columns} }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v does not say %q", err, part)
		}
	}
}

// anyColumn draws a column of any type and storage.
func anyColumn(t *rapid.T, name string, rows int) *Column {
	cents := rapid.Map(rapid.IntRange(-1e7, 1e7), func(n int) float64 { return float64(n) / 100 })
	number := rapid.SampledFrom([]*rapid.Generator[float64]{cents, rapid.Float64()}).Draw(t, "numbers")
	orMissing := func(g *rapid.Generator[float64]) []float64 {
		return rapid.SliceOfN(rapid.OneOf(g, rapid.Just(nan), rapid.Just(0.0)), rows, rows).Draw(t, "values")
	}
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		return NewNumbers(name, orMissing(number))
	case 1:
		return NewDates(name, orMissing(rapid.Map(rapid.IntRange(-9000, 30000), func(n int) float64 { return float64(n) })))
	case 2:
		return NewStrings(name, rapid.SliceOfN(rapid.StringN(0, 2, -1), rows, rows).Draw(t, "text"))
	}
	c := NewSparse(name, rows, nil, nil)
	for row, v := range orMissing(number) {
		if v != 0 {
			c.rows, c.values = append(c.rows, int32(row)), append(c.values, v)
		}
	}
	return c
}

func TestRowOperationsKeepCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.IntRange(1, 30).Draw(t, "rows")
		c := anyColumn(t, "x", rows)
		cells, all := cellsOf(c), make([]int32, rows)
		for i := range all {
			all[i] = int32(i)
		}
		check := func(what string, got *Column, from []int32) {
			if want := Gather(cells, from); !slices.Equal(cellsOf(got), want) || got.sparse != c.sparse || got.Type != c.Type {
				t.Fatalf("%s gave %q, want %q", what, cellsOf(got), want)
			}
		}
		some := rapid.SliceOf(rapid.SampledFrom(all)).Draw(t, "some")
		check("Take", tableOf(c).Take(some).Columns[0], some)
		slices.Sort(some)
		check("Take of sorted rows", tableOf(c).Take(some).Columns[0], some)

		joined, err := Concat(tableOf(c).Take(some), tableOf(c))
		if err != nil {
			t.Fatal(err)
		}
		check("Concat", joined.Columns[0], slices.Concat(some, all))
		if !slices.Equal(cellsOf(c.AsText()), cells) {
			t.Fatalf("AsText gave %q, want %q", cellsOf(c.AsText()), cells)
		}

		order := rapid.Permutation(all).Draw(t, "order")
		check("Take of a permutation", tableOf(c).Take(order).Columns[0], order)
		check("Move", tableOf(c).Move(order).Columns[0], order)
	})
}

func TestMoveMovesSharedStorageOnce(t *testing.T) {
	values := []float64{1, 2, 3}
	tableOf(NewNumbers("a", values), NewNumbers("b", values)).Move([]int32{1, 2, 0})
	if !slices.Equal(values, []float64{2, 3, 1}) {
		t.Errorf("got %v", values)
	}
}

func TestConcat(t *testing.T) {
	january := tableOf(NewNumbers("note", []float64{nan}), NewNumbers("dti", []float64{1}))
	february := tableOf(Blank("dti", Text, 1), NewStrings("note", []string{"late"}))
	both, err := Concat(january, february)
	if err != nil {
		t.Fatal(err)
	}
	note, dti := both.Columns[0], both.Columns[1]
	if note.Type != Text || dti.Type != Number || !slices.Equal(slices.Concat(cellsOf(note), cellsOf(dti)), []string{"", "late", "1", ""}) {
		t.Errorf("got %s %q and %s %q", note.Type, cellsOf(note), dti.Type, cellsOf(dti))
	}

	_, err = Concat(january, tableOf(NewStrings("dti", []string{"high"}), Blank("note", Date, 1)))
	wantError(t, err, `"dti"`, "number", `"high"`, "`types`")
	_, err = Concat(january, tableOf(NewNumbers("dti", []float64{2})))
	wantError(t, err, `"note"`, "only some")
}

func TestNamesAndLengthsAreChecked(t *testing.T) {
	_, err := New(Blank("a", Number, 1), Blank("a", Text, 1))
	wantError(t, err, `two columns are named "a"`)
	_, err = New(Blank("a", Number, 1), Blank("b", Text, 2))
	wantError(t, err, `"b" has 2 rows`)
	_, err = tableOf(Blank("income", Number, 1), Blank("dti", Number, 1)).Column("Incom")
	wantError(t, err, `did you mean "income"`)
	wantError(t, new(Type).UnmarshalText([]byte("numeric")), `did you mean "number"`)
}

func TestMonths(t *testing.T) {
	// 2024-03-01 is 54 years, 13 leap days and 60 days after 1970-01-01.
	const first = 54*365 + 13 + 60
	march, _ := ParseMonth("2024-03")
	if march.String() != "2024-03" || march.Days() != first {
		t.Errorf("got %s, day %v", march, march.Days())
	}
	for _, c := range []*Column{
		NewDates("t", []float64{first, nan, first + 30, first + 31}),
		NewNumbers("t", []float64{202403, nan, 20240331, 202404}),
		NewStrings("t", []string{"2024-03", "", "2024-03-31", "202404"}),
	} {
		if got, err := c.Months(); err != nil || !slices.Equal(got, []Month{march, 0, march, march + 1}) {
			t.Errorf("%s: got %v, %v", c.Type, got, err)
		}
	}
	_, err := NewNumbers("t", []float64{202403, 202413}).Months()
	wantError(t, err, "row 2", "202413")
	_, err = ParseMonth("03/2024")
	wantError(t, err, "YYYY-MM")
}

func TestSafeCell(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t=1", "  =1": "'  =1", "-Inf": "'-Inf",
		"-1.5": "-1.5", "<script>": "<script>", "a=b": "a=b", "": "",
	} {
		if got := SafeCell(cell); got != want {
			t.Errorf("SafeCell(%q) = %q, want %q", cell, got, want)
		}
	}
}

func TestSummarize(t *testing.T) {
	got, err := json.Marshal(tableOf(
		NewNumbers("n", []float64{1, 1, 4, nan}),
		NewNumbers("huge", []float64{1e308, 1e308, 1e308, 1e308}),
		NewSparse("s", 4, []int32{2}, []float64{8}),
		NewDates("d", []float64{0, 2, nan, nan}),
		NewText("t", []int32{2, 0, 2, -1}, []string{"b", "unused", "a"}),
		Blank("e", Number, 4),
	).Summarize())
	want := `[{"name":"n","type":"number","missing":1,"distinct":2,"min":1,"max":4,"mean":2},` +
		`{"name":"huge","type":"number","missing":0,"distinct":1,"min":1e+308,"max":1e+308,"mean":1e+308},` +
		`{"name":"s","type":"number","missing":0,"distinct":2,"min":0,"max":8,"mean":2},` +
		`{"name":"d","type":"date","missing":2,"distinct":2,"min":"1970-01-01","max":"1970-01-03","mean":"1970-01-02"},` +
		`{"name":"t","type":"text","missing":1,"distinct":2,"min":"a","max":"b","mean":null},` +
		`{"name":"e","type":"number","missing":4,"distinct":0,"min":null,"max":null,"mean":null}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
