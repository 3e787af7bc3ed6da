package population

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/testkit"
)

const firstMonth = table.Month(2020 * 12)

type statement struct {
	account string
	month   int // from firstMonth
	late    float64
	status  string
}

func panelOf(rows []statement) *table.Table {
	var accounts, statuses []string
	var days, late []float64
	for _, r := range rows {
		accounts, statuses = append(accounts, r.account), append(statuses, r.status)
		days, late = append(days, (firstMonth+table.Month(r.month)).Days()), append(late, r.late)
	}
	return &table.Table{Columns: []*table.Column{
		table.NewStrings("account", accounts), table.NewDates("month", days), table.NewNumbers("days_late", late), table.NewStrings("status", statuses),
	}}
}

// drawn reads a line for each account, with a character for each month: . is open, D in default, P paid, and a space no row.
func drawn(accounts ...string) *table.Table {
	var rows []statement
	for account, line := range accounts {
		for m, state := range line {
			row := statement{fmt.Sprint(account), m, 0, "open"}
			switch state {
			case ' ':
				continue
			case 'D':
				row.late = 90
			case 'P':
				row.status = "paid"
			}
			rows = append(rows, row)
		}
	}
	return panelOf(rows)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const panelColumns = "name: p\ncolumns: {entity: account, time: month}\n"

func panelSpec(t *testing.T, window int, more string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse(fmt.Appendf(nil, panelColumns+"outcome: {event: days_late >= 90, within_months: %d, ended: status == 'paid'}\n%s", window, more))
	check(t, err)
	return s
}

func readPanel(t *testing.T, data *table.Table, window int, more string) *Population {
	t.Helper()
	p, err := Read(panelSpec(t, window, more), data, nil)
	check(t, err)
	return p
}

func hasNotice(p *Population, code, phrase string) bool {
	return slices.ContainsFunc(p.Notices, func(n notice.Notice) bool { return n.Code == code && strings.Contains(n.Message, phrase) })
}

// Of the first month's five accounts, one defaults at once. One of the other four is then lost, and the three
// that are left stand for four. So the bad rate is 1/5 + 4/5 * 1/3, where the known rows alone would give 2/4.
func TestCensoredRowsHandTheirWeightOn(t *testing.T) {
	p := readPanel(t, drawn(".D", "..", "...D", "..P", "...."), 3, "")
	first := slices.DeleteFunc(table.Sequence(len(p.Y)), func(row int32) bool { return p.Months[row] != firstMonth })
	testkit.Equal(t, "outcomes and weights", fmt.Sprintf("%v %.4f", table.Gather(p.Y, first), table.Gather(p.W, first)),
		"[1 NaN 1 0 0] [1.0000 1.0000 1.3333 1.3333 1.3333]")
	testkit.Near(t, "bad rate", p.Vintages[0].Mean, 1.0/5+4.0/15, 1e-12)
	testkit.Equal(t, "notice", hasNotice(p, "censored", "1 of 5 rows"), true)
}

// Each month 2% default and 3% repay, so 0.02 / 0.05 (1 - 0.95^12) default within a year, whoever is sold.
func TestTheBadRateIsUnbiasedUnderCensoringAndInYoungMonths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var accounts []string
	for range 20_000 {
		line := "."
		for len(line) < 18 && strings.HasSuffix(line, ".") && random.Float64() > 0.05 {
			line += string(".DP"[slices.IndexFunc([]bool{random.Float64() < 0.95, random.Float64() < 0.4, true}, func(b bool) bool { return b })])
		}
		accounts = append(accounts, line)
	}
	p := readPanel(t, drawn(accounts...), 12, "")
	want := 0.4 * (1 - math.Pow(0.95, 12))
	rows := p.Rows(Development)
	y := table.Gather(p.Y, rows)
	testkit.Near(t, "bad rate", stat.Mean(y, table.Gather(p.W, rows)), want, 0.01)
	testkit.Equal(t, "the known rows alone are far too bad", stat.Mean(y, nil) > want+0.03, true)
	testkit.Equal(t, "the last month used", slices.Max(table.Gather(p.Months, rows)), firstMonth+5)
	testkit.Near(t, "the vintage curve at a year", p.Curves[0].Points[11].Rate, want, 0.01)
}

func TestAMonthThatNoOneOutlivesIsNotAllBad(t *testing.T) {
	data := drawn(".D", "...", "...")
	s := panelSpec(t, 3, "")
	s.Outcome.AsOf = firstMonth + 3
	p, err := Read(s, data, nil)
	check(t, err)
	testkit.Equal(t, "usable rows", len(p.Rows(Development)), 0)
	testkit.Equal(t, "notice", hasNotice(p, "censored", "2020-01"), true)
	testkit.Equal(t, "refusal", strings.Contains(fmt.Sprint(p.CheckUsable(s)), "shorten the window"), true)
}

func TestNoFilterHidesAnEventOrThePast(t *testing.T) {
	data := drawn("..D.", "....")
	p := readPanel(t, data, 2, "rows: {to: 2020-01, filter: days_late == 0}")
	testkit.Equal(t, "outcomes", fmt.Sprint(table.Gather(p.Y, p.Rows(Development))), "[1 0]")

	const past = "derive: {worst: 'max_last(days_late, 3)'}\n"
	p = readPanel(t, data, 1, past+"rows: {from: 2020-04, filter: worst == 90}")
	testkit.Equal(t, "the cured row", fmt.Sprint(p.Rows(Immature)), "[3]")
	testkit.Equal(t, "notices of a short past", fmt.Sprint(hasNotice(p, "short_past", ""), hasNotice(readPanel(t, data, 1, past), "short_past", "2020-03")), "false true")
}

func TestLaterMonthsChangeNoEarlierPast(t *testing.T) {
	whole := ragged(4)
	months, err := whole.ByName()["month"].Months()
	check(t, err)
	early := slices.DeleteFunc(table.Sequence(whole.Rows()), func(row int32) bool { return months[row] > firstMonth+15 })
	s := panelSpec(t, 3, pastSpec)
	then, err := s.WithDerived(whole.Take(early))
	check(t, err)
	now, err := s.WithDerived(whole)
	check(t, err)
	for j, c := range now.Take(early).Columns {
		for row := range c.Len() {
			testkit.Equal(t, c.Name, c.String(row), then.Columns[j].String(row))
		}
	}
}

// In the second vintage one of four defaults in the first month, and one is repaid. One of the two that are
// left is then lost, and the other defaults: 1/4 + 2/4 * 1/1.
func TestVintageCurves(t *testing.T) {
	p := readPanel(t, drawn("..D", "...", " .D", " .P", " ..", " ..D."), 1, "")
	testkit.Equal(t, "curves", fmt.Sprint(p.Curves), "[{2020-01 2020-01 true 2 [{1 2 0} {2 2 0.5}]} {2020-02 2020-02 false 4 [{1 4 0.25} {2 1 0.75}]}]")
	for last, want := range map[table.Month]table.Month{5: 1, 6: 3, 18: 6, 71: 12, 72: 24} {
		testkit.Equal(t, "months in a vintage", int(vintageWidth(firstMonth, firstMonth+last)), int(want))
	}
}

func TestFaultsOfAPanelAreRefused(t *testing.T) {
	const event = panelColumns + "outcome: {event: days_late >= 90, within_months: 2"
	twice := drawn("...", "...").Take([]int32{0, 1, 2, 3, 1})
	clash := drawn("...")
	clash.Columns = append(clash.Columns, table.NewNumbers("days_late_lag_1", make([]float64, 3)))
	for _, c := range []struct {
		spec, want string
		data       *table.Table
	}{
		{"name: p\noutcome: {event: x > 1, within_months: 2}", "needs a panel", nil},
		{"name: p\noutcome: {column: y, within_months: 2}", "needs outcome.event", nil},
		{"name: p\noutcome: {column: y}\nderive: {b: 'lag(x, 1)'}", "derive.b: lag(x, 1) needs a panel", nil},
		{panelColumns + "outcome: {event: x > 1}", "outcome.within_months: is required", nil},
		{panelColumns + "outcome: {event: 'x >', within_months: 2}", "outcome.event: at", nil},
		{panelColumns + "outcome: {event: 'lag(x, 1) > 0', within_months: 2}", "only under derive", nil},
		{event + ", column: y}", "outcome.column: does not apply", nil},
		{event + ", type: numeric}", "must be binary", nil},
		{event + ", known_after_months: 1}", "follows from the window", nil},
		{event + "}\nderive: {x_lag_1: 'lag(x, 1)'}", "give the derived column another", nil},
		{event + ", ended: statos == 'paid'}", `outcome.ended: at character 1`, drawn("...")},
		{event + "}\nderive: {m: 'mean_last(status, 2)'}", "derive.m: mean_last needs numbers", drawn("...")},
		{event + "}\nderive: {b: 'lag(late, 1)'}", `"late"`, drawn("...")},
		{event + "}\nderive: {b: 'lag(days_late, 1)'}", "has such a column already", clash},
		{event + "}", `data rows 2 and 5 are of one account (id "0") in 2020-02`, twice},
	} {
		s, err := spec.Parse([]byte(c.spec))
		if err == nil && c.data != nil {
			if c.data, err = s.WithDerived(c.data); err == nil {
				_, err = Read(s, c.data, nil)
			}
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s\ngives %v, want %s", c.spec, err, c.want)
		}
	}
}
