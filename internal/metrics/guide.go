package metrics

import (
	"math"
	"slices"
)

// Guide parts the span of some cuts into equal stretches. Few hold more than
// one cut, so one comparison finds the bin of nearly any number.
type Guide struct {
	edges  []float64 // the cuts, between the infinities
	scale  float64
	before [stretches + 1]uint8 // how many cuts lie in earlier stretches
}

const stretches = 1024

// NewGuide takes from 1 to 256 rising cuts.
func NewGuide(cuts []float64) *Guide {
	g := &Guide{edges: slices.Concat([]float64{math.Inf(-1)}, cuts, []float64{math.Inf(1)}), scale: stretches / (cuts[len(cuts)-1] - cuts[0])}
	n := 0
	for k := range g.before {
		for n < len(cuts)-1 && (cuts[n]-cuts[0])*g.scale < float64(k) {
			n++
		}
		g.before[k] = uint8(n)
	}
	return g
}

// Guess returns how many cuts are at or under x. Where ok is false, as for NaN,
// the caller must search for itself.
func (g *Guide) Guess(x float64) (bin int, ok bool) {
	bin = int(g.before[min(max(int((x-g.edges[1])*g.scale), 0), stretches)])
	bin += count(g.edges[bin+1] <= x)
	return bin, g.edges[bin] <= x && x < g.edges[bin+1]
}
