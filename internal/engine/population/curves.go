package population

import (
	"maps"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/panel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

const (
	mostCurves = 6
	// A curve is drawn while this share of its largest number of entities is at risk. Past that, one event is a jump.
	leastAtRisk = 0.1
)

// spell is an entity's time at risk of its first event, in months on book.
type spell struct {
	opened      table.Month // of its first row
	entry, exit int         // it is at risk after entry, and up to exit
	fate        panel.Fate
	weight      float64
}

// spells start at each entity's first row that counts. Going by any later row would select on survival.
func (r reader) spells(f followed) (spells []spell) {
	for _, rows := range f.Entities {
		start := slices.IndexFunc(rows, func(row int32) bool { return r.Samples[row] != Filtered })
		if start < 0 {
			continue
		}
		s := spell{opened: f.Months[rows[0]], entry: f.Between(rows[0], rows[start]), fate: panel.Censored, weight: r.W[rows[start]]}
		for _, row := range rows[start:] {
			s.exit = f.Between(rows[0], row)
			if f.event[row] == 1 {
				s.fate = panel.Event
			} else if f.ended[row] == 1 {
				s.fate = panel.Ended
			}
			if s.fate != panel.Censored {
				break
			}
		}
		spells = append(spells, s)
	}
	return spells
}

// vintageCurves groups entities by when they opened: by month, quarter, half-year or some years. Those
// in the panel's first month may be of any age, so they have a curve of their own.
func (r reader) vintageCurves(f followed) (curves []record.VintageCurve) {
	spells := r.spells(f)
	if len(spells) == 0 {
		return nil
	}
	first, last := spells[0].opened, spells[0].opened
	for _, rows := range f.Entities {
		first = min(first, f.Months[rows[0]])
	}
	for _, s := range spells {
		last = max(last, s.opened)
	}
	width := vintageWidth(first+1, last)
	groups := map[table.Month][]spell{}
	for _, s := range spells {
		group := s.opened / width
		if s.opened == first {
			group = -1
		}
		groups[group] = append(groups[group], s)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		c := cumulativeIncidence(groups[group])
		c.Existing = group < 0
		if len(c.Points) > 0 {
			curves = append(curves, c)
		}
	}
	return curves
}

func vintageWidth(first, last table.Month) table.Month {
	fits := func(width table.Month) bool { return last/width-first/width < mostCurves }
	for _, width := range []table.Month{1, 3, 6} {
		if fits(width) {
			return width
		}
	}
	width := table.Month(12)
	for !fits(width) {
		width += 12
	}
	return width
}

// cumulativeIncidence estimates the share that has had the event by each month on book, where an
// ending competes with it (Aalen and Johansen 1978). With S the share still open, month k gives
//
//	rate += S events / at risk,  S *= 1 - (events + endings) / at risk.
func cumulativeIncidence(spells []spell) record.VintageCurve {
	c := record.VintageCurve{From: spells[0].opened, Entities: len(spells)}
	longest := 0
	for _, s := range spells {
		c.From, c.To = min(c.From, s.opened), max(c.To, s.opened)
		longest = max(longest, s.exit)
	}
	ages := make([]struct {
		entities                int
		atRisk, events, endings float64
	}, longest+1)
	most := 0
	for _, s := range spells {
		for k := s.entry + 1; k <= s.exit; k++ {
			ages[k].entities++
			ages[k].atRisk += s.weight
			most = max(most, ages[k].entities)
		}
		switch s.fate {
		case panel.Event:
			ages[s.exit].events += s.weight
		case panel.Ended:
			ages[s.exit].endings += s.weight
		}
	}
	rate, open := 0.0, 1.0
	for k, age := range ages {
		if age.entities == 0 || float64(age.entities) < leastAtRisk*float64(most) {
			continue
		}
		rate += open * age.events / age.atRisk
		open *= 1 - (age.events+age.endings)/age.atRisk
		c.Points = append(c.Points, record.VintagePoint{MonthsOnBook: k, AtRisk: age.entities, Rate: rate})
	}
	return c
}
