package datasets

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ballast-risk/ballast/internal/engine/formats"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/postgres/pgtest"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

const bookHeader = "id,issued,income,util,home,term,opened,bad "

// row is a generated loan, by column.
type row map[string]string

// generate writes n loans for each month from first to last, and lets edit change each.
func generate(first, last string, n int, edit func(i int, r row)) string {
	var file strings.Builder
	for m := month(first); m <= month(last); m++ {
		random := rand.New(rand.NewPCG(uint64(m), 1))
		for i := range n {
			r := row{
				"id": fmt.Sprintf("L%s-%d", m, i), "issued": m.String() + "-15",
				"income": fmt.Sprintf("$%.0f", 50000*math.Exp(random.NormFloat64()/2)),
				"util":   fmt.Sprintf("%.1f%%", 1+99*random.Float64()),
				"home":   []string{"RENT", "RENT", "RENT", "RENT", "MORTGAGE", "MORTGAGE", "MORTGAGE", "MORTGAGE", "OWN"}[i%9],
				"term":   []string{"36", "36", "60"}[i%3],
				"opened": fmt.Sprintf("%d-01-01", 1990+random.IntN(30)), "bad": flag(i%7 == 0),
			}
			if edit != nil {
				edit(i, r)
			}
			var cells []string
			for name := range strings.SplitSeq(strings.TrimSpace(bookHeader), ",") {
				cells = append(cells, r[name])
			}
			file.WriteString(strings.Join(cells, ",") + " ")
		}
	}
	return file.String()
}

// every sets a column in one row of every n.
func every(n int, column, value string) func(int, row) {
	return func(i int, r row) {
		if i%n == 0 {
			r[column] = value
		}
	}
}

func respell(column, old, newer string) func(int, row) {
	return func(_ int, r row) { r[column] = strings.Replace(r[column], old, newer, 1) }
}

func incomeTimes(factor float64) func(int, row) {
	return func(_ int, r row) {
		income, _ := strconv.ParseFloat(r["income"][1:], 64)
		r["income"] = fmt.Sprintf("$%.2f", income*factor)
	}
}

func newBook(t *testing.T) fixture {
	f := newFixture(t)
	f.saveExperiment("known_after_months: 0")
	f.upload(appending(""), bookHeader+generate("2023-01", "2023-12", 200, nil))
	return f
}

// refuseAlike also checks that Preview gives Upload's answer.
func (f fixture) refuseAlike(u Upload, lines string, kind refusal.Kind, words string) {
	f.t.Helper()
	f.refuse(u, lines, kind, words)
	_, uploaded := f.try(u, lines)
	_, previewed := f.Preview(f.t.Context(), modeller, f.dataset, u, strings.NewReader(strings.ReplaceAll(lines, " ", "\n")))
	if fmt.Sprint(previewed) != fmt.Sprint(uploaded) {
		f.t.Errorf("Preview says %v, and Upload %v", previewed, uploaded)
	}
}

func TestAMonthThatBreaksTheContractIsRefused(t *testing.T) {
	f := newBook(t)
	for words, edit := range map[string]func(int, row){
		`earlier files wrote a percent sign`:   respell("util", "%", ""),
		`times smaller than before`:            incomeTimes(1.0 / 12),
		`times larger than before`:             incomeTimes(100),
		`was in "$" and is now in "€"`:         respell("income", "$", "€"),
		`"income" is blank in 33`:              every(3, "income", ""),
		`"home" is blank in 100`:               every(1, "home", ""),
		`"income" is 0 in 25`:                  every(4, "income", "0"),
		`"income" is negative in 10`:           every(10, "income", "-$999"),
		`"income" is 9999999 in 10`:            every(10, "income", "$9999999"),
		`"opened" runs from 1900-01-01`:        every(50, "opened", "1900-01-01"),
		`has "Own" where it had "OWN"`:         respell("home", "OWN", "Own"),
		`has "OWNER" and no longer "OWN"`:      respell("home", "OWN", "OWNER"),
		`"term" has values that it did not`:    respell("term", "60", "48"),
		`"home" is never "MORTGAGE"`:           every(1, "home", "RENT"),
		`outcomes in column "bad" change in b`: func(i int, r row) { r["bad"] = flag(i%7 != 0) },
	} {
		f.refuseAlike(appending(""), bookHeader+generate("2024-01", "2024-01", 200, edit), refusal.Conflict, words)
		f.refuse(appending(""), bookHeader+generate("2023-12", "2023-12", 200, edit), refusal.Conflict, words)
		whole := bookHeader + generate("2023-01", "2024-02", 200, nil) + generate("2024-03", "2024-03", 200, edit)
		if !strings.Contains(words, "€") && !strings.Contains(words, "percent") { // the reader refuses those in one file
			f.refuse(Upload{Mode: Replace}, whole, refusal.Conflict, words)
		}
	}
	f.refuse(Upload{Mode: Update}, bookHeader+generate("2023-03", "2023-03", 50, incomeTimes(1000)), refusal.Conflict, "times larger")
	f.refuse(appending(""), bookHeader+generate("2024-01", "2024-01", 1, respell("util", "%", "")), refusal.Conflict, "percent sign")
}

func TestOrdinaryMonthsKeepTheContract(t *testing.T) {
	f := newBook(t)
	m := month("2024-01")
	for _, edit := range []func(int, row){
		nil, incomeTimes(1.5), every(20, "income", ""), every(20, "home", "OTHER"), every(1, "bad", ""), every(1, "bad", "0"),
		every(200, "income", "$9000000"), respell("income", "$", ""),
		func(i int, r row) { r["util"] = fmt.Sprint(float64(1+(i+1)*37%99) / 100) },
	} {
		for _, n := range []int{200, 3} {
			f.upload(appending(""), bookHeader+generate(m.String(), m.String(), n, edit))
			m++
		}
	}
}

func TestAConfirmedChangeJoinsTheContract(t *testing.T) {
	f := newBook(t)
	confirming := Upload{Mode: Append, Confirm: true}
	if r := f.upload(confirming, bookHeader+generate("2024-01", "2024-01", 200, incomeTimes(0.001))); !r.Confirmed {
		t.Errorf("got %+v", r)
	}
	f.upload(appending(""), bookHeader+generate("2024-02", "2024-02", 200, incomeTimes(0.001)))
	if r := f.upload(appending(""), bookHeader+generate("2024-01", "2024-02", 200, nil)); r.Confirmed {
		t.Errorf("mending the months is no unusual change: %+v", r)
	}
}

func TestMonthsApartFromTheOthersOrInTheFutureAreRefused(t *testing.T) {
	f := newBook(t)
	january := func(edit func(int, row)) string { return bookHeader + generate("2024-01", "2024-01", 200, edit) }
	f.refuseAlike(appending("2025-02"), january(every(200, "issued", "2025-01-15")), refusal.Conflict, "2025-01, with 1 row from data row 1")
	f.refuseAlike(appending("2025-02"), january(every(200, "issued", "2024-04-15")), refusal.Conflict, "lies 3 months from any other")
	f.refuseAlike(appending(""), january(every(1, "issued", "2014-01-15")), refusal.Conflict, "the dataset runs from 2023-01 to 2023-12")
	confirming := Upload{Mode: Append, Confirm: true}
	f.refuseAlike(confirming, january(every(200, "issued", "2094-01-15")), refusal.Invalid, "2094-01")
	confirming.AsOf = month("2094-01")
	f.refuseAlike(confirming, january(nil), refusal.Invalid, "in the future")
	f.upload(appending(""), bookHeader+generate("2024-03", "2024-03", 200, nil))
}

func TestANewExtractOutranksASpecsOldAsOf(t *testing.T) {
	f := newFixture(t)
	f.upload(appending(""), header+january+"z,2025-02-05,10,")
	s := f.spec("")
	for asOf, want := range map[string]string{"2024-06": "2025-02", "2025-09": "2025-09"} {
		s.Outcome.AsOf = month(asOf)
		data := f.data(Latest)
		rows, err := population.Read(s, data.Table, data.Observed)
		if err != nil || !rows.Vintages[0].Mature || rows.Vintages[1].Observed != month(want) {
			t.Errorf("with as_of %s: %+v, %v", asOf, rows, err)
		}
	}
}

func TestAStrayDateDoesNotOutrankASpecsAsOf(t *testing.T) {
	file := bookHeader + generate("2023-01", "2023-12", 50, nil) + generate("2025-12", "2025-12", 1, nil)
	rows, _, err := formats.Read(t.Context(), strings.NewReader(strings.ReplaceAll(file, " ", "\n")), formats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := fixture{t: t, dataset: "loans"}.spec("")
	s.Outcome.AsOf = month("2024-03")
	if p, err := population.Read(s, rows, nil); err != nil || p.Vintages[0].Observed != s.Outcome.AsOf {
		t.Errorf("got %+v, %v", p.Vintages[0], err)
	}
}

func TestARenameIsMappedAndRemembered(t *testing.T) {
	f := newFixture(t)
	const header, renamed = "id,issued,zip,bad ", "id,issued,post:code,bad "
	f.upload(appending(""), header+"a,2024-01-05,0042,0")
	f.refuseAlike(appending(""), renamed+"b,2024-02-05,0043,0", refusal.Conflict, "`rename=post%3Acode%3Azip`")
	f.refuse(Upload{Mode: Append, Rename: []string{"zip:post:code"}}, renamed+"b,2024-02-05,43,0", refusal.Invalid, "a column of the file")
	f.refuse(Upload{Mode: Append, Rename: []string{"post:code:bad"}}, renamed+"b,2024-02-05,43,0", refusal.Invalid, "two columns")
	wantNotices(t, f.upload(Upload{Mode: Append, Rename: []string{"post:code:zip"}}, renamed+"b,2024-02-05,43,0").Notices, "renamed zip")
	wantNotices(t, f.upload(appending(""), renamed+"c,2024-03-05,44,0").Notices)
	f.upload(appending(""), header+"d,2024-04-05,45,0")
	f.wantRows(Latest, header+"a,2024-01-05,0042,0 b,2024-02-05,43,0 c,2024-03-05,44,0 d,2024-04-05,45,0")
}

func TestARenameThatWasConfirmedAsANewColumnCanBeMended(t *testing.T) {
	f := newFixture(t)
	const renamed = "id,issued,ratio,bad "
	f.upload(appending(""), header+january)
	f.upload(Upload{Mode: Append, Confirm: true}, renamed+february)
	f.upload(appending(""), renamed+"c1,2024-03-05,50,")
	f.refuse(appending(""), renamed+january, refusal.Conflict, `"dti" is not in the file`)

	mapped := Upload{Mode: Append, Rename: []string{"ratio:dti"}}
	f.refuse(mapped, renamed+"d1,2024-04-05,60,", refusal.Conflict, `"ratio" would be removed`)
	mapped.Confirm = true
	f.upload(mapped, renamed+"d1,2024-04-05,60,")
	f.wantRows(Latest, header+january+february+"c1,2024-03-05,50, d1,2024-04-05,60,")
}

func TestAMendedMonthMendsItsColumn(t *testing.T) {
	for column, c := range map[string]struct {
		at   int
		want table.Type
	}{"util": {3, table.Number}, "opened": {6, table.Date}} {
		f, clean := newBook(t), newBook(t)
		asText := Upload{Mode: Append, Confirm: true, Read: formats.Options{Types: map[string]table.Type{column: table.Text}}}
		f.upload(asText, bookHeader+generate("2024-01", "2024-01", 200, every(200, column, "oops")))
		if r := f.upload(appending(""), bookHeader+generate("2024-02", "2024-02", 200, nil)); r.Columns[c.at].Type != table.Text {
			t.Errorf("%s lost its word", column)
		}
		r := f.upload(appending("2024-01"), bookHeader+generate("2024-01", "2024-01", 200, nil))
		clean.upload(appending("2024-01"), bookHeader+generate("2024-01", "2024-01", 200, nil))
		want := clean.upload(appending(""), bookHeader+generate("2024-02", "2024-02", 200, nil))
		if r.Columns[c.at].Type != c.want || r.SHA256 != want.SHA256 || !hasNotice(r.Notices, "mended") {
			t.Errorf("%s differs from a dataset that never had the word: %+v", column, r)
		}
		if hasNotice(r.Notices, pastChanged) {
			t.Errorf("mending is no hindsight: %v", r.Notices)
		}
	}
}

func TestRevertMakesAnEarlierVersionTheLatest(t *testing.T) {
	f := newBook(t)
	first := f.data(1).Version
	swapped := generate("2023-01", "2024-01", 200, func(i int, r row) { r["bad"], r["term"] = flag(i%7 != 0), "x" })
	f.upload(Upload{Mode: Append, Confirm: true, AsOf: month("2024-06")}, bookHeader+swapped)
	f.upload(Upload{Mode: Update}, "id,income L2023-01-0,70000")
	revert := func(version int) Result {
		r, err := f.Revert(t.Context(), modeller, f.dataset, version)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	if r := revert(1); !r.Changed || r.Version.Version != 4 || r.SHA256 != first.SHA256 || !r.Confirmed {
		t.Errorf("got %+v", r)
	}
	if notes := f.data(Latest).Notes; hasNotice(notes, pastChanged) || !hasNotice(notes, OutcomesChanged) {
		t.Errorf("got %v", notes)
	}
	if revert(1).Changed || !sameRows(f.data(4).Table, f.data(1).Table) || f.vintage("2023-12").Observed != month("2023-12") {
		t.Error("version 4 is not version 1")
	}
	f.upload(appending(""), bookHeader+generate("2024-01", "2024-01", 200, nil))
	revert(3)
	if !sameRows(f.data(6).Table, f.data(3).Table) || !hasNotice(f.data(6).Notes, pastChanged) {
		t.Error("a revert cannot be undone")
	}
	_, err := f.Revert(t.Context(), modeller, f.dataset, 9)
	wantRefusal(t, err, refusal.NotFound, "no version 9")
}

func TestANewDatasetUnderAnExistingNameIsAskedAbout(t *testing.T) {
	f := newBook(t)
	other := bookHeader + generate("2023-01", "2023-12", 200, respell("id", "L", "M"))
	f.refuseAlike(Upload{}, other, refusal.Conflict, "exists already, and the file would replace its 2,400 rows")
	longer := bookHeader + generate("2023-01", "2024-01", 200, nil)
	f.refuseAlike(Upload{Mode: Replace, New: true}, longer, refusal.Conflict, "exists already")
	f.upload(Upload{}, longer)
	f.upload(Upload{Mode: Replace}, strings.ReplaceAll(longer, " L", " M"))
}

func TestPartsGrowWithTheMonthsThatAreWritten(t *testing.T) {
	f := newFixture(t)
	for m := month("2022-01"); m <= month("2023-12"); m++ {
		f.upload(appending(""), fmt.Sprintf("%sx%s,%[2]s-05,10,0", header, m))
	}
	if n := pgtest.Count(t, f.pool, "dataset_parts"); n != 24 {
		t.Errorf("24 appends of a month each made %d parts", n)
	}
	keep := func(context.Context, pgx.Tx, string) ([]int, error) { return []int{2}, nil }
	if err := f.Prune(t.Context(), time.Now().Add(time.Hour), keep); err != nil {
		t.Fatal(err)
	}
	_, err := f.Revert(t.Context(), modeller, f.dataset, 3)
	wantRefusal(t, err, refusal.Gone, "were removed")
	if rows := []int{f.data(2).Table.Rows(), f.data(Latest).Table.Rows()}; !slices.Equal(rows, []int{2, 24}) {
		t.Errorf("the versions that were kept have %v rows", rows)
	}
}
