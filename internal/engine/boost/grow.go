package boost

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/table"
)

// maxLeafWeight bounds a leaf's weight in log odds. Where bads are rare, Hessians
// are small, and a Newton step can overshoot by far.
const maxLeafWeight = 10

// grower grows one tree after another, reusing its storage.
type grower struct {
	Settings
	objective
	*layout
	maxWeight float64 // of a leaf, either way

	pairs []pair   // by training row; the caller fills them in
	leaf  []uint16 // by row: where it ended in the last tree

	nodes      Tree
	drawn      []int32     // the columns that this tree may use
	counted    []group     // and the groups that hold the dense ones
	histograms []histogram // one for each level
	all        []int32     // every row, ascending
	order      []int32     // the rows, grouped by node
	spare      []int32     // for partition
	picked     []pair      // for pairsOf
	scratch    []uint8     // by row; all zeros between uses
}

// node is the rows that reach one place in a tree, each list ascending.
type node struct {
	drawn, others []int32 // only the drawn rows count in histograms
	total         pair
	bounds        bounds
	histogram     histogram
}

func newGrower(p Problem, s Settings) *grower {
	n := len(p.Y)
	g := &grower{
		Settings: s, objective: objective{l2: s.L2, gamma: s.Gamma, minChildWeight: s.MinChildWeight},
		layout: newLayout(p.Columns, p.Train, s.Depth), maxWeight: math.Inf(1),
		pairs: make([]pair, p.Train), picked: make([]pair, p.Train), leaf: make([]uint16, n), scratch: make([]uint8, n),
		all: table.Sequence(n), order: make([]int32, n), spare: make([]int32, n),
	}
	if p.LogOdds {
		g.maxWeight = maxLeafWeight
	}
	for range s.Depth {
		g.histograms = append(g.histograms, g.newHistogram())
	}
	return g
}

func (g *grower) tree(random *rand.Rand) Tree {
	g.drawColumns(random)
	drawn := g.drawRows(random)
	root := node{
		drawn: g.order[:drawn], others: g.order[drawn:],
		bounds: bounds{-g.maxWeight, g.maxWeight}, histogram: g.histograms[0],
	}
	pairs := g.pairsOf(root.drawn)
	root.total = sum(pairs)
	g.count(root.histogram, g.counted, root.drawn, pairs, root.total)
	g.nodes = g.nodes[:0]
	g.grow(root, 1)
	return slices.Clone(g.nodes)
}

// drawColumns takes the columns of a group together, so that the tree need not count the other groups.
func (g *grower) drawColumns(random *rand.Rand) {
	count := int(math.Ceil(g.ColumnShare * float64(len(g.columns))))
	if g.ColumnShare == 0 {
		// Otherwise every tree chases the same few variables, and their noise.
		count = max(10, len(g.columns)/3)
	}
	g.drawn, g.counted = g.drawn[:0], g.counted[:0]
	for _, k := range random.Perm(len(g.groups) + len(g.sparse)) {
		if len(g.drawn) == count {
			break
		}
		if k >= len(g.groups) {
			g.drawn = append(g.drawn, int32(g.sparse[k-len(g.groups)]))
			continue
		}
		g.counted = append(g.counted, g.groups[k])
		members := g.groups[k].members
		for _, m := range random.Perm(len(members))[:min(len(members), count-len(g.drawn))] {
			g.drawn = append(g.drawn, int32(members[m].column))
		}
	}
	slices.Sort(g.drawn)
}

// drawRows puts this tree's training rows first in order, and counts them.
func (g *grower) drawRows(random *rand.Rand) int {
	copy(g.order, g.all)
	if g.RowShare >= 1 {
		return len(g.pairs)
	}
	defer clear(g.scratch)
	for row := range g.pairs {
		// The sign bit of the difference is the draw.
		g.scratch[row] = uint8(math.Float64bits(random.Float64()-g.RowShare) >> 63)
	}
	return g.partition(g.order, g.scratch, &[MaxBins]uint8{1: 1})
}

func (g *grower) pairsOf(rows []int32) []pair {
	if len(rows) == len(g.pairs) {
		return g.pairs
	}
	picked := g.picked[:len(rows)]
	pairs := g.pairs
	for i, row := range rows {
		picked[i] = pairs[row]
	}
	return picked
}

// grow appends a node and its descendants. The root is at level 1.
func (g *grower) grow(n node, level int) {
	var best candidate
	if level <= g.Depth {
		best = g.bestSplit(n)
	}
	if best.Gain == 0 {
		g.addLeaf(n)
		return
	}
	split := new(best.Split)
	g.nodes = append(g.nodes, Node{Split: split})
	children := [2]node{{total: best.sums[0], bounds: best.bounds[0]}, {total: best.sums[1], bounds: best.bounds[1]}}
	g.withSides(split, func(codes []uint8, left *[MaxBins]uint8) {
		if level == g.Depth {
			g.assignLeaves(n, codes, left)
			return
		}
		drawn, others := g.partition(n.drawn, codes, left), g.partition(n.others, codes, left)
		children[0].drawn, children[1].drawn = n.drawn[:drawn], n.drawn[drawn:]
		children[0].others, children[1].others = n.others[:others], n.others[others:]
		g.childHistograms(n.histogram, &children, g.histograms[level])
	})
	g.grow(children[0], level+1)
	split.Right = len(g.nodes)
	g.grow(children[1], level+1)
}

func (g *grower) bestSplit(n node) candidate {
	s := newSearch(&g.objective, n.total, n.bounds)
	for _, j := range g.drawn {
		s.column(int(j), &g.columns[j], g.binsOf(n.histogram, int(j)))
	}
	if s.best.Gain > 0 {
		j := s.best.Variable
		s.best.placeEmpty(&g.columns[j], g.binsOf(n.histogram, j))
	}
	return s.best
}

func (g *grower) addLeaf(n node) {
	leaf := g.leaf
	at := uint16(len(g.nodes))
	for _, rows := range [][]int32{n.drawn, n.others} {
		for _, row := range rows {
			leaf[row] = at
		}
	}
	weight, _ := g.objective.leaf(n.total, n.bounds)
	// Adding 0 turns -0, which a file would not keep, into 0.
	g.nodes = append(g.nodes, Node{Value: g.LearningRate*weight + 0})
}

// childHistograms counts the smaller child, and gets the larger by subtraction from the parent.
func (g *grower) childHistograms(parent histogram, children *[2]node, spare histogram) {
	small, large := &children[0], &children[1]
	if len(small.drawn) > len(large.drawn) {
		small, large = large, small
	}
	g.count(spare, g.counted, small.drawn, g.pairsOf(small.drawn), small.total)
	for i, p := range spare {
		parent[i] -= p
	}
	small.histogram, large.histogram = spare, parent
}

// withSides calls use with a code for each row, and a 1 for each code that a split sends left.
func (g *grower) withSides(s *Split, use func(codes []uint8, left *[MaxBins]uint8)) {
	column := &g.columns[s.Variable]
	codes := column.Codes
	usual := uint8(0)
	if column.Sparse {
		// Bins are stored as their difference from the usual one, so that is 0.
		codes = g.scratch
		usual = column.Usual
		for i, row := range column.Rows {
			codes[row] = column.Codes[i] - usual
		}
		defer func() {
			for _, row := range column.Rows {
				codes[row] = 0
			}
		}()
	}
	var left [MaxBins]uint8
	set := s.leftBins()
	for bin := range column.Bins {
		left[uint8(bin)-usual] = uint8(set.has(uint8(bin)))
	}
	use(codes, &left)
}

// assignLeaves puts a node's rows straight into the next two nodes, which are leaves.
func (g *grower) assignLeaves(n node, codes []uint8, left *[MaxBins]uint8) {
	leaf := g.leaf
	right := uint16(len(g.nodes) + 1)
	for _, rows := range [][]int32{n.drawn, n.others} {
		for _, row := range rows {
			leaf[row] = right - uint16(left[codes[row]])
		}
	}
}

// partition moves to the front, and counts, the rows whose codes have a 1 in
// left. Both parts keep their order. It has no branch to mispredict.
//
//go:noinline
func (g *grower) partition(rows []int32, codes []uint8, left *[MaxBins]uint8) (front int) {
	back := g.spare[:len(rows)]
	for i, row := range rows {
		rows[front], back[i-front] = row, row
		front += int(left[codes[row]])
	}
	copy(rows[front:], back)
	return front
}
