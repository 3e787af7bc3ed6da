package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Online moves a fitted model by new rows alone. A Laplace approximation about the parent's
// coefficients b0 stands in for the rows that the parent came from, so the update minimises
//
//	share f(b) + (1 - share) (b - b0)'H (b - b0) / 2
//
// where f is the new rows' mean loss, H is its Hessian at b0, and share is their part
// of all the weight. The result is close to a fit on old and new rows together.
type Online struct {
	Loss   Loss
	Terms  []features.Term
	Parent Fit
	Memory float64 // the weight that the parent counts for
	Unit   float64 // the outcome's scale; 1 where scores are log odds
	Y, W   []float64
	// Fill writes the terms of a new row, in the data's units. Rows are in time order.
	Fill func(row int, terms []float64)
}

// onlineProblem is an Online on the standardised scale, with the intercept first.
type onlineProblem struct {
	Online
	start   []float64 // b0
	x       kernel.Matrix[float64]
	hessian kernel.Matrix[float64]
	bounds  penalty
	weight  float64 // of the new rows
	share   float64
}

// Fit runs RLS if that is the algorithm, and otherwise the optimiser of s.SGD. It fails only if ctx ends.
func (o Online) Fit(ctx context.Context, s Settings) (Fit, error) {
	// This problem has no rows, and serves only to convert between scales.
	p := &Problem{trainingSet: &trainingSet{terms: o.Terms}, outcomeScale: o.Unit}
	u := &onlineProblem{Online: o, start: p.standardised(o.Parent), bounds: p.penalty(Candidate{}), weight: floats.Sum(o.W)}
	u.share = u.weight / (u.weight + o.Memory)
	u.readTerms(ctx)
	u.formHessian(ctx)
	it := &iterate{penalty: u.bounds}
	if s.Algorithm == RLS {
		it.b = u.solveByRLS(ctx)
	} else {
		it.b = u.solveBySGD(ctx, s.SGD)
	}
	if err := ctx.Err(); err != nil {
		return Fit{}, err
	}
	it.loss, it.g = u.gradient(it.b, table.Sequence(len(o.Y)), u.weight)
	it.kkt = u.bounds.kkt(it.b, it.g)
	fit := p.toFit(it)
	if fit.Status != Diverged {
		fit.Status = Stopped
	}
	return fit, nil
}

// readTerms writes out the standardised terms.
func (u *onlineProblem) readTerms(ctx context.Context) {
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

// formHessian shrinks H towards a multiple of the identity, which holds in place any term that the new rows say little about.
func (u *onlineProblem) formHessian(ctx context.Context) {
	const shrinkage = 0.05
	n := len(u.start)
	u.hessian = kernel.NewMatrix[float64](n, n)
	for i := 0; i < len(u.Y) && ctx.Err() == nil; i++ {
		x := u.x.Row(i)
		_, _, curvature := u.Loss.At(floats.Dot(x[:n], u.start), u.Y[i])
		for j := range n {
			kernel.Axpy(u.hessian.Row(j), (1-shrinkage)*curvature*u.W[i]/u.weight*x[j], x)
		}
	}
	diagonal := u.hessian.Row(0)[0] * shrinkage / (1 - shrinkage)
	for j := range n {
		u.hessian.Row(j)[j] += diagonal
	}
}

// solveByRLS takes the parent as the prior, with covariance (Memory H)^-1.
func (u *onlineProblem) solveByRLS(ctx context.Context) []float64 {
	n := len(u.start)
	var factor kernel.Cholesky
	if !factor.Factor(&u.hessian, make([]float64, n)) {
		return slices.Repeat([]float64{math.NaN()}, n)
	}
	f := newRLSFilter(u.start, *factor.Inverse())
	for j := range n {
		floats.Scale(1/u.Memory, f.covariance.Row(j))
	}
	for i := 0; i < len(u.Y) && ctx.Err() == nil; i += kernel.Block {
		block := u.x.Slice(i, min(len(u.Y), i+kernel.Block))
		f.observe(u.Loss, &block, u.Y[i:], u.W[i:])
	}
	return f.projected(u.bounds)
}

func (u *onlineProblem) solveBySGD(ctx context.Context, s SGDSettings) []float64 {
	plan := newSGDPlan(s, len(u.Y), u.Unit, u.hessianTrace)
	state := plan.newState(u.bounds, slices.Clone(u.start))
	order := table.Sequence(len(u.Y))
	random := rand.New(rand.NewPCG(s.Seed, 0))
	batchWeight := u.weight / float64(plan.batches)
	for range plan.Epochs {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range plan.batches {
			if ctx.Err() != nil {
				return state.b
			}
			lo, hi := plan.batch(batch)
			_, state.Gradient = u.gradient(state.b, order[lo:hi], batchWeight)
			state.step()
		}
	}
	return state.b
}

// hessianTrace bounds the curvature, so its reciprocal is a safe step.
func (u *onlineProblem) hessianTrace() (trace float64) {
	for j := range u.start {
		trace += u.hessian.Row(j)[j]
	}
	return trace
}

// gradient returns the mean loss of some rows that stand for a weight, and the
// gradient of the whole objective, the parent's quadratic included.
func (u *onlineProblem) gradient(b []float64, rows []int32, weight float64) (mean float64, g []float64) {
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
