package validation

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// contest compares the candidates on the same folds.
type contest struct {
	rules     spec.Select
	metric    Metric
	fits      [][]Fit   // by fold, then candidate; the last of each is the final fit and the intercept-only model
	null      int       // the intercept-only candidate
	folds     []int     // those compared
	jaccards  []float64 // by candidate, where the rules need them
	standings []Standing
	best      int // -1 if nothing but the intercept-only model is eligible
}

func newContest(rules spec.Select, fits [][]Fit, jaccards []float64) *contest {
	k := &contest{rules: rules, jaccards: jaccards, metric: MetricNamed(rules.Metric), fits: fits, null: len(fits[0]) - 1, best: -1}
	competes := func(f Fit) bool { return k.scored(f) && !k.onlyBenchmark(f) }
	for f, row := range fits[:len(fits)-1] {
		if slices.ContainsFunc(row[:k.null], competes) && k.scored(row[k.null]) {
			k.folds = append(k.folds, f)
		}
	}
	k.standings = make([]Standing, k.null+1)
	for c := range k.standings {
		s := &k.standings[c]
		s.Variables, s.Ineligible = k.final(c).Variables, k.objection(c)
		for _, m := range allMetrics {
			*m.field(&s.Means), _ = meanAndError(slices.DeleteFunc(k.values(c, m), math.IsNaN))
		}
		s.Mean, s.SE = meanAndError(k.values(c, k.metric))
		if c != k.null && s.Ineligible == "" && (k.best < 0 || k.metric.behind(s.Mean, k.standings[k.best].Mean) < 0) {
			k.best = c
		}
	}
	for c := range k.standings {
		s := &k.standings[c]
		if s.Gap, s.GapSE = math.NaN(), math.NaN(); k.best >= 0 {
			gaps := k.values(c, k.metric)
			for i, best := range k.values(k.best, k.metric) {
				gaps[i] = k.metric.behind(gaps[i], best)
			}
			s.Gap, s.GapSE = meanAndError(gaps)
		}
	}
	return k
}

func (k *contest) final(c int) Fit { return k.fits[len(k.fits)-1][c] }

// scored reports whether a fit's test can be trusted and compared.
func (k *contest) scored(f Fit) bool {
	v := k.metric.Of(f.Test)
	return f.Status.Selectable() && metrics.Finite(v)
}

func (k *contest) onlyBenchmark(f Fit) bool { return f.Trees != nil && !k.rules.AllowTrees }

func (k *contest) values(c int, m Metric) []float64 {
	values := make([]float64, len(k.folds))
	for i, f := range k.folds {
		values[i] = m.Of(k.fits[f][c].Test)
	}
	return values
}

// objection says why a candidate cannot be selected, if it cannot.
func (k *contest) objection(c int) string {
	final := k.final(c)
	if !final.Status.Selectable() {
		return fmt.Sprintf("its final fit ended as %s", final.Status)
	}
	if k.onlyBenchmark(final) {
		return "trees are only a benchmark without select.allow_trees"
	}
	if most := k.rules.MaxVariables; most > 0 && final.Variables > most {
		return fmt.Sprintf("it has %d variables, and select.max_variables is %d", final.Variables, most)
	}
	if least := k.rules.MinStability; least > 0 && k.jaccards[c] < least {
		return fmt.Sprintf("its variables have a mean Jaccard index of %.2f between folds, and select.min_stability is %v", k.jaccards[c], least)
	}
	for _, f := range k.folds {
		if fit := k.fits[f][c]; !fit.Status.Selectable() {
			return fmt.Sprintf("its fit in fold %d ended as %s", f+1, fit.Status)
		} else if !k.scored(fit) {
			return fmt.Sprintf("it has no %s in fold %d", k.metric.Label, f+1)
		}
	}
	return ""
}

// meanAndError returns a mean and its standard error, which needs two values.
func meanAndError(values []float64) (mean, se float64) {
	switch len(values) {
	case 0:
		return math.NaN(), math.NaN()
	case 1:
		return values[0], math.NaN()
	}
	mean, sd := stat.MeanStdDev(values, nil)
	return mean, sd / math.Sqrt(float64(len(values)))
}
