package formats

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var seeds = []string{
	small,
	"Title\n\n;Group;\nid;amount;day\n;EUR;\n007;1.234,5;25/03/2024\r\n008;(3,5);1 Mar 24 10:00\n\nTotal;1;\nSource: none",
	"a b  c\n1 \"x \"\" y\" 12%\n2 z NA\n",
	"n,text\n$1,\"a\nb\"\n-2e3,=\"01\"\n202403,2024年3月\n",
	"+1 1:0.5 3:2E-01 # note\n-1 qid:1 2:1\n",
}

// checkSound reads any bytes, and wants a refusal or a table that is safe to use.
func checkSound(t *testing.T, file string, variant uint8) {
	options := []Options{
		{}, {Delimiter: "space"}, {Delimiter: ";", Decimal: ",", DateOrder: "ymd"}, {HeaderRow: new(0)}, {HeaderRow: new(2)},
		{Only: []string{"amount"}}, {Encoding: "gbk", Missing: []string{"1", "north"}},
	}
	got, _, err := Read(t.Context(), strings.NewReader(file), options[int(variant)%len(options)])
	if err != nil {
		return
	}
	for _, c := range got.Columns[:min(len(got.Columns), 100)] {
		for row := range min(c.Len(), 100) {
			if c.Name == "" || !utf8.ValidString(c.Name+c.String(row)) || c.Floats() != nil && math.IsInf(c.Float(row), 0) {
				t.Fatalf("%q gives column %q, with %q", file, c.Name, c.String(row))
			}
		}
	}
}

func mutate(random *rand.Rand, file string) string {
	const marks = "\"\",,;;\n\n\r\t .-+:%$()e0019\x00\xff<>/="
	for range 1 + random.IntN(4) {
		at, from := random.IntN(len(file)+1), random.IntN(len(file)+1)
		mark := marks[random.IntN(len(marks)):][:1]
		switch random.IntN(4) {
		case 0:
			file = file[:at] + mark + file[at:]
		case 1:
			file = file[:at] + mark + file[min(at+1, len(file)):]
		case 2:
			file = file[:at] + file[min(at+random.IntN(9), len(file)):]
		default:
			file = file[:at] + file[from:min(from+random.IntN(30), len(file))] + file[at:]
		}
	}
	return file
}

func TestMutatedFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parquet := smallParquet(t)
	for i := range 3000 {
		for _, seed := range seeds {
			checkSound(t, mutate(random, seed), uint8(i))
		}
		checkSound(t, withSheetXML(mutate(random, inlineRows)), uint8(i))
		damaged := []byte(parquet)
		damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
		checkSound(t, string(damaged), uint8(i))
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(checkSound)
}

func FuzzParquet(f *testing.F) {
	f.Add(smallParquet(f), uint8(0))
	f.Fuzz(checkSound)
}

func FuzzSheet(f *testing.F) {
	f.Add(inlineRows, uint8(0))
	f.Fuzz(func(t *testing.T, rows string, variant uint8) { checkSound(t, withSheetXML(rows), variant) })
}
