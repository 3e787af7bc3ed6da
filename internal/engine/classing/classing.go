// Package classing chooses the variables, bins and shapes of a scorecard together.
//
// Each variable starts with many fine classes. The points of all classes are fitted
// jointly, by a lasso on the steps between neighbours, which is the fused lasso
// additive model (Petersen, Witten and Simon, 2016):
//
//	minimise   sum_i w_i loss(a + sum_j points_j[class_ij], y_i) + lambda sum_steps sd |step|
//
// where sd is the standard deviation of the indicator of a step's upper side. A class
// outside the order is one step away from its variable's centre. The weakest variables
// are then dropped, each of the rest is held to a shape and smoothed, and its classes are merged.
//
// These fits only guide choices, and so stop early. The points of the card come
// from package solver, on the bins that are chosen here.
package classing

import (
	"cmp"
	"slices"
)

// Problem is some rows, with each variable's class for each of them.
type Problem struct {
	Y, W      []float64
	LogOdds   bool // the loss is logistic, and otherwise squared
	Counts    bool // a row of weight k stands for k independent rows, and otherwise for one
	Variables []Variable
	// DesignEffect is how much rows of the same entity inflate the variance of a sum; 1 for independent rows.
	DesignEffect float64

	MaxVariables, MaxBins, MaxInteractions int
	MinShare                               float64 // of the weight, in each bin
}

// Variable is a predictor in fine classes. The first Ordered classes follow one another,
// the next Levels have no order, and the rest are never merged.
type Variable struct {
	Codes                    []uint8 // the class of each row
	Classes, Ordered, Levels int
	Shape                    Shape
	Sign                     int     // of a monotone shape, if it is known
	FixedRanges              bool    // its ordered classes are the modeller's, and are not merged
	Force                    bool    // it is never dropped
	Penalty                  float64 // multiplies lambda
}

// Classing is what became of one variable.
type Classing struct {
	Fate   Fate
	Ranges [][]int   // the ordered classes of each bin
	Signs  []int     // of the step from each range to the next: 1, -1, or 0 for either
	Groups [][]int   // the unordered levels of each bin, by rising points
	Points []float64 // by class
}

// Fate says whether a variable is in the card.
type Fate int

// The fates.
const (
	Weak    Fate = iota // it adds too little to those in the card
	Crowded             // stronger variables took every place
	Chosen
)

const (
	// maxRounds bounds the rounds of admitting variables and dropping the weakest.
	maxRounds = 3
	// A search needs only to rank variables, while merging needs their points.
	searchSweeps, finalSweeps = 3, 10
)

// Fit classes the variables. Its classings follow their order, and do not depend on it but for ties.
func Fit(p Problem) ([]Classing, []Interaction) {
	f := newFit(p)
	for range maxRounds {
		if !f.search() {
			break
		}
	}
	f.backfit(searchSweeps)
	for _, t := range f.card {
		f.chooseShape(t)
	}
	f.backfit(finalSweeps)
	f.dropWeakest(p.MaxVariables)
	for _, t := range f.card {
		f.smooth(t)
	}
	f.backfit(finalSweeps)

	all := make([]Classing, len(f.terms))
	for j, t := range f.terms {
		all[j].Fate = t.fate
		if t.fate == Chosen {
			all[j] = f.merge(t)
		}
	}
	if p.MaxInteractions == 0 {
		return all, nil
	}
	return all, f.findInteractions(all)
}

// search admits the variables that best explain what the card does not, and drops the
// weakest again. It reports whether another round could find more.
func (f *fit) search() bool {
	before := slices.Clone(f.card)
	entrants, more := f.entrants()
	for _, t := range entrants {
		f.admit(t)
	}
	// Half of the surplus goes at a time, so that those that stay can take over from those that go.
	for settled := false; !settled; {
		f.backfit(searchSweeps)
		surplus := len(f.card) - f.MaxVariables
		settled = surplus <= 2
		f.dropWeakest(f.MaxVariables + surplus/3)
	}
	isNew := func(t *term) bool { return !slices.Contains(before, t) }
	return more && slices.ContainsFunc(f.card, isNew)
}

// entrants returns the strongest variables outside the card, and whether there are more.
func (f *fit) entrants() (entrants []*term, more bool) {
	gains := map[*term]float64{}
	for _, t := range f.terms {
		if t.fate == Chosen {
			continue
		}
		gains[t] = f.gain(t)
		if gains[t] > 0 || t.Force {
			entrants = append(entrants, t)
		}
	}
	slices.SortStableFunc(entrants, func(a, b *term) int { return cmp.Compare(gains[b], gains[a]) })
	room := max(2*f.MaxVariables, 30) - len(f.card)
	more = len(entrants) > room
	var admitted []*term
	for rank, t := range entrants {
		if rank < room || t.Force {
			admitted = append(admitted, t)
		}
	}
	return admitted, more
}
