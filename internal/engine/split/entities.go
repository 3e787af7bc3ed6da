package split

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Where more than this share of a test's rows overlap training, the data is a
// panel. Leaving those rows out would then leave a test of new entities alone.
const panelShare = 0.2

// anyMonths is the reach of an outcome that belongs to the entity, and not to a window of months.
const anyMonths = 1 << 20

// recurrence says which rows are of one entity, and so may not be on both sides of a test.
type recurrence struct {
	column string // the entity or id column; empty for rows that are copies of each other
	// reach is how many months later a row of the same entity can still share a row's outcome.
	reach int
}

// findEntities gives the rows of one entity one key and one number. They are known by
// columns.entity, or else by a repeated columns.id, or else as copies of each other.
func (p *planner) findEntities(t *table.Table, content contentOrder) error {
	for _, role := range [][2]string{{"columns.entity", p.spec.Columns.Entity}, {"columns.id", p.spec.Columns.ID}} {
		key, name := role[0], role[1]
		if name == "" {
			continue
		}
		c, err := population.Column(p.spec, t, key, name)
		if err != nil {
			return err
		}
		hashes := table.HashRows([]*table.Column{c}, t.Rows())
		blanks := c.Blanks()
		named := slices.DeleteFunc(p.Rows(population.Development), func(row int32) bool { return blanks[row] })
		groups := repeated(sortByHash(named, hashes, cmp.Compare), hashes)
		if groups == nil {
			continue
		}
		p.recurs = recurrence{column: name, reach: anyMonths}
		if key == "columns.entity" && p.Dated() && (p.spec.Outcome.Panel() || !p.outcomesAgree(groups)) {
			p.recurs.reach = p.spec.Outcome.KnownAfterMonths
		}
		if key == "columns.id" {
			p.Notices.Add("repeated_ids", name, "The same %s is in several rows (%s), so such rows are kept on one side of every test. "+
				"Remove any duplicates; if these are months of one loan, name the column in columns.entity.", name, words.Count(len(groups), "id"))
		}
		p.numberEntities(groups, hashes)
		return nil
	}
	p.findCopies(content)
	return nil
}

// findCopies takes rows with equal predictors for copies, unless chance explains
// them, as it does where the predictors have few values.
func (p *planner) findCopies(content contentOrder) {
	const minDistinctShare = 0.2
	usable := slices.DeleteFunc(slices.Clone(content.rows), func(row int32) bool { return p.Samples[row] != population.Development })
	groups := repeated(usable, content.hashes)
	copies := 0
	for _, rows := range groups {
		copies += len(rows) - 1
	}
	if float64(len(usable)-copies) < minDistinctShare*float64(len(usable)) || !p.outcomesAgree(groups) {
		return
	}
	p.recurs = recurrence{reach: anyMonths}
	p.Notices.Add("copied_rows", "", "The data has %s with the predictors of another row, and nearly always its outcome too. "+
		"They are taken for copies, and kept on one side of every test.", words.Count(copies, "row"))
	p.numberEntities(groups, content.hashes)
}

// repeated returns the runs of more than one row with the same hash.
func repeated(sorted []int32, hashes []uint64) (groups [][]int32) {
	for rows := range runs(sorted, hashes) {
		if len(rows) > 1 {
			groups = append(groups, rows)
		}
	}
	return groups
}

// outcomesAgree reports whether a group that has an event, such as a bad, nearly
// always has that same outcome in all of its rows.
func (p *planner) outcomesAgree(groups [][]int32) bool {
	const minGroups, minShare = 10, 0.9
	usual := 0.0
	rows := p.Rows(population.Development)
	if 2*p.Bads(rows) > len(rows) {
		usual = 1
	}
	var eventful, agreeing float64
	for _, group := range groups {
		if table.Varies(p.Y, group) {
			eventful++
		} else if p.Y[group[0]] != usual {
			eventful++
			agreeing++
		}
	}
	return eventful >= minGroups && agreeing >= minShare*eventful
}

// numberEntities gives each group one number and one key. Any other row is an entity of its own.
func (p *planner) numberEntities(groups [][]int32, hashes []uint64) {
	p.Entities = table.Sequence(len(p.Samples))
	for _, rows := range groups {
		for _, row := range rows {
			p.Entities[row] = rows[0]
			p.keys[row] = p.seeded(hashes[row])
		}
	}
}

// overlaps returns a test of whether a row's entity has a training row that may share its outcome.
func (p *planner) overlaps(train, test []int32) func(row int32) bool {
	reaches := p.reaches(test)
	barred := make([]bool, len(p.Samples))
	for _, row := range train {
		if reaches(row) {
			barred[p.Entities[row]] = true
		}
	}
	return func(row int32) bool { return barred[p.Entities[row]] }
}

// reaches returns a test of whether a row's outcome window reaches a test's first month.
func (p *planner) reaches(test []int32) func(row int32) bool {
	first, _ := p.Period(test)
	return func(row int32) bool { return !p.Dated() || int(p.Months[row])+p.recurs.reach >= int(first) }
}

// isPanel reports whether much of a test overlaps its training rows.
func (p *planner) isPanel(train, test []int32) bool {
	if p.Entities == nil {
		return false
	}
	apart := slices.DeleteFunc(slices.Clone(test), p.overlaps(train, test))
	return float64(len(apart)) < (1-panelShare)*float64(len(test))
}

// purge keeps any one outcome from labelling both training and test rows.
//
// Where few test rows overlap training, those are left out of the test. In a panel, a
// hashed share of the entities is tested, and training loses their rows whose outcome window
// reaches the test. Either way the training rows do not depend on who survived to be tested.
func (p *planner) purge(train, test []int32, isTested func(key uint64) bool) (keptTrain, keptTest []int32) {
	switch {
	case p.Entities == nil:
		return train, test
	case !p.isPanel(train, test):
		return train, slices.DeleteFunc(slices.Clone(test), p.overlaps(train, test))
	}
	reaches := p.reaches(test)
	keptTrain = slices.DeleteFunc(slices.Clone(train), func(row int32) bool { return isTested(p.keys[row]) && reaches(row) })
	keptTest = slices.DeleteFunc(slices.Clone(test), func(row int32) bool { return !isTested(p.keys[row]) })
	return keptTrain, keptTest
}

// purgeHoldout sets aside the rows that the holdout and development cannot both keep.
func (p *planner) purgeHoldout() {
	if p.Entities == nil {
		return
	}
	development, holdout := p.Rows(population.Development), p.Rows(population.Holdout)
	panel := p.isPanel(development, holdout)
	train, test := p.purge(development, holdout, func(key uint64) bool { return key&1 == 0 })
	fromTrain, fromTest := table.Without(development, train), table.Without(holdout, test)
	for _, row := range slices.Concat(fromTrain, fromTest) {
		p.Samples[row] = population.Purged
	}
	if panel {
		p.Notices.Add("purged", p.recurs.column, "Entities recur, so the holdout tests a fixed half of them. "+
			"Left out %s of the other half from the holdout, and %s of this half from training, since those could share an outcome with it.",
			words.Count(len(fromTest), "row"), words.Count(len(fromTrain), "row"))
	} else if len(fromTest) > 0 {
		p.Notices.Add("purged", p.recurs.column, "Left out of the holdout %s that could share an outcome with a training row of the same entity.",
			words.Count(len(fromTest), "row"))
	}
}
