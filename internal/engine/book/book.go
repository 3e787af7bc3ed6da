// Package book generates a lender's data for the demo, examples and tests: new loans,
// losses after default and a monthly panel. Nothing in it comes from real borrowers.
package book

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"regexp"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Spec is the text of an experiment on the book. All its folds fit in 60 months.
//
//go:embed spec.yaml
var Spec string

// WoESpec is that experiment with WoE bins, whose candidates are long paths.
var WoESpec = regexp.MustCompile(`encoding: steps\n.*keep.*`).ReplaceAllString(Spec, "encoding: woe")

// Options describe one extract of the book.
type Options struct {
	Rows   int // shared equally among the months, rounding down
	Months int
	Seed   uint64
	End    table.Month // the last month of lending, and the date of the extract
}

func (o Options) first() table.Month { return o.End - table.Month(o.Months) + 1 }

// Generate returns the loans of the months up to End, with the outcomes known
// by then. A loan depends only on the seed, its month and its number in that
// month, so a later extract restates outcomes and changes nothing else.
func Generate(o Options) *table.Table {
	loans := make([]loan, 0, o.Rows)
	for month := o.first(); month <= o.End; month++ {
		random := rand.New(rand.NewPCG(o.Seed, uint64(month)))
		for i := range o.Rows / o.Months {
			l := newLoan(random, month)
			l.id = fmt.Sprintf("L%s-%05d", month, i+1)
			loans = append(loans, l)
		}
	}
	number := func(name string, field func(*loan) float64) *table.Column {
		return table.NewNumbers(name, collect(loans, field))
	}
	text := func(name string, field func(*loan) string) *table.Column {
		return table.NewStrings(name, collect(loans, field))
	}
	return &table.Table{Columns: []*table.Column{
		text("loan_id", func(l *loan) string { return l.id }),
		table.NewDates("issued", collect(loans, func(l *loan) float64 { return l.month.Days() + l.day })),
		text("region", func(l *loan) string { return l.region }),
		text("age_band", func(l *loan) string { return l.ageBand }),
		number("amount", func(l *loan) float64 { return l.amount }),
		text("purpose", func(l *loan) string { return l.purpose }),
		text("housing", func(l *loan) string { return l.housing }),
		number("income", func(l *loan) float64 { return l.income }),
		number("employed_years", func(l *loan) float64 { return l.employedYears }),
		number("history_years", func(l *loan) float64 { return l.historyYears }),
		number("dti", func(l *loan) float64 { return l.dti }),
		number("utilisation", func(l *loan) float64 { return l.utilisation }),
		number("balance", func(l *loan) float64 { return l.balance }),
		number("late_30", func(l *loan) float64 { return l.late30 }),
		number("late_60", func(l *loan) float64 { return l.late60 }),
		number("late_90", func(l *loan) float64 { return l.late90 }),
		number("months_since_late", func(l *loan) float64 { return l.monthsSinceLate }),
		number("inquiries", func(l *loan) float64 { return l.inquiries }),
		number("new_accounts", func(l *loan) float64 { return l.newAccounts }),
		number("promo_count", func(l *loan) float64 { return l.promoCount }),
		number("app_logins", func(l *loan) float64 { return l.appLogins }),
		number("default", func(l *loan) float64 { return l.outcome(o.End) }),
	}}
}

func collect[R, T any](rows []R, field func(*R) T) []T {
	values := make([]T, len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return values
}

// CSV returns a generated table as a lender's system would export it.
func CSV(t *table.Table) []byte {
	var file bytes.Buffer
	w := csv.NewWriter(&file)
	record := t.Names()
	_ = w.Write(record) // a buffer takes every write
	for row := range t.Rows() {
		for i, column := range t.Columns {
			record[i] = column.String(row)
		}
		_ = w.Write(record)
	}
	w.Flush()
	return file.Bytes()
}
