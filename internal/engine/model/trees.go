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
func NewTrees(
	s *spec.Spec, e *features.Encoder, f *features.Fold,
	fit *boost.Result, variables []features.Variable, rows []int32, w []float64,
) *Model {
	m := newModel(s, f, treesKind, fit.Intercept)
	m.Trees, variables = withoutUnusedCuts(fit.Trees, variables)
	m.Predictors = make([]Predictor, len(variables))
	parallel.For(len(variables), func(j int) {
		v := &variables[j]
		bins := make([]uint8, len(rows))
		e.Columns(variables[j:j+1], rows)[0].CopyTo(bins, 0)
		for i, row := range rows {
			v.Bins[bins[i]].Rows += w[row]
		}
		m.Predictors[j] = Predictor{Variable: *v, Reason: s.Features.Rule(v.Name).Reason}
	})
	m.prepareTrees()
	sample := features.Spread(rows, profileRows)
	withinSD := m.profile(e.Columns(variables, sample), sample, w)
	m.finish(s, e, f, withinSD, rows)
	return m
}

func (m *Model) prepareTrees() {
	m.scorer = boost.NewScorer(m.Intercept, m.Trees)
	m.explainer = boost.NewExplainer(m.Trees)
}

// withoutUnusedCuts returns copies in which a number keeps only the cuts that
// some tree uses. They score the same.
func withoutUnusedCuts(trees []boost.Tree, variables []features.Variable) ([]boost.Tree, []features.Variable) {
	used := make([][]int, len(variables)) // each cut as the number of bins below it
	for s := range boost.Splits(trees) {
		j := s.Variable
		if 0 < s.Below && s.Below <= len(variables[j].Cuts) {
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
		merged[j].Bins = slices.Clone(v.Bins)
		if v.Type == table.Number {
			merged[j] = v.WithCuts(cuts)
		}
	}
	newBin := func(j, bin int) int {
		v := &variables[j]
		switch {
		case v.Type == table.Text:
			return bin
		case bin > len(v.Cuts): // special values and blanks follow the ranges
			return bin - len(v.Cuts) + len(used[j])
		}
		below, _ := slices.BinarySearch(used[j], bin+1)
		return below
	}
	return boost.Renumber(trees, newBin), merged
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
	withinSD := make([]float64, len(columns))
	bins := make([]uint8, len(rows))
	for j := range m.Predictors {
		p := &m.Predictors[j]
		columns[j].CopyTo(bins, 0)
		p.Profile = make([]float64, len(p.Bins))
		binWeights := make([]float64, len(p.Bins))
		var weight, squares float64
		// The weighted running mean and sum of squares of West (1979).
		for i, row := range rows {
			bin := bins[i]
			c := contributions[j*len(rows)+i]
			binWeights[bin] += w[row]
			weight += w[row]
			deviation := c - p.Profile[bin]
			p.Profile[bin] += deviation * w[row] / binWeights[bin]
			squares += w[row] * deviation * (c - p.Profile[bin])
		}
		withinSD[j] = math.Sqrt(max(0, squares) / weight)
		total := p.Weight()
		for bin, b := range p.Bins {
			p.Average += p.Profile[bin] * b.Rows / total
		}
	}
	return withinSD
}
