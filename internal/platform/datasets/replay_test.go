package datasets

import (
	"bytes"
	"encoding/csv"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

// byMonth cuts a public file into one for each month, with its cells as they were written.
func byMonth(t *testing.T, name, time string) map[table.Month][]byte {
	text, err := os.ReadFile(testkit.Data(t, name))
	if err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	whole, _, err := formats.Read(t.Context(), bytes.NewReader(text), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	months, err := monthsOf(whole, time)
	if err != nil {
		t.Fatal(err)
	}
	files := map[table.Month][]byte{}
	for month, b := range split(whole, months) {
		rows := append([][]string{records[0]}, table.Gather(records[1:], b.rows)...)
		var file bytes.Buffer
		if err := csv.NewWriter(&file).WriteAll(rows); err != nil {
			t.Fatal(err)
		}
		files[month] = file.Bytes()
	}
	return files
}

// Real books, appended a month at a time, are refused only where they truly changed.
func TestPublicBooksKeepTheirContracts(t *testing.T) {
	f := newFixture(t)
	for _, book := range []struct {
		file, time, from string
		refused          []string
	}{
		// Bureau fields are filled from 2007-07 and stop writing 0 for a blank in spring 2008. 60-month loans begin in 2010-05.
		{"lending_club.csv", "issue_d", "2007-06", []string{"2007-07", "2008-03", "2008-04", "2010-05"}},
		// In 2005-07 the code for no franchise changes from 1 to 0.
		{"sba.csv", "approval_date", "2003-01", []string{"2005-07"}},
	} {
		files := byMonth(t, book.file, book.time)
		maps.DeleteFunc(files, func(m table.Month, _ []byte) bool { return m < month(book.from) })
		var refused []string
		for _, m := range slices.Sorted(maps.Keys(files)) {
			u := Upload{Mode: Append, Time: book.time}
			_, err := f.Upload(t.Context(), modeller, book.file, u, bytes.NewReader(files[m]))
			if err != nil {
				t.Log(m, err)
				refused = append(refused, m.String())
				u.Confirm = true
				_, err = f.Upload(t.Context(), modeller, book.file, u, bytes.NewReader(files[m]))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(refused, book.refused) {
			t.Errorf("%s: of %d months, these were refused: %q", book.file, len(files), refused)
		}
	}
}
