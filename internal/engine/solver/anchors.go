package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// anchor is the exact Hessian at one point. Candidates borrow from the anchors
// around them, since forming a Hessian costs as much as dozens of gradients.
type anchor struct {
	theta []float64
	sums  *kernel.Matrix[float64] // over base columns, so later folds can add rows to it
	load  float64                 // how much candidates have leant on it
}

// anchors shares Hessians among the candidates of one problem.
type anchors[T kernel.Float] struct {
	rough bool // formed in float32 whatever T is, since an anchor only steers

	p      *Problem
	pool   []*anchor
	scaled []*kernel.Matrix[T] // each anchor's Hessian over terms

	lessons lessons // of this fold's scouts
}

const (
	// closeEnough is the relative error in a blended Hessian that is not worth a new anchor.
	closeEnough = 0.4
	// anchorMemory bounds the bytes that carried anchors hold.
	anchorMemory = 256 << 20
)

// capacity is how many anchors are carried to the next fold; twice as many may serve one.
func (p *Problem) capacity() int {
	width := p.design.Width()
	return max(2, min(12, anchorMemory/(12*width*width)))
}

// serve returns a Hessian for each iterate, first adding anchors at the iterates
// that are served worst.
func (a *anchors[T]) serve(its []*iterate) []blend[T] {
	if len(a.pool) == 0 {
		a.add([][]float64{its[len(its)/2].theta})
	}
	if a.p.loss == (Squared{}) {
		return slices.Repeat([]blend[T]{exactly(a.scaled[0])}, len(its))
	}
	space, mixes := a.place(its)
	first, blends := len(space.points)-len(its), make([]blend[T], len(its))
	for _, m := range mixes {
		for i, k := range m.vertices {
			a.pool[k].load += m.weights[i]
		}
	}
	parallel.For(len(its), func(c int) {
		b := &blends[c]
		b.lessons, b.way = &a.lessons, slices.Clone(its[c].theta)
		for i, k := range mixes[c].vertices {
			if weight := mixes[c].weights[i]; weight > 0 {
				b.shares = append(b.shares, share[T]{T(weight), a.scaled[k]})
				kernel.Axpy(b.way, -weight, a.pool[k].theta)
			}
		}
		b.offset = func() []float64 { return a.p.gradient(space.offset(first+c, mixes[c], a.p.weight)) }
	})
	return blends
}

// place mixes anchors for each iterate. New anchors may cost about half as much
// as the pass that they are meant to save.
func (a *anchors[T]) place(its []*iterate) (*space, []mix) {
	var points [][]float64
	for _, anchor := range a.pool {
		points = append(points, anchor.theta)
	}
	first := len(points)
	space := newSpace(append(points, thetas(its)...), a.pool[0].sums, a.p.unit)
	for k := range first {
		space.addVertex(k)
	}

	mixes := make([]mix, len(its))
	var fresh [][]float64
	budget := min(1+2*len(its)/a.p.design.Width(), 2*a.p.capacity()-first)
	for {
		worst, need := -1, closeEnough
		for c, it := range its {
			mixes[c] = space.mix(first + c)
			if n := math.Ldexp(mixes[c].error, 3*it.strikes); n > need {
				worst, need = c, n
			}
		}
		if worst < 0 || len(fresh) >= budget {
			a.add(fresh)
			return space, mixes
		}
		space.addVertex(first + worst)
		fresh = append(fresh, its[worst].theta)
	}
}

func (a *anchors[T]) add(thetas [][]float64) {
	fresh := make([]*anchor, len(thetas))
	parallel.For(len(thetas), func(i int) { fresh[i] = &anchor{theta: thetas[i], sums: a.form(thetas[i])} })
	a.adopt(fresh)
}

// form must not choose its precision by whether the design happens to have been
// cast: that differs between the runners of one run.
func (a *anchors[T]) form(theta []float64) *kernel.Matrix[float64] {
	if a.rough {
		return hessian[float32](a.p, theta)
	}
	return hessian[T](a.p, theta)
}

func (a *anchors[T]) adopt(fresh []*anchor) {
	scaled := make([]*kernel.Matrix[T], len(fresh))
	parallel.For(len(fresh), func(k int) { scaled[k] = termHessian[T](a.p, fresh[k].sums) })
	a.pool, a.scaled = append(a.pool, fresh...), append(a.scaled, scaled...)
}

// inherit brings the most useful of the last fold's anchors up to date.
func (a *anchors[T]) inherit(pool []*anchor, added, removed []int32) {
	slices.SortStableFunc(pool, func(x, y *anchor) int { return cmp.Compare(y.load, x.load) })
	pool = slices.DeleteFunc(pool[:min(len(pool), a.p.capacity())], func(x *anchor) bool { return x != pool[0] && x.load < 2 })
	parallel.For(len(pool), func(k int) {
		anchor := pool[k]
		anchor.load = 0
		addHessian[T](a.p, anchor.sums, 1, added, anchor.theta)
		addHessian[T](a.p, anchor.sums, -1, removed, anchor.theta)
	})
	a.adopt(pool)
}
