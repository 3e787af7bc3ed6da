package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// path is candidates that differ only in their falling lambda.
type path []*record.Candidate

func paths(r *record.Result) []path {
	var all []path
	for i, c := range r.Candidates {
		if i == 0 || !follows(c, r.Candidates[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], c)
	}
	return all
}

func follows(c, before *record.Candidate) bool {
	return c.Entry == before.Entry && c.Alpha == before.Alpha && c.Lambda < before.Lambda
}

// curves leaves out the paths of one candidate, which have nothing to draw.
func curves(r *record.Result) []path {
	return slices.DeleteFunc(paths(r), func(p path) bool { return len(p) < 2 })
}

// mainPath is the selected candidate's, or failing that the first.
func mainPath(r *record.Result) path {
	all := curves(r)
	return all[max(0, slices.IndexFunc(all, func(p path) bool { return slices.Contains(p, r.Chosen()) }))]
}

// mostPoints is more than the eye can tell apart along a curve.
const mostPoints = 120

// drawn thins a long path evenly. It keeps the ends, and the selected and best candidates.
func (p path) drawn(r *record.Result) path {
	stride := (len(p) + mostPoints - 1) / mostPoints
	return slices.DeleteFunc(slices.Clone(p), func(c *record.Candidate) bool {
		return (c.ID-p[0].ID)%stride != 0 && c != p[len(p)-1] && c != r.Chosen() && c.ID != r.Selected.Best
	})
}

var lambdaAxis = chart.Axis{Title: "Lambda (weaker penalty to the right)", Kind: chart.Falling}

func validationCurve(r *record.Result) chart.Plot {
	m := metrics.Named(r.Spec.Select.Metric)
	plot := chart.Plot{Label: "Validation curve", Wide: true, X: lambdaAxis, Y: chart.Axis{Title: "Mean " + m.Label + " over the folds"}}
	point := func(c *record.Candidate) chart.Point {
		s := c.Standing
		return chart.Point{X: c.Lambda, Y: s.Mean, Tip: fmt.Sprintf("Candidate %d, %s: %s with %s", c.ID, candidateName(c), score(m, s.Mean), words.Count(s.Variables, "variable"))}
	}
	others := chart.Palette[1:]
	main := mainPath(r)
	for i, p := range slices.DeleteFunc(leadingPaths(r), func(p path) bool { return len(p) < 2 || p[0] == main[0] }) {
		name := words.Capital(pathName(p[0]))
		s := chart.Series{Key: chart.Key{Name: name, Colour: others[i%len(others)]}, Mark: chart.Line, Tip: name}
		if i >= len(others) {
			s.Key = chart.Key{Name: "Other paths", Colour: chart.Grey}
		}
		for _, c := range p.drawn(r) {
			s.Points = append(s.Points, point(c))
		}
		plot.Series = append(plot.Series, s)
	}
	band := chart.Series{Key: chart.Key{Name: words.Capital(pathName(main[0])), Colour: chart.Blue}, Mark: chart.Band}
	for _, c := range main.drawn(r) {
		p, margin := point(c), c.Standing.GapSE
		if r.Spec.Select.Rule == spec.OneSEUnpaired {
			margin = c.Standing.SE
		}
		p.Low, p.High = p.Y-margin, p.Y+margin
		band.Points = append(band.Points, p)
	}
	plot.Series = append(plot.Series, band, choiceRule(r))
	if best := r.Candidate(r.Selected.Best); best != nil && best.Lambda > 0 {
		plot.Series = append(plot.Series, chart.Series{Key: chart.Key{Name: "Best eligible mean", Colour: chart.Ink}, Mark: chart.Dots, Points: []chart.Point{point(best)}})
	}
	return plot
}

func curveCaption(r *record.Result) string {
	text := "The band is one standard error of the fold-by-fold difference from the best candidate."
	if r.Spec.Select.Rule == spec.OneSEUnpaired {
		text = "The band is one standard error of the mean."
	}
	if len(paths(r)) > mostMethods {
		text += " Only the best paths are drawn."
	}
	return text
}

func choiceRule(r *record.Result) chart.Series {
	c := r.Chosen()
	s := chart.Series{Key: chart.Key{Name: "Selected lambda", Colour: chart.Ink}, Mark: chart.Rule, Tip: "Selected: " + candidateName(c)}
	if c.Lambda > 0 {
		s.Points = []chart.Point{{X: c.Lambda}}
	}
	return s
}

// mostMethods keeps the tables of a grid with many paths to a page.
const mostMethods = 30

// methods sets the best candidate of each path beside the selected one.
func methods(r *record.Result) sheet {
	s := sheet{labels: 2, head: slices.Concat([]string{"Method", "Note", "Candidate", "Lambda", "Variables"}, scoreHeads(r), []string{"Sound fits"})}
	for _, p := range leadingPaths(r) {
		sound, fits := p.soundFits()
		best := p.best()
		for _, c := range p {
			if c != best && c != r.Chosen() {
				continue
			}
			s.add(c == r.Chosen(), slices.Concat(
				[]string{words.Capital(pathName(c)), standingNote(r, c), words.Whole(c.ID), words.Digits(c.FinalLambda(), 3), words.Whole(c.Standing.Variables)},
				scoreCells(r, c.Standing.Means), []string{words.Whole(sound) + " of " + words.Whole(fits)})...)
		}
	}
	return s
}

// leadingPaths keeps the best paths, the selected candidate's and the intercept-only model, in the grid's order.
func leadingPaths(r *record.Result) []path {
	all := paths(r)
	if len(all) <= mostMethods {
		return all
	}
	bests := make(path, len(all))
	for i, p := range all {
		bests[i] = p.best()
	}
	slices.SortStableFunc(bests, byStanding)
	kept := slices.Concat(bests[:mostMethods-2], path{r.Chosen()})
	isKept := func(c *record.Candidate) bool { return c.Method == record.InterceptOnly || slices.Contains(kept, c) }
	return slices.DeleteFunc(all, func(p path) bool { return !slices.ContainsFunc(p, isKept) })
}

// soundFits counts the path's fits that ended well, and all of them.
func (p path) soundFits() (sound, all int) {
	for _, c := range p {
		for _, fit := range append(slices.Clone(c.Folds), c.Final) {
			all++
			if fit.Selectable {
				sound++
			}
		}
	}
	return sound, all
}

func methodsCaption(r *record.Result) string {
	text := "The best candidate of each method, by its means over the same folds."
	if n := len(paths(r)); n > mostMethods {
		text += fmt.Sprintf(" These are the best of %s; fits.csv has them all.", words.Whole(n))
	}
	return text
}

// best is the path's best candidate, an eligible one if there is any.
func (p path) best() *record.Candidate { return slices.MinFunc(p, byStanding) }

// byStanding puts eligible candidates first, and those with no mean last.
func byStanding(a, b *record.Candidate) int {
	x, y := &a.Standing, &b.Standing
	return cmp.Or(min(len(x.Ineligible), 1)-min(len(y.Ineligible), 1), cmp.Compare(-y.Gap, -x.Gap))
}

func standingNote(r *record.Result, c *record.Candidate) string {
	switch {
	case c == r.Chosen():
		return "Selected"
	case c.ID == r.Selected.Best:
		return "Best"
	case c.Standing.Ineligible != "" && c.Method != record.InterceptOnly:
		return "Not eligible: " + c.Standing.Ineligible
	}
	return ""
}
