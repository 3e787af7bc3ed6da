package split

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// FinalName is the name of the final fit among the folds of a run's files.
const FinalName = "final"

// divide makes the final fit and the scheme's folds.
func (p *planner) divide(regions [][]string) error {
	v := p.spec.Validation
	final := p.Development
	w := walkForward{folds: v.Folds, wait: p.spec.Outcome.KnownAfterMonths, trainMonths: v.TrainMonths}
	if p.Dated() {
		w.calendar = newCalendar(p.Population)
		final = p.during(w.upTo(w.to, v.TrainMonths))
	}
	if err := p.checkFinal(final); err != nil {
		return err
	}
	p.Final = p.Fold(FinalName, final, nil)

	entities := p.numberEntities()
	switch {
	case v.Folds == 0:
	case v.Scheme == spec.WalkForward:
		for _, window := range p.windows(w) {
			p.addFold(entities, p.during(window.train), p.during(window.test), nil)
		}
	case v.Scheme == spec.KFold:
		for g := range v.Folds {
			p.addFold(entities, p.outsideGroup(final, g), p.inGroup(final, g), nil)
		}
	default:
		train, test := p.regionRows(w, len(regions))
		for g, names := range regions {
			p.addFold(entities, p.outsideGroup(train, g), p.inGroup(test, g), names)
		}
	}

	if len(p.Folds) == 0 && p.spec.Grid.Candidates() > 1 {
		return p.noFolds(w)
	}
	if len(p.Folds) < v.Folds {
		p.Notices.Add("few_folds", "", "The data holds %s of the %d asked for.", words.Count(len(p.Folds), "fold"), v.Folds)
	}
	return nil
}

func (p *planner) during(s span) []int32 { return p.During(s.from, s.to) }

func (p *planner) windows(w walkForward) []window {
	if given := p.spec.Validation.TestMonths; given > 0 {
		return w.windows(given, 1)
	}
	found, width := w.widened()
	if width > 1 {
		p.Notices.Add("widened", "", "The book is thin, so each test window is %d months and not 1; validation.test_months fixes its length.", width)
	}
	return found
}

// regionRows returns the rows that folds by region draw on: with months, one window that they all share.
func (p *planner) regionRows(w walkForward, folds int) (train, test []int32) {
	if !p.Dated() {
		return p.Final.Train, p.Final.Train
	}
	months := p.spec.Validation.TestMonths
	if months == 0 {
		months = w.widen(1, windowEvents*int64(folds))
	}
	window := w.window(w.last(months))
	return p.during(window.train), p.during(window.test)
}

func (p *planner) inGroup(rows []int32, g int) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return int(p.groups[row]) != g })
}

func (p *planner) outsideGroup(rows []int32, g int) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return int(p.groups[row]) == g })
}

// addFold purges a fold of its test entities, and adds it if it can still be fitted and tested.
func (p *planner) addFold(entities, train, test []int32, regions []string) {
	kept := train
	if entities != nil {
		kept = withoutEntities(entities, train, test)
	}
	if len(test) == 0 || !table.Varies(p.Y, kept) {
		return
	}
	f := p.Fold(strconv.Itoa(len(p.Folds)+1), kept, test)
	f.Summary.Regions = regions
	f.Summary.Purged = len(train) - len(kept)
	p.Folds = append(p.Folds, f)
}

// numberEntities gives the rows of an entity one number, and tells of entities
// that the holdout shares with development. It is nil without an entity column.
func (p *planner) numberEntities() []int32 {
	name := p.spec.Columns.Entity
	if name == "" {
		return nil
	}
	entities := make([]int32, len(p.Development)+len(p.Holdout))
	first := map[uint64]int32{}
	for row := range entities {
		if _, seen := first[p.keys[row]]; !seen {
			first[p.keys[row]] = int32(row)
		}
		entities[row] = first[p.keys[row]]
	}
	known := len(p.Holdout) - len(withoutEntities(entities, p.Holdout, p.Development))
	if known > 0 {
		p.Notices.Add("known_entities", name, "Of the holdout's %s, %s belong to an entity that is also in development.",
			words.Count(len(p.Holdout), "row"), words.Percent(float64(known)/float64(len(p.Holdout))))
	}
	return entities
}

// withoutEntities returns the rows whose entity has none of the other rows.
func withoutEntities(entities, rows, others []int32) []int32 {
	barred := make([]bool, len(entities))
	for _, row := range others {
		barred[entities[row]] = true
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return barred[entities[row]] })
}

func (p *planner) checkFinal(rows []int32) error {
	if table.Varies(p.Y, rows) {
		return nil
	}
	where := "the " + words.Count(len(rows), "row") + " to fit"
	if p.Dated() {
		where += " (" + words.Period(p.Period(rows)) + ")"
	}
	y := p.Y[rows[0]]
	notices := p.Notices.Indented()
	switch {
	case !p.Binary:
		return p.spec.Errorf("outcome.column", "the outcome is %s in all of %s, so there is nothing to predict; check the column, or bring more rows%s",
			table.FormatNumber(y), where, notices)
	case y == 0:
		return p.spec.Errorf("outcome.bad", "there is no bad among %s; check which values are bad, or bring more rows%s", where, notices)
	}
	return p.spec.Errorf("outcome.good", "there is no good among %s; check which values are good, or bring more rows%s", where, notices)
}

func (p *planner) noFolds(w walkForward) error {
	const single = "give the grid a single candidate"
	why := fmt.Sprintf("%s cannot be split so that the training outcomes vary; bring more rows, or %s",
		words.Count(len(p.Development), "row"), single)
	if p.Dated() && p.spec.Validation.Scheme != spec.KFold {
		why = fmt.Sprintf("development covers %s, and a fold needs training rows whose outcomes vary, then a wait of %s, then rows to test; "+
			"shorten validation.holdout_months or test_months, set validation.scheme to k_fold, or %s",
			words.Period(w.from, w.to), words.Count(w.wait, "month"), single)
	}
	return p.spec.Errorf("validation", "there is no fold to compare the candidates on: %s", why)
}
