package solver

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
)

// newton runs proximal Newton iterations on one problem, with passes in precision T.
// Hessians only choose the steps: a step stands only if the true objective allows
// it, and only the true gradient ends a fit.
type newton[T kernel.Float] struct {
	ev          *evaluator
	inner       subproblemSolver // nil for coordinate descent
	hessians    hessianPool[T]
	accelerator accelerator[T]
}

// accelerator saves iterations by using the likeness of a grid's candidates. It
// changes the steps that they take, and not the optimum that they reach. One that
// ran no pilots and called q.minimise would leave the textbook method.
type accelerator[T kernel.Float] interface {
	// runPilots advances a few of the iterates before the rest, so that the rest can gain from them.
	runPilots(ctx context.Context, n *newton[T], its []*iterate, isWarm bool) error
	// minimiseFirstModel solves the subproblem of an iterate that has an
	// interpolated Hessian, and no secant pair yet to correct it by.
	minimiseFirstModel(it *iterate, q *quadratic[T])
}

func newNewton[T kernel.Float](ev *evaluator, inner subproblemSolver) *newton[T] {
	return &newton[T]{ev: ev, inner: inner, hessians: hessianPool[T]{ev: ev}, accelerator: &thirdOrder[T]{p: ev.Problem}}
}

// run takes at most so many iterations. Each makes one pass for all the iterates that have not finished.
func (n *newton[T]) run(ctx context.Context, all []*iterate, iterations int) error {
	p := n.ev.Problem
	its := slices.Clone(all)
	for range iterations {
		its = slices.DeleteFunc(its, (*iterate).finished)
		if len(its) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		n.proposeTrials(its)
		thetas := make([][]float64, len(its))
		parallel.For(len(its), func(c int) { thetas[c] = p.theta(its[c].trial) })
		sums := evaluate[T](n.ev, thetas)
		parallel.For(len(its), func(c int) { its[c].acceptOrBacktrack(p, thetas[c], sums[c], 8*epsilon[T]()) })
	}
	return nil
}

// acceptOrBacktrack is the line search. It moves to the trial point, where the sums
// are s, unless the objective rose by more than rounding explains.
func (it *iterate) acceptOrBacktrack(p *Problem, theta []float64, s lossSums, rounding float64) {
	before := *it
	it.b = it.trial
	it.theta = theta
	it.setExact(p, s)
	if before.g == nil {
		return // this was the starting point
	}
	ceiling := before.objective() + rounding*(p.nullLoss+before.objective())
	if it.objective() <= ceiling || it.kkt <= it.goal {
		it.accept(p, &before)
		return
	}
	*it = before
	it.backtrack(p)
}

func (it *iterate) accept(p *Problem, before *iterate) {
	halved := it.kkt <= before.kkt/2
	it.stalled = !halved
	if it.stalled {
		it.poorSteps++
	}
	it.recordTrace()
	if p.layout == byRow {
		it.secant = &secantPair{s: difference(it.b, before.b), y: difference(it.g, before.g)}
	}
}

// backtrack cuts a rejected step to a quarter.
func (it *iterate) backtrack(p *Problem) {
	it.poorSteps++
	it.stalled = true
	if !it.exactGradient {
		// The estimate may be what was wrong, so evaluate b itself.
		it.startAt(p, it.b)
		return
	}
	shorter := make([]float64, len(it.b))
	for j, b := range it.b {
		shorter[j] = b + (it.trial[j]-b)/4
	}
	it.trial = shorter
}

// difference returns a - b.
func difference(a, b []float64) []float64 { return floats.SubTo(make([]float64, len(a)), a, b) }
