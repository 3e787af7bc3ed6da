package solver

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// descent is proximal gradient descent on all the training rows, for any regulariser.
type descent struct {
	extrapolate bool // Nesterov's momentum, restarted when it points uphill
	nonMonotone bool // a step may go uphill, if it stays under the last few objectives
	limit       int
}

const (
	descentSteps = 20000
	// memory is how many past objectives a non-monotone step may be no worse than.
	memory = 5
)

// walker is an iterate with the state of its descent.
type walker struct {
	*iterate
	x         []float64 // the last proximal point, from which b may be extrapolated
	next      []float64
	curvature float64 // the reciprocal of the step length
	run       int     // steps since the momentum was last dropped
	recent    []float64
}

// run moves iterates, which have a start and a regulariser, to their goals.
func (d descent) run(ctx context.Context, p *Problem, its []*iterate, single bool) error {
	if single {
		return descend[float32](ctx, d, p, its)
	}
	return descend[float64](ctx, d, p, its)
}

func descend[T kernel.Float](ctx context.Context, d descent, p *Problem, its []*iterate) error {
	prepare[T](p)
	walkers := make([]*walker, len(its))
	for c, s := range evaluate[T](p, thetas(its)) {
		it := its[c]
		it.learn(p, s, true)
		it.budget = cmp.Or(d.limit, descentSteps)
		walkers[c] = &walker{iterate: it, x: it.b, curvature: p.Curvature(), recent: []float64{it.objective()}}
	}
	for {
		if walkers = slices.DeleteFunc(walkers, (*walker).finished); len(walkers) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		points := make([][]float64, len(walkers))
		for c, w := range walkers {
			d.propose(w)
			points[c] = p.theta(w.trial)
		}
		for c, s := range evaluate[T](p, points) {
			d.judge(p, walkers[c], points[c], s, 8*epsilon[T]())
		}
	}
}

func (d descent) propose(w *walker) {
	w.steps++
	w.next = w.regulariser.descend(w.b, w.g, w.curvature)
	w.trial = w.next
	if !d.extrapolate {
		return
	}
	uphill := 0.0
	for j, next := range w.next {
		uphill += (w.b[j] - next) * (next - w.x[j])
	}
	if uphill > 0 {
		w.run = 0
	}
	momentum := float64(w.run) / float64(w.run+3)
	w.trial = make([]float64, len(w.b))
	for j, next := range w.next {
		w.trial[j] = w.penalty[j].clamp(next + momentum*(next-w.x[j]))
	}
}

// judge accepts the trial or shortens the step. It tests the curvature along
// the step, which gradients show long after the loss is lost in rounding.
func (d descent) judge(p *Problem, w *walker, theta []float64, s sums, rounding float64) {
	before := *w.iterate
	w.b, w.theta = w.trial, theta
	w.learn(p, s, true)
	step := floats.SubTo(make([]float64, len(w.b)), w.b, before.b)
	length := floats.Dot(step, step)
	curvature := (floats.Dot(step, w.g) - floats.Dot(step, before.g)) / length
	ceiling := slices.Max(w.recent) + rounding*p.nullLoss

	var accept bool
	switch {
	case d.extrapolate:
		accept = curvature <= w.curvature
	case d.nonMonotone:
		accept = w.objective() <= ceiling-1e-4*w.curvature*length/2
	default: // a step goes downhill up to twice its best length
		accept = curvature <= 1.9*w.curvature && w.objective() <= ceiling
	}
	if !accept && !(w.kkt <= w.goal) && length > 0 {
		*w.iterate = before
		w.x, w.run, w.curvature = w.b, 0, 2*w.curvature
		if curvature > w.curvature && !d.extrapolate {
			w.curvature = curvature
		}
		return
	}
	w.x, w.run, w.stalled = w.next, w.run+1, length == 0
	w.record()
	if !d.nonMonotone {
		w.recent = nil
	}
	w.recent = append(w.recent[max(0, len(w.recent)+1-memory):], w.objective())
	if !d.extrapolate && curvature > 0 {
		// The shorter of Barzilai and Borwein's two lengths, on the coefficients that moved.
		change := 0.0
		for j, moved := range step {
			if moved != 0 {
				change += (w.g[j] - before.g[j]) * (w.g[j] - before.g[j])
			}
		}
		w.curvature = max(change/(curvature*length), 1e-8*p.Curvature())
	}
}

// gradient is descent on a convex penalty, starting from the last fold's fits.
type gradient struct {
	convex
	descent
	history
}

func (s *gradient) Fit(ctx context.Context, p *Problem, candidates []Candidate) ([]Fit, error) {
	its := s.resume(p, candidates)
	if err := s.run(ctx, p, its, p.singleServes(candidates)); err != nil {
		return nil, err
	}
	fits, err := p.conclude(ctx, candidates, its)
	s.history = history{p, fits}
	return fits, err
}

// resume starts each candidate from its last fit, or else from the mean outcome.
func (h history) resume(p *Problem, candidates []Candidate) []*iterate {
	its := make([]*iterate, len(candidates))
	for c, start := range h.starts(p, len(candidates)) {
		if its[c] = p.newIterate(candidates[c]); start == nil {
			start = p.null()
		}
		its[c].startAt(p, start)
	}
	return its
}
