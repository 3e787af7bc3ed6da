package solver

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
)

// Batch fits the same candidates on one fold after another. Each fold starts
// from the last one's coefficients, gradients and Hessians.
type Batch struct {
	candidates []Candidate

	last     *Problem
	fits     []Fit
	iterates []*iterate
	pool     []*anchor
}

// The most passes in each precision. Most fits need one or two.
const singleRounds, doubleRounds = 25, 200

// NewBatch returns a batch that has seen no fold.
func NewBatch(candidates []Candidate) *Batch { return &Batch{candidates: candidates} }

// Fit returns each candidate's fit on p. It fails only if ctx ends.
func (b *Batch) Fit(ctx context.Context, p *Problem) ([]Fit, error) {
	fits := make([]Fit, len(b.candidates))
	if !p.varies {
		for c := range fits {
			fits[c] = p.failed(NoData)
		}
		return fits, nil
	}
	p.use(p.design)
	its, single := make([]*iterate, len(b.candidates)), p.wellCentred() && !p.small()
	for c, candidate := range b.candidates {
		its[c] = p.newIterate(candidate)
		single = single && candidate.Tolerance >= 1e-6
	}
	solve := advance[float64]
	if single {
		solve = advance[float32]
	}
	if err := solve(ctx, b, p, its); err != nil {
		return nil, err
	}

	// What float32 or borrowed Hessians could not finish gets neither.
	var stragglers []*iterate
	for _, it := range its {
		if !it.converged() {
			start := it.b
			if !(it.objective() <= p.nullLoss) {
				start = p.null()
			}
			it.startAt(p, start)
			it.strikes = ownHessianAfter
			stragglers = append(stragglers, it)
		}
	}
	if err := newton(ctx, &anchors[float64]{p: p}, stragglers, doubleRounds); err != nil {
		return nil, err
	}
	parallel.For(len(its), func(c int) { fits[c] = p.report(its[c]) })
	b.last, b.fits, b.iterates = p, fits, its
	return fits, p.markSeparated(ctx, its, fits)
}

func advance[T kernel.Float](ctx context.Context, b *Batch, p *Problem, its []*iterate) error {
	if isSingle[T]() && p.loss != (Squared{}) {
		p.cast()
	}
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
	err := newton(ctx, a, its, singleRounds)
	b.pool = a.pool
	return err
}

// resume starts each candidate from its last fit, if that converged. Where the
// folds share their design and most of their rows, only the rows that differ are read.
func resume[T kernel.Float](b *Batch, a *anchors[T], all []*iterate) {
	p, from := a.p, b.last.positions(a.p)
	var its, olds []*iterate
	for c, it := range all {
		if b.fits[c].Status == Converged {
			it.startAt(p, p.standardise(b.fits[c], from))
			its, olds = append(its, it), append(olds, b.iterates[c])
		}
	}
	if len(its) == 0 {
		return
	}
	added, removed := difference(p.rows, b.last.rows), difference(b.last.rows, p.rows)
	if p.design != b.last.design || p.loss == (Squared{}) || len(b.pool) == 0 || len(added)+len(removed) > len(p.rows)*2/3 {
		for c, s := range evaluate[T](p, thetas(its)) {
			its[c].learn(p, s, true)
		}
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

func thetas(its []*iterate) [][]float64 {
	all := make([][]float64, len(its))
	for c, it := range its {
		all[c] = it.theta
	}
	return all
}

// positions finds each of next's terms among p's, or gives -1.
func (p *Problem) positions(next *Problem) []int32 {
	index := make(map[string]int32, len(p.terms))
	for j, term := range p.terms {
		index[term.Name] = int32(j + 1)
	}
	from := make([]int32, len(next.terms))
	for j, term := range next.terms {
		from[j] = index[term.Name] - 1
	}
	return from
}

// difference returns the rows of a that b lacks. Both are sorted.
func difference(a, b []int32) (only []int32) {
	for _, row := range a {
		for len(b) > 0 && b[0] < row {
			b = b[1:]
		}
		if len(b) == 0 || b[0] != row {
			only = append(only, row)
		}
	}
	return only
}
