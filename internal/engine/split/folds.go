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

// RepresentativeShare is the share of the final fit's rows from which a fold's fit can stand in for it.
// A much smaller fit needs a stronger penalty, and has another calibration.
const RepresentativeShare = 0.7

// divide makes the final fit, the tuning folds and the backtest.
func (p *planner) divide(regions [][]string) error {
	v := p.spec.Validation
	if len(p.Development) == 0 {
		return p.spec.Errorf("columns", "no row is left to develop on; check columns.sample and columns.entity%s", p.Notices.Indented())
	}
	final := p.Development
	// Every development outcome is known when the choice is made, so tuning folds do not wait for any.
	w := walkForward{folds: v.Folds, trainMonths: v.TrainMonths}
	if p.Dated() {
		w.calendar = newCalendar(p.Population)
		_, last := p.Period(p.Development) // later than w.to where the last months have only train_only rows
		final = p.during(w.upTo(max(w.to, last), v.TrainMonths))
	}
	if err := p.checkFinal(final); err != nil {
		return err
	}
	p.Final = p.Fold(FinalName, final, nil)

	p.Scheme = v.Scheme
	if p.Scheme == spec.Auto {
		p.Scheme = p.chooseScheme(w)
	}
	switch {
	case v.Folds == 0:
	case p.Scheme == spec.WalkForward:
		p.addWindows(w)
	case p.Scheme == spec.KFold && p.groups == nil:
		p.Folds = p.CrossFit(v.Folds)
	case p.Scheme == spec.KFold:
		p.Folds = p.foldsOfGroups(p.groups, v.Folds)
	default:
		train, test := p.regionRows(w, len(regions))
		for g, names := range regions {
			p.addFold(outsideGroup(p.groups, train, g), inGroup(p.groups, test, g), names)
		}
	}
	if len(p.Folds) == 0 && p.spec.Grid.Candidates() > 1 {
		return p.noFolds(w)
	}
	if len(p.Folds) < v.Folds {
		p.Notices.Add("few_folds", "", "The data holds %s of the %d asked for.", words.Count(len(p.Folds), "fold"), v.Folds)
	}
	p.planBacktest(w)
	return nil
}

// chooseScheme walks forward, unless those folds would be few, much smaller than
// the final fit, or in a panel would test the same defaults month after month.
func (p *planner) chooseScheme(w walkForward) string {
	if w.folds < 2 || p.spec.Validation.TestMonths > 0 {
		return spec.WalkForward
	}
	windows, _ := p.windows(w)
	if len(windows) < min(w.folds, minWidenedFolds) {
		return spec.KFold
	}
	trained := 0
	for _, window := range windows {
		trained += len(p.during(window.train))
	}
	share := float64(trained) / float64(len(windows)*len(p.Final.Train))
	last := windows[len(windows)-1]
	if share < min(RepresentativeShare, 1-1/float64(w.folds)) || p.isPanel(p.during(last.train), p.during(last.test)) {
		return spec.KFold
	}
	return spec.WalkForward
}

// CrossFit divides the final fit's rows at random into so many folds, with even shares
// of the bads and each entity in one fold.
func (p *Plan) CrossFit(folds int) []Fold {
	return p.foldsOfGroups(assignUnits(p.units(p.Final.Train), folds, len(p.Samples)), folds)
}

func (p *Plan) foldsOfGroups(groups []int32, n int) (folds []Fold) {
	for g := range n {
		train := outsideGroup(groups, p.Final.Train, g)
		test := p.TestableAmong(inGroup(groups, p.Final.Train, g))
		if len(test) > 0 && table.Varies(p.Y, train) {
			folds = append(folds, p.Fold(strconv.Itoa(len(folds)+1), train, test))
		}
	}
	return folds
}

func (p *planner) during(s span) []int32 { return p.During(s.from, s.to) }

// windows returns a walk forward's folds, and the months that each tests.
func (p *planner) windows(w walkForward) (found []window, width int) {
	if given := p.spec.Validation.TestMonths; given > 0 {
		return w.windows(given, 1), given
	}
	return w.widened()
}

func (p *planner) addWindows(w walkForward) {
	windows, width := p.windows(w)
	if width > 1 && p.spec.Validation.TestMonths == 0 {
		p.Notices.Add("widened", "", "The book is thin, so each test window is %d months and not 1; validation.test_months fixes its length.", width)
	}
	for _, window := range windows {
		p.addFold(p.during(window.train), p.during(window.test), nil)
	}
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

func inGroup(groups, rows []int32, g int) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return int(groups[row]) != g })
}

func outsideGroup(groups, rows []int32, g int) []int32 {
	return slices.DeleteFunc(slices.Clone(rows), func(row int32) bool { return int(groups[row]) == g })
}

// addFold purges a fold, and adds it if it can still be fitted and tested. In a
// panel, the folds take turns at two halves of the entities.
func (p *planner) addFold(train, test []int32, regions []string) {
	half := uint64(len(p.Folds) % 2)
	kept, test := p.purge(train, p.TestableAmong(test), func(key uint64) bool { return key>>1&1 == half })
	if len(test) == 0 || !table.Varies(p.Y, kept) {
		return
	}
	f := p.Fold(strconv.Itoa(len(p.Folds)+1), kept, test)
	f.Summary.Regions = regions
	f.Summary.Purged = len(train) - len(kept)
	p.Folds = append(p.Folds, f)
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
	case p.spec.Outcome.Panel():
		return p.spec.Errorf("outcome.event", "the outcome is %v in all of %s; check the condition and outcome.ended, or bring more rows%s", y, where, notices)
	case y == 0:
		return p.spec.Errorf("outcome.bad", "there is no bad among %s; check which values are bad, or bring more rows%s", where, notices)
	}
	return p.spec.Errorf("outcome.good", "there is no good among %s; check which values are good, or bring more rows%s", where, notices)
}

func (p *planner) noFolds(w walkForward) error {
	const single = "give the grid a single candidate"
	why := fmt.Sprintf("%s cannot be split so that the training outcomes vary; bring more rows, or %s",
		words.Count(len(p.Development), "row"), single)
	if p.Dated() && p.Scheme != spec.KFold {
		why = fmt.Sprintf("development covers %s, and a fold needs training rows whose outcomes vary, and then later rows to test; "+
			"shorten validation.holdout_months or test_months, set validation.scheme to k_fold, or %s",
			words.Period(w.from, w.to), single)
	}
	return p.spec.Errorf("validation", "there is no fold to compare the candidates on: %s", why)
}
