package solver

import (
	"cmp"
	"math"

	"github.com/ballast-risk/ballast/internal/engine/solver/optimisers"
)

// sgdPlan is SGDSettings on a number of rows, with the learning rate and the epochs filled in.
type sgdPlan struct {
	SGDSettings
	outcomeScale float64
	rows         int
	batches      int // in an epoch
}

// newSGDPlan calls lipschitz only if the learning rate has to come from that bound on a batch's curvature.
func newSGDPlan(s SGDSettings, rows int, outcomeScale float64, lipschitz func() float64) *sgdPlan {
	// By default, training lasts for so many epochs and at least so many steps.
	const (
		usualEpochs = 10
		fewestSteps = 2000
	)
	plan := &sgdPlan{SGDSettings: s, outcomeScale: outcomeScale, rows: rows, batches: ceilDiv(rows, s.BatchSize)}
	plan.Epochs = cmp.Or(s.Epochs, max(usualEpochs, ceilDiv(fewestSteps, plan.batches)))
	if s.Optimiser.Rate > 0 {
		plan.LearningRate = outcomeScale * cmp.Or(s.LearningRate, s.Optimiser.Rate)
	} else if s.LearningRate == 0 {
		plan.LearningRate = (1 - s.Momentum) / lipschitz()
	}
	return plan
}

// batch returns the span of rows in one of an epoch's batches, which are of even size.
func (p *sgdPlan) batch(k int) (lo, hi int) {
	return k * p.rows / p.batches, (k + 1) * p.rows / p.batches
}

func (p *sgdPlan) rateAt(step int) float64 {
	const cycles = 4
	progress := (float64(step) + 0.5) / float64(p.Epochs*p.batches)
	switch p.Schedule {
	case LinearDecay:
		return p.LearningRate * (1 - progress)
	case CyclicRate:
		_, phase := math.Modf(progress * cycles)
		return p.LearningRate * (1 - 0.98*math.Abs(2*phase-1))
	}
	return p.LearningRate
}

// sgdState is one vector of coefficients on its way through a plan.
type sgdState struct {
	optimisers.State
	plan    *sgdPlan
	penalty penalty
	b       []float64
	steps   int
}

func (p *sgdPlan) newState(pen penalty, start []float64) sgdState {
	return sgdState{State: optimisers.NewState(len(start), p.Momentum, p.outcomeScale), plan: p, penalty: pen, b: start}
}

// step moves b by the Gradient of a batch.
func (s *sgdState) step() {
	s.Rate = s.plan.rateAt(s.steps)
	s.steps++
	s.plan.Optimiser.Step(&s.State)
	decoupled := s.plan.Optimiser.Decoupled
	// Slices of one known length spare the loop its bounds checks.
	b := s.b
	pen := s.penalty[:len(b)]
	direction := s.Gradient[:len(b)]
	inverseStep := s.InverseStep[:len(b)]
	for j, from := range b {
		e, h := &pen[j], inverseStep[j]
		if decoupled && e.l2 > 0 {
			from /= 1 + s.Rate*e.l2
			e = &elasticNet{l1: e.l1, lower: e.lower, upper: e.upper}
		}
		b[j] = e.prox(h*from-direction[j], h)
	}
}
