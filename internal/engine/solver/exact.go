package solver

import (
	"context"
	"math"
)

// refine takes an iterate from start to a certificate of goal.
func (a *anchors[T]) refine(ctx context.Context, it *iterate, start []float64, goal float64) error {
	it.goal = min(it.goal, goal*a.p.unit)
	it.startAt(a.p, start)
	return newton(ctx, a, nil, []*iterate{it}, doubleRounds)
}

// approximate gives Polish to a solver whose fits are what they are.
type approximate struct{}

func (approximate) Polish(_ context.Context, _ *Problem, _ Candidate, f Fit) (Fit, error) {
	return f, nil
}

// convex gives Polish to the solvers of convex problems, which all have the same answer.
type convex struct{}

// Polish implements Solver.
func (convex) Polish(ctx context.Context, p *Problem, c Candidate, f Fit) (Fit, error) {
	goal := 1e-9
	if p.small() || p.loss == (Squared{}) {
		goal = 1e-15
	}
	it := p.newIterate(c)
	a := &anchors[float64]{p: p, rough: p.loss != (Squared{}) && p.prepareSingle(c)}
	if err := a.refine(ctx, it, p.coefficients(f), goal); err != nil {
		return Fit{}, err
	}
	return p.report(it), nil
}

// LargestL1 returns the least L1 strength at which every penalised coefficient
// is zero. It is 0 where no penalised term can improve on the forced ones.
func (p *Problem) LargestL1(ctx context.Context, ivWeighted bool) (float64, error) {
	if !p.varies {
		return 0, nil
	}
	if p.forced == nil {
		it := p.newIterate(Candidate{L1: math.Inf(1), Tolerance: 1e-6})
		a := &anchors[float64]{p: p}
		if err := a.refine(ctx, it, p.null(), 1e-10); err != nil {
			return 0, err
		}
		p.forced = it
	}
	largest := 0.0
	for j, e := range p.penalty(Candidate{L1: 1, IVWeighted: ivWeighted}) {
		if strength := e.l1; strength > 0 {
			e.l1 = 0
			largest = max(largest, e.violation(0, p.forced.g[j])/strength)
		}
	}
	return largest, nil
}
