package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/boost"
	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/spec"
	"github.com/ballast-risk/ballast/internal/table"
)

// profileRows is how many training rows are explained, to learn what each variable does.
const profileRows = 5000

// NewTrees makes the model of boosted trees that were fitted to rows. The
// variables are those that the trees use, and w has each row's weight.
func NewTrees(s *spec.Spec, e *features.Encoder, f *features.Fold, fit *boost.Result, variables []features.Variable, rows []int32, w []float64) *Model {
	m := newModel(s, f, treesKind, fit.Intercept)
	m.Trees, variables = withoutSpareCuts(fit.Trees, variables)
	m.Predictors = make([]Predictor, len(variables))
	parallel.For(len(variables), func(j int) {
		v := &variables[j]
		reader := e.Reader(v)
		for _, row := range rows {
			v.Bins[reader.At(row).Bin].Rows += w[row]
		}
		m.Predictors[j] = Predictor{Variable: *v, Reason: s.Features.Rule(v.Name).Reason}
	})
	m.finish(s, e, m.profile(e, features.Spread(rows, profileRows), w), rows)
	return m
}

// withoutSpareCuts returns copies in which a number keeps only the cuts that
// some tree uses. They score the same.
func withoutSpareCuts(trees []boost.Tree, variables []features.Variable) ([]boost.Tree, []features.Variable) {
	used := make([][]int, len(variables)) // each cut as the number of bins below it
	for s := range boost.Splits(trees) {
		if j := s.Variable; 0 < s.Below && s.Below <= len(variables[j].Cuts) {
			used[j] = append(used[j], s.Below)
		}
	}
	merged := slices.Clone(variables)
	for j, v := range variables {
		slices.Sort(used[j])
		used[j] = slices.Compact(used[j])
		var cuts []float64
		for _, below := range used[j] {
			cuts = append(cuts, v.Cuts[below-1])
		}
		if merged[j].Bins = slices.Clone(v.Bins); v.Type == table.Number {
			merged[j] = v.WithCuts(cuts)
		}
	}
	return boost.Renumber(trees, func(j, bin int) int {
		if spare := len(variables[j].Cuts) - len(used[j]); bin > len(variables[j].Cuts) {
			return bin - spare
		} else if variables[j].Type == table.Number {
			bin, _ = slices.BinarySearch(used[j], bin+1)
		}
		return bin
	}), merged
}

// profile sets each predictor's mean contributions from some rows. It returns
// their standard deviations within a bin, which come from interactions.
func (m *Model) profile(e *features.Encoder, rows []int32, w []float64) []float64 {
	n, explainer := len(m.Predictors), boost.NewExplainer(m.Trees)
	bins, contributions := make([]uint8, len(rows)*n), make([]float64, len(rows)*n)
	parallel.For(n, func(j int) {
		reader := e.Reader(&m.Predictors[j].Variable)
		for i, row := range rows {
			bins[i*n+j] = uint8(reader.At(row).Bin)
		}
	})
	parallel.For(len(rows), func(i int) { explainer.Explain(contributions[i*n:][:n], bins[i*n:][:n]) })

	within := make([]float64, n)
	for j := range m.Predictors {
		p := &m.Predictors[j]
		p.Profile = make([]float64, len(p.Bins))
		weights, total := make([]float64, len(p.Bins)), 0.0
		for i, row := range rows {
			bin, c := bins[i*n+j], contributions[i*n+j]
			weights[bin], total = weights[bin]+w[row], total+w[row]
			miss := c - p.Profile[bin]
			p.Profile[bin] += miss * w[row] / weights[bin]
			within[j] += w[row] * miss * (c - p.Profile[bin])
		}
		within[j], total = math.Sqrt(max(0, within[j])/total), p.Weight()
		for bin, b := range p.Bins {
			p.Average += p.Profile[bin] * b.Rows / total
		}
	}
	return within
}

// trend is the direction of a profile, which is seldom quite monotone: it has
// one where the order of the ranges explains half of its variance.
func (p *Predictor) trend() (rises, falls bool) {
	var order, rows []float64
	for bin, b := range p.Bins[:len(p.Cuts)+1] {
		order, rows = append(order, float64(bin)), append(rows, b.Rows)
	}
	r := stat.Correlation(order, p.Profile[:len(order)], rows)
	return len(p.Cuts) > 0 && r > math.Sqrt2/2, len(p.Cuts) > 0 && r < -math.Sqrt2/2
}

// isHigh says whether a range is in the upper half of a number's rows.
func (p *Predictor) isHigh(bin int) bool {
	balance := 0.0
	for other, b := range p.Bins[:len(p.Cuts)+1] {
		balance += b.Rows * float64(min(1, max(-1, bin-other)))
	}
	return balance > 0
}

// scoreTrees returns a row's linear score, and gives its values their
// contributions if reasons will need them.
func (m *Model) scoreTrees(values []value) float64 {
	bins := make([]uint8, len(values))
	for j, v := range values {
		bins[j] = uint8(v.Bin)
	}
	if m.Scorecard != nil {
		contributions := make([]float64, len(values))
		m.explainer.Explain(contributions, bins)
		for j, c := range contributions {
			values[j].contribution = c
		}
	}
	return m.scorer.Score(bins)
}

func (b *batch) predictTrees(rows []int32) []float64 {
	columns := make([]boost.Column, len(b.columns))
	parallel.For(len(columns), func(j int) { columns[j] = b.Predictors[j].Column(b.columns[j], rows) })
	return b.scorer.Predict(columns, len(rows))
}

// treesAreSound says whether the trees and the predictors suit the model's kind and each other.
func (m *Model) treesAreSound() bool {
	bins, trees := make([]int, len(m.Predictors)), m.Kind == treesKind
	for j, p := range m.Predictors {
		bins[j] = len(p.Bins)
		if trees != (p.Encoding == features.Binned) || trees != (p.Profile != nil) || trees && (len(p.Profile) != bins[j] || bins[j] > boost.MaxBins) {
			return false
		}
	}
	return (trees || m.Trees == nil) && !slices.ContainsFunc(m.Trees, func(t boost.Tree) bool { return !t.WellFormed(bins) })
}

// numbered returns a predictor that contributes the number of its bin. Exports
// find the bins with it, as they find a linear model's contributions.
func (p *Predictor) numbered() *Predictor {
	numbered := &Predictor{Variable: p.Variable}
	for bin := range p.Bins {
		numbered.Profile = append(numbered.Profile, float64(bin))
	}
	return numbered
}
