package monitoring

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/platform/monitoring/db"
	"github.com/ballast-risk/ballast/internal/platform/page"
)

// history is what a model's aliases have served, and what has been found of it.
type history struct {
	spells   []db.SpellsRow // in the order of their moves
	arrivals map[table.Month]time.Time
	monitors []*monitor // by version
}

// monitor is the latest check of a dated version that has been behind an alias.
type monitor struct {
	db.ServedMonitorsRow
	months []Month
}

func readHistory(ctx context.Context, q *db.Queries, model string) (*history, error) {
	spells, err := q.Spells(ctx, model)
	if err != nil {
		return nil, err
	}
	arrivals, err := q.Arrivals(ctx, model)
	if err != nil {
		return nil, err
	}
	h := &history{spells: spells, arrivals: map[table.Month]time.Time{}}
	for _, row := range arrivals {
		month, _ := table.ParseMonth(row.Month) // as Month.String wrote it
		h.arrivals[month] = row.ArrivedAt
	}
	rows, err := q.ServedMonitors(ctx, model)
	h.monitors, err = page.Convert(rows, err, func(row db.ServedMonitorsRow) (*monitor, error) {
		m := &monitor{ServedMonitorsRow: row}
		return m, json.Unmarshal(row.Months, &m.months)
	})
	return h, err
}

// noteArrival notes the time of an upload for those of its months that came no earlier.
func (h *history) noteArrival(months map[table.Month]population.Observation, at time.Time) {
	for month := range months {
		if earlier, seen := h.arrivals[month]; !seen || at.Before(earlier) {
			h.arrivals[month] = at
		}
	}
}

// How it is known which version served a month.
const (
	ByCalendar = "calendar"
	ByArrival  = "arrival"
)

// servedBy returns the versions that an alias served in a calendar month, the longest served first.
// If there were none, as when the data is a replay of the past, it is the one behind the alias when the month came.
func (h *history) servedBy(alias string, month table.Month) (versions []int, basis string) {
	begins, ends := beginning(month), beginning(month+1)
	arrived := h.arrivals[month]
	served := map[int]time.Duration{}
	var atArrival []int
	for _, s := range h.spells {
		if s.Alias != alias {
			continue
		}
		from := slices.MaxFunc([]time.Time{s.Began, begins}, time.Time.Compare)
		to := slices.MinFunc([]time.Time{s.Ended, ends}, time.Time.Compare)
		if from.Before(to) {
			served[s.Version] += to.Sub(from)
		}
		if s.Began.Before(arrived) && (s.InUse || arrived.Before(s.Ended)) {
			atArrival = []int{s.Version}
		}
	}
	if len(served) == 0 {
		return atArrival, ByArrival
	}
	return slices.SortedFunc(maps.Keys(served), func(a, b int) int { return cmp.Or(cmp.Compare(served[b], served[a]), b-a) }), ByCalendar
}

func beginning(m table.Month) time.Time {
	return time.Date(int(m)/12, time.Month(m%12+1), 1, 0, 0, 0, 0, time.UTC)
}

func monthOf(t time.Time) table.Month { return table.MonthOf(t.UTC()) }

// served returns the versions that any alias served in each month.
func (h *history) served() map[table.Month][]int {
	aliases := map[string]bool{}
	for _, s := range h.spells {
		aliases[s.Alias] = true
	}
	served := map[table.Month][]int{}
	for month := range h.arrivals {
		for alias := range aliases {
			versions, _ := h.servedBy(alias, month)
			served[month] = append(served[month], versions...)
		}
	}
	return served
}

func (h *history) inUse(version int) bool {
	return slices.ContainsFunc(h.spells, func(s db.SpellsRow) bool { return s.Version == version && s.InUse })
}

// lastUsed returns the calendar month in which a version was last served.
func (h *history) lastUsed(version int) (last table.Month) {
	for _, s := range h.spells {
		if s.Version == version {
			last = max(last, monthOf(s.Ended))
		}
	}
	return last
}

func (m *monitor) month(month table.Month) (Month, bool) {
	i := slices.IndexFunc(m.months, func(known Month) bool { return known.Month == month })
	if i < 0 {
		return Month{}, false
	}
	return m.months[i], true
}

// awaitsOutcomes reports whether the version served a month that it has yet to be judged on.
func (m *monitor) awaitsOutcomes(served map[table.Month][]int) bool {
	for month, versions := range served {
		if slices.Contains(versions, m.Version) {
			if known, _ := m.month(month); known.Outcomes == nil {
				return true
			}
		}
	}
	return false
}

// readings returns those of some kinds that can raise or clear an alert. A version answers for the months that it
// served. While in use it also answers for the latest month, which is the best guide to the loans that it decides
// now, and for the outcomes of months that no version served. An ongoing alert's own
// reading stays, so that a promotion cannot end it.
func (h *history) readings(kinds []string, last *Alert) []reading {
	var all []reading
	latest := ""
	for _, m := range h.monitors {
		for _, r := range monthReadings(m.Version, m.months) {
			if slices.Contains(kinds, r.kind) {
				all = append(all, r)
				latest = max(latest, r.period)
			}
		}
	}
	served := map[string][]int{}
	for month, versions := range h.served() {
		served[month.String()] = versions
	}
	return slices.DeleteFunc(all, func(r reading) bool {
		unclaimed := len(served[r.period]) == 0 && slices.Contains(outcomeKinds, r.kind)
		answers := slices.Contains(served[r.period], r.version) ||
			h.inUse(r.version) && (r.period == latest || unclaimed) ||
			last != nil && last.Ongoing && r.version == last.Version && r.period == last.Until
		return !answers
	})
}

// dataReadings tells of versions that cannot be checked: red for one in use, and amber
// for one that was replaced before it had been judged on all that it served.
func (h *history) dataReadings(today string) (found []reading) {
	served := h.served()
	for _, m := range h.monitors {
		r := reading{signal: signal{kind: kindData}, version: m.Version, period: today, level: Green, message: func() string { return m.Error }}
		if m.Error != "" && h.inUse(m.Version) {
			r.level = Red
		} else if m.Error != "" && m.awaitsOutcomes(served) {
			r.level = Amber
		}
		found = append(found, r)
	}
	return found
}
