package boost

import (
	"slices"

	"github.com/ballast-risk/ballast/internal/parallel"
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
	w, depths := walk{steps: make([]step, len(tree))}, make([]int, len(tree))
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

// Score returns the linear score of a row, given its bin of each variable.
func (s *Scorer) Score(bins []uint8) float64 {
	var score [1]float64
	var at [1]int32
	s.scoreBlock(score[:], bins, at[:])
	return score[0]
}

// Predict returns the linear score of each of the columns' rows.
func (s *Scorer) Predict(columns []Column, rows int) []float64 {
	const blockRows = 512
	scores := make([]float64, rows)
	blocks := slices.Collect(slices.Chunk(scores, blockRows))
	parallel.For(len(blocks), func(k int) {
		n := len(blocks[k])
		bins := make([]uint8, n*len(columns))
		for j := range columns {
			columns[j].copyTo(bins[j*n:][:n], k*blockRows)
		}
		s.scoreBlock(blocks[k], bins, make([]int32, n))
	})
	return scores
}

// scoreBlock takes bins variable by variable. Rows step down a tree together,
// so that none waits for its own last step.
func (s *Scorer) scoreBlock(scores []float64, bins []uint8, at []int32) {
	for i := range scores {
		scores[i] = s.intercept
	}
	for _, tree := range s.trees {
		clear(at)
		steps := tree.steps
		for range tree.depth {
			for i, node := range at {
				step := &steps[node]
				at[i] = step.next[step.left.has(bins[int(step.variable)*len(at)+i])]
			}
		}
		for i, node := range at {
			scores[i] += steps[node].value
		}
	}
}

// copyTo fills bins with those of the rows that start at from.
func (c *Column) copyTo(bins []uint8, from int) {
	if !c.Sparse {
		copy(bins, c.Codes[from:])
		return
	}
	for i := range bins {
		bins[i] = c.Usual
	}
	for i, _ := slices.BinarySearch(c.Rows, int32(from)); i < len(c.Rows) && int(c.Rows[i]) < from+len(bins); i++ {
		bins[int(c.Rows[i])-from] = c.Codes[i]
	}
}
