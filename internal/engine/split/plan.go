// Package split divides a population into a holdout, tuning folds, the rows of the
// final fit and a backtest. docs/reference/validation.md has the rules.
package split

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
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

	// Entities numbers each row's entity. It is nil unless some entity recurs.
	Entities metrics.Clusters

	Scheme   string // of the tuning folds
	Folds    []Fold
	Final    Fold // it has no test rows
	Backtest []Fold

	keys   []uint64 // by row, for choosing folds: see drawKeys. The rows of an entity share one.
	recurs recurrence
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
	groups []int32 // by row: the fold that tests it, unless the scheme is walk_forward
	purged int

	restatable []string
}

// New divides the population of a table. It changes neither of them.
func New(s *spec.Spec, t *table.Table, rows *population.Population) (*Plan, error) {
	predictors, err := s.Predictors(t)
	if err != nil {
		return nil, err
	}
	if err := rows.CheckUsable(s); err != nil {
		return nil, err
	}
	own := *rows
	own.Samples = slices.Clone(rows.Samples)
	own.Vintages = slices.Clone(rows.Vintages)
	own.Notices = slices.Clone(rows.Notices)
	p := &planner{Plan: Plan{Population: &own}, spec: s, restatable: s.Restatable()}

	content := p.sortByContent(t, predictors)
	p.drawKeys(t, content)
	if err := p.findEntities(t, content); err != nil {
		return nil, err
	}
	if err := p.holdOut(t); err != nil {
		return nil, err
	}
	p.purgeHoldout()
	p.Notices = append(p.Notices, p.LeftOut(s.Outcome)...)
	regions, err := p.assignFolds(t)
	if err != nil {
		return nil, err
	}
	p.arrange(content.rows)
	if err := p.divide(regions); err != nil {
		return nil, err
	}
	p.MatchBadRate(s.Outcome)
	return &p.Plan, nil
}

// arrange puts the rows in canonical order: by sample, then by month (or by
// group, where there are no months), then with train_only last, then as given.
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
	if p.TrainOnly != nil {
		order = slices.Concat(p.TestableAmong(order), slices.DeleteFunc(slices.Clone(order), p.Testable))
	}
	p.Source, _ = table.SortByKey(order, blocks*int(population.Samples), key)
	p.Population = p.Take(p.Source)
	p.keys = table.Gather(p.keys, p.Source)
	p.groups = table.Gather(p.groups, p.Source)
	p.Entities = renumber(table.Gather(p.Entities, p.Source))

	n := p.Waterfall()
	p.Included = table.Sequence(n.Read - n.Filtered)
	p.Development = p.Included[:n.Development]
	p.Holdout = p.Included[n.Development:][:n.Holdout]
	p.purged = n.Purged
}

// renumber numbers entities from 0 in the order of their first rows, so that the file's order leaves no trace.
func renumber(entities []int32) []int32 {
	numbers := map[int32]int32{}
	for row, entity := range entities {
		if _, seen := numbers[entity]; !seen {
			numbers[entity] = int32(len(numbers))
		}
		entities[row] = numbers[entity]
	}
	return entities
}

// During returns the development rows of the months from one to another, both included.
func (p *Plan) During(from, to table.Month) []int32 { return p.within(p.Development, from, to) }

// within is During for the rows of any one sample.
func (p *Plan) within(rows []int32, from, to table.Month) []int32 {
	byMonth := func(row int32, m table.Month) int { return cmp.Compare(p.Months[row], m) }
	first, _ := slices.BinarySearchFunc(rows, from, byMonth)
	end, _ := slices.BinarySearchFunc(rows, max(from, to+1), byMonth)
	return rows[first:end:end]
}

// Period returns the first and last month of some rows.
func (p *Plan) Period(rows []int32) (from, to table.Month) {
	if !p.Dated() || len(rows) == 0 {
		return 0, 0
	}
	from = p.Months[rows[0]]
	for _, row := range rows {
		from = min(from, p.Months[row])
		to = max(to, p.Months[row])
	}
	return from, to
}

// Fold returns a division of rows with its months and counts.
func (p *Plan) Fold(name string, train, test []int32) Fold {
	summary := record.Fold{Name: name, TrainRows: len(train), TestRows: len(test), TrainBads: p.Bads(train), TestBads: p.Bads(test)}
	summary.TrainFrom, summary.TrainTo = p.Period(train)
	summary.TestFrom, summary.TestTo = p.Period(test)
	return Fold{Train: train, Test: test, Summary: summary}
}
