package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Online moves a fitted model by new rows alone. The rows that it came from are
// stood in for by a quadratic about its coefficients, with their weight and the
// new rows' curvature: so the result is close to a fit on old and new together.
type Online struct {
	Loss   Loss
	Terms  []features.Term
	Parent Fit
	Memory float64 // the weight that the parent counts for
	Unit   float64 // the outcome's scale; 1 for a binary one
	Y, W   []float64
	// Fill writes the terms of a new row, in the data's units. Rows are in time order.
	Fill func(row int, terms []float64)
}

// online is an Online on the standardised scale, with the intercept first.
type online struct {
	Online
	start   []float64
	x       kernel.Matrix[float64]
	hessian kernel.Matrix[float64] // of the mean loss, at start
	bounds  penalty
	share   float64 // of the new rows, in all the weight
}

// Fit runs RLS or the entry's optimiser. It fails only if ctx ends.
func (o Online) Fit(ctx context.Context, e spec.Entry, seed uint64) (Fit, error) {
	p := &Problem{terms: o.Terms, parts: make([][]features.Part, 1+len(o.Terms)), unit: o.Unit}
	u := &online{Online: o, start: p.coefficients(o.Parent), bounds: p.penalty(Candidate{})}
	u.share = floats.Sum(o.W) / (floats.Sum(o.W) + o.Memory)
	u.read(ctx)
	u.measure(ctx)
	it := &iterate{penalty: u.bounds}
	if e.Method == spec.RLS {
		it.b = u.recurse(ctx)
	} else {
		it.b = u.descend(ctx, e, seed)
	}
	if err := ctx.Err(); err != nil {
		return Fit{}, err
	}
	it.loss, it.g = u.gradient(it.b, table.Sequence(len(o.Y)), floats.Sum(o.W))
	it.kkt = u.bounds.kkt(it.b, it.g)
	fit := p.report(it)
	if fit.Status != Diverged {
		fit.Status = Stopped
	}
	return fit, nil
}

// read writes out the standardised terms.
func (u *online) read(ctx context.Context) {
	u.x.Reset(len(u.Y), len(u.start))
	for i := 0; i < len(u.Y) && ctx.Err() == nil; i++ {
		x := u.x.Row(i)
		x[0] = 1
		u.Fill(i, x[1:len(u.start)])
		for j, t := range u.Terms {
			x[j+1] = (x[j+1] - t.Mean) / t.SD
		}
	}
}

// measure forms the Hessian. A share of it is that of unrelated terms, which
// holds in place any term that the new rows say little about.
func (u *online) measure(ctx context.Context) {
	const unrelated = 0.05
	n, weight := len(u.start), floats.Sum(u.W)
	u.hessian = kernel.NewMatrix[float64](n, n)
	for i := 0; i < len(u.Y) && ctx.Err() == nil; i++ {
		x := u.x.Row(i)
		_, _, curvature := u.Loss.At(floats.Dot(x[:n], u.start), u.Y[i])
		for j := range n {
			kernel.Axpy(u.hessian.Row(j), (1-unrelated)*curvature*u.W[i]/weight*x[j], x)
		}
	}
	diagonal := u.hessian.Row(0)[0] * unrelated / (1 - unrelated)
	for j := range n {
		u.hessian.Row(j)[j] += diagonal
	}
}

func (u *online) recurse(ctx context.Context) []float64 {
	n := len(u.start)
	var factor kernel.Cholesky
	if !factor.Factor(&u.hessian, make([]float64, n)) {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	r := newRecursion(u.start, *factor.Inverse())
	for j := range n {
		floats.Scale(1/u.Memory, r.covariance.Row(j))
	}
	for i := 0; i < len(u.Y) && ctx.Err() == nil; i += kernel.Block {
		block := u.x.Slice(i, min(len(u.Y), i+kernel.Block))
		r.observe(u.Loss, &block, u.Y[i:], u.W[i:])
	}
	return r.bounded(u.bounds)
}

func (u *online) descend(ctx context.Context, e spec.Entry, seed uint64) []float64 {
	// The trace bounds the curvature, so its reciprocal is a safe step.
	s := newSchedule(e, len(u.Y), u.Unit, func() (trace float64) {
		for j := range u.start {
			trace += u.hessian.Row(j)[j]
		}
		return trace
	})
	l := s.newLearner(u.bounds, slices.Clone(u.start))
	order, random, weight := table.Sequence(len(u.Y)), rand.New(rand.NewPCG(seed, 0)), floats.Sum(u.W)/float64(s.stride)
	for range s.epochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range s.stride {
			if ctx.Err() != nil {
				return l.b
			}
			lo, hi := s.batch(batch)
			_, l.Gradient = u.gradient(l.b, order[lo:hi], weight)
			l.step()
		}
	}
	return l.b
}

// gradient returns the mean loss of some rows that stand for a weight, and the
// gradient of the whole objective, the parent's quadratic included.
func (u *online) gradient(b []float64, rows []int32, weight float64) (mean float64, g []float64) {
	g = kernel.NewVector[float64](len(b))
	for _, i := range rows {
		x := u.x.Row(int(i))
		loss, slope, _ := u.Loss.At(floats.Dot(x[:len(b)], b), u.Y[i])
		mean += loss * u.W[i] / weight
		kernel.Axpy(g, u.share*slope*u.W[i]/weight, x)
	}
	for j := range b {
		kernel.Axpy(g, (1-u.share)*(b[j]-u.start[j]), u.hessian.Row(j))
	}
	return mean, g[:len(b)]
}
