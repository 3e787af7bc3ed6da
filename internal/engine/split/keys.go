package split

import (
	"cmp"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// drawKeys gives each row a seeded random key, which decides its fold. Equal rows get different keys.
func (p *planner) drawKeys(t *table.Table, content contentOrder) {
	hashes, order := content.hashes, content.rows
	if !p.Dated() {
		hashes = p.identities(t)
		order = sortByHash(table.Sequence(len(hashes)), hashes, content.compare)
	}
	p.keys = make([]uint64, len(order))
	for rows := range runs(order, hashes) {
		for copies, row := range rows {
			p.keys[row] = p.seeded(hashes[row] + uint64(copies))
		}
	}
}

func (p *planner) seeded(hash uint64) uint64 {
	return table.Mix(hash + table.Mix(p.spec.Validation.Seed))
}

// identities hashes as little of each row as tells it from the others: its id, or
// else its first few cells. So a new column leaves an undated holdout as it was.
func (p *planner) identities(t *table.Table) []uint64 {
	hashes := make([]uint64, t.Rows())
	ambiguous := table.Sequence(t.Rows())
	for _, columns := range p.identifyingColumns(t) {
		cells := table.HashRows(columns, t.Rows())
		for _, row := range ambiguous {
			hashes[row] = table.Mix(hashes[row] + cells[row])
		}
		ambiguous = slices.Concat(repeated(sortByHash(ambiguous, hashes, cmp.Compare), hashes)...)
		if len(ambiguous) == 0 {
			break
		}
	}
	return hashes
}

// maxSteps bounds the work on rows that few columns tell apart, as in sparse data.
const maxSteps = 32

// identifyingColumns lists the id and then the others in the file's order: one at a time, and at last all the rest.
func (p *planner) identifyingColumns(t *table.Table) [][]*table.Column {
	var columns []*table.Column
	for _, c := range t.Columns {
		if c.Name == p.spec.Columns.ID {
			columns = slices.Insert(columns, 0, c)
		} else if !c.Derived && !p.mayBeRestated(c) && !p.spec.Features.Excludes(c.Name) {
			columns = append(columns, c)
		}
	}
	singly := min(len(columns), maxSteps)
	return append(slices.Collect(slices.Chunk(columns[:singly], 1)), columns[singly:])
}
