package report

import (
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

func isThin(r *record.Result, s record.Slice) bool { return evidence.Thin(r.Spec.Outcome.Binary(), s) }

func thinName(r *record.Result) string {
	return either(r, fmt.Sprintf("under %d bads or goods", evidence.MinEvents), fmt.Sprintf("under %d rows", evidence.MinRows))
}

// grouping is one test's results by the values of a column, under that test's name and colour.
type grouping struct {
	chart.Key
	evidence.Grouping
}

func groupings(r *record.Result) (all []grouping) {
	keys := map[*record.Evidence]chart.Key{}
	for _, t := range tests(r) {
		keys[t.Evidence] = t.Key
	}
	for _, g := range evidence.Groupings(r) {
		all = append(all, grouping{keys[g.Test], g})
	}
	return all
}

func (t test) byMonth() grouping {
	return grouping{t.Key, evidence.Grouping{Test: t.Evidence, Column: "month", Groups: t.Months}}
}

func (g grouping) sheet(r *record.Result) sheet {
	s := sheet{labels: 1, head: sliceHeads(r, g.Column)}
	for _, group := range g.Groups {
		s.add(g.Miscalibrated(r.Spec.Outcome.Binary(), group), sliceCells(r, group.Name, group)...)
		s.last().faint = isThin(r, group)
	}
	return s
}

// mostGroups keeps a chart of fifty states to half a page.
const mostGroups = 16

// pictures charts the largest groups that are not thin, in their own order.
func (g grouping) pictures(r *record.Result) (quality, levels chart.Spans) {
	shown := slices.DeleteFunc(slices.Clone(g.Groups), func(s record.Slice) bool { return isThin(r, s) })
	if len(shown) > mostGroups {
		slices.SortStableFunc(shown, func(a, b record.Slice) int { return b.Rows - a.Rows })
		shown = shown[:mostGroups]
	}
	m := leadMetric(r)
	quality = chart.Spans{Label: m.Label + " by " + g.Column, Half: true, X: scoreAxis(m)}
	levels = chart.Spans{Label: "Predicted and observed by " + g.Column, Half: true, X: levelAxis(r, words.Capital(levelName(r)))}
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

func (g grouping) caption(r *record.Result, shown int) string {
	text := either(r, "With 95% intervals.", "Against each group's own mean.")
	if shown < len(g.Groups) {
		text += fmt.Sprintf(" The table adds %s.", words.Count(len(g.Groups)-shown, "smaller group"))
	}
	return text
}
