package model

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/boost"
	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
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
		v, bins := &variables[j], make([]uint8, len(rows))
		e.Columns(variables[j:j+1], rows)[0].CopyTo(bins, 0)
		for i, row := range rows {
			v.Bins[bins[i]].Rows += w[row]
		}
		m.Predictors[j] = Predictor{Variable: *v, Reason: s.Features.Rule(v.Name).Reason}
	})
	m.prepareTrees()
	few := features.Spread(rows, profileRows)
	m.finish(s, e, m.profile(e.Columns(variables, few), few, w), rows)
	return m
}

func (m *Model) prepareTrees() {
	m.scorer, m.explainer = boost.NewScorer(m.Intercept, m.Trees), boost.NewExplainer(m.Trees)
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
func (m *Model) profile(columns []boost.Column, rows []int32, w []float64) []float64 {
	contributions := make([]float64, len(columns)*len(rows))
	boost.EachBlock(columns, len(rows), func(from, to int, bins []uint8) {
		block := m.explainer.Explain(bins, to-from)
		for j := range columns {
			copy(contributions[j*len(rows)+from:], block[j*(to-from):][:to-from])
		}
	})
	within, bins := make([]float64, len(columns)), make([]uint8, len(rows))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		columns[j].CopyTo(bins, 0)
		p.Profile = make([]float64, len(p.Bins))
		weights, total := make([]float64, len(p.Bins)), 0.0
		for i, row := range rows {
			bin, c := bins[i], contributions[j*len(rows)+i]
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
