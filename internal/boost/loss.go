package boost

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/metrics"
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

// scores follows every row's prediction from round to round.
type scores struct {
	Problem
	intercept float64
	// now is each row's prediction, or for a binary outcome its odds. Odds are
	// multiplied, so a round takes an exponential for each leaf, not each row.
	now                 []float64
	gradients, hessians []float64
}

func newScores(p Problem) *scores {
	start := stat.Mean(p.Y[:p.Train], p.W[:p.Train])
	s := &scores{Problem: p, intercept: start, gradients: make([]float64, p.Train), hessians: p.W[:p.Train]}
	if p.Binary {
		s.intercept, s.hessians = metrics.Logit(start), make([]float64, p.Train)
		start = math.Exp(s.intercept)
	}
	s.now = slices.Repeat([]float64{start}, len(p.Y))
	return s
}

// derivatives fills in each training row's pair, in the finest units at which
// no sum of pairs can overflow.
func (s *scores) derivatives(pairs []pair) units {
	n := len(pairs)
	now, y, w, gradients, hessians := s.now[:n], s.Y[:n], s.W[:n], s.gradients[:n], s.hessians[:n]
	var size, curvature float64
	for i, v := range now {
		if s.Binary {
			good := 1 / (1 + v)
			v = 1 - good
			hessians[i] = w[i] * v * good
		}
		gradients[i] = w[i] * (v - y[i])
		size, curvature = size+math.Abs(gradients[i]), curvature+hessians[i]
	}
	const least = 1e-290 // a perfect fit has no gradient to scale by
	room := float64(math.MaxInt32 - n)
	perGradient, perHessian := room/max(size, least), room/max(curvature, least)
	// Adding this rounds to a whole number, and leaves it in the low bits.
	const shifter = 1.5 * (1 << 52)
	for i := range pairs {
		g, h := math.Float64bits(gradients[i]*perGradient+shifter), math.Float64bits(hessians[i]*perHessian+shifter)
		pairs[i] = pair(g<<32 | uint64(uint32(h)))
	}
	return units{1 / perGradient, 1 / perHessian}
}

// add moves each row by its leaf, and gives the tree's nodes their weights.
func (s *scores) add(tree Tree, leaf []uint16) {
	steps, weights := make([]float64, len(tree)), make([]float64, len(tree))
	for at, n := range tree {
		if steps[at] = n.Value; s.Binary {
			steps[at] = math.Exp(n.Value)
		}
	}
	now := s.now[:len(leaf)]
	for i, at := range leaf {
		if s.Binary {
			now[i] *= steps[at]
		} else {
			now[i] += steps[at]
		}
	}
	for i, w := range s.W[:s.Train] {
		weights[leaf[i]] += w
	}
	for at, n := range slices.Backward(tree) {
		if tree[at].Rows = weights[at]; n.Split != nil {
			tree[at].Rows = tree[at+1].Rows + tree[n.Right].Rows
		}
	}
}

func (s *scores) watchedLoss() float64 { return s.loss(s.Train, len(s.Y)) }

// loss is the log loss or the mean squared error of a run of rows.
func (s *scores) loss(from, to int) float64 {
	y, w, now := s.Y[from:to], s.W[from:to], s.now[from:to]
	if !s.Binary {
		return metrics.MSE(y, w, now)
	}
	var loss, weight float64
	for i, odds := range now {
		against := [2]float64{odds, 1 / odds}[int(y[i])]
		loss, weight = loss+w[i]*math.Log(1+against), weight+w[i]
	}
	return loss / weight
}
