package validation

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// plan is a book in canonical order, divided into folds and a holdout.
type plan struct {
	*book
	rows   Waterfall
	all    []int32  // 0 to n-1; ranges of rows are slices of it
	keys   []uint64 // by row, where rows are dealt at random or have entities: see unitKeys
	groups []int32  // by row: the fold that tests it, unless the scheme is walk_forward
	folds  []Fold
	splits []split

	columns map[string]*table.Column // all that the spec names are here, since newPlan checked
}

// Layout is how a run would use a table's rows.
type Layout struct {
	Rows     Waterfall
	Folds    []Fold    // the last is the final fit
	Outcomes []float64 // of the development rows, which now come first
}

// Preview lays out a run without fitting anything. It reorders t as Run does.
func Preview(s *spec.Spec, t *table.Table) (Layout, error) {
	p, err := newPlan(s, t, nil)
	if err != nil {
		return Layout{}, err
	}
	return Layout{p.rows, p.folds, p.y[:p.rows.Development]}, nil
}

func newPlan(s *spec.Spec, t *table.Table, observed map[table.Month]Observation) (*plan, error) {
	if _, err := s.Predictors(t); err != nil {
		return nil, err
	}
	b, err := readBook(s, t, observed)
	if err != nil {
		return nil, err
	}
	if err := b.checkUsable(); err != nil {
		return nil, err
	}
	p := &plan{book: b, columns: t.ByName(), all: table.Sequence(t.Rows())}
	order, hashes := b.contentOrder()
	if !b.dated() || s.Validation.Scheme == spec.KFold || s.Columns.Entity != "" {
		if p.keys, err = b.unitKeys(order, hashes); err != nil {
			return nil, err
		}
	}
	if err := p.holdOut(); err != nil {
		return nil, err
	}
	p.rows = b.waterfall()
	b.noteLeftOut(p.rows)

	var regions [][]string
	switch v := s.Validation; {
	case v.Folds > 0 && v.Scheme == spec.KFold:
		p.groups = deal(b.units(p.keys), v.Folds, t.Rows())
	case v.Folds > 0 && v.Scheme == spec.LeaveRegionOut:
		if p.groups, regions, err = b.dealRegions(); err != nil {
			return nil, err
		}
	}
	p.arrange(order)
	b.averageVintages()
	if err := p.divide(regions); err != nil {
		return nil, err
	}
	b.matchPopulation(p.rows.Development)
	return p, nil
}

// holdOut sets aside the latest months, or a random share of undated rows.
func (p *plan) holdOut() error {
	if !p.dated() {
		p.holdOutUnits(p.units(p.keys))
		return nil
	}
	c := p.calendar()
	months := c.widen(defaultHoldoutMonths, holdoutEvents)
	if given := p.spec.Validation.HoldoutMonths; given != nil {
		months = *given
	} else if months > defaultHoldoutMonths {
		p.notices.Add("widened", "", "The book is thin, so the holdout is %d months and not %d; validation.holdout_months fixes its length.", months, defaultHoldoutMonths)
	}
	held := c.last(months)
	if held.from <= c.from {
		return p.spec.Errorf("validation.holdout_months", "a holdout of %s leaves nothing to develop on, since mature outcomes cover only %s; shorten it (0 means no holdout), or leave out columns.time to split the rows at random",
			words.Count(months, "month"), words.Period(c.from, c.to))
	}
	for row, m := range p.months {
		if p.parts[row] == development && m >= held.from {
			p.parts[row] = holdout
		}
	}
	for i, v := range p.vintages {
		p.vintages[i].Holdout = v.Mature && v.Month >= held.from && v.Month <= held.to
	}
	return nil
}

// arrange puts the table and the book in canonical order: by part, then by
// month (or by group, where there are no months), then as given.
func (p *plan) arrange(order []int32) {
	blocks, block := 1, func(int32) int { return 0 }
	if p.dated() {
		blocks, block = int(slices.Max(p.months))+1, func(row int32) int { return int(p.months[row]) }
	} else if p.groups != nil {
		blocks, block = p.spec.Validation.Folds, func(row int32) int { return int(p.groups[row]) }
	}
	order, _ = sortByKey(order, blocks*int(filtered+1), func(row int32) int { return int(p.parts[row])*blocks + block(row) })
	parallel.Do(func() { p.table.Reorder(order) }, func() {
		p.parts, p.months, p.y, p.w = table.Gather(p.parts, order), table.Gather(p.months, order), table.Gather(p.y, order), table.Gather(p.w, order)
		p.keys, p.groups = table.Gather(p.keys, order), table.Gather(p.groups, order)
	})
}

// during returns the development rows of some months.
func (p *plan) during(s span) []int32 {
	months := p.months[:p.rows.Development]
	from, _ := slices.BinarySearch(months, s.from)
	to, _ := slices.BinarySearch(months, s.to+1)
	return p.all[from:to:to]
}

func (p *plan) holdoutRows() []int32 { return p.all[p.rows.Development:][:p.rows.Holdout] }

// spanOf returns the first and last month of rows in canonical order.
func (p *plan) spanOf(rows []int32) (from, to table.Month) {
	if !p.dated() || len(rows) == 0 {
		return 0, 0
	}
	return p.months[rows[0]], p.months[rows[len(rows)-1]]
}

func (p *plan) final() split { return p.splits[len(p.splits)-1] }
