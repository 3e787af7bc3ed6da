package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/web/chart"
)

// A group is thin with fewer rows of either class, or of a numeric outcome, than
// these. Even its intervals are then unsound: two bads can give a narrow one.
const leastEvents, leastRows = 10, 30

func isThin(r *validation.Result, s validation.Slice) bool {
	return either(r, min(s.Bads, s.Rows-s.Bads) < leastEvents, s.Rows < leastRows)
}

func thinName(r *validation.Result) string {
	return either(r, fmt.Sprintf("under %d bads or goods", leastEvents), fmt.Sprintf("under %d rows", leastRows))
}

// grouping is one test's results by the values of a column.
type grouping struct {
	test
	column string
	groups []validation.Slice
}

// groupings lists the regions and then each audit column, under each test. The
// first of a column is the one to chart: the holdout, unless the folds left regions out.
func groupings(r *validation.Result) (all []grouping) {
	for _, t := range tests(r) {
		if len(t.Regions) > 0 {
			all = append(all, grouping{t, r.Spec.Columns.Region, t.Regions})
		}
	}
	if r.Spec.Validation.Scheme == spec.LeaveRegionOut {
		slices.Reverse(all)
	}
	for i, column := range r.Spec.Columns.Audit {
		for _, t := range tests(r) {
			all = append(all, grouping{t, column, t.Audit[i].Groups})
		}
	}
	return all
}

// strays says whether a group's outcomes differ from its predictions by more
// than the whole's do, at 5% over all the groups by Bonferroni's rule.
func (g grouping) strays(r *validation.Result, s validation.Slice) bool {
	expected := either(r, s.Predicted*g.Observed/g.Predicted, s.Predicted+g.Observed-g.Predicted)
	reach := s.Observed - s.Low
	if expected > s.Observed {
		reach = s.High - s.Observed
	}
	widening := distuv.UnitNormal.Quantile(0.025/float64(len(g.groups))) / distuv.UnitNormal.Quantile(0.025)
	return !isThin(r, s) && math.Abs(s.Observed-expected) > widening*reach
}

func (g grouping) sheet(r *validation.Result) sheet {
	s := sheet{labels: 1, head: sliceHeads(r, g.column)}
	for _, group := range g.groups {
		s.add(g.strays(r, group), sliceCells(r, group.Name, group)...)
		s.last().faint = isThin(r, group)
	}
	return s
}

// mostGroups keeps a chart of fifty states to half a page.
const mostGroups = 16

// pictures charts the largest groups that are not thin, in their own order.
func (g grouping) pictures(r *validation.Result) (quality, levels chart.Spans) {
	shown := slices.DeleteFunc(slices.Clone(g.groups), func(s validation.Slice) bool { return isThin(r, s) })
	if len(shown) > mostGroups {
		slices.SortStableFunc(shown, func(a, b validation.Slice) int { return b.Rows - a.Rows })
		shown = shown[:mostGroups]
	}
	m := leadMetric(r)
	quality = chart.Spans{Label: m.Label + " by " + g.column, Half: true, X: scoreAxis(m)}
	levels = chart.Spans{Label: "Predicted and observed by " + g.column, Half: true, X: levelAxis(r, words.Capital(levelName(r)))}
	for _, s := range shown {
		dot := scorePoint(m, s)
		dot.X = dot.Y
		quality.Rows = append(quality.Rows, chart.Row{Name: s.Name, Note: words.Count(s.Rows, "row"), Dots: []chart.Dot{{Key: g.Key, Point: dot}}})
		levels.Rows = append(levels.Rows, chart.Row{Name: s.Name, Note: either(r, words.Count(s.Bads, "bad"), ""), Dots: []chart.Dot{
			{Key: chart.Key{Name: "Observed", Colour: g.Colour}, Point: chart.Point{X: s.Observed, Low: s.Low, High: s.High, Tip: levelTip(r, s)}},
			{Key: predicted, Point: chart.Point{X: s.Predicted, Tip: levelTip(r, s)}},
		}})
	}
	return quality, levels
}

func (g grouping) caption(r *validation.Result, shown int) string {
	text := either(r, "With 95% intervals.", "Against each group's own mean.")
	if shown < len(g.groups) {
		text += fmt.Sprintf(" The table adds %s.", words.Count(len(g.groups)-shown, "smaller group"))
	}
	return text
}
