package report

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/validation"
	"github.com/ballast-risk/ballast/internal/words"
	"github.com/ballast-risk/ballast/web/chart"
)

func finalFit(r *validation.Result, c int) *validation.Fit { return &r.Fits[len(r.Fits)-1][c] }

// convergence draws the solvers that the spec chose by name, as many as there are colours.
func convergence(r *validation.Result) chart.Plot {
	plot := chart.Plot{Label: "Convergence", Wide: true, X: chart.Axis{Title: "Steps or epochs", Kind: chart.Count}, Y: chart.Axis{Title: "Objective"}}
	for _, p := range paths(r) {
		c := p.best(r)
		candidate, trace := r.Candidates[c], finalFit(r, c).Trace
		if candidate.Solver == spec.Auto || len(trace) == 0 || len(plot.Series) == len(chart.Palette) {
			continue
		}
		series := chart.Series{Key: chart.Key{Name: pathName(candidate), Colour: chart.Palette[len(plot.Series)]}, Mark: chart.Joined}
		for _, t := range trace {
			tip := fmt.Sprintf("Candidate %d by %s, step %d: %s", c+1, candidate.Solver, t.Step, words.Digits(t.Objective, 7))
			series.Points = append(series.Points, chart.Point{X: float64(t.Step), Y: t.Objective, Tip: tip})
		}
		plot.Series = append(plot.Series, series)
	}
	return plot
}

// standardErrors has a table for each unpenalised final fit.
func standardErrors(r *validation.Result) (tables []breakdown) {
	terms := r.Folds[len(r.Folds)-1].Terms
	for c := range r.Candidates {
		fit := finalFit(r, c)
		if fit.StandardErrors == nil {
			continue
		}
		s := sheet{Labels: 1, Head: []string{"Term", "Coefficient", "Standard error", "z", "p"}}
		for j, se := range fit.StandardErrors {
			name, b := "(intercept)", fit.Intercept
			if j > 0 {
				name, b = terms[j-1].Name, fit.Coefficients[j-1]
			}
			s.add(false, name, words.Digits(b, 4), words.Digits(se, 3), words.Fixed(b/se, 2), words.Fixed(2*distuv.UnitNormal.Survival(math.Abs(b/se)), 4))
		}
		tables = append(tables, breakdown{fmt.Sprintf("Standard errors of candidate %d, %s", c+1, pathName(r.Candidates[c])), s})
	}
	return tables
}
