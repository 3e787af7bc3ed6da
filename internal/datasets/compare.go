package datasets

import (
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/words"
)

var seed = maphash.MakeSeed()

// cell returns 64 bits that are equal for equal values of one type.
func cell(c *table.Column, row int) uint64 {
	switch {
	case c.Missing(row):
		return math.MaxUint64
	case c.Type == table.Text:
		return maphash.String(seed, c.String(row))
	case c.Float(row) == 0:
		return 0 // of either sign
	}
	return math.Float64bits(c.Float(row))
}

// sameRows reports whether two tables with the same columns hold the same rows,
// in any order: a query need not return them in the same one twice.
func sameRows(a, b *table.Table) bool {
	if a.Rows() != b.Rows() {
		return false
	}
	var sums [2]uint64
	parallel.For(2, func(i int) {
		hashes := make([]uint64, a.Rows())
		for _, c := range []*table.Table{a, b}[i].Columns {
			for row := range hashes {
				hashes[row] = maphash.Comparable(seed, [2]uint64{hashes[row], cell(c, row)})
			}
		}
		for _, hash := range hashes {
			sums[i] += hash
		}
	})
	return sums[0] == sums[1]
}

// differing counts the pairs of rows in which two columns differ.
func differing(a *table.Column, aRows []int32, b *table.Column, bRows []int32) (n int) {
	for i := range aRows {
		if cell(a, int(aRows[i])) != cell(b, int(bRows[i])) {
			n++
		}
	}
	return n
}

// vanished counts the values of before that are not in after.
func vanished(before, after *table.Column) (n int) {
	left := map[uint64]int{}
	for row := range after.Len() {
		left[cell(after, row)]++
	}
	for row := range before.Len() {
		value := cell(before, row)
		if left[value]--; left[value] < 0 {
			n++
		}
	}
	return n
}

// countRevisions counts each column's changed values in a restated month. Rows
// are paired by id. Without one, a value has changed if it is no longer there.
func (d *draft) countRevisions(before, after *table.Table) {
	counts := make([]int, len(after.Columns))
	if id, ok := positions(d.next.Columns)[d.next.ID]; ok {
		old, newer := pairRows(before.Columns[id], after.Columns[id])
		parallel.For(len(counts), func(j int) { counts[j] = differing(before.Columns[j], old, after.Columns[j], newer) })
	} else if after.Rows() >= before.Rows() {
		parallel.For(len(counts), func(j int) { counts[j] = vanished(before.Columns[j], after.Columns[j]) })
	}
	for j, c := range after.Columns {
		d.revised[c.Name] += counts[j]
	}
}

// pairRows returns the rows of the ids that occur once in each column.
func pairRows(a, b *table.Column) (aRows, bRows []int32) {
	inB := uniqueRows(b)
	for id, row := range uniqueRows(a) {
		if other, ok := inB[id]; ok && row >= 0 && other >= 0 {
			aRows, bRows = append(aRows, row), append(bRows, other)
		}
	}
	return aRows, bRows
}

// uniqueRows maps each value to its row, or to -1 if it has several.
func uniqueRows(c *table.Column) map[uint64]int32 {
	rows := make(map[uint64]int32, c.Len())
	for row := range c.Len() {
		id := cell(c, row)
		if _, repeated := rows[id]; repeated || c.Missing(row) {
			rows[id] = -1
		} else {
			rows[id] = int32(row)
		}
	}
	return rows
}

// noteRevisions reports the columns, outcomes apart, whose past values changed.
func (d *draft) noteRevisions() {
	for _, c := range d.next.Columns {
		if n := d.revised[c.Name]; n > 0 && !d.reread && !d.reshaped[c.Name] && !slices.Contains(d.outcomes, c.Name) {
			d.note(pastChanged, c.Name, "Version %d changed %s of %q. Unless it is the outcome, it may hold what was learned after the decision, and as a predictor would leak.",
				d.next.Version, words.Count(n, "past value"), c.Name)
		}
	}
}

// noteDuplicates reports ids that several rows of the new version share.
func (d *draft) noteDuplicates(ctx context.Context) error {
	if d.next.ID == "" {
		return nil
	}
	seen := map[uint64]uint8{}
	var repeated []string
	for _, month := range d.blocks.months() {
		t, err := d.load(ctx, d.blocks[month], []Column{d.column(d.next.ID)})
		if err != nil {
			return err
		}
		ids := t.Columns[0]
		for row := range ids.Len() {
			id := cell(ids, row)
			times := seen[id]
			if times == 1 && !ids.Missing(row) {
				repeated = append(repeated, fmt.Sprintf("%.60q", ids.String(row)))
			}
			seen[id] = min(times+1, 2)
		}
	}
	if len(repeated) > 0 {
		d.note("duplicate_ids", d.next.ID, "Found %s on more than one row: %s. Every row was kept.", words.Count(len(repeated), "id"), some(repeated, ", "))
	}
	return nil
}
