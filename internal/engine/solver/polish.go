package solver

import (
	"context"
)

// noPolish is embedded by the algorithms that do not aim at the optimum.
type noPolish struct{}

func (noPolish) polish(_ context.Context, _ *evaluator, _ Candidate, f Fit) (Fit, error) {
	return f, nil
}

// newtonPolish is embedded by the algorithms for convex problems, which all have the same optimum.
type newtonPolish struct{}

func (newtonPolish) polish(ctx context.Context, ev *evaluator, c Candidate, f Fit) (Fit, error) {
	goal := 1e-9
	if ev.isSmall() || ev.properties.Quadratic {
		goal = 1e-15
	}
	n := newNewton[float64](ev, nil)
	if !ev.properties.Quadratic {
		n.hessians.inFloat32 = ev.prepareFloat32(c)
	}
	it := ev.newIterate(c)
	if err := n.solveFrom(ctx, it, ev.standardised(f), goal); err != nil {
		return Fit{}, err
	}
	return ev.toFit(it), nil
}

// solveFrom takes an iterate from start to a KKT violation of goal.
func (n *newton[T]) solveFrom(ctx context.Context, it *iterate, start []float64, goal float64) error {
	it.goal = min(it.goal, goal*n.ev.outcomeScale)
	it.startAt(n.ev.Problem, start)
	return n.run(ctx, []*iterate{it}, maxIterations)
}
