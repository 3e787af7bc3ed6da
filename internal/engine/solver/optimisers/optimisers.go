// Package optimisers holds the update rules of stochastic training. One that is
// listed in All can be named as the solver of a grid entry or an online update.
package optimisers

import "math"

// Optimiser turns the gradient on a batch of rows into a step.
type Optimiser struct {
	Name string
	// Step turns the state's Gradient into a direction, and sets its InverseStep.
	Step func(s *State)
	// Rate is the default learning rate, in standard deviations of a term. It is
	// 0 for a step that scales with the gradient, whose rate is set from the curvature.
	Rate float64
	// Momentum is the default of that setting, or 0 where it does not apply.
	Momentum float64
	// Decoupled shrinks by L2 outside the step's metric, so the optimum is not the elastic net's.
	Decoupled bool
}

// All lists every optimiser.
var All = []Optimiser{
	{Name: "sgd", Step: sgd},
	{Name: "momentum", Step: momentum, Momentum: 0.9},
	{Name: "adagrad", Step: adagrad, Rate: 0.1},
	{Name: "rmsprop", Step: rmsprop, Rate: 0.01},
	{Name: "adam", Step: adam, Rate: 0.01},
	{Name: "adamw", Step: adam, Rate: 0.01, Decoupled: true},
}

// Named finds an optimiser.
func Named(name string) (o Optimiser, found bool) {
	for _, o := range All {
		if o.Name == name {
			return o, true
		}
	}
	return Optimiser{}, false
}

// State is the training of one vector of coefficients. After an optimiser's Step, coefficient j moves
// by -Gradient[j] / InverseStep[j]. The penalty then enters by a proximal step of the same length,
// which is what gives exact zeros.
type State struct {
	Gradient, InverseStep []float64
	Rate, Momentum        float64

	mean, square []float64 // the first and second moments of the gradient
	// The weight that those have gathered since they started at 0, which is Adam's 1 - beta^t.
	meanWeight, squareWeight float64
	epsilon                  float64 // keeps a gradient of 0 from being divided by itself
}

// NewState starts n coefficients, whose gradients are of the order of unit.
func NewState(n int, momentum, unit float64) State {
	return State{
		Gradient:    make([]float64, n),
		InverseStep: make([]float64, n),
		Momentum:    momentum,
		mean:        make([]float64, n),
		square:      make([]float64, n),
		epsilon:     1e-8 * unit,
	}
}

// sgd is plain stochastic gradient descent (Robbins and Monro, 1951):
//
//	b <- b - rate g
func sgd(s *State) {
	inverseStep := 1 / s.Rate
	for j := range s.InverseStep {
		s.InverseStep[j] = inverseStep
	}
}

// momentum is the heavy-ball method (Polyak, 1964). It is faster than sgd on correlated terms.
//
//	v <- gamma v + rate g,   b <- b - v
//
// The velocity v adds up to 1 / (1 - gamma) steps, so the penalty's step is as long.
func momentum(s *State) {
	inverseStep := (1 - s.Momentum) / s.Rate
	for j, g := range s.Gradient {
		s.mean[j] = s.Momentum*s.mean[j] + s.Rate*g
		s.Gradient[j] = inverseStep * s.mean[j]
		s.InverseStep[j] = inverseStep
	}
}

// adagrad gives longer steps to terms that seldom have a gradient (Duchi, Hazan and Singer, 2011):
//
//	v <- v + g^2,   b <- b - rate g / sqrt(v)
func adagrad(s *State) {
	for j, g := range s.Gradient {
		s.square[j] += g * g
	}
	s.setAdaptiveSteps(1)
}

// rmsprop is adagrad with a moving average, so that its steps do not die away (Tieleman and Hinton, 2012):
//
//	v <- beta v + (1 - beta) g^2,   b <- b - rate g / sqrt(v)
func rmsprop(s *State) {
	const beta = 0.99
	for j, g := range s.Gradient {
		s.square[j] += (1 - beta) * (g*g - s.square[j])
	}
	s.setAdaptiveSteps(1)
}

// adam is rmsprop with momentum and bias correction (Kingma and Ba, 2015). With
// decoupled weight decay it is AdamW (Loshchilov and Hutter, 2019).
//
//	m <- beta1 m + (1 - beta1) g,   v <- beta2 v + (1 - beta2) g^2
//	b <- b - rate (m / (1 - beta1^t)) / sqrt(v / (1 - beta2^t))
func adam(s *State) {
	const beta1, beta2 = 0.9, 0.999
	s.meanWeight += (1 - beta1) * (1 - s.meanWeight)
	s.squareWeight += (1 - beta2) * (1 - s.squareWeight)
	biasCorrection := 1 / s.meanWeight
	gradient := s.Gradient
	mean, square := s.mean[:len(gradient)], s.square[:len(gradient)]
	for j, g := range gradient {
		mean[j] += (1 - beta1) * (g - mean[j])
		square[j] += (1 - beta2) * (g*g - square[j])
		gradient[j] = mean[j] * biasCorrection
	}
	s.setAdaptiveSteps(1 / s.squareWeight)
}

// setAdaptiveSteps sets each step length to rate / (sqrt(scale v) + epsilon).
func (s *State) setAdaptiveSteps(scale float64) {
	inverseSteps := s.InverseStep[:len(s.square)]
	epsilon := s.epsilon
	perRate := 1 / s.Rate
	for j, square := range s.square {
		inverseSteps[j] = (math.Sqrt(square*scale) + epsilon) * perRate
	}
}
