// Package optimisers holds the update rules of stochastic training. One that is
// listed in All can be named as the solver of a grid entry or an online update.
package optimisers

import (
	"math"
	"slices"
)

// Optimiser turns the gradient on a batch of rows into a step.
type Optimiser struct {
	Name string
	// Step turns the state's Gradient into a direction, and sets its Stiffness.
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
	if i := slices.IndexFunc(All, func(o Optimiser) bool { return o.Name == name }); i >= 0 {
		return All[i], true
	}
	return o, false
}

// State is the training of one vector of coefficients. Each moves against its
// direction by 1/stiffness. The penalty then enters by a proximal step in the
// same metric, which is what gives exact zeros.
type State struct {
	Gradient, Stiffness []float64
	Rate, Momentum      float64

	mean, square []float64 // running means of the gradient and of its square
	// The weight that those means have gathered, since they start at 0.
	meanWeight, squareWeight float64
	floor                    float64 // keeps a gradient of 0 from being divided by itself
}

// NewState starts n coefficients, whose gradients are of the order of unit.
func NewState(n int, momentum, unit float64) State {
	return State{
		Gradient: make([]float64, n), Stiffness: make([]float64, n), Momentum: momentum,
		mean: make([]float64, n), square: make([]float64, n), floor: 1e-8 * unit,
	}
}

func sgd(s *State) {
	stiffness := 1 / s.Rate
	for j := range s.Stiffness {
		s.Stiffness[j] = stiffness
	}
}

// momentum's velocity adds up to 1/(1 - gamma) steps, so the penalty's step is as long.
func momentum(s *State) {
	stiffness := (1 - s.Momentum) / s.Rate
	for j, g := range s.Gradient {
		s.mean[j] = s.Momentum*s.mean[j] + s.Rate*g
		s.Gradient[j], s.Stiffness[j] = stiffness*s.mean[j], stiffness
	}
}

func adagrad(s *State) {
	for j, g := range s.Gradient {
		s.square[j] += g * g
	}
	s.adapt(1)
}

func rmsprop(s *State) {
	const memory = 0.99
	for j, g := range s.Gradient {
		s.square[j] += (1 - memory) * (g*g - s.square[j])
	}
	s.adapt(1)
}

func adam(s *State) {
	const beta1, beta2 = 0.9, 0.999
	s.meanWeight += (1 - beta1) * (1 - s.meanWeight)
	s.squareWeight += (1 - beta2) * (1 - s.squareWeight)
	gradient, unbias := s.Gradient, 1/s.meanWeight
	mean, square := s.mean[:len(gradient)], s.square[:len(gradient)]
	for j, g := range gradient {
		mean[j] += (1 - beta1) * (g - mean[j])
		square[j] += (1 - beta2) * (g*g - square[j])
		gradient[j] = mean[j] * unbias
	}
	s.adapt(1 / s.squareWeight)
}

// adapt stiffens each coefficient by the root of its scaled square.
func (s *State) adapt(scale float64) {
	stiffness, floor, perRate := s.Stiffness[:len(s.square)], s.floor, 1/s.Rate
	for j, square := range s.square {
		stiffness[j] = (math.Sqrt(square*scale) + floor) * perRate
	}
}
