package classing

import (
	"math"
	"slices"
)

// Shape is how the risk may move along a variable's order.
type Shape int

// The shapes.
const (
	Auto     Shape = iota // monotone, unless a peak or a valley fits clearly better
	Monotone              // only up, or only down
	Peak                  // up and then down
	Valley                // down and then up
	Free                  // any way at all
	Guessed               // the order is only a guess from names: Auto, or Free if the data denies it
)

// turnChiSquare is what a peak or a valley must gain over a monotone shape.
const turnChiSquare = 12

// chooseShape holds a term to the shape that best fits its unpenalised points.
func (f *fit) chooseShape(t *term) {
	if t.Ordered < 2 || t.signs != nil {
		return
	}
	targets, weights := f.targets(t, f.histogram(t))
	for class := range weights {
		weights[class] /= f.dispersion
	}
	t.signs = t.Shape.signs(targets[:t.Ordered], weights[:t.Ordered])
}

// signs returns the direction of each step, in the form of the shape that best fits some
// estimates x with positive precisions w. A direction of 0 allows both.
func (s Shape) signs(x, w []float64) []int {
	steps := len(x) - 1
	monotone := better(fitShape(x, w, 1, steps), fitShape(x, w, -1, steps))
	var chosen shaped
	switch s {
	case Free:
		return make([]int, steps)
	case Monotone:
		chosen = monotone
	case Peak:
		chosen = bestTurn(x, w, 1)
	case Valley:
		chosen = bestTurn(x, w, -1)
	default:
		chosen = better(bestTurn(x, w, 1), bestTurn(x, w, -1))
		if monotone.chiSquare-chosen.chiSquare <= turnChiSquare {
			chosen = monotone
		}
	}
	if s == Guessed && DeniesShape(chosen.chiSquare, steps) {
		return make([]int, steps)
	}
	return chosen.signs
}

// DeniesShape reports whether a shape's lack of fit is four standard deviations
// above the mean of a chi-square that has a degree of freedom for each step.
func DeniesShape(chiSquare float64, steps int) bool {
	return chiSquare > float64(steps)+4*math.Sqrt(2*float64(steps))
}

// shaped is the directions of some steps, and the weighted squared error of the best points that obey them.
type shaped struct {
	signs     []int
	chiSquare float64
}

func better(a, b shaped) shaped {
	if b.chiSquare < a.chiSquare {
		return b
	}
	return a
}

// bestTurn finds where steps that start in one direction should turn, if anywhere.
func bestTurn(x, w []float64, first int) shaped {
	best := fitShape(x, w, first, 0)
	for turn := 1; turn < len(x); turn++ {
		best = better(best, fitShape(x, w, first, turn))
	}
	return best
}

// fitShape is isotonic regression, whose first steps go in one direction and the rest in the other.
func fitShape(x, w []float64, first, turn int) shaped {
	s := shaped{signs: slices.Repeat([]int{-first}, len(x)-1)}
	costs := make([]stepCost, len(s.signs))
	for k := range s.signs {
		if k < turn {
			s.signs[k] = first
		}
		costs[k] = stepCost{}.heldTo(s.signs[k])
	}
	for k, b := range fusedLasso(x, w, costs, 0) {
		s.chiSquare += w[k] * (b - x[k]) * (b - x[k])
	}
	return s
}

// heldTo forbids a step against a sign.
func (c stepCost) heldTo(sign int) stepCost {
	if sign > 0 {
		c.down = math.Inf(1)
	} else if sign < 0 {
		c.up = math.Inf(1)
	}
	return c
}
