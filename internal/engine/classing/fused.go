package classing

import (
	"math"
	"slices"
)

// stepCost is the penalty for each unit that a step goes up, and down. Either may be infinite.
type stepCost struct{ up, down float64 }

// fusedLasso minimises, for positive w and with d_k = b_k+1 - b_k,
//
//	sum_k w_k (b_k - x_k)^2 / 2 + sum_k up_k max(0, d_k) + down_k max(0, -d_k) + ridge d_k^2 / 2
//
// exactly, by dynamic programming (Johnson, 2013). Going forward it keeps the derivative of the
// least cost so far, as a function of b_k. Going back, b_k equals b_k+1 unless that derivative
// there passes the cost of a step. With costs of 0 and infinity it is isotonic regression.
func fusedLasso(x, w []float64, costs []stepCost, ridge float64) []float64 {
	n := len(x)
	type stage struct {
		derivative
		low, high knot // where the derivative meets the costs of the next step
	}
	stages := make([]stage, n-1)
	d := derivative{knots: []knot{{x[0], 0}}}
	for k, c := range costs {
		d.addSquare(w[k], x[k])
		stages[k] = stage{d, knot{d.inverse(-c.down), -c.down}, knot{d.inverse(c.up), c.up}}
		d = d.afterStep(stages[k].low, stages[k].high, ridge)
	}
	d.addSquare(w[n-1], x[n-1])
	b := make([]float64, n)
	b[n-1] = d.inverse(0)
	for k, s := range slices.Backward(stages) {
		s.addSquare(ridge, b[k+1])
		switch {
		case b[k+1] < s.low.at:
			b[k] = s.inverse(s.low.value)
		case b[k+1] > s.high.at:
			b[k] = s.inverse(s.high.value)
		default:
			b[k] = b[k+1]
		}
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

// afterStep returns the derivative once a step may be taken. It is the same between two of its points, of
// which either may be at infinity. Beyond them it is flat, or under a ridge rises more slowly.
func (d *derivative) afterStep(low, high knot, ridge float64) derivative {
	next := derivative{knots: make([]knot, 0, len(d.knots)+2), left: d.left, right: d.right}
	add := func(k knot) { next.knots = append(next.knots, k) }
	if !math.IsInf(low.at, 0) {
		next.left = d.left * ridge / (d.left + ridge)
		for _, k := range d.knots {
			if ridge > 0 && k.at < low.at {
				add(knot{k.at + (k.value-low.value)/ridge, k.value})
			}
		}
		add(low)
	}
	for _, k := range d.knots {
		if low.at < k.at && k.at < high.at {
			add(k)
		}
	}
	if !math.IsInf(high.at, 0) {
		next.right = d.right * ridge / (d.right + ridge)
		add(high)
		for _, k := range d.knots {
			if ridge > 0 && k.at > high.at {
				add(knot{k.at + (k.value-high.value)/ridge, k.value})
			}
		}
	}
	return next
}
