package boost

import "slices"

// tabulated is a shallow tree whose contributions are looked up. What a leaf
// gives depends only on which way a row goes at each split above it, and two
// sibling leaves share a table.
type tabulated []splitTable

// splitTable is the table of one split. A row's turns there have a bit for each split
// from the root down to this one, which is the lowest bit. Left is 1.
type splitTable struct {
	left binSet
	path []int // the variables of those splits
	// shapValues has what the split's own leaves give, by turns and then by place in path.
	shapValues []float64
}

const (
	// Tables grow fourfold with depth, so deep trees are walked instead.
	maxTableDepth = 6
	// maxTableCells bounds all the tables of a model, at 32 MB.
	maxTableCells = 1 << 22
)

// tabulate takes the passes of a tree, and lists its tables depth first.
func tabulate(tree Tree, passes [][]edge) (tables tabulated, size int) {
	var descend func(at int, route, path []int)
	descend = func(at int, route, path []int) {
		n := tree[at]
		f := splitTable{left: n.leftBins(), path: append(slices.Clip(path), n.Variable)}
		children := []int{at + 1, n.Right}
		for _, child := range children {
			if tree[child].Split == nil {
				if f.shapValues == nil {
					f.shapValues = make([]float64, len(f.path)<<len(f.path))
				}
				for _, edges := range passes {
					addShapValues(f.shapValues, edges, append(route, child))
				}
			}
		}
		tables = append(tables, f)
		size += len(f.shapValues)
		for _, child := range children {
			if tree[child].Split != nil {
				descend(child, append(route, child), f.path)
			}
		}
	}
	descend(0, nil, nil)
	return tables, size
}

// addShapValues adds what the leaf at the end of a route of edges gives, for all turns.
func addShapValues(shapValues []float64, edges []edge, route []int) {
	open := [2 << maxTableDepth]int{1} // by node, as in a visit
	var through [maxTableDepth]int
	depth := len(route)
	for turns := range 1 << depth {
		p0 := edges[route[depth-1]].value
		p1 := p0
		for k, at := range route {
			e := &edges[at]
			taken := turns >> (depth - 1 - k) & 1 // the row goes left
			if at != int(e.parent)+1 {
				taken = 1 - taken // and this edge goes right
			}
			open[at] = open[e.earlier] & taken
			through[k] = open[e.earlier] + open[at]
			p0, p1 = p0*e.factor[through[k]][0], p1*e.factor[through[k]][1]
		}
		for k, at := range route {
			credit := &edges[at].credit[through[k]]
			shapValues[turns*depth+k] += p0*credit[0] + p1*credit[1]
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
		if f.shapValues != nil {
			f.add(contributions, here)
		}
	}
}

func (f *splitTable) turn(here, above, bins []uint8) {
	above, bins = above[:len(here)], bins[:len(here)]
	for i := range here {
		here[i] = 2*above[i] + uint8(f.left.has(bins[i]))
	}
}

func (f *splitTable) add(contributions []float64, turns []uint8) {
	path := f.path
	for i, t := range turns {
		shapValues := f.shapValues[int(t)*len(path):][:len(path)]
		for k, variable := range path {
			contributions[variable*len(turns)+i] += shapValues[k]
		}
	}
}
