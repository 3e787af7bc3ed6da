package split

import (
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// planBacktest replays the latest months as they would have gone live. A window from
// month T is scored by a fit to the months up to T - 1 - known_after_months. Nothing is
// purged, since a live model too has seen the earlier rows of the entities that it scores.
func (p *planner) planBacktest(w walkForward) {
	if !p.Dated() || w.folds == 0 {
		return
	}
	w.wait = p.spec.Outcome.KnownAfterMonths
	developed, width := p.windows(w)
	var tests []span
	for _, window := range developed {
		tests = append(tests, window.test)
	}
	_, last := p.Period(p.Holdout)
	for from := w.to + 1; from <= last; from += table.Month(width) {
		tests = append(tests, span{from, min(last, from+table.Month(width)-1)})
	}
	for _, test := range tests {
		months := w.window(test).train
		if months.to > w.to { // no fit may learn from the holdout
			months = w.upTo(w.to, w.trainMonths)
		}
		train, rows := p.during(months), p.knownDuring(test)
		if len(rows) > 0 && w.events(months) >= windowEvents && table.Varies(p.Y, train) {
			p.Backtest = append(p.Backtest, p.Fold(strconv.Itoa(len(p.Backtest)+1), train, rows))
		}
	}
}

// knownDuring returns the rows of some months that have an outcome and may be tested, whatever their sample.
func (p *planner) knownDuring(s span) []int32 {
	purged := p.Included[len(p.Development)+len(p.Holdout):][:p.purged]
	return p.TestableAmong(slices.Concat(p.during(s), p.within(p.Holdout, s.from, s.to), p.within(purged, s.from, s.to)))
}
