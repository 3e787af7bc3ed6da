package validation

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// uses is what one fit made of each variable that it could have used.
type uses map[string]use

// use holds a variable's standardised coefficients that are not 0, by term.
type use struct {
	effects map[string]float64
	leading string // the term of the largest
}

func usesOf(fold *features.Fold, fit Fit) uses {
	found := uses{}
	if !fit.Status.Selectable() {
		return found
	}
	for _, d := range fold.Dropped {
		if d.Code != features.CodeConstant && d.Code != features.CodeDate && d.Code != features.CodeLeak {
			found[d.Variable] = use{} // a screen's verdict is part of the selection
		}
	}
	fold.EachTerm(func(j int, v *features.Variable) {
		term, u := fold.Terms[j], found[v.Name]
		if effect := fit.Coefficients[j] * term.SD * trend(v); effect != 0 {
			if u.effects == nil {
				u.effects = map[string]float64{}
			}
			if u.effects[term.Name] = effect; math.Abs(effect) > math.Abs(u.effects[u.leading]) || u.leading == "" {
				u.leading = term.Name
			}
		}
		found[v.Name] = u
	})
	if fit.Trees != nil {
		fit.Trees.addUses(found)
	}
	return found
}

// trend is -1 where a term falls as its variable rises. A WoE coefficient is
// never positive, so only its bins can show that a variable has turned round.
func trend(v *features.Variable) float64 {
	if v.Encoding == features.WoE && (v.Type == table.Text || v.Bins[len(v.Cuts)].WoE <= v.Bins[0].WoE) {
		return -1
	}
	return 1
}

// stability follows one candidate through the splits, the final fit being last.
func stability(splits []split, fits []Fit, selected []string) Stability {
	all := make([]uses, len(splits))
	for k, s := range splits {
		all[k] = usesOf(s.features, fits[k])
	}
	folds := slices.DeleteFunc(slices.Clone(all[:len(all)-1]), func(u uses) bool { return len(u) == 0 })

	names, listed := slices.Clone(selected), map[string]bool{}
	for _, name := range selected {
		listed[name] = true
	}
	for k, s := range splits {
		for _, v := range s.features.Variables {
			if all[k][v.Name].effects != nil && !listed[v.Name] {
				names, listed[v.Name] = append(names, v.Name), true
			}
		}
	}
	s := Stability{Jaccard: math.NaN(), Nogueira: math.NaN(), Overlap: overlap(splits[:len(splits)-1])}
	for i, name := range names {
		s.Variables = append(s.Variables, history(name, i < len(selected), all))
	}
	if len(folds) < 2 || len(names) == 0 {
		return s
	}
	var sum, pairs float64
	for f := range folds {
		for _, earlier := range folds[:f] {
			sum, pairs = sum+metrics.Jaccard(choices([]uses{earlier, folds[f]})), pairs+1
		}
	}
	s.Jaccard, s.Nogueira = sum/pairs, metrics.Nogueira(choices(folds))
	return s
}

// jaccards returns each candidate's mean Jaccard index, if selection needs them.
func (g *grid) jaccards() []float64 {
	if g.spec.Select.MinStability == 0 {
		return nil
	}
	all := make([]float64, len(g.candidates))
	parallel.For(len(all), func(c int) { all[c] = stability(g.splits, fitsOf(g.fits, c), nil).Jaccard })
	return all
}

// choices says which variables each fit chose, of those that all of them could have.
func choices(fits []uses) [][]bool {
	chosen := make([][]bool, len(fits))
	for _, name := range slices.Sorted(maps.Keys(fits[0])) {
		if !slices.ContainsFunc(fits, func(u uses) bool { _, varies := u[name]; return !varies }) {
			for f, u := range fits {
				chosen[f] = append(chosen[f], u[name].effects != nil)
			}
		}
	}
	return chosen
}

func history(name string, selected bool, fits []uses) History {
	var last use
	for _, u := range fits {
		if u[name].effects != nil {
			last = u[name]
		}
	}
	h := History{Variable: name, Selected: selected, Effects: slices.Repeat([]float64{math.NaN()}, len(fits))}
	for k, fit := range fits {
		u, varies := fit[name]
		if !varies {
			continue
		}
		effect := u.effects[last.leading]
		if h.Effects[k] = cmp.Or(effect, u.effects[u.leading]); k == len(fits)-1 {
			break
		}
		h.Folds++
		if u.effects != nil {
			h.Chosen++
		}
		if effect*last.effects[last.leading] < 0 {
			h.SignFlips++
		}
	}
	h.Frequency = float64(h.Chosen) / float64(h.Folds)
	return h
}

// overlap is the mean share of a fold's training rows that the fold before had too.
func overlap(folds []split) float64 {
	if len(folds) < 2 {
		return math.NaN()
	}
	sum := 0.0
	for k, fold := range folds[1:] {
		sum += float64(shared(fold.train, folds[k].train)) / float64(len(fold.train))
	}
	return sum / float64(len(folds)-1)
}

// shared counts the rows in both of two sorted lists. Those of a walk forward have no gaps.
func shared(a, b []int32) int {
	endA, endB := a[0]+int32(len(a)), b[0]+int32(len(b))
	if a[len(a)-1] == endA-1 && b[len(b)-1] == endB-1 {
		return int(max(0, min(endA, endB)-max(a[0], b[0])))
	}
	return len(a) - len(table.Without(a, b))
}
