package population

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Observation describes the upload that last wrote a month.
type Observation struct {
	AsOf   table.Month // 0 if the upload gave none
	Latest table.Month // the latest month in its file
}

// readMaturity tabulates the vintages, and sets aside every row of an immature month.
func (r reader) readMaturity(observed map[table.Month]Observation) {
	if len(r.Months) == 0 {
		return
	}
	outcome := r.spec.Outcome
	latest := slices.Max(r.Months)
	byMonth := make([]*record.Vintage, latest+1)
	trusted := table.Month(math.MaxInt32)
	if last, strays := lastBeforeStrays(r.Months); strays && outcome.AsOf != 0 {
		trusted = last
	}
	// An extract is no older than its latest loans, whatever a spec that was written for an earlier one says.
	dateOf := func(m table.Month) table.Month {
		return cmp.Or(observed[m].AsOf, max(outcome.AsOf, min(cmp.Or(observed[m].Latest, latest), trusted)))
	}
	if outcome.Panel() {
		end := r.panelEnd()
		dateOf = func(table.Month) table.Month { return end }
	}
	for row, m := range r.Months {
		if r.Samples[row] == Filtered {
			continue
		}
		v := byMonth[m]
		if v == nil {
			date := dateOf(m)
			v = &record.Vintage{Month: m, Observed: date, Mature: m+table.Month(outcome.KnownAfterMonths) <= date}
			byMonth[m] = v
			r.Latest = max(r.Latest, date-table.Month(outcome.KnownAfterMonths))
		}
		v.Rows++
		if !v.Mature {
			r.Samples[row] = Immature
		}
	}
	for _, v := range byMonth {
		if v != nil {
			r.Vintages = append(r.Vintages, *v)
		}
	}
}

// sumUpVintages counts and averages the known outcomes of each vintage.
func (p *Population) sumUpVintages() {
	if len(p.Vintages) == 0 {
		return
	}
	first, last := p.Vintages[0].Month, p.Vintages[len(p.Vintages)-1].Month
	totals := make([]struct {
		known, bads int
		sum, weight float64
	}, last-first+1)
	for row, m := range p.Months {
		if p.Samples[row] == Filtered || math.IsNaN(p.Y[row]) {
			continue
		}
		t := &totals[m-first]
		t.known++
		if p.Binary && p.Y[row] == 1 {
			t.bads++
		}
		t.sum += p.W[row] * p.Y[row]
		t.weight += p.W[row]
	}
	for i := range p.Vintages {
		v := &p.Vintages[i]
		t := totals[v.Month-first]
		v.Known, v.Bads, v.Mean = t.known, t.bads, t.sum/t.weight
	}
}

// LeftOut tells how many rows have no usable outcome, and why.
func (p *Population) LeftOut(o spec.Outcome) (notices notice.List) {
	n := p.Waterfall()
	if n.Immature > 0 {
		waiting := slices.DeleteFunc(slices.Clone(p.Vintages), func(v record.Vintage) bool { return v.Mature })
		first, last := waiting[0], waiting[len(waiting)-1]
		notices.Add("immature", o.Column,
			"Left out %s in %s (%s): an outcome takes %s to be known, and those of %s were last observed in %s.",
			words.Count(n.Immature, "row"), words.Count(len(waiting), "immature month"), words.Period(first.Month, last.Month),
			words.Count(o.KnownAfterMonths, "month"), first.Month, first.Observed)
	}
	if n.UnknownOutcome > 0 {
		notices.Add("unknown_outcome", o.Column, "Left out %s with an unknown outcome.", words.Count(n.UnknownOutcome, "row"))
	}
	return notices
}
