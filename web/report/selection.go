package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// path is the indexes of candidates that differ only in their falling lambda.
type path []int

func paths(r *validation.Result) []path {
	var all []path
	for c, candidate := range r.Candidates {
		if c == 0 || pathName(candidate) != pathName(r.Candidates[c-1]) || !(candidate.Lambda < r.Candidates[c-1].Lambda) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], c)
	}
	return all
}

// curves leaves out the paths of one candidate, which have nothing to draw.
func curves(r *validation.Result) []path {
	return slices.DeleteFunc(paths(r), func(p path) bool { return len(p) < 2 })
}

// mainPath is the selected candidate's, or failing that the first.
func mainPath(r *validation.Result) path {
	all := curves(r)
	return all[max(0, slices.IndexFunc(all, func(p path) bool { return slices.Contains(p, selected(r)) }))]
}

var lambdaAxis = chart.Axis{Title: "Lambda (weaker penalty to the right)", Kind: chart.Falling}

func validationCurve(r *validation.Result) chart.Plot {
	m := validation.MetricNamed(r.Spec.Select.Metric)
	plot := chart.Plot{Label: "Validation curve", Wide: true, X: lambdaAxis, Y: chart.Axis{Title: "Mean " + m.Label + " over the folds"}}
	point := func(c int) chart.Point {
		s := r.Standings[c]
		return chart.Point{X: r.Candidates[c].Lambda, Y: s.Mean, Tip: fmt.Sprintf("Candidate %d, %s: %s with %s", c+1, candidateName(r.Candidates[c]), score(m, s.Mean), words.Count(s.Variables, "variable"))}
	}
	others := chart.Palette[1:]
	main := mainPath(r)
	for i, p := range slices.DeleteFunc(curves(r), func(p path) bool { return p[0] == main[0] }) {
		name := capital(pathName(r.Candidates[p[0]]))
		s := chart.Series{Key: chart.Key{Name: name, Colour: others[i%len(others)]}, Mark: chart.Line, Tip: name}
		if i >= len(others) {
			s.Key = chart.Key{Name: "Other paths", Colour: chart.Grey}
		}
		for _, c := range p {
			s.Points = append(s.Points, point(c))
		}
		plot.Series = append(plot.Series, s)
	}
	band := chart.Series{Key: chart.Key{Name: capital(pathName(r.Candidates[main[0]])), Colour: chart.Blue}, Mark: chart.Band}
	for _, c := range main {
		p, margin := point(c), r.Standings[c].GapSE
		if r.Spec.Select.Rule == spec.OneSEUnpaired {
			margin = r.Standings[c].SE
		}
		p.Low, p.High = p.Y-margin, p.Y+margin
		band.Points = append(band.Points, p)
	}
	plot.Series = append(plot.Series, band, choiceRule(r))
	if best := r.Selected.Best - 1; best >= 0 && r.Candidates[best].Lambda > 0 {
		plot.Series = append(plot.Series, chart.Series{Key: chart.Key{Name: "Best eligible mean", Colour: chart.Ink}, Mark: chart.Dots, Points: []chart.Point{point(best)}})
	}
	return plot
}

func curveCaption(r *validation.Result) string {
	if r.Spec.Select.Rule == spec.OneSEUnpaired {
		return "The band is one standard error of the mean."
	}
	return "The band is one standard error of the fold-by-fold difference from the best candidate."
}

func choiceRule(r *validation.Result) chart.Series {
	c := r.Candidates[selected(r)]
	s := chart.Series{Key: chart.Key{Name: "Selected lambda", Colour: chart.Ink}, Mark: chart.Rule, Tip: "Selected: " + candidateName(c)}
	if c.Lambda > 0 {
		s.Points = []chart.Point{{X: c.Lambda}}
	}
	return s
}

// methods sets the best candidate of each path beside the selected one.
func methods(r *validation.Result) sheet {
	s := sheet{Labels: 2, Head: slices.Concat([]string{"Method", "Note", "Candidate", "Lambda", "Variables"}, scoreHeads(r), []string{"Converged"})}
	for _, p := range paths(r) {
		converged := 0
		for _, fits := range r.Fits {
			for _, c := range p {
				if fits[c].Status.Selectable() {
					converged++
				}
			}
		}
		best := p.best(r)
		for _, c := range p {
			if c != best && c != selected(r) {
				continue
			}
			candidate, standing := r.Candidates[c], r.Standings[c]
			s.add(c == selected(r), slices.Concat(
				[]string{capital(pathName(candidate)), standingNote(r, c), words.Whole(candidate.ID), words.Digits(candidate.Lambda*finalFit(r, c).Scale, 3), words.Whole(standing.Variables)},
				scoreCells(r, standing.Means), []string{words.Whole(converged) + " of " + words.Whole(len(p)*len(r.Fits))})...)
		}
	}
	return s
}

// best is the path's best candidate, an eligible one if there is any.
func (p path) best(r *validation.Result) int {
	return slices.MinFunc(p, func(a, b int) int {
		x, y := r.Standings[a], r.Standings[b]
		return cmp.Or(cmp.Compare(min(len(x.Ineligible), 1), min(len(y.Ineligible), 1)), cmp.Compare(x.Gap, y.Gap))
	})
}

func standingNote(r *validation.Result, c int) string {
	switch {
	case c == selected(r):
		return "Selected"
	case c == r.Selected.Best-1:
		return "Best"
	case r.Standings[c].Ineligible != "" && r.Candidates[c].Method != validation.InterceptOnly:
		return "Not eligible: " + r.Standings[c].Ineligible
	}
	return ""
}

// trace is one term along a path of final fits.
type trace struct {
	validation.Term
	entry    int // the first step at which it is not 0
	size     float64
	selected bool
	points   []chart.Point
}

// traces lists the terms that enter the main path, in their order of entry.
func traces(r *validation.Result) []trace {
	final, p := len(r.Folds)-1, mainPath(r)
	var all []trace
	for j, term := range r.Folds[final].Terms {
		t := trace{Term: term, selected: r.Fits[final][selected(r)].Coefficients[j] != 0, points: make([]chart.Point, len(p))}
		for step, c := range p {
			b := r.Fits[final][c].Coefficients[j] * term.SD
			if t.points[step] = (chart.Point{X: r.Candidates[c].Lambda, Y: b}); t.size == 0 {
				t.entry, t.size = step, math.Abs(b)
			}
		}
		if t.size > 0 {
			all = append(all, t)
		}
	}
	slices.SortStableFunc(all, func(a, b trace) int { return cmp.Or(a.entry-b.entry, cmp.Compare(b.size, a.size)) })
	return all
}

// mostTraces keeps the chart of a wide model readable.
const mostTraces = 60

// coefficientPaths colours the leading selected terms by family, or else by variable.
func coefficientPaths(r *validation.Result, all []trace) chart.Plot {
	plot := chart.Plot{Label: "Coefficient paths", Wide: true, X: lambdaAxis, Y: chart.Axis{Title: "Standardised coefficient", Include: []float64{0}}}
	colours := map[string]chart.Colour{}
	var rest []chart.Series
	for _, t := range all[:min(len(all), mostTraces)] {
		group := cmp.Or(r.Spec.Features.Rule(t.Variable).Family, t.Variable)
		if _, has := colours[group]; !has && t.selected && len(colours) < len(chart.Palette) {
			colours[group] = chart.Palette[len(colours)]
		}
		s := chart.Series{Key: chart.Key{Name: group, Colour: colours[group]}, Tip: t.Name, Points: t.points}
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

func pathsCaption(r *validation.Result, all []trace) string {
	text := fmt.Sprintf("Fits to all development rows by %s.", pathName(r.Candidates[mainPath(r)[0]]))
	if len(all) > mostTraces {
		text += fmt.Sprintf(" The first %d of %s are drawn.", mostTraces, words.Count(len(all), "term"))
	}
	if r.Spec.Features.Encoding == spec.WoE {
		text += " WoE rises with safety, so its coefficients are negative."
	}
	if r.Candidates[mainPath(r)[0]].Alpha == 0 {
		return text // ridge lets every term in at once
	}
	seen, inModel := map[string]bool{}, map[string]bool{}
	for _, name := range r.Selected.Variables {
		inModel[name] = true
	}
	var entered, next []string
	for _, t := range all {
		if seen[t.Variable] {
			continue
		}
		if seen[t.Variable] = true; inModel[t.Variable] {
			entered = append(entered, t.Variable)
		} else {
			next = append(next, t.Variable)
		}
	}
	if len(entered) > 0 {
		text += " In order of entry: " + words.List(entered) + "."
	}
	if len(next) > 0 {
		text += " Next would come " + words.List(next[:min(len(next), 3)]) + "."
	}
	return text
}
