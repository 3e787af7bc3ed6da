// Package penalties holds the penalties beyond the elastic net. Each is a
// difference of convex functions, the lasso's less another, and so shrinks large coefficients
// less. One that is listed in ByName can be named as the method of a grid entry.
package penalties

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Penalty is lambda |b|_1 - h(b), where h is convex and b has the penalised coefficients alone.
type Penalty interface {
	// Subtracted is h(b).
	Subtracted(b []float64, lambda float64) float64
	// Subgradient is one of h. At a kink it is the one that most favours a move against g, the loss's gradient.
	Subgradient(b, g []float64, lambda float64) []float64
	// Prox minimises the penalty plus |b - v|^2 / (2 step).
	Prox(v []float64, lambda, step float64) []float64
}

// ByName has every penalty.
var ByName = map[string]Penalty{
	"l1_minus_l2": l1MinusL2{},
}

// l1MinusL2 is lambda (|b|_1 - |b|_2) (Yin, Lou, He and Xin, 2015).
type l1MinusL2 struct{}

func (l1MinusL2) Subtracted(b []float64, lambda float64) float64 { return lambda * floats.Norm(b, 2) }

// Subgradient at 0 points along the steepest way out: a single coefficient costs nothing.
func (l1MinusL2) Subgradient(b, g []float64, lambda float64) []float64 {
	subgradient := make([]float64, len(b))
	norm := floats.Norm(b, 2)
	if norm > 0 {
		return floats.ScaleTo(subgradient, lambda/norm, b)
	}
	j := argmaxAbs(g)
	subgradient[j] = -math.Copysign(lambda, g[j])
	return subgradient
}

// Prox is that of Lou and Yan (2018).
func (l1MinusL2) Prox(v []float64, lambda, step float64) []float64 {
	z := make([]float64, len(v))
	threshold := lambda * step
	for j, x := range v {
		if math.Abs(x) > threshold {
			z[j] = x - math.Copysign(threshold, x)
		}
	}
	norm := floats.Norm(z, 2)
	if norm > 0 {
		return floats.ScaleTo(z, 1+threshold/norm, z)
	}
	j := argmaxAbs(v)
	z[j] = v[j]
	return z
}

// argmaxAbs finds the entry that is furthest from 0.
func argmaxAbs(v []float64) (best int) {
	for j, x := range v {
		if math.Abs(x) > math.Abs(v[best]) {
			best = j
		}
	}
	return best
}
