package classing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
	"github.com/ballast-risk/ballast/internal/engine/metrics"
)

// fit is an additive model on its way to the optimum.
type fit struct {
	Problem
	terms     []*term // by variable
	card      []*term // those in the model
	intercept float64

	eta       []float64 // each row's score when the loss was last expanded
	expanded  []float64 // and its g then
	rows      []sums    // under that quadratic expansion, at the present points
	fitted    kernel.Matrix[float64]
	unused    []float64 // takes the losses that the kernel adds up
	curvature float64   // the sum of h
	// dispersion is the variance of a sum of g for each unit of h. It is 1 for unweighted binary outcomes.
	dispersion float64
}

// sums are minus the loss's first derivative in the score, and its second, over some rows.
type sums struct{ g, h float64 }

// term is one variable's part of the model.
type term struct {
	Variable
	fate   Fate
	shares []float64 // of the weight, by class
	points []float64 // by class, about the variable's centre
	signs  []int     // of each step; nil while it has no shape
	// smoothness is a ridge on its steps, which then takes the place of most of their lasso.
	smoothness float64
}

func newFit(p Problem) *fit {
	n := len(p.Y)
	if !p.Counts {
		p.W = floats.ScaleTo(make([]float64, n), float64(n)/floats.Sum(p.W), p.W)
	}
	mean := stat.Mean(p.Y, p.W)
	if p.LogOdds {
		mean = metrics.Logit(mean)
	}
	f := &fit{Problem: p, intercept: mean, eta: slices.Repeat([]float64{mean}, n), expanded: make([]float64, n), rows: make([]sums, n)}
	f.unused = kernel.NewVector[float64](n)
	for i := range f.rows {
		f.rows[i].h = 1
	}
	f.expand()
	for _, v := range p.Variables {
		f.terms = append(f.terms, f.newTerm(v))
	}
	return f
}

func (f *fit) newTerm(v Variable) *term {
	var weights [256]float64
	for i, class := range v.Codes {
		weights[class] += f.W[i]
	}
	t := &term{Variable: v, shares: make([]float64, v.Classes), points: make([]float64, v.Classes)}
	floats.ScaleTo(t.shares, 1/floats.Sum(weights[:v.Classes]), weights[:v.Classes])
	if v.Sign != 0 && v.Ordered > 0 {
		t.signs = slices.Repeat([]int{v.Sign}, v.Ordered-1)
	}
	return t
}

// expand takes the quadratic expansion of the loss at the present points.
func (f *fit) expand() {
	const leastVariance = 1e-6 // of a row's outcome, so that its score can be read back from its g
	var squares, curvature float64
	for i, row := range f.rows {
		f.eta[i] += (f.expanded[i] - row.g) / row.h
	}
	for i, fitted := range f.predictions() {
		variance := 1.0
		if f.LogOdds {
			variance = fitted * (1 - fitted)
			if variance < leastVariance {
				variance = leastVariance
			}
		}
		row := sums{f.W[i] * (f.Y[i] - fitted), f.W[i] * variance}
		f.rows[i], f.expanded[i] = row, row.g
		if f.Counts {
			squares += row.g * (f.Y[i] - fitted)
		} else {
			squares += row.g * row.g
		}
		curvature += row.h
	}
	f.curvature = curvature
	f.dispersion = max(f.DesignEffect*squares/curvature, math.SmallestNonzeroFloat32)
}

// predictions returns each row's fitted outcome, which holds until the next call.
func (f *fit) predictions() []float64 {
	if !f.LogOdds {
		return f.eta
	}
	// The kernel turns a row of scores into w (p - y), which is p for a weight of 1 and an outcome of 0.
	n := len(f.eta)
	f.fitted.Reshape(1, n)
	copy(f.fitted.Row(0), f.eta)
	kernel.Logistic(&f.fitted, []float64{0}, []float64{1}, f.unused, f.unused)
	return f.fitted.Row(0)[:n]
}

// histogram sums the rows of each class.
func (f *fit) histogram(t *term) []sums {
	// Neighbouring rows add to different tables, so that one need not wait for the other.
	var even, odd [256]sums
	codes, rows := t.Codes, f.rows[:len(t.Codes)]
	for i := 1; i < len(codes); i += 2 {
		a, b := &even[codes[i-1]], &odd[codes[i]]
		*a = a.plus(rows[i-1])
		*b = b.plus(rows[i])
	}
	if last := len(codes) - 1; last%2 == 0 {
		even[codes[last]] = even[codes[last]].plus(rows[last])
	}
	byClass := make([]sums, t.Classes)
	for class := range byClass {
		byClass[class] = even[class].plus(odd[class])
	}
	return byClass
}

// move gives a term new points, and adds a level to every score.
func (f *fit) move(t *term, points []float64, level float64) {
	// The expansion of the logistic loss holds only for small changes in the log odds.
	const farMove = 1
	var changes [256]float64
	far := false
	for class, p := range points {
		changes[class] = level + p - t.points[class]
		far = far || math.Abs(changes[class]) > farMove
	}
	t.points = points
	f.intercept += level
	rows := f.rows[:len(t.Codes)]
	for i, class := range t.Codes {
		rows[i].g -= rows[i].h * changes[class]
	}
	if far && f.LogOdds {
		f.expand()
	}
}

// backfit is block coordinate descent (Hastie and Tibshirani, 1990): it solves for each variable in turn, with the others held.
func (f *fit) backfit(sweeps int) {
	const negligible = 0.3 // of a chi-square
	defer f.expand()
	for sweep := range sweeps {
		moved := 0.0
		for _, t := range f.card {
			histogram := f.histogram(t)
			points, level := f.solveBlock(t, histogram)
			for class, s := range histogram {
				change := level + points[class] - t.points[class]
				moved += s.h * change * change
			}
			f.move(t, points, level)
		}
		if moved < negligible*f.dispersion*float64(len(f.card)) {
			return
		}
		if sweep%2 == 0 && sweep+1 < sweeps {
			f.expand()
		}
	}
}

// gain is the chi-square that a variable outside the card would explain, with the others held.
func (f *fit) gain(t *term) (gain float64) {
	histogram := f.histogram(t)
	points, level := f.solveBlock(t, histogram)
	if floats.Min(points) == floats.Max(points) {
		return 0
	}
	for class, s := range histogram {
		change := level + points[class]
		gain += 2*s.g*change - s.h*change*change
	}
	return gain / f.dispersion
}

// admit puts a term in the card, with no points yet.
func (f *fit) admit(t *term) {
	t.fate = Chosen
	f.card = append(f.card, t)
}

// smooth prepares a term for merging. A lasso makes a few large steps of a gradual effect, at places that
// noise chooses, and those are poor cuts. A ridge spreads them out. It is set as if
// the steps were drawn with a spread of about twice their mean size.
func (f *fit) smooth(t *term) {
	const strength = 0.3
	variation := 0.0
	for k := 1; k < t.Ordered; k++ {
		variation += math.Abs(t.points[k] - t.points[k-1])
	}
	if variation > 0 {
		meanStep := variation / float64(t.Ordered-1)
		t.smoothness = strength * f.dispersion / (meanStep * meanStep)
	}
}

// remove takes a term out of the card.
func (f *fit) remove(t *term, fate Fate) {
	f.move(t, make([]float64, t.Classes), floats.Dot(t.points, t.shares))
	t.fate = fate
	f.card = slices.DeleteFunc(f.card, func(u *term) bool { return u == t })
}
