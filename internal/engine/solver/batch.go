package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Batch is the proximal Newton solver. Each fold starts from the last one's
// coefficients, gradients and Hessians.
type Batch struct {
	convex
	inner  minimiser // nil for coordinate descent
	budget int       // of inner's iterations for each fit; 0 for none

	history
	iterates []*iterate
	pool     []*anchor
}

// The most passes in each precision. Most fits need one or two.
const singleRounds, doubleRounds = 25, 200

// Fit implements Solver.
func (b *Batch) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	if len(candidates) == 1 && candidates[0].InterceptOnly && !p.robust() {
		// The mean outcome is the answer, and needs no look at any term.
		return []Fit{p.report(&iterate{b: p.null(), loss: p.nullLoss, certified: true})}, nil
	}
	if p.route == byColumn {
		return b.followPaths(ctx, p, candidates)
	}
	its := make([]*iterate, len(candidates))
	parallel.For(len(its), func(c int) {
		its[c] = p.newIterate(candidates[c])
		its[c].budget = b.budget
	})
	solve := advance[float64]
	if p.singleServes(candidates) {
		solve = advance[float32]
	}
	if err := solve(ctx, b, p, its); err != nil {
		return nil, err
	}

	// What float32 or borrowed Hessians could not finish gets neither.
	var stragglers []*iterate
	for _, it := range its {
		if !it.converged() && !it.exhausted() {
			start := it.b
			if !(it.objective() <= p.nullLoss) {
				start = p.null()
			}
			it.startAt(p, start)
			it.strikes = ownHessianAfter
			stragglers = append(stragglers, it)
		}
	}
	if err := newton(ctx, &anchors[float64]{p: p}, b.inner, stragglers, doubleRounds); err != nil {
		return nil, err
	}
	fits, err := p.conclude(ctx, candidates, its)
	b.history, b.iterates = history{p, slices.Clone(fits)}, its
	return fits, err
}

func advance[T kernel.Float](ctx context.Context, b *Batch, p *Problem, its []*iterate) error {
	prepare[T](p)
	a := &anchors[T]{p: p}
	if b.last != nil {
		resume(b, a, its)
	}
	// A start that is clearly worse than no model at all is not worth keeping.
	var null []sums
	for _, it := range its {
		if it.g == nil || !(it.objective() < 1.1*p.nullLoss) {
			it.startAt(p, p.null())
			if null == nil {
				null = evaluate[T](p, [][]float64{it.theta})
			}
			it.learn(p, null[0], true)
		}
	}
	if b.inner == nil {
		if err := scout(ctx, a, its, b.last == nil); err != nil {
			return err
		}
	}
	err := newton(ctx, a, b.inner, its, singleRounds)
	b.pool = a.pool
	return err
}

// resume starts each candidate from its last fit, if that converged. Where the
// folds share their design and most of their rows, only the rows that differ are read.
func resume[T kernel.Float](b *Batch, a *anchors[T], all []*iterate) {
	p, starts := a.p, b.starts(a.p, len(all))
	var its, olds []*iterate
	for c, it := range all {
		if starts[c] != nil {
			its, olds = append(its, it), append(olds, b.iterates[c])
		}
	}
	if len(its) == 0 {
		return
	}
	parallel.For(len(all), func(c int) {
		if starts[c] != nil {
			all[c].startAt(p, starts[c])
		}
	})
	var added, removed []int32
	carried := p.design == b.last.design && p.loss != (Squared{}) && len(b.pool) > 0
	if carried {
		added, removed = table.Without(p.rows, b.last.rows), table.Without(b.last.rows, p.rows)
	}
	if !carried || len(added)+len(removed) > len(p.rows)*2/3 {
		sums := evaluate[T](p, thetas(its))
		parallel.For(len(its), func(c int) { its[c].learn(p, sums[c], true) })
		return
	}
	a.inherit(b.pool, added, removed)
	plus, minus := pass[T](p, added, thetas(olds)), pass[T](p, removed, thetas(olds))
	parallel.For(len(its), func(c int) {
		s, old := plus[c], olds[c]
		s.loss += old.sums.loss - minus[c].loss
		floats.Add(s.gradient, old.sums.gradient)
		floats.Sub(s.gradient, minus[c].gradient)
		// A new imputed mean or pooled level moves the point itself a little.
		for j, theta := range old.theta {
			if shift := its[c].theta[j] - theta; math.Abs(shift) > 1e-9*math.Abs(theta) {
				h := a.pool[0].sums.Row(j)
				s.loss += shift * (s.gradient[j] + shift*h[j]/2)
				kernel.Axpy(s.gradient, shift, h)
			}
		}
		its[c].learn(p, s, false)
	})
}

// history is the last fold that a solver fitted.
type history struct {
	last *Problem
	fits []Fit
}

// starts returns each candidate's last fit on the terms of p, or nil where it did not converge.
func (h history) starts(p *Problem, candidates int) [][]float64 {
	starts := make([][]float64, candidates)
	if h.last == nil {
		return starts
	}
	index, from := make(map[string]int32, len(h.last.terms)), make([]int32, len(p.terms))
	for j, term := range h.last.terms {
		index[term.Name] = int32(j + 1)
	}
	for j, term := range p.terms {
		from[j] = index[term.Name] - 1
	}
	parallel.For(len(h.fits), func(c int) {
		if h.fits[c].Status == Converged {
			starts[c] = p.standardise(h.fits[c], from)
		}
	})
	return starts
}
