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

// scores follows every row's prediction from round to round.
type scores struct {
	Problem
	intercept float64
	// now is each row's prediction, or for a binary outcome its odds. Odds are
	// multiplied, so a round takes an exponential for each leaf, not each row.
	now   []float64
	units units // of the last pairs
}

func newScores(p Problem) *scores {
	start := stat.Mean(p.Y[:p.Train], p.W[:p.Train])
	s := &scores{Problem: p, intercept: start}
	if p.Binary {
		s.intercept = metrics.Logit(start)
		start = math.Exp(s.intercept)
	}
	s.now = slices.Repeat([]float64{start}, len(p.Y))
	return s
}

// derivatives fills in each training row's pair, in units that are near the
// finest at which no sum of pairs can overflow. The last round's usually are.
func (s *scores) derivatives(pairs []pair) units {
	const (
		least = 1e-290 // a perfect fit has no gradient to scale by
		slack = 1.25
	)
	size, curvature := s.quantise(pairs)
	room := float64(math.MaxInt32 - len(pairs))
	finest := units{max(size, least) / room, max(curvature, least) / room}
	suits := func(unit, finest float64) bool { return finest <= unit && unit <= slack*slack*finest }
	if !suits(s.units.gradient, finest.gradient) || !suits(s.units.hessian, finest.hessian) {
		s.units = units{slack * finest.gradient, slack * finest.hessian}
		s.quantise(pairs)
	}
	return s.units
}

// quantise fills in the pairs, and sums the sizes of their halves before rounding.
func (s *scores) quantise(pairs []pair) (size, curvature float64) {
	// Adding this rounds to a whole number, and leaves it in the low bits.
	const shifter = 1.5 * (1 << 52)
	now, y, w, binary := s.now[:len(pairs)], s.Y[:len(pairs)], s.W[:len(pairs)], s.Binary
	perGradient, perHessian := 1/s.units.gradient, 1/s.units.hessian
	for i, v := range now {
		h := w[i]
		if binary {
			good := 1 / (1 + v)
			v = 1 - good
			h *= v * good
		}
		g := w[i] * (v - y[i])
		size, curvature = size+math.Abs(g), curvature+h
		pairs[i] = pair(math.Float64bits(g*perGradient+shifter)<<32 | uint64(uint32(math.Float64bits(h*perHessian+shifter))))
	}
	return size, curvature
}

// add moves each row by its leaf, and gives the tree's nodes their weights.
func (s *scores) add(tree Tree, leaf []uint16) {
	nodes := make([]struct{ times, plus, weight float64 }, len(tree))
	for at, n := range tree {
		if nodes[at].times, nodes[at].plus = 1, n.Value; s.Binary {
			nodes[at].times, nodes[at].plus = math.Exp(n.Value), 0
		}
	}
	now, w := s.now[:len(leaf)], s.W[:s.Train]
	for i, at := range leaf {
		n := &nodes[at]
		if now[i] = now[i]*n.times + n.plus; i < len(w) {
			n.weight += w[i]
		}
	}
	for at, n := range slices.Backward(tree) {
		if tree[at].Rows = nodes[at].weight; n.Split != nil {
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
