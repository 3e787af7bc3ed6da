package solver

import (
	"cmp"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
	"github.com/ballast-risk/ballast/internal/engine/spec"
)

// schedule is how an entry's optimiser goes through some rows.
type schedule struct {
	optimiser      optimisers.Optimiser
	shape          string // how the rate changes
	rate, momentum float64
	unit           float64
	rows           int
	epochs, stride int // stride is the steps in an epoch
}

// By default, training lasts for so many epochs and at least so many steps.
const usualEpochs, fewestSteps = 10, 2000

// newSchedule calls smoothness only if the rate has to come from that bound on a batch's curvature.
func newSchedule(e spec.Entry, rows int, unit float64, smoothness func() float64) schedule {
	s := schedule{shape: e.RateSchedule, rate: e.LearningRate, momentum: e.Momentum, unit: unit, rows: rows, stride: (rows + e.BatchSize - 1) / e.BatchSize}
	s.epochs = cmp.Or(e.Epochs, max(usualEpochs, (fewestSteps+s.stride-1)/s.stride))
	if s.optimiser, _ = optimisers.Named(e.Solver); s.optimiser.Rate > 0 {
		s.rate = unit * cmp.Or(s.rate, s.optimiser.Rate)
	} else if s.rate == 0 {
		s.rate = (1 - e.Momentum) / smoothness()
	}
	return s
}

// batch returns the span of rows in one of an epoch's batches, which are of even size.
func (s *schedule) batch(k int) (lo, hi int) {
	return k * s.rows / s.stride, (k + 1) * s.rows / s.stride
}

func (s *schedule) rateAt(step int) float64 {
	const cycles = 4
	done := (float64(step) + 0.5) / float64(s.epochs*s.stride)
	switch s.shape {
	case spec.Decay:
		return s.rate * (1 - done)
	case spec.Cyclic:
		_, phase := math.Modf(done * cycles)
		return s.rate * (1 - 0.98*math.Abs(2*phase-1))
	}
	return s.rate
}

// learner is one vector of coefficients on its way through a schedule.
type learner struct {
	optimisers.State
	schedule *schedule
	penalty  penalty
	b        []float64
	steps    int
}

func (s *schedule) newLearner(pen penalty, start []float64) learner {
	return learner{State: optimisers.NewState(len(start), s.momentum, s.unit), schedule: s, penalty: pen, b: start}
}

// step moves b by the Gradient of a batch.
func (l *learner) step() {
	l.Rate = l.schedule.rateAt(l.steps)
	l.steps++
	l.schedule.optimiser.Step(&l.State)
	n, decoupled := len(l.b), l.schedule.optimiser.Decoupled
	b, pen, direction, stiffness := l.b, l.penalty[:n], l.Gradient[:n], l.Stiffness[:n]
	for j, from := range b {
		e, h := &pen[j], stiffness[j]
		if decoupled && e.l2 > 0 {
			from, e = from/(1+l.Rate*e.l2), &elasticNet{e.l1, 0, e.lower, e.upper}
		}
		b[j] = e.prox(h*from-direction[j], h)
	}
}
