package datasets

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

const (
	confirmedChange   = "confirmed"
	observedEarlier   = "observed_earlier"
	observedUnchanged = "observed_unchanged"
)

// AsOfNotices are the codes of the notices about an upload's as_of.
var AsOfNotices = []string{observedEarlier, observedUnchanged}

// A stale or partial file can undo earlier uploads without shrinking a month.
// It may be meant, so it is stored, but never in silence.

// countLosses records the ids and outcomes that a restated month no longer holds.
func (d *draft) countLosses(before, after *table.Table) {
	for j, c := range before.Columns {
		d.countLostOutcomes(c, after.Columns[j])
		// A month that shrinks has had to be confirmed.
		if c.Name != d.next.ID || after.Rows() < before.Rows() {
			continue
		}
		kept := uniqueRows(after.Columns[j])
		for row, id := range cells(c) {
			if _, ok := kept[id]; !ok && !c.Missing(row) {
				d.dropped = append(d.dropped, fmt.Sprintf("%.60q", c.String(row)))
			}
		}
	}
}

func (d *draft) countLostOutcomes(before, after *table.Column) {
	if slices.Contains(d.outcomes, before.Name) {
		d.lostOutcomes[before.Name] += max(0, known(before)-known(after))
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
		d.note("ids_dropped", d.next.ID,
			"The file replaced whole months, which no longer hold %s: %s. If it has only part of a month, send the month whole.",
			words.Count(len(d.dropped), "id"), firstFew(d.dropped, ", "))
	}
	for _, c := range d.next.Columns {
		if n := d.lostOutcomes[c.Name]; n > 0 {
			d.note("outcomes_erased", c.Name,
				"Version %d lacks %s that version %d had. If the file is an old one, send the latest outcomes again.",
				d.next.Version, words.Count(n, "known outcome"), d.previous.Version)
		}
	}
}

// noteDates reports an observation date that may mature the wrong months.
func (d *draft) noteDates() {
	if len(d.backdated) > 0 {
		d.note(observedEarlier, "",
			"This upload moves the observation date back for %s, so mature months may now be immature. "+
				"Say when the file was extracted with as_of.", firstFew(d.backdated, ", "))
	}
}

// noteImmature reports an append of new loans alone, after which a retrain learns nothing.
func (d *draft) noteImmature(first table.Month, stamp float64) {
	if len(d.blocks) == 0 || first <= slices.Max(d.blocks.months()) {
		return
	}
	for _, sp := range d.specs {
		if sp.Outcome.Panel() {
			continue // each new month tells the outcomes of an earlier one
		}
		wait := sp.Outcome.KnownAfterMonths
		if due := cmp.Or(d.upload.AsOf, max(sp.Outcome.AsOf, table.Month(-stamp))) - table.Month(wait); first > due {
			d.note("nothing_matured", "",
				"The file has only new loans, whose outcomes take %s, so a retrain of %s has nothing more to learn from. "+
					"Send %s too, with its outcomes as they now stand.",
				words.Count(wait, "month"), sp.Name, due)
			return
		}
	}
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

// noteRevisions reports the columns, outcomes apart, whose past values changed.
func (d *draft) noteRevisions() {
	for _, c := range d.next.Columns {
		if n := d.revised[c.Name]; n > 0 && !d.reread && !d.reshaped[c.Name] && !slices.Contains(d.outcomes, c.Name) {
			d.note(pastChanged, c.Name,
				"Version %d changed %s of %q. "+
					"Unless it is the outcome, it may hold what was learned after the decision, and as a predictor would leak.",
				d.next.Version, words.Count(n, "past value"), c.Name)
		}
	}
}

// noteDuplicates reports ids that several rows of the new version share.
func (d *draft) noteDuplicates(ctx context.Context) error {
	recurs := func(sp *spec.Spec) bool { return sp.Columns.Entity == d.next.ID }
	if d.next.ID == "" || slices.ContainsFunc(d.specs, recurs) {
		return nil
	}
	var all []uint64
	if err := d.eachPartOfIDs(ctx, func(ids *table.Column) { all = append(all, cells(ids)...) }); err != nil {
		return err
	}
	slices.Sort(all)
	seen := map[uint64]int{} // only those that recur, since a map of every id would be several times their size
	for i := 1; i < len(all); i++ {
		if all[i] == all[i-1] && all[i] != blankCell {
			seen[all[i]] = 0
		}
	}
	if len(seen) == 0 {
		return nil
	}
	var repeated []string
	err := d.eachPartOfIDs(ctx, func(ids *table.Column) {
		for row, id := range cells(ids) {
			times, recurs := seen[id]
			if times == 1 {
				repeated = append(repeated, fmt.Sprintf("%.60q", ids.String(row)))
			}
			if recurs {
				seen[id]++
			}
		}
	})
	if len(repeated) > 0 {
		d.note("duplicate_ids", d.next.ID, "Found %s on more than one row: %s. Every row was kept.",
			words.Count(len(repeated), "id"), firstFew(repeated, ", "))
	}
	return err
}

// eachPartOfIDs visits the new version's ids in order.
func (d *draft) eachPartOfIDs(ctx context.Context, visit func(ids *table.Column)) error {
	for _, month := range d.blocks.months() {
		for _, b := range d.blocks[month].byPart() {
			t, err := d.load(ctx, b, []Column{d.column(d.next.ID)})
			if err != nil {
				return err
			}
			visit(t.Columns[0])
		}
	}
	return nil
}

func (d *draft) note(code, column, format string, args ...any) {
	d.next.Notices = append(d.next.Notices, notice.Notice{Code: code, Column: column, Message: fmt.Sprintf(format, args...)})
}
