package selection

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/record"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
	"github.com/ballast-risk/ballast/internal/engine/train"
)

// Stability follows a candidate's variables through the folds. The selected ones are listed first.
func Stability(d *train.Data, t *train.Trial, selected []string) record.Stability {
	folds := make([]effects, len(d.Folds))
	for k, fold := range d.Folds {
		folds[k] = effectsOf(fold.Features, &t.Folds[k])
	}
	final := effectsOf(d.Final.Features, &t.Final)

	s := record.Stability{Jaccard: math.NaN(), Nogueira: math.NaN(), Overlap: overlap(d.Folds)}
	listed := map[string]bool{}
	list := func(name string, isSelected bool) {
		listed[name] = true
		s.Variables = append(s.Variables, history(name, isSelected, folds, final))
	}
	listChosen := func(fold *train.Fold, found effects) {
		for _, v := range fold.Features.Variables {
			if found[v.Name].chosen() && !listed[v.Name] {
				list(v.Name, false)
			}
		}
	}
	for _, name := range selected {
		list(name, true)
	}
	for k, fold := range d.Folds {
		listChosen(fold, folds[k])
	}
	listChosen(d.Final, final)

	fitted := slices.DeleteFunc(folds, func(e effects) bool { return len(e) == 0 })
	if len(fitted) >= 2 && len(s.Variables) > 0 {
		s.Jaccard = meanJaccard(fitted)
		s.Nogueira = metrics.Nogueira(choices(fitted))
	}
	return s
}

// meanJaccard averages the Jaccard index of the chosen variables over all pairs of folds.
func meanJaccard(folds []effects) float64 {
	var sum, pairs float64
	for k := range folds {
		for _, earlier := range folds[:k] {
			sum += metrics.Jaccard(choices([]effects{earlier, folds[k]}))
			pairs++
		}
	}
	return sum / pairs
}

// jaccardsFor returns each candidate's mean Jaccard index, if the rules need them.
func jaccardsFor(rules spec.Select, trials *train.Trials) map[*train.Trial]float64 {
	if rules.MinStability == 0 {
		return nil
	}
	all := trials.All()
	values := make([]float64, len(all))
	parallel.For(len(all), func(c int) { values[c] = Stability(trials.Data, all[c], nil).Jaccard })
	jaccards := map[*train.Trial]float64{}
	for c, t := range all {
		jaccards[t] = values[c]
	}
	return jaccards
}

// choices says which variables each fit chose, of those that all of them could have.
func choices(fits []effects) [][]bool {
	chosen := make([][]bool, len(fits))
	for _, name := range slices.Sorted(maps.Keys(fits[0])) {
		lacks := func(e effects) bool {
			_, varies := e[name]
			return !varies
		}
		if slices.ContainsFunc(fits, lacks) {
			continue
		}
		for k, e := range fits {
			chosen[k] = append(chosen[k], e[name].chosen())
		}
	}
	return chosen
}

func history(name string, selected bool, folds []effects, final effects) record.History {
	// Signs are compared in the leading term of the last fit that chose it.
	var last effect
	for _, fit := range append(slices.Clone(folds), final) {
		if fit[name].chosen() {
			last = fit[name]
		}
	}
	shown := func(fit effects) float64 {
		e, varies := fit[name]
		if !varies {
			return math.NaN()
		}
		return cmp.Or(e.byTerm[last.leading], e.byTerm[e.leading])
	}
	h := record.History{Variable: name, Selected: selected, FinalEffect: shown(final)}
	for _, fit := range folds {
		h.Effects = append(h.Effects, shown(fit))
		e, varies := fit[name]
		if varies {
			h.Folds++
		}
		if e.chosen() {
			h.Chosen++
		}
		if e.byTerm[last.leading]*last.byTerm[last.leading] < 0 {
			h.SignFlips++
		}
	}
	h.Frequency = float64(h.Chosen) / float64(h.Folds)
	return h
}

// overlap is the mean share of a fold's training rows that the fold before had too.
func overlap(folds []*train.Fold) float64 {
	if len(folds) < 2 {
		return math.NaN()
	}
	sum := 0.0
	for k, fold := range folds[1:] {
		sum += float64(shared(fold.Train, folds[k].Train)) / float64(len(fold.Train))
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
