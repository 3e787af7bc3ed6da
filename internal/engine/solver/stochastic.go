package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/solver/losses"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// stochastic is proximal stochastic gradient descent on mini-batches. From a batch's gradient, one
// of package optimisers makes a direction d and a step length t_j for each coefficient, and then
//
//	b_j <- prox_{t_j P}(b_j - t_j d_j)
//
// The rows are shuffled once, so that an epoch streams through memory, and each fold starts afresh. All
// candidates see the same batches, so they share each batch's products. It stops after a set number of
// epochs, near the optimum and not at it. For a converged fit, use proximalNewton.
//
// Reference: Duchi and Singer (2009), Efficient online and batch learning using
// forward backward splitting, Journal of Machine Learning Research 10.
type stochastic struct {
	noPolish
	settings SGDSettings
}

// lanes is how many candidates train together: one cache line of float32.
const lanes = 16

// shuffledPool keeps the memory of one fold's rows for the next.
var shuffledPool = sync.Pool{New: func() any { return new(kernel.Matrix[float32]) }}

// RowsBeforeValidation is how many of n training rows are fitted when early stopping validates on the latest tenth.
func RowsBeforeValidation(n int) int { return min(n, max(1, n*9/10)) }

func (m stochastic) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	x := shuffledPool.Get().(*kernel.Matrix[float32])
	defer shuffledPool.Put(x)
	t := m.newTraining(ev, x)
	its := make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = ev.newIterate(candidate)
	}
	groups := slices.Collect(slices.Chunk(its, lanes))
	parallel.For(len(groups), func(g int) { t.train(ctx, groups[g]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Noise lifts coefficients off zero. Those that one step on all rows would put back, go back.
	ev.evaluateIterates(its)
	for _, it := range its {
		for j, next := range it.penalty.proximalStep(it.b, it.g, ev.Curvature()) {
			if next == 0 {
				it.b[j] = 0
			}
		}
	}
	ev.evaluateIterates(its)
	return ev.finishStopped(ctx, candidates, its)
}

// training is the work on one fold.
type training struct {
	p       *Problem
	plan    *sgdPlan
	x       *kernel.Matrix[float32] // the standardised terms: the shuffled rows, and then any validation rows
	y, w    []float32               // w has mean 1
	yOffset float64                 // the mean that has been subtracted from a numeric outcome
}

func (m stochastic) newTraining(ev *evaluator, x *kernel.Matrix[float32]) *training {
	n := len(ev.rows)
	fitted := n
	if m.settings.Patience > 0 {
		fitted = RowsBeforeValidation(n)
	}
	t := &training{p: ev.Problem, x: x, y: make([]float32, n), w: make([]float32, n)}
	if !ev.properties.LogOdds {
		t.yOffset = ev.mean
	}
	places := table.Sequence(n)
	random := rand.New(rand.NewPCG(m.settings.Seed, 0))
	random.Shuffle(fitted, func(i, j int) { places[i], places[j] = places[j], places[i] })
	x.Reshape(len(ev.y), ev.dimension()) // room for the largest fold
	x.Reshape(n, ev.dimension())
	y, w, rows, weight := ev.y, ev.w, ev.rows, ev.weight
	ev.eachTermRow(func(i int, terms []float32) {
		place, row := places[i], rows[i]
		copy(x.Row(int(place)), terms)
		t.y[place] = float32(y[row] - t.yOffset)
		t.w[place] = float32(w[row] * float64(n) / weight)
	})
	t.plan = newSGDPlan(m.settings, fitted, ev.outcomeScale, func() float64 { return t.lipschitz(fitted, m.settings.BatchSize) })
	return t
}

// lipschitz bounds a batch's curvature: that of all rows, plus what the longest row can add.
func (t *training) lipschitz(rows, batchSize int) float64 {
	longest := 0.0
	for i := range rows {
		longest = max(longest, float64(t.w[i]*kernel.Dot(t.x.Row(i), t.x.Row(i))))
	}
	eigenvalue := t.largestEigenvalue(min(rows, 4096))
	// Halving the longest row's share still keeps its own step stable.
	return t.p.Curvature() * (2*max(eigenvalue, 1) + longest/2/float64(min(batchSize, rows)))
}

// largestEigenvalue estimates that of the terms' second moments over the first rows, by power iteration.
func (t *training) largestEigenvalue(rows int) (eigenvalue float64) {
	v := kernel.NewVector[float32](t.x.Cols)
	for j := range t.x.Cols {
		v[j] = float32(math.Sin(float64(j + 1)))
	}
	next := kernel.NewVector[float32](t.x.Cols)
	for range 10 {
		clear(next)
		weight := float32(0)
		for i := range rows {
			kernel.Axpy(next, t.w[i]*kernel.Dot(t.x.Row(i), v), t.x.Row(i))
			weight += t.w[i]
		}
		norm := math.Sqrt(float64(kernel.Dot(next, next)))
		eigenvalue = norm / float64(weight) / math.Sqrt(float64(kernel.Dot(v, v)))
		clear(v)
		kernel.Axpy(v, float32(1/norm), next)
	}
	return eigenvalue
}

// sgdIterate is one candidate in training.
type sgdIterate struct {
	sgdState
	result          *iterate // has its latest coefficients, or under early stopping its best
	epochLoss       float64  // summed over this epoch's batches
	bestValidation  float64
	epochsSinceBest int
}

// train takes a group of candidates through the epochs, one in each lane.
func (t *training) train(ctx context.Context, group []*iterate) {
	width := t.x.Cols
	b := &miniBatch{training: t, theta: kernel.NewMatrix[float32](width, len(group)), allColumns: table.Sequence(width)}
	its := make([]sgdIterate, len(group))
	for c, result := range group {
		start := t.p.nullCoefficients()
		start[0] -= t.yOffset
		its[c] = sgdIterate{sgdState: t.plan.newState(result.penalty, start), result: result, bestValidation: math.Inf(1)}
		b.theta.Row(0)[c] = float32(start[0])
	}
	perRow := float64(t.plan.batches) / float64(t.plan.rows)
	for range t.plan.Epochs {
		for batch := range t.plan.batches {
			if batch%16 == 0 && ctx.Err() != nil {
				return
			}
			batchLosses := b.evaluate(t.plan.batch(batch))
			for c := range its {
				it := &its[c]
				it.epochLoss += float64(batchLosses[c])
				// A row of either matrix is one cache line, so a candidate's entries are lanes apart.
				sums := b.gradient.Row(0)[c : width*lanes]
				theta := b.theta.Row(0)[c : width*lanes]
				gradient := it.Gradient
				for j := range gradient {
					gradient[j] = float64(sums[j*lanes]) * perRow
				}
				it.step()
				for j, v := range it.b {
					theta[j*lanes] = float32(v)
				}
			}
		}
		validationLosses := b.evaluate(t.plan.rows, t.x.Rows)
		if !t.endEpoch(its, validationLosses) {
			return
		}
	}
}

// endEpoch updates each candidate's result. It reports whether any is still in training.
func (t *training) endEpoch(its []sgdIterate, validationLosses [lanes]float32) (active bool) {
	stopsEarly := t.plan.Patience > 0
	for c := range its {
		it := &its[c]
		if stopsEarly && it.epochsSinceBest >= t.plan.Patience {
			continue
		}
		active = true
		b := slices.Clone(it.b)
		b[0] += t.yOffset
		result := it.result
		validation := float64(validationLosses[c])
		it.epochsSinceBest++
		if !stopsEarly || validation < it.bestValidation || result.b == nil {
			result.b = b
			it.bestValidation = validation
			it.epochsSinceBest = 0
		}
		result.steps++
		objective := it.epochLoss/float64(t.plan.rows) + it.penalty.value(b)
		result.trace = appendThinned(result.trace, TracePoint{result.steps, objective, math.NaN()})
		it.epochLoss = 0
	}
	return active
}

// miniBatch evaluates a group's coefficients on any span of rows.
type miniBatch struct {
	*training
	theta, gradient, eta kernel.Matrix[float32]
	allColumns           []int32
	loss, spare          [lanes]float32
}

// evaluate returns each candidate's summed loss, and leaves the summed gradients.
func (b *miniBatch) evaluate(lo, hi int) [lanes]float32 {
	clear(b.loss[:])
	b.gradient.Reset(b.x.Cols, b.theta.Cols)
	for ; lo < hi; lo += kernel.Block {
		x := b.x.Slice(lo, min(hi, lo+kernel.Block))
		b.eta.Reshape(x.Rows, b.theta.Cols)
		kernel.Mul(&b.eta, &x, &b.theta, b.allColumns)
		losses.Slopes(b.p.loss, &b.eta, b.y[lo:], b.w[lo:], b.loss[:], b.spare[:])
		kernel.AddCross(&b.gradient, &x, &b.eta)
	}
	return b.loss
}
