package population

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

func TestImpossibleDatesAreRefused(t *testing.T) {
	today := time.Date(2026, 5, 31, 12, 0, 0, 0, time.UTC)
	// book has 40 rows in each of eight periods from 2022-01, and then some more.
	book := func(step int, more ...string) []string {
		var months []string
		for k := range 8 {
			months = append(months, slices.Repeat([]string{table.Month(2022*12 + k*step).String()}, 40)...)
		}
		return append(months, more...)
	}
	for name, c := range map[string]struct {
		months        []string
		asOf, refusal string
	}{
		"a whole book":                  {months: book(1)},
		"a month that has begun":        {months: book(1, "2022-09")},
		"a quarter that has begun":      {months: book(3, "2024-01")},
		"lending that resumed":          {months: book(1, slices.Repeat([]string{"2024-01"}, 20)...)},
		"a mistyped year":               {months: book(1, "2023-02"), refusal: "data row 321: 2023-02 is 6 months after 2022-08"},
		"two mistyped years":            {months: book(1, "2025-02", "2024-02"), refusal: "data row 321: 2025-02"},
		"a late row, with as_of":        {months: book(1, "2023-02"), asOf: "2023-03"},
		"a date in the future":          {months: book(1, "2032-02"), asOf: "2023-03", refusal: "data row 321: 2032-02 is in the future"},
		"as_of in the future":           {months: book(1), asOf: "2026-07", refusal: "outcome.as_of: 2026-07 is in the future"},
		"as_of in a zone ahead of ours": {months: book(1), asOf: "2026-06"},
	} {
		s, err := spec.Parse(fmt.Appendf(nil, "name: pd\ncolumns: {time: m}\noutcome:\n  column: y\n  known_after_months: 6\n  as_of: %s", c.asOf))
		if err != nil {
			t.Fatal(err)
		}
		err = CheckDates(s, &table.Table{Columns: []*table.Column{table.NewStrings("m", c.months)}}, nil, today)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}
