package validation

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-risk/ballast/internal/engine/solver"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// divide makes the scheme's folds, and then the final fit.
func (p *plan) divide(regions [][]string) error {
	v := p.spec.Validation
	final := p.all[:p.rows.Development]
	w := walk{folds: v.Folds, wait: p.spec.Outcome.KnownAfterMonths, trainMonths: v.TrainMonths}
	if p.dated() {
		w.calendar = p.calendar()
		final = p.during(w.upTo(w.to, v.TrainMonths))
	}
	if err := p.checkFinal(final); err != nil {
		return err
	}
	add := p.foldAdder()
	switch {
	case v.Folds == 0:
	case v.Scheme == spec.WalkForward:
		for _, f := range p.windows(w) {
			add(p.during(f.train), p.during(f.test), nil)
		}
	case v.Scheme == spec.KFold:
		for g := range v.Folds {
			add(p.inGroup(final, g, false), p.inGroup(final, g, true), nil)
		}
	default:
		train, test := final, final
		if p.dated() {
			months := v.TestMonths
			if months == 0 {
				months = w.widen(1, windowEvents*int64(len(regions)))
			}
			f := w.window(w.last(months))
			train, test = p.during(f.train), p.during(f.test)
		}
		for g, names := range regions {
			add(p.inGroup(train, g, false), p.inGroup(test, g, true), names)
		}
	}

	if n := len(p.folds); n == 0 && p.spec.Grid.Candidates() > 1 {
		return p.noFolds(w)
	} else if n < v.Folds {
		p.notices.Add("few_folds", "", "The data holds %s of the %d asked for.", words.Count(n, "fold"), v.Folds)
	}
	p.addFold(Fold{Name: "final"}, final, nil)
	return nil
}

func (p *plan) windows(w walk) []window {
	if given := p.spec.Validation.TestMonths; given > 0 {
		return w.windows(given, 1)
	}
	found, width := w.widened()
	if width > 1 {
		p.notices.Add("widened", "", "The book is thin, so each test window is %d months and not 1; validation.test_months fixes its length.", width)
	}
	return found
}

// inGroup returns the rows that are in a group, or those that are not.
func (p *plan) inGroup(rows []int32, g int, in bool) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return (int(p.groups[row]) == g) != in })
}

// foldAdder returns a function that purges a fold of its test entities, and
// adds it if it can still be fitted and tested.
func (p *plan) foldAdder() func(train, test []int32, regions []string) {
	entities := p.numberEntities()
	return func(train, test []int32, regions []string) {
		f := Fold{Name: strconv.Itoa(len(p.folds) + 1), Regions: regions}
		if entities != nil {
			kept := withoutEntities(entities, train, test)
			f.Purged, train = len(train)-len(kept), kept
		}
		if len(test) > 0 && solver.Varies(p.y, train) {
			p.addFold(f, train, test)
		}
	}
}

// numberEntities gives the rows of an entity one number, and tells of entities
// that the holdout shares with development. It is nil without an entity column.
func (p *plan) numberEntities() []int32 {
	name := p.spec.Columns.Entity
	if name == "" {
		return nil
	}
	entities, first := make([]int32, p.rows.Development+p.rows.Holdout), map[uint64]int32{}
	for row := range entities {
		if _, seen := first[p.keys[row]]; !seen {
			first[p.keys[row]] = int32(row)
		}
		entities[row] = first[p.keys[row]]
	}
	if known := p.rows.Holdout - len(withoutEntities(entities, p.holdoutRows(), p.all[:p.rows.Development])); known > 0 {
		p.notices.Add("known_entities", name, "Of the holdout's %s, %s belong to an entity that is also in development.",
			words.Count(p.rows.Holdout, "row"), words.Percent(float64(known)/float64(p.rows.Holdout)))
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

func (p *plan) addFold(f Fold, train, test []int32) {
	p.folds, p.splits = append(p.folds, p.describeFold(f, train, test)), append(p.splits, split{train: train, test: test})
}

// describeFold fills in a fold's months and counts.
func (p *plan) describeFold(f Fold, train, test []int32) Fold {
	f.TrainFrom, f.TrainTo = p.spanOf(train)
	f.TestFrom, f.TestTo = p.spanOf(test)
	f.TrainRows, f.TestRows, f.TrainBads, f.TestBads = len(train), len(test), p.bads(train), p.bads(test)
	return f
}

func (p *plan) checkFinal(rows []int32) error {
	if solver.Varies(p.y, rows) {
		return nil
	}
	where := "the " + words.Count(len(rows), "row") + " to fit"
	if p.dated() {
		where += " (" + words.Period(p.spanOf(rows)) + ")"
	}
	switch y := p.y[rows[0]]; {
	case !p.spec.Outcome.Binary():
		return p.spec.Errorf("outcome.column", "the outcome is %s in all of %s, so there is nothing to predict; check the column, or bring more rows%s", table.FormatNumber(y), where, p.notices.Indented())
	case y == 0:
		return p.spec.Errorf("outcome.bad", "there is no bad among %s; check which values are bad, or bring more rows%s", where, p.notices.Indented())
	}
	return p.spec.Errorf("outcome.good", "there is no good among %s; check which values are good, or bring more rows%s", where, p.notices.Indented())
}

func (p *plan) noFolds(w walk) error {
	const single = "give the grid a single candidate"
	why := fmt.Sprintf("%s cannot be split so that the training outcomes vary; bring more rows, or %s", words.Count(p.rows.Development, "row"), single)
	if p.dated() && p.spec.Validation.Scheme != spec.KFold {
		why = fmt.Sprintf("development covers %s, and a fold needs training rows whose outcomes vary, then a wait of %s, then rows to test; shorten validation.holdout_months or test_months, set validation.scheme to k_fold, or %s",
			words.Period(w.from, w.to), words.Count(w.wait, "month"), single)
	}
	return p.spec.Errorf("validation", "there is no fold to compare the candidates on: %s", why)
}
