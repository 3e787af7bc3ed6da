package datasets

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/book"
)

// Any series of uploads must leave each version equal to a plain map of rows.
func TestVersionsMatchAMapOfRows(t *testing.T) {
	f := newFixture(t)
	type loan struct{ month, dti, bad string }
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	rows, wants := map[string]loan{}, map[int]string{}
	text := func(rows map[string]loan) string {
		lines := []string{header}
		for _, id := range slices.Sorted(maps.Keys(rows)) {
			lines = append(lines, fmt.Sprintf("%s,%s-01,%s,%s", id, rows[id].month, rows[id].dti, rows[id].bad))
		}
		return strings.Join(strings.Fields(strings.Join(lines, " ")), " ")
	}

	for step := range 150 {
		u, file := Upload{Mode: pick(Replace, Append, Append, Update, Update), ID: "id", Confirm: true}, ""
		if step%50 == 0 {
			f.dataset, u.Mode, wants = fmt.Sprint("loans-", step), Replace, map[int]string{}
		}
		if u.Mode == Update {
			id := pick(slices.Sorted(maps.Keys(rows))...)
			rows[id] = loan{rows[id].month, rows[id].dti, pick("0", "1")}
			file = "id,bad " + id + "," + rows[id].bad
		} else {
			sent := map[string]loan{}
			for range 1 + random.IntN(4) {
				m := pick("2024-01", "2024-02", "2024-03")
				sent["L"+m+pick("a", "b")] = loan{m, pick("1", "2.5", ""), pick("0", "1", "")}
			}
			if file = text(sent); u.Mode == Append {
				u.Time = "issued"
			}
			maps.DeleteFunc(rows, func(_ string, old loan) bool { return u.Mode == Replace || strings.Contains(file, old.month) })
			maps.Copy(rows, sent)
		}
		u.Read.HeaderRow = new(1)
		version := f.upload(u, file).Version.Version
		if want, ok := wants[version]; ok && want != text(rows) {
			t.Fatalf("step %d changed the rows and made no version", step)
		}
		wants[version] = text(rows)
		for _, v := range []int{version, 1 + random.IntN(version)} {
			f.wantRows(v, wants[v])
		}
	}
}

func benchmarkFixture(b *testing.B) (f fixture, upload func(months int, end string)) {
	f = newFixture(b)
	upload = func(months int, end string) {
		b.StopTimer()
		file := book.CSV(book.Generate(book.Options{Rows: 5000 * months, Months: months, Seed: 1, End: month(end)}))
		b.StartTimer()
		if _, err := f.Upload(b.Context(), modeller, "loans", Upload{Mode: Append, Time: "issued", ID: "loan_id"}, bytes.NewReader(file)); err != nil {
			b.Fatal(err)
		}
	}
	upload(60, "2024-12")
	return f, upload
}

// One month of 5,000 loans, added to 300,000.
func BenchmarkAppend(b *testing.B) {
	_, upload := benchmarkFixture(b)
	for end := month("2025-01"); b.Loop(); end++ {
		upload(1, end.String())
	}
}

func BenchmarkLoad(b *testing.B) {
	f, _ := benchmarkFixture(b)
	for b.Loop() {
		f.data(Latest)
	}
}
