// Package penalties holds the penalties beyond the elastic net. Each is the
// lasso less a convex relief, so that it shrinks large coefficients less. One
// that is listed in ByName can be named as the method of a grid entry.
package penalties

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Penalty is lambda |b|_1 - Relief(b), where b has the penalised coefficients alone.
type Penalty interface {
	Relief(b []float64, lambda float64) float64
	// Slope is the relief's gradient. At a kink it is the subgradient that most
	// favours a move against g, the loss's gradient.
	Slope(b, g []float64, lambda float64) []float64
	// Prox minimises the penalty plus |b - v|^2 / (2 step).
	Prox(v []float64, lambda, step float64) []float64
}

// ByName has every penalty.
var ByName = map[string]Penalty{
	"l1_minus_l2": l1MinusL2{},
}

// l1MinusL2 is lambda (|b|_1 - |b|_2).
type l1MinusL2 struct{}

func (l1MinusL2) Relief(b []float64, lambda float64) float64 { return lambda * floats.Norm(b, 2) }

// Slope at 0 points along the steepest way out: a single coefficient costs nothing.
func (l1MinusL2) Slope(b, g []float64, lambda float64) []float64 {
	slope := make([]float64, len(b))
	if norm := floats.Norm(b, 2); norm > 0 {
		return floats.ScaleTo(slope, lambda/norm, b)
	}
	j := largest(g)
	slope[j] = -math.Copysign(lambda, g[j])
	return slope
}

// Prox is that of Lou and Yan (2018).
func (l1MinusL2) Prox(v []float64, lambda, step float64) []float64 {
	z, threshold := make([]float64, len(v)), lambda*step
	for j, x := range v {
		if math.Abs(x) > threshold {
			z[j] = x - math.Copysign(threshold, x)
		}
	}
	if norm := floats.Norm(z, 2); norm > 0 {
		return floats.ScaleTo(z, 1+threshold/norm, z)
	}
	j := largest(v)
	z[j] = v[j]
	return z
}

// largest finds the entry that is furthest from 0.
func largest(v []float64) (best int) {
	for j, x := range v {
		if math.Abs(x) > math.Abs(v[best]) {
			best = j
		}
	}
	return best
}
