package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// hessianPool shares Hessians among the candidates of one problem, since forming
// one costs as much as dozens of gradients. It forms them at a few reference
// points, and gives each iterate a linear interpolation of one or two.
type hessianPool[T kernel.Float] struct {
	ev *evaluator
	// inFloat32 forms them in single precision whatever T is. It must not be set by
	// whether a float32 design happens to be cached: that differs between the runners of one run.
	inFloat32 bool

	credit     float64 // how many more references the passes so far have paid for
	references []*referenceHessian
	overTerms  []*kernel.Matrix[T] // each reference's Hessian, as a mean over terms
}

// referenceHessian is the exact Hessian at one point.
type referenceHessian struct {
	theta []float64
	sums  *kernel.Matrix[float64] // over base columns, so later folds can add rows to it
	usage float64                 // the total weight that it has had in interpolations
}

// first returns a Hessian over base columns, for uses that any will serve.
func (h *hessianPool[T]) first() *kernel.Matrix[float64] { return h.references[0].sums }

// capacity is how many references are carried to the next fold. Twice as many may serve one fold.
func (h *hessianPool[T]) capacity() int {
	const maxBytes = 256 << 20
	width := h.ev.design.Width()
	return max(2, min(12, maxBytes/(12*width*width)))
}

// interpolate returns a Hessian for each iterate.
func (h *hessianPool[T]) interpolate(its []*iterate) []modelHessian[T] {
	if len(h.references) == 0 {
		h.formAt([][]float64{its[len(its)/2].theta})
	}
	if h.ev.properties.Quadratic {
		return slices.Repeat([]modelHessian[T]{exactHessian(h.overTerms[0])}, len(its))
	}
	space, interpolations := h.cover(its)
	for _, in := range interpolations {
		for i, k := range in.references {
			h.references[k].usage += in.weights[i]
		}
	}
	firstIterate := len(space.points) - len(its)
	hessians := make([]modelHessian[T], len(its))
	parallel.For(len(its), func(c int) {
		m, in := &hessians[c], interpolations[c]
		m.displacement = slices.Clone(its[c].theta)
		for i, k := range in.references {
			weight := in.weights[i]
			if weight > 0 {
				m.parts = append(m.parts, weightedHessian[T]{T(weight), h.overTerms[k]})
				kernel.Axpy(m.displacement, -weight, h.references[k].theta)
			}
		}
		m.timesDisplacement = func() []float64 {
			return h.ev.termGradient(space.timesDisplacement(firstIterate+c, in, h.ev.weight))
		}
	})
	return hessians
}

// cover chooses each iterate's interpolation, greedily adding references at the
// iterates that are served worst. In all, these may cost about as much as the passes that they are meant to shorten.
func (h *hessianPool[T]) cover(its []*iterate) (*scoreSpace, []interpolation) {
	const acceptableError = 0.4 // a smaller relative error is not worth a new reference
	var points [][]float64
	for _, reference := range h.references {
		points = append(points, reference.theta)
	}
	firstIterate := len(points)
	space := newScoreSpace(append(points, thetasOf(its)...), h.first(), h.ev.outcomeScale)
	for k := range h.references {
		space.addReference(k)
	}

	interpolations := make([]interpolation, len(its))
	h.credit += h.ev.hessiansPerPass(len(its))
	budget := min(int(math.Round(h.credit)), 2*h.capacity()-len(h.references))
	var added [][]float64
	for {
		worst, worstError := -1, acceptableError
		for c, it := range its {
			interpolations[c] = space.interpolate(firstIterate + c)
			// Each poor step makes an iterate's error count eight times as much.
			weighted := math.Ldexp(interpolations[c].error, 3*it.poorSteps)
			if weighted > worstError {
				worst, worstError = c, weighted
			}
		}
		if worst < 0 || len(added) >= budget {
			h.credit -= float64(len(added))
			h.formAt(added)
			return space, interpolations
		}
		space.addReference(firstIterate + worst)
		added = append(added, its[worst].theta)
	}
}

// formAt adds a reference at each point.
func (h *hessianPool[T]) formAt(thetas [][]float64) {
	form := hessian[T]
	if h.inFloat32 {
		form = hessian[float32]
	}
	references := make([]*referenceHessian, len(thetas))
	parallel.For(len(thetas), func(i int) {
		references[i] = &referenceHessian{theta: thetas[i], sums: form(h.ev, thetas[i])}
	})
	h.add(references)
}

func (h *hessianPool[T]) add(references []*referenceHessian) {
	overTerms := make([]*kernel.Matrix[T], len(references))
	parallel.For(len(references), func(k int) { overTerms[k] = termHessian[T](h.ev.Problem, references[k].sums) })
	h.references = append(h.references, references...)
	h.overTerms = append(h.overTerms, overTerms...)
}

// carryOver takes the most used of the last fold's references, and updates them by the rows that differ.
func (h *hessianPool[T]) carryOver(last []*referenceHessian, added, removed []int32) {
	const leastUsage = 2
	slices.SortStableFunc(last, func(a, b *referenceHessian) int { return cmp.Compare(b.usage, a.usage) })
	mostUsed := last[0]
	kept := last[:min(len(last), h.capacity())]
	kept = slices.DeleteFunc(kept, func(r *referenceHessian) bool { return r != mostUsed && r.usage < leastUsage })
	parallel.For(len(kept), func(k int) {
		r := kept[k]
		r.usage = 0
		addHessian[T](h.ev, r.sums, 1, added, r.theta)
		addHessian[T](h.ev, r.sums, -1, removed, r.theta)
	})
	h.add(kept)
}
