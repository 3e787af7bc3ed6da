package solver

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
)

// iterate is one candidate on its way to the optimum.
type iterate struct {
	penalty         penalty
	tolerance, goal float64 // it must reach the first, and stops at the second

	b, theta  []float64
	sums      sums
	g         []float64 // nil until there is at least an estimate
	loss, kkt float64
	certified bool // g is the true gradient at b

	trial   []float64 // the next point to evaluate, if one is waiting
	secant  *secant   // the last accepted step
	strikes int       // setbacks with borrowed Hessians
	stalled bool
}

// ownHessianAfter is the strikes at which a candidate stops borrowing Hessians.
const ownHessianAfter = 3

func (p *Problem) newIterate(c Candidate) *iterate {
	it := &iterate{penalty: p.penalty(c), tolerance: c.Tolerance * p.strictness * p.unit}
	// The margin covers a float32 gradient's rounding.
	it.goal = 0.98 * it.tolerance
	if p.small() {
		it.goal = min(it.goal, 1e-12*p.unit)
	}
	return it
}

// startAt moves to the point nearest b that the rules allow, not yet evaluated.
func (it *iterate) startAt(p *Problem, b []float64) {
	for j := range b {
		b[j] = it.penalty[j].clamp(b[j])
	}
	it.b, it.theta, it.trial = b, p.theta(b), b
	it.g, it.kkt, it.certified, it.stalled, it.secant = nil, math.NaN(), false, false, nil
}

// learn records the sums at b, whether true or estimated.
func (it *iterate) learn(p *Problem, s sums, certified bool) {
	it.sums, it.g, it.loss, it.certified, it.trial = s, p.gradient(s.gradient), s.loss/p.weight, certified, nil
	it.kkt = it.penalty.kkt(it.b, it.g)
}

func (it *iterate) converged() bool { return it.certified && it.kkt <= it.tolerance }

func (it *iterate) finished() bool {
	return it.certified && (it.kkt <= it.goal || !finite(it.kkt+it.loss) || it.stalled && it.converged())
}

func (it *iterate) objective() float64 { return it.loss + it.penalty.value(it.b) }

// newton takes guarded proximal Newton steps, with one pass a round for all the
// iterates that are still moving. Hessians only steer: a step stands only if the
// true objective allows it, and only the true gradient ends a fit.
func newton[T kernel.Float](ctx context.Context, a *anchors[T], all []*iterate, rounds int) error {
	p, its := a.p, slices.Clone(all)
	for range rounds {
		if its = slices.DeleteFunc(its, (*iterate).finished); len(its) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		propose(a, its)
		thetas := make([][]float64, len(its))
		for c, it := range its {
			thetas[c] = p.theta(it.trial)
		}
		results := evaluate[T](p, thetas)
		parallel.For(len(its), func(c int) { its[c].judge(p, thetas[c], results[c], 8*epsilon[T]()) })
	}
	return nil
}

// judge accepts the trial point, or retreats if the objective rose by more than
// rounding explains.
func (it *iterate) judge(p *Problem, theta []float64, s sums, rounding float64) {
	before := *it
	it.b, it.theta = it.trial, theta
	it.learn(p, s, true)
	if before.g == nil {
		return
	}
	if it.objective() <= before.objective()+rounding*(p.nullLoss+before.objective()) || it.kkt <= it.goal {
		if it.stalled = !(it.kkt <= before.kkt/2); it.stalled {
			it.strikes++
		}
		n := len(it.b)
		it.secant = &secant{floats.SubTo(make([]float64, n), it.b, before.b), floats.SubTo(make([]float64, n), it.g, before.g)}
		return
	}
	*it = before
	it.strikes++
	it.stalled = true
	if !it.certified {
		// The estimate may be what was wrong.
		it.startAt(p, it.b)
		return
	}
	shorter := make([]float64, len(it.b))
	for j, b := range it.b {
		shorter[j] = b + (it.trial[j]-b)/4
	}
	it.trial = shorter
}
