package classing

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// targets returns the points that each class would take with no penalty, by one Newton step, and their weights.
func (f *fit) targets(t *term, histogram []sums) (targets, weights []float64) {
	// A longer step in the log odds would overshoot where bads are rare.
	const longestStep = 2
	// A slight ridge keeps a class with no rows, or no bads, finite.
	const ridge = 0.1
	targets, weights = make([]float64, t.Classes), make([]float64, t.Classes)
	for class, s := range histogram {
		if f.LogOdds {
			s.g = min(max(s.g, -longestStep*s.h), longestStep*s.h)
		}
		weights[class] = s.h + ridge
		targets[class] = (s.h*t.points[class] + s.g) / weights[class]
	}
	return targets, weights
}

// solveBlock minimises the expanded loss and the penalty over one variable. Its
// scores are then level + points, and its ordered points average 0.
func (f *fit) solveBlock(t *term, histogram []sums) (points []float64, level float64) {
	targets, weights := f.targets(t, histogram)
	// At this strength a step is taken once it stands a standard error from 0.
	lambda := t.Penalty * math.Sqrt(f.dispersion*f.curvature)
	points = make([]float64, t.Classes)

	// A class in the order pulls on the level without limit, and any other only as hard as its penalty.
	limits := make([]float64, t.Classes)
	for class, share := range t.shares {
		limits[class] = lambda * math.Sqrt(max(0, share*(1-share)))
	}
	if t.Ordered > 0 {
		copy(points, fusedLasso(targets[:t.Ordered], weights[:t.Ordered], t.stepCosts(lambda), t.smoothness))
		centre(points[:t.Ordered], t.shares[:t.Ordered])
		for class := range t.Ordered {
			targets[class] -= points[class]
			limits[class] = math.Inf(1)
		}
	}
	level = huberLocation(targets, weights, limits)
	for class := t.Ordered; class < t.Classes; class++ {
		d := targets[class] - level
		points[class] = math.Copysign(max(0, math.Abs(d)-limits[class]/weights[class]), d)
	}
	return points, level
}

// stepCosts is the penalty on each step of a term. It is infinite in a direction that the shape forbids.
func (t *term) stepCosts(lambda float64) []stepCost {
	const lassoBesideRidge = 0.3
	if t.smoothness > 0 {
		lambda *= lassoBesideRidge
	}
	costs := make([]stepCost, t.Ordered-1)
	total := floats.Sum(t.shares[:t.Ordered])
	below := 0.0
	for k := range costs {
		below += t.shares[k]
		cost := 0.0
		if total > 0 {
			cost = lambda * math.Sqrt(max(0, below*(1-below/total)))
		}
		costs[k] = stepCost{cost, cost}
		if t.signs != nil {
			costs[k] = costs[k].heldTo(t.signs[k])
		}
	}
	return costs
}

func centre(x, weights []float64) {
	total := floats.Sum(weights)
	if floats.Min(x) == floats.Max(x) || total == 0 {
		clear(x)
		return
	}
	floats.AddConst(-floats.Dot(x, weights)/total, x)
}

// huberLocation solves sum_k clip(w_k (x_k - m), limit_k) = 0 for m, by bisection.
func huberLocation(x, w, limits []float64) float64 {
	lo, hi := floats.Min(x), floats.Max(x)
	for range 30 {
		m := (lo + hi) / 2
		pull := 0.0
		for k := range x {
			pull += min(max(w[k]*(x[k]-m), -limits[k]), limits[k])
		}
		if pull > 0 {
			lo = m
		} else {
			hi = m
		}
	}
	return (lo + hi) / 2
}
