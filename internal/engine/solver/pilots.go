package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// Pilots are the few candidates that are advanced before the rest. In the first fold their
// fits give the rest a start. In later folds their steps are the samples of remainderRegression.

// pilotBatch fills half a panel, the least that a pass serves at full speed.
const pilotBatch = 32

func (a *thirdOrder[T]) runPilots(ctx context.Context, n *newton[T], its []*iterate, isWarm bool) error {
	if len(its) <= pilotBatch || a.p.properties.Quadratic || a.p.isSmall() {
		return nil // too little to save
	}
	if isWarm {
		return a.sampleRemainders(ctx, n, its)
	}
	return interpolateStarts(ctx, n, its)
}

// sampleRemainders has batches of pilots take their first step, each with the
// remainders of the batches before, until nearly all of a batch need no second step.
func (a *thirdOrder[T]) sampleRemainders(ctx context.Context, n *newton[T], its []*iterate) error {
	const maxBatches = 4
	defer func() { a.pilots = nil }()
	order := lowDiscrepancyOrder(its)
	for k := 0; k < maxBatches && (k+1)*pilotBatch < len(order); k++ {
		batch := order[k*pilotBatch : (k+1)*pilotBatch]
		a.pilots = make(map[*iterate]*remainderSample, len(batch))
		for _, it := range batch {
			a.pilots[it] = new(remainderSample)
		}
		if err := n.run(ctx, batch, 1); err != nil {
			return err
		}
		unfinished := slices.DeleteFunc(slices.Clone(batch), (*iterate).finished)
		if len(unfinished) <= pilotBatch/8 {
			break
		}
		a.regression.add(a.observedRemainders(batch), n.hessians.first())
	}
	return nil
}

// observedRemainders completes the samples of the pilots whose first step was accepted.
func (a *thirdOrder[T]) observedRemainders(batch []*iterate) (samples []*remainderSample) {
	for _, it := range batch {
		sample := a.pilots[it]
		accepted := it.secant != nil
		if accepted && sample.remainder != nil {
			floats.Add(sample.remainder, it.g)
			samples = append(samples, sample)
		}
	}
	return samples
}

// lowDiscrepancyOrder orders iterates so that the first few, however many, range
// evenly from the best fit to the worst. Multiples of the golden ratio, modulo 1, do that.
func lowDiscrepancyOrder(its []*iterate) []*iterate {
	order := slices.Clone(its)
	slices.SortStableFunc(order, func(a, b *iterate) int { return cmp.Compare(a.loss, b.loss) })
	position := make(map[*iterate]float64, len(its))
	for rank, it := range order {
		_, position[it] = math.Modf(float64(rank) * math.Phi)
	}
	slices.SortFunc(order, func(a, b *iterate) int { return cmp.Compare(position[a], position[b]) })
	return order
}

// interpolateStarts fits pilots along each path, and starts every other iterate between the two on either side.
func interpolateStarts[T kernel.Float](ctx context.Context, n *newton[T], its []*iterate) error {
	const pilotIterations = 4
	pilots := pathPilots(its)
	if err := n.run(ctx, table.Gather(its, pilots), pilotIterations); err != nil {
		return err
	}
	for k := 1; k < len(pilots); k++ {
		from, to := pilots[k-1], pilots[k]
		left, right := its[from], its[to]
		if !metrics.Finite(left.kkt + right.kkt) {
			continue
		}
		for c := from + 1; c < to; c++ {
			t := float64(c-from) / float64(to-from)
			its[c].startAt(n.ev.Problem, lerp(left.b, right.b, t))
			its[c].setEstimate(n.ev.Problem, lossSums{
				loss:     max(left.sums.loss, right.sums.loss),
				gradient: lerp(left.sums.gradient, right.sums.gradient, t),
			})
		}
	}
	return nil
}

// pathPilots picks both ends of each path, and every fifth iterate between. The iterates are in the order of their paths.
func pathPilots(its []*iterate) (pilots []int) {
	const spacing = 5
	continuesPath := func(c int) bool {
		if c == 0 || c == len(its) {
			return false
		}
		return its[c].strength < its[c-1].strength && its[c].strength > its[c-1].strength/2
	}
	for c := range its {
		isEnd := !continuesPath(c) || !continuesPath(c+1)
		if isEnd || c-pilots[len(pilots)-1] >= spacing {
			pilots = append(pilots, c)
		}
	}
	return pilots
}

// lerp returns (1 - t) a + t b.
func lerp(a, b []float64, t float64) []float64 {
	mean := floats.ScaleTo(make([]float64, len(a)), 1-t, a)
	floats.AddScaled(mean, t, b)
	return mean
}
