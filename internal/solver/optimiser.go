package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/spec"
)

// optimiser moves one coefficient, given its gradient g on a batch of rows.
// The penalty enters by a proximal step in the optimiser's own metric, which is
// what gives exact zeros.
type optimiser func(c *coordinate, e *elasticNet, g float64, t *tick)

// coordinate is a coefficient with running means of its gradient and of its square.
type coordinate struct{ b, mean, square float64 }

// tick is what all coordinates share at one step.
type tick struct {
	rate, momentum float64
	// Adam divides its running means by these, since they start at 0.
	meanWeight, squareWeight float64
	floor                    float64 // keeps a gradient of 0 from being divided by itself
}

// advance readies t for one of so many steps.
func (t *tick) advance(rate float64, name string, step, steps int) {
	t.rate = rate * schedule(name, (float64(step)+0.5)/float64(steps))
	t.meanWeight, t.squareWeight = 1-adamMean*(1-t.meanWeight), 1-adamSquare*(1-t.squareWeight)
}

const adamMean, adamSquare, rmsSquare = 0.9, 0.999, 0.99

// optimisers gives each update with its default rate, in standard deviations of
// a term. A rate of 0 is set from the curvature, for the updates that scale with the gradient.
var optimisers = map[string]struct {
	update optimiser
	rate   float64
}{
	spec.SGD:      {sgd, 0},
	spec.Momentum: {momentum, 0},
	spec.Adagrad:  {adagrad, 0.1},
	spec.RMSProp:  {rmsprop, 0.01},
	spec.Adam:     {adam, 0.01},
	spec.AdamW:    {adamW, 0.01},
}

// move steps against direction by 1/stiffness.
func (c *coordinate) move(e *elasticNet, direction, stiffness float64) {
	c.b = e.prox(stiffness*c.b-direction, stiffness)
}

func sgd(c *coordinate, e *elasticNet, g float64, t *tick) { c.move(e, g, 1/t.rate) }

// momentum's velocity adds up to 1/(1 - gamma) steps, so the penalty's step is as long.
func momentum(c *coordinate, e *elasticNet, g float64, t *tick) {
	c.mean = t.momentum*c.mean + t.rate*g
	stiffness := (1 - t.momentum) / t.rate
	c.move(e, stiffness*c.mean, stiffness)
}

func adagrad(c *coordinate, e *elasticNet, g float64, t *tick) {
	c.square += g * g
	c.move(e, g, (math.Sqrt(c.square)+t.floor)/t.rate)
}

func rmsprop(c *coordinate, e *elasticNet, g float64, t *tick) {
	c.square += (1 - rmsSquare) * (g*g - c.square)
	c.move(e, g, (math.Sqrt(c.square)+t.floor)/t.rate)
}

func adam(c *coordinate, e *elasticNet, g float64, t *tick) {
	c.mean += (1 - adamMean) * (g - c.mean)
	c.square += (1 - adamSquare) * (g*g - c.square)
	c.move(e, c.mean/t.meanWeight, (math.Sqrt(c.square/t.squareWeight)+t.floor)/t.rate)
}

// adamW shrinks by L2 outside Adam's metric, so its optimum is not the elastic net's.
func adamW(c *coordinate, e *elasticNet, g float64, t *tick) {
	lasso := *e
	lasso.l2 = 0
	c.b /= 1 + t.rate*e.l2
	adam(c, &lasso, g, t)
}

// schedule gives the share of the learning rate to use when some share of the steps is done.
func schedule(name string, done float64) float64 {
	const cycles = 4
	switch name {
	case spec.Decay:
		return 1 - done
	case spec.Cyclic:
		_, phase := math.Modf(done * cycles)
		return 1 - 0.98*math.Abs(2*phase-1)
	}
	return 1
}
