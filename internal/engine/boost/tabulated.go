package boost

import "slices"

// tabulated is a shallow tree whose contributions are looked up. What a leaf
// gives depends only on which way a row goes at each split above it, and two
// sibling leaves share a table.
type tabulated []fork

// fork is a split. A row's turns there have a bit for each split from the root
// down to this one, which is the lowest bit. Left is 1.
type fork struct {
	left binSet
	path []int // the variables of those splits
	// shares is what the fork's own leaves give, by turns and then by place in path.
	shares []float64
}

const (
	// Tables grow fourfold with depth, so deep trees are walked instead.
	mostTurns = 6
	// mostShares bounds all the tables of a model, at 32 MB.
	mostShares = 1 << 22
)

// tabulate takes the passes of a tree, and lists its forks depth first.
func tabulate(tree Tree, passes [][]edge) (forks tabulated, size int) {
	var descend func(at int, route, path []int)
	descend = func(at int, route, path []int) {
		n := tree[at]
		f, children := fork{left: n.leftBins(), path: append(slices.Clip(path), n.Variable)}, []int{at + 1, n.Right}
		for _, child := range children {
			if tree[child].Split == nil {
				if f.shares == nil {
					f.shares = make([]float64, len(f.path)<<len(f.path))
				}
				for _, edges := range passes {
					addShares(f.shares, edges, append(route, child))
				}
			}
		}
		forks, size = append(forks, f), size+len(f.shares)
		for _, child := range children {
			if tree[child].Split != nil {
				descend(child, append(route, child), f.path)
			}
		}
	}
	descend(0, nil, nil)
	return forks, size
}

// addShares adds what the leaf at the end of a route of edges gives, for all turns.
func addShares(shares []float64, edges []edge, route []int) {
	open := [2 << mostTurns]int{1} // by node, as in a visit
	var through [mostTurns]int
	depth := len(route)
	for turns := range 1 << depth {
		p0 := edges[route[depth-1]].value
		p1 := p0
		for k, at := range route {
			e, left := &edges[at], turns>>(depth-1-k)&1
			if open[at] = open[e.earlier] & left; at != int(e.parent)+1 {
				open[at] = open[e.earlier] &^ left
			}
			through[k] = open[e.earlier] + open[at]
			p0, p1 = p0*e.factor[through[k]][0], p1*e.factor[through[k]][1]
		}
		for k, at := range route {
			credit := &edges[at].credit[through[k]]
			shares[turns*depth+k] += p0*credit[0] + p1*credit[1]
		}
	}
}

// explain adds the tree's contributions. turns has room for the rows at each
// depth, and starts with zeros for those above the root.
func (t tabulated) explain(contributions []float64, bins, turns []uint8, rows int) {
	for k := range t {
		f := &t[k]
		depth := len(f.path)
		here := turns[depth*rows:][:rows]
		f.turn(here, turns[(depth-1)*rows:], bins[f.path[depth-1]*rows:])
		if f.shares != nil {
			f.add(contributions, here)
		}
	}
}

func (f *fork) turn(here, above, bins []uint8) {
	above, bins = above[:len(here)], bins[:len(here)]
	for i := range here {
		here[i] = 2*above[i] + uint8(f.left.has(bins[i]))
	}
}

func (f *fork) add(contributions []float64, turns []uint8) {
	path := f.path
	for i, t := range turns {
		shares := f.shares[int(t)*len(path):][:len(path)]
		for k, variable := range path {
			contributions[variable*len(turns)+i] += shares[k]
		}
	}
}
