package boost

import (
	"iter"
	"slices"
)

// MaxDepth is the most splits between a tree's root and a leaf.
const MaxDepth = 12

// Tree lists nodes depth first, so a split's left child is the next node.
type Tree []Node

// Node is a split, or else a leaf that adds Value to the score.
type Node struct {
	*Split
	Value float64 `json:"value,omitempty"`
	Rows  float64 `json:"rows"` // the weight of the training rows that reach it
}

// Split sends left the bins under Below and those in Also.
type Split struct {
	Variable int     `json:"variable"`
	Below    int     `json:"below,omitempty"`
	Also     []int   `json:"also,omitempty"`
	Right    int     `json:"right"` // the right child's place in the tree
	Gain     float64 `json:"-"`
}

// Left says whether a bin goes to the left child.
func (s *Split) Left(bin int) bool { return bin < s.Below || slices.Contains(s.Also, bin) }

// binSet has a bit for each bin.
type binSet [MaxBins / 64]uint64

func (s *Split) leftBins() (set binSet) {
	for word := range set {
		set[word] = 1<<min(64, max(0, s.Below-64*word)) - 1
	}
	for _, bin := range s.Also {
		set[bin/64] |= 1 << (bin % 64)
	}
	return set
}

// has returns 1 or 0, for use without a branch.
func (s *binSet) has(bin uint8) int { return int(s[bin/64] >> (bin % 64) & 1) }

// Splits visits every split of the trees.
func Splits(trees []Tree) iter.Seq[*Split] {
	return func(yield func(*Split) bool) {
		for _, tree := range trees {
			for _, n := range tree {
				if n.Split != nil && !yield(n.Split) {
					return
				}
			}
		}
	}
}

// WellFormed says whether a tree from outside is safe to score, given each
// variable's number of bins.
func (t Tree) WellFormed(bins []int) bool { return t.end(0, MaxDepth, bins) == len(t) }

// end returns the place after a node's last descendant, or -1 for a fault.
func (t Tree) end(at, depth int, bins []int) int {
	if at >= len(t) || t[at].Rows <= 0 {
		return -1
	}
	s := t[at].Split
	if s == nil {
		return at + 1
	}
	if depth == 0 || s.Variable < 0 || s.Variable >= len(bins) || s.Right <= at {
		return -1
	}
	outside := func(bin int) bool { return bin < 0 || bin >= min(MaxBins, bins[s.Variable]) }
	if outside(s.Below) || slices.ContainsFunc(s.Also, outside) || t.end(at+1, depth-1, bins) != s.Right {
		return -1
	}
	return t.end(s.Right, depth-1, bins)
}
