package suggest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/names"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const rows = 2000

// generated has an outcome `bad` that follows `dti`, and one month for each 200 rows.
type generated struct {
	*table.Table
	random *rand.Rand
	bad    []float64
}

func generate() *generated {
	g := &generated{Table: &table.Table{}, random: rand.New(rand.NewPCG(1, 1))}
	dti := g.number("dti", func(int) float64 { return g.random.Float64() })
	g.bad = g.number("bad", func(row int) float64 { return float64(int(g.random.Float64() + dti[row]/2)) })
	g.text("month", func(row int) string { return fmt.Sprintf("2020-%02d", 1+row/200) })
	return g
}

func (g *generated) number(name string, value func(row int) float64) []float64 {
	values := make([]float64, rows)
	for row := range values {
		values[row] = value(row)
	}
	g.Columns = append(g.Columns, table.NewNumbers(name, values))
	return values
}

func (g *generated) text(name string, value func(row int) string) {
	values := make([]string, rows)
	for row := range values {
		values[row] = value(row)
	}
	g.Columns = append(g.Columns, table.NewStrings(name, values))
}

func (g *generated) upTo(n int) func(int) float64 {
	return func(int) float64 { return float64(g.random.IntN(n)) }
}

func suggested(t *testing.T, data *table.Table, r Request) (*spec.Spec, string) {
	t.Helper()
	text, err := Spec(t.Context(), data, r)
	if err != nil {
		t.Fatal(err)
	}
	s, err := spec.Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return s, string(text)
}

func same(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestColumnsFindTheirPlace(t *testing.T) {
	g := generate()
	g.text("LoanID", func(row int) string { return fmt.Sprint("L", row) })
	g.number("row", func(row int) float64 { return float64(row) })
	g.number("customer_id", g.upTo(900))
	g.text("comment", func(row int) string { return fmt.Sprint("note ", row/3*2+row%2) })
	g.text("addr_state", func(row int) string { return fmt.Sprint("S", row%7) })
	g.number("ApplicantAge", g.upTo(60))
	g.number("性别", g.upTo(2))
	g.number("zip_code", g.upTo(900))
	g.number("naics", g.upTo(900))
	g.number("issue_year", func(row int) float64 { return float64(2019 + row%3) })
	g.number("policy", g.upTo(1))
	g.number("recoveries", g.upTo(100))
	g.number("flag_7", func(row int) float64 { return g.bad[row] })
	g.number("product_id", g.upTo(5))
	g.number("v1", func(row int) float64 {
		return float64(int(g.random.Float64()+g.bad[row]/4+0.3)) * 2 * float64(row%2*2-1)
	})
	g.Columns = append(g.Columns, table.NewDates("closed", slices.Clone(g.Columns[0].Floats())))
	kept := []string{"account_age", "mortgage", "average_balance", "prior_chargeoffs", "past_settlement", "inquiries_number", "weight"}
	for _, name := range kept {
		g.number(name, g.upTo(9))
	}

	s, text := suggested(t, g.Table, Request{File: "/in/Q1 Loans.csv.gz", Outcome: "bad", Time: "month", KnownAfterMonths: new(1)})
	same(t, "roles", []string{s.Name, s.Columns.ID, s.Columns.Entity, s.Columns.Region, s.Features.Encoding}, "q1-loans", "LoanID", "customer_id", "addr_state", "steps")
	same(t, "audit", s.Columns.Audit, "ApplicantAge", "性别")
	same(t, "excluded", s.Features.Exclude, "row", "comment", "zip_code", "naics", "issue_year", "policy", "recoveries", "flag_7", "closed")
	predictors, _ := s.Predictors(g.Table)
	same(t, "predictors", predictors, append(kept, "dti", "product_id", "v1")...)
	if got := fmt.Sprint(s.Read.Types); got != "map[product_id:text v1:text]" {
		t.Errorf("the categories are %s", got)
	}
	if !strings.HasPrefix(text, "# Of 2,000 rows, 1,402 would be used") || !strings.Contains(text, "Left out: 398 of entities") {
		t.Errorf("the rows are not counted in\n%s", text)
	}
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "    ") && !strings.Contains(line, " # ") {
			t.Errorf("no reason is given for %q", line)
		}
	}
}

func TestBadIsNeverGuessed(t *testing.T) {
	for _, c := range []struct{ column, values, want string }{
		{"default", "0 1", "1"}, {"label", "-1 1", "1"}, {"y", "No Yes", "Yes"}, {"status", "CHGOFF PIF", "CHGOFF"},
		{"class", "bad good", "bad"}, {"y", "default non-default", "default"}, {"y", "未违约 违约", "违约"},
		{"class", "1 2", ""}, {"repaid", "0 1", ""}, {"is_good", "false true", ""}, {"y", "A B", ""}, {"y", "bad current good", ""},
	} {
		if got := plainlyBad(c.column, strings.Fields(c.values)); got != c.want {
			t.Errorf("%s of %s: got %q, want %q", c.column, c.values, got, c.want)
		}
	}
}

func TestAsksForWhatItCannotKnow(t *testing.T) {
	for want, r := range map[string]Request{
		`"1" (1,000 rows) and "2" (1,000 rows). Say so with --bad`: {Outcome: "class"},
		"Give --bad and --good":     {Outcome: "month"},
		"--good: column":            {Outcome: "month", Bad: []string{"2020-01"}},
		"Give --known-after-months": {Outcome: "bad", Time: "month"},
		"name it with --time":       {Outcome: "bad", KnownAfterMonths: new(0)},
		"say when in --as-of":       {Outcome: "bad", Time: "month", KnownAfterMonths: new(12)},
		`did you mean "bad"`:        {Outcome: "bda"},
	} {
		g := generate()
		g.number("class", func(row int) float64 { return float64(1 + row%2) })
		if _, err := Spec(t.Context(), g.Table, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestShortHistoriesStillRun(t *testing.T) {
	for wait, want := range map[int]string{1: "auto", 4: "auto", 7: "k_fold 1", 9: "k_fold 0"} {
		s, _ := suggested(t, generate().Table, Request{Outcome: "bad", Time: "month", KnownAfterMonths: &wait})
		got := s.Validation.Scheme
		if months := s.Validation.HoldoutMonths; months != nil {
			got += fmt.Sprint(" ", *months)
		}
		same(t, "scheme and holdout", []string{got}, want)
	}
}

func TestAnyTextSurvivesInTheSpec(t *testing.T) {
	awkward := []string{"*", "a*", "[x]", "null", "~", "1e3", "007", "a: b", "#", "- x", "a\nb: c", `"`, "<<", "=1+1", " x ", "\u2028", "\u0085", "年龄段 #"}
	name := rapid.OneOf(rapid.SampledFrom(awkward), rapid.StringN(1, 8, -1))
	rapid.Check(t, func(r *rapid.T) {
		n := rapid.SliceOfNDistinct(name, 5, 5, rapid.ID).Draw(r, "names")
		data := &table.Table{Columns: []*table.Column{
			table.NewStrings(n[0], slices.Repeat([]string{n[3], n[4]}, 5)),
			table.NewNumbers(n[1], make([]float64, 10)),
			table.NewNumbers("kept "+n[2], []float64{3, 1, 4, 1, 5, 9, 2, 6, 5, 3.5}),
		}}
		if names.Protected(n[2]) || postcode(n[2]) || afterDecision(n[2]) {
			r.Skip()
		}
		read := formats.Options{Delimiter: "tab", Decimal: ",", Sheet: n[2], HeaderRow: new(0), Missing: n, Types: map[string]table.Type{n[0]: table.Text}}
		text, err := Spec(t.Context(), data, Request{File: n[2], Read: read, Outcome: n[0], Bad: n[3:4]})
		if err != nil {
			r.Fatal(err)
		}
		s, _ := spec.Parse(text)
		predictors, _ := s.Predictors(data)
		got := fmt.Sprint(s.Outcome.Column, s.Outcome.Bad, predictors, s.Read.Sheet, s.Read.Missing, s.Read.Types, s.Read.Delimiter, s.Read.Decimal, *s.Read.HeaderRow)
		if want := fmt.Sprint(n[0], n[3:4], []string{"kept " + n[2]}, n[2], n, read.Types, "tab", ",", 0); got != want {
			r.Fatalf("got %q, want %q from\n%s", got, want, text)
		}
	})
}

func TestAnOutcomeFromZeroToOneIsAFraction(t *testing.T) {
	for top, want := range map[float64]string{1: spec.Fraction, 1.2: spec.Numeric} {
		g := generate()
		g.number("lgd", func(int) float64 { return top * g.random.Float64() })
		s, _ := suggested(t, g.Table, Request{Outcome: "lgd"})
		same(t, "type", []string{s.Outcome.Type}, want)
	}
}
