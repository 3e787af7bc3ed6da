package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/parallel"
	"github.com/ballast-risk/ballast/internal/engine/spec"
	"github.com/ballast-risk/ballast/internal/engine/table"
)

// stochastic trains on random batches of rows. The rows are shuffled once, so
// that an epoch streams through memory. Each fold starts afresh. All candidates
// see the same batches, so they share each batch's products.
type stochastic struct {
	approximate
	spec.Entry
	seed uint64
}

// groupSize is how many candidates train together: one cache line of float32.
const groupSize = 16

// shuffled keeps the memory of one fold's rows for the next.
var shuffled = sync.Pool{New: func() any { return new(kernel.Matrix[float32]) }}

// training is the work on one fold.
type training struct {
	stochastic
	schedule
	p     *Problem
	x     *kernel.Matrix[float32] // the standardised terms: the shuffled rows, and then any that are watched
	y, w  []float32               // y is less its mean for a numeric outcome; w has mean 1
	level float64                 // what y is less by
}

func (s stochastic) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	x := shuffled.Get().(*kernel.Matrix[float32])
	defer shuffled.Put(x)
	k, its := s.plan(p, x), make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = p.newIterate(candidate)
	}
	groups := slices.Collect(slices.Chunk(its, groupSize))
	parallel.For(len(groups), func(i int) { k.train(ctx, groups[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Noise lifts coefficients off zero. Those that one step on all rows would put back, go back.
	p.certify(its)
	for _, it := range its {
		for j, next := range it.penalty.descend(it.b, it.g, p.Curvature()) {
			if next == 0 {
				it.b[j] = 0
			}
		}
	}
	p.certify(its)
	return p.concludeStopped(ctx, candidates, its)
}

func (s stochastic) plan(p *Problem, x *kernel.Matrix[float32]) *training {
	n, trained := len(p.rows), len(p.rows)
	if s.EarlyStopping > 0 {
		trained = Unwatched(n)
	}
	k := &training{stochastic: s, p: p, x: x, y: make([]float32, n), w: make([]float32, n)}
	if p.loss != (Logistic{}) {
		k.level = p.mean
	}
	places := table.Sequence(n)
	rand.New(rand.NewPCG(s.seed, 0)).Shuffle(trained, func(i, j int) { places[i], places[j] = places[j], places[i] })
	k.x.Reshape(len(p.y), len(p.parts)) // room for the largest fold
	k.x.Reshape(n, len(p.parts))
	p.eachTermRow(func(i int, terms []float32) {
		at, row := places[i], p.rows[i]
		copy(k.x.Row(int(at)), terms)
		k.y[at], k.w[at] = float32(p.y[row]-k.level), float32(p.w[row]*float64(n)/p.weight)
	})
	k.schedule = newSchedule(s.Entry, trained, p.unit, func() float64 { return k.smoothness(trained) })
	return k
}

// smoothness bounds a batch's curvature: that of all rows, found by power
// iteration on a sample, plus what the longest row can add.
func (k *training) smoothness(rows int) float64 {
	v, next := kernel.NewVector[float32](k.x.Cols), kernel.NewVector[float32](k.x.Cols)
	for j := range k.x.Cols {
		v[j] = float32(math.Sin(float64(j + 1)))
	}
	largest, longest := 1.0, 0.0
	for range 10 {
		clear(next)
		weight := float32(0)
		for i := range min(rows, 4096) {
			kernel.Axpy(next, k.w[i]*kernel.Dot(k.x.Row(i), v), k.x.Row(i))
			weight += k.w[i]
		}
		norm := math.Sqrt(float64(kernel.Dot(next, next)))
		largest = norm / float64(weight) / math.Sqrt(float64(kernel.Dot(v, v)))
		clear(v)
		kernel.Axpy(v, float32(1/norm), next)
	}
	for i := range rows {
		longest = max(longest, float64(k.w[i]*kernel.Dot(k.x.Row(i), k.x.Row(i))))
	}
	// Halving the longest row's share still keeps its own step stable.
	return k.p.Curvature() * (2*max(largest, 1) + longest/2/float64(min(k.BatchSize, rows)))
}

// trainee is one candidate in training.
type trainee struct {
	learner
	kept        *iterate
	best        float64 // its least loss on the watched rows
	sinceBest   int
	trainedLoss float64
}

func (k *training) train(ctx context.Context, its []*iterate) {
	width, trainees := k.x.Cols, make([]trainee, len(its))
	b := &batches{training: k, theta: kernel.NewMatrix[float32](width, len(its)), inner: table.Sequence(width)}
	for c, it := range its {
		start := k.p.null()
		start[0] -= k.level
		trainees[c], b.theta.Row(0)[c] = trainee{learner: k.newLearner(it.penalty, start), kept: it, best: math.Inf(1)}, float32(start[0])
	}
	perRow := float64(k.stride) / float64(k.rows)
	for range k.epochs {
		for batch := range k.stride {
			if batch%16 == 0 && ctx.Err() != nil {
				return
			}
			losses := b.evaluate(k.batch(batch))
			for c := range trainees {
				e := &trainees[c]
				e.trainedLoss += float64(losses[c])
				// A row of either matrix is one line, so a candidate's entries are groupSize apart.
				gradient, sums, theta := e.Gradient, b.gradient.Row(0)[c:width*groupSize], b.theta.Row(0)[c:width*groupSize]
				for j := range gradient {
					gradient[j] = float64(sums[j*groupSize]) * perRow
				}
				e.step()
				for j, v := range e.b {
					theta[j*groupSize] = float32(v)
				}
			}
		}
		if !k.review(trainees, b.evaluate(k.rows, k.x.Rows)) {
			return
		}
	}
}

// review ends an epoch. Each candidate keeps its latest coefficients, or under
// early stopping its best. It reports whether any is still in training.
func (k *training) review(trainees []trainee, watched [groupSize]float32) (active bool) {
	for c := range trainees {
		e := &trainees[c]
		if k.EarlyStopping > 0 && e.sinceBest >= k.EarlyStopping {
			continue
		}
		it, b := e.kept, slices.Clone(e.b)
		b[0] += k.level
		if e.sinceBest++; k.EarlyStopping == 0 || float64(watched[c]) < e.best || it.b == nil {
			it.b, e.best, e.sinceBest = b, float64(watched[c]), 0
		}
		it.steps++
		it.trace = thinned(it.trace, TracePoint{it.steps, e.trainedLoss/float64(k.rows) + e.penalty.value(b), math.NaN()})
		e.trainedLoss, active = 0, true
	}
	return active
}

// batches evaluates a group's coefficients on any span of rows.
type batches struct {
	*training
	theta, gradient, eta kernel.Matrix[float32]
	inner                []int32
	loss, unused         [groupSize]float32
}

// evaluate returns each candidate's summed loss, and leaves the summed gradients.
func (b *batches) evaluate(lo, hi int) [groupSize]float32 {
	clear(b.loss[:])
	b.gradient.Reset(b.x.Cols, b.theta.Cols)
	for ; lo < hi; lo += kernel.Block {
		x := b.x.Slice(lo, min(hi, lo+kernel.Block))
		b.eta.Reshape(x.Rows, b.theta.Cols)
		kernel.Mul(&b.eta, &x, &b.theta, b.inner)
		residuals(b.p.loss, &b.eta, b.y[lo:], b.w[lo:], b.loss[:], b.unused[:])
		kernel.AddCross(&b.gradient, &x, &b.eta)
	}
	return b.loss
}

// Unwatched is how many of n training rows are fitted when early stopping watches the latest tenth.
func Unwatched(n int) int { return min(n, max(1, n*9/10)) }
