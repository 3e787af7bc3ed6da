package selection

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// comparison sets the candidates against each other on the same folds.
type comparison struct {
	rules     spec.Select
	metric    metrics.Metric
	trials    *train.Trials
	folds     []int                    // those compared
	jaccards  map[*train.Trial]float64 // where the rules need them
	standings map[*train.Trial]record.Standing
	best      *train.Trial // nil if no candidate is eligible
}

func compare(rules spec.Select, trials *train.Trials, jaccards map[*train.Trial]float64) *comparison {
	c := &comparison{rules: rules, metric: metrics.Named(rules.Metric), trials: trials, jaccards: jaccards}
	for k := range trials.Folds {
		competes := func(t *train.Trial) bool { return c.scored(&t.Folds[k]) && !c.onlyBenchmark(&t.Folds[k]) }
		if slices.ContainsFunc(trials.Candidates, competes) && c.scored(&trials.Baseline.Folds[k]) {
			c.folds = append(c.folds, k)
		}
	}
	c.standings = make(map[*train.Trial]record.Standing, len(trials.Candidates)+1)
	for _, t := range trials.All() {
		c.standings[t] = c.standing(t)
	}
	for _, t := range trials.Candidates {
		s := c.standings[t]
		if s.Ineligible == "" && (c.best == nil || c.metric.Shortfall(s.Mean, c.standings[c.best].Mean) < 0) {
			c.best = t
		}
	}
	if c.best != nil {
		for t, s := range c.standings {
			s.Gap, s.GapSE = c.gap(t)
			c.standings[t] = s
		}
	}
	return c
}

// standing has all but the gap to the best.
func (c *comparison) standing(t *train.Trial) record.Standing {
	scores := make([]metrics.Scores, len(c.folds))
	values := make([]float64, len(c.folds))
	for i, k := range c.folds {
		scores[i] = t.Folds[k].Test
		values[i] = c.metric.At(&scores[i])
	}
	s := record.Standing{
		Means: metrics.MeanScores(scores), Gap: math.NaN(), GapSE: math.NaN(),
		Variables: t.Final.Variables, Ineligible: c.whyIneligible(t),
	}
	s.Mean, s.SE = metrics.MeanAndError(values)
	return s
}

// gap is the mean of a candidate's paired differences from the best, with its standard error.
func (c *comparison) gap(t *train.Trial) (mean, se float64) {
	gaps := make([]float64, len(c.folds))
	for i, k := range c.folds {
		gaps[i] = c.metric.Shortfall(c.metric.At(&t.Folds[k].Test), c.metric.At(&c.best.Folds[k].Test))
	}
	return metrics.MeanAndError(gaps)
}

// scored reports whether a fit's test can be trusted and compared.
func (c *comparison) scored(f *train.Fit) bool {
	return f.Status.Selectable() && metrics.Finite(c.metric.At(&f.Test))
}

func (c *comparison) onlyBenchmark(f *train.Fit) bool { return f.Trees != nil && !c.rules.AllowTrees }

// whyIneligible returns "" for a candidate that can be selected.
func (c *comparison) whyIneligible(t *train.Trial) string {
	final, rules := &t.Final, c.rules
	switch {
	case !final.Status.Selectable():
		return fmt.Sprintf("its final fit ended as %s", final.Status)
	case c.onlyBenchmark(final):
		return "trees are only a benchmark without select.allow_trees"
	case rules.MaxVariables > 0 && final.Variables > rules.MaxVariables:
		return fmt.Sprintf("it has %d variables, and select.max_variables is %d", final.Variables, rules.MaxVariables)
	case rules.MinStability > 0 && c.jaccards[t] < rules.MinStability:
		return fmt.Sprintf("its variables have a mean Jaccard index of %.2f between folds, and select.min_stability is %v",
			c.jaccards[t], rules.MinStability)
	}
	for _, k := range c.folds {
		fit := &t.Folds[k]
		name := c.trials.Folds[k].Summary.Name
		if !fit.Status.Selectable() {
			return fmt.Sprintf("its fit in fold %s ended as %s", name, fit.Status)
		}
		if !c.scored(fit) {
			return fmt.Sprintf("it has no %s in fold %s", c.metric.Label, name)
		}
	}
	return ""
}
