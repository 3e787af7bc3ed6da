package boost

import "gonum.org/v1/gonum/integrate/quad"

// Explainer shares a score among the variables by path-dependent TreeSHAP (Lundberg,
// Erion and Lee, "Consistent Individualized Feature Attribution for Tree Ensembles", 2018):
// an unknown variable goes down both sides of a split, as the training rows did.
//
// On the path to a leaf of value v, let z[j] be the share of rows that variable
// j's splits let through, and o[j] be 1 if they let this row through, else 0.
// With f[j](t) = z[j](1-t) + o[j]t, the leaf gives variable i the Shapley value
//
//	v (o[i] - z[i]) times the integral from 0 to 1 of the product of f[j], j ≠ i.
//
// This is Owen's multilinear form of the Shapley value (1972). The product is a
// polynomial, so Gauss-Legendre quadrature is exact, and one pass down a tree
// and one up serve all its leaves.
//
// An Explainer is safe for concurrent use.
type Explainer struct {
	shallow []tabulated
	passes  [][]edge // of the other trees
	largest int      // the most nodes in one of those
}

// points is how many points of the quadrature one pass takes. It is exact for
// trees twice as deep, and a deeper tree is listed once for each further pass.
const points = 2

// edge leads to a node from its parent.
type edge struct {
	bins     binSet // those that take it
	variable int32
	parent   int32
	earlier  int32   // the last edge above with the same variable, or the root
	value    float64 // of a leaf
	// These go by how many of this edge and the earlier one the row gets through.
	// factor replaces the earlier f by this one; credit does so for (o - z)/f.
	factor, credit [3][points]float64
}

// NewExplainer prepares well-formed trees.
func NewExplainer(trees []Tree) *Explainer {
	e := &Explainer{}
	cells := 0
	for _, tree := range trees {
		depth := newWalk(tree).depth
		if depth == 0 {
			continue
		}
		passes := passesOf(tree, depth)
		if depth <= maxTableDepth && cells < maxTableCells {
			tables, size := tabulate(tree, passes)
			e.shallow = append(e.shallow, tables)
			cells += size
		} else {
			e.passes = append(e.passes, passes...)
			e.largest = max(e.largest, len(tree))
		}
	}
	return e
}

func passesOf(tree Tree, depth int) (passes [][]edge) {
	n := (depth + 2*points - 1) / (2 * points) * points
	t, weights := make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(t, weights, 0, 1)
	for k := 0; k < n; k += points {
		passes = append(passes, edgesOf(tree, t[k:k+points], weights[k:]))
	}
	return passes
}

func edgesOf(tree Tree, t, weights []float64) []edge {
	edges := make([]edge, len(tree))
	z := make([]float64, len(tree))
	z[0] = 1
	for parent, n := range tree {
		if n.Split == nil {
			edges[parent].value = n.Value
			continue
		}
		bins := n.leftBins()
		earlier := int32(parent)
		for earlier != 0 && int(edges[earlier].variable) != n.Variable {
			earlier = edges[earlier].parent
		}
		for _, child := range []int{parent + 1, n.Right} {
			z[child] = z[earlier] * tree[child].Rows / n.Rows
			e := edge{bins: bins, variable: int32(n.Variable), parent: int32(parent), earlier: earlier}
			for through, o := range [3]struct{ before, now float64 }{{0, 0}, {1, 0}, {1, 1}} {
				for k, t := range t {
					before, now := z[earlier]*(1-t)+o.before*t, z[child]*(1-t)+o.now*t
					e.factor[through][k] = now / before
					e.credit[through][k] = weights[k] * ((o.now-z[child])/now - (o.before-z[earlier])/before)
				}
			}
			edges[child] = e
			bins = bins.complement() // for the right child
		}
	}
	return edges
}

// visit is a node's part in explaining one row.
type visit struct {
	product, below [points]float64 // of f on the way down; of v times that, over its leaves
	open           int             // o, of the edge's variable
	through        int             // open, plus that of the earlier edge
}

// Explain returns each variable's contribution to the score of some rows. A
// row's add up to its score less the mean over the training rows. Bins and
// contributions go variable by variable, and within one row by row.
func (e *Explainer) Explain(bins []uint8, rows int) []float64 {
	contributions := make([]float64, len(bins))
	turns := make([]uint8, (maxTableDepth+1)*rows)
	for _, tree := range e.shallow {
		tree.explain(contributions, bins, turns, rows)
	}
	visits := make([]visit, e.largest)
	for _, edges := range e.passes {
		for row := range rows {
			explainRow(contributions[row:], bins[row:], rows, edges, visits)
		}
	}
	return contributions
}

func explainRow(contributions []float64, bins []uint8, stride int, edges []edge, visits []visit) {
	visits[0] = visit{product: [points]float64{1, 1}, open: 1}
	for at := 1; at < len(edges); at++ {
		edge, v := &edges[at], &visits[at]
		before := visits[edge.earlier].open
		v.open = before & edge.bins.has(bins[int(edge.variable)*stride])
		v.through = before + v.open
		above := &visits[edge.parent].product
		factor := &edge.factor[v.through]
		p0, p1 := above[0]*factor[0], above[1]*factor[1]
		v.product[0], v.product[1] = p0, p1
		v.below[0], v.below[1] = edge.value*p0, edge.value*p1
	}
	for at := len(edges) - 1; at > 0; at-- {
		edge, v := &edges[at], &visits[at]
		above := &visits[edge.parent].below
		credit := &edge.credit[v.through]
		contributions[int(edge.variable)*stride] += v.below[0]*credit[0] + v.below[1]*credit[1]
		above[0] += v.below[0]
		above[1] += v.below[1]
	}
}
