// Package boost fits gradient-boosted trees to binned columns by Newton steps,
// scores rows with them, and explains a score by TreeSHAP.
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
// rest are watched: their loss is recorded after each round.
type Problem struct {
	Columns []Column
	Y, W    []float64
	Train   int
	Binary  bool // logistic loss, for which both classes must be in training; else squared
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
	// Patience is how many rounds may pass without a new lowest watched loss.
	// The trees after the lowest are then dropped. With 0, all rounds are kept.
	Patience int
	Seed     uint64
}

// Round is what one tree did.
type Round struct {
	Leaves                  int
	Gain, LargestGain       float64 // of all its splits, and of the best
	LowestLeaf, HighestLeaf float64
	WatchedLoss             float64 // log loss or mean squared error; NaN with no watched rows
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
	scores := newScores(p)
	g, r := newGrower(p, s), &Result{Intercept: scores.intercept}
	random := rand.New(rand.NewPCG(s.Seed, 0))
	kept, lowest := 0, scores.watchedLoss()
	best := slices.Clone(scores.now)
	for len(r.Trees) < s.Rounds && (s.Patience == 0 || len(r.Trees)-kept < s.Patience) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.units = scores.derivatives(g.pairs)
		tree := g.tree(random)
		scores.add(tree, g.leaf)
		round := tree.round(scores.watchedLoss())
		r.Trees, r.Rounds = append(r.Trees, tree), append(r.Rounds, round)
		if s.Patience > 0 && round.WatchedLoss < lowest {
			kept, lowest = len(r.Trees), round.WatchedLoss
			copy(best, scores.now)
		}
	}
	if s.Patience > 0 {
		r.Trees, scores.now = r.Trees[:kept], best
	}
	if r.TrainLoss = scores.loss(0, p.Train); !p.Binary {
		r.TrainLoss /= 2
	}
	r.renumber()
	return r, nil
}

func (t Tree) round(watchedLoss float64) Round {
	r := Round{LowestLeaf: math.Inf(1), HighestLeaf: math.Inf(-1), WatchedLoss: watchedLoss}
	for _, n := range t {
		if n.Split != nil {
			r.Gain, r.LargestGain = r.Gain+n.Gain, max(r.LargestGain, n.Gain)
			continue
		}
		r.Leaves++
		r.LowestLeaf, r.HighestLeaf = min(r.LowestLeaf, n.Value), max(r.HighestLeaf, n.Value)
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
