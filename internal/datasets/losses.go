package datasets

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/table"
	"github.com/ballast-risk/ballast/internal/words"
)

// A stale or partial file can undo earlier uploads without shrinking a month.
// It may be meant, so it is stored, but never in silence.

// countLosses records the ids and outcomes that a restated month no longer holds.
func (d *draft) countLosses(before, after *table.Table) {
	for j, c := range before.Columns {
		d.countErased(c, after.Columns[j])
		// A month that shrinks has had to be confirmed.
		if c.Name != d.next.ID || after.Rows() < before.Rows() {
			continue
		}
		kept := uniqueRows(after.Columns[j])
		for row := range c.Len() {
			if _, ok := kept[cell(c, row)]; !ok && !c.Missing(row) {
				d.dropped = append(d.dropped, fmt.Sprintf("%.60q", c.String(row)))
			}
		}
	}
}

func (d *draft) countErased(before, after *table.Column) {
	if slices.Contains(d.outcomes, before.Name) {
		d.erased[before.Name] += max(0, known(before)-known(after))
	}
}

func known(c *table.Column) (n int) {
	for row := range c.Len() {
		if !c.Missing(row) {
			n++
		}
	}
	return n
}

func (d *draft) noteLosses() {
	if len(d.dropped) > 0 {
		d.note("ids_dropped", d.next.ID, "The file replaced whole months, which no longer hold %s: %s. If it has only part of a month, send the month whole.",
			words.Count(len(d.dropped), "id"), some(d.dropped, ", "))
	}
	for _, c := range d.next.Columns {
		if n := d.erased[c.Name]; n > 0 {
			d.note("outcomes_erased", c.Name, "Version %d lacks %s that version %d had. If the file is an old one, send the latest outcomes again.",
				d.next.Version, words.Count(n, "known outcome"), d.previous.Version)
		}
	}
}

// noteDates reports an observation date that may mature the wrong months.
func (d *draft) noteDates() {
	if len(d.backdated) > 0 {
		d.note("observed_earlier", "", "This upload moves the observation date back for %s, so mature months may now be immature. Say when the file was extracted with as_of.", some(d.backdated, ", "))
	}
	// Tomorrow's month, since the sender's zone may be ahead of the server's.
	if d.upload.AsOf > table.MonthOf(time.Now().AddDate(0, 0, 1)) {
		d.note("observed_in_future", "", "as_of is %s, which has not come, so months may count as mature before their outcomes are known. If it is a slip, send the file again with the month of its extract.", d.upload.AsOf)
	}
}
