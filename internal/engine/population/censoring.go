package population

import (
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/panel"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Leaving out the censored rows is not enough. A bad is known at its event and a good only at the end of
// its window, so more goods are lost than bads. Each known row is therefore weighted by the inverse of its
// chance of staying in view that long (Robins and Rotnitzky 1992), by a Kaplan-Meier estimate for its own month.
// That hands each censored row's weight to the rows that were still open when it was lost (Efron 1967).

// cohort is the rows of one month. Its slices are by the months after that.
type cohort struct {
	settled []float64 // the weight whose outcome became known then
	lost    []float64 // the weight that was last seen then
	rows    int       // how many are censored
}

// factors returns what a row that settled after so many months is weighted by. It returns nil if
// all the open rows were lost at once, which leaves none to speak for them.
func (c *cohort) factors() []float64 {
	open := make([]float64, len(c.lost)) // the weight that is still open and in view after each month
	for k := len(open) - 2; k >= 0; k-- {
		open[k] = open[k+1] + c.settled[k+1] + c.lost[k+1]
	}
	factors := slices.Repeat([]float64{1}, len(open))
	for k, lost := range c.lost[:len(open)-1] {
		factors[k+1] = factors[k]
		if lost > 0 && open[k] == 0 {
			return nil
		}
		if lost > 0 {
			factors[k+1] *= 1 + lost/open[k]
		}
	}
	return factors
}

// allowForCensoring reweights the known rows of the mature months.
func (r reader) allowForCensoring(p *panel.Panel, futures []panel.Future) {
	if len(p.Entities) == 0 {
		return
	}
	o := r.spec.Outcome
	lastMature := r.panelEnd() - table.Month(o.KnownAfterMonths)
	rows := slices.DeleteFunc(slices.Concat(p.Entities...), func(row int32) bool { return r.Samples[row] == Filtered || r.Months[row] > lastMature })
	cohorts := map[table.Month]*cohort{}
	for _, row := range rows {
		c := cohorts[r.Months[row]]
		if c == nil {
			c = &cohort{settled: make([]float64, o.WithinMonths+1), lost: make([]float64, o.WithinMonths+1)}
			cohorts[r.Months[row]] = c
		}
		if f := futures[row]; f.Fate == panel.Censored {
			c.lost[f.Months] += r.W[row]
			c.rows++
		} else {
			c.settled[f.Months] += r.W[row]
		}
	}

	factors := map[table.Month][]float64{}
	var unknown []string
	censored, largest := 0, 1.0
	for _, month := range slices.Sorted(maps.Keys(cohorts)) {
		factors[month] = cohorts[month].factors()
		if factors[month] == nil {
			unknown = append(unknown, month.String())
			continue
		}
		censored += cohorts[month].rows
		largest = max(largest, slices.Max(factors[month]))
	}
	for _, row := range rows {
		switch byMonths, f := factors[r.Months[row]], futures[row]; {
		case byMonths == nil:
			r.Y[row] = math.NaN()
		case f.Fate != panel.Censored:
			r.W[row] *= byMonths[f.Months]
		}
	}

	entity := r.spec.Columns.Entity
	if censored > 0 {
		r.Notices.Add("censored", entity, "In mature months, %s of %s have no outcome, because their %s leaves the data within the window. "+
			"The other rows count up to %s times, to stand in for them. If those that leave were repaid, say so in outcome.ended.",
			words.Whole(censored), words.Count(len(rows), "row"), entity, words.Digits(largest, 3))
	}
	if unknown != nil {
		r.Notices.Add("censored", entity, "No %s of %s was followed to the end of its window, so no outcome of those months is used.",
			entity, words.List(unknown))
	}
}
