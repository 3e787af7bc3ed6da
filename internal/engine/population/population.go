// Package population reads a table as a spec sees it: which rows count, and
// their months, weights, outcomes and maturity. It is the first stage of a run.
package population

import (
	"errors"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Sample is the use made of a row.
type Sample uint8

// The samples, in the order in which a run arranges its rows.
const (
	Development Sample = iota
	Holdout            // only package split gives this one and the next
	Purged
	Immature
	UnknownOutcome
	Filtered
	Samples // how many there are
)

// String is the sample's key among the counts of a record.Waterfall.
func (s Sample) String() string {
	return [...]string{"development", "holdout", "purged", "immature", "unknown_outcome", "filtered"}[s]
}

// Population has an entry in each slice for each row of a table.
type Population struct {
	Binary  bool
	LogOdds bool // whether a score is the log odds of its prediction, as for a fraction too
	Samples []Sample
	Months  []table.Month // nil without a time column
	Y, W    []float64     // Y is NaN where the outcome is unknown
	// TrainOnly marks the rows that may be fitted and never tested. It is nil without columns.sample.
	TrainOnly []bool

	Vintages    []record.Vintage
	Curves      []record.VintageCurve // of a panel
	Latest      table.Month           // the last month whose outcomes could be known, before any filter
	GoodsWeight float64               // how many times each good counts, to match a stated bad rate; 0 without one
	Notices     notice.List
}

// reader fills in a population from a table, which it leaves as it is.
type reader struct {
	*Population
	spec  *spec.Spec
	table *table.Table
}

// Read applies the spec's filter, and reads weights, outcomes and maturity. Every
// row that can be modelled starts in Development. Without observed, the table is one upload.
func Read(s *spec.Spec, t *table.Table, observed map[table.Month]Observation) (*Population, error) {
	t, err := s.WithDerived(t, Columns(s)...)
	if err != nil {
		return nil, err
	}
	p := &Population{Binary: s.Outcome.Binary(), LogOdds: s.Outcome.LogOdds(), Samples: make([]Sample, t.Rows())}
	r := reader{Population: p, spec: s, table: t}
	for _, step := range []func() error{r.readMonths, r.filter, r.readWeights, r.readTrainOnly, r.readOutcome} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.readMaturity(observed)
	r.noteShortPast()
	p.sumUpVintages()
	return p, nil
}

// Columns names the columns that Read needs.
func Columns(s *spec.Spec) []string {
	columns := []string{s.Outcome.Column, s.Columns.Time, s.Columns.Entity, s.Columns.Weight, s.Columns.Sample}
	columns = slices.AppendSeq(columns, maps.Keys(s.Rows.Where))
	if filter := s.Rows.Condition(); filter != nil {
		columns = append(columns, filter.Columns()...)
	}
	for _, condition := range s.Outcome.Conditions() {
		columns = append(columns, condition.Columns()...)
	}
	return columns
}

// Column finds the column that a key of the spec names.
func Column(s *spec.Spec, t *table.Table, key, name string) (*table.Column, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, s.Errorf(key, "%v", err)
	}
	return c, nil
}

// Dated reports whether the rows have months.
func (p *Population) Dated() bool { return p.Months != nil }

// Fraction reports whether the outcome is a number from 0 to 1.
func (p *Population) Fraction() bool { return p.LogOdds && !p.Binary }

// Take returns a copy with the given rows, which include all that pass the
// filter, in the order given.
func (p *Population) Take(rows []int32) *Population {
	taken := &Population{
		Binary:      p.Binary,
		LogOdds:     p.LogOdds,
		Samples:     table.Gather(p.Samples, rows),
		Months:      table.Gather(p.Months, rows),
		Y:           table.Gather(p.Y, rows),
		W:           table.Gather(p.W, rows),
		TrainOnly:   table.Gather(p.TrainOnly, rows),
		Vintages:    slices.Clone(p.Vintages),
		Curves:      p.Curves,
		Latest:      p.Latest,
		GoodsWeight: p.GoodsWeight,
		Notices:     slices.Clone(p.Notices),
	}
	taken.sumUpVintages() // their last digits depend on the order of the rows
	return taken
}

// Rows returns the rows of a sample, rising.
func (p *Population) Rows(sample Sample) []int32 {
	return slices.DeleteFunc(table.Sequence(len(p.Samples)), func(row int32) bool { return p.Samples[row] != sample })
}

// Bads counts the bads among some rows. A numeric outcome has none.
func (p *Population) Bads(rows []int32) (n int) {
	if p.Binary {
		for _, row := range rows {
			n += int(p.Y[row])
		}
	}
	return n
}

// Waterfall counts the rows of each sample.
func (p *Population) Waterfall() record.Waterfall {
	var n [Samples]int
	for _, sample := range p.Samples {
		n[sample]++
	}
	return record.Waterfall{
		Read: len(p.Samples), Filtered: n[Filtered], UnknownOutcome: n[UnknownOutcome],
		Immature: n[Immature], Development: n[Development], Holdout: n[Holdout], Purged: n[Purged],
	}
}

// CheckUsable refuses a population with nothing to model, and says what took its rows.
func (p *Population) CheckUsable(s *spec.Spec) error {
	n := p.Waterfall()
	switch {
	case n.Development > 0:
		return nil
	case n.Read == 0:
		return errors.New("the data has no rows")
	case n.Filtered == n.Read:
		return s.Errorf("rows", "none of the %s is left; widen the filter%s", words.Count(n.Read, "row"), p.Notices.Indented())
	case s.Outcome.Panel():
		return s.Errorf("outcome.within_months", "no row can be followed for %s, in months that run from %s to %s; shorten the window, or bring more months%s",
			words.Count(s.Outcome.KnownAfterMonths, "month"), p.Vintages[0].Month, p.Vintages[0].Observed, p.Notices.Indented())
	case n.UnknownOutcome == 0:
		first, last := p.Vintages[0], p.Vintages[len(p.Vintages)-1]
		return s.Errorf("outcome.known_after_months",
			"no month is mature: the rows run from %s to %s, outcomes were observed in %s, and they take %s to be known; "+
				"if the data was extracted later, say when in outcome.as_of",
			first.Month, last.Month, last.Observed, words.Count(s.Outcome.KnownAfterMonths, "month"))
	}
	return s.Errorf("outcome.column", "no row that could be used has a known outcome in %q; check the column, and outcome.bad and outcome.good%s",
		s.Outcome.Column, p.Notices.Indented())
}
