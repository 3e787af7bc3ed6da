package expression_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ballast-risk/ballast/internal/engine/expression"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

var nan = math.NaN()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dates(name string, texts ...string) *table.Column {
	days := make([]float64, len(texts))
	for i, text := range texts {
		days[i] = nan
		if text != "" {
			days[i] = table.Days(must(time.Parse(time.DateOnly, text)))
		}
	}
	return table.NewDates(name, days)
}

func evaluate(source string, t *table.Table) (*table.Column, error) {
	e, err := expression.Parse(source)
	if err != nil {
		return nil, err
	}
	return e.Evaluate("result", t)
}

var loans = must(table.New(
	table.NewNumbers("x", []float64{6, -2.5, 0, nan}),
	table.NewNumbers("y", []float64{4, 0, nan, 1}),
	table.NewSparse("loan amount", 4, []int32{1}, []float64{1000}),
	table.NewStrings("home", []string{"OWN", "RENT", "", "Café"}),
	table.NewStrings("verified", []string{"Yes", "FALSE", "unknown", ""}),
	dates("opened", "2020-01-31", "1999-12-01", "", "2024-02-29"),
))

// The expected values were worked out by hand from docs/reference/spec.md.
func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"x / y":                                "1.5,,,",
		"-x + 2 * y ^ 2":                       "26,2.5,,",
		"x % 4":                                "2,1.5,0,",
		"x * 1e308":                            ",,0,",
		"log10(`loan amount`)":                 ",3,,",
		"sqrt(x + 3) + log(1) + exp(-800)":     "3,0.7071067811865476,1.7320508075688772,",
		"round(x) + ceil(x) / 10":              "6.6,-3.2,0,",
		"round(x / 7, 2)":                      "0.86,-0.36,0,",
		"min(x, y, 5)":                         "4,-2.5,,",
		"max(abs(x), 3)":                       "6,3,3,",
		"x > 0 and y > 0":                      "1,0,0,",
		"x > 0 or y > 0":                       "1,0,,1",
		"not (x > 0)":                          "0,1,1,",
		"-3 < x <= 0":                          "0,1,1,",
		"coalesce(x >= 5, false)":              "1,0,0,0",
		"x + (y ?? 10)":                        "10,-2.5,10,",
		"x not in [6, -2.5]":                   "0,0,1,",
		"(x not in [6]) + (y == nil)":          "0,1,2,",
		`is_blank(home) or home == ""`:         "0,0,1,0",
		`home in ["OWN", "MORTGAGE"]`:          "1,0,,0",
		`home != "OWN" ? lower(home) : nil`:    ",rent,,café",
		`if(x > 0, "up", coalesce(home, "?"))`: "up,RENT,?,",
		`home contains "N" and home not startsWith "R"`: "1,0,,0",
		`upper(left(home, 4)) endsWith "É"`:             "0,0,,1",
		"verified and true":                             "1,0,,",
		"verified == false":                             "0,1,,",
		`opened >= "2020-01"`:                           "1,0,,1",
		"add_months(opened, 1)":                         "2020-02-29,2000-01-01,,2024-03-29",
		`add_months(date("2000-01-01"), 3 * y)`:         "2001-01-01,2000-01-01,,2000-04-01",
		`months_between(opened, "2024-03-01")`:          "50,291,,1",
		`days_between("2020-01-01", opened + 1)`:        "31,-7335,,1521",
		"date(2023, 2, 28 + y)":                         ",2023-02-28,,",
		"opened + 1e9":                                  ",,,",
	} {
		c, err := evaluate(source, loans)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		if got := strings.Join([]string{c.String(0), c.String(1), c.String(2), c.String(3)}, ","); got != want {
			t.Errorf("%s = %s, want %s", source, got, want)
		}
	}
}

func TestTheCalendarIsThatOfPackageTime(t *testing.T) {
	var days []float64
	for day := -719_162.0; day <= 2_932_896; day += 17 {
		days = append(days, day)
	}
	data := must(table.New(table.NewDates("d", days)))
	written := must(evaluate("10000 * year(d) + 100 * month(d) + day(d)", data))
	rebuilt := must(evaluate("date(year(d), month(d), day(d))", data))
	for row, day := range days {
		y, m, d := time.Unix(int64(day)*86_400, 0).UTC().Date()
		if written.Float(row) != float64(10000*y+100*int(m)+d) || rebuilt.Float(row) != day {
			t.Fatalf("%s gives %v and %s", table.FormatDate(day), written.Float(row), rebuilt.String(row))
		}
	}
}

func TestErrorsPointAtThePlace(t *testing.T) {
	for source, want := range map[string]string{
		"x / hoem":         `at character 5 (hoem): the data has no column "hoem"; did you mean "home"?`,
		"x + home":         `at character 5 (home): "home" holds text, and a number is needed here`,
		`x == "1"`:         `at character 6 ("1"): this is text, and a number is needed here`,
		"lgo(x)":           `at character 1 (lgo(x)): there is no function "lgo"; did you mean`,
		"min(x)":           "min is written as min(x, y, ...)",
		"(x + ":            "at the end: the expression stops too soon",
		"loan amount":      "at character 6 (amount): this was not expected",
		"x = 1":            "at character 3 (= 1): = is not an operator here; write ==",
		"x <> 1":           "write !=",
		"x > 1 AND y > 1":  "write and in lower case",
		"x > 1 | abs(y)":   "write or",
		"x // 2":           "at character 3 (// 2): expressions have no comments",
		"not x > 5":        "put brackets around",
		"x / y ?? 0":       "unclear what ?? applies to",
		"x == null":        "write nil",
		`home < "P"`:       "text has no order",
		"x in [y]":         "a list holds only",
		"x in y":           "in takes a list",
		`opened > "today"`: "is not a date",
		"x == 1 or 2":      "at character 11 (2): this is a number, and a condition is needed",
		"x[0]":             "no such form",
		`"é" + 'open`:      "not terminated",
		"lag(x + 1, 2)":    "lag takes a column",
		" ":                "empty",

		strings.Repeat("-", 101) + "x":                                  "nested 100 deep",
		strings.Repeat("x", 20_001):                                     "20,000 characters",
		"x in [" + strings.Repeat("1,", 2000) + "1]":                    "2,000 names",
		strings.Repeat("0 < (", 30) + "x" + strings.Repeat(") < 1", 30): "2,000 names",
	} {
		if _, err := evaluate(source, loans); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: error = %v, want %q", source, err, want)
		}
	}
}

func TestColumnsAreListedOnceAndThePastIsAColumn(t *testing.T) {
	e := must(expression.Parse("b / `a b` + b - lag(c, 2)"))
	if !slices.Equal(e.Columns(), []string{"b", "a b", "c_lag_2"}) || !slices.Equal(e.History(), []expression.History{{Function: "lag", Column: "c", Months: 2}}) {
		t.Fatalf("columns = %q, history = %v", e.Columns(), e.History())
	}
}

func TestQuotedNamesTextAndNumbersReadBack(t *testing.T) {
	awkward := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching("[`\"'\\\\/*b\r\n ]{1,5}"),
		rapid.SampledFrom([]string{"in", "nil", "if", "else", "AND", "count", "date", "1st", "a.b"}))
	rapid.Check(t, func(t *rapid.T) {
		name, text, x := awkward.Draw(t, "name"), awkward.Draw(t, "text"), rapid.Float64().Draw(t, "x")
		data := must(table.New(table.NewStrings(name, []string{text})))
		source := "if(" + expression.QuoteName(name) + " == " + expression.QuoteText(text) + ", " + expression.QuoteNumber(x) + ", nil)"
		c, err := evaluate(source, data)
		if err != nil || c.Float(0) != x {
			t.Fatalf("%s gives %v, %v", source, c, err)
		}
	})
}

func FuzzNoExpressionPanics(f *testing.F) {
	for _, seed := range []string{`if(x > 0, left(home, 2), nil) in ["a"]`, "add_months(opened, -y) - opened", "nil == nil ?: verified"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if c, err := evaluate(source, loans); err == nil && c.Len() != loans.Rows() {
			t.Fatalf("%d rows", c.Len())
		}
	})
}
