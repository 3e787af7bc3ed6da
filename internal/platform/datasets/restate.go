package datasets

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/usererr"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/platform/refusal"
)

// restate puts each of the file's months in the place of the dataset's. An
// append keeps the other months, and a replacement drops them.
func (d *draft) restate(ctx context.Context) error {
	months, err := monthsOf(d.file, d.next.Time)
	if err != nil {
		return refusal.Setting("time", "`time`: %w", err)
	}
	if row := slices.Index(months, 0); row >= 0 && d.upload.Mode == Append {
		return refusal.Invalid.Coded(usererr.InvalidCell, "",
			"column %q, data row %d: the date is blank, so the row belongs to no month; fill it in or take the row out",
			d.next.Time, row+1)
	}
	stamp := stampOf(d.upload.AsOf, months)
	file := conform(d.file, d.file.Rows(), withStamps(d.next.Columns))
	setStamps(file, slices.Repeat([]float64{stamp}, file.Rows()))
	incoming := split(file, months)
	if err := d.checkAbsent(ctx, incoming.months()); err != nil {
		return err
	}
	if d.upload.Mode == Append {
		d.noteImmature(slices.Min(months), stamp)
	}

	for _, month := range d.blocks.months() {
		old := d.blocks[month]
		newer, restated := incoming[month]
		if !restated && d.upload.Mode == Append {
			continue
		}
		if newer.size < old.size {
			d.unusual = append(d.unusual, changef("%s would go from %s to %s",
				d.describe(month), words.Count(old.size, "row"), words.Whole(newer.size)))
		}
		if !restated {
			delete(d.blocks, month)
			noteMonth(&d.next.Months.Dropped, month)
			d.changed = true
		}
	}

	for _, month := range incoming.months() {
		old, known := d.blocks[month]
		if !known {
			if err := d.addMonth(ctx, month, incoming[month]); err != nil {
				return err
			}
			continue
		}
		observed, err := d.restateMonth(ctx, month, old, incoming[month], stamp)
		if err != nil {
			return err
		}
		if math.Abs(stamp) < observed {
			d.backdated = append(d.backdated, d.describe(month))
		}
	}
	d.checkCalendar(months)
	return nil
}

func (d *draft) addMonth(ctx context.Context, month table.Month, b block) error {
	d.blocks[month] = b
	noteMonth(&d.next.Months.Added, month)
	d.changed = true
	if d.previous.Version == 0 { // there is no history to hold it against
		return nil
	}
	t, err := d.load(ctx, b, d.next.Columns)
	if err == nil {
		d.record(month, nil, t)
	}
	return err
}

// restateMonth returns the observation date that it overwrote, or 0 if the month is unchanged.
func (d *draft) restateMonth(ctx context.Context, month table.Month, old, newer block, stamp float64) (overwritten float64, err error) {
	before, err := d.load(ctx, old, withStamps(d.next.Columns))
	if err != nil {
		return 0, err
	}
	after, err := d.load(ctx, newer, d.next.Columns)
	if err != nil {
		return 0, err
	}
	stamps := stampsOf(before)
	values := conform(before, old.size, d.next.Columns)
	if sameRows(values, after) {
		d.compareOutcomes(values, values, stamps)
		if !slices.ContainsFunc(stamps, func(s float64) bool { return restamp(s, stamp) != s }) {
			return 0, nil
		}
	} else {
		d.countRevisions(values, after)
		d.countLosses(values, after)
		d.compareOutcomes(values, after, stamps)
		d.record(month, values, after)
	}
	d.blocks[month], d.changed = newer, true
	noteMonth(&d.next.Months.Restated, month)
	return observedAt(stamps), nil
}

func (d *draft) describe(month table.Month) string {
	switch {
	case month != 0:
		return month.String()
	case d.next.Time == "":
		return "the dataset"
	}
	return "the rows with no date"
}
