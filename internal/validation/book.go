package validation

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// part is the use made of a row. The canonical order lists them in this order.
type part uint8

const (
	development part = iota
	holdout
	immature
	unknown
	filtered
)

// book is a table's rows as a spec sees them.
type book struct {
	spec     *spec.Spec
	table    *table.Table
	parts    []part
	months   []table.Month // nil without a time column
	y, w     []float64     // y is NaN where unknown
	vintages []Vintage
	goods    float64 // how many times each good counts, to match a stated bad rate; 0 without one
	notices  notice.List
}

// readBook applies the filter and reads weights, outcomes and maturity. Every
// row that can be modelled starts in development.
func readBook(s *spec.Spec, t *table.Table, observed map[table.Month]Observation) (*book, error) {
	b := &book{spec: s, table: t, parts: make([]part, t.Rows())}
	for _, step := range []func() error{b.readMonths, b.filter, b.readWeights, b.readOutcome} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	b.mature(observed)
	return b, nil
}

// column finds the column that a key of the spec names.
func (b *book) column(key, name string) (*table.Column, error) {
	c, err := b.table.Column(name)
	if err != nil {
		return nil, b.spec.Errorf(key, "%v", err)
	}
	return c, nil
}

func (b *book) dated() bool { return b.spec.Columns.Time != "" }

func (b *book) readMonths() error {
	if !b.dated() {
		return nil
	}
	c, err := b.column("columns.time", b.spec.Columns.Time)
	if err != nil {
		return err
	}
	if b.months, err = c.Months(); err != nil {
		return b.spec.Errorf("columns.time", "%v", err)
	}
	return nil
}

// drop filters out the rows for which out is true, and counts those that were still in.
func (b *book) drop(out func(row int) bool) (dropped int) {
	for row, p := range b.parts {
		if p != filtered && out(row) {
			b.parts[row] = filtered
			dropped++
		}
	}
	return dropped
}

func (b *book) filter() error {
	rows := b.spec.Rows
	for _, name := range slices.Sorted(maps.Keys(rows.Where)) {
		c, err := b.column("rows.where."+name, name)
		if err != nil {
			return err
		}
		values := valuesOf(c)
		keep := values.among(rows.Where[name])
		b.noteAbsent("rows.where", values, rows.Where[name])
		b.drop(func(row int) bool { return !keep[values.at(row)] })
	}
	if !b.dated() {
		return nil
	}
	if n := b.drop(func(row int) bool { return b.months[row] == 0 }); n > 0 {
		b.notices.Add("no_month", b.spec.Columns.Time, "Left out %s with no date.", words.Count(n, "row"))
	}
	b.drop(func(row int) bool { return b.months[row] < rows.From || rows.To != 0 && b.months[row] > rows.To })
	return nil
}

// Sums of squared weights must stay well inside the range of a float.
const leastWeight, mostWeight = 1e-20, 1e20

func (b *book) readWeights() error {
	const key = "columns.weight"
	name := b.spec.Columns.Weight
	if name == "" {
		b.w = slices.Repeat([]float64{1}, len(b.parts))
		return nil
	}
	c, err := b.column(key, name)
	if err != nil {
		return err
	}
	if c.Type != table.Number {
		return b.spec.Errorf(key, "%q holds %s values; name a column of numbers", name, c.Type)
	}
	b.w = slices.Clone(c.Floats())
	for row, w := range b.w {
		if b.parts[row] == filtered || w == 0 || w >= leastWeight && w <= mostWeight {
			continue
		}
		found := "blank"
		if !c.Missing(row) {
			found = c.String(row)
		}
		return b.spec.Errorf(key, "column %q, data row %d: the weight is %s; give every row a positive weight (from %g to %g), or 0 to leave it out",
			name, row+1, found, leastWeight, mostWeight)
	}
	if n := b.drop(func(row int) bool { return b.w[row] == 0 }); n > 0 {
		b.notices.Add("zero_weight", name, "Left out %s with a weight of 0.", words.Count(n, "row"))
	}
	return nil
}

// matchPopulation scales the goods' weights so that development has the stated
// bad rate. Every fit and every figure then speaks of the population.
func (b *book) matchPopulation(developed int) {
	want := b.spec.Outcome.PopulationBadRate
	if want == 0 {
		return
	}
	have := stat.Mean(b.y[:developed], b.w[:developed])
	factor := have / (1 - have) * (1 - want) / want
	b.weighGoods(factor)
	b.notices.Add("population", b.spec.Outcome.Column, "Each good counts %.4g times, which takes the development bad rate from %s to the stated %s.",
		factor, words.Percent(have), words.Percent(want))
}

func (b *book) weighGoods(factor float64) {
	b.goods = factor
	for row, y := range b.y {
		if y == 0 {
			b.w[row] *= factor
		}
	}
}

func (b *book) waterfall() Waterfall {
	var n [filtered + 1]int
	for _, p := range b.parts {
		n[p]++
	}
	return Waterfall{
		Read: len(b.parts), Filtered: n[filtered], UnknownOutcome: n[unknown],
		Immature: n[immature], Development: n[development], Holdout: n[holdout],
	}
}

// checkUsable refuses a book with nothing to model, and says what took its rows.
func (b *book) checkUsable() error {
	o := b.spec.Outcome
	switch n := b.waterfall(); {
	case n.Development > 0:
		return nil
	case n.Read == 0:
		return fmt.Errorf("the data has no rows")
	case n.Filtered == n.Read:
		return b.spec.Errorf("rows", "none of the %s is left; widen the filter%s", words.Count(n.Read, "row"), b.notices.Indented())
	case n.UnknownOutcome == 0:
		last := b.vintages[len(b.vintages)-1]
		return b.spec.Errorf("outcome.known_after_months", "no month is mature: the rows run from %s to %s, outcomes were observed in %s, and they take %s to be known; if the data was extracted later, say when in outcome.as_of",
			b.vintages[0].Month, last.Month, last.Observed, words.Count(o.KnownAfterMonths, "month"))
	}
	return b.spec.Errorf("outcome.column", "no row that could be used has a known outcome in %q; check the column, and outcome.bad and outcome.good%s", o.Column, b.notices.Indented())
}
