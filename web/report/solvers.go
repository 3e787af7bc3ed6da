package report

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/words"
	"github.com/ballast-risk/ballast/web/chart"
)

// traced lists the best candidate of each path whose solver the spec chose by name.
func traced(r *record.Result) (candidates []*record.Candidate) {
	for _, p := range paths(r) {
		if c := p.best(); c.Solver != spec.Auto && len(c.Final.Trace) > 0 {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

const convergenceCaption = "How far the objective is above the lowest that the solver reached, in the final fit. " +
	"Newton and gradient solvers start from the last fold's fit; stochastic ones start afresh, and count epochs."

// convergence draws as many of the candidates as it can tell apart. Objectives
// differ with the penalty, so each is measured from its own lowest.
func convergence(candidates ...*record.Candidate) chart.Plot {
	plot := chart.Plot{Label: "Convergence", Wide: true, X: chart.Axis{Title: "Steps or epochs", Kind: chart.Log}, Y: chart.Axis{Title: "Objective still to lose", Kind: chart.Log}}
	colours := len(chart.Palette)
	for _, c := range candidates {
		n, trace, lowest := len(plot.Series), c.Final.Trace, math.Inf(1)
		s := chart.Series{Key: chart.Key{Name: solverName(c), Colour: chart.Palette[n%colours]}}
		s.Tip = s.Name
		if n >= colours {
			s.Mark = chart.Dashed
		}
		for _, t := range trace {
			if t.Objective < lowest {
				lowest = t.Objective
			}
		}
		for _, t := range trace {
			// What is left below this is rounding.
			if left := t.Objective - lowest; t.Step > 0 && left > 1e-12*math.Abs(lowest) {
				s.Points = append(s.Points, chart.Point{X: float64(t.Step), Y: left})
			}
		}
		if len(s.Points) > 1 && n < 2*colours {
			plot.Series = append(plot.Series, s)
		}
	}
	return plot
}

// solverName is pathName, with the solver even where it tells nothing apart.
func solverName(c *record.Candidate) string {
	named := *c
	if setting := "solver " + c.Solver; !slices.Contains(c.Settings, setting) {
		named.Settings = slices.Concat([]string{setting}, c.Settings)
	}
	return words.Capital(pathName(&named))
}

func solverSheet(r *record.Result, candidates []*record.Candidate) sheet {
	s := sheet{labels: 2, head: []string{"Method", "Status", "Candidate", "Lambda", "Steps or epochs", "Objective", "KKT"}}
	for _, c := range candidates[:min(len(candidates), mostMethods)] {
		fit := c.Final
		end := fit.Trace[len(fit.Trace)-1]
		s.add(c == r.Chosen(), solverName(c), words.Spaced(fit.Status), words.Whole(c.ID), words.Digits(c.FinalLambda(), 3),
			words.Whole(end.Step), words.Digits(end.Objective, 6), words.Digits(fit.KKT, 2))
	}
	return s
}

// withErrors lists the model if it has standard errors, and the first few other candidates that do.
func withErrors(r *record.Result) (candidates []*record.Candidate) {
	for _, c := range r.Candidates {
		if c.Final.StandardErrors != nil && (c == r.Chosen() || len(candidates) < 3) {
			candidates = append(candidates, c)
		}
	}
	return candidates
}
