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
	Variable int   `json:"variable"`
	Below    int   `json:"below,omitempty"`
	Also     []int `json:"also,omitempty"`
	Right    int   `json:"right"` // the right child's place in the tree

	// Only a fit knows these.
	Gain  float64 `json:"-"`
	Trend int     `json:"-"` // 1 or -1 as the score rises or falls across a cut between ranges
}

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

func (s *binSet) complement() binSet { return binSet{^s[0], ^s[1], ^s[2], ^s[3]} }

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

// Renumber returns a copy of the trees for bins that have new numbers in the same order.
func Renumber(trees []Tree, number func(variable, bin int) int) []Tree {
	copies := make([]Tree, len(trees))
	for k, tree := range trees {
		copies[k] = slices.Clone(tree)
		for at, n := range tree {
			if n.Split == nil {
				continue
			}
			s := &Split{Variable: n.Variable, Below: number(n.Variable, n.Below), Right: n.Right}
			for _, bin := range n.Also {
				s.Also = append(s.Also, number(n.Variable, bin))
			}
			copies[k][at].Split = s
		}
	}
	return copies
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

// Scale returns a copy of the trees with every leaf multiplied by a factor.
func Scale(trees []Tree, factor float64) []Tree {
	copies := make([]Tree, len(trees))
	for k, tree := range trees {
		copies[k] = slices.Clone(tree)
		for at := range copies[k] {
			copies[k][at].Value *= factor
		}
	}
	return copies
}
