package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/notice"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
)

// notices splits a run's notices into those that a reader must see, which
// include every leak, and the rest of a long list. Each message names its predictor.
func notices(r *validation.Result) (first, rest []notice.Notice) {
	all, n := leaksFirst(r.Notices, noticeCode), min(len(r.Notices), 12)
	for i, n := range all {
		if !strings.Contains(n.Message, n.Column) && n.Column != r.Spec.Outcome.Column {
			all[i].Message = n.Column + ": " + n.Message
		}
	}
	for n < len(all) && all[n].Code == features.CodeLeak {
		n++
	}
	return all[:n], all[n:]
}

func leaksFirst[T any](items []T, code func(T) string) []T {
	leak := func(item T) bool { return code(item) == features.CodeLeak }
	leaks := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !leak(item) })
	return append(leaks, slices.DeleteFunc(slices.Clone(items), leak)...)
}

func noticeCode(n notice.Notice) string { return n.Code }

// Concerns is what a reader must look into, and the rest of a long list of notices.
func Concerns(r *validation.Result) (first, rest []notice.Notice) {
	first, rest = notices(r)
	return leaksFirst(append(worries(r), first...), noticeCode), rest
}

// topics names each kind of notice once, as its tag does. Every live book has
// immature months, so they are no topic.
func topics(notices []notice.Notice) string {
	var tags []string
	for _, n := range notices {
		if tag := words.Spaced(n.Code); tag != "immature" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return strings.Join(tags, ", ")
}

// worries gathers from the whole report what a careful reader would stop at,
// and that neither a gate nor a notice tells.
func worries(r *validation.Result) []notice.Notice {
	var found []notice.Notice
	for _, check := range []func(*validation.Result, worry){performanceWorries, foldWorries, groupWorries, variableWorries} {
		check(r, func(code, format string, names []string) {
			if len(names) > 0 {
				found = append(found, notice.Notice{Code: code, Message: fmt.Sprintf(format, words.List(names))})
			}
		})
	}
	return found
}

// worry tells of the names, if there are any, through a format with one verb.
type worry func(code, format string, names []string)

func performanceWorries(r *validation.Result, add worry) {
	h := r.Holdout
	if h == nil || isThin(r, h.Slice) {
		return
	}
	// The folds are an estimate too, so the two intervals must not even meet.
	if r.Tested != nil && h.AUCInterval.High < r.Tested.AUCInterval.Low {
		add("ranking", "It ranks the holdout significantly worse than the folds did: AUC %s.", []string{words.Metric(h.AUC) + " against " + words.Metric(r.Tested.AUC)})
	}
	// Under 300 events, the band widens as the slope's standard error does.
	events := either(r, min(h.Bads, h.Rows-h.Bads), h.Rows)
	widening, slope := math.Sqrt(max(300/float64(events), 1)), []string{words.Fixed(h.Slope, 2)}
	if h.Slope < 1-0.2*widening {
		add("calibration", "The holdout's calibration slope is %s: the predictions spread wider than the outcomes do.", slope)
	} else if h.Slope > 1+0.25*widening {
		add("calibration", "The holdout's calibration slope is %s: the outcomes spread wider than the predictions do.", slope)
	}
	var low []string
	for _, g := range h.Grades {
		if g.Rows >= leastRows && g.P < 0.05/float64(len(h.Grades)) {
			low = append(low, fmt.Sprintf("%s (%s predicted, %s observed)", g.Name, words.Rate(g.Predicted), words.Rate(g.Observed)))
		}
	}
	add("grades", "On the holdout it predicts significantly too few bads in its own score grade %s.", low)
}

// foldWorries tells of a bad rate that the folds missed widely, which no gate
// sees: it shows what a turn of the cycle does to such a model.
func foldWorries(r *validation.Result, add worry) {
	const ratio = 1.25
	t := r.Tested
	if t != nil && r.Spec.Outcome.Binary() && !isThin(r, t.Slice) && (t.Low > t.Predicted*ratio || t.High < t.Predicted/ratio) {
		add("calibration", "Over the folds it predicted a bad rate of %s was observed.", []string{words.Rate(t.Predicted) + ", and " + words.Rate(t.Observed)})
	}
}

func groupWorries(r *validation.Result, add worry) {
	all := slices.CompactFunc(groupings(r), func(a, b grouping) bool { return a.column == b.column })
	var strays []string
	for _, g := range all {
		for _, s := range g.groups {
			if g.strays(r, s) {
				strays = append(strays, fmt.Sprintf("%s %s (%s predicted, %s observed)", g.column, s.Name, level(r, s.Predicted), level(r, s.Observed)))
			}
		}
	}
	add("groups", "Its predictions miss significantly more than elsewhere for %s.", strays)
}

const (
	// leastShare is the share under which a variable's faults hardly reach the
	// score, unless the model is so wide that all shares are small.
	leastShare = 0.02
	highVIF    = 10
)

func variableWorries(r *validation.Result, add worry) {
	var flips, rare, shifted, inflated []string
	for _, v := range variables(r) {
		if v.Share < min(leastShare, 1/float64(len(r.Selected.Variables))) {
			continue
		}
		if v.history.SignFlips > 0 {
			flips = append(flips, fmt.Sprintf("%s (%d of %d)", v.Variable, v.history.SignFlips, v.history.Folds))
		}
		if v.history.Frequency < 0.5 {
			rare = append(rare, fmt.Sprintf("%s (%s)", v.Variable, Chosen(v.history)))
		}
		if v.drift.Level == metrics.Red {
			shifted = append(shifted, fmt.Sprintf("%s (CSI %s)", v.Variable, words.Fixed(v.drift.Value, 2)))
		}
		if v.VIF > highVIF {
			inflated = append(inflated, fmt.Sprintf("%s (VIF %s)", v.Variable, words.Fixed(v.VIF, 0)))
		}
	}
	add("sign_flips", "In folds, the outcome moves the opposite way with %s.", flips)
	add("rarely_chosen", "Fewer than half of the folds chose %s.", rare)
	add("shifted", "The holdout differs much from the training rows in %s.", shifted)
	add("collinear", "Other variables nearly repeat %s, so read no effect of these alone.", inflated)
}
