package solver

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// newton takes guarded proximal Newton steps, with one pass a round for all the
// iterates that are still moving. Hessians only steer: a step stands only if the
// true objective allows it, and only the true gradient ends a fit.
func newton[T kernel.Float](ctx context.Context, a *anchors[T], inner minimiser, all []*iterate, rounds int) error {
	p, its := a.p, slices.Clone(all)
	for range rounds {
		if its = slices.DeleteFunc(its, (*iterate).finished); len(its) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		propose(a, inner, its)
		thetas := make([][]float64, len(its))
		parallel.For(len(its), func(c int) { thetas[c] = p.theta(its[c].trial) })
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
		it.record()
		if it.lesson != nil {
			floats.Add(it.lesson.surprise, it.g)
		}
		if n := len(it.b); p.route == byRow {
			it.secant = &secant{floats.SubTo(make([]float64, n), it.b, before.b), floats.SubTo(make([]float64, n), it.g, before.g)}
		}
		return
	}
	*it = before
	it.strikes++
	it.stalled, it.lesson = true, nil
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
