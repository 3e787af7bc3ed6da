package validation

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Observation describes the upload that last wrote a month.
type Observation struct {
	AsOf   table.Month // 0 if the upload gave none
	Latest table.Month // the latest month in its file
}

// Vintages returns each month's rows, outcomes and maturity, and the waterfall
// before any holdout is set aside. It reads the spec's Rows, Outcome, and time
// and weight columns, and leaves t as it is.
func Vintages(s *spec.Spec, t *table.Table, observed map[table.Month]Observation) ([]Vintage, Waterfall, error) {
	b, err := readBook(s, t, observed)
	if err != nil {
		return nil, Waterfall{}, err
	}
	b.averageVintages()
	return b.vintages, b.waterfall(), nil
}

// mature tabulates the vintages, and sets aside every row of an immature month.
func (b *book) mature(observed map[table.Month]Observation) {
	if len(b.months) == 0 {
		return
	}
	o, latest := b.spec.Outcome, slices.Max(b.months)
	byMonth := make([]*Vintage, latest+1)
	for row, m := range b.months {
		if b.parts[row] == filtered {
			continue
		}
		v := byMonth[m]
		if v == nil {
			date := cmp.Or(observed[m].AsOf, o.AsOf, observed[m].Latest, latest)
			v = &Vintage{Month: m, Observed: date, Mature: m+table.Month(o.KnownAfterMonths) <= date}
			byMonth[m] = v
		}
		v.Rows++
		if b.parts[row] != unknown {
			v.Known++
		}
		if o.Binary() && b.y[row] == 1 {
			v.Bads++
		}
		if !v.Mature {
			b.parts[row] = immature
		}
	}
	for _, v := range byMonth {
		if v != nil {
			b.vintages = append(b.vintages, *v)
		}
	}
}

// averageVintages fills in the means. Their last digits depend on the order of
// the rows, so a run puts that right first.
func (b *book) averageVintages() {
	if len(b.vintages) == 0 {
		return
	}
	first, last := b.vintages[0].Month, b.vintages[len(b.vintages)-1].Month
	sums, weights := make([]float64, last-first+1), make([]float64, last-first+1)
	for row, m := range b.months {
		if b.parts[row] != filtered && !math.IsNaN(b.y[row]) {
			sums[m-first] += b.w[row] * b.y[row]
			weights[m-first] += b.w[row]
		}
	}
	for i, v := range b.vintages {
		b.vintages[i].Mean = sums[v.Month-first] / weights[v.Month-first]
	}
}

// noteLeftOut tells how many rows have no usable outcome, and why.
func (b *book) noteLeftOut(n Waterfall) {
	o := b.spec.Outcome
	if n.Immature > 0 {
		waiting := slices.DeleteFunc(slices.Clone(b.vintages), func(v Vintage) bool { return v.Mature })
		first, last := waiting[0], waiting[len(waiting)-1]
		b.notices.Add("immature", o.Column, "Left out %s in %s (%s): an outcome takes %s to be known, and those of %s were last observed in %s.",
			words.Count(n.Immature, "row"), words.Count(len(waiting), "immature month"), words.Period(first.Month, last.Month),
			words.Count(o.KnownAfterMonths, "month"), first.Month, first.Observed)
	}
	if n.UnknownOutcome > 0 {
		b.notices.Add("unknown_outcome", o.Column, "Left out %s with an unknown outcome.", words.Count(n.UnknownOutcome, "row"))
	}
}
