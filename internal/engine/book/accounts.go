package book

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// The states of an account in a month. It has no row after any but the first.
const (
	open       = "open"
	paid       = "paid"
	writtenOff = "written_off"
)

const writeOffDays = 150

// statement is a card account at the end of one month.
type statement struct {
	account, region, status  string
	month                    table.Month
	monthsOnBook, limit      float64
	balance, payment         float64
	daysLate, cashWithdrawal float64
}

// Accounts returns a panel of card accounts, with a row for each in each month up to End.
// Rows counts the accounts, which open evenly over the months. An account's rows depend only on
// the seed, its first month and its number in that month, so a later extract only adds months.
func Accounts(o Options) *table.Table {
	var statements []statement
	for opened := o.first(); opened <= o.End; opened++ {
		for i := range o.Rows / o.Months {
			d := sampler{rand.New(rand.NewPCG(o.Seed, uint64(opened)<<32|uint64(i)))}
			statements = append(statements, followAccount(d, fmt.Sprintf("A%s-%04d", opened, i+1), opened, o.End)...)
		}
	}
	slices.SortStableFunc(statements, func(a, b statement) int { return cmp.Compare(a.month, b.month) })
	number := func(name string, field func(*statement) float64) *table.Column {
		return table.NewNumbers(name, collect(statements, field))
	}
	return &table.Table{Columns: []*table.Column{
		table.NewStrings("account", collect(statements, func(s *statement) string { return s.account })),
		table.NewDates("month", collect(statements, func(s *statement) float64 { return s.month.Days() })),
		table.NewStrings("region", collect(statements, func(s *statement) string { return s.region })),
		table.NewStrings("status", collect(statements, func(s *statement) string { return s.status })),
		number("months_on_book", func(s *statement) float64 { return s.monthsOnBook }),
		number("credit_limit", func(s *statement) float64 { return s.limit }),
		number("balance", func(s *statement) float64 { return s.balance }),
		number("payment", func(s *statement) float64 { return s.payment }),
		number("cash_withdrawal", func(s *statement) float64 { return s.cashWithdrawal }),
		number("days_late", func(s *statement) float64 { return s.daysLate }),
	}}
}

// followAccount draws an account's months. A hidden strain, partly lasting and partly passing, raises its
// balance and its chance of missing a payment. Each month shows it only with noise, so the past tells more.
// A few accounts are sold, and then leave the data with no word of what came of them.
func followAccount(d sampler, name string, opened, end table.Month) (statements []statement) {
	const persistence, soldEachMonth = 0.9, 0.003
	lasting, passing := d.NormFloat64(), d.NormFloat64()
	s := statement{account: name, region: d.pick(regions).name, status: open, limit: 500 * math.Ceil(8*math.Exp(0.5*d.NormFloat64()))}
	for s.month = opened; s.month <= end; s.month++ {
		passing = d.correlated(passing, persistence)
		strain := 0.7*lasting + 0.7*passing
		s.monthsOnBook = float64(s.month - opened)
		s.payment = math.Round(s.balance * metrics.Logistic(-1-0.6*strain+d.NormFloat64()))
		s.balance = math.Round(s.limit * metrics.Logistic(-0.3+0.6*strain+d.NormFloat64()))
		s.cashWithdrawal = 50 * d.poisson(0.2*math.Exp(0.7*strain))
		switch {
		case s.month == opened:
		case d.Float64() < s.chanceOfMissing(strain):
			s.daysLate += 30
			s.payment = 0
		case s.daysLate == 0 && d.Float64() < 0.012*math.Exp(-0.3*strain):
			s.status = paid
			s.balance = 0
		default:
			s.daysLate = 0
		}
		if s.daysLate >= writeOffDays {
			s.status = writtenOff
		}
		statements = append(statements, s)
		if s.status != open || d.Float64() < soldEachMonth {
			break
		}
	}
	return statements
}

// chanceOfMissing is far higher in arrears, and falls as an account ages.
func (s *statement) chanceOfMissing(strain float64) float64 {
	if s.daysLate > 0 {
		return metrics.Logistic(-1.6 + 0.6*strain + s.daysLate/45)
	}
	return metrics.Logistic(-3.3 + 0.9*strain - 0.015*s.monthsOnBook)
}
