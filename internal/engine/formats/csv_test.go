package formats

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The quick parsers give strconv's correctly rounded value, or decline.
func TestPlainNumbersAreCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "0123456789012345678901234567890123456789....--+eE, /:\x00\xb0\xae"
	short := 0
	for range 300_000 {
		cell := make([]byte, random.IntN(1+random.IntN(22)))
		for i := range cell {
			cell[i] = alphabet[random.IntN(len(alphabet))]
		}
		mark := []byte{'.', ',', 0}[random.IntN(3)]
		got, ok := parsePlain(string(cell), mark)
		want, err := strconv.ParseFloat(strings.ReplaceAll(string(cell), ",", "."), 64)
		if ok && (err != nil || got != want) {
			t.Fatalf("parsePlain(%q, %q) = %v, want %v", cell, mark, got, want)
		}
		data := append(append(cell, ';'), strings.Repeat("7", padding)...)
		for _, parse := range []func([]float64, []byte, []int32, []int32, byte) bool{parseShort, portableParseShort} {
			// The cell takes a random place among blanks.
			count := 2 + random.IntN(8)
			out, rows, at := make([]float64, count), slices.Repeat([]int32{2}, count), random.IntN(count)
			rows[at] = 0
			all := parse(out, data, []int32{-1, int32(len(cell)), int32(len(cell)), int32(len(cell)) + 1}, rows, mark)
			right := ok && math.Float64bits(out[at]) == math.Float64bits(got) || len(cell) == 0 && math.IsNaN(out[at])
			if all && !right || all == (out[at] == unparsed) || !math.IsNaN(out[(at+1)%count]) {
				t.Fatalf("%q with mark %q gives %v, but parsePlain gives %v, %v", cell, mark, out, got, ok)
			}
			if all && ok {
				short++
			}
		}
	}
	if short < 100_000 {
		t.Errorf("parseShort took only %d cells", short)
	}
}

func TestEndsAreThoseOfEachByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.SliceOfN(rapid.SampledFrom([]byte(",\n1\xac\x8a")), 300, 300).Draw(t, "data")
		from := rapid.IntRange(0, len(data)-padding).Draw(t, "from")
		to := rapid.IntRange(from, len(data)-padding).Draw(t, "to")
		want := []int32{-1}
		for i := from; i < to; i++ {
			if data[i] == ',' || data[i] == '\n' {
				want = append(want, int32(i))
			}
		}
		quick, portable := appendEnds([]int32{-1}, data, from, to, ','), portableAppendEnds([]int32{-1}, data, from, to, ',')
		if !slices.Equal(quick, want) || !slices.Equal(portable, want) {
			t.Fatalf("got %v and %v, want %v", quick, portable, want)
		}
	})
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "delimiter")
		records := [][]string{{"n", "text"}}
		var numbers, texts []string
		for range rapid.IntRange(1, 20).Draw(t, "rows") {
			v := rapid.Float64().Draw(t, "number")
			text := "é" + rapid.StringOf(rapid.SampledFrom([]rune("a\",;\t|\n "))).Draw(t, "text") + "z"
			records = append(records, []string{strconv.FormatFloat(v, 'e', -1, 64), text})
			numbers, texts = append(numbers, fmt.Sprint(v+0)), append(texts, text)
		}
		if err := w.WriteAll(records); err != nil {
			t.Fatal(err)
		}
		got, _, err := Read(t.Context(), &file, Options{})
		if err != nil || got.Rows() != len(texts) {
			t.Fatal(err)
		}
		for row := range texts {
			if fmt.Sprint(got.Columns[0].Float(row)) != numbers[row] || got.Columns[1].String(row) != texts[row] {
				t.Fatalf("row %d: got %s", row, describe(got))
			}
		}
	})
}

// manyChunks writes rows that cross chunks in every way: quoted line ends, blank
// rows, and a column that stops being plain numbers near the end.
func manyChunks(rows int, end string) string {
	var file strings.Builder
	file.WriteString("id,note,amount" + end)
	for i := range rows {
		if i%1000 == 999 {
			file.WriteString(end)
		}
		amount := fmt.Sprintf("%d.5", i)
		if i == rows-10 {
			amount = "$" + amount
		}
		fmt.Fprintf(&file, "%d,\"line\nof %d\",%s%s", i, i%7, amount, end)
	}
	return file.String()
}

func TestManyChunks(t *testing.T) {
	const rows = 50_000
	for _, end := range []string{"\n", "\r\n", "\r"} {
		file := manyChunks(rows, end)
		got, notes, err := Read(t.Context(), strings.NewReader(file), Options{})
		if err != nil || got.Rows() != rows || len(notes) != 2 || len(file) < 4*chunkBytes {
			t.Fatalf("%q: %v, %v", end, notes, err)
		}
		for i := range rows {
			if id, note, amount := got.Columns[0], got.Columns[1], got.Columns[2]; id.Float(i) != float64(i) ||
				note.String(i) != fmt.Sprintf("line\nof %d", i%7) || amount.Float(i) != float64(i)+0.5 {
				t.Fatalf("%q, row %d: %s, %q, %s", end, i, id.String(i), note.String(i), amount.String(i))
			}
		}
		// Above id 40000 lie the header, 40,000 rows and 40 blank rows.
		example{file: strings.Replace(file, ",40000.5", ",oops", 1), refusal: says("row 40042,", `"oops"`)}.check(t)
		example{file: strings.NewReplacer(",40000.5", "", ",49000.5", "").Replace(file), refusal: says("row 40042 has 2 cells")}.check(t)
	}
}

// A stretch may start inside a quoted cell whose lines look like rows.
func TestStretchesAreCutBetweenRows(t *testing.T) {
	const rows = segmentBytes / 8
	for _, cell := range []string{"abcdefghi", "\"a\n2,b\n\""} {
		file := "n,text\n" + strings.Repeat("1,"+cell+"\n", rows)
		got, _, err := Read(t.Context(), strings.NewReader(file), Options{})
		if err != nil || got.Rows() != rows || len(got.Columns[1].Levels()) != 1 || slices.Max(got.Columns[0].Floats()) != 1 {
			t.Fatalf("%q: %v", cell, err)
		}
		example{file: file + "3\n", refusal: says(fmt.Sprintf("row %d has 1 cell", rows+2))}.check(t)
	}
}

func TestRowLongerThanAChunk(t *testing.T) {
	long := strings.Repeat("a,\n", chunkBytes) + "z"
	example{file: "n,text\n1,\"" + long + "\"\n2,b\n", want: "n:number=1|2 text:text=" + long + "|b"}.check(t)
}

// BenchmarkNumericCSV reads 100 generated columns of scores, amounts, counts and flags.
func BenchmarkNumericCSV(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var file []byte
	for row := -1; row < 100_000; row++ {
		for j := range 100 {
			if z := random.NormFloat64(); row < 0 {
				file = fmt.Appendf(file, "x%d,", j)
			} else {
				v := [...]float64{math.Round(6500+500*z) / 10, math.Round(100*math.Exp(7+0.8*z)) / 100, math.Floor(math.Exp(z))}[j%3]
				file = append(strconv.AppendFloat(file, v, 'f', -1, 64), ',')
			}
		}
		file[len(file)-1] = '\n'
	}
	path := filepath.Join(b.TempDir(), "book.csv")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, _, err := ReadFile(b.Context(), path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
