package solver

import (
	"math"
	"slices"

	"github.com/ballast-risk/ballast/internal/engine/features"
	"github.com/ballast-risk/ballast/internal/engine/kernel"
)

// Data is the outcome of the development rows, and whatever the folds of one
// run can share. Its problems are solved one at a time.
type Data struct {
	loss   Loss
	y, w   []float64
	centre float64 // a typical outcome, taken off to save digits
	others map[Loss]*Data

	design *features.Design
	single kernel.Matrix[float32]            // the design's base columns, once a pass has needed them
	grams  map[int32]*kernel.Matrix[float64] // by first row: see squaredGram
	tested kernel.Matrix[float64]            // the base columns of the rows being scored

	loaded   *Problem // the one that went by column last
	standard []features.Column
}

// NewData takes positive weights, and keeps y without copying it.
func NewData(loss Loss, y, w []float64) *Data {
	// Weights near 1 are safe in float32, and a power of two changes no digit.
	largest := 0.0
	for _, v := range w {
		largest = max(largest, v)
	}
	_, exponent := math.Frexp(largest)
	d, scale := &Data{loss: loss, y: y, w: make([]float64, len(w)), centre: typical(y), others: map[Loss]*Data{}}, math.Ldexp(1, 1-exponent)
	for i, v := range w {
		d.w[i] = v * scale
	}
	return d
}

// use drops what was kept for another design.
func (d *Data) use(design *features.Design) {
	if d.design != design {
		d.design, d.single.Rows, d.grams = design, 0, map[int32]*kernel.Matrix[float64]{}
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
	flags  []flag
	rows   []int32
	fold   *features.Fold
	route  route
	detour *Problem // the same on the other route, once needed

	weight, mean float64
	varies       bool
	nullLoss     float64
	unit         float64 // what the certificate is divided by
	strictness   float64 // what the tolerance is multiplied by

	meanIV float64
	final  bool

	under  map[Loss]*Problem
	gram   *kernel.Matrix[float64] // for squared loss, once needed
	forced *iterate                // the fit with no penalised term, once needed
	// Sets of free terms that are known to leave bads and goods mixed, or to split them.
	overlapping, separating [][]int32
}

// Problem describes the fit of a fold's terms on its training rows. Only the
// final one gets standard errors.
func (d *Data) Problem(design *features.Design, fold *features.Fold, rows []int32, final bool) *Problem {
	p := d.problem(design, fold.Terms, append([][]features.Part{{{Column: 0, Weight: 1}}}, design.Parts(fold)...), rows)
	for _, v := range fold.Variables {
		p.meanIV += v.IV / float64(len(fold.Variables))
	}
	p.final, p.fold, p.flags, p.route = final, fold, flagsOf(fold), fastestRoute(design, len(fold.Terms), len(d.y))
	return p
}

// Under returns the same problem with another loss.
func (p *Problem) Under(loss Loss) *Problem {
	if loss == p.loss {
		return p
	}
	if p.others[loss] == nil {
		p.others[loss] = NewData(loss, p.y, p.w)
	}
	if p.under[loss] == nil {
		other := p.others[loss].problem(p.design, p.terms, p.parts, p.rows)
		other.meanIV, other.final, p.under[loss] = p.meanIV, p.final, other
		other.fold, other.flags, other.route = p.fold, p.flags, p.route
	}
	return p.under[loss]
}

func (d *Data) problem(design *features.Design, terms []features.Term, parts [][]features.Part, rows []int32) *Problem {
	p := &Problem{Data: d, design: design, terms: terms, parts: parts, rows: rows, unit: 1, strictness: 1, under: map[Loss]*Problem{}}
	var weight, sum float64
	for _, i := range rows {
		weight, sum = weight+d.w[i], sum+d.w[i]*d.y[i]
	}
	p.weight, p.mean = weight, sum/weight
	p.varies = Varies(d.y, rows)
	if d.loss == (Logistic{}) {
		p.nullLoss, _, _ = d.loss.At(d.loss.Link(p.mean), p.mean)
		// With rare bads the gradient is small however wrong the model is.
		p.strictness = min(1, 20*p.mean*(1-p.mean))
		return p
	}
	variance, null, share := 0.0, d.loss.Link(p.mean), 1/weight
	for _, i := range rows {
		variance += d.w[i] * share * (d.y[i] - p.mean) * (d.y[i] - p.mean)
	}
	if p.unit = math.Sqrt(variance); d.loss == (Squared{}) {
		p.nullLoss = variance / 2
		return p
	}
	for _, i := range rows {
		loss, _, _ := d.loss.At(null, d.y[i])
		p.nullLoss += d.w[i] * share * loss
	}
	return p
}

// Varies reports whether the rows have more than one outcome, and so something to fit.
func Varies(y []float64, rows []int32) bool {
	return slices.ContainsFunc(rows, func(row int32) bool { return y[row] != y[rows[0]] })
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

// robust reports whether the loss is one whose best constant is not the mean outcome.
func (p *Problem) robust() bool { return p.loss != (Logistic{}) && p.loss != (Squared{}) }

// small reports whether fitting to the last digit costs next to nothing.
func (p *Problem) small() bool { return len(p.rows)*len(p.parts) <= 1<<13 }

// singleServes reports whether float32 is accurate enough for the candidates.
func (p *Problem) singleServes(candidates []Candidate) bool {
	// A robust loss is for outcomes that need not fit in float32.
	return !p.robust() && p.route == byRow && !p.small() && p.wellCentred() && !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Tolerance < 1e-6 })
}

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
