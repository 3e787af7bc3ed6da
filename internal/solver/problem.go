package solver

import (
	"math"

	"github.com/ballast-risk/ballast/internal/features"
	"github.com/ballast-risk/ballast/internal/kernel"
)

// Data is the outcome of the development rows, and whatever the folds of one
// run can share. Its problems are solved one at a time.
type Data struct {
	loss Loss
	y, w []float64

	design *features.Design
	single kernel.Matrix[float32] // the design's base columns, once a pass has needed them
	grams  gramCache
	tested kernel.Matrix[float64] // the base columns of the rows being scored
}

// NewData takes positive weights, and keeps y without copying it.
func NewData(loss Loss, y, w []float64) *Data {
	// Weights near 1 are safe in float32, and a power of two changes no digit.
	largest := 0.0
	for _, v := range w {
		largest = max(largest, v)
	}
	_, exponent := math.Frexp(largest)
	d, scale := &Data{loss: loss, y: y, w: make([]float64, len(w))}, math.Ldexp(1, 1-exponent)
	for i, v := range w {
		d.w[i] = v * scale
	}
	return d
}

// use drops what was kept for another design.
func (d *Data) use(design *features.Design) {
	if d.design != design {
		d.design, d.single.Rows, d.grams = design, 0, gramCache{}
	}
}

// Problem is one fold. Its coefficients b are the intercept and then one per
// standardised term. Passes work instead on the design's base columns, whose
// coefficients theta are linear in b, because folds can share sums over those.
type Problem struct {
	*Data
	design *features.Design
	terms  []features.Term
	parts  [][]features.Part
	rows   []int32

	weight, mean float64
	varies       bool
	nullLoss     float64
	unit         float64 // what the certificate is divided by
	strictness   float64 // what the tolerance is multiplied by

	gram *kernel.Matrix[float64] // for squared loss, once needed
}

// Problem describes the fit of a fold's terms on its training rows.
func (d *Data) Problem(design *features.Design, fold *features.Fold, rows []int32) *Problem {
	p := &Problem{Data: d, design: design, terms: fold.Terms, rows: rows, unit: 1, strictness: 1}
	p.parts = append([][]features.Part{{{Column: 0, Weight: 1}}}, design.Parts(fold)...)
	for _, i := range rows {
		p.weight += d.w[i]
		p.mean += d.w[i] * d.y[i]
		p.varies = p.varies || d.y[i] != d.y[rows[0]]
	}
	p.mean /= p.weight
	if d.loss == (Logistic{}) {
		p.nullLoss, _, _ = d.loss.At(d.loss.Link(p.mean), p.mean)
		// With rare bads the gradient is small however wrong the model is.
		p.strictness = min(1, 20*p.mean*(1-p.mean))
		return p
	}
	variance, null := 0.0, d.loss.Link(p.mean)
	for _, i := range rows {
		loss, _, _ := d.loss.At(null, d.y[i])
		p.nullLoss += d.w[i] * loss / p.weight
		variance += d.w[i] * (d.y[i] - p.mean) * (d.y[i] - p.mean) / p.weight
	}
	p.unit = math.Sqrt(variance)
	return p
}

// null returns the coefficients that predict the mean outcome.
func (p *Problem) null() []float64 {
	b := make([]float64, len(p.parts))
	b[0] = p.loss.Link(p.mean)
	return b
}

// Curvature is the loss's second derivative at the intercept-only model: the
// L2 strength that halves an uncorrelated coefficient.
func (p *Problem) Curvature() float64 {
	_, _, curvature := p.loss.At(p.loss.Link(p.mean), p.mean)
	return curvature
}

// small reports whether exact Newton steps cost next to nothing.
func (p *Problem) small() bool { return len(p.rows)*len(p.parts)*len(p.parts) <= 1<<19 }

// wellCentred reports whether float32 base columns keep the digits in which
// this fold's terms vary.
func (p *Problem) wellCentred() bool {
	for _, parts := range p.parts {
		for _, part := range parts {
			if size := math.Abs(part.Weight); part.Column == 0 && size > 20 || size > 1e12 || size < 1e-12 && part.Column != 0 {
				return false
			}
		}
	}
	return true
}

// theta returns the base coefficients that give the same scores as b.
func (p *Problem) theta(b []float64) []float64 {
	theta := kernel.NewVector[float64](p.design.Width())
	for j, parts := range p.parts {
		if b[j] != 0 {
			for _, part := range parts {
				theta[part.Column] += b[j] * part.Weight
			}
		}
	}
	return theta
}

// gradient turns sums over base columns into means over terms.
func (p *Problem) gradient(sums []float64) []float64 {
	g := make([]float64, len(p.parts))
	toTerms(p, g, sums)
	return g
}

func toTerms[T kernel.Float](p *Problem, g []T, sums []float64) {
	scale := 1 / p.weight
	for j, parts := range p.parts {
		sum := 0.0
		for _, part := range parts {
			sum += part.Weight * sums[part.Column]
		}
		g[j] = T(sum * scale)
	}
}

// termHessian turns second derivatives summed over base columns into means over terms.
func termHessian[T kernel.Float](p *Problem, sums *kernel.Matrix[float64]) *kernel.Matrix[T] {
	h, half := kernel.NewMatrix[T](len(p.parts), len(p.parts)), kernel.NewVector[float64](sums.Cols)
	for j, parts := range p.parts {
		clear(half)
		for _, part := range parts {
			kernel.Axpy(half, part.Weight, sums.Row(part.Column))
		}
		toTerms(p, h.Row(j), half)
	}
	return &h
}
