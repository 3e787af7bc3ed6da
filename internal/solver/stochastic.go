package solver

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-risk/ballast/internal/kernel"
	"github.com/ballast-risk/ballast/internal/parallel"
	"github.com/ballast-risk/ballast/internal/spec"
)

// stochastic trains on shuffled batches of rows. Every fold starts afresh, and
// all candidates see the same batches, so they share each batch's products.
type stochastic struct {
	approximate
	spec.Entry
	seed uint64
}

const (
	// By default, training lasts for so many epochs and at least so many steps.
	usualEpochs, fewestSteps = 10, 2000
	// crew is how many candidates train together: one cache line of float32.
	crew = 16
)

func epochsOf(e spec.Entry, stride int) int {
	return cmp.Or(e.Epochs, max(usualEpochs, (fewestSteps+stride-1)/stride))
}

// course is the training plan for one fold. Rows are positions in x.
type course struct {
	stochastic
	p              *Problem
	x              kernel.Matrix[float32] // the standardised terms
	y, w           []float32              // y is less its mean for a numeric outcome; w has mean 1
	level          float64                // what y is less by
	trained        int                    // the rows after these are watched
	epochs, stride int                    // stride is the steps in an epoch
	rate           float64
}

func (s stochastic) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	k, its := s.plan(p), make([]*iterate, len(candidates))
	for c, candidate := range candidates {
		its[c] = p.newIterate(candidate)
	}
	crews := slices.Collect(slices.Chunk(its, crew))
	parallel.For(len(crews), func(i int) { k.train(ctx, crews[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// Noise lifts coefficients off zero. Those that one step on all rows would put back, go back.
	p.certify(its)
	for _, it := range its {
		for j, next := range it.penalty.descend(it.b, it.g, 2*p.Curvature()) {
			if next == 0 {
				it.b[j] = 0
			}
		}
	}
	p.certify(its)
	return p.concludeStopped(ctx, candidates, its)
}

func (s stochastic) plan(p *Problem) *course {
	n := len(p.rows)
	k := &course{stochastic: s, p: p, x: termRows[float32](p, p.rows), trained: n}
	if p.loss != (Logistic{}) {
		k.level = p.mean
	}
	for _, row := range p.rows {
		k.y, k.w = append(k.y, float32(p.y[row]-k.level)), append(k.w, float32(p.w[row]*float64(n)/p.weight))
	}
	if s.EarlyStopping > 0 {
		k.trained = Unwatched(n)
	}
	k.stride = (k.trained + s.BatchSize - 1) / s.BatchSize
	k.epochs = epochsOf(s.Entry, k.stride)
	if usual := optimisers[s.Solver].rate; usual > 0 {
		k.rate = p.unit * cmp.Or(s.LearningRate, usual)
	} else if k.rate = s.LearningRate; k.rate == 0 {
		k.rate = (1 - s.Momentum) / k.smoothness()
	}
	return k
}

// smoothness bounds a batch's curvature: that of all rows, found by power
// iteration on a sample, plus what the longest row can add.
func (k *course) smoothness() float64 {
	v, next := kernel.NewVector[float32](k.x.Cols), kernel.NewVector[float32](k.x.Cols)
	for j := range k.x.Cols {
		v[j] = float32(math.Sin(float64(j + 1)))
	}
	largest, longest, skip := 1.0, 0.0, 1+k.trained/4096
	for range 10 {
		clear(next)
		weight := float32(0)
		for i := 0; i < k.trained; i += skip {
			kernel.Axpy(next, k.w[i]*kernel.Dot(k.x.Row(i), v), k.x.Row(i))
			weight += k.w[i]
		}
		norm := math.Sqrt(float64(kernel.Dot(next, next)))
		largest = norm / float64(weight) / math.Sqrt(float64(kernel.Dot(v, v)))
		clear(v)
		kernel.Axpy(v, float32(1/norm), next)
	}
	for i := range k.trained {
		longest = max(longest, float64(k.w[i]*kernel.Dot(k.x.Row(i), k.x.Row(i))))
	}
	// Halving the longest row's share still keeps its own step stable.
	return k.p.Curvature() * (2*max(largest, 1) + longest/2/float64(min(k.BatchSize, k.trained)))
}

// trainee is one candidate in training.
type trainee struct {
	*iterate
	state       []coordinate
	best        float64 // its least loss on the watched rows
	sinceBest   int
	trainedLoss float64
}

func (k *course) train(ctx context.Context, its []*iterate) {
	width, update := k.x.Cols, optimisers[k.Solver].update
	trainees := make([]trainee, len(its))
	b := &batches{course: k, theta: kernel.NewMatrix[float32](width, len(its)), inner: kernel.Sequence(width)}
	for c, it := range its {
		trainees[c] = trainee{iterate: it, state: make([]coordinate, width), best: math.Inf(1)}
		trainees[c].state[0].b = k.p.loss.Link(k.p.mean) - k.level
		b.theta.Row(0)[c] = float32(trainees[c].state[0].b)
	}
	order, random := kernel.Sequence(k.x.Rows), rand.New(rand.NewPCG(k.seed, 0))
	t, step, total := tick{momentum: k.Momentum, floor: 1e-8 * k.p.unit}, 0, k.epochs*k.stride
	size := float64(k.trained) / float64(k.stride)
	for range k.epochs {
		random.Shuffle(k.trained, func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range k.stride {
			if step%16 == 0 && ctx.Err() != nil {
				return
			}
			losses := b.evaluate(order[batch*k.trained/k.stride : (batch+1)*k.trained/k.stride])
			t.advance(k.rate, k.RateSchedule, step, total)
			step++
			for c := range trainees {
				e := &trainees[c]
				e.trainedLoss += losses[c]
				for j := range e.state {
					update(&e.state[j], &e.penalty[j], float64(b.gradient.Row(j)[c])/size, &t)
					b.theta.Row(j)[c] = float32(e.state[j].b)
				}
			}
		}
		if !k.review(trainees, b.evaluate(order[k.trained:])) {
			return
		}
	}
}

// review ends an epoch. Each candidate keeps its latest coefficients, or under
// early stopping its best. It reports whether any is still in training.
func (k *course) review(trainees []trainee, watched []float64) (training bool) {
	for c := range trainees {
		e := &trainees[c]
		if k.EarlyStopping > 0 && e.sinceBest >= k.EarlyStopping {
			continue
		}
		b := make([]float64, len(e.state))
		for j := range b {
			b[j] = e.state[j].b
		}
		b[0] += k.level
		if e.sinceBest++; k.EarlyStopping == 0 || watched[c] < e.best || e.b == nil {
			e.b, e.best, e.sinceBest = b, watched[c], 0
		}
		e.steps++
		e.trace = thinned(e.trace, TracePoint{e.steps, e.trainedLoss/float64(k.trained) + e.penalty.value(b), math.NaN()})
		e.trainedLoss, training = 0, true
	}
	return training
}

// batches evaluates a crew's coefficients on any rows.
type batches struct {
	*course
	theta, gradient, block, eta kernel.Matrix[float32]
	inner                       []int32
	y, w                        [kernel.Block]float32
}

// evaluate returns each candidate's summed loss, and leaves the summed gradients.
func (b *batches) evaluate(rows []int32) []float64 {
	var loss, unused [crew]float32
	b.gradient.Reset(b.x.Cols, b.theta.Cols)
	for block := range slices.Chunk(rows, kernel.Block) {
		b.block.Reshape(len(block), b.x.Cols)
		b.eta.Reshape(len(block), b.theta.Cols)
		for i, row := range block {
			copy(b.block.Row(i), b.x.Row(int(row)))
			b.y[i], b.w[i] = b.course.y[row], b.course.w[row]
		}
		kernel.Mul(&b.eta, &b.block, &b.theta, b.inner)
		residuals(b.p.loss, &b.eta, b.y[:], b.w[:], loss[:], unused[:])
		kernel.AddCross(&b.gradient, &b.block, &b.eta)
	}
	losses := make([]float64, crew)
	for c, v := range loss {
		losses[c] = float64(v)
	}
	return losses
}

// Unwatched is how many of n training rows are fitted when early stopping watches the latest tenth.
func Unwatched(n int) int { return min(n, max(1, n*9/10)) }
