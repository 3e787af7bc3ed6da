package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// trace is one term along a path of final fits.
type trace struct {
	*record.Term
	place    int               // among the coefficients
	entry    *record.Candidate // the first candidate in which it is not 0
	size     float64
	selected bool
}

// traces lists the terms that enter a path, in their order of entry.
func traces(r *record.Result, p path) []trace {
	var all []trace
	terms := r.Final.Terms
	for j := range terms {
		for _, c := range p {
			size := math.Abs(c.Final.Coefficients[j] * terms[j].SD)
			if size > 0 {
				all = append(all, trace{&terms[j], j, c, size, r.Chosen().Final.Coefficients[j] != 0})
				break
			}
		}
	}
	slices.SortFunc(all, func(a, b trace) int {
		return cmp.Or(a.entry.ID-b.entry.ID, cmp.Compare(b.size, a.size), a.place-b.place)
	})
	return all
}

// mostTraces keeps the chart of a wide model readable.
const mostTraces = 60

// coefficientPaths colours the leading selected terms by family, or else by variable.
func coefficientPaths(r *record.Result, all []trace) chart.Plot {
	plot := chart.Plot{Label: "Coefficient paths", Wide: true, X: lambdaAxis, Y: chart.Axis{Title: "Standardised coefficient", Include: []float64{0}}}
	colours := map[string]chart.Colour{}
	p := mainPath(r).drawn(r)
	var rest []chart.Series
	for _, t := range all[:min(len(all), mostTraces)] {
		group := cmp.Or(r.Spec.Features.Rule(t.Variable).Family, t.Variable)
		if _, has := colours[group]; !has && t.selected && len(colours) < len(chart.Palette) {
			colours[group] = chart.Palette[len(colours)]
		}
		s := chart.Series{Key: chart.Key{Name: group, Colour: colours[group]}, Tip: t.Name, Points: make([]chart.Point, 0, len(p))}
		for _, c := range p {
			s.Points = append(s.Points, chart.Point{X: c.Lambda, Y: c.Final.Coefficients[t.place] * t.SD})
		}
		switch {
		case !t.selected:
			s.Key = chart.Key{Name: "Not selected", Colour: chart.Grey}
			rest = append(rest, s)
		case s.Colour == "":
			s.Key = chart.Key{Name: "Other selected terms", Colour: chart.Slate}
			rest = append(rest, s)
		default:
			plot.Series = append(plot.Series, s)
		}
	}
	plot.Series = slices.Concat(rest, plot.Series, []chart.Series{choiceRule(r)})
	return plot
}

func pathsCaption(r *record.Result, all []trace) string {
	text := fmt.Sprintf("Fits to all development rows by %s.", pathName(mainPath(r)[0]))
	if len(all) > mostTraces {
		text += fmt.Sprintf(" The first %d of %s are drawn.", mostTraces, words.Count(len(all), "term"))
	}
	return text + signNote(r)
}

// signNote ends the caption of any coefficients that are shown as they were fitted.
func signNote(r *record.Result) string {
	if r.Spec.Features.Encoding == spec.WoE {
		return " WoE rises with safety, so its coefficients are negative."
	}
	if hasSteps(r) {
		return " A term with >= is the step up to that value, and one with = or :missing is a bin of its own."
	}
	return ""
}

// entrant is a variable where its first term enters a path.
type entrant struct {
	trace
	inModel bool
	next    bool // it enters at a weaker penalty than the selected one
}

// entrants follows the main path, or if that is ridge, which lets every term in at once, a sparse one.
func entrants(r *record.Result) (all []entrant) {
	sparse := slices.DeleteFunc(append([]path{mainPath(r)}, curves(r)...), func(p path) bool { return p[0].Alpha == 0 })
	if len(sparse) == 0 {
		return nil
	}
	seen := map[string]bool{}
	inModel := map[string]bool{}
	onPath := slices.Contains(sparse[0], r.Chosen())
	for _, name := range r.Selected.Variables {
		inModel[name] = true
	}
	for _, t := range traces(r, sparse[0]) {
		if name := t.Variable; !seen[name] {
			seen[name] = true
			all = append(all, entrant{t, inModel[name], !inModel[name] && (!onPath || t.entry.ID > r.Selected.Candidate)})
		}
	}
	return all
}

// The most variables that the order of entry lists: of the first to enter, and of those to come.
const mostEntered, mostNext = 15, 5

func entrySheet(r *record.Result, all []entrant) sheet {
	m := metrics.Named(r.Spec.Select.Metric)
	s := sheet{labels: 2, head: []string{"Variable", "In the model", "Enters at lambda", "Mean " + m.Label + " there"}}
	next := 0
	for i, e := range all {
		standing := "No"
		switch {
		case e.next && next < mostNext:
			standing, next = "Would come next", next+1
		case e.next || i >= mostEntered:
			continue
		case e.inModel:
			standing = "Yes"
		}
		name := fmt.Sprintf("%d. %s", i+1, e.Variable)
		if family := r.Spec.Features.Rule(e.Variable).Family; family != "" {
			name += " (" + family + ")"
		}
		s.add(false, name, standing, words.Digits(e.entry.Lambda, 3), score(m, e.entry.Standing.Mean))
		s.last().faint = !e.inModel
	}
	return s
}

func entryCaption(all []entrant) string {
	text := "As the penalty of " + pathName(all[0].entry) + " weakens."
	if len(all) > mostEntered {
		text += fmt.Sprintf(" Of %s, the first to enter and the next to come are listed.", words.Count(len(all), "variable"))
	}
	return text
}
