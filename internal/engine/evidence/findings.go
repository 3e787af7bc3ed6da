package evidence

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/words"
)

// Findings lists what a careful validator would stop at in a result, and that
// neither a gate nor a notice tells.
func Findings(r *record.Result) []notice.Notice {
	f := &findings{Result: r, binary: r.Spec.Outcome.Binary()}
	if r.Spec.External.Given() {
		f.found.Add("external", "", "It was built elsewhere, on rows that Ballast does not know. "+
			"If they include the holdout's, its figures are too good: ask its makers which months they used.")
	}
	f.ofHoldout()
	f.ofBacktest()
	if stale, ok := Stale(r.Holdout, r.Latest); ok {
		f.found = append(f.found, stale)
	}
	f.ofIncumbent()
	f.ofGroups()
	f.ofFairness()
	if r.Segments != nil {
		f.ofSegments()
	} else {
		f.ofVariables()
	}
	return f.found
}

type findings struct {
	*record.Result
	binary bool
	found  notice.List
}

// instances is the places where one kind of finding was made.
type instances struct{ columns, texts []string }

func (in *instances) add(column, format string, args ...any) {
	in.columns = append(in.columns, column)
	in.texts = append(in.texts, fmt.Sprintf(format, args...))
}

// addAll makes one finding of the instances, if there are any, through a format with
// one verb. It has a column if they all have the same one.
func (f *findings) addAll(code, format string, in instances) {
	if len(in.texts) == 0 {
		return
	}
	column := ""
	if columns := slices.Compact(in.columns); len(columns) == 1 {
		column = columns[0]
	}
	f.found.Add(code, column, format, words.List(in.texts))
}

// suspectLead is a lead in AUC that a little more training data does not explain.
const suspectLead = 0.04

func (f *findings) ofHoldout() {
	h := f.Holdout
	if h == nil || Thin(f.binary, h.Slice) {
		return
	}
	// The folds are an estimate too, so the two intervals must not even meet.
	if f.Tested != nil && h.AUCInterval.High < f.Tested.AUCInterval.Low {
		f.found.Add("ranking", "", "It ranks the holdout significantly worse than the folds did: AUC %s against %s.",
			words.Metric(h.AUC), words.Metric(f.Tested.AUC))
	}
	if f.Tested != nil && h.AUCInterval.Low > f.Tested.AUCInterval.High && h.AUC > f.Tested.AUC+suspectLead {
		f.found.Add("holdout_too_good", "", "It ranks the holdout far better than the folds did: AUC %s against %s. "+
			"Look for rows that are in both, and for a variable that the latest outcomes have leaked into.",
			words.Metric(h.AUC), words.Metric(f.Tested.AUC))
	}
	// Under 300 events, the band widens as the slope's standard error does.
	widening := math.Sqrt(max(300/float64(events(f.binary, h.Rows, h.Bads)), 1))
	slope := words.Fixed(h.Slope, 2)
	if h.Slope < 1-0.2*widening {
		f.found.Add("calibration", "", "The holdout's calibration slope is %s: the predictions spread wider than the outcomes do.", slope)
	} else if h.Slope > 1+0.25*widening {
		f.found.Add("calibration", "", "The holdout's calibration slope is %s: the outcomes spread wider than the predictions do.", slope)
	}
	var low instances
	for _, g := range h.Grades {
		if g.Rows >= MinRows && g.P < 0.05/float64(len(h.Grades)) {
			low.add("", "%s (%s predicted, %s observed)", g.Name, words.Rate(g.Predicted), words.Rate(g.Observed))
		}
	}
	f.addAll("grades", "On the holdout it predicts significantly too few bads in its own score grade %s.", low)
}

// ofBacktest tells of a bad rate that would have been missed widely when live:
// it shows what a turn of the cycle does to such a model.
func (f *findings) ofBacktest() {
	const ratio = 1.25
	test, where := f.Backtest, "In the backtest"
	if f.Revision == 1 { // its folds waited for outcomes, as a backtest does
		test, where = f.Tested, "Over the folds"
	}
	if test == nil || !f.binary || Thin(f.binary, test.Slice) || test == f.Backtest && !HasUsableBacktest(f.Result) {
		return
	}
	if test.Low > test.Expected()*ratio || test.High < test.Expected()/ratio {
		f.found.Add("calibration", "", "%s it predicted a bad rate of %s, and %s was observed.",
			where, words.Rate(test.Predicted), words.Rate(test.Observed))
	}
}

// The codes of findings that a server adds to, since it knows the date and the earlier runs.
const (
	CodeStale  = "stale_holdout"
	CodeReused = "reused_holdout"
)

// staleMonths is how far a holdout may end before the latest month whose outcomes could be known.
const staleMonths = 6

// Stale makes a finding of a holdout that ends long before the latest month whose outcomes could be known.
func Stale(holdout *record.Evidence, latest table.Month) (_ notice.Notice, found bool) {
	if holdout == nil || holdout.To == 0 || latest-holdout.To <= staleMonths {
		return notice.Notice{}, false
	}
	return notice.Notice{Code: CodeStale, Message: fmt.Sprintf(
		"The holdout ends in %s, and outcomes could be known up to %s, so the model has not been tested on the latest %s.",
		holdout.To, latest, words.Count(int(latest-holdout.To), "month"))}, true
}

func (f *findings) ofGroups() {
	var missed instances
	for _, g := range slices.CompactFunc(Groupings(f.Result), func(a, b Grouping) bool { return a.Column == b.Column }) {
		for _, s := range g.Groups {
			if g.Miscalibrated(f.binary, s) {
				missed.add(g.Column, "%s %s (%s predicted, %s observed)", g.Column, s.Name,
					words.MeanOutcome(s.Predicted, f.binary), words.MeanOutcome(s.Observed, f.binary))
			}
		}
	}
	f.addAll("groups", "Its predictions miss significantly more than elsewhere for %s.", missed)
}

const (
	// minShare is the share under which a variable's faults hardly reach the
	// score, unless the model is so wide that all shares are small.
	minShare = 0.02
	highVIF  = 10
)

func (f *findings) ofVariables() {
	histories := map[string]record.History{}
	for _, h := range f.Stability.Variables {
		histories[h.Variable] = h
	}
	shifts := map[string]record.Index{}
	for _, s := range f.Drift.Variables {
		shifts[s.Variable] = s.Holdout
	}
	opposed := map[string]bool{}
	for j := range f.Model.Predictors {
		opposed[f.Model.Predictors[j].Name] = f.Model.Predictors[j].AgainstOwnTrend()
	}
	var against, flipped, rare, shifted, collinear instances
	for _, v := range f.Model.Explanation {
		if v.Share < min(minShare, 1/float64(len(f.Model.Explanation))) {
			continue
		}
		name := v.Variable
		h := histories[name]
		if h.SignFlips > 0 {
			flipped.add(name, "%s (%d of %d)", name, h.SignFlips, h.Folds)
		}
		if h.Frequency < 0.5 {
			rare.add(name, "%s (%s)", name, h.Tally())
		}
		if shifts[name].Level == metrics.Red {
			shifted.add(name, "%s (CSI %s)", name, words.Fixed(shifts[name].Value, 2))
		}
		if opposed[name] {
			against.add(name, "%s", name)
		}
		if v.VIF > highVIF {
			collinear.add(name, "%s (VIF %s)", name, words.Fixed(v.VIF, 0))
		}
	}
	f.addAll("against_trend", "Given the other variables, the points of %s run against the bad rates in the bins. "+
		"Be ready to explain that, or give it a sign.", against)
	f.addAll("sign_flips", "In folds, the outcome moves the opposite way with %s.", flipped)
	f.addAll("rarely_chosen", "Fewer than half of the folds chose %s.", rare)
	f.addAll("shifted", "The holdout differs much from the training rows in %s.", shifted)
	f.addAll("collinear", "Other variables nearly repeat %s, so read no effect of these alone.", collinear)
}
