// Package split divides a population into a holdout, folds and the rows of the
// final fit. docs/validation.md has the rules.
package split

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Plan gives each row its role. Its rows are in a canonical order, which depends
// on their content alone: by sample, then by month, then by hash. So a run's sums
// are the same whatever the order of the file.
type Plan struct {
	*population.Population         // in the canonical order
	Source                 []int32 // each row's place in the table that was read

	// Every list of rows rises. Development is the first rows of the order, and
	// Included is all that pass the filter.
	Development, Holdout, Included []int32

	Folds []Fold
	Final Fold // it has no test rows
}

// Fold is one division into training and test rows.
type Fold struct {
	Train, Test []int32
	Summary     record.Fold
}

// planner builds a Plan.
type planner struct {
	Plan
	spec   *spec.Spec
	keys   []uint64 // by row, where rows are dealt at random or have entities: see drawKeys
	groups []int32  // by row: the fold that tests it, unless the scheme is walk_forward
}

// New divides the population of a table. It changes neither of them.
func New(s *spec.Spec, t *table.Table, rows *population.Population) (*Plan, error) {
	if err := rows.CheckUsable(s); err != nil {
		return nil, err
	}
	own := *rows
	own.Samples = slices.Clone(rows.Samples)
	own.Vintages = slices.Clone(rows.Vintages)
	own.Notices = slices.Clone(rows.Notices)
	p := &planner{Plan: Plan{Population: &own}, spec: s}

	order, hashes := p.contentOrder(t)
	if !p.Dated() || s.Validation.Scheme == spec.KFold || s.Columns.Entity != "" {
		if err := p.drawKeys(t, order, hashes); err != nil {
			return nil, err
		}
	}
	if err := p.holdOut(); err != nil {
		return nil, err
	}
	p.Notices = append(p.Notices, p.LeftOut(s.Outcome)...)
	regions, err := p.dealGroups(t)
	if err != nil {
		return nil, err
	}
	p.arrange(order)
	if err := p.divide(regions); err != nil {
		return nil, err
	}
	p.MatchBadRate(s.Outcome)
	return &p.Plan, nil
}

// holdOut sets aside the latest months, or a random share of undated rows.
func (p *planner) holdOut() error {
	if !p.Dated() {
		p.holdOutUnits()
		return nil
	}
	c := newCalendar(p.Population)
	months := c.widen(defaultHoldoutMonths, holdoutEvents)
	if given := p.spec.Validation.HoldoutMonths; given != nil {
		months = *given
	} else if months > defaultHoldoutMonths {
		p.Notices.Add("widened", "", "The book is thin, so the holdout is %d months and not %d; validation.holdout_months fixes its length.",
			months, defaultHoldoutMonths)
	}
	held := c.last(months)
	if held.from <= c.from {
		return p.spec.Errorf("validation.holdout_months",
			"a holdout of %s leaves nothing to develop on, since mature outcomes cover only %s; "+
				"shorten it (0 means no holdout), or leave out columns.time to split the rows at random",
			words.Count(months, "month"), words.Period(c.from, c.to))
	}
	for row, m := range p.Months {
		if p.Samples[row] == population.Development && m >= held.from {
			p.Samples[row] = population.Holdout
		}
	}
	for i, v := range p.Vintages {
		p.Vintages[i].Holdout = v.Mature && v.Month >= held.from && v.Month <= held.to
	}
	return nil
}

// arrange puts the rows in canonical order: by sample, then by month (or by
// group, where there are no months), then as given.
func (p *planner) arrange(order []int32) {
	blocks := 1
	block := func(int32) int { return 0 }
	switch {
	case p.Dated():
		blocks = int(slices.Max(p.Months)) + 1
		block = func(row int32) int { return int(p.Months[row]) }
	case p.groups != nil:
		blocks = p.spec.Validation.Folds
		block = func(row int32) int { return int(p.groups[row]) }
	}
	key := func(row int32) int { return int(p.Samples[row])*blocks + block(row) }
	p.Source, _ = table.SortByKey(order, blocks*int(population.Samples), key)
	p.Population = p.Take(p.Source)
	p.keys = table.Gather(p.keys, p.Source)
	p.groups = table.Gather(p.groups, p.Source)

	n := p.Waterfall()
	p.Included = table.Sequence(n.Read - n.Filtered)
	p.Development = p.Included[:n.Development]
	p.Holdout = p.Included[n.Development:][:n.Holdout]
}

// During returns the development rows of the months from one to another, both included.
func (p *Plan) During(from, to table.Month) []int32 {
	months := p.Months[:len(p.Development)]
	first, _ := slices.BinarySearch(months, from)
	end, _ := slices.BinarySearch(months, to+1)
	return p.Development[first:end:end]
}

// Period returns the first and last month of some rising rows of one sample.
func (p *Plan) Period(rows []int32) (from, to table.Month) {
	if !p.Dated() || len(rows) == 0 {
		return 0, 0
	}
	return p.Months[rows[0]], p.Months[rows[len(rows)-1]]
}

// Fold returns a division of rows with its months and counts.
func (p *Plan) Fold(name string, train, test []int32) Fold {
	summary := record.Fold{Name: name, TrainRows: len(train), TestRows: len(test), TrainBads: p.Bads(train), TestBads: p.Bads(test)}
	summary.TrainFrom, summary.TrainTo = p.Period(train)
	summary.TestFrom, summary.TestTo = p.Period(test)
	return Fold{Train: train, Test: test, Summary: summary}
}
