package classing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// price is the Wald statistic that a variable needs to stay. It pays for each of its steps, and
// for having been picked from many: c ln(offered / kept), as in Foster and Stine (1999).
// Since the steps were picked too, c is 5 and not their 2.
func (f *fit) price(t *term) float64 {
	const c = 5
	return t.Penalty * (float64(t.steps()) + c*math.Log(float64(len(f.terms))/float64(len(f.card))))
}

// dropWeakest is backward elimination. It drops the variables that do not earn their
// price, and then the weakest until at most so many remain.
//
// Each variable's points count as one column, whose multiplier b has the Wald statistic
// b_j^2 / inverse(H)_jj. Dropping it updates b and the inverse as the sweep operator does.
func (f *fit) dropWeakest(most int) {
	for _, t := range slices.Clone(f.card) {
		if t.steps() == 0 && !t.Force {
			f.remove(t, Weak)
		}
	}
	card := slices.Clone(f.card)
	if len(card) == 0 {
		return
	}
	b, inverse := f.multipliers()
	for {
		weakest, least := -1, math.Inf(1)
		for j, t := range card {
			if t.fate != Chosen || t.Force {
				continue
			}
			wald := math.Copysign(b.AtVec(j)*b.AtVec(j), b.AtVec(j)) / inverse.At(j, j) / f.dispersion
			if worth := wald - f.price(t); worth < least {
				weakest, least = j, worth
			}
		}
		switch {
		case least < 0:
			f.remove(card[weakest], Weak)
		case weakest >= 0 && len(f.card) > most:
			f.remove(card[weakest], Crowded)
		default:
			return
		}
		column := mat.NewVecDense(len(card), mat.Col(nil, weakest, inverse))
		pivot := column.AtVec(weakest)
		b.AddScaledVec(b, -b.AtVec(weakest)/pivot, column)
		inverse.SymRankOne(inverse, -1/pivot, column)
	}
}

// steps counts the term's steps and flags that are not 0.
func (t *term) steps() (n int) {
	for class, p := range t.points {
		if class >= t.Ordered && p != 0 || class > 0 && class < t.Ordered && p != t.points[class-1] {
			n++
		}
	}
	return n
}

// multipliers returns the unpenalised multiplier of each variable's points, by one Newton step
// from 1, with the inverse Hessian. The points are scaled to a variance of 1.
func (f *fit) multipliers() (*mat.VecDense, *mat.SymDense) {
	n := len(f.card)
	columns := make([][256]float32, n)
	target := mat.NewVecDense(n, nil) // g, and then H b
	start := mat.NewVecDense(n, nil)
	for j, t := range f.card {
		histogram := f.histogram(t)
		var mean, squares, gradient float64
		for class, s := range histogram {
			mean += s.h * t.points[class] / f.curvature
		}
		for class, s := range histogram {
			d := t.points[class] - mean
			squares += s.h * d * d
			gradient += s.g * d
		}
		sd := math.Sqrt(squares / f.curvature)
		if t.steps() == 0 || sd == 0 {
			continue
		}
		for class, p := range t.points {
			columns[j][class] = float32((p - mean) / sd)
		}
		start.SetVec(j, sd)
		target.SetVec(j, gradient/sd)
	}
	inverse := mat.NewSymDense(n, nil)
	var factors mat.Cholesky
	if !factors.Factorize(f.hessian(columns)) || factors.InverseTo(inverse) != nil {
		panic("classing: a Hessian with a ridge is singular")
	}
	b := mat.NewVecDense(n, nil)
	b.MulVec(inverse, target)
	b.AddVec(b, start)
	return b, inverse
}

// hessian returns sum_i h_i x_i x_i', where x_ij is the value of row i's class in column j.
func (f *fit) hessian(columns [][256]float32) *mat.SymDense {
	// The ridge is past float32's rounding, so that copies of a variable leave it invertible.
	const ridge = 1e-4
	n := len(columns)
	total := make([]float64, n*n)
	x, sum := kernel.NewMatrix[float32](kernel.Block, n), kernel.NewMatrix[float32](n, n)
	roots := make([]float32, kernel.Block)
	perRow := float64(len(f.rows)) / f.curvature
	for from := 0; from < len(f.rows); from += kernel.Block {
		block := f.rows[from:min(from+kernel.Block, len(f.rows))]
		for i, row := range block {
			roots[i] = float32(math.Sqrt(row.h * perRow))
		}
		x.Rows = len(block)
		cells, stride := x.Flat()
		for j, t := range f.card {
			values := &columns[j]
			for i, class := range t.Codes[from:][:len(block)] {
				cells[i*stride+j] = roots[i] * values[class]
			}
		}
		sum.Reset(n, n)
		kernel.AddLowerCross(&sum, &x, &x)
		for j := range n {
			for k, v := range sum.Row(j)[:j+1] {
				total[k*n+j] += float64(v)
			}
		}
	}
	floats.Scale(1/perRow, total)
	for j := range n {
		total[j*n+j] += ridge * f.curvature
	}
	return mat.NewSymDense(n, total)
}
