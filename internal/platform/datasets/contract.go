package datasets

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// A dataset's contract is not stored: it is what the months around an incoming one hold.
// So it follows a book that drifts, and a change that was confirmed once is not asked about again.

const (
	// Months with fewer rows than this are judged together.
	fewestRows = 30
	// History is the nearest months: a year of them, or a quarter if it has this many rows, and never too few rows.
	historyMonths, historyRows, fewestHistoryRows = 12, 10_000, 500
)

// contract holds the months that an upload writes against the dataset's history.
type contract struct {
	*draft
	columns  []Column
	history  map[table.Month]*profile // the stored months, nil until they are read, and the new ones already judged
	reported map[string]bool
}

// written is the profile of some rows that an upload writes, and of the rows that they replace, if any.
type written struct{ now, before *profile }

// record profiles rows that the upload writes to a month. before is nil for a new month.
func (d *draft) record(month table.Month, before, now *table.Table) {
	w := written{now: profileOf(month, d.inFormerTypes(now))}
	if before != nil {
		w.before = profileOf(month, d.inFormerTypes(before))
	}
	d.written[month] = w
}

// checkContract adds to the changes that need confirming each column that breaks the contract.
func (d *draft) checkContract(ctx context.Context) error {
	// Blanks and codes are meant to change where the whole file is read again with other missing values.
	if d.reread && !slices.Equal(d.upload.Read.Missing, d.previous.Read.Missing) {
		return nil
	}
	c := contract{draft: d, history: map[table.Month]*profile{}, reported: maps.Clone(d.reshaped)}
	for _, column := range d.next.Columns {
		if column.Name != d.next.ID && column.Name != d.next.Time {
			c.columns = append(c.columns, d.inFormerType(column))
		}
	}
	for month := range d.stored {
		c.history[month] = nil
	}
	for _, restated := range []bool{true, false} {
		for _, group := range d.groups(restated) {
			if err := c.judge(ctx, group); err != nil {
				return err
			}
		}
	}
	return nil
}

// groups returns the restated months or the new ones, with thin months joined to their neighbours.
func (d *draft) groups(restated bool) (groups [][]table.Month) {
	var group []table.Month
	rows := 0
	for _, month := range slices.Sorted(maps.Keys(d.written)) {
		w := d.written[month]
		if (w.before != nil) != restated {
			continue
		}
		group = append(group, month)
		rows += w.now.rows
		if rows >= fewestRows {
			groups = append(groups, group)
			group, rows = nil, 0
		}
	}
	if group != nil {
		groups = append(groups, group)
	}
	return groups
}

// judge finds the columns in which some months are unlike the nearest month, unlike the nearest year, and unlike what they were.
func (c contract) judge(ctx context.Context, months []table.Month) error {
	now, before := newProfile(), newProfile()
	for _, month := range months {
		now.add(c.written[month].now)
		if old := c.written[month].before; old != nil {
			before.add(old)
		}
	}
	suspects := c.columns
	if before.rows > 0 { // most restated months are much as they were, and then no history need be read
		suspects = slices.DeleteFunc(slices.Clone(suspects), func(column Column) bool {
			return c.breach(column, now, []*profile{before}, true).none()
		})
	}
	if len(suspects) == 0 {
		return nil
	}
	near, wide, err := c.around(ctx, months)
	if err != nil {
		return err
	}
	references := slices.DeleteFunc([]*profile{wide, near, before}, func(p *profile) bool { return p.rows == 0 })
	for _, column := range suspects {
		if breach := c.breach(column, now, references, before.rows > 0); !breach.none() {
			breach = breach.of(column.Name)
			breach.what = inPeriod(now) + breach.what
			c.reported[column.Name] = true
			c.unusual = append(c.unusual, breach)
		}
	}
	if before.rows == 0 {
		c.checkNewOutcomes(now, references)
		for _, month := range months {
			c.history[month] = c.written[month].now
		}
	}
	return nil
}

func inPeriod(p *profile) string {
	if p.first == 0 {
		return ""
	}
	return "in " + words.Period(p.first, p.last) + ", "
}

// breach describes the first term that a column breaks against every reference, if there is one.
func (c contract) breach(column Column, now *profile, references []*profile, restated bool) change {
	if c.reported[column.Name] || now.columns[column.Name] == nil {
		return change{}
	}
	var comparisons []comparison
	periodic := false
	for _, reference := range references {
		if past := reference.columns[column.Name]; past != nil {
			periodic = periodic || past.isPeriodic(now.columns[column.Name])
			comparisons = append(comparisons, comparison{
				Column: c.asBefore(column), now: now.columns[column.Name], past: past,
				restated: restated, respelt: c.respelt[column.Name], periodic: periodic,
			})
		}
	}
	applicable := terms
	mayBeOutcome := len(c.specs) == 0 && len(comparisons) > 0 && comparisons[0].past.isFlag()
	if slices.Contains(c.outcomes, column.Name) || mayBeOutcome { // young months rightly have other outcomes than old ones
		applicable = []func(comparison) change{comparison.scale, comparison.spellings}
	}
	for _, term := range applicable {
		kept := func(one comparison) bool { return term(one).none() }
		if len(comparisons) > 0 && !slices.ContainsFunc(comparisons, kept) {
			return term(comparisons[0])
		}
	}
	return change{}
}

// asBefore gives a column the unit that it had in the previous version, and says whether it was blank there.
func (c contract) asBefore(column Column) Column {
	if j, ok := c.previousAt[column.Name]; ok {
		column.Unit = c.previous.Columns[j].Unit
		column.Blank = c.previous.Columns[j].Blank
	}
	return column
}

// checkNewOutcomes finds new months that are mostly bad, in a book that was mostly good.
func (c contract) checkNewOutcomes(now *profile, references []*profile) {
	for _, w := range c.watches {
		name := w.spec.Outcome.Column
		bads := func(p *profile) (share metrics.Share) {
			if column := p.columns[name]; column != nil {
				share.Of = column.known
				for _, level := range w.spec.Outcome.Bad {
					share.Count += column.levels[level]
				}
			}
			return share
		}
		ordinary := func(past *profile) bool { return !bads(now).Exceeds(bads(past), largeEffect) }
		if c.reported[name] || len(references) == 0 || bads(now).Rate() <= 0.5 || slices.ContainsFunc(references, ordinary) {
			continue
		}
		if past := references[0].columns[name]; w.guessed && (!past.isFlag() || past.isSteady()) {
			continue
		}
		c.reported[name] = true
		c.reportOutcomes(name, fmt.Sprintf("%s%s of loans would be bad, against %s before",
			inPeriod(now), words.Percent(bads(now).Rate()), words.Percent(bads(references[0]).Rate())))
	}
}

// around sums up the history nearest to some months: the fewest months that have enough rows, and about a year.
func (c contract) around(ctx context.Context, months []table.Month) (near, wide *profile, err error) {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(c.history)), func(m table.Month) bool { return slices.Contains(months, m) })
	distance := func(m table.Month) table.Month { return max(months[0]-m, m-months[len(months)-1]) }
	slices.SortStableFunc(others, func(a, b table.Month) int { return cmp.Compare(distance(a), distance(b)) })
	near, wide = newProfile(), newProfile()
	for i, month := range others {
		if i >= historyMonths && wide.rows >= fewestHistoryRows || i >= 3 && wide.rows >= historyRows {
			break
		}
		if c.history[month] == nil {
			t, err := c.load(ctx, c.stored[month].firstPart(), c.columns)
			if err != nil {
				return nil, nil, err
			}
			c.history[month] = profileOf(month, t)
		}
		if near.rows < fewestRows {
			near.add(c.history[month])
		}
		wide.add(c.history[month])
	}
	return near, wide, nil
}
