package solver

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// proximalGradient is the proximal gradient method on all the training rows, for any regulariser P:
//
//	x_next = prox_{P/L}(b - g(b) / L)
//
// A step is retried with L at least doubled until it passes its test. There are three variants.
//
//   - Plain: b_next = x_next, with L from the shorter step length of Barzilai and Borwein (1988). The objective must fall.
//   - Non-monotone (NPG): the same, but the objective need only stay enough below the largest of the last
//     five, as in SpaRSA (Wright, Nowak and Figueiredo, 2009).
//   - Extrapolated (FISTA; Beck and Teboulle, 2009): b_next = x_next + k / (k + 3) (x_next - x), and L only grows.
//     k restarts from 0 when the momentum points uphill (O'Donoghue and Candès, 2015).
//
// A step costs one pass and no Hessian, but correlated terms need many steps. For a convex penalty, proximalNewton is faster.
type proximalGradient struct {
	extrapolate   bool
	nonMonotone   bool
	maxIterations int // 0 for the default
}

const (
	defaultGradientIterations = 20000
	nonMonotoneWindow         = 5
)

// gradientIterate is an iterate with the state of its descent.
type gradientIterate struct {
	*iterate
	x, xNext   []float64 // the last proximal point, from which b may be extrapolated, and the trial's
	curvature  float64   // L, the reciprocal of the step length
	k          int       // steps since the last restart
	objectives []float64 // the last, or the last few under a non-monotone search
}

// run moves iterates, which have a start and a regulariser, to their goals.
func (m proximalGradient) run(ctx context.Context, ev *evaluator, its []*iterate, inFloat32 bool) error {
	if inFloat32 {
		return runProximalGradient[float32](ctx, m, ev, its)
	}
	return runProximalGradient[float64](ctx, m, ev, its)
}

func runProximalGradient[T kernel.Float](ctx context.Context, m proximalGradient, ev *evaluator, starts []*iterate) error {
	prepare[T](ev)
	its := make([]*gradientIterate, len(starts))
	for c, s := range evaluate[T](ev, thetasOf(starts)) {
		it := starts[c]
		it.setExact(ev.Problem, s)
		it.maxSteps = cmp.Or(m.maxIterations, defaultGradientIterations)
		its[c] = &gradientIterate{iterate: it, x: it.b, curvature: ev.Curvature(), objectives: []float64{it.objective()}}
	}
	for {
		its = slices.DeleteFunc(its, (*gradientIterate).finished)
		if len(its) == 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		thetas := make([][]float64, len(its))
		for c, it := range its {
			m.proposeTrial(it)
			thetas[c] = ev.theta(it.trial)
		}
		for c, s := range evaluate[T](ev, thetas) {
			m.acceptOrBacktrack(ev.Problem, its[c], thetas[c], s, 8*epsilon[T]())
		}
	}
}

func (m proximalGradient) proposeTrial(it *gradientIterate) {
	it.steps++
	it.xNext = it.regulariser.proximalStep(it.b, it.g, it.curvature)
	it.trial = it.xNext
	if !m.extrapolate {
		return
	}
	uphill := 0.0
	for j, next := range it.xNext {
		uphill += (it.b[j] - next) * (next - it.x[j])
	}
	if uphill > 0 {
		it.k = 0
	}
	momentum := float64(it.k) / float64(it.k+3)
	it.trial = make([]float64, len(it.b))
	for j, next := range it.xNext {
		it.trial[j] = it.penalty[j].clamp(next + momentum*(next-it.x[j]))
	}
}

// acceptOrBacktrack moves to the trial point, where the sums are s, or shortens the step. It tests the
// curvature along the step, which gradients show long after the change in the loss is lost in rounding.
func (m proximalGradient) acceptOrBacktrack(p *Problem, it *gradientIterate, theta []float64, s lossSums, rounding float64) {
	before := *it.iterate
	it.b = it.trial
	it.theta = theta
	it.setExact(p, s)
	step := difference(it.b, before.b)
	squaredLength := floats.Dot(step, step)
	curvature := (floats.Dot(step, it.g) - floats.Dot(step, before.g)) / squaredLength
	ceiling := slices.Max(it.objectives) + rounding*p.nullLoss

	var accept bool
	switch {
	case m.extrapolate:
		accept = curvature <= it.curvature
	case m.nonMonotone:
		accept = it.objective() <= ceiling-1e-4*it.curvature*squaredLength/2
	default: // a step goes downhill up to twice its best length
		accept = curvature <= 1.9*it.curvature && it.objective() <= ceiling
	}
	accept = accept || it.kkt <= it.goal
	if !accept && squaredLength > 0 {
		*it.iterate = before
		it.x = it.b
		it.k = 0
		it.curvature *= 2
		if !m.extrapolate && curvature > it.curvature {
			it.curvature = curvature
		}
		return
	}
	it.x = it.xNext
	it.k++
	it.stalled = squaredLength == 0
	it.recordTrace()
	m.recordObjective(it)
	if !m.extrapolate && curvature > 0 {
		// Barzilai and Borwein's y'y / s'y, on the coefficients that moved.
		yy := 0.0
		for j, moved := range step {
			if moved != 0 {
				y := it.g[j] - before.g[j]
				yy += y * y
			}
		}
		it.curvature = max(yy/(curvature*squaredLength), 1e-8*p.Curvature())
	}
}

func (m proximalGradient) recordObjective(it *gradientIterate) {
	window := 1
	if m.nonMonotone {
		window = nonMonotoneWindow
	}
	it.objectives = append(it.objectives, it.objective())
	it.objectives = it.objectives[max(0, len(it.objectives)-window):]
}

// convexGradient is proximalGradient on the elastic net, warm-started from the last fold.
type convexGradient struct {
	newtonPolish
	descent proximalGradient
	last    lastFold
}

func (m *convexGradient) fit(ctx context.Context, ev *evaluator, candidates []Candidate) ([]Fit, error) {
	its := m.last.iterates(ev.Problem, candidates)
	if err := m.descent.run(ctx, ev, its, ev.float32Suffices(candidates)); err != nil {
		return nil, err
	}
	fits, err := ev.finish(ctx, candidates, its)
	m.last = lastFold{ev.Problem, fits}
	return fits, err
}
