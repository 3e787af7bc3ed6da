package split

import (
	"github.com/ballast-risk/ballast/internal/engine/population"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// holdOut sets aside the rows that the modeller has marked, or else the latest
// months, or else a random share of undated rows.
func (p *planner) holdOut(t *table.Table) error {
	switch {
	case p.spec.Columns.Sample != "":
		return p.holdOutMarked(t)
	case p.Dated():
		return p.holdOutMonths()
	}
	p.holdOutUnits()
	return nil
}

func (p *planner) holdOutMarked(t *table.Table) error {
	const key = "columns.sample"
	c, err := population.Column(p.spec, t, key, p.spec.Columns.Sample)
	if err != nil {
		return err
	}
	byMonths := p.spec.Validation.HoldoutMonths != nil
	developed := map[table.Month]bool{}
	for _, row := range p.Rows(population.Development) {
		switch mark := population.Mark(c, int(row)); {
		case mark == population.MarkHoldout && byMonths:
			return p.spec.Errorf("validation.holdout_months", "does not apply where columns.sample marks the holdout, as data row %d does", row+1)
		case mark == population.MarkHoldout:
			p.Samples[row] = population.Holdout
		case mark != population.MarkTrain && mark != population.MarkTrainOnly:
			return p.spec.Errorf(key, "column %q, data row %d: %q is not a sample; write %s, %s or %s",
				c.Name, row+1, c.String(int(row)), population.MarkTrain, population.MarkHoldout, population.MarkTrainOnly)
		case p.Dated():
			developed[p.Months[row]] = true
		}
	}
	for i, v := range p.Vintages {
		p.Vintages[i].Holdout = v.Mature && v.Known > 0 && !developed[v.Month]
	}
	if byMonths {
		err = p.holdOutMonths()
	}
	p.keepTrainOnlyFromHoldout()
	return err
}

// keepTrainOnlyFromHoldout sets aside the train_only rows of the months that were held out, and tells of the others.
func (p *planner) keepTrainOnlyFromHoldout() {
	var trained, late int
	for row, sample := range p.Samples {
		switch {
		case !p.TrainOnly[row]:
		case sample == population.Development:
			trained++
		case sample == population.Holdout:
			p.Samples[row] = population.Purged
			late++
		}
	}
	column := p.spec.Columns.Sample
	if trained > 0 {
		p.Notices.Add("train_only", column, "Development has %s marked train_only, which no test includes.", words.Count(trained, "row"))
	}
	if late > 0 {
		p.Notices.Add("purged", column, "Left out %s marked train_only in the holdout's months.", words.Count(late, "row"))
	}
}

func (p *planner) holdOutMonths() error {
	c := newCalendar(p.Population)
	months := c.widen(defaultHoldoutMonths, holdoutEvents)
	if given := p.spec.Validation.HoldoutMonths; given != nil {
		months = *given
	} else if months > defaultHoldoutMonths {
		p.Notices.Add("widened", "", "The book is thin, so the holdout is %d months and not %d; validation.holdout_months fixes its length.",
			months, defaultHoldoutMonths)
	}
	held := c.last(months)
	if held.from <= c.from {
		return p.spec.Errorf("validation.holdout_months",
			"a holdout of %s leaves nothing to develop on, since mature outcomes cover only %s; "+
				"shorten it (0 means no holdout), or leave out columns.time to split the rows at random",
			words.Count(months, "month"), words.Period(c.from, c.to))
	}
	for row, m := range p.Months {
		if p.Samples[row] == population.Development && m >= held.from {
			p.Samples[row] = population.Holdout
		}
	}
	for i, v := range p.Vintages {
		p.Vintages[i].Holdout = v.Mature && v.Month >= held.from && v.Month <= held.to
	}
	return nil
}
