package boost

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// A pair is a gradient and a Hessian in fixed point, in the high and low halves
// of one word. One addition adds both, and subtracting histograms is exact.
type pair = int64

// units are what 1 stands for in each half of a pair.
type units struct{ gradient, hessian float64 }

func (u units) of(p pair) (gradient, hessian float64) {
	return float64(p>>32) * u.gradient, float64(int32(p)) * u.hessian
}

func hasWeight(p pair) bool { return int32(p) > 0 }

// predictions follows every row's prediction from round to round.
type predictions struct {
	Problem
	intercept float64
	// values has each row's prediction, or under the logistic loss its odds. Odds are
	// multiplied, so a round takes an exponential for each leaf, not each row.
	values []float64
	units  units // of the last pairs
}

func newPredictions(p Problem) *predictions {
	start := stat.Mean(p.Y[:p.Train], p.W[:p.Train])
	s := &predictions{Problem: p, intercept: start}
	if p.LogOdds {
		s.intercept = metrics.Logit(start)
		start = math.Exp(s.intercept)
	}
	s.values = slices.Repeat([]float64{start}, len(p.Y))
	return s
}

// derivatives fills in each training row's pair, in units that are near the
// finest at which no sum of pairs can overflow. The last round's usually are.
func (s *predictions) derivatives(pairs []pair) units {
	const (
		least = 1e-290 // a perfect fit has no gradient to scale by
		slack = 1.25
	)
	gradients, hessians := s.quantise(pairs)
	room := float64(math.MaxInt32 - len(pairs))
	finest := units{max(gradients, least) / room, max(hessians, least) / room}
	suits := func(unit, finest float64) bool { return finest <= unit && unit <= slack*slack*finest }
	if !suits(s.units.gradient, finest.gradient) || !suits(s.units.hessian, finest.hessian) {
		s.units = units{slack * finest.gradient, slack * finest.hessian}
		s.quantise(pairs)
	}
	return s.units
}

// quantise fills in the pairs, and sums |g| and h before rounding. For a prediction p,
//
//	g = w (p - y)
//	h = w p (1 - p) under the logistic loss, and w under the squared.
func (s *predictions) quantise(pairs []pair) (gradients, hessians float64) {
	// Adding this rounds to a whole number, and leaves it in the low bits.
	const shifter = 1.5 * (1 << 52)
	values, y, w := s.values[:len(pairs)], s.Y[:len(pairs)], s.W[:len(pairs)]
	logOdds := s.LogOdds
	perGradient, perHessian := 1/s.units.gradient, 1/s.units.hessian
	for i, p := range values {
		h := w[i]
		if logOdds {
			good := 1 / (1 + p) // p holds the odds so far
			p = 1 - good
			h *= p * good
		}
		g := w[i] * (p - y[i])
		gradients += math.Abs(g)
		hessians += h
		high := math.Float64bits(g*perGradient+shifter) << 32
		low := uint32(math.Float64bits(h*perHessian + shifter))
		pairs[i] = pair(high | uint64(low))
	}
	return gradients, hessians
}

// add moves each row by its leaf, and gives the tree's nodes their weights.
func (s *predictions) add(tree Tree, leaf []uint16) {
	nodes := make([]struct{ times, plus, weight float64 }, len(tree))
	for at, n := range tree {
		if s.LogOdds {
			nodes[at].times = math.Exp(n.Value)
		} else {
			nodes[at].times = 1
			nodes[at].plus = n.Value
		}
	}
	values := s.values[:len(leaf)]
	w := s.W[:s.Train]
	for i, at := range leaf {
		n := &nodes[at]
		values[i] = values[i]*n.times + n.plus
		if i < len(w) {
			n.weight += w[i]
		}
	}
	for at, n := range slices.Backward(tree) {
		if n.Split == nil {
			tree[at].Rows = nodes[at].weight
		} else {
			tree[at].Rows = tree[at+1].Rows + tree[n.Right].Rows
		}
	}
}

func (s *predictions) validationLoss() float64 { return s.loss(s.Train, len(s.Y)) }

// loss is the log loss or the mean squared error of a run of rows.
func (s *predictions) loss(from, to int) float64 {
	y, w, values := s.Y[from:to], s.W[from:to], s.values[from:to]
	if !s.LogOdds {
		return metrics.MSE(y, w, values)
	}
	var loss, weight float64
	for i, odds := range values {
		if y[i] < 1 {
			loss += w[i] * (1 - y[i]) * math.Log(1+odds)
		}
		if y[i] > 0 {
			loss += w[i] * y[i] * math.Log(1+1/odds)
		}
		weight += w[i]
	}
	return loss / weight
}
