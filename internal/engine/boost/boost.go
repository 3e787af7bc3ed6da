// Package boost fits gradient-boosted trees to binned columns by Newton steps,
// scores rows with them, and explains a score by TreeSHAP.
//
// Each round fits one tree to the second-order expansion of the loss, as in
// Chen and Guestrin, "XGBoost: A Scalable Tree Boosting System" (2016). With G
// and H the sums of a node's weighted gradients and Hessians,
//
//	leaf weight = -G / (H + L2)
//	gain        = (GL²/(HL + L2) + GR²/(HR + L2) - G²/(H + L2)) / 2 - Gamma
//
// Splits are found from histograms of G and H by bin, and a larger child's
// histogram is its parent's less its sibling's, as in Ke and others, "LightGBM:
// A Highly Efficient Gradient Boosting Decision Tree" (2017).
package boost

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// MaxBins is the most bins that a column may have.
const MaxBins = 256

// Column is the bin of each row of one variable. The first Ordered bins are
// ranges of a number. The others, such as levels and blanks, have no order.
type Column struct {
	Bins, Ordered int
	Sign          int // 1 or -1: the score may only rise, or fall, across the ordered bins

	// Codes has a bin for each row. If the column is Sparse, it has one for
	// each of the ascending Rows, and all other rows are in the bin Usual.
	Codes  []uint8
	Sparse bool
	Rows   []int32
	Usual  uint8
}

// Problem is the data of one fit. Trees learn from the first Train rows. The
// rest are for validation: their loss is recorded after each round.
type Problem struct {
	Columns []Column
	Y, W    []float64
	Train   int
	LogOdds bool // logistic loss, for outcomes from 0 to 1 that vary in training; else squared
}

// Settings shape the trees.
type Settings struct {
	Rounds, Depth  int
	LearningRate   float64
	L2, Gamma      float64
	MinChildWeight float64 // the least sum of Hessians in a leaf
	// Each tree draws these shares of the rows and of the columns. Without a
	// share of the columns it draws a third, but at least ten.
	RowShare, ColumnShare float64
	// Patience is how many rounds may pass without a new lowest validation loss.
	// The trees after the lowest are then dropped. With 0, all rounds are kept.
	Patience int
	Seed     uint64
}

// Round is what one tree did.
type Round struct {
	Leaves                  int
	Gain, LargestGain       float64 // of all its splits, and of the best
	LowestLeaf, HighestLeaf float64
	WatchedLoss             float64 // the validation rows' log loss or mean squared error; NaN without any
}

// Result is a fitted ensemble. Its nodes number the variables as Used does.
type Result struct {
	Intercept float64
	Trees     []Tree
	TrainLoss float64 // the mean log loss, or half the mean squared error
	Used      []int   // the columns that some tree splits on, ascending
	Rounds    []Round // with those that early stopping dropped
}

// Fit grows the trees. Histograms are sums of whole numbers, so the result is
// the same in any order of adding, and so on any number of threads.
func Fit(ctx context.Context, p Problem, s Settings) (*Result, error) {
	current := newPredictions(p)
	g := newGrower(p, s)
	r := &Result{Intercept: current.intercept}
	random := rand.New(rand.NewPCG(s.Seed, 0))

	stopsEarly := s.Patience > 0
	bestRound := 0
	bestLoss := current.validationLoss()
	bestValues := slices.Clone(current.values)
	for len(r.Trees) < s.Rounds {
		if stopsEarly && len(r.Trees)-bestRound >= s.Patience {
			break
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.units = current.derivatives(g.pairs)
		tree := g.tree(random)
		current.add(tree, g.leaf)
		loss := current.validationLoss()
		r.Trees = append(r.Trees, tree)
		r.Rounds = append(r.Rounds, tree.round(loss))
		if stopsEarly && loss < bestLoss {
			bestRound, bestLoss = len(r.Trees), loss
			copy(bestValues, current.values)
		}
	}
	if stopsEarly {
		r.Trees = r.Trees[:bestRound]
		current.values = bestValues
	}
	r.TrainLoss = current.loss(0, p.Train)
	if !p.LogOdds {
		r.TrainLoss /= 2
	}
	r.renumber()
	return r, nil
}

func (t Tree) round(validationLoss float64) Round {
	r := Round{LowestLeaf: math.Inf(1), HighestLeaf: math.Inf(-1), WatchedLoss: validationLoss}
	for _, n := range t {
		if n.Split != nil {
			r.Gain += n.Gain
			r.LargestGain = max(r.LargestGain, n.Gain)
			continue
		}
		r.Leaves++
		r.LowestLeaf = min(r.LowestLeaf, n.Value)
		r.HighestLeaf = max(r.HighestLeaf, n.Value)
	}
	return r
}

// renumber leaves the unused columns out, so that scoring need not bin them.
func (r *Result) renumber() {
	for s := range Splits(r.Trees) {
		r.Used = append(r.Used, s.Variable)
	}
	slices.Sort(r.Used)
	r.Used = slices.Clone(slices.Compact(r.Used))
	for s := range Splits(r.Trees) {
		s.Variable, _ = slices.BinarySearch(r.Used, s.Variable)
	}
}
