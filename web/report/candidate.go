package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

func candidateFacts(r *record.Result, c *record.Candidate) []Fact {
	s, fit := c.Standing, c.Final
	lead := leadMetric(r)
	judged := metrics.Named(r.Spec.Select.Metric)
	facts := []Fact{{lead.Label + " over folds", score(lead, lead.Of(s.Means)), "mean of " + words.Count(r.Selected.Folds, "fold")}}
	if judged.Name != lead.Name {
		facts = append(facts, Fact{words.Capital(judged.Label), score(judged, s.Mean), "what selection judged"})
	}
	facts = append(facts,
		Fact{"Behind the best", words.Fixed(errorsBehind(s), 1), "standard errors"},
		Fact{"Variables", words.Whole(s.Variables), "in its final fit"})
	// Sound trees have no optimum to have reached.
	if c.Method == spec.Trees && fit.Selectable {
		return facts
	}
	return append(facts, Fact{"Final fit", words.Capital(words.Spaced(fit.Status)), "KKT " + words.Digits(fit.KKT, 2)})
}

// besideSelected charts a candidate's score in each fold.
func besideSelected(r *record.Result, c *record.Candidate) chart.Plot {
	m := leadMetric(r)
	plot := chart.Plot{Label: m.Label + " by fold", Wide: true, X: chart.Axis{Title: "Fold", Kind: chart.Count}, Y: scoreAxis(m)}
	add := func(key chart.Key, c *record.Candidate) {
		s := chart.Series{Key: key, Mark: chart.Joined}
		for k, f := range r.Folds {
			v := m.Of(c.Folds[k].Test)
			s.Points = append(s.Points, chart.Point{X: float64(k + 1), Y: v, Tip: foldName(r, f) + ": " + score(m, v)})
		}
		plot.Series = append(plot.Series, s)
	}
	if c != r.Chosen() {
		add(chart.Key{Name: "The selected candidate", Colour: chart.Slate}, r.Chosen())
	}
	add(chart.Key{Name: fmt.Sprint("Candidate ", c.ID), Colour: chart.Blue}, c)
	return plot
}

// coefficients lists the intercept of a final fit and up to so many of its terms, the strongest first.
func coefficients(r *record.Result, c *record.Candidate, most int) sheet {
	terms, fit := r.Final.Terms, c.Final
	s := sheet{labels: 1, head: []string{"Term", "Coefficient", "Standardised"}}
	if fit.StandardErrors != nil {
		s.head = append(s.head, "Standard error", "z", "p")
	}
	add := func(name string, b, standardised, se float64) {
		cells := []string{name, words.Digits(b, 4), words.Digits(standardised, 3)}
		if fit.StandardErrors != nil {
			cells = append(cells, words.Digits(se, 3), words.Fixed(b/se, 2), pValue(2*distuv.UnitNormal.Survival(math.Abs(b/se))))
		}
		s.add(false, cells...)
	}
	var used []int
	for j, b := range fit.Coefficients {
		if b != 0 {
			used = append(used, j)
		}
	}
	effect := func(j int) float64 { return fit.Coefficients[j] * terms[j].SD }
	slices.SortStableFunc(used, func(i, j int) int { return cmp.Compare(math.Abs(effect(j)), math.Abs(effect(i))) })
	errors := cmp.Or(fit.StandardErrors, &record.StandardErrors{Coefficients: make([]float64, len(terms))})
	add("(intercept)", fit.Intercept, math.NaN(), errors.Intercept)
	for _, j := range used[:min(len(used), most)] {
		add(terms[j].Name, fit.Coefficients[j], effect(j), errors.Coefficients[j])
	}
	if len(used) > most {
		s.add(false, words.Count(len(used)-most, "more term")+" in coefficients.csv")
	}
	return s
}
