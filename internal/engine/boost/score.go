package boost

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// Scorer is an ensemble arranged for scoring. It is safe for concurrent use.
type Scorer struct {
	intercept float64
	trees     []walk
}

// walk is a tree in which a leaf leads to itself, so that every row can take
// the same number of steps.
type walk struct {
	steps []step
	depth int
}

type step struct {
	left     binSet
	variable int32
	next     [2]int32 // right, then left
	value    float64
}

// NewScorer prepares well-formed trees.
func NewScorer(intercept float64, trees []Tree) *Scorer {
	s := &Scorer{intercept: intercept}
	for _, tree := range trees {
		s.trees = append(s.trees, newWalk(tree))
	}
	return s
}

func newWalk(tree Tree) walk {
	w := walk{steps: make([]step, len(tree))}
	depths := make([]int, len(tree))
	for at, n := range tree {
		if n.Split == nil {
			w.steps[at] = step{next: [2]int32{int32(at), int32(at)}, value: n.Value}
			w.depth = max(w.depth, depths[at])
			continue
		}
		w.steps[at] = step{left: n.leftBins(), variable: int32(n.Variable), next: [2]int32{int32(n.Right), int32(at + 1)}}
		depths[at+1], depths[n.Right] = depths[at]+1, depths[at]+1
	}
	return w
}

// Predict returns the linear score of each of the columns' rows.
func (s *Scorer) Predict(columns []Column, rows int) []float64 {
	scores := make([]float64, rows)
	EachBlock(columns, rows, func(from, to int, bins []uint8) { copy(scores[from:], s.Score(bins, to-from)) })
	return scores
}

// Score returns the linear score of some rows, given their bins variable by
// variable. Rows step down a tree together, so that none waits for its last step.
func (s *Scorer) Score(bins []uint8, rows int) []float64 {
	scores := slices.Repeat([]float64{s.intercept}, rows)
	at := make([]int32, rows)
	for _, tree := range s.trees {
		clear(at)
		for range tree.depth {
			descend(at, tree.steps, bins)
		}
		for i, node := range at {
			scores[i] += tree.steps[node].value
		}
	}
	return scores
}

func descend(at []int32, steps []step, bins []uint8) {
	for i, node := range at {
		step := &steps[node]
		at[i] = step.next[step.left.has(bins[int(step.variable)*len(at)+i])]
	}
}

// EachBlock visits runs of the columns' rows concurrently, with their bins as
// Score and Explain take them.
func EachBlock(columns []Column, rows int, visit func(from, to int, bins []uint8)) {
	const blockRows = 256
	parallel.For((rows+blockRows-1)/blockRows, func(k int) {
		from := k * blockRows
		n := min(blockRows, rows-from)
		bins := make([]uint8, n*len(columns))
		for j := range columns {
			columns[j].CopyTo(bins[j*n:][:n], from)
		}
		visit(from, from+n, bins)
	})
}

// CopyTo fills bins with those of the rows that start at from.
func (c *Column) CopyTo(bins []uint8, from int) {
	if !c.Sparse {
		copy(bins, c.Codes[from:])
		return
	}
	for i := range bins {
		bins[i] = c.Usual
	}
	first, _ := slices.BinarySearch(c.Rows, int32(from))
	for i := first; i < len(c.Rows) && int(c.Rows[i]) < from+len(bins); i++ {
		bins[int(c.Rows[i])-from] = c.Codes[i]
	}
}
