package classing

import (
	"math"
	"slices"
)

// stepCost is the penalty for each unit that a step goes up, and down. Either may be infinite.
type stepCost struct{ up, down float64 }

// fusedLasso minimises, for positive w,
//
//	sum_k w_k (b_k - x_k)^2 / 2 + sum_k up_k max(0, b_k+1 - b_k) + down_k max(0, b_k - b_k+1)
//
// exactly, by dynamic programming (Johnson, 2013). Going forward it keeps the derivative
// of the least cost so far, as a function of b_k. A step clips that derivative to its costs,
// and going back, b_k is b_k+1 held between the places where it was clipped.
// With costs of 0 and infinity it is isotonic regression.
func fusedLasso(x, w []float64, costs []stepCost) []float64 {
	n := len(x)
	lows, highs := make([]float64, n), make([]float64, n)
	d := derivative{knots: []knot{{x[0], 0}}}
	for k, c := range costs {
		d.addSquare(w[k], x[k])
		lows[k], highs[k] = d.inverse(-c.down), d.inverse(c.up)
		d.clip(knot{lows[k], -c.down}, knot{highs[k], c.up})
	}
	d.addSquare(w[n-1], x[n-1])
	b := make([]float64, n)
	b[n-1] = d.inverse(0)
	for k := n - 2; k >= 0; k-- {
		b[k] = min(max(b[k+1], lows[k]), highs[k])
	}
	return b
}

// derivative is a rising, piecewise linear function, with the slopes that it has beyond its knots.
type derivative struct {
	knots       []knot
	left, right float64
}

type knot struct{ at, value float64 }

// addSquare adds the derivative of w (b - x)^2 / 2.
func (d *derivative) addSquare(w, x float64) {
	for i := range d.knots {
		d.knots[i].value += w * (d.knots[i].at - x)
	}
	d.left += w
	d.right += w
}

// inverse returns where the derivative has a value.
func (d *derivative) inverse(value float64) float64 {
	i := slices.IndexFunc(d.knots, func(k knot) bool { return k.value >= value })
	switch i {
	case 0:
		return d.knots[0].at + (value-d.knots[0].value)/d.left
	case -1:
		last := d.knots[len(d.knots)-1]
		return last.at + (value-last.value)/d.right
	}
	a, b := d.knots[i-1], d.knots[i]
	return a.at + (b.at-a.at)*(value-a.value)/(b.value-a.value)
}

// clip makes the derivative flat below one of its points and above another. Either may be at infinity.
func (d *derivative) clip(low, high knot) {
	d.knots = slices.DeleteFunc(d.knots, func(k knot) bool { return k.at <= low.at || k.at >= high.at })
	if !math.IsInf(low.at, 0) {
		d.knots = slices.Insert(d.knots, 0, low)
		d.left = 0
	}
	if !math.IsInf(high.at, 0) {
		d.knots = append(d.knots, high)
		d.right = 0
	}
}
