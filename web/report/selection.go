package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/web/chart"
)

// path is the indexes of candidates that differ only in their falling lambda.
type path []int

func paths(r *validation.Result) []path {
	var all []path
	for c := range r.Candidates {
		if c == 0 || !follows(&r.Candidates[c], &r.Candidates[c-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], c)
	}
	return all
}

func follows(c, before *validation.Candidate) bool {
	return c.Entry == before.Entry && c.Alpha == before.Alpha && c.Lambda < before.Lambda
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

// mostPoints is more than the eye can tell apart along a curve.
const mostPoints = 120

// drawn thins a long path evenly. It keeps the ends, and the selected and best candidates.
func (p path) drawn(r *validation.Result) path {
	stride := (len(p) + mostPoints - 1) / mostPoints
	return slices.DeleteFunc(slices.Clone(p), func(c int) bool {
		return (c-p[0])%stride != 0 && c != p[len(p)-1] && c != selected(r) && c != r.Selected.Best-1
	})
}

var lambdaAxis = chart.Axis{Title: "Lambda (weaker penalty to the right)", Kind: chart.Falling}

func validationCurve(r *validation.Result) chart.Plot {
	m := validation.MetricNamed(r.Spec.Select.Metric)
	plot := chart.Plot{Label: "Validation curve", Wide: true, X: lambdaAxis, Y: chart.Axis{Title: "Mean " + m.Label + " over the folds"}}
	point := func(c int) chart.Point {
		s := &r.Standings[c]
		return chart.Point{X: r.Candidates[c].Lambda, Y: s.Mean, Tip: fmt.Sprintf("Candidate %d, %s: %s with %s", c+1, candidateName(r.Candidates[c]), score(m, s.Mean), words.Count(s.Variables, "variable"))}
	}
	others := chart.Palette[1:]
	main := mainPath(r)
	for i, p := range slices.DeleteFunc(leadingPaths(r), func(p path) bool { return len(p) < 2 || p[0] == main[0] }) {
		name := words.Capital(pathName(r.Candidates[p[0]]))
		s := chart.Series{Key: chart.Key{Name: name, Colour: others[i%len(others)]}, Mark: chart.Line, Tip: name}
		if i >= len(others) {
			s.Key = chart.Key{Name: "Other paths", Colour: chart.Grey}
		}
		for _, c := range p.drawn(r) {
			s.Points = append(s.Points, point(c))
		}
		plot.Series = append(plot.Series, s)
	}
	band := chart.Series{Key: chart.Key{Name: words.Capital(pathName(r.Candidates[main[0]])), Colour: chart.Blue}, Mark: chart.Band}
	for _, c := range main.drawn(r) {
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
	text := "The band is one standard error of the fold-by-fold difference from the best candidate."
	if r.Spec.Select.Rule == spec.OneSEUnpaired {
		text = "The band is one standard error of the mean."
	}
	if len(paths(r)) > mostMethods {
		text += " Only the best paths are drawn."
	}
	return text
}

func choiceRule(r *validation.Result) chart.Series {
	c := r.Candidates[selected(r)]
	s := chart.Series{Key: chart.Key{Name: "Selected lambda", Colour: chart.Ink}, Mark: chart.Rule, Tip: "Selected: " + candidateName(c)}
	if c.Lambda > 0 {
		s.Points = []chart.Point{{X: c.Lambda}}
	}
	return s
}

// mostMethods keeps the tables of a grid with many paths to a page.
const mostMethods = 30

// methods sets the best candidate of each path beside the selected one.
func methods(r *validation.Result) sheet {
	s := sheet{labels: 2, head: slices.Concat([]string{"Method", "Note", "Candidate", "Lambda", "Variables"}, scoreHeads(r), []string{"Sound fits"})}
	for _, p := range leadingPaths(r) {
		sound := 0
		for _, fits := range r.Fits {
			for _, c := range p {
				if fits[c].Status.Selectable() {
					sound++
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
				[]string{words.Capital(pathName(candidate)), standingNote(r, c), words.Whole(candidate.ID), words.Digits(finalLambda(r, c), 3), words.Whole(standing.Variables)},
				scoreCells(r, standing.Means), []string{words.Whole(sound) + " of " + words.Whole(len(p)*len(r.Fits))})...)
		}
	}
	return s
}

// leadingPaths keeps the best paths, the selected candidate's and the intercept-only model, in the grid's order.
func leadingPaths(r *validation.Result) []path {
	all := paths(r)
	if len(all) <= mostMethods {
		return all
	}
	bests := make(path, len(all))
	for i, p := range all {
		bests[i] = p.best(r)
	}
	slices.SortStableFunc(bests, byStanding(r))
	kept := slices.Concat(bests[:mostMethods-2], path{selected(r), len(r.Candidates) - 1})
	return slices.DeleteFunc(all, func(p path) bool {
		return !slices.ContainsFunc(kept, func(c int) bool { return p[0] <= c && c <= p[len(p)-1] })
	})
}

func methodsCaption(r *validation.Result) string {
	text := "The best candidate of each method, by its means over the same folds."
	if n := len(paths(r)); n > mostMethods {
		text += fmt.Sprintf(" These are the best of %s; fits.csv has them all.", words.Whole(n))
	}
	return text
}

// best is the path's best candidate, an eligible one if there is any.
func (p path) best(r *validation.Result) int { return slices.MinFunc(p, byStanding(r)) }

// byStanding puts eligible candidates first, and those with no mean last.
func byStanding(r *validation.Result) func(a, b int) int {
	return func(a, b int) int {
		x, y := &r.Standings[a], &r.Standings[b]
		return cmp.Or(min(len(x.Ineligible), 1)-min(len(y.Ineligible), 1), cmp.Compare(-y.Gap, -x.Gap))
	}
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
