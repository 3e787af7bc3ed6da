package validation

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/evidence"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// These bound the work on fairness. Variables are taken by their share, the largest first.
const (
	proxyRows      = 20_000
	proxyVariables = 50
	mostDropped    = 15
	mostNear       = 30 // of the grid's candidates within one standard error
	mostFar        = 10 // of the others, which only fill out the picture
)

// clearGain is the least rise in the worst approval ratio that counts as better.
const clearGain = 0.02

// testFairness compares the audit groups' approvals on the holdout. Proxies need no outcomes, so any row counts for them.
func (in input) testFairness(r *Result, holdout evidence.Input) {
	r.Fairness = evidence.Fairness(holdout)
	if r.Fairness == nil {
		return
	}
	rows := features.Spread(in.plan.Included, proxyRows)
	variables := []*table.Column{table.NewNumbers("", table.Gather(r.Scores.Model, rows))}
	variables = append(variables, in.columnsOf(r.Selected.Variables[:min(len(r.Selected.Variables), proxyVariables)], rows)...)
	r.Fairness.Proxies = evidence.Proxies(variables, in.columnsOf(in.spec.Columns.Audit, rows), table.Gather(in.plan.W, rows))
}

// search looks for a fit that is about as accurate as the selected one, and treats the audit groups more
// alike. It comes after the selection and changes nothing of the model, and it never sees the holdout.
type search struct {
	input
	grid     *train.Grid
	folds    []int // those that selection compared
	selected *train.Trial
	trials   []*train.Trial
	found    []record.Alternative // by trials
}

func (in input) searchAlternatives(ctx context.Context, r *Result, grid *train.Grid) error {
	if r.Fairness == nil || len(r.Selected.Variables) == 0 || r.Selected.Folds < 2 {
		return nil
	}
	s := &search{input: in, grid: grid, selected: grid.Candidates[r.Selected.Candidate-1]}
	for k, fold := range r.Folds {
		if fold.Compared {
			s.folds = append(s.folds, k)
		}
	}
	s.add(s.selected, s.selected.ID, "")
	s.addGrid(r.Result)
	if err := s.addDropped(ctx, r.Result); err != nil {
		return err
	}
	s.measureDisparities()
	if !math.IsNaN(s.found[0].Ratio) {
		r.Fairness.Alternatives = s.found
		r.Findings = evidence.Findings(r.Result)
	}
	return nil
}

// accuracy compares a trial with the selected one, fold by fold. The margin is that of the spec's rule.
func (s *search) accuracy(t *train.Trial) (a record.Alternative) {
	metric := metrics.Named(s.spec.Select.Metric)
	var theirs, ours, gaps []float64
	for _, k := range s.folds {
		value, selected := metric.At(&t.Folds[k].Test), metric.At(&s.selected.Folds[k].Test)
		if !t.Folds[k].Status.Selectable() {
			value = math.NaN()
		}
		theirs = append(theirs, value)
		ours = append(ours, selected)
		gaps = append(gaps, metric.Shortfall(value, selected))
	}
	a.Mean = floats.Sum(theirs) / float64(len(theirs))
	a.Gap, a.GapSE = metrics.MeanAndError(gaps)
	if s.spec.Select.Rule == spec.OneSEUnpaired {
		_, a.GapSE = metrics.MeanAndError(ours)
	}
	return a
}

// add passes over a trial that has failed in some fold.
func (s *search) add(t *train.Trial, candidate int, without string) {
	a := s.accuracy(t)
	a.Candidate, a.Without = candidate, without
	if metrics.Finite(a.Mean) {
		s.trials = append(s.trials, t)
		s.found = append(s.found, a)
	}
}

// addGrid adds an even spread of the candidates that could have been selected.
func (s *search) addGrid(r *record.Result) {
	var near, far []int32
	for i, t := range s.grid.Candidates {
		if t == s.selected || t.Final.Variables == 0 || r.Candidate(t.ID).Standing.Ineligible != "" {
			continue
		}
		if a := s.accuracy(t); a.Gap <= a.GapSE {
			near = append(near, int32(i))
		} else {
			far = append(far, int32(i))
		}
	}
	for _, i := range slices.Concat(features.Spread(near, mostNear), features.Spread(far, mostFar)) {
		s.add(s.grid.Candidates[i], s.grid.Candidates[i].ID, "")
	}
}

// addDropped adds the selected candidate without each of its variables, but for those that the spec forces.
func (s *search) addDropped(ctx context.Context, r *record.Result) error {
	if len(r.Selected.Variables) < 2 {
		return nil
	}
	variables := slices.DeleteFunc(slices.Clone(r.Selected.Variables), func(name string) bool {
		return r.Model.InCard(record.Others, name).Interaction || s.spec.Features.Rule(name).Force
	})
	variables = variables[:min(len(variables), mostDropped)]
	trials, err := s.grid.Without(ctx, s.selected, variables)
	for i, t := range trials {
		s.add(t, s.selected.ID, variables[i])
	}
	return err
}

func (s *search) measureDisparities() {
	var rows []int32
	for _, k := range s.folds {
		rows = append(rows, s.grid.Folds[k].Test...)
	}
	d := evidence.NewDisparities(s.columnsOf(s.spec.Columns.Audit, rows), table.Gather(s.plan.W, rows), len(s.trials))
	first := 0
	for _, k := range s.folds {
		s.grid.EachTuningScore(k, s.trials, func(trial int, scores []float64) { d.Add(trial, first, scores) })
		first += len(s.grid.Folds[k].Test)
	}
	for i := range s.found {
		a := &s.found[i]
		a.Ratio, a.Column, a.Group = d.Worst(i)
		a.LessDiscriminatory = a.Gap <= a.GapSE && a.Ratio >= s.found[0].Ratio+clearGain
	}
}
